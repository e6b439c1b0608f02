"""Trains a gated recurrent net that reads a digit one row of pixels at a time."""

import argparse

from images import CLASSES, read_digits

import tensorweir as tw
from tensorweir import ops

HIDDEN = 48
STEPS = 600


def dense(name: str, x: tw.Tensor, inputs: int, outputs: int) -> tw.Tensor:
    with tw.variable_scope(name):
        weights = tw.get_variable("weights", [inputs, outputs])
        return x @ weights + tw.get_variable("bias", [outputs], initializer="zeros")


def last_state(rows: tw.Tensor, width: int) -> tw.Tensor:
    """Reads `rows`, which is [batch, time, width], for as many steps as each run has."""
    shape = ops.shape(rows)

    def read_row(t: tw.Tensor, state: tw.Tensor) -> tuple[tw.Tensor, tw.Tensor]:
        seen = ops.concat_v2([rows[:, t], state], 1)
        gate = ops.sigmoid(dense("gate", seen, width + HIDDEN, HIDDEN))
        candidate = ops.tanh(dense("candidate", seen, width + HIDDEN, HIDDEN))
        return t + 1, gate * state + (1 - gate) * candidate

    first = ops.fill([shape[0], HIDDEN], 0.0)
    _, state = tw.while_loop(lambda t, _: t < shape[1], read_row, [0, first])
    return state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default=tw.DEFAULT_TARGET, help="the server")
    args = parser.parse_args()
    train, test = read_digits()
    width = train.pixels.shape[2]

    rows = ops.placeholder("float32", shape=[None, None, width])
    labels = ops.placeholder("int64", shape=[None])
    logits = dense("output", last_state(rows, width), HIDDEN, CLASSES)
    losses, _ = ops.sparse_softmax_cross_entropy_with_logits(logits, labels)
    loss = ops.mean(losses, 0)
    correct = ops.cast(ops.equal(ops.arg_max(logits, 1), labels), "float32")

    optimizer = tw.Adam(0.02, schedule=tw.CosineDecay(STEPS), global_clip_norm=1.0)
    with tw.Session(args.target, seed=1) as session:
        step = session.minimize(loss, optimizer)
        session.initialize()
        session.upload_dataset("train", {rows: train.pixels, labels: train.labels})
        session.upload_dataset("test", {rows: test.pixels, labels: test.labels})
        for report in session.train(
            "train", step, loss=loss, batch_size=64, steps=STEPS, report_every=100
        ):
            print(f"step {report.step}  loss {report.loss:.4f}  {report.seconds:.1f} s")
        (accuracy,) = session.evaluate("test", [correct])
    print(f"test accuracy: {accuracy:.2%}")


if __name__ == "__main__":
    main()

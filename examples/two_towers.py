"""Trains a classifier on two devices, each of which takes half of every batch."""

import argparse

from convnet import dense
from images import CLASSES, read_digits

import tensorweir as tw
from tensorweir import ops

BATCH = 128
HIDDEN = 64


def logits_of(pixels: tw.Tensor) -> tw.Tensor:
    x = ops.relu(dense("hidden", ops.reshape(pixels, [-1, 64]), 64, HIDDEN))
    return dense("output", x, HIDDEN, CLASSES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default=tw.DEFAULT_TARGET, help="the server")
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("devices", nargs="*", default=["/device:GPU:0", "/device:GPU:1"])
    args = parser.parse_args()
    if BATCH % len(args.devices):
        parser.error(f"a batch of {BATCH} cannot be split among {len(args.devices)} devices")
    train, test = read_digits()

    pixels = ops.placeholder("float32", shape=[None, 8, 8])
    labels = ops.placeholder("int64", shape=[None])
    # This creates the variables, and so they and their updates are on the first device.
    with tw.device(args.devices[0]), tw.variable_scope("model"):
        correct = ops.cast(ops.equal(ops.arg_max(logits_of(pixels), 1), labels), "float32")
    share = BATCH // len(args.devices)
    losses = []
    for tower, device in enumerate(args.devices):
        rows = slice(tower * share, (tower + 1) * share)
        with tw.device(device), tw.variable_scope("model", reuse=True):
            logits = logits_of(pixels[rows])
            each, _ = ops.sparse_softmax_cross_entropy_with_logits(logits, labels[rows])
            losses.append(ops.mean(each, 0))

    with tw.Session(args.target, seed=1) as session:
        variables = [info.name for info in session.list_variables()]
        # A gradient runs on the device of the node that it comes from.
        towers = [session.gradients(loss, variables) for loss in losses]
        with tw.device(args.devices[0]):
            means = [ops.add_n(parts) / len(parts) for parts in zip(*towers, strict=True)]
            loss = ops.add_n(losses) / len(losses)
        step = session.apply_gradients(zip(means, variables, strict=True), tw.Adam(0.01))
        session.initialize()
        session.upload_dataset("train", {pixels: train.pixels, labels: train.labels})
        session.upload_dataset("test", {pixels: test.pixels, labels: test.labels})
        for report in session.train(
            "train",
            step,
            loss=loss,
            batch_size=BATCH,
            epochs=args.epochs,
            drop_remainder=True,
            report_every=len(train.labels) // BATCH,
        ):
            print(f"epoch {report.epochs:2.0f}  loss {report.loss:.6f}  {report.seconds:.1f} s")
        (accuracy,) = session.evaluate("test", [correct])
    print(f"test accuracy: {accuracy:.2%}")


if __name__ == "__main__":
    main()

"""Trains a convolutional net on the built-in digits, or on MNIST-format files."""

import argparse
import math
from pathlib import Path

from images import CLASSES, read_digits, read_mnist

import tensorweir as tw
from tensorweir import ops

BATCH = 64


def convolve(name: str, x: tw.Tensor, channels: int, filters: int) -> tw.Tensor:
    """Halves the height and the width."""
    with tw.variable_scope(name):
        kernel = tw.get_variable("kernel", [3, 3, channels, filters], initializer="he_normal")
        x = ops.conv2d(x, kernel, strides=[1, 1, 1, 1], padding="SAME")
        x = ops.max_pool(x, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
        return ops.relu(x + tw.get_variable("bias", [filters], initializer="zeros"))


def dense(name: str, x: tw.Tensor, inputs: int, outputs: int) -> tw.Tensor:
    with tw.variable_scope(name):
        weights = tw.get_variable("weights", [inputs, outputs], initializer="he_normal")
        return x @ weights + tw.get_variable("bias", [outputs], initializer="zeros")


def build(height: int, width: int) -> tuple[tw.Tensor, ...]:
    pixels = ops.placeholder("float32", shape=[None, height, width])
    labels = ops.placeholder("int64", shape=[None])
    dropout = ops.placeholder_with_default(0.0, shape=[])
    x = convolve("first", pixels[..., None], 1, 16)
    x = convolve("second", x, 16, 32)
    features = (height // 4) * (width // 4) * 32
    x = ops.relu(dense("hidden", ops.reshape(x, [-1, features]), features, 128))
    logits = dense("output", ops.dropout(x, dropout), 128, CLASSES)
    losses, _ = ops.sparse_softmax_cross_entropy_with_logits(logits, labels)
    loss = ops.mean(losses, 0)
    correct = ops.cast(ops.equal(ops.arg_max(logits, 1), labels), "float32")
    return pixels, labels, dropout, loss, correct


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default=tw.DEFAULT_TARGET, help="the server")
    parser.add_argument("--data", type=Path, help="a folder of MNIST-format files")
    parser.add_argument("--epochs", type=int, help="by default 20, or 5 with --data")
    parser.add_argument("--data_parallel", action="store_true", help="on all ranks of a job")
    args = parser.parse_args()
    train, test = read_mnist(args.data) if args.data else read_digits()
    epochs = args.epochs or (5 if args.data else 20)
    count, height, width = train.pixels.shape
    pixels, labels, dropout, loss, correct = build(height, width)
    steps_per_epoch = math.ceil(count / BATCH)
    optimizer = tw.Adam(0.004, warmup_steps=50, schedule=tw.CosineDecay(epochs * steps_per_epoch))
    with tw.Session(args.target, seed=1, data_parallel=args.data_parallel) as session:
        step = session.minimize(loss, optimizer)
        session.initialize()
        session.upload_dataset("train", {pixels: train.pixels, labels: train.labels})
        session.upload_dataset("test", {pixels: test.pixels, labels: test.labels})
        for report in session.train(
            "train",
            step,
            loss=loss,
            feeds={dropout: 0.2},
            batch_size=BATCH,
            epochs=epochs,
            report_every=steps_per_epoch,
        ):
            print(f"epoch {report.epochs:2.0f}  loss {report.loss:.4f}  {report.seconds:.1f} s")
        (accuracy,) = session.evaluate("test", [correct])
    print(f"test accuracy: {accuracy:.2%}")


if __name__ == "__main__":
    main()

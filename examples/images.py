"""Reads the labelled images on which the examples train."""

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

DIGITS = Path(__file__).resolve().parent.parent / "client/cli/data/digits.csv"
CLASSES = 10


class Images(NamedTuple):
    pixels: npt.NDArray[np.float32]  # [count, height, width], from 0 to 1
    labels: npt.NDArray[np.int64]


def read_digits() -> tuple[Images, Images]:
    """The digits to train on, and every fifth one to test on."""
    rows = np.loadtxt(DIGITS, delimiter=",", dtype=np.int64)
    pixels, labels = (rows[:, :-1] / 16).astype(np.float32).reshape(-1, 8, 8), rows[:, -1]
    held = np.arange(len(rows)) % 5 == 0
    return Images(pixels[~held], labels[~held]), Images(pixels[held], labels[held])


def _read_idx(folder: Path, stem: str) -> npt.NDArray[np.uint8]:
    path = min(folder.glob(f"*{stem}*"), default=None)
    if path is None:
        raise SystemExit(f"{folder} has no file named like {stem}")
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rank = data[3]
    shape = np.frombuffer(data, ">u4", count=rank, offset=4)
    return np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(shape)


def read_mnist(folder: Path) -> tuple[Images, Images]:
    """The training and test sets in a folder of MNIST-format files, gzipped or not."""
    train, test = (
        Images(
            np.divide(_read_idx(folder, f"{part}-images"), 255, dtype=np.float32),
            _read_idx(folder, f"{part}-labels").astype(np.int64),
        )
        for part in ("train", "t10k")
    )
    return train, test

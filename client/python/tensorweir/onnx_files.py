"""Finding an ONNX model in a folder, and the files that belong to it, without parsing it."""

import mmap
import os
import re
from pathlib import Path

# A server looks for these in this order.
_GRAPH_FILES = ("saved_model.pb", "saved_model.pbtxt", "model.onnx", "onnx/model.onnx")
_PREPROCESSING = (
    "tokenizer.json",
    "tokenizer_config.json",
    "preprocessor_config.json",
    "config.json",
    "modules.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)
# A tensor's entry for its file starts with these bytes, which end in a varint of the name's length.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x00-\x7f]|[\x80-\xff][\x00-\x7f])")


def _graph_file(folder: Path) -> Path | None:
    return next((folder / name for name in _GRAPH_FILES if (folder / name).is_file()), None)


def find_model(folder: Path) -> Path | None:
    """The ONNX file that a server would load from the folder, unless it would load another."""
    found = _graph_file(folder)
    if found is None and not (folder / "model.yaml").is_file():
        versions = [entry for entry in folder.iterdir() if re.fullmatch("[0-9]+", entry.name)]
        versions.sort(key=lambda version: int(version.name), reverse=True)
        found = next(filter(None, map(_graph_file, versions)), None)
    return found if found and found.suffix == ".onnx" else None


def _locations(model: Path) -> set[str]:
    with model.open("rb") as file:
        first = file.read(1)
        # Under any other name, a model is told by its first byte, which is the tag of its version.
        if not first or (model.suffix.lower() != ".onnx" and first != b"\x08"):
            return set()
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            names = set()
            for match in _LOCATION.finditer(data):
                length = sum((byte & 0x7F) << 7 * i for i, byte in enumerate(match[1]))
                names.add(data[match.end() : match.end() + length].decode(errors="replace"))
            return names


def external_data(model: Path) -> list[Path]:
    """The files that an ONNX model names, and none for a file of another format.

    Names that lead out of its folder, or to no file, are left for the server to refuse.
    """
    if not model.is_file():
        return []
    names = {Path(name) for name in _locations(model)}
    files = sorted(
        model.parent / name for name in names if not name.anchor and ".." not in name.parts
    )
    roots = model.parent.resolve(), model.resolve().parent
    # Unlike Path.is_file, this takes a name that is too long for one that is absent.
    files = [file for file in files if os.path.isfile(file)]
    for file in files:
        if not any(map(file.resolve().is_relative_to, roots)):
            raise PermissionError(f"{file} leads out of the model's own files, by a link")
    return files


def preprocessing(top: Path, model: Path) -> list[Path]:
    """The tokenizer or the settings for pictures, in `top` or beside the model.

    Only files of known names go, since any folder can have a model in it.
    """
    files = []
    for folder in sorted({top, model.parent}):
        if (folder / "tokenizer.json").exists() or (folder / "preprocessor_config.json").exists():
            roots = folder.resolve(), model.resolve().parent
            present = filter(Path.is_file, (folder / name for name in _PREPROCESSING))
            files += [file for file in present if any(map(file.resolve().is_relative_to, roots))]
    return files

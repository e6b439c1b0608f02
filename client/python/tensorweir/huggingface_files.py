"""Finding the files that a server needs of a Hugging Face folder."""

from pathlib import Path

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json")
_OTHER_MODELS = ("model.onnx", "saved_model.pb", "saved_model.pbtxt")


def find_files(folder: Path) -> list[Path]:
    """The settings, vocabulary and safetensors, and none for a folder of another kind."""
    config = folder / "config.json"
    if not (config.exists() and any((folder / name).exists() for name in _WEIGHTS)):
        return []
    if any((folder / name).exists() for name in _OTHER_MODELS):
        return []
    # The modules of sentence-transformers have folders such as "1_Pooling".
    files = [
        file
        for file in sorted([*folder.iterdir(), *folder.glob("[0-9]*/*")])
        if file.is_file() and (file.suffix in (".json", ".safetensors") or file.name == "vocab.txt")
    ]
    roots = folder.resolve(), config.resolve().parent
    for file in files:
        if not any(map(file.resolve().is_relative_to, roots)):
            raise PermissionError(f"{file} leads out of the model's own files, by a link")
    return files

"""Model files that the server does not read are refused by their format's name."""

import io
import zipfile

import pytest

import tensorweir as tw

HDF5 = b"\x89HDF\r\n\x1a\n" + bytes(100)


def archive(first_member):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as writer:
        writer.writestr(first_member, "{}")
    return content.getvalue()


@pytest.mark.parametrize(
    "name, content, words",
    [
        ("m.keras", archive("metadata.json"), "Keras archive.*export"),
        ("renamed", archive("metadata.json"), "Keras archive.*export"),
        ("m.H5", HDF5, "HDF5.*load_model"),
        ("m.weights.h5", HDF5, "HDF5.*load_weights"),
        ("m.pt", archive("m/data.pkl"), "PyTorch.*safetensors"),
        ("m.zip", archive("saved_model.pb"), "zip.*unpack"),
        ("m.tflite", b"\x1c\0\0\0TFL3", "TensorFlow Lite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named(session, target, folder, name, content, words):
    (folder / name).write_bytes(content)
    with pytest.raises(tw.Error, match=f"UNIMPLEMENTED.*{name}.*{words}"):
        tw.Session.load(folder / name, target)
    with pytest.raises(tw.Error, match=words):
        session.restore(f"{folder.name}/{name}")

"""FineTune on ONNX models, whose exports ONNX Runtime must run as the server does."""

import struct
import zlib

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose
from onnx import numpy_helper, parser
from oracle import expected_of

import tensorweir as tw

COLOURS = {"blue": (20, 30, 220), "green": (30, 200, 20), "red": (230, 20, 20)}
HEADS = {
    "gemm": ("y = Gemm <transB = 1> (pooled, rows, bias)", 5),
    "matmul": ("p = MatMul (pooled, columns) q = Add (bias, p) y = Softmax (q)", 5),
    "none": ("y = Identity (pooled)", 6),
}


def png(pixels):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )


def picture(colour, seed):
    noise = np.random.default_rng(seed).integers(-20, 20, (8, 8, 3))
    return (noise + COLOURS[colour]).astype("uint8")


def save_network(path, head):
    nodes, width = HEADS[head]
    model = parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        net (float[N, 3, 8, 8] image) => (float[N, {width}] y) {{
            c = Conv (image, filter) r = Tanh (c) g = GlobalAveragePool (r) pooled = Flatten (g)
            {nodes}
        }}""")
    shapes = {"filter": (6, 3, 3, 3), "rows": (5, 6), "columns": (6, 5), "bias": (5,)}
    for name, shape in shapes.items():
        if name == "filter" or name in nodes:
            values = np.random.default_rng(0).normal(0, 0.2, shape).astype("float32")
            model.graph.initializer.append(numpy_helper.from_array(values, name))
    onnx.save(onnx.shape_inference.infer_shapes(model), path)


@pytest.fixture
def pictures(tmp_path):
    for colour in COLOURS:
        (tmp_path / "pictures" / colour).mkdir(parents=True)
        (tmp_path / "pictures" / colour / "Thumbs.db").write_text("no picture")
        for i in range(12):
            (tmp_path / f"pictures/{colour}/{i}.PNG").write_bytes(png(picture(colour, i)))
    return tmp_path / "pictures"


@pytest.mark.parametrize("head", HEADS)
def test_a_network_learns_pictures_and_is_exported_with_its_classes(
    target, pictures, tmp_path, head
):
    save_network(tmp_path / "net.onnx", head)
    client = tw.Client(target)
    job = client.fine_tune(
        tmp_path / "net.onnx", pictures, batch_size=4, learning_rate=0.05, publish="colours"
    )
    assert client.wait_for_job(job.job).best.metrics["task/accuracy"] == 1
    new = np.array([picture(colour, 99) for colour in COLOURS])
    files = np.array([png(each) for each in new], object)
    served = client.predict("colours", {"image": files})
    assert served["label"].tolist() == [name.encode() for name in COLOURS]
    tw.Session(target, tw.Graph(), name=job.session, attach=True).export(tmp_path / "tuned.onnx")
    client.unpublish("colours")
    client.close_session(job.session)

    tuned = onnx.load(tmp_path / "tuned.onnx")
    onnx.checker.check_model(tuned, full_check=True)
    pixels = (new / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    feeds = {"image": pixels.transpose(0, 3, 1, 2).astype("float32")}
    (output,) = expected_of(tuned, feeds).values()
    shares = output if head == "matmul" else np.exp(output) / np.exp(output).sum(1, keepdims=True)
    assert_allclose(served["scores"], shares, atol=1e-5)
    with tw.Session.load(tmp_path / "tuned.onnx", target) as session:
        assert session.describe().classes == list(COLOURS)
        session.publish("again")
        assert_allclose(session.predict("again", {"image": files})["scores"], shares, atol=1e-5)
        session.unpublish("again")


def test_pictures_that_cannot_be_used_are_named(target, pictures, tmp_path):
    save_network(tmp_path / "net.onnx", "gemm")
    client = tw.Client(target)
    (pictures / "red/3.PNG").write_bytes(png(picture("red", 0))[:60])
    with pytest.raises(tw.Error, match="'red/3.PNG'.*--missing skip"):
        client.fine_tune(tmp_path / "net.onnx", pictures)
    job = client.fine_tune(tmp_path / "net.onnx", pictures, examples={"missing": "SKIP"})
    assert (
        job.training_rows + job.validation_rows == 35 and "1 example is left out" in job.warnings[0]
    )
    client.close_session(job.session)
    with pytest.raises(tw.Error, match="'pictures/blue' is a folder.*'pictures' holds the classes"):
        client.fine_tune(tmp_path / "net.onnx", tmp_path)


def test_a_head_of_the_right_size_is_kept(load, tmp_path):
    save_network(tmp_path / "net.onnx", "gemm")
    model = onnx.load(tmp_path / "net.onnx")
    own = load(model).run("rows")
    assert_allclose(load(model, head={"classes": list("abcde")}).run("rows"), own)
    first, same, other = (
        load(model, head={"classes": ["a", "b"]}, seed=s).run("rows") for s in (1, 1, 2)
    )
    assert (
        first.shape == (2, 6) and np.array_equal(first, same) and not np.array_equal(first, other)
    )

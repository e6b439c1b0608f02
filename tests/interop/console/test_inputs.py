"""What the form sends for the numbers, texts and pictures that people give it."""

import base64

import numpy as np
import pytest
from playwright.sync_api import expect

import tensorweir as tw
from tensorweir import ops

PIXELS = np.random.default_rng(0).integers(0, 256, (8, 8, 3), dtype="uint8")


@pytest.fixture
def echo(serve, visit):
    """Opens the page of a new model, which returns its input `x` of the given type and shape."""
    server = serve()
    with tw.Graph().as_default(), tw.Session(server.target) as session:

        def open_page(dtype, shape):
            x = ops.placeholder(dtype, shape=shape)
            name = f"echo{len(session.list_models())}"
            session.publish(
                name, signatures={"serving_default": ({"x": x}, {"y": ops.identity(x)})}
            )
            page = visit(server, f"#model?name={name}")
            expect(page.get_by_role("heading", level=1)).to_have_text(name)
            return page

        (open_page.png,) = session.run_op("EncodePng", PIXELS)
        yield open_page


def answer(page, text=None):
    """Runs the model, and returns what the page then shows."""
    if text is not None:
        page.get_by_role("textbox").fill(text)
    run = page.get_by_role("button", name="Run")
    run.click()
    expect(run).to_be_enabled()
    shown = page.locator("[aria-live]").locator("code.muted, pre, [role=alert]")
    return " ".join(shown.all_text_contents())


def test_numbers_are_read_as_people_type_them(echo):
    page = echo("float32", [None, 2])
    for text in [
        "1,2\n3,-4.5",
        "\ufeff1, 2,\r\n\r\n3, -4.5,\r\n",
        "1\t2\n3\t-45e-1",
        " +1;2\n3.;-4.5 ",
        "1 2 3 -4.5",
        "[[1, 2], [3, -4.5]]",
    ]:
        assert answer(page, text) == "float32[2, 2] 1, 2\n3, -4.5", text
    assert answer(page, "[nan, -inf]") == "float32[1, 2] NaN, -Infinity"
    for text, cause in [
        ("1 2 3", "it has 3 numbers, but needs a multiple of 2"),
        ("1 2 3\n4", "different lengths"),
        ("[[1, 2], 3]", "different lengths"),
        ("1,5;2,5", "write decimals with a point"),
        ("1,,2", "a number is left out"),
        ("1 two", '"two" is not a number'),
        ("[1, 2", "not a list"),
        (" ", "input 'x' is missing"),
    ]:
        assert cause in answer(page, text)


def test_each_type_and_shape_has_its_editor(echo):
    exact = f"{2**63 - 1} -1\n2 3"
    assert answer(echo("int64", [None, None]), exact) == f"int64[2, 2] {2**63 - 1}, -1\n2, 3"
    assert answer(echo("bool", None), "True 0") == "bool[2] true, false"
    assert answer(echo("float64", []), "0.25") == "float64[] 0.25"
    page = echo("string", [None])
    page.get_by_label("How to give x").select_option("List")
    assert answer(page, '["a, b", ""]') == "string[2] a, b\n"
    page = echo("int32", [None, 70_000])
    page.get_by_label("How to give x").select_option("Ones")
    assert answer(page) == f"int32[1, 70000] {', '.join(['1'] * 30)} … 70,000 in all"


def sent_for(page, picture):
    """Returns the tensor that the page sends for the picture."""
    page.get_by_label("How to give x").select_option("Picture")
    file = {"name": "picture.png", "mimeType": "image/png", "buffer": picture}
    page.get_by_label("x", exact=True).set_input_files(file)
    with page.expect_response("**/Predict") as call:
        answer(page)
    assert call.value.ok
    return call.value.request.post_data_json["inputs"]["x"]


def test_a_picture_becomes_the_pixels_that_the_shape_asks_for(echo):
    png = echo.png.item()
    normalized = (PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    for dtype, expected in [
        ("uint8", PIXELS),
        ("float32", PIXELS / 255),
        ("float32", normalized.transpose(2, 0, 1)),
        ("float32", (PIXELS @ [0.299, 0.587, 0.114] / 255).ravel()),
    ]:
        sent = sent_for(echo(dtype, [None, *expected.shape]), png)
        np.testing.assert_allclose(np.reshape(sent["values"], sent["shape"]), [expected], atol=1e-9)
    assert sent_for(echo("float32", [None, None, None, 3]), png)["shape"] == [1, 224, 224, 3]
    assert [base64.b64decode(blob) for blob in sent_for(echo("string", [None]), png)["blobs"]] == [
        png
    ]

    page = echo("float32", [None, 8, 8, 3])
    file = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"words"}
    page.get_by_label("x", exact=True).set_input_files(file)
    assert '"notes.txt" is not a picture' in answer(page)


def test_complex_numbers_are_typed_as_pairs_or_as_real(echo):
    page = echo("complex64", [None, 2])
    assert answer(page, "[[[1, 2], [0.5, -4]]]") == "complex64[1, 2] 1+2i, 0.5-4i"
    assert answer(page, "1 2\n3 4") == "complex64[2, 2] 1+0i, 2+0i\n3+0i, 4+0i"

"""TensorFlow Serving's REST API."""

import base64
import gzip
import http.client
import json
import math
import struct
import zlib
from decimal import Decimal, localcontext

import numpy as np
import pytest
from servers import export_scale

import tensorweir as tw
from tensorweir import ops

TYPES = [
    "float16",
    "float32",
    "float64",
    "int8",
    "int32",
    "int64",
    "uint8",
    "uint64",
    "bool",
    "string",
]


@pytest.fixture
def server(serve):
    """Its model "m" has a signature that echoes each type, and a few more."""
    server = serve()
    fed = {name: ops.placeholder(name) for name in TYPES}
    a, b = (ops.placeholder("float32", shape=[None, 2]) for _ in "ab")
    signatures = {name: ({"x": x}, {"y": ops.identity(x)}) for name, x in fed.items()}
    signatures["serving_default"] = ({"a": a, "b": b}, {"sum": a + b, "top": ops.max(a, 1)})
    signatures["total"] = ({"a": a}, {"total": ops.sum(a, [0, 1])})
    signatures["bytes"] = ({"x": fed["string"]}, {"y_bytes": ops.identity(fed["string"])})
    with tw.Session(server.target) as session:
        session.publish("m", signatures=signatures)
    return server


def echo(server, signature, text):
    status, reply = server.http(
        "/v1/models/m:predict", f'{{"signature_name": "{signature}", "inputs": {text}}}'.encode()
    )
    assert status == 200, reply
    return reply.removeprefix('{"outputs":').removesuffix("}")


def test_rows_and_columns(server):
    rows = [{"a": [1, 2], "b": [10, 20]}, {"b": [30, 40], "a": [4, 3]}]
    assert server.rest("m:predict", {"instances": rows}) == {
        "predictions": [{"sum": [11, 22], "top": 2}, {"sum": [34, 43], "top": 4}]
    }
    assert server.rest("m/versions/1:predict", {"inputs": {"a": [[1, 2]], "b": [[1, 1]]}}) == {
        "outputs": {"sum": [[2, 3]], "top": [2]}
    }
    for body in ({"inputs": [[1, 2]]}, {"inputs": {"a": [[1, 2]]}}):
        assert server.rest("m:predict", {"signature_name": "total", **body}) == {"outputs": 3}
    many = list(range(20000))
    assert server.rest("m:predict", {"signature_name": "int32", "instances": many}) == {
        "predictions": many
    }


def test_values_survive(server):
    for signature, text in [
        ("float32", "[NaN,Infinity,-Infinity,0.1,-0.0,3.0,1e+10,1111111.0,0.333333343]"),
        ("float64", "[NaN,0.1,0.33333333333333331,1.7976931348623157e+308]"),
        ("int64", "[[9223372036854775807],[-9223372036854775808],[9007199254740993]]"),
        ("uint64", "18446744073709551615"),
        ("int8", "[[],[]]"),
        ("bool", "[true,false]"),
        ("string", '["é\\"\\n\\u0000",{"b64":"/w=="},""]'),
        ("bytes", '[{"b64":"YQ=="}]'),
    ]:
        assert echo(server, signature, text) == text
    assert echo(server, "string", '{"b64": "YQ=="}') == '"a"'
    floats = np.random.default_rng(1).integers(0, 2**32, 2000, np.uint32).view(np.float32)
    floats = floats[np.isfinite(floats)]
    assert np.array_equal(
        np.float32(json.loads(echo(server, "float32", json.dumps(floats.tolist())))), floats
    )
    saved = b'\xef\xbb\xbf{"signature_name": "int8",\r\n "inputs": [1]}\r\n'
    assert server.rest("m:predict", saved) == {"outputs": [1]}


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_number_is_rounded_once(server, dtype):
    low = np.random.default_rng(1).lognormal(0, 2, 300).astype(dtype)
    high = np.nextafter(low, low.dtype.type(np.inf))
    with localcontext(prec=200):
        ties = [
            (Decimal(a) + Decimal(b)) / 2 for a, b in zip(low.tolist(), high.tolist(), strict=True)
        ]
        below, above = ([tie + Decimal(nudge) for tie in ties] for nudge in ("-1e-90", "1e-90"))
    even = np.where(low.view(f"u{low.itemsize}") % 2 == 0, low, high)
    for numbers, expected in ((below, low), (above, high), (ties, even)):
        reply = echo(server, dtype, f"[{','.join(map(str, numbers))}]")
        np.testing.assert_array_equal(np.array(json.loads(reply), dtype), expected)


def test_so_is_an_integer(server):
    assert np.float32(echo(server, "float32", 2**60 + 2**36 + 1)) == 2**60 + 2**37
    assert echo(server, "float32", "[-0,1e39,-1e39,1e-60]") == "[-0.0,Infinity,-Infinity,0.0]"
    assert echo(server, "uint8", "-0") == "0"


def test_what_tensorflow_serving_passes_over(server):
    body = b'{"signature_name": "total", "inputs": {"a": [[1, 2]], "id": "caf\xe9"}}}\0'
    assert server.rest("m:predict", body) == {"outputs": 3}
    latin = b'{"signature_name": "string", "inputs": "\xe9"}'
    assert server.rest("m:predict", latin) == {"outputs": {"b64": "6Q=="}}


def send(server, method, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.rest_port)
    connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
    reply = connection.getresponse()
    text = reply.read().decode()
    connection.close()
    return reply.status, text, reply.headers


def test_a_body_may_be_compressed_and_counts_as_inflated(serve, target, tmp_path):
    export_scale(target, tmp_path / "1", 2)
    server = serve(f"--model_base_path={tmp_path}", "--max_rest_body_mb=1")
    body = json.dumps({"instances": [1] * 50000}).encode()
    packed = gzip.compress(body)

    def post(encoding, content):
        headers = {"Content_Encoding": encoding, "Accept_Encoding": "gzip"}
        return send(server, "POST", "/v1/models/default:predict", content, **headers)[:2]

    for encoding, content in [
        ("gzip", packed),
        ("GZIP", iter([packed[:7], packed[7:]])),
        ("deflate", zlib.compress(body)),
        ("identity", body),
    ]:
        assert json.loads(post(encoding, content)[1]) == {"predictions": [2] * 50000}
    for encoding, content, message in [
        ("gzip", gzip.compress(b" " * (64 << 20) + body), "--max_rest_body_mb"),
        ("gzip", b"{}{}{}", "is not gzip"),
        ("gzip", packed[:-8] + bytes(8), "is not gzip"),
        ("gzip", packed[:-30], "not JSON"),
        ("br", packed, "must be gzip"),
    ]:
        status, text = post(encoding, content)
        assert (status, message in text) == (400, True), text


def test_names_may_have_escapes_and_calls_no_time_limit(serve, target, tmp_path):
    export_scale(target, tmp_path / "1", 2)
    (tmp_path / "config").write_text(
        f"model_config_list {{ config {{ name: 'a/b:c %2F' base_path: '{tmp_path}' "
        "version_labels { key: 'x/y' value: 1 } } }"
    )
    server = serve(f"--model_config_file={tmp_path}/config", "--rest_api_timeout_in_ms=0")
    name = "a%2fb%3Ac%20%252F"
    for rest in (":predict", "%3Apredict?a=/b", "/versions/1:predict", "/labels/x%2Fy:predict"):
        assert server.rest(name + rest, {"inputs": [1]}) == {"outputs": [2]}
    assert server.rest(f"{name}/metadata")["model_spec"]["name"] == "a/b:c %2F"


@pytest.mark.parametrize("is_on", [True, False])
def test_cors(serve, tmp_path, is_on):
    (tmp_path / "tokens").write_text("9f2c41d7")
    server = serve(f"--token_file={tmp_path}/tokens", f"--rest_api_enable_cors_support={is_on}")
    origin = "*" if is_on else None
    status, _, headers = send(server, "OPTIONS", "/v1/models/m:predict", Origin="http://page")
    assert (status, headers["Access-Control-Allow-Origin"]) == (200, origin)
    assert ("Authorization" in headers.get("Access-Control-Allow-Headers", "")) == is_on
    status, _, headers = send(server, "GET", "/v1/models/m", Origin="http://page")
    assert (status, headers["Access-Control-Allow-Origin"]) == (401, origin)
    status, _, headers = send(server, "GET", "/metrics", Authorization="Bearer 9f2c41d7")
    assert (status, headers["Access-Control-Allow-Origin"]) == (200, None)


def test_bad_requests_say_why(server):
    def typed(signature, inputs):
        return {"signature_name": signature, "inputs": inputs}

    for body, message in [
        ("", "not JSON"),
        ('{"inputs": [1,', "at byte 14"),
        ("7", "must be an object"),
        ("[1]", "must be an object"),
        ("[" * 200000, "not JSON"),
        (
            '{"signature_name": "int8", "inputs": ' + "[" * 100000 + "]" * 100000 + "}",
            "nest deeper",
        ),
        ({}, "either"),
        ({"inputs": 1, "instances": [1]}, "either"),
        ({"instances": []}, "at least one row"),
        ({"instances": [1]}, "by name"),
        ({"instances": [{"a": [1, 2], "b": [1, 2]}, {"a": [1, 2]}]}, "instance 1"),
        ({"inputs": {"a": [[1, 2]]}}, "'b' is missing"),
        ({"inputs": {"a": [[1, 2]], "c": [[1, 2]]}}, "'c' is unknown"),
        ({"instances": [{"a": [1, 2], "b": [1, 2], "c": 1}]}, "'c' is unknown"),
        ('{"inputs": {"a": [[1, 2]], "a": [[1, 2]], "b": [[1, 2]]}}', "twice"),
        ({"inputs": {"a": [1], "b": [1]}}, "needs [?, 2]"),
        ({"signature_name": "total", "instances": [[1, 2]]}, "use `inputs`"),
        (typed("other", 1), "no signature 'other'"),
        (typed(3, 1), "must be a string"),
        (typed("int32", [[1], [1, 2]]), "ragged"),
        (typed("int32", [1, [2]]), "ragged"),
        (typed("int32", [1.5]), "not a value of int32"),
        (typed("int64", ["1"]), "not a value of int64"),
        (typed("int64", [2**63]), "not a value of int64"),
        (typed("uint8", [-1]), "not a value of uint8"),
        (typed("float16", [65520]), "not a value of float16"),
        (typed("float32", ["1"]), "not a value of float32"),
        (typed("string", [1]), "neither a string"),
        (typed("string", [{"b64": 1234}]), "not base64"),
        ('{"signature_name": "float64", "inputs": 9e308}', "not a value of float64"),
        (typed("float32", [None]), "null"),
        (typed("bool", [1]), "not a value of bool"),
        (typed("string", [{"b64": "*"}]), "not base64"),
    ]:
        assert message in server.rest("m:predict", body, 400)["error"]
    assert "no model 'n\"<'" in server.rest("n%22<:predict", {"inputs": 1}, 404)["error"].replace(
        "\\", ""
    )
    server.rest("m/versions/2", status=404)
    server.rest("m/versions/2:predict", {"inputs": 1}, 404)
    server.rest("m/labels/x:predict", {"inputs": 1}, 400)
    for path in ("m:predict", "m/other", "m/versions/" + "9" * 30, "%ff/%0a"):
        server.rest(path, status=400)
    server.rest("m" * 8000 + ":classify", {"examples": [{}]}, 404)


def test_status_and_metadata(server):
    assert server.rest("m") == {
        "model_version_status": [
            {
                "version": "1",
                "state": "AVAILABLE",
                "status": {"error_code": "OK", "error_message": ""},
            }
        ]
    }
    described = server.rest("m/metadata")
    assert described["model_spec"] == {"name": "m", "version": "1", "signature_name": ""}
    a = described["metadata"]["signature_def"]["signature_def"]["total"]["inputs"]["a"]
    assert (a["dtype"], [dim["size"] for dim in a["tensor_shape"]["dim"]]) == (
        "DT_FLOAT",
        ["-1", "2"],
    )


def test_examples_reach_the_model_with_their_context(serve):
    server = serve()
    text = ops.placeholder("string", shape=[None])
    length = ops.cast(ops.string_length(text), "float32")
    labels = ops.expand_dims(ops.encode_base64(text, pad=True), 1)
    outputs = {
        "outputs": length,
        "classes": labels,
        "scores": ops.expand_dims(length * math.inf, 1),
    }
    with tw.Session(server.target) as session:
        session.publish("m", signatures={"serving_default": ({"inputs": text}, outputs)})

    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    def example(name, kind, values):
        return field(1, field(1, field(1, name) + field(2, field(kind, field(1, values)))))

    body = {"context": {"c": "s"}, "examples": [{"f": [1.0, 2.5]}, {"i": [7, True]}]}
    expected = [
        example(b"c", 1, b"s") + own
        for own in (example(b"f", 2, struct.pack("<2f", 1, 2.5)), example(b"i", 3, b"\x07\x01"))
    ]
    assert server.rest("m:regress", body) == {"results": [len(each) for each in expected]}
    assert server.rest("m:classify", body) == {
        "results": [[[base64.urlsafe_b64encode(each).decode(), math.inf]] for each in expected]
    }
    for bad in (
        {},
        {"examples": []},
        {"examples": [1]},
        {"examples": [{"f": [1, 2.0]}]},
        {"examples": [{"f": [[1]]}]},
    ):
        server.rest("m:regress", bad, 400)


def test_a_connection_serves_many_calls_and_does_not_delay_a_shutdown(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.rest_port)
    for number in range(200):
        body = json.dumps({"signature_name": "int32", "inputs": number}).encode()
        connection.request("POST", "/v1/models/m:predict", iter([body[:9], body[9:]]))
        assert json.load(connection.getresponse()) == {"outputs": number}
    assert server.stop() == 0
    connection.close()


def test_a_complex_number_is_a_pair(serve):
    server = serve()
    z = ops.placeholder("complex64", shape=[None])
    with tw.Session(server.target) as session:
        session.publish("m", signatures={"serving_default": ({"signal": z}, {"y": z * 1j})})
    assert server.rest("m:predict", {"instances": [[1, 2], [3, 0]]}) == {
        "predictions": [[-2, 1], [0, 3]]
    }
    assert "must be a pair" in server.rest("m:predict", {"inputs": [1, 2, 3]}, 400)["error"]
    mistyped = server.rest("m:predict", {"inputs": {"singal": [[1, 2]]}}, 400)
    assert mistyped["error"].endswith("did you mean 'signal'?")

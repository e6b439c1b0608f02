"""How an ONNX model's tensors and names are read, and which models are refused."""

import re

import numpy as np
import onnx
import pytest
from networks import FEEDS, WEIGHTS, X, network, refused
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper, numpy_helper
from oracle import ints, parse

import tensorweir as tw

TYPES = "BOOL INT8 UINT8 INT16 UINT16 INT32 UINT32 INT64 UINT64 FLOAT16 BFLOAT16 FLOAT DOUBLE"


def returning(tensor):
    model = parse("g () => (y) { y = Identity(t) }")
    is_dense = isinstance(tensor, TensorProto)
    (model.graph.initializer if is_dense else model.graph.sparse_initializer).append(tensor)
    return model


def sparse(values, indices, shape):
    values = numpy_helper.from_array(np.float32(values), "t")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), shape)


@pytest.mark.parametrize("encoding", ["list", "raw", "external"])
@pytest.mark.parametrize("name", TYPES.split())
def test_each_type_is_read_in_each_encoding(load, tmp_path, name, encoding):
    number = getattr(TensorProto, name)
    dtype = helper.tensor_dtype_to_np_dtype(number)
    ends = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else (-1.5, 0.25)
    value = np.array([[0, 1], ends], dtype)
    tensor = helper.make_tensor("t", number, value.shape, value, raw=encoding != "list")
    if encoding == "external":
        (tmp_path / "data").write_bytes(b"odd" + tensor.raw_data)
        onnx.external_data_helper.set_external_data(tensor, "data", offset=3)
        tensor.ClearField("raw_data")
    expected = value.astype("float32") if name == "BFLOAT16" else value
    assert_array_equal(load(returning(tensor)).run("y"), expected, strict=True)


def test_strings_scalars_and_empty_tensors_are_read(load):
    words = helper.make_tensor("t", TensorProto.STRING, [2], [b"", "ü".encode()])
    assert load(returning(words)).run("t").tolist() == [b"", "ü".encode()]
    for value in np.float32(3), np.zeros((2, 0), "float32"):
        found = load(returning(numpy_helper.from_array(np.asarray(value), "t"))).run("y")
        assert_array_equal(found, value, strict=True)
    flags = TensorProto(name="t", dims=[2], data_type=TensorProto.BOOL, raw_data=b"\x00\x07")
    assert load(returning(flags)).run("y").tobytes() == b"\x00\x01"


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    "name, values",
    [("INT4", [-8, 7, -1]), ("UINT4", [15, 0, 9]), ("INT2", [-2, 1, -1]), ("UINT2", [3, 0, 2])],
)
def test_narrow_integers_are_unpacked(load, name, values, raw):
    number = getattr(TensorProto, name)
    array = np.array(values * 3, helper.tensor_dtype_to_np_dtype(number))
    model = parse("g () => (y) { y = Cast <to = 1> (t) }", opset=25)
    model.graph.initializer.append(helper.make_tensor("t", number, [9], array, raw=raw))
    assert load(model).run("y").tolist() == values * 3


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_a_sparse_tensor_is_made_dense(load, indices):
    found = load(returning(sparse([7, 8], indices, [2, 3]))).run("y")
    assert found.tolist() == [[0, 7, 0], [0, 0, 8]]


@pytest.mark.parametrize(
    "tensor, message",
    [
        (TensorProto(dims=[3], data_type=TensorProto.FLOAT, float_data=[1]), "lists 1 elements"),
        (TensorProto(dims=[3], data_type=TensorProto.FLOAT, raw_data=b"1234"), "has 4 bytes"),
        (TensorProto(dims=[3], data_type=TensorProto.INT4, raw_data=b"1"), "has 1 bytes"),
        (TensorProto(dims=[1 << 28], data_type=TensorProto.FLOAT), "lists 0 elements"),
        (TensorProto(dims=[1 << 40] * 2, data_type=TensorProto.FLOAT, raw_data=b""), ""),
        (TensorProto(dims=[-1], data_type=TensorProto.FLOAT, raw_data=b""), ""),
        (TensorProto(dims=[1] * 1000, data_type=TensorProto.FLOAT, float_data=[1]), ""),
        (TensorProto(dims=[1], data_type=TensorProto.STRING, raw_data=b"1" * 32), "strings cannot"),
        (TensorProto(data_type=TensorProto.COMPLEX64, float_data=[1, 2]), "lacks .* COMPLEX64"),
        (TensorProto(data_type=999), "lacks .* 999"),
        (sparse([1], [6], [2, 3]), "index 6 is outside"),
        (sparse([1], [[0, -1]], [2, 3]), "index -1 is outside"),
        (sparse([1, 2], [0], [2, 3]), "for 2 values"),
        (sparse([1], [0], [1 << 45]), "bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_tensor_that_is_wrong_is_refused(load, tensor, message):
    getattr(tensor, "values", tensor).name = "t"
    with pytest.raises(tw.Error, match=f"initializer 't': .*{message}"):
        load(returning(tensor))


def test_values_are_fetched_by_their_names(load):
    session = load(network())
    added = X @ WEIGHTS["onnx::MatMul_12"] + WEIGHTS["layer.bias"]
    assert_allclose(session.run("/layer/Add_output_0", FEEDS), added, 1e-5, 1e-5)
    assert_allclose(session.run("hidden:1", FEEDS), np.tanh(added), 1e-5, 1e-5)
    assert_array_equal(session.run("onnx::MatMul_12"), WEIGHTS["onnx::MatMul_12"])


def test_only_inputs_and_weights_are_fed(load, tmp_path):
    text = """g (float16[N] x) => (y, z) {
        same = Identity(x)
        scaled = Mul(same, w)
        y = Add(scaled, x)
        z = Gather(y, picks)
    }"""
    session = load(parse(text, w=np.float16([2, 3]), picks=ints(1, 0)))
    ones = np.ones(2, "float16")
    found = session.run(["same", "scaled", "y"], {"x": ones, "w": 5 * ones})
    assert_array_equal(found, [[1, 1], [5, 5], [6, 6]])
    for name, value in {"same": ones, "scaled": ones, "y": ones, "picks": ints(0, 1)}.items():
        with pytest.raises(tw.Error, match=f"'{name}(:0)?' cannot be fed"):
            session.run("z", {"x": ones, name: value})
    with pytest.raises(tw.Error, match="'scaled(:0)?' cannot be fed or replaced"):
        session.export(tmp_path / "part.pb", inputs=["x", "scaled"], outputs=["z"])


def test_names_that_are_alike_stay_apart(check):
    model = parse("g (float[N] a, float[N] b) => (c, d, a) { c = Sub(a, b) d = Div(v, w) }")
    model.graph.initializer.extend(
        numpy_helper.from_array(np.float32([i + 1, 7]), name) for i, name in enumerate("vw")
    )
    names = {"a": "x:0", "b": "x_0", "c": "x", "d": "x:1", "v": "w:a", "w": "w_a"}
    for value in *model.graph.input, *model.graph.output, *model.graph.initializer:
        value.name = names[value.name]
    for node in model.graph.node:
        node.input[:], node.output[:] = map(names.get, node.input[:]), [names[node.output[0]]]
    check(model, {"x:0": np.float32([5]), "x_0": np.float32([3])})


def test_a_file_that_is_cut_anywhere_is_refused(target, tmp_path):
    model = parse("g (float[N] x) => (y) { y = Mul(x, w) }", w=np.float32([1, 2]))
    del model.opset_import[1:]
    whole = model.SerializeToString()
    with tw.Client(target) as client:
        for length in range(len(whole)):
            (tmp_path / "m.onnx").write_bytes(whole[:length])
            with refused("DATA_LOSS", "'m.onnx': it is cut short"):
                client.inspect(tmp_path / "m.onnx")
        (tmp_path / "m.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
        with refused("DATA_LOSS", "git lfs pull"):
            client.inspect(tmp_path / "m.onnx")


def test_every_missing_op_is_named(load, target, tmp_path):
    model = parse(
        """g (float[N] x, bool c) => (float[N] y) {
            a = Unheard(x)
            b = com.microsoft.MatMul(a, a)
            d = local.F(b)
            y = If(c) <then_branch = t () => (r) { r = InBranch(d) },
                       else_branch = e () => (r) { r = Relu(d) }>
        }
        <domain: "local", opset_import: ["": 21]> F (x) => (y) { y = InFunction(x) }"""
    )
    model.graph.initializer.append(TensorProto(name="z", data_type=TensorProto.COMPLEX64))
    missing = {"Unheard", "com.microsoft.MatMul", "InBranch", "InFunction"}
    with pytest.raises(tw.Error, match="UNIMPLEMENTED") as caught:
        load(model)
    assert set(re.findall("'([^']+)'", caught.value.message.partition("lacks:")[2])) == missing
    with tw.Client(target) as client:
        info = client.inspect(tmp_path / "model.onnx")
    assert set(info.missing_ops) == missing
    assert list(info.signatures["serving_default"].outputs) == ["y"]


def test_inspect_lists_the_missing_ops_that_a_message_has_no_room_for(load, target, tmp_path):
    names = [f"Unheard{i}" for i in range(2000)]
    model = parse("g (float x) => (x) {" + " ".join(f"{op} = {op}(x)" for op in names) + "}")
    with refused("UNIMPLEMENTED", r"'Unheard0', .* and \d+ more, which Inspect lists"):
        load(model)
    with tw.Client(target) as client:
        assert set(client.inspect(tmp_path / "model.onnx").missing_ops) == set(names)


def field(number, content):
    """The bytes of a field of a message. Python's protobuf would not nest them so deep."""
    length, varint = len(content), b""
    while length > 127:
        length, varint = length >> 7, varint + bytes([length & 127 | 128])
    return bytes([number << 3 | 2]) + varint + bytes([length]) + content


def test_nesting_is_bounded(load, target, tmp_path):
    graph = b""
    for _ in range(5000):
        graph = field(1, field(5, field(6, graph)))
    (tmp_path / "deep.onnx").write_bytes(network().SerializeToString() + field(7, graph))
    with refused("RESOURCE_EXHAUSTED", "may nest"):
        tw.Session.load(tmp_path / "deep.onnx", target)

    def calling(count, body):
        head = '<domain: "local", opset_import: ["": 21, "local": 1]>'
        text = "".join(
            f"{head} F{i} (x) => (y) {{ {body.replace('NEXT', f'local.F{i + 1}')} }}"
            for i in range(count)
        )
        last = f"{head} F{count} (x) => (y) {{ y = Neg(x) }}"
        return parse("g (float x) => (y) { y = local.F0(x) }" + text + last)

    assert load(calling(20, "y = NEXT(x)")).run("y", {"x": 1}) == -1
    for model in calling(1000, "y = NEXT(x)"), calling(1, "y = local.F0(x)"):
        with refused("RESOURCE_EXHAUSTED", "may nest"):
            load(model)
    with refused("RESOURCE_EXHAUSTED", "max_nodes"):
        load(calling(50, "h = NEXT(x) y = NEXT(h)"))


def test_memory_is_charged_to_the_tenant(own_server, tmp_path):
    (tmp_path / "tenants").write_text(
        'version: 1 tenant { name: "small" token: "small-token" host_memory_mb: 20 }'
    )
    path = tmp_path / "m.onnx"
    with (tmp_path / "data").open("wb") as file:
        file.truncate(1 << 25)
    apart = TensorProto(
        name="t", dims=[1 << 25], data_type=TensorProto.INT8, data_location="EXTERNAL"
    )
    apart.external_data.add(key="location", value="data")
    unread = network()
    unread.graph.node[0].attribute.append(helper.make_attribute("__unread", apart))
    too_large = [
        # Each of these two bytes becomes a message of hundreds.
        network().SerializeToString() + field(7, field(13, b"") * 200_000),
        returning(sparse([1], [0], [1 << 24])).SerializeToString(),
        returning(apart).SerializeToString(),
        unread.SerializeToString(),
    ]
    with (
        own_server(f"--tenants_file={tmp_path}/tenants") as target,
        tw.Client(target, token="small-token") as client,
    ):
        for content in too_large:
            path.write_bytes(content)
            with refused("RESOURCE_EXHAUSTED", "quota"):
                tw.Session.load(path, target, token="small-token")
        assert client.usage()["small"].host_bytes < 1 << 20
        # An export needs the constant too, so the session keeps it twice.
        onnx.save(returning(numpy_helper.from_array(ints(*range(1 << 17)), "t")), path)
        with tw.Session.load(path, target, token="small-token"):
            assert client.usage()["small"].host_bytes >= 2 << 20


@pytest.mark.parametrize(("op", "opset"), [("Add", 6), ("Add", 1000), ("local.Unheard", 21)])
def test_a_refusal_lists_the_opsets_only_if_one_is_the_cause(load, op, opset):
    with pytest.raises(tw.Error, match="lacks") as refusal:
        load(parse(f"g (float[2] x) => (float[2] y) {{ y = {op}(x, x) }}", opset))
    assert ("opsets 7 to" in str(refusal.value)) == (op == "Add")

"""Each limit lets in what is just within it, and refuses the rest by the name of its flag."""

import resource
import struct
import zlib

import numpy as np
import pytest
from servers import export_scale, refused

import tensorweir as tw
from tensorweir import ops


@pytest.fixture
def limited(launch):
    """A session on a server that can neither take 1 GiB nor compute for a minute."""

    def start(*flags):
        return tw.Session(launch(*flags, "--threads=2", is_capped=True)[1])

    return start


def test_message_size(limited):
    session = limited("--max_message_mb=1")
    x = ops.placeholder("uint8")
    size = ops.size(x)
    assert session.run(size, {x: np.zeros(1_000_000, "uint8")}) == 1_000_000
    with refused("RESOURCE_EXHAUSTED", "--max_message_mb"):
        session.run(size, {x: np.zeros(1_100_000, "uint8")})
    with refused("RESOURCE_EXHAUSTED", "--max_message_mb"):
        list(session.run_stream(size, [{x: np.zeros(1_100_000, "uint8")}]))
    with refused("RESOURCE_EXHAUSTED"):
        session.run(size, {x: np.zeros(100_000_000, "uint8")})


def test_rest_body(serve, target, tmp_path):
    export_scale(target, tmp_path / "m/1", 2)
    server = serve("--max_rest_body_mb=1", "--model_name=m", f"--model_base_path={tmp_path}/m")
    body = '{"inputs": [1]}'.ljust(1 << 20)
    assert server.rest("m:predict", body) == {"outputs": [2]}
    assert "--max_rest_body_mb" in server.rest("m:predict", body + " ", 400)["error"]


def test_nodes(limited):
    session = limited("--max_nodes=10")
    x = y = ops.placeholder("float32")
    for _ in range(7):
        y = ops.sin(y)
    assert session.run(y, {x: 0}) == 0
    for grow in (lambda: session.gradients(y, x), lambda: session.make_function("f", x, y)):
        with refused("RESOURCE_EXHAUSTED", "--max_nodes"):
            grow()
    assert session.run(ops.cos(ops.sin(y)), {x: 0}) == 1
    with refused("RESOURCE_EXHAUSTED", "10 nodes .* not 11 .*--max_nodes"):
        session.run(ops.sin(y), {x: 0})


def test_rank(limited):
    session = limited("--max_rank=3")
    x, shape = ops.placeholder("float32"), ops.placeholder("int32")
    y = ops.reshape(x, shape)
    assert session.run(y, {x: 1, shape: [1] * 3}).ndim == 3
    for feeds in ({x: 1, shape: [1] * 4}, {x: [[[[1]]]], shape: [1]}):
        with refused("INVALID_ARGUMENT", "--max_rank"):
            session.run(y, feeds)


def test_tensor_bytes(limited):
    session = limited("--max_tensor_mb=1")
    shape = ops.placeholder("int64")
    ones = ops.fill(shape, 1.0)
    assert session.run(ones, {shape: [1 << 18]}).sum() == 1 << 18
    for size in ((1 << 18) + 1, 1 << 30, 1 << 50):
        with refused("RESOURCE_EXHAUSTED", "--max_tensor_mb"):
            session.run(ones, {shape: [size]})


def stack_copies(text, count):
    (items, _) = tw.while_loop(
        lambda items, i: i < count,
        lambda items, i: [ops.tensor_list_push_back(items, text), i + 1],
        [ops.empty_tensor_list(-1, -1, "string"), 0],
    )
    return ops.tensor_list_stack(items, -1, "string")


def double(text, _):
    return tw.while_loop(
        lambda text: ops.string_length(text) > 0, lambda text: [text + text], [text]
    )[0]


def look_up(text, count):
    table = ops.mutable_hash_table_v2("int32", "string")
    return ops.lookup_table_find_v2(table, ops.range(0, count, 1), text)


REPEATERS = {
    "fill": lambda text, count: ops.fill([count], text),
    "gather": lambda text, count: ops.gather(ops.pack([text]), ops.fill([count], 0)),
    "join": lambda text, count: ops.reduce_join(ops.fill([count], ""), 0, separator="x" * 100_000),
    "sparse": lambda text, count: ops.sparse_to_dense([0], [count], "", text),
    "format": lambda text, count: ops.string_format([text] * count, template="%s" * count),
    "summary": lambda text, count: ops.merge_summary([ops.scalar_summary(text, 1.0)] * count),
    "list": stack_copies,
    "table": look_up,
    "loop": double,
}


@pytest.mark.parametrize("is_fed", [False, True])
@pytest.mark.parametrize("bound", ["--max_tensor_mb", "host_memory_mb"])
def test_one_long_string_cannot_be_repeated_without_end(limited, tmp_path, bound, is_fed):
    (tmp_path / "tenants").write_text("tenant { name: 'a' anonymous: true host_memory_mb: 50 }")
    session = limited(
        f"{bound}=8" if bound.startswith("-") else f"--tenants_file={tmp_path}/tenants"
    )
    text = tw.constant("x" * 100_000)
    feeds = {text: "y" * 100_000} if is_fed else {}
    for name, repeat in REPEATERS.items():
        with refused("RESOURCE_EXHAUSTED", bound):
            session.run(ops.string_length(repeat(text, 20_000)), feeds)
        if name not in ("loop", "summary"):
            assert session.run(ops.string_length(repeat(text, 10)), feeds).sum() >= 900_000, name


@pytest.mark.parametrize("limit", [3, 1000])
def test_nesting(limited, limit):
    session = limited(f"--max_nesting={limit}")
    nested = [ops.optional_from_value([tw.constant(1)])]
    for _ in range(limit):
        nested.append(ops.optional_from_value(nested[-1:]))
    assert session.run(ops.optional_has_value(nested[-2]))
    with refused("INVALID_ARGUMENT", "--max_nesting"):
        session.run(ops.optional_has_value(nested[-1]))


def recurse_until_refused(session, limit):
    x = ops.placeholder("int32", shape=[])
    session.make_function("f", x, ops.partitioned_call([x + 1], ["int32"], "f"))
    with refused("RESOURCE_EXHAUSTED", f"{limit} deep .*--max_call_depth"):
        session.run(ops.partitioned_call([x], ["int32"], "f"), {x: 0})


@pytest.mark.parametrize("limit", [20, 1000])
def test_call_depth(limited, limit):
    recurse_until_refused(limited(f"--max_call_depth={limit}"), limit)


def test_the_deepest_calls_do_not_depend_on_the_shells_stack_limit(limited):
    before = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, before[1]))
    try:
        session = limited("--max_call_depth=1000")
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, before)
    recurse_until_refused(session, 1000)


def test_image_pixels(limited):
    session = limited("--max_image_pixels=100")
    fits, wider = (session.run(ops.encode_png(np.zeros((10, n, 1), "uint8"))) for n in (10, 11))
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + bytes(fits)[24:29]
    vast = bytes(fits)[:12] + header + struct.pack(">I", zlib.crc32(header)) + bytes(fits)[33:]
    assert session.run(ops.decode_png(bytes(fits))).shape == (10, 10, 1)
    for file in (bytes(wider), vast):
        with refused("INVALID_ARGUMENT", "--max_image_pixels"):
            session.run(ops.decode_png(file))


def test_plans(limited):
    session = limited("--max_plans=2")
    x = ops.placeholder("float32")
    y = x + 1
    for size in range(1, 6):
        assert session.run(y, {x: np.zeros(size)}).sum() == size
    assert session.list_sessions()[0].cached_plans == 2


def test_run_time(limited):
    session = limited("--max_run_seconds=1")
    start = ops.placeholder("int32", shape=[])
    (end,) = tw.while_loop(lambda i: ops.not_equal(i, 5), lambda i: [i + 2], [start])
    assert session.run(end, {start: 1}) == 5
    with refused("DEADLINE_EXCEEDED", "--max_run_seconds"):
        session.run(end, {start: 0})


@pytest.mark.parametrize("flag", ["max_nodes=0", "max_rank=255", "max_call_depth=-1"])
def test_a_limit_that_cannot_be_kept_stops_the_start(refusal, flag):
    assert f"--{flag.split('=')[0]} is {flag.split('=')[1]}, but" in refusal(f"--{flag}")

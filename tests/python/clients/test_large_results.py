"""RunChunked and PredictChunked, through a channel that keeps gRPC's limit of 4 MB."""

from collections import defaultdict

import grpc
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from servers import until

import tensorweir as tw
from tensorweir import ops, values
from tensorweir.v1.graph_service_pb2_grpc import GraphServiceStub
from tensorweir.v1.serving_pb2 import PredictRequest
from tensorweir.v1.session_pb2 import RunMetadata, RunRequest

MIB = 1 << 20
TENANTS = """
tenant { name: "owner" token: "owner" }
tenant { name: "lab" anonymous: true host_memory_mb: 160 }
"""


@pytest.fixture
def connect():
    channels = []

    def connect(target):
        # With a fixed window, gRPC does not read far ahead of the test.
        channels.append(grpc.insecure_channel(target, [("grpc.http2.bdp_probe", 0)]))
        return GraphServiceStub(channels[-1])

    yield connect
    for channel in channels:
        channel.close()


@pytest.fixture
def run(connect, target, session):
    def run(*fetches, **options):
        session.sync()
        names = [getattr(fetch, "name", fetch) for fetch in fetches]
        request = RunRequest(session=session.name, fetches=names, **options)
        return connect(target).RunChunked(request)

    return run


@pytest.fixture
def shared(launch, tmp_path):
    (tmp_path / "tenants").write_text(TENANTS)
    return launch(f"--tenants_file={tmp_path}/tenants")[1]


def joined(chunks):
    """Each output's shape and elements."""
    shapes, pieces, continues = {}, defaultdict(list), False
    for chunk in chunks:
        assert chunk.ByteSize() < 1.1 * MIB
        for part in chunk.parts:
            assert shapes.setdefault(part.name, part.shape) == part.shape
            x = part.elements
            texts = [*x.blobs, *(text.encode() for text in x.strings)]
            if continues:
                pieces[part.name][-1][-1] += texts[0]
            elif texts:
                pieces[part.name].append(np.array(texts, object))
            else:
                listed = [*x.values, *x.ints, *x.uints, *x.bools]
                pieces[part.name].append(values.from_tensor(x) if x.data else listed)
            continues = part.continues
    return {name: np.concatenate(pieces[name]).reshape(shapes[name]) for name in shapes}


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("dtype", ["float64", "int64", "int16", "bool"])
def test_large_and_small_results_arrive_whole(run, dtype, raw):
    count = (5 * MIB // np.dtype(dtype).itemsize if raw else 600_000) // 3 * 3
    large = ops.cast(ops.reshape(-(ops.range(0, count, 1) % 1001), [3, -1]), dtype, name="large")
    small = [tw.constant(x, name=name) for name, x in {"one": 7, "none": np.ones((2, 0))}.items()]
    chunks = list(run(small[0], large, small[1], large, raw=raw))
    outputs = joined(chunks)
    assert list(outputs) == ["one", "large", "none"]
    assert_array_equal(outputs["large"], (-(np.arange(count) % 1001)).reshape(3, -1).astype(dtype))
    assert (outputs["one"].tolist(), outputs["none"].shape) == (7, (2, 0))
    assert any(part.elements.data for chunk in chunks for part in chunk.parts) == raw


def test_small_results_share_messages(run):
    (chunk,) = run(*(tw.constant(i) for i in range(100)))
    assert [part.elements.ints[0] for part in chunk.parts] == list(range(100))
    assert [list(chunk.parts) for chunk in run(targets=[ops.no_op().name])] == [[]]


@pytest.mark.parametrize("size", [MIB - 1, MIB, MIB + 1, 2 * MIB, 5 * MIB + 7])
def test_a_string_of_any_length_arrives_whole(run, size):
    long = ("中" * size).encode()[:size]
    texts = np.array([b"a", long, long, b"", b"\xff", *[b"word" * 50] * 30_000], object)
    assert joined(run(tw.constant(texts, name="texts")))["texts"].tolist() == texts.tolist()


def test_a_result_may_pass_the_size_of_any_message(run, session):
    # Each name is an output of its own, though all have one buffer.
    block = tw.Variable(ops.fill([64 * MIB], np.uint8(1)))
    fetches = [ops.identity(block) for _ in range(33)]
    session.initialize()
    with pytest.raises(tw.Error, match="RESOURCE_EXHAUSTED.*RunChunked"):
        session.run(fetches)
    sizes = (part.elements.shape[0] for chunk in run(*fetches, raw=True) for part in chunk.parts)
    assert sum(sizes) == 33 * 64 * MIB


def test_a_long_trace_arrives_whole(run, session):
    x = start = ops.placeholder("string", shape=[], name="x")
    for i in range(1500):
        x = ops.string_strip(x, name=f"{'n' * 2000}{i}")
    feeds = {"x": values.to_tensor(b"a")}
    merged = RunMetadata()
    for chunk in run(x, feeds=feeds, trace=True):
        merged.MergeFrom(chunk.metadata)
    _, whole = session.trace(x, {start: b"a"})
    assert merged.ByteSize() > 4 * MIB and merged.placements == whole.placements
    assert [step.node for step in merged.steps] == [step.node for step in whole.steps]


def test_a_refusal_comes_before_any_message(run):
    with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
        next(run("absent"))


def test_a_slow_reader_blocks_no_writer_and_sees_one_moment(run, session):
    w = tw.Variable("ones", [8 * MIB], name="w")
    session.initialize()
    chunks = run(w, raw=True)
    first = next(chunks)
    session.run(w.assign_add(ops.ones_like(w)))
    session.close()
    assert_array_equal(joined([first, *chunks])["w"], np.ones(8 * MIB))


def test_unread_outputs_count_against_the_callers_quota(connect, shared):
    """They are the owner's weights, so the caller has allocated nothing."""
    with tw.Session(shared, token="owner") as session:
        weights = tw.Variable("ones", [25 * MIB])
        session.initialize()
        signatures = {"serving_default": ({}, {"w": weights})}
        session.publish("m", signatures=signatures, snapshot=True, version=3, shared_with="lab")
    lab, request = tw.Client(shared), PredictRequest(model="m@owner", raw=True)
    unread = connect(shared).PredictChunked(request)
    assert next(unread).version == 3
    next(unread)
    with pytest.raises(grpc.RpcError, match="RESOURCE_EXHAUSTED"):
        next(connect(shared).PredictChunked(request))
    unread.cancel()
    until(lambda: lab.usage()["lab"].open_requests == 1)
    chunks = list(connect(shared).PredictChunked(request))
    assert {chunk.version for chunk in chunks} == {3}
    assert joined(chunks)["w"].sum(dtype="float64") == 25 * MIB


def test_a_run_whose_outputs_pass_the_quota_changes_nothing(connect, shared):
    with tw.Session(shared) as session:
        count, block = tw.Variable(0), tw.Variable("ones", [8 * MIB])
        fetches = [ops.identity(block).name for _ in range(6)]
        targets = [count.assign_add(1).name]
        session.initialize()
        request = RunRequest(session=session.name, fetches=fetches, targets=targets)
        with pytest.raises(grpc.RpcError, match="RESOURCE_EXHAUSTED"):
            next(connect(shared).RunChunked(request))
        assert session.run(count) == 0

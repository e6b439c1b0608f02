"""Memory, files and threads are bounded, and the server outlives each refusal."""

import resource
import threading
from pathlib import Path

import grpc
import numpy as np
import pytest
from servers import export_scale, refused, until

import tensorweir as tw
from tensorweir import ops


@pytest.fixture
def with_quota(launch, tmp_path):
    def start(quota):
        (tmp_path / "tenants").write_text(f'tenant {{ name: "lab" anonymous: true {quota} }}')
        (tmp_path / "data").mkdir()
        return launch(f"--tenants_file={tmp_path}/tenants", f"--data_dir={tmp_path}/data")[1]

    return start


def status_of(process, field):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def open_idle_streams(target, count, release):
    def nothing():
        release.wait()
        yield from ()

    method = grpc.insecure_channel(target).stream_stream("/tensorweir.v1.GraphService/RunStream")
    return [method(nothing()) for _ in range(count)]


def test_the_servers_memory_refuses_and_names_what_could_be_closed(launch):
    target = launch("--max_memory_mb=64")[1]
    tw.Variable(ops.fill([10 << 20], 1.0))
    forgotten, second = tw.Session(target, name="forgotten"), tw.Session(target)
    forgotten.initialize()
    with refused("RESOURCE_EXHAUSTED", r"--max_memory_mb.*'forgotten' \(40 MiB\)"):
        second.initialize()
    forgotten.close()
    second.initialize()


def test_a_durable_session_is_named_too(restart):
    target = restart("--max_memory_mb=64")
    tw.Variable(ops.fill([10 << 20], 1.0))
    tw.Session(target, name="kept", durable=True).initialize()
    with refused("RESOURCE_EXHAUSTED", "'kept'"):
        tw.Session(target).initialize()


def test_what_any_thread_restores_counts_against_the_quota(with_quota):
    target = with_quota("host_memory_mb: 200")
    for _ in range(8):
        tw.Variable("ones", [2 << 20])
    with tw.Session(target) as first:
        first.initialize()
        first.save("model")
    session = tw.Session(target)
    session.restore("model")
    assert session.usage()["lab"].host_bytes >= 64 << 20


def test_files_count_against_the_disk_quota(with_quota, tmp_path):
    session = tw.Session(with_quota("disk_mb: 5"))
    tw.Variable(ops.fill([1 << 19], 1.0))
    session.initialize()
    for _ in range(5):
        session.save("first/model")
    session.save("second/model")
    with refused("RESOURCE_EXHAUSTED", "disk_mb"):
        session.save("third/model")
    assert not list((tmp_path / "data/lab/third").glob("*"))
    for file in (tmp_path / "data/lab/first").iterdir():
        file.unlink()
    session.save("third/model")


def test_a_model_that_is_sent_counts_against_the_disk_quota(with_quota, target, tmp_path):
    limited = with_quota("disk_mb: 3")
    for name, size in ("small", 1 << 19), ("large", 1 << 20):
        export_scale(target, tmp_path / name, 2, size)
    with refused("RESOURCE_EXHAUSTED", "disk_mb"):
        tw.Session.load(tmp_path / "large", limited)
    for _ in range(3):
        tw.Session.load(tmp_path / "small", limited).close()


def test_a_data_set_is_refused_as_it_passes_the_limit(launch):
    session = tw.Session(launch("--max_tensor_mb=8")[1])
    x = ops.placeholder("uint8", shape=[None, 1024])
    with refused("RESOURCE_EXHAUSTED", r"\[\d{4,5}, ?1024\].*--max_tensor_mb"):
        session.upload_dataset("rows", {x: np.broadcast_to(np.uint8(1), (200_000, 1024))})


def test_threads_end_after_their_streams(launch):
    process, target = launch()
    release = threading.Event()
    streams = open_idle_streams(target, 100, release)
    until(lambda: status_of(process, "Threads") > 100)
    release.set()
    assert [list(stream) for stream in streams] == [[]] * 100
    until(lambda: status_of(process, "Threads") < 60)


def test_a_stream_that_gets_no_thread_is_refused(launch):
    process, target = launch()
    if "libasan" in Path(f"/proc/{process.pid}/maps").read_text():
        pytest.skip("a sanitizer cannot work in a limited address space")
    session = tw.Session(target)
    room = (status_of(process, "VmSize") << 10) + (100 << 20)
    resource.prlimit(process.pid, resource.RLIMIT_AS, (room, resource.RLIM_INFINITY))
    release = threading.Event()
    streams = open_idle_streams(target, 200, release)
    until(lambda: any(stream.done() for stream in streams))
    release.set()
    assert grpc.StatusCode.RESOURCE_EXHAUSTED in {stream.code() for stream in streams}
    resource.prlimit(process.pid, resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
    assert session.run(ops.add(1, 2)) == 3


def test_a_snapshot_whose_signature_writes_can_still_write(session):
    x, calls = ops.placeholder("float32", shape=[], name="x"), tw.Variable(0.0)
    with tw.control_dependencies([calls.assign_add(x)]):
        total = ops.identity(calls.read(), name="total")
    session.initialize()
    session.publish("counter", total, inputs=x, snapshot=True)
    assert [session.predict("counter", {"x": 2.0})["total"] for _ in range(2)] == [2, 4]
    session.unpublish("counter")


def test_a_rest_replys_text_counts_against_the_quota(serve, tmp_path):
    (tmp_path / "tenants").write_text('tenant { name: "lab" anonymous: true host_memory_mb: 32 }')
    server = serve(f"--tenants_file={tmp_path}/tenants")
    size = ops.placeholder("int32", shape=[1])
    with tw.Session(server.target) as session:
        signature = {"size": size}, {"y": ops.fill(size, 1 / 3)}
        session.publish("thirds", signatures={"serving_default": signature})
        assert len(server.rest("thirds:predict", {"inputs": [1 << 20]})["outputs"]) == 1 << 20
        # The numbers take 16 MiB, and their text over 40.
        assert "reply" in server.rest("thirds:predict", {"inputs": [4 << 20]}, 429)["error"]


def test_a_tenant_at_its_quota_can_still_read_its_variables(with_quota):
    session = tw.Session(with_quota("host_memory_mb: 16"))
    large = tw.Variable(ops.fill([3 << 20], 1.0))
    session.initialize()
    with refused("RESOURCE_EXHAUSTED"):
        for _ in range(100):
            session.initialize([tw.Variable(ops.fill([1 << 16], 1.0))])
    assert session.read_variable(large).sum() == 3 << 20

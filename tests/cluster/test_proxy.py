"""Two replicas behind nginx, with the configuration that is shipped."""

import http.client
import itertools
import json
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from job import PROGRAMS
from servers import export_scale, refused, until

import tensorweir as tw
from tensorweir import ops


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Replica:
    def __init__(self, binary, port, rest_port, *flags):
        ports = [f"--port={port}", f"--rest_api_port={rest_port}"]
        self.command = [binary, *ports, "--log_level=warn", "--opencl_devices=none", *flags]
        self.target = f"127.0.0.1:{port}"
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout.readline()

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0

    def sessions(self):
        with tw.Client(self.target) as client:
            return {info.session for info in client.list_sessions()}

    def calls(self):
        with tw.Client(self.target) as client:
            return sum(usage.requests for usage in client.usage().values())


@pytest.fixture
def ports():
    """A free one for each port in the configuration."""
    listeners = {
        n: socket.create_server(("127.0.0.1", 0)) for n in (8500, 8501, 8510, 8511, 8520, 8521)
    }
    found = {number: listener.getsockname()[1] for number, listener in listeners.items()}
    for listener in listeners.values():
        listener.close()
    return found


@pytest.fixture
def replicas(binary, ports, tmp_path):
    maker = Replica(binary, ports[8510], ports[8511])
    export_scale(maker.target, tmp_path / "scale/1", 2)
    maker.stop()
    model = ["--model_name=scale", f"--model_base_path={tmp_path}/scale"]
    started = [
        Replica(binary, ports[n], ports[n + 1], *model, f"--state_dir={tmp_path}/state{n}")
        for n in (8510, 8520)
    ]
    yield started
    for replica in started:
        replica.stop()


@pytest.fixture
def proxy(root, ports, replicas, tmp_path):
    text = (root / "tools/packaging/nginx.conf").read_text()
    for number, port in ports.items():
        text = text.replace(f":{number} ", f":{port} ").replace(f":{number};", f":{port};")
    # In a user namespace there is nobody else for its workers to be.
    (tmp_path / "nginx.conf").write_text("master_process off;\nuser root;\n" + text)
    command = [PROGRAMS.parent / "sbin/nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as nginx:
        try:
            until(lambda: nginx.poll() is not None or is_open(ports[8500]))
            yield f"127.0.0.1:{ports[8500]}"
        finally:
            nginx.terminate()


def test_restarting_each_replica_fails_no_request(proxy, ports, replicas):
    done = threading.Event()

    def by_grpc(size):
        with tw.Client(proxy) as client:
            for i in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
                y = client.predict("scale", {"x": np.full(size, i, np.float32)})["y"]
                assert y.shape == (size,) and y[0] == y[-1] == 2 * i
        return i

    def by_rest(size):
        connection = http.client.HTTPConnection("127.0.0.1", ports[8501])
        for i in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            connection.request(
                "POST", "/v1/models/scale:predict", json.dumps({"inputs": [i] * size})
            )
            assert json.load(connection.getresponse()) == {"outputs": [2 * i] * size}
        connection.close()
        return i

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(by_grpc, size) for size in (1, 1, 1, 10_000, 500_000)]
        clients += [pool.submit(by_rest, size) for size in (1, 1, 10_000)]
        try:
            for replica in replicas * 3:
                until(
                    lambda: (
                        all(each.calls() > 200 for each in replicas)
                        or any(c.done() for c in clients)
                    )
                )
                replica.stop()
                replica.start()
        finally:
            done.set()
    counts = [client.result() for client in clients]
    print("requests:", counts)
    assert min(counts) > 0


def test_a_page_that_points_its_name_at_the_proxy_reads_nothing(proxy, ports):
    def status_for(host):
        connection = http.client.HTTPConnection("127.0.0.1", ports[8501])
        connection.request("GET", "/v1/models/scale/metadata", headers={"Host": host})
        status = connection.getresponse().status
        connection.close()
        return status

    assert status_for(f"localhost:{ports[8501]}") == 200
    assert status_for(f"page.example:{ports[8501]}") == 403


def test_each_session_stays_on_its_replica(proxy, replicas, root, tmp_path):
    total = tw.Variable(0.0, name="total")
    add = total.assign_add(1.0)
    x = ops.placeholder("float32", shape=[None])
    names = ["", "naïve name\n", *(f"user {i}" for i in range(22))]
    sessions = [tw.Session(proxy, name=name, durable=True) for name in names]
    for session in sessions:
        session.initialize()
        session.upload_dataset("rows", {x: [1, 2, 3]})
        list(session.train("rows", add, batch_size=1))
        assert len(list(session.run_stream(add, [{}] * 2))) == 2
    homes = [replica.sessions() for replica in replicas]
    assert all(homes) and sum(map(len, homes)) == len(names)

    for session in sessions[:8]:
        command = [root / "bin/tensorweir", "--target", proxy, "run", "--session", session.name]
        assert "5" in subprocess.check_output([*command, "total"], text=True)
    for _ in range(6):
        with tw.Session.load(tmp_path / "scale/1", proxy) as loaded:
            assert loaded.run("x", {"x": [3]}) == [3]

    # Its calls fail while its replica is down, and do not land on the other.
    replicas[0].stop()
    with refused("UNAVAILABLE"):
        next(each for each in sessions if each.name in homes[0]).run(total)
    replicas[0].start()
    assert [session.run(total) for session in sessions] == [5] * len(names)


def test_kserve_queries_pass_but_no_page_and_no_unload_does(proxy, ports):
    def post(path, body, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", ports[8501])
        connection.request("POST", path, json.dumps(body), {"Host": "models.example", **headers})
        reply = connection.getresponse()
        text = reply.read()
        connection.close()
        return reply.status, text

    body = {"inputs": [{"name": "x", "datatype": "FP32", "shape": [1], "data": [4]}]}
    assert json.loads(post("/v2/models/scale/infer", body)[1])["outputs"][0]["data"] == [8]
    assert post("/v2/models/scale/infer", body, Origin="http://models.example")[0] == 403
    assert post("/v2/repository/models/scale/unload", {})[0] == 404

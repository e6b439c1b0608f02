"""A server of one test's own, and small models to serve."""

import http.client
import json
import socket
import subprocess
import time

import grpc
import pytest

import tensorweir as tw
from tensorweir import ops


class Server:
    def __init__(self, binary, log, flags):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.rest_port = listener.getsockname()[1]
        self.log = log
        with log.open("w") as errors:
            command = [binary, "--port=0", f"--rest_api_port={self.rest_port}", *flags]
            self.process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, text=True
            )
        line = self.process.stdout.readline()
        assert line, log.read_text()
        self.target = line.split()[-1]

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)
        return self.process.returncode

    def http(self, path, body=None, token=None, tls=None):
        """The status and the text of a GET, or with a `body` of a POST."""
        connection = (
            http.client.HTTPSConnection("127.0.0.1", self.rest_port, context=tls)
            if tls
            else http.client.HTTPConnection("127.0.0.1", self.rest_port)
        )
        # It is what curl says of any body.
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if isinstance(body, dict):
            body = json.dumps(body)
        connection.request("GET" if body is None else "POST", path, body, headers)
        reply = connection.getresponse()
        text = reply.read().decode()
        connection.close()
        return reply.status, text

    def rest(self, path, body=None, status=200, **options):
        actual, text = self.http(f"/v1/models/{path}", body, **options)
        assert actual == status, text
        return json.loads(text)

    def states(self, model):
        status, text = self.http(f"/v1/models/{model}")
        versions = json.loads(text)["model_version_status"] if status == 200 else []
        return {int(each["version"]): each["state"] for each in versions}


def export_scale(target, folder, factor, size=1):
    """Writes a SavedModel that multiplies by `factor`, which it keeps `size` copies of."""
    with tw.Graph().as_default(), tw.Session(target) as session:
        x = ops.placeholder("float32", shape=[None], name="x")
        y = x * ops.max(tw.Variable(ops.fill([size], float(factor)), name="factor"), 0)
        session.initialize()
        session.export(folder, signatures={"serving_default": ({"x": x}, {"y": y})})


def attach(target, name, **options):
    return tw.Session(target, tw.Graph(), name=name, attach=True, **options)


def files_in(state):
    return {path: path.stat().st_ino for path in state.rglob("*") if path.is_file()}


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def refused(code, message=""):
    assert code in grpc.StatusCode.__members__
    return pytest.raises(tw.Error, match=f"{code}.*{message}")

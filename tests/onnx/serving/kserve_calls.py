"""A server that is called as KServe's clients call one."""

import http.client
import json

import tritonclient.grpc
from servers import Server


def tensor(data=(1, 2, 3), shape=(1, 3), name="x", datatype="FP32", **more):
    return {"name": name, "datatype": datatype, "shape": shape, "data": data, **more}


class KServeServer(Server):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.grpc = tritonclient.grpc.InferenceServerClient(self.target)

    def stop(self):
        self.grpc.close()
        return super().stop()

    def send(self, path, body=None, token=None, **headers):
        """The status and the bytes of a GET, or with a `body` of a POST."""
        headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        connection = http.client.HTTPConnection("127.0.0.1", self.rest_port)
        text = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, text, headers)
        reply = connection.getresponse()
        content = reply.read()
        connection.close()
        return reply.status, content

    def v2(self, path, body=None, status=200, **options):
        actual, content = self.send(f"/v2/{path}", body, **options)
        assert actual == status, content
        return json.loads(content)

    def infer(self, model, *inputs, **options):
        """The elements of the first output."""
        reply = self.v2(f"models/{model}/infer", {"inputs": inputs or [tensor()]}, **options)
        return reply["outputs"][0]["data"]

    def index(self, **options):
        entries = self.v2("repository/index", b"", **options)
        return {
            (each["name"], each["version"]): (each["state"], each["reason"]) for each in entries
        }

    def ready(self):
        return {key for key, (state, _) in self.index().items() if state == "READY"}

"""TensorFlow Serving's own client, and curl, against the server."""

import base64
import json
import os
import socket
import subprocess
import unittest
from pathlib import Path

import grpc
import numpy as np
import tensorflow as tf
from support import ROOT, new_folder
from tensorflow_serving.apis import (
    classification_pb2,
    get_model_metadata_pb2,
    get_model_status_pb2,
    inference_pb2,
    model_management_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_log_pb2,
    prediction_service_pb2_grpc,
    regression_pb2,
)
from test_recorded import array, arrays, check

Code = grpc.StatusCode


def predict_request(model, inputs, signature="", **fields):
    tensors = {key: tf.make_tensor_proto(value) for key, value in inputs.items()}
    spec = {"name": model, "signature_name": signature} | fields.pop("spec", {})
    return predict_pb2.PredictRequest(model_spec=spec, inputs=tensors, **fields)


def example(**features):
    listed = {name: {"float_list": {"value": [value]}} for name, value in features.items()}
    return tf.train.Example(features={"feature": listed})


class Served(unittest.TestCase):
    def serve(self, *flags):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.rest_port = listener.getsockname()[1]
        command = [ROOT / "bin/tensorweir-server", "--port=0", "--log_level=off", *flags]
        server = subprocess.Popen(
            [*command, f"--rest_api_port={self.rest_port}"], stdout=subprocess.PIPE, text=True
        )
        self.addCleanup(server.communicate)
        self.addCleanup(server.terminate)
        channel = grpc.insecure_channel(server.stdout.readline().split()[-1])
        self.predictions = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        self.models = model_service_pb2_grpc.ModelServiceStub(channel)

    def curl(self, path, body):
        url = f"http://127.0.0.1:{self.rest_port}/v1/models/{path}"
        command = ["curl", "-s", "--noproxy", "*", "-w", "\n%{http_code}", "-d", "@-", url]
        done = subprocess.run(
            command, input=json.dumps(body), capture_output=True, text=True, check=True
        )
        text, status = done.stdout.rsplit("\n", 1)
        return int(status), json.loads(text)

    def refused(self, code, method, request):
        self.assertEqual(method.future(request).code(), code)

    def status(self, model):
        request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": model})
        return {
            each.version: each for each in self.models.GetModelStatus(request).model_version_status
        }


class Affine(tf.Module):
    def __init__(self):
        self.weight, self.calls = tf.Variable(2.0), tf.Variable(0)

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def predict(self, x):
        y = x * self.weight
        return {"y": y, "half": tf.cast(y, tf.float16), "calls": self.calls.assign_add(1)}

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def infer(self, inputs):
        parsed = tf.io.parse_example(
            inputs, {name: tf.io.FixedLenFeature([1], tf.float32) for name in "xb"}
        )
        y = parsed["x"] * self.weight + parsed["b"]
        return {"outputs": y, "scores": tf.concat([y, -y], 1)}


class Protocol(Served):
    def setUp(self):
        self.folder = new_folder()
        module = Affine()
        signatures = {
            "serving_default": module.predict,
            "regress": module.infer,
            "classify": module.infer,
        }
        tf.saved_model.save(module, str(self.folder / "m/5"), signatures)
        self.flags = ["--model_name=m", f"--model_base_path={self.folder}/m"]
        self.request = predict_request("m", {"x": [1.0, 2.0]})

    def test_predict(self):
        self.serve(*self.flags)
        reply = self.predictions.Predict(self.request)
        self.assertEqual(
            (reply.model_spec.version.value, reply.model_spec.signature_name),
            (5, "serving_default"),
        )
        self.assertEqual(list(reply.outputs["y"].float_val), [2, 4])
        self.assertEqual(tf.make_ndarray(reply.outputs["half"]).tolist(), [2, 4])
        x = {"x": [1.0]}
        reply = self.predictions.Predict(predict_request("m", x, output_filter=["y"]))
        self.assertEqual(list(reply.outputs), ["y"])
        for code, request in [
            (Code.INVALID_ARGUMENT, predict_pb2.PredictRequest()),
            (Code.NOT_FOUND, predict_request("other", x)),
            (Code.NOT_FOUND, predict_request("m", x, spec={"version": {"value": 0}})),
            (Code.INVALID_ARGUMENT, predict_request("m", x, spec={"version_label": "other"})),
            (Code.FAILED_PRECONDITION, predict_request("m", x, "other")),
            (Code.INVALID_ARGUMENT, predict_request("m", {})),
            (Code.INVALID_ARGUMENT, predict_request("m", {"x": [1]})),
            (Code.INVALID_ARGUMENT, predict_request("m", x, output_filter=["other"])),
            (Code.INVALID_ARGUMENT, predict_request("m", x, output_filter=["y", "y"])),
        ]:
            self.refused(code, self.predictions.Predict, request)
        self.serve(*self.flags, "--enable_serialization_as_tensor_content=true")
        content = self.predictions.Predict(self.request).outputs["y"].tensor_content
        self.assertEqual(np.frombuffer(content, np.float32).tolist(), [2, 4])

    def test_examples(self):
        self.serve(*self.flags)
        given = {
            "example_list_with_context": {
                "examples": [example(x=1), example(x=2)],
                "context": example(b=10),
            }
        }
        tasks = [
            {
                "model_spec": {"name": "m", "signature_name": name},
                "method_name": f"tensorflow/serving/{name}",
            }
            for name in ("regress", "classify")
        ]
        regressed, classified = self.predictions.MultiInference(
            inference_pb2.MultiInferenceRequest(tasks=tasks, input=given)
        ).results
        self.assertEqual([each.value for each in regressed.regression_result.regressions], [12, 14])
        scores = [
            [entry.score for entry in each.classes]
            for each in classified.classification_result.classifications
        ]
        self.assertEqual(scores, [[12, -12], [14, -14]])
        for signature, examples in (("other", given), ("serving_default", given), ("regress", {})):
            request = regression_pb2.RegressionRequest(
                model_spec={"name": "m", "signature_name": signature}, input=examples
            )
            self.refused(Code.INVALID_ARGUMENT, self.predictions.Regress, request)

    def test_metadata_status_and_reloading(self):
        self.serve(*self.flags, f"--data_dir={self.folder}/m")
        request = get_model_metadata_pb2.GetModelMetadataRequest(model_spec={"name": "m"})
        self.refused(Code.INVALID_ARGUMENT, self.predictions.GetModelMetadata, request)
        request.metadata_field.append("signature_def")
        signatures = get_model_metadata_pb2.SignatureDefMap()
        self.assertTrue(
            self.predictions.GetModelMetadata(request).metadata["signature_def"].Unpack(signatures)
        )
        self.assertEqual(list(signatures.signature_def["regress"].inputs), ["inputs"])
        self.assertEqual(
            self.status("m")[5].state, get_model_status_pb2.ModelVersionStatus.AVAILABLE
        )

        def reload(path):
            config = {"name": "n", "base_path": str(path), "version_labels": {"stable": 5}}
            return model_management_pb2.ReloadConfigRequest(
                config={"model_config_list": {"config": [config]}}
            )

        self.refused(
            Code.PERMISSION_DENIED, self.models.HandleReloadConfigRequest, reload(self.folder)
        )
        self.assertEqual(
            self.models.HandleReloadConfigRequest(reload(self.folder / "m/")).status.error_code, 0
        )
        self.predictions.Predict(
            predict_request("n", {"x": [1.0]}, spec={"version_label": "stable"})
        )
        self.refused(Code.NOT_FOUND, self.predictions.Predict, self.request)

    def test_warm_up(self):
        file = self.folder / "m/5/assets.extra/tf_serving_warmup_requests"
        file.parent.mkdir()
        with tf.io.TFRecordWriter(str(file)) as writer:
            for _ in range(3):
                writer.write(
                    prediction_log_pb2.PredictionLog(
                        predict_log={"request": self.request}
                    ).SerializeToString()
                )
        for flags, calls in (([], 4), (["--enable_model_warmup=false"], 1)):
            self.serve(*self.flags, *flags)
            self.assertEqual(
                self.predictions.Predict(self.request).outputs["calls"].int_val, [calls]
            )
        file.write_bytes(file.read_bytes()[:-1])
        self.serve(*self.flags)
        self.assertIn("record 3", self.status("m")[5].status.error_message)


def suits_classify_or_regress(call):
    return "examples" in call and all(len(each["shape"]) <= 2 for each in call["outputs"].values())


def to_json(record):
    if record["dtype"] != "string":
        return array(record).tolist()
    encode = np.vectorize(lambda text: {"b64": base64.b64encode(text).decode()}, [object])
    return encode(array(record)).tolist()


def from_json(value, record):
    if record["dtype"] != "string":
        return np.array(value, record["dtype"])
    decode = np.vectorize(
        lambda item: base64.b64decode(item["b64"]) if isinstance(item, dict) else item.encode(),
        [object],
    )
    return decode(np.array(value, object))


@unittest.skipUnless(os.environ.get("MODELS"), "MODELS is not set")
class Recorded(Served):
    def each_call(self, make_call):
        folder = Path(os.environ["MODELS"], "saved-models")
        for path, record in json.loads((folder / "expected.json").read_text())["models"].items():
            with self.subTest(path):
                base, version = (folder / path).parent.resolve(), int(Path(path).name)
                config = new_folder() / "config"
                policy = f"model_version_policy {{ specific {{ versions: {version} }} }}"
                config.write_text(
                    f"model_config_list {{ config {{ name: 'm' base_path: '{base}' {policy} }} }}"
                )
                self.serve(f"--model_config_file={config}")
                self.assertEqual(
                    self.status("m")[version].status.error_code != 0, "load_error" in record
                )
                for call in record.get("calls", []):
                    make_call(call)
                self.doCleanups()

    def test_grpc(self):
        def make_call(call):
            request = predict_request("m", arrays(call["inputs"]), call["signature"])
            if "error" in call:
                return self.refused(Code[call["error"]], self.predictions.Predict, request)
            outputs = self.predictions.Predict(request).outputs
            check(lambda key: tf.make_ndarray(outputs[key]), call["outputs"])
            if not suits_classify_or_regress(call):
                return None
            examples = [
                tf.train.Example.FromString(text) for text in array(call["inputs"]["inputs"])
            ]
            fields = {
                "model_spec": request.model_spec,
                "input": {"example_list": {"examples": examples}},
            }
            if "scores" in call["outputs"]:
                result = self.predictions.Classify(
                    classification_pb2.ClassificationRequest(**fields)
                ).result
                values = [entry.score for each in result.classifications for entry in each.classes]
            else:
                result = self.predictions.Regress(regression_pb2.RegressionRequest(**fields)).result
                values = [each.value for each in result.regressions]
            return self.assertEqual(values, next(iter(call["outputs"].values()))["values"])

        self.each_call(make_call)

    def test_curl(self):
        def make_call(call):
            inputs = {key: to_json(record) for key, record in call["inputs"].items()}
            status, reply = self.curl(
                "m:predict", {"signature_name": call["signature"], "inputs": inputs}
            )
            self.assertEqual(status, 400 if "error" in call else 200, reply)
            if "error" in call:
                return
            expected = call["outputs"]
            outputs = (
                reply["outputs"] if len(expected) > 1 else dict.fromkeys(expected, reply["outputs"])
            )
            check(lambda key: from_json(outputs[key], expected[key]), expected)
            if suits_classify_or_regress(call):
                verb = "classify" if "scores" in expected else "regress"
                _, reply = self.curl(
                    f"m:{verb}", {"signature_name": call["signature"], "examples": call["examples"]}
                )
                values = (
                    reply["results"]
                    if verb == "regress"
                    else [score for each in reply["results"] for _, score in each]
                )
                self.assertEqual(values, next(iter(expected.values()))["values"])

        self.each_call(make_call)

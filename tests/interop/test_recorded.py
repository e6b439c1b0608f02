"""Models and checkpoints that others wrote, against the values that were recorded with them.

MODELS names a folder with saved-models/expected.json and tensor-stream/expected.json.
"""

import base64
import hashlib
import json
import os
import shutil
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import TARGET, call, load, new_folder

import tensorweir as tw


def array(record):
    if "values_b64" in record:
        values = np.array([base64.b64decode(text) for text in record["values_b64"]], object)
    elif record["dtype"] == "string":
        values = np.array([text.encode() for text in record["values"]], object)
    else:
        values = np.array(record["values"], record["dtype"])
    return values.reshape(record["shape"])


def arrays(records):
    return {name: array(record) for name, record in records.items()}


def check(read, records, exact=False):
    for name, record in records.items():
        if "sha256" in record:
            assert hashlib.sha256(read(name).tobytes()).hexdigest() == record["sha256"], name
            continue
        expected = array(record)
        actual = np.asarray(read(name), object if expected.dtype == object else None)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), name
        if expected.dtype.kind == "f" and not exact:
            assert_allclose(actual, expected, 1e-4, 1e-5, err_msg=name)
        else:
            assert_array_equal(actual, expected, err_msg=name)


@unittest.skipUnless(os.environ.get("MODELS"), "MODELS is not set")
class Recorded(unittest.TestCase):
    def listed(self, folder, key):
        self.folder = Path(os.environ["MODELS"], folder)
        return json.loads((self.folder / "expected.json").read_text())[key]

    def test_saved_models(self):
        for path, record in self.listed("saved-models", "models").items():
            with self.subTest(path):
                if "checkpoint" in record:
                    with load(self.folder / path / "variables/variables") as session:
                        check(session.read_variable, record["checkpoint"], exact=True)
                if "load_error" in record:
                    with self.assertRaisesRegex(tw.Error, "UNIMPLEMENTED.*needs '"):
                        load(self.folder / path)
                    continue
                again = new_folder()
                for source in (self.folder / path, again):
                    with load(source, tags=record["tags"]) as session:
                        self.assertCountEqual(session.describe().signatures, record["signatures"])
                        if source != again and not record["signatures"]:
                            break
                        if source != again:
                            session.export(again, tags=record["tags"])
                        self.make_calls(session, record)

    def make_calls(self, session, record):
        check(session.run, record.get("after_load", {}))
        for each in record["calls"]:
            if "error" in each:
                with self.assertRaisesRegex(tw.Error, each["error"]):
                    call(session, each["signature"], arrays(each["inputs"]))
            else:
                check(call(session, each["signature"], arrays(each["inputs"])).get, each["outputs"])

    def test_bundles(self):
        for path, record in self.listed("saved-models", "checkpoints").items():
            with self.subTest(path), load(self.folder / path) as session:
                check(session.read_variable, record, exact=True)

    def test_graph_defs(self):
        for path, record in self.listed("saved-models", "graphdefs").items():
            with self.subTest(path), load(self.folder / path) as session:
                for run in record["runs"]:
                    results = session.run(
                        {name: name for name in run["fetches"]}, arrays(run["feeds"])
                    )
                    check(results.get, run["fetches"])

    def test_tensor_stream_checkpoints(self):
        for record in self.listed("tensor-stream", "checkpoints"):
            file = self.folder / record["file"]
            with (
                self.subTest(record["name"]),
                tw.Graph().as_default(),
                tw.Session(TARGET) as session,
            ):
                for name, value in record["variables"].items():
                    tw.Variable("zeros", value["shape"], value["dtype"], name=name)
                copy = shutil.copytree(file.parent, new_folder() / "copy", symlinks=False)
                restored = session.restore(str(copy if record["meta"] else copy / file.name))
                self.assertEqual(restored.step, record["global_step"] or 0)
                check(session.read_variable, record["variables"], exact=True)
                if record["graph"]:
                    with load(self.folder / record["graph"], checkpoint=file) as loaded:
                        check(loaded.read_variable, record["variables"], exact=True)

    def test_tensor_stream_models(self):
        for record in self.listed("tensor-stream", "models"):
            checkpoint = self.folder / record["checkpoint"] if record["checkpoint"] else ""
            with (
                self.subTest(record["name"]),
                load(self.folder / record["graph"], checkpoint=checkpoint) as session,
            ):
                for step in record["steps"]:
                    fetches = {name: name for name in step["fetches"]}
                    targets = [tw.Node(session.graph, name) for name in step["targets"]]
                    check(
                        session.run([fetches, targets], arrays(step["feeds"]))[0].get,
                        step["fetches"],
                    )
                    check(session.read_variable, step.get("variables_after", {}))

    def test_other_graphs_open(self):
        for record in self.listed("tensor-stream", "other_fixtures"):
            with self.subTest(record["file"]), load(self.folder / record["file"]) as session:
                self.assertGreater(session.describe().node_count, 0)

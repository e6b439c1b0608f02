"""One server for all the tests, and TensorFlow set up to be quiet."""

import atexit
import os
import subprocess
import tempfile
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import tensorweir as tw

ROOT = Path(__file__).resolve().parents[2]
_data = tempfile.TemporaryDirectory()
DATA_DIR = Path(_data.name).resolve()

_command = [ROOT / "bin/tensorweir-server", "--port", "0", "--log_level", "warn"]
_server = subprocess.Popen([*_command, "--data_dir", DATA_DIR], stdout=subprocess.PIPE, text=True)
TARGET = _server.stdout.readline().split()[-1]


@atexit.register
def _stop():
    _server.terminate()
    _server.communicate()
    _data.cleanup()


def new_folder():
    return Path(tempfile.mkdtemp(dir=DATA_DIR))


def load(path, **options):
    return tw.Session.load(path, TARGET, **options)


def call(session, signature, inputs):
    """The outputs of one of a loaded model's signatures, by key."""
    described = session.describe().signatures[signature]
    feeds = {described.inputs[key].name: value for key, value in inputs.items()}
    return session.run({key: tensor.name for key, tensor in described.outputs.items()}, feeds)

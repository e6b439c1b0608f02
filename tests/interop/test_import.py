"""The Python client shares a process with TensorFlow, and with the protobuf that it brings."""

import subprocess
import sys
import unittest


class Import(unittest.TestCase):
    def test_it_gives_no_warning(self):
        script = "import tensorflow, warnings; warnings.simplefilter('error'); import tensorweir"
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)

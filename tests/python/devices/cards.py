"""Cards for the mock driver, and work for them."""

import numpy as np

import tensorweir as tw
from tensorweir import ops

CPU, GPU, SECOND_GPU = "/device:CPU:0", "/device:GPU:0", "/device:GPU:1"


def card(vendor="NVIDIA", units=100, megahertz=2000, mib=1000, block_mib=None, free_mib=None):
    return f"{vendor} {units} {megahertz} {mib} {block_mib or mib} {free_mib or mib}"


class Layer:
    """A session with one product, whose weights take `mib` MiB."""

    def __init__(self, server, mib=4, device="", **options):
        self.session = tw.Session(server.target, tw.Graph(), **options)
        with self.session.graph.as_default():
            self.x = ops.placeholder("float32", shape=[None, 1024], name="x")
            self.weights = tw.Variable(ops.fill([1024, 256 * mib], 0.5), name="weights")
            with tw.device(device):
                self.y = ops.max(ops.mat_mul(self.x, self.weights, name="product"), [0, 1])
            self.session.initialize()

    def feeds(self, rows=64):
        return {self.x: np.ones((rows, 1024), "float32")}

    def run(self, rows=64):
        return self.session.run(self.y, self.feeds(rows))

    def placement(self, rows=64):
        """Runs it, and gives the product's device and the reason for that."""
        placements = self.session.trace(self.y, self.feeds(rows))[1].placements
        return next((entry.device, entry.reason) for entry in placements if entry.node == "product")

    def device(self, rows=64):
        return self.placement(rows)[0]

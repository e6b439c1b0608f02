"""Tenants, a model and a job for the tests of the console's routes and of its pages."""

import numpy as np

import tensorweir as tw
from tensorweir import ops

TENANTS = """
tenant { name: "lab" token: "lab-token" }
tenant { name: "shop" token: "shop-token" host_memory_mb: 8 }
tenant { name: "root" token: "root-token" admin: true }
"""
RANDOM = np.random.default_rng(0)
HIDDEN = RANDOM.normal(size=(4, 8)).astype("float32")
HEAD = RANDOM.normal(size=(8, 3)).astype("float32")


def scores_of(x):
    powers = np.exp(np.tanh(np.array(x) @ HIDDEN) @ HEAD)
    return powers / powers.sum(-1, keepdims=True)


def open_classifier(server, name, token=None, **publishing):
    """Opens a session with two layers and a data set, and publishes it under the same name."""
    session = tw.Session(server.target, tw.Graph(), name=name, token=token)
    with session.graph.as_default():
        x = ops.placeholder("float32", shape=[None, 4], name="x")
        first, second = tw.Variable(HIDDEN, name="hidden/w"), tw.Variable(HEAD, name="head/w")
        hidden = ops.tanh(ops.mat_mul(x, first, name="hidden/product"), name="hidden/tanh")
        scores = ops.softmax(ops.mat_mul(hidden, second, name="logits"), name="softmax")
    session.initialize()
    signatures = {"serving_default": ({"x": x}, {"scores": scores})}
    session.publish(name, signatures=signatures, snapshot=True, **publishing)
    session.add_loss(output="logits")
    rows = RANDOM.normal(size=(100, 4)).astype("float32")
    session.upload_dataset("rows", {"x": rows, "labels": rows[:, :3].argmax(1)})
    return session


def start_job(session, name, epochs=10**12, metrics=("accuracy",)):
    """By default the job runs until it is cancelled."""
    options = {"loss": "loss", "metrics": metrics, "validation": {"share": 0.2}}
    session.start_job(name, "rows", tw.Adam(0.01), epochs=epochs, batch_size=10, **options)

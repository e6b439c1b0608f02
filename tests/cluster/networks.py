"""Small models, each of which gives its loss and its data."""

import numpy as np

import tensorweir as tw
from tensorweir import ops

# A prime, so that no batch size divides it.
ROWS = 211


def cross_entropy(logits, labels):
    return ops.mean(ops.sparse_softmax_cross_entropy_with_logits(logits, labels)[0], 0)


def perceptron():
    """Its second layer fills a bucket alone, and the others share one."""
    random = np.random.default_rng(1)
    x = rows = ops.placeholder("float32", shape=[None, 20])
    labels = ops.placeholder("int64", shape=[None])
    for layer, shape in enumerate([(20, 256), (256, 256), (256, 5)]):
        x = ops.tanh(x) @ tw.get_variable(f"w{layer}", shape)
        x += tw.get_variable(f"b{layer}", shape[1:], initializer="zeros")
    values = random.standard_normal((ROWS, 20), np.float32)
    return cross_entropy(x, labels), {rows: values, labels: values[:, :5].argmax(1)}


def embedding():
    random = np.random.default_rng(2)
    words = ops.placeholder("int64", shape=[None, 3])
    labels = ops.placeholder("int64", shape=[None])
    table = tw.get_variable("table", [50, 8], initializer="uniform")
    logits = ops.sum(ops.embedding_lookup([table], words), 1) @ tw.get_variable("out", [8, 5])
    ids = random.zipf(1.3, (ROWS, 3)) % 50
    return cross_entropy(logits, labels), {words: ids, labels: ids[:, 0] % 5}


def prepare(session, loss, columns, optimizer):
    step = session.minimize(loss, optimizer)
    session.initialize()
    session.upload_dataset("rows", columns)
    return step


def losses(session, step, loss, **options):
    return [each.loss for each in session.train("rows", step, loss=loss, report_every=1, **options)]


def values(session):
    return {each.name: session.read_variable(each.name) for each in session.list_variables()}


def of_each_rank(session, tensor):
    return session.run(ops.collective_all_gather(tensor[None]), all_ranks=True)

"""Requests of unlike lengths, to a model whose configuration lets them be padded."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from kserve_calls import tensor
from oracle import assert_same, expected_of, ints, normal, parse

import tensorweir as tw

PADS = 'parameters { key: "pad_sequences" value { string_value: "True" } }'
WIDTH = 768


def encoder(last="Identity(scores)"):
    """Gives a result for each token, one for each pair of them, and a mean over the mask."""
    return parse(
        f"""g (int64[N, T] ids, float[N, T] mask, float[N, 16] extra)
                => (float[N, T, 16] tokens, float[N, A, B] pairs, float[N, 16] mean) {{
            embedded = Gather(table, ids)
            once = MatMul(embedded, square)
            twice = MatMul(once, square)
            tokens = MatMul(twice, down)
            turned = Transpose<perm = [0, 2, 1]>(tokens)
            scores = MatMul(tokens, turned)
            pairs = {last}
            column = Unsqueeze(mask, two)
            kept = Mul(tokens, column)
            total = ReduceSum<keepdims = 0>(kept, one)
            count = ReduceSum(mask, one)
            average = Div(total, count)
            mean = Add(average, extra)
        }}""",
        table=normal(50, WIDTH),
        square=normal(WIDTH, WIDTH) / 28,
        down=normal(WIDTH, 16) / 28,
        zero=ints(0),
        end=ints(1000),
        one=ints(1),
        two=ints(2),
    )


def count_joined(server, model, lengths, rounds):
    """Sends one request of each length at once, and compares the replies with ONNX Runtime's."""

    def ask(case):
        feeds, expected = case
        inputs = [
            tensor(x.ravel().tolist(), x.shape, name, "INT64" if name == "ids" else "FP32")
            for name, x in feeds.items()
        ]
        for output in server.v2("models/m/infer", {"inputs": inputs})["outputs"]:
            got = np.float32(output["data"]).reshape(output["shape"])
            assert_same(got, expected[output["name"]], 1e-3, output["name"])

    cases = []
    for length in lengths:
        shape = (1 + length % 2, length)
        feeds = {
            "ids": np.random.default_rng(length).integers(50, size=shape),
            "mask": np.ones(shape, "float32"),
            "extra": normal(shape[0], 16, seed=length),
        }
        cases.append((feeds, expected_of(model, feeds)))
    with tw.Session(server.target) as session, ThreadPoolExecutor(len(cases)) as pool:
        for _ in range(rounds):
            list(pool.map(ask, cases))
            usage = session.usage()["default"]
            if usage.batched_requests > usage.batches:
                break
    return usage.batched_requests - usage.batches


@pytest.fixture
def serve_model(serve, repository):
    def start(model, config):
        (repository / "m").mkdir()
        onnx.save(model, repository / "m/model.onnx")
        (repository / "m/config.pbtxt").write_text(config)
        return serve()

    return start


def test_unlike_lengths_share_a_batch_and_get_their_own_shapes_back(serve_model):
    server = serve_model(encoder(), PADS)
    assert count_joined(server, encoder(), range(1, 17), rounds=500) > 0
    before = count_joined(server, encoder(), [1], rounds=1)
    for _ in range(500):
        if count_joined(server, encoder(), range(17, 33), rounds=1) > before:
            return
    pytest.fail("no long requests were joined")


def test_nothing_is_padded_unasked(serve_model):
    assert count_joined(serve_model(encoder(), ""), encoder(), range(1, 17), rounds=5) == 0


def test_a_result_that_could_not_be_cut_back_keeps_requests_apart(serve_model):
    model = encoder("Slice(scores, zero, end, one, two)")
    assert count_joined(serve_model(model, PADS), model, range(1, 17), rounds=5) == 0


def test_the_parameter_is_true_or_false(serve_model):
    server = serve_model(encoder(), PADS.replace("True", "maybe"))
    assert "must be true or false" in str(server.index())

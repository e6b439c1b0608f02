"""What lets a large model fit a card: attention by tiles, and weights that stay narrow."""

from functools import partial

import numpy as np
import pytest
from activations import FUNCTIONS, layer
from attention import attend, biased, causal, grow_chain, padded, with_gradients
from numpy.testing import assert_allclose, assert_array_equal
from servers import Server

import tensorweir as tw
from tensorweir import ops

MEMORY_MB = 32


@pytest.fixture(scope="module")
def small_card(server_binary, tmp_path_factory):
    """Its tiles have 512 KiB."""
    flags = ["--opencl_devices=all", "--opencl_cache_dir=", f"--opencl_memory_mb={MEMORY_MB}"]
    server = Server(server_binary, tmp_path_factory.mktemp("card") / "log", flags)
    yield server.target
    assert server.stop() == 0


@pytest.fixture
def on_device(small_card):
    with tw.Session(small_card, evaluators=["opencl", "cpu"]) as session:
        yield session


def used_bytes(session):
    return session.list_devices()[1].usage.used_bytes


def assert_agree(on_device, on_cpu, build):
    """`build` takes a session and a type, and returns fetches and feeds. Returns the plan."""
    expected = on_cpu.run(*build(on_cpu, "float64"))
    fetches, feeds = build(on_device, "float32")
    for actual, exact in zip(on_device.run(fetches, feeds), expected, strict=True):
        assert_allclose(actual, exact, atol=2e-5 * max(abs(exact).max(), 0.1))
    return on_device.explain(fetches, feeds)


@pytest.mark.parametrize(
    "case",
    [
        {"rows": 100, "columns": 100, "batch": (5, 3)},
        {"rows": 64, "columns": 64, "batch": (3, 20), "key_heads": 1},
        {"rows": 401, "columns": 333, "change": causal},
        {"rows": 301, "columns": 301, "change": padded},
        {"rows": 301, "columns": 200, "change": biased},
        {"rows": 70, "columns": 4200, "batch": (1, 2)},
        # The scores alone take twice the device's memory.
        {"rows": 2048, "columns": 2048, "batch": (1, 4)},
    ],
    ids=str,
)
def test_attention_and_its_gradients_run_by_tiles(on_device, session, case):
    def build(session, dtype):
        feeds, result, _ = attend(dtype, **case)
        return with_gradients(session, feeds, result), feeds

    plan = assert_agree(on_device, session, build)
    assert "Tiled on /device:GPU:0" in plan and "MatMul on /device:CPU:0" not in plan


def test_random_chains(on_device, session):
    builds = [partial(grow_chain, seed=seed) for seed in range(6)]
    assert any(["Tiled on /device:GPU:0" in assert_agree(on_device, session, b) for b in builds])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_activation_is_a_part_of_its_matmul(on_device, session, name):
    # The second is cut along its depth.
    for sizes in (70, 40, 90), (2, 3000, 20):
        (y, feeds), exact = (layer(dtype, name, *sizes) for dtype in ("float32", "float64"))
        session.initialize()
        on_device.initialize()
        assert_allclose(on_device.run(y, feeds), session.run(*exact), 1e-5, 1e-5)
        assert "Map on" not in on_device.explain(y, feeds)


@pytest.mark.parametrize(("precision", "size", "limit"), [("bfloat16", 2, 6e-3), ("int8", 1, 4e-2)])
def test_weights_that_fit_only_when_narrow_stay_narrow(small_card, precision, size, limit):
    random = np.random.default_rng(0)
    weights = random.standard_normal((10, 1024, 1024), "float32") / 32
    exact = rows = random.standard_normal((5, 1024), "float32")
    x = y = ops.placeholder("float32", shape=[None, 1024])
    variables = [tw.Variable("zeros", [1024, 1024]) for _ in weights]
    for i, (variable, value) in enumerate(zip(variables, weights, strict=True)):
        y = ops.mat_mul(y, variable, transpose_b=i % 2 == 1)
        exact = exact @ (value.T if i % 2 else value).astype(float)
    with tw.Session(small_card, evaluators=["opencl", "cpu"], precision=precision) as session:
        before = used_bytes(session)
        for variable, value in zip(variables, weights, strict=True):
            session.write_variable(variable, value)
        # The second plan must find the weights where the first has left them.
        for count in 5, 2:
            error = session.run(y, {x: rows[:count]}) - exact[:count]
            assert limit / 4 < np.linalg.norm(error) / np.linalg.norm(exact[:count]) < limit
            assert "MatMul on /device:CPU:0" not in session.explain(y, {x: rows[:count]})
            assert (used_bytes(session) - before) // weights.size == size


def test_narrow_weights_meet_heads_where_they_lie(small_card):
    random = np.random.default_rng(2)
    heads = random.integers(-9, 9, (2, 4, 21, 32)).astype("float32")
    weights = random.integers(-99, 99, (128, 40)).astype("float32")
    x = ops.placeholder("float32", shape=heads.shape)
    y = ops.reshape(ops.transpose(x, [0, 2, 1, 3]), [-1, 128]) @ tw.Variable(weights)
    with tw.Session(small_card, evaluators="opencl", precision="bfloat16") as session:
        session.initialize()
        assert "Map on" not in session.explain(y, {x: heads})
        result = session.run(y, {x: heads})
    assert_array_equal(result, heads.transpose(0, 2, 1, 3).reshape(-1, 128) @ weights)


def test_weights_of_int8_stay_exact_and_a_bad_column_spoils_no_other(small_card):
    random = np.random.default_rng(1)
    weights = random.integers(-128, 128, (400, 40)).astype("float32")
    weights[7, 3] = np.inf
    rows = random.integers(-9, 9, (3, 400)).astype("float32")
    x, variable = ops.placeholder("float32", shape=[3, 400]), tw.Variable(weights)
    y = x @ variable
    with tw.Session(small_card, evaluators="opencl", precision="int8") as session:
        session.initialize()
        assert "-> int8[" in session.explain(y, {x: rows})
        result = session.run(y, {x: rows})
    assert np.isnan(result[:, 3]).all()
    assert_array_equal(np.delete(result, 3, 1), rows @ np.delete(weights, 3, 1))

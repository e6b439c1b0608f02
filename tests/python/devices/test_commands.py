"""How much a card is asked to do: builds, launches and waits."""

import numpy as np
import pytest
from cards import Layer, card
from networks import lstm, resnet, train

import tensorweir as tw
from tensorweir import ops


def test_programs_build_side_by_side_and_not_again_after_a_restart(on_cards, mock, tmp_path):
    (mock.folder / "pair-builds").touch()
    builds = []
    for _ in range(2):
        Layer(on_cards([card()], f"--opencl_cache_dir={tmp_path}/programs")).run()
        builds.append(mock.take("build").total())
    assert builds[0] >= 2 and builds[1] == 0


def test_small_batches_share_their_programs(on_cards, mock):
    with tw.Session(on_cards([card()]).target, evaluators="opencl") as session:
        x = ops.placeholder("float32", shape=[None, 200])
        y = ops.softmax(
            ops.relu(x @ tw.Variable("ones", [200, 100])) @ tw.Variable("ones", [100, 7])
        )
        session.initialize()
        session.run(y, {x: np.ones((1, 200), "float32")})
        assert mock.take("build")
        for rows in range(2, 130):
            session.run(y, {x: np.ones((rows, 200), "float32")})
        assert not mock.take("build")


def test_all_fetches_share_one_wait(on_cards, mock):
    with tw.Session(on_cards([card()]).target, evaluators="opencl") as session:
        x = ops.placeholder("float32")
        fetches = [ops.max(x * float(factor), 0) for factor in range(2, 10)]
        session.run(fetches, {x: [1, 2, 3]})
        assert mock.take("wait").total() == 1


@pytest.mark.parametrize("width", [16, 4096])  # A large gradient is checked in another way.
def test_a_step_of_train_waits_once(on_cards, mock, width):
    with tw.Session(on_cards([card()]).target, evaluators="opencl") as session:
        x = ops.placeholder("float32", shape=[None, 16], name="x")
        loss = ops.mean(ops.tanh(x @ tw.Variable("ones", [16, width])), [0, 1])
        step = session.minimize(loss, tw.Adam())
        session.initialize()
        session.upload_dataset("rows", {x: np.ones((64, 16), "float32")})
        mock.take("wait")
        list(session.train("rows", step, loss=loss, batch_size=32, steps=100))
        assert mock.take("wait").total() == 100


def test_many_variables_are_updated_in_a_few_launches(on_cards, mock):
    with tw.Session(on_cards([card()]).target, evaluators="opencl") as session:
        change = ops.placeholder("float32", shape=[])
        variables = [tw.Variable("ones", [size]) for size in range(2, 66)]
        updates = [ops.assign_variable_op(v.handle, v * change) for v in variables]
        session.initialize()
        mock.take("launch")
        session.run(updates, {change: 2})
        assert mock.take("launch").total() == 4


@pytest.mark.parametrize(("build", "most"), [(lstm, 6), (resnet, 24)])
def test_a_further_layer_takes_few_launches(on_cards, mock, build, most):
    target = on_cards([card()]).target
    launches = []
    for depth in (2, 6):
        train(target, "opencl", build, depth, steps=1)
        launches.append(mock.take("launch").total())
    assert 0 < (launches[1] - launches[0]) / 4 <= most

"""Where work goes when no device is named: by speed, and by memory."""

import numpy as np
import pytest
from cards import CPU, GPU, SECOND_GPU, Layer, card
from servers import refused

import tensorweir as tw
from tensorweir import ops

NO_ROOM = "the preferred device has no room for it"


def test_a_discrete_card_outranks_an_integrated_one_with_more_units(on_cards, mock):
    server = on_cards([card("Intel", units=96, megahertz=1300), card(units=24)])
    assert tw.Client(server.target).list_devices()[1].hardware_name == "NVIDIA card"
    assert Layer(server).device() == GPU
    assert list(mock.take("launch")) == [1]


@pytest.mark.parametrize(("threads", "device"), [(1, GPU), (32, CPU)])
def test_many_threads_outrank_a_weak_card(on_cards, threads, device):
    server = on_cards([card("Intel", units=24, megahertz=1100)], f"--threads={threads}")
    assert Layer(server).device(rows=256) == device


def test_weights_past_the_largest_block_stay_on_the_cpu(on_cards):
    server = on_cards([card(block_mib=6)])
    assert Layer(server, mib=4).device() == GPU
    assert Layer(server, mib=8).placement() == (CPU, NO_ROOM)


def test_activations_count(on_cards):
    with tw.Session(on_cards([card(mib=40)]).target) as session:
        h = x = ops.placeholder("float32", shape=[None, 128])
        for _ in range(24):
            h = ops.tanh(h @ tw.Variable(ops.fill([128, 128], 0.001)))
        loss = ops.mean(h, [0, 1])
        step = session.minimize(loss, tw.SGD(0.1))
        session.initialize()

        def devices(fetch, rows):
            steps = session.trace(fetch, {x: np.ones((rows, 128), "float32")})[1].steps
            return {step.device for step in steps if step.kind == "MatMul"}

        assert devices(loss, 4096) == {GPU}
        assert devices(step, 4096) == {CPU}
        assert devices(step, 512) == {GPU}


@pytest.mark.parametrize("evaluators", [[], ["opencl", "cpu"]])
def test_sessions_spread_over_cards_and_then_take_the_cpu(on_cards, evaluators):
    server = on_cards([card(mib=48), card(mib=48)])
    layers, devices = [], []
    for _ in range(5):
        layers.append(Layer(server, mib=16, evaluators=evaluators))
        devices.append(layers[-1].device())
    assert devices == [GPU, SECOND_GPU, GPU, SECOND_GPU, CPU]
    # Each stays with its weights for another size of batch.
    assert [layer.device(rows=32) for layer in layers] == devices


def test_new_weights_leave_room_for_the_runs_of_earlier_sessions(on_cards):
    server = on_cards([card(mib=48)])
    first = Layer(server, mib=4)
    assert first.device(rows=2560) == GPU
    assert Layer(server, mib=20).device() == CPU
    assert first.device(rows=2560) == GPU


def test_work_moves_off_a_card_that_other_programs_have_filled(on_cards):
    layer = Layer(on_cards([card(free_mib=2)]))
    with refused("RESOURCE_EXHAUSTED", GPU):
        layer.run()
    assert layer.placement() == (CPU, NO_ROOM)
    assert layer.run() == 512

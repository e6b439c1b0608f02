"""What happens when a card stops answering."""

import grpc
import numpy as np
from cards import CPU, GPU, SECOND_GPU, Layer, card
from servers import attach, refused, until

import tensorweir as tw
from tensorweir import ops
from tensorweir.v1.jobs_pb2 import Job

LOST = f"{GPU} is lost"


def is_healthy(server, service):
    with grpc.insecure_channel(server.target) as channel:
        request = bytes([10, len(service)]) + service.encode()
        return channel.unary_unary("/grpc.health.v1.Health/Check")(request) == b"\x08\x01"


def test_a_loss_is_told_and_work_goes_on_elsewhere(on_cards, mock):
    server = on_cards([card(), card()])
    layer = Layer(server)
    assert layer.device() == GPU and is_healthy(server, "devices")
    mock.lose(0)
    with refused("UNAVAILABLE", LOST):
        layer.run()
    assert server.log.read_text().count(LOST) == 1
    assert [LOST in device.fault for device in layer.session.list_devices()] == [False, True, False]
    assert is_healthy(server, "") and not is_healthy(server, "devices")
    assert layer.device() == SECOND_GPU
    with refused("UNAVAILABLE", LOST):
        Layer(server, device=GPU).run()

    # This loss shows in a build, so the request itself is placed again.
    mock.lose(1)
    assert layer.placement(rows=300) == (CPU, "the preferred device is out of use")
    assert layer.run() == 512


def test_a_lost_variable_is_refused_until_it_is_assigned(on_cards, mock):
    with tw.Session(on_cards([card()]).target, evaluators=["opencl", "cpu"]) as session:
        v = tw.Variable([1.0, 2.0])
        grow = ops.assign_add_variable_op(v.handle, [1.0, 1.0])
        session.initialize()
        session.run(grow)
        mock.lose(0)
        for _ in range(2):
            with refused("UNAVAILABLE", LOST):
                session.run(grow)
        session.initialize()
        session.run(grow)
        assert session.read_variable(v).tolist() == [2, 3]


def fit_line(session):
    x = ops.placeholder("float32", shape=[None, 1], name="x")
    y = ops.mat_mul(x, tw.Variable([[3.0]], name="w"), name="y")
    ops.mean(y * y, [0, 1], name="loss")
    session.initialize()
    session.upload_dataset("rows", {"x": np.ones((4, 1), "float32")})
    return {"serving_default": ({"x": x}, {"y": y})}


def test_a_durable_session_comes_back_with_its_model(on_cards, mock, state):
    server = on_cards([card()], f"--state_dir={state}", "--evaluators=opencl,cpu")
    session = tw.Session(server.target, name="kept")
    signatures = fit_line(session)
    step = session.minimize("loss", tw.SGD(0.1))
    session.publish("line", signatures=signatures, snapshot=False)
    session.set_durable(True)
    feeds = {"x": np.ones((1, 1), "float32")}
    session.run(step, feeds)
    mock.lose(0)
    with refused("UNAVAILABLE", LOST):
        session.run(step, feeds)
    until(lambda: "is back at its last save" in server.log.read_text())
    assert attach(server.target, "kept").read_variable("w").tolist() == [[3]]
    until(lambda: server.http("/v1/models/line:predict", {"instances": [[1]]})[0] == 200)
    session.run(step, feeds)
    np.testing.assert_allclose(session.predict("line", feeds)["y"], [[2.4]], rtol=1e-6)


def test_a_job_goes_on_from_its_last_save(on_cards, mock, state):
    server = on_cards([card()], f"--state_dir={state}", "--evaluators=opencl,cpu")
    session = tw.Session(server.target)
    fit_line(session)
    session.start_job("fit", "rows", tw.SGD(0.1), loss="loss", steps=10**12)
    watcher = session.watch_job("fit")
    reached = next(job.step for job in watcher if job.step > 10)
    mock.lose(0)
    until(lambda: "goes on from step" in server.log.read_text())
    lost_at = max(reached, next(watcher).step)
    assert next(job for job in watcher if job.step > 2 * lost_at + 100).state == Job.RUNNING
    session.cancel_job("fit")
    assert abs(session.read_variable("w").item()) < 1e-3

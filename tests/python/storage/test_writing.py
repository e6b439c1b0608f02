"""Files are written whole or not at all, under names that tell the truth, and leave no litter."""

import contextlib
import fcntl
import os
import random
import resource
import subprocess
import threading

import numpy as np
import pytest
from servers import refused, until

import tensorweir as tw
from tensorweir import ops
from tensorweir.v1 import models_pb2

PART = ".tensorweir-part"


def model(target, number, size=1):
    """Its `y` is 11 times `number`: once from a variable, and ten times from `size` constants."""
    with tw.Graph().as_default():
        session = tw.Session(target)
        x = ops.placeholder_with_default(0.0, shape=[], name="x")
        constant = ops.max(np.full(size, 10 * number, "float32") + x, 0)
        ops.add_v2(tw.Variable(float(number), name="w"), constant, name="y")
        session.initialize()
        return session


def result(path, target):
    with tw.Session.load(path, target) as loaded:
        return loaded.run("y")


def contents(folder):
    return {
        path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")
    }


@pytest.fixture(params=["server", "python", "command"])
def export(request, launch, command, tmp_path):
    """Exports to a name in `tmp_path`, with files of at most `limit` bytes on the writing side."""
    server, target = launch(f"--data_dir={tmp_path}")
    command[-1] = target

    def export(session, name, limit=resource.RLIM_INFINITY, freeze=False):
        limits = limit, resource.RLIM_INFINITY
        if request.param == "command":
            verb = "freeze" if freeze else "export"
            words = [*command, verb, "--session", session.name, name, "--output=y"]
            done = subprocess.run(
                words,
                cwd=tmp_path,
                capture_output=True,
                text=True,
                restore_signals=False,  # So that SIGXFSZ stays ignored.
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limits),
            )
            if done.returncode != 0:
                raise OSError(done.stderr)
            return
        on_server = request.param == "server"
        writer = server.pid if on_server else os.getpid()
        before = resource.prlimit(writer, resource.RLIMIT_FSIZE, limits)
        try:
            path = name if on_server else tmp_path / name
            session.export(path, "y", on_server=on_server, freeze=freeze)
        finally:
            resource.prlimit(writer, resource.RLIMIT_FSIZE, before)

    export.target = target
    return export


def test_an_export_that_fails_changes_nothing(export, tmp_path):
    small, large = model(export.target, 1), model(export.target, 2, size=100_000)
    export(small, "m")
    before = contents(tmp_path)
    for name in ("m", "new"):
        with pytest.raises((tw.Error, OSError), match="too large"):
            export(large, name, limit=100_000)
    assert contents(tmp_path) == before

    (tmp_path / "odd/saved_model.pb").mkdir(parents=True)
    before = contents(tmp_path)
    with pytest.raises((tw.Error, OSError), match="saved_model.pb"):
        export(large, "odd")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("other", ["README", "assets.extra/requests", "logs/events"])
def test_an_export_replaces_the_model_and_nothing_else(export, tmp_path, other):
    folder = tmp_path / "m"
    export(model(export.target, 1), "m")
    (folder / other).parent.mkdir(exist_ok=True)
    (folder / other).write_text("mine")
    (folder / "fingerprint.pb").write_text("of the old model")
    folder.chmod(0o750)
    (tmp_path / "link").symlink_to("m")
    export(model(export.target, 2), "link")
    assert result(folder, export.target) == 22
    export(model(export.target, 3), "m", freeze=True)
    assert result(folder, export.target) == 33
    files = {str(path): data for path, data in contents(folder).items() if data}
    assert (files.pop(other), list(files)) == (b"mine", ["saved_model.pb"])
    assert folder.stat().st_mode & 0o777 == 0o750
    assert sorted(os.listdir(tmp_path)) == ["link", "m"]


def test_an_export_clears_what_a_dead_one_left_but_not_a_live_one(export, tmp_path):
    session = model(export.target, 1)
    (tmp_path / f".live{PART}.new").mkdir()
    with (tmp_path / f".live{PART}.new/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (tmp_path / f".live{PART}.new").rename(tmp_path / f".live{PART}")
        (tmp_path / f".dead{PART}/new").mkdir(parents=True)
        export(session, "m")
    assert sorted(os.listdir(tmp_path)) == [f".live{PART}", "m"]


@pytest.mark.parametrize("format", ["bundle", "tensor_stream"])
def test_weights_are_downloaded_over_older_ones(target, cli, tmp_path, format):
    (tmp_path / "checkpoint").write_text("mine")
    name = format.replace("stream", "stream_checkpoint")
    for number in (1, 2, 3, 4):
        with model(target, number) as session:
            if number % 2:
                session.export(tmp_path / "c", format=name)
            else:
                cli("export", "--session", session.name, "c", "--format", format)
            session.export(tmp_path / "g.pb")
        with tw.Session.load(tmp_path / "g.pb", target, checkpoint=tmp_path / "c") as loaded:
            assert loaded.run("w") == number
    assert (tmp_path / "checkpoint").read_text() == "mine"
    assert not list(tmp_path.rglob(".*"))


def test_a_server_that_is_killed_while_exporting_leaves_one_model(launch, tmp_path, kills):
    moments = random.Random(5)
    for attempt in range(kills):
        server, target = launch(f"--data_dir={tmp_path}")
        sessions = [model(target, number) for number in (1, 2)]
        if attempt == 0:
            sessions[0].export("m", "y", on_server=True)
        assert result(tmp_path / "m", target) in (11, 22)
        until(lambda: os.listdir(tmp_path) == ["m"])
        threading.Timer(moments.uniform(0, 0.05), server.kill).start()
        with pytest.raises(tw.Error):
            while True:
                sessions.reverse()
                sessions[0].export("m", "y", on_server=True)
        server.wait()


def test_a_series_takes_over_what_a_killed_save_left(session, folder):
    tw.Variable(1.0)
    session.initialize()
    for step in (1, 2, 3, 50):
        session.save(f"{folder.name}/m", step=step)
    # 1 was being dropped, 2 was being made, and 50 is a user's that was never listed.
    (folder / "m-2.index").unlink()
    (folder / "checkpoint").write_text('model_checkpoint_path: "m-3"')
    (folder / ".m.saving").write_text('all_model_checkpoint_paths: ["m-1", "m-2"]')
    session.save(f"{folder.name}/m", step=4, keep=2)
    names = {name.partition(".")[0] for name in os.listdir(folder)}
    assert names == {"checkpoint", "m-3", "m-4", "m-50"}


def test_a_checkpoint_that_cannot_be_listed_is_not_left(session, folder):
    tw.Variable(1.0)
    session.initialize()
    (folder / "checkpoint").mkdir()
    with refused("FAILED_PRECONDITION", "checkpoint"):
        session.save(f"{folder.name}/m", step=1)
    assert os.listdir(folder) == ["checkpoint"]


def test_a_start_clears_the_uploads_of_dead_servers_only(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (tmp_path / "tensorweir-models").mkdir()
    finish = threading.Event()

    def upload(target, name):
        def messages():
            yield models_pb2.LoadRequest(path="m", files=[{"name": name}, {"name": "m"}])
            finish.wait()

        with pytest.raises(tw.Error):
            tw.Client(target)._upload("Load", messages())

    servers = {name: launch() for name in ("dead", "live")}
    threads = [
        threading.Thread(target=upload, args=[at, name]) for name, (_, at) in servers.items()
    ]
    for thread in threads:
        thread.start()
    try:
        until(lambda: all(any(tmp_path.rglob(name)) for name in servers))
        servers["dead"][0].kill()
        servers["dead"][0].wait()
        launch()
        assert [any(tmp_path.rglob(name)) for name in servers] == [False, True]
    finally:
        finish.set()
        for thread in threads:
            thread.join()
    until(lambda: os.listdir(tmp_path) == ["tensorweir-models"])


@pytest.mark.parametrize(
    "name", ["m.ort", "M.ORT", "m.onnx/", "m.tflite", "m.Keras", "m.h5", "m.pt", "m.tar.gz"]
)
def test_a_name_that_promises_another_format_is_refused(target, cli, folder, tmp_path, name):
    with model(target, 1) as session:
        for attempt in (
            lambda: session.export(f"{tmp_path}/{name}", "y"),
            lambda: session.export(f"{folder.name}/{name}", "y", on_server=True),
            lambda: session.save(f"{folder.name}/{name}"),
        ):
            with refused("INVALID_ARGUMENT", "is named as .* or give the `format`"):
                attempt()
        for verb in ("export", "freeze"):
            assert "named as" in cli(
                verb, "--session", session.name, name, "--output=y", fails=True
            )
    assert os.listdir(tmp_path) == os.listdir(folder) == []


def test_other_names_and_a_given_format_are_taken(target, folder, tmp_path):
    with model(target, 1) as session:
        session.export(tmp_path / "m.v1.5", "y")
        session.export(tmp_path / "m.plan", "y", format="saved_model")
        session.export(tmp_path / "M.PB", "y", freeze=True)
        assert session.save(f"{folder.name}/m.ckpt") == f"{folder.name}/m.ckpt"
        with refused("INVALID_ARGUMENT", "named as a TensorFlow checkpoint"):
            session.export(tmp_path / "m.ckpt", "y")
        with refused("INVALID_ARGUMENT", "name its folder"):
            session.export(tmp_path / "m.plan/saved_model.pb", "y")
    assert [result(path, target) for path in tmp_path.iterdir()] == [11, 11, 11]


def test_a_graph_without_its_weights_says_so(target, command, tmp_path):
    with model(target, 1) as session:
        session.export(tmp_path / "g.pb")
    with pytest.warns(UserWarning, match="without a checkpoint, so variable 'w' has its initial"):
        tw.Session.load(tmp_path / "g.pb", target).close()
    words = [*command, "freeze", "--model=g.pb", "frozen.pb", "--output=y"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "without a checkpoint" in done.stderr


def test_a_load_that_an_export_overtakes_never_mixes_the_two(target, folder):
    path = f"{folder.name}/m"

    def export(*numbers):
        for number in numbers:
            with model(target, number, size=200_000) as session:
                session.export(path, "y", on_server=True)

    def load():
        with contextlib.suppress(tw.Error), tw.Session.load(path, target, on_server=True) as loaded:
            assert loaded.run("y") % 11 == 0
            return True

    export(1)
    exporter = threading.Thread(target=export, args=range(2, 60))
    exporter.start()
    while exporter.is_alive():
        load()
    assert load()

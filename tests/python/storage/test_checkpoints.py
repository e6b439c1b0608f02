"""Save and Restore."""

import json
import random
import resource
import shutil
import struct
import subprocess
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest
from grpc import StatusCode
from numpy.testing import assert_array_equal

import tensorweir as tw
from tensorweir import ops

FORMATS = {"bundle": "model", "safetensors": "model.safetensors", "tensor_stream": "model"}
NUMBERS = ["float16", "float32", "float64", "int8", "int32", "int64", "uint8", "uint64", "bool"]


@contextmanager
def refused(code, match):
    with pytest.raises(tw.Error, match=match) as caught:
        yield
    assert caught.value.code == code


@contextmanager
def own_server(binary, *flags, **options):
    command = [binary, "--port", "0", "--log_level", "off", "--opencl_devices", "none", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.kill()


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("kind", FORMATS)
def test_every_type_comes_back(session, folder, kind):
    rng = np.random.default_rng(1)
    values = {name: (rng.random((2, 3)) * 99).astype(name) for name in NUMBERS}
    values |= {"scalar": np.float32(0.1), "empty": np.zeros((0, 2), "float32")}
    values['a/b "c"'] = np.int64([2**62 + 1])
    if kind != "safetensors":
        values["words"] = np.array([b"", b"two\nlines", b"\xff\0", b"true"], object)
    variables = {name: tw.Variable(value, name=name) for name, value in values.items()}
    session.initialize()
    path = session.save(f"{folder.name}/{FORMATS[kind]}", format=kind)

    with tw.Session(session.target) as other:
        assert len(other.restore(path).variables) == len(values)
        for name, variable in variables.items():
            assert_array_equal(other.run(variable), values[name], strict=name != "words")


def test_safetensors_are_laid_out_as_the_format_says(session, folder):
    tw.Variable(np.uint8([1, 2, 3]), name="small")
    tw.Variable(np.float64([[1.5, -2]]), name="wide")
    session.initialize()
    session.save(f"{folder.name}/w.safetensors")
    data = (folder / "w.safetensors").read_bytes()
    (length,) = struct.unpack("<Q", data[:8])
    assert length % 8 == 0
    assert json.loads(data[8 : 8 + length]) == {
        "wide": {"dtype": "F64", "shape": [1, 2], "data_offsets": [0, 16]},
        "small": {"dtype": "U8", "shape": [3], "data_offsets": [16, 19]},
    }
    assert data[8 + length :] == struct.pack("<2d3B", 1.5, -2, 1, 2, 3)


def test_numbered_checkpoints_rotate_and_the_latest_is_found(session, folder):
    count = tw.global_step()
    session.initialize()
    session.save(f"{folder.name}/best")
    for step in (5, 10, 9):
        session.write_variable(count, step)
        assert session.save(f"{folder.name}/m", step=count, keep=2) == f"{folder.name}/m-{step}"
    assert [name for name in names_in(folder) if name.endswith("index")] == [
        "best.index",
        "m-10.index",
        "m-9.index",
    ]
    assert len(names_in(folder)) == 7
    for path, step in {"": 9, "m": 9, "m-10": 10, "m-10.index": 10, "best": 0}.items():
        assert session.restore(f"{folder.name}/{path}").step == step == session.run(count)


def test_saving_again_leaves_the_usual_two_files(session, folder):
    v = tw.Variable(1.0)
    for value in (2, 3, 4):
        session.write_variable(v, value)
        session.save(f"{folder.name}/m")
    assert names_in(folder) == ["checkpoint", "m.data-00000-of-00001", "m.index"]
    session.initialize()
    session.restore(f"{folder.name}/m")
    assert session.run(v) == 4


def test_some_variables_under_other_keys(session, folder):
    a, b, c = (tw.Variable(float(i), name=name) for i, name in enumerate("abc"))
    session.initialize()
    path = session.save(f"{folder.name}/m", [b, c])
    with refused(StatusCode.NOT_FOUND, "lacks the variable 'a'"):
        session.restore(path)
    assert session.restore(path, allow_missing=True).missing == ["a"]
    assert session.restore(path, a, keys={a: "c"}).unused_keys == ["b"]
    assert session.run([a, b, c]) == [2, 1, 2]


def test_training_goes_on_exactly_after_a_restart(server_binary, folder):
    rows = np.random.default_rng(2).random((50, 4))

    def train(steps, *, first=None):
        tw.reset_default_graph()
        x = ops.placeholder("float32", shape=[None, 4], name="x")
        w = tw.Variable("glorot_uniform", [4, 4])
        loss = ops.mean(ops.square(ops.dropout(x @ w, 0.5) - x), [0, 1])
        with own_server(server_binary, "--data_dir", folder) as (_, target):
            session = tw.Session(target)  # Without a seed, only the checkpoint fixes the masks.
            step = session.minimize(loss, tw.Adam(0.1))
            session.upload_dataset("rows", {x: rows})
            if first is None:
                session.initialize()
            else:
                session.restore(f"m-{first}")
            taken = first or 0
            for count in steps:
                list(session.train("rows", step, batch_size=8, steps=count, first_step=taken))
                taken += count
                session.save("m", step=taken)
            return session.run(w)

    uninterrupted = train([10, 20])
    assert_array_equal(train([3, 17], first=10), uninterrupted)


@pytest.mark.parametrize("size", [10, 5_000_000])
def test_a_damaged_checkpoint_changes_nothing(session, folder, size):
    first, last = (tw.Variable("ones", [size], "float64", name=name) for name in "az")
    session.initialize()
    path = session.save(f"{folder.name}/m")
    session.run([first.assign(first * 2), last.assign(last * 3)])
    data = folder / "m.data-00000-of-00001"
    with data.open("r+b") as file:
        file.seek(-1, 2)
        original = file.read(1)
        file.seek(-1, 2)
        file.write(b"\x01")
    with refused(StatusCode.DATA_LOSS, "m.data-00000-of-00001': the checksum of 'z'"):
        session.restore(path)
    assert session.run([ops.max(first, 0), ops.max(last, 0)]) == [2, 3]
    with data.open("r+b") as file:
        file.seek(-1, 2)
        file.write(original)
    session.restore(path)
    assert session.run([ops.max(first, 0), ops.max(last, 0)]) == [1, 1]


@pytest.mark.parametrize(
    ("kind", "file"),
    [
        ("bundle", "model.index"),
        ("bundle", "model.data-00000-of-00001"),
        ("safetensors", "model.safetensors"),
    ],
)
def test_a_file_that_is_cut_anywhere_is_refused_by_name(session, folder, kind, file):
    tw.Variable([1.0, 2.0])
    session.initialize()
    path = session.save(f"{folder.name}/{FORMATS[kind]}", format=kind)
    whole = (folder / file).read_bytes()
    for length in range(len(whole)):
        (folder / file).write_bytes(whole[:length])
        with refused(StatusCode.DATA_LOSS, file):
            session.restore(path)


def test_no_changed_byte_of_an_index_gives_a_wrong_value(session, folder):
    v = tw.Variable([1.0, 2.0])
    session.initialize()
    path = session.save(f"{folder.name}/m")
    whole = (folder / "m.index").read_bytes()
    codes = set()
    for position in range(len(whole)):
        (folder / "m.index").write_bytes(whole[:position] + b"\xfe" + whole[position + 1 :])
        try:
            session.restore(path)
        except tw.Error as error:
            codes.add(error.code)
        assert session.run(v).tolist() == [1, 2]
    assert codes == {StatusCode.DATA_LOSS}


def test_another_shape_or_type_is_refused(session, folder):
    tw.Variable([1.0, 2.0], name="v")
    session.initialize()
    path = session.save(f"{folder.name}/m")
    for other in (np.float32([1, 2, 3]), np.int32([1, 2])):
        with tw.Graph().as_default(), tw.Session(session.target) as mismatched:
            tw.Variable(other, name="v")
            with refused(StatusCode.INVALID_ARGUMENT, r"is float32\[2\], but variable 'v' is"):
                mismatched.restore(path)


def test_no_path_leaves_the_data_folder(session, folder, tmp_path):
    tw.Variable(1.0)
    session.initialize()
    (tmp_path / "secret").write_text("secret")
    (folder / "out").symlink_to(tmp_path)
    (folder / "leak").symlink_to(tmp_path / "secret")
    name = folder.name
    for path in ("../x", f"{name}/none/../../../x", f"{name}/out/secret", f"{name}/leak", tmp_path):
        for attempt in (
            session.save,
            session.restore,
            lambda path: session.run_op("ReadFile", path),
            lambda path: session.export(path, format="graph_def", on_server=True),
            lambda path: session.inspect(path, on_server=True),
        ):
            with refused(StatusCode.PERMISSION_DENIED, "leads out of --data_dir"):
                attempt(str(path))
    assert names_in(tmp_path) == ["secret"]
    assert session.save(str(folder / "inside")) == str(folder / "inside")


def test_without_a_data_folder_no_file_is_reached(server_binary):
    tw.Variable(1.0)
    with own_server(server_binary) as (_, target), tw.Session(target) as session:
        session.initialize()
        with refused(StatusCode.FAILED_PRECONDITION, "without --data_dir"):
            session.save("m")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_full_disk_keeps_the_last_checkpoint(server_binary, folder, kind):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    v = tw.Variable(ops.placeholder_with_default([1.0], shape=[None]))
    with own_server(server_binary, "--data_dir", folder, preexec_fn=limit) as (_, target):
        session = tw.Session(target)
        session.initialize()
        path = session.save(FORMATS[kind], format=kind)
        before = sorted(folder.rglob("*"))
        session.write_variable(v, np.random.default_rng(3).random(20_000))
        with refused(StatusCode.RESOURCE_EXHAUSTED, "cannot write 'model"):
            session.save(path, format=kind)
        assert sorted(folder.rglob("*")) == before
        session.restore(path)
        assert session.run(v).tolist() == [1]


def test_a_server_that_is_killed_while_saving_leaves_a_whole_checkpoint(
    server_binary, folder, kills
):
    a, b = (tw.Variable("zeros", [20_000]) for _ in range(2))
    step = tw.group(a.assign(a + 1), b.assign(b + 1))
    moments = random.Random(4)
    acknowledged = 0
    for attempt in range(kills):
        with own_server(server_binary, "--data_dir", folder) as (server, target):
            session = tw.Session(target)
            if attempt == 0:
                session.initialize()
                session.save("m")
            session.restore(".")
            assert len(np.unique(session.run([a, b]))) == 1
            count = int(session.run(a)[0])
            assert count - acknowledged in (0, 1)
            acknowledged = count
            threading.Timer(moments.uniform(0, 0.03), server.kill).start()
            with pytest.raises(tw.Error):
                while True:
                    session.run(step)
                    count += 1
                    session.save("m", **({"step": count, "keep": 1} if attempt % 2 else {}))
                    acknowledged = count
    assert sum(name.endswith("-part") for name in names_in(folder)) <= 2


def test_a_save_during_training_is_of_one_moment(session, folder):
    a, b = (tw.Variable("zeros", [100_000], name=name) for name in "ab")
    step = tw.group(a.assign(a + 1), b.assign(b + 1))
    session.initialize()
    end = time.monotonic() + 0.3

    def train():
        while time.monotonic() < end:
            session.run(step)

    trainer = threading.Thread(target=train)
    trainer.start()
    paths = [session.save(f"{folder.name}/m", step=i) for i in range(10)]
    trainer.join()
    for path in paths:
        session.restore(path)
        assert len(np.unique(session.run([a, b]))) == 1


def test_a_checkpoint_of_format_one_is_read(session, folder, root):
    """Its random op had drawn 3 numbers, with these seeds."""
    shutil.copytree(root / "tests/python/checkpoint_v1", folder, dirs_exist_ok=True)
    v = tw.Variable([0.0, 0.0], name="v")
    noise = ops.random_uniform([3], dtype="float32", seed=5, seed2=6, name="noise")
    _, second = session.run(noise), session.run(noise)
    session.restore(folder.name)
    assert session.run(v).tolist() == [1.5, -2]
    assert_array_equal(session.run(noise), second)

"""Which configurations and versions go live, and what health says meanwhile."""

import json
import shutil
from pathlib import Path

import grpc
import pytest
from servers import export_scale, until

import tensorweir as tw
from tensorweir import ops

ASK = {"instances": [1]}
WORDS = "".join(f"word{number}\n" for number in range(1000))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def factor(server, path="m"):
    return server.rest(f"{path}:predict", ASK)["predictions"][0]


def field(number, content):
    """A field of a message, of under 16 KiB."""
    size = len(content)
    length = [size] if size < 128 else [size & 127 | 128, size >> 7]
    return bytes([number << 3 | 2, *length]) + content


def call(server, method, request):
    with grpc.insecure_channel(server.target) as channel:
        return channel.unary_unary(method)(request)


def health(server, service=""):
    reply = call(server, "/grpc.health.v1.Health/Check", field(1, service.encode()))
    return {b"\x08\x01": "SERVING", b"\x08\x02": "NOT_SERVING"}[reply]


def reload(server, **paths):
    models = (field(1, name.encode()) + field(2, path.encode()) for name, path in paths.items())
    request = field(1, field(1, b"".join(field(1, model) for model in models)))
    call(server, "/tensorflow.serving.ModelService/HandleReloadConfigRequest", request)


def configure(**models):
    listed = "".join(f"config {{ name: '{name}' {rest} }}\n" for name, rest in models.items())
    Path("config.new").write_text(f"model_config_list {{\n{listed}}}")
    Path("config.new").rename("config")


def damage(folder):
    Path(folder).mkdir(parents=True)
    Path(folder, "saved_model.pb").write_bytes(b"\x08")


def export_reader(target, folder, words=WORDS):
    """Writes a SavedModel that gives the text of the file that it is asked for."""
    with tw.Graph().as_default(), tw.Session(target) as session:
        name = ops.placeholder("string", shape=[])
        signature = ({"name": name}, {"text": ops.read_file(name)})
        session.export(folder, signatures={"serving_default": signature})
    Path(folder, "assets").mkdir(exist_ok=True)
    Path(folder, "assets/words").write_text(words)


def read(server, name="assets/words", status=200):
    return server.rest("m:predict", {"inputs": str(name)}, status).get("outputs")


def test_health_waits_for_each_model_while_the_others_answer(serve, target):
    export_scale(target, "good/1", 2)
    damage("late/1")
    configure(m="base_path: 'good'", late="base_path: 'late' version_labels { key: 'x' value: 2 }")
    server = serve("--model_config_file=config")
    services = ["", "PredictionService", "ModelService", "tensorflow.serving.ModelService"]
    assert {health(server, name) for name in services} == {"NOT_SERVING"}
    assert factor(server) == 2
    export_scale(target, "late/2", 3)
    until(lambda: health(server) == "SERVING")
    assert factor(server, "late/labels/x") == 3
    shutil.rmtree("late")
    until(lambda: "cannot list" in server.log.read_text())
    assert {health(server, name) for name in services} == {"SERVING"}
    with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
        health(server, "Service")


def test_a_refused_file_changes_nothing_until_it_can_be_applied(serve, target):
    for version in (1, 2):
        export_scale(target, f"models/{version}", version)

    def pinned(version, label):
        return (
            f"base_path: 'models' model_version_policy {{ specific {{ versions: {version} }} }} "
            f"version_labels {{ key: 'stable' value: {label} }}"
        )

    configure(m=pinned(1, 1), other="base_path: 'models'")
    server = serve("--model_config_file=config", "--model_config_file_poll_wait_seconds=1")
    for entry, cause in [(pinned(2, 1), "names version 1"), (pinned(3, 3), "none of the versions")]:
        configure(added="base_path: 'models'", m=entry)
        until(lambda cause=cause: cause in server.log.read_text())
        assert (factor(server), factor(server, "m/labels/stable")) == (1, 1)
        assert (factor(server, "other"), server.states("added")) == (2, {})
    export_scale(target, "models/3", 3)
    until(lambda: server.states("other") == {})
    assert (factor(server, "m/labels/stable"), factor(server, "added")) == (3, 3)


def test_a_reload_says_which_model_failed(serve, target):
    export_scale(target, "models/1", 2)
    export_scale(target, "data/good/1", 3)
    damage("data/bad/1")
    server = serve("--model_name=m", "--model_base_path=models", "--data_dir=data")
    for path, cause in [("bad", "version 1.*saved_model.pb"), ("absent", "cannot list")]:
        for name in ("m", "new"):
            with pytest.raises(grpc.RpcError, match=f"nothing is changed: model .+{name}.*{cause}"):
                reload(server, first="good", **{name: path})
            assert (factor(server), server.states("first"), health(server)) == (2, {}, "SERVING")
    reload(server, m="good", old="models")
    assert (factor(server), factor(server, "old")) == (3, 2)


def test_a_model_that_never_loaded_holds_up_no_reload_and_is_named(serve, target):
    damage("bad/1")
    export_scale(target, "good/1", 3)
    server = serve("--model_name=bad", "--model_base_path=bad", "--data_dir=.")
    with pytest.raises(grpc.RpcError, match=r"is in force.*bad"):
        reload(server, bad="bad", m="good")
    assert (factor(server), health(server)) == (3, "NOT_SERVING")
    reload(server, m="good")
    assert health(server) == "SERVING"


def test_an_asset_that_is_being_copied_does_not_go_live(serve, target):
    export_reader(target, "models/1", "old")
    server = serve("--model_name=m", "--model_base_path=models")
    export_reader(target, "next")
    with open("next/assets/words", "w") as copy:
        copy.write(WORDS[:600])
        copy.flush()
        Path("next").rename("models/2")
        until(lambda: "been written" in server.log.read_text() or "being" in server.log.read_text())
        assert read(server) == "old"
        copy.write(WORDS[600:])
    until(lambda: server.states("m")[2] == "AVAILABLE")
    assert read(server) == WORDS


@pytest.mark.parametrize("size", [0, 4093])
def test_nor_does_one_whose_copy_was_killed(serve, target, size):
    export_reader(target, "models/1")
    server = serve("--model_name=m", "--model_base_path=models")
    export_reader(target, "next", WORDS[:size])
    Path("next").rename("models/2")
    until(lambda: server.states("m").get(2) == "END")
    assert (
        "cut short"
        in server.rest("m/versions/2")["model_version_status"][0]["status"]["error_message"]
    )
    assert read(server) == WORDS
    Path("models/2/assets/words").write_text("word0\nword1")  # A shorter list is no cut copy.
    until(lambda: read(server) == "word0\nword1")


def link(path, target):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).symlink_to(target)


def as_volume(source, folder, revision="..2020"):
    """Lays out a model as Kubernetes does a ConfigMap, and replaces it as that does."""
    shutil.copytree(source, folder / revision)
    link(folder / "..data_tmp", revision)
    (folder / "..data_tmp").rename(folder / "..data")
    for entry in source.iterdir():
        if not (folder / entry.name).is_symlink():
            link(folder / entry.name, f"..data/{entry.name}")


def as_cache(source, folder):
    """As Hugging Face's cache does: each file is a link to a blob."""
    Path("blobs").mkdir()
    for number, file in enumerate(each for each in source.rglob("*") if each.is_file()):
        blob = shutil.copy(file, Path(f"blobs/{number}").absolute())
        link("snapshot" / file.relative_to(source), blob)
    link(folder, Path("snapshot").absolute())


def as_links_to_entries(source, folder):
    for entry in source.iterdir():
        link(folder / entry.name, entry.absolute())


LAYOUTS = [as_volume, as_cache, as_links_to_entries]


@pytest.mark.parametrize("lay_out", LAYOUTS)
def test_a_model_made_of_links_is_served(serve, target, lay_out):
    export_scale(target, "source", 2)
    lay_out(Path("source"), Path("real/1"))
    link("models", "real")
    assert factor(serve("--model_name=m", "--model_base_path=models")) == 2


@pytest.mark.parametrize("lay_out", LAYOUTS)
def test_its_graph_reads_its_own_files_and_no_others(serve, target, tmp_path, lay_out):
    export_reader(target, "source")
    lay_out(Path("source"), Path("models/1"))
    Path("private").write_text("private")
    link("models/1/assets/leak", tmp_path / "private")
    link("models/1/assets/all", tmp_path)
    link("models/1/assets/loop", ".")
    server = serve("--model_name=m", "--model_base_path=models")
    assert read(server) == WORDS
    for name in ("assets/leak", "assets/all/private", tmp_path / "private", tmp_path / "blobs/0"):
        read(server, name, 403)


def test_a_change_behind_a_link_is_loaded(serve, target):
    for name, value in (("first", 2), ("second", 3), ("third", 4)):
        export_scale(target, name, value)
    as_volume(Path("first"), Path("volume"))
    as_links_to_entries(Path("volume/..data"), Path("models/1"))
    server = serve("--model_name=m", "--model_base_path=models")
    as_volume(Path("second"), Path("volume"), "..2021")
    until(lambda: factor(server) == 3)
    shutil.copytree("third/variables", "volume/..2021/variables", dirs_exist_ok=True)
    until(lambda: factor(server) == 4)


def test_weights_that_lie_apart_from_the_graph_are_refused_for_that(serve, target, tmp_path):
    export_scale(target, "models/1", 2)
    Path("models/1/variables").rename("elsewhere")
    link("models/1/variables", tmp_path / "elsewhere")
    server = serve("--model_name=m", "--model_base_path=models")
    status = server.rest("m")["model_version_status"][0]["status"]
    assert status["error_code"] == "PERMISSION_DENIED" and "by a link" in status["error_message"]


def test_a_base_path_that_a_client_names_stays_in_the_data_folder(serve, target, tmp_path):
    export_scale(target, "outside", 2)
    link("data/folder/1", tmp_path / "outside")
    as_links_to_entries(Path("outside"), Path("data/files/1"))
    server = serve("--data_dir=data")
    for path in ("folder", "files"):
        with pytest.raises(grpc.RpcError, match=r"(?s)PERMISSION_DENIED.*by a link"):
            reload(server, m=path)


@pytest.mark.parametrize("lay_out", LAYOUTS)
def test_the_clients_send_a_model_made_of_links_and_nothing_else(cli, target, tmp_path, lay_out):
    export_scale(target, "source", 2)
    Path("source/assets").mkdir(exist_ok=True)
    lay_out(Path("source"), Path("models/1"))
    Path("private").write_text("private")
    link("models/1/notes", tmp_path / "private")
    link("models/1/variables/loop", "..")
    client = tw.Client(target)
    for path in ("models", "models/1"):
        assert [each.name for each in client.inspect(path).checkpoint] == ["factor"]
        stored = json.loads(cli("--json", "inspect", path))["checkpoint"]
        assert [each["name"] for each in stored] == ["factor"]
    link("models/1/assets/leak", tmp_path / "private")
    assert "by a link" in cli("inspect", "models", fails=True)
    with pytest.raises(PermissionError, match="by a link"):
        client.inspect("models")

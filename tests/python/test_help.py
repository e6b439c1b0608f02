"""The help of both programs, and the suggestions for a mistyped name."""

import re
import subprocess

import pytest
from servers import refused

import tensorweir as tw
from tensorweir import ops


def sections(text):
    return dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.MULTILINE))


@pytest.mark.parametrize("flag", ["--help", "-h", "--helpfull"])
def test_the_servers_help_has_every_flag_once_by_subject(root, server_binary, flag):
    text = subprocess.check_output([server_binary, flag], text=True, timeout=60)
    sources = "".join(path.read_text() for path in root.glob("server/**/*.cc"))
    declared = re.findall(r"ABSL_FLAG\(\s*[\w:<>]+,\s+(\w+),", sources)
    listed = re.findall(r"^  --(\w+).*\n {6}\S", text, re.MULTILINE)
    assert sorted(listed) == sorted([*declared, "help", "version"])
    assert "--tls_key=" in sections(text)["Access and TLS"]
    assert "--port=NUMBER  (default: 8500)" in sections(text)["Listening"]


def test_the_commands_help_is_grouped_and_explains_every_flag(cli):
    overview = cli("--help")
    assert "finetune" in sections(overview)["Train and fine-tune"]
    commands = re.findall(r"^  (\w+) ", overview, re.MULTILINE)
    offered = re.search("names='(.*?)'", cli("completion", "bash"))[1].split()
    assert sorted(commands) == sorted(offered)
    for command in commands:
        groups = sections(cli(command, "--help"))
        assert "--target" in groups["Flags of every command"]
        for entry in re.split(r"^ {2,10}(?=\S)", "".join(groups.values()), flags=re.MULTILINE)[1:]:
            assert re.search(r" [A-Z]([a-z]\S*)? \S", " ".join(entry.split())), (command, entry)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian --data x", "there is no command 'trian'; did you mean 'train'?"),
        ("fine-tune", "there is no command 'fine-tune'; did you mean 'finetune'?"),
        ("--json session", "there is no command 'session'; did you mean 'sessions'?"),
        ("zzz", "there is no command 'zzz'"),
        ("train --dtaa x", "train has no flag '--dtaa'; did you mean '--data'?"),
        ("train --batch-size=8", "train has no flag '--batch-size'; did you mean '--batch_size'?"),
        ("run --sesion s y", "run has no flag '--sesion'; did you mean '--session'?"),
        ("ops --token=secret", "ops has no flag '--token'; did you mean '--token_file'?"),
        ("--session s run", "--session must come after the command 'run'"),
        ("devices all", "unexpected argument 'all'"),
        ("train", "--data is required"),
        ("ops Matmul", "this server has no op 'Matmul'; did you mean 'MatMul'?"),
    ],
)
def test_the_command_suggests_the_nearest_word(cli, line, message):
    assert cli(*line.split(), fails=True).splitlines()[0] == f"tensorweir: {message}"


def test_the_command_suggests_tensors_variables_and_models(cli, session):
    y = ops.neg(tw.Variable(1.0, name="weight"), name="logits")
    session.initialize()
    session.publish("sentiment", y)
    at = "--session", session.name
    assert "did you mean 'logits'?" in cli("run", *at, "logit", fails=True)
    assert "did you mean 'weight'?" in cli("vars", *at, "--set", "wieght=2", fails=True)
    assert "did you mean 'sentiment'?" in cli("predict", "--served", "sentimant", fails=True)
    session.unpublish("sentiment")


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("dense/kernle:0", "dense/kernel"),
        ("Dense/Kernel", "dense/kernel"),
        ("dense/kernel_12", "dense/kernel_1"),
        ("logits", "model/head/logits"),
        ("größe_", "größe"),
        ("unrelated", None),
        ("z", None),
        pytest.param("dense/kernel" * 10_000, None, id="long"),
    ],
)
def test_the_server_suggests_the_nearest_node(session, typed, nearest):
    for name in "x", "dense/kernel", "dense/kernel_1", "model/head/logits", "größe":
        tw.constant(1, name=name)
    for call in session.run, session.get_nodes:
        with refused("NOT_FOUND") as caught:
            call(typed)
        suggestions = re.findall("; did you mean '(.*)'[?]$", caught.value.message)
        assert suggestions == ([nearest] if nearest else [])


def test_the_server_suggests_ops_inputs_and_data_sets(session):
    x = ops.placeholder("float32", name="pixels")
    session.upload_dataset("photos", {"image": [1.0]})
    with refused("UNIMPLEMENTED", "did you mean 'Softmax'"):
        session.run_op("SoftMax", [1.0])
    with refused("UNIMPLEMENTED", "did you mean 'Relu'"):
        session.run(tw.apply("Rleu", [x]))
    with refused("INVALID_ARGUMENT", "did you mean 'pixels'"):
        session.run(ops.neg(tw.Tensor(session.graph, "pixel")))
    with refused("NOT_FOUND", "did you mean 'photos'"):
        session.evaluate("photo", [x])
    with refused("NOT_FOUND", "did you mean 'image'"):
        session.evaluate("photos", [x], columns={x: "images"})


def test_no_name_of_another_tenants_is_suggested(serve, tmp_path):
    tenants = tmp_path / "tenants"
    tenants.write_text("tenant { name: 'a' token: 'k1' } tenant { name: 'b' token: 'k2' }")
    target = serve(f"--tenants_file={tenants}").target
    with tw.Session(target, name="research", token="k1") as owner:
        x = ops.placeholder("float32", shape=[None], name="x")
        loss = ops.mean(x * tw.Variable(1.0), 0)
        owner.initialize()
        owner.publish("detector", loss, inputs=x)
        owner.upload_dataset("rows", {x: [1.0]})
        owner.start_job("nightly", "rows", tw.SGD(), loss=loss)
        calls = {
            "research": lambda client: client.close_session("reserch"),
            "detector": lambda client: client.predict("detectr", {"x": [1.0]}),
            "nightly": lambda client: client.get_job("nigtly"),
        }
        with tw.Client(target, token="k2") as stranger:
            for name, call in calls.items():
                with refused("NOT_FOUND", f"did you mean '{name}'"):
                    call(owner)
                with refused("NOT_FOUND") as caught:
                    call(stranger)
                assert "did you mean" not in caught.value.message

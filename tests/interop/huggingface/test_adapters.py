"""Adapters on Hugging Face models, against PEFT."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import peft
import pytest
import torch
import transformers
from folders import TEXTS, assert_close, picture_file, pixel_values, save_model, strings, tokenize
from manual import Reader, programs_in

import tensorweir as tw

TEXT_CLASSIFIER = transformers.AutoModelForSequenceClassification
PICTURES = [picture_file(30 + i, 24) for i in range(5)]
TARGETS = {
    "distilbert": ["q_lin", "v_lin", "lin1"],
    "bert": ["query", "value"],
    "roberta": ["query", "output.dense"],
    "vit": ["q_proj", "v_proj", "fc2", "projection"],
}


def classifier_of(kind):
    return transformers.AutoModelForImageClassification if kind == "vit" else TEXT_CLASSIFIER


def inputs_of(kind, folder):
    """The same rows for the server and for PyTorch."""
    if kind == "vit":
        return {"image": strings(PICTURES)}, pixel_values(folder, PICTURES)
    return {"text": strings(TEXTS)}, tokenize(folder, TEXTS)


def save_adapter(model, folder, kind, seed=0, **settings):
    torch.manual_seed(seed)
    defaults = {"r": 4, "lora_alpha": 6, "target_modules": TARGETS[kind]}
    if hasattr(model, "classifier"):
        defaults |= (
            {"modules_to_save": ["classifier"]} if kind == "vit" else {"task_type": "SEQ_CLS"}
        )
    adapted = peft.get_peft_model(model, peft.LoraConfig(**defaults | settings)).eval()
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            parameter.data += 0.1 * torch.randn_like(parameter)
    adapted.save_pretrained(folder)
    return adapted


def serve_with_adapters(serve, folder, *names):
    entries = [f'config {{ name: "base" base_path: "{folder}/base" }}']
    entries += [
        f'config {{ name: "{x}" base_path: "{folder}/{x}" base_model: "base" }}' for x in names
    ]
    (folder / "models").write_text(f"model_config_list {{ {' '.join(entries)} }}")
    return serve(f"--model_config_file={folder}/models")


@pytest.mark.parametrize("kind", TARGETS)
def test_outputs_gradients_and_ten_steps_are_pefts(load, target, tmp_path, kind):
    model = save_adapter(
        save_model(tmp_path / "base", kind, num_labels=3), tmp_path / "given", kind
    )
    ours, theirs = inputs_of(kind, tmp_path / "base")
    labels = torch.tensor([0, 1, 2, 0, 1])
    feeds = ours | {"labels": labels.numpy()}
    with tw.Session.add_adapter(
        load(tmp_path / "base"), target, path=tmp_path / "given"
    ) as session:
        session.add_loss("cross_entropy")
        result = model(**theirs, labels=labels)
        assert_close(session.run("logits", ours), result.logits)

        # A step of one unit against the gradient shows it, under the names that PEFT has.
        result.loss.backward()
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        names = list(session.describe().adapter.variables)
        before = session.run(names)
        session.run(session.minimize("loss", tw.SGD(1)), feeds)
        session.export(tmp_path / "stepped")
        for name, value in zip(names, before, strict=True):
            session.write_variable(name, value)
        base = classifier_of(kind).from_pretrained(tmp_path / "base")
        stepped = dict(
            peft.PeftModel.from_pretrained(base, tmp_path / "stepped").named_parameters()
        )
        assert len(trained) == len(names)
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                assert_close((parameter - stepped[name]).detach().numpy(), parameter.grad)

        optimizer = torch.optim.AdamW(trained, 1e-3, weight_decay=0.01)
        rule = tw.AdamW(1e-3, weight_decay=0.01, epsilon_after_correction=True)
        step = session.minimize("loss", rule)
        for _ in range(10):
            optimizer.zero_grad()
            loss = model(**theirs, labels=labels).loss
            loss.backward()
            optimizer.step()
            assert_close(session.run(["loss", step], feeds)[0], loss)
        assert_close(session.run("logits", ours), model(**theirs).logits)
        session.export(tmp_path / "merged", merge=True)
    merged = classifier_of(kind).from_pretrained(tmp_path / "merged")
    assert_close(merged(**theirs).logits.detach().numpy(), model(**theirs).logits)


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("source", ["--served=base", "--model=base"])
def test_peft_loads_what_finetune_writes(serve, binaries, tmp_path, kind, source):
    save_model(tmp_path / "base", kind, transformers.AutoModel)
    data = tmp_path / ("pictures" if kind == "vit" else "rows.csv")
    if kind == "vit":
        for i, file in enumerate(PICTURES):
            (data / "xyz"[i % 3]).mkdir(parents=True, exist_ok=True)
            (data / "xyz"[i % 3] / f"{i}.png").write_bytes(file)
    else:
        data.write_text("text,label\n" + "one,x\ntwo two,y\nthree,z\n" * 4)
    server = serve_with_adapters(serve, tmp_path)
    command = [binaries / "tensorweir", "--target", server.target, "finetune", source, "--lora=4"]
    flags = [f"--data={data}", "--learning_rate=0.01", "--validation_share=0", "--publish=tuned"]
    subprocess.run([*command, *flags, "--export=adapter"], cwd=tmp_path, check=True)
    base = classifier_of(kind).from_pretrained(tmp_path / "base", num_labels=3)
    model = peft.PeftModel.from_pretrained(base, tmp_path / "adapter").eval()
    ours, theirs = inputs_of(kind, tmp_path / "base")
    scores = model(**theirs).logits.softmax(1)
    for each, name in (
        (server, "tuned"),
        (serve_with_adapters(serve, tmp_path, "adapter"), "adapter"),
    ):
        with tw.Client(each.target) as client:
            served = client.predict(name, ours)
        assert_close(served["scores"], scores)
        assert served["label"].tolist() == [b"xyz"[i : i + 1] for i in scores.argmax(1)]


def test_unlike_adapters_are_served_together_by_every_protocol(serve, tmp_path):
    save_model(tmp_path / "base", "bert", transformers.AutoModelForPreTraining)
    settings = {
        "two": (2, {}),
        "five": (5, {"r": 1, "use_rslora": True, "target_modules": "all-linear"}),
        "patterns": (
            3,
            {"rank_pattern": {"query": 2}, "alpha_pattern": {"0.attention.self.value": 1}},
        ),
        "biases": (3, {"bias": "lora_only"}),
        "norms": (2, {"modules_to_save": ["layer.1.output.LayerNorm"]}),
    }
    inputs = tokenize(tmp_path / "base", TEXTS)
    wanted = {}
    for seed, (name, (classes, config)) in enumerate(settings.items()):
        model = TEXT_CLASSIFIER.from_pretrained(tmp_path / "base", num_labels=classes)
        wanted[name] = save_adapter(model, tmp_path / name, "bert", seed, **config)(
            **inputs
        ).logits.softmax(1)
    encoder = transformers.AutoModel.from_pretrained(tmp_path / "base")
    hidden = save_adapter(encoder, tmp_path / "encoder", "bert")(**inputs).last_hidden_state
    mask = inputs["attention_mask"][..., None]
    server = serve_with_adapters(serve, tmp_path, *settings, "encoder")

    def call(name):
        with tw.Client(server.target) as client:
            for _ in range(10):
                assert_close(client.predict(name, {"text": strings(TEXTS)})["scores"], wanted[name])
            assert client.predict(name, {"text": strings([])})["scores"].shape == (
                0,
                settings[name][0],
            )

    with ThreadPoolExecutor(len(settings)) as pool:
        list(pool.map(call, settings))
    rest = server.rest("five:predict", {"inputs": {"text": TEXTS}})["outputs"]
    assert_close(np.array(rest["scores"]), wanted["five"])
    text = {"name": "text", "shape": [len(TEXTS)], "datatype": "BYTES", "data": TEXTS}
    body = {"inputs": [text], "outputs": [{"name": "scores"}]}
    (scores,) = json.loads(server.http("/v2/models/five/infer", body)[1])["outputs"]
    assert_close(np.reshape(scores["data"], scores["shape"]), wanted["five"])
    reply = json.loads(server.http("/v1/embeddings", {"model": "encoder", "input": TEXTS[0]})[1])
    assert_close(np.array(reply["data"][0]["embedding"]), ((hidden * mask).sum(1) / mask.sum(1))[0])


def test_the_guide_gives_two_teams_their_own_models(tmp_path):
    with Reader(tmp_path, programs_in("hub")) as reader:
        printed = reader.follow("docs/sharing_guide.md")
        token = (tmp_path / "search.token").read_text().strip()
        with tw.Client(reader.target, token=token) as client:
            served = client.predict("sections", {"text": strings(TEXTS[:3])})["scores"]
    models = printed[printed.rindex("MODEL") :]
    assert re.findall(r"^[a-z]+", models, re.MULTILINE) == ["machines", "minilm"]
    whole = TEXT_CLASSIFIER.from_pretrained(tmp_path / "whole")
    base = TEXT_CLASSIFIER.from_pretrained(tmp_path / "minilm", num_labels=whole.num_labels)
    inputs = tokenize(tmp_path / "whole", TEXTS[:3])
    scores = peft.PeftModel.from_pretrained(base, tmp_path / "adapter")(**inputs).logits.softmax(1)
    assert_close(whole(**inputs).logits.softmax(1).detach().numpy(), scores)
    assert_close(served, scores)


@pytest.mark.parametrize("bias", ["all", "lora_only"])
def test_trained_biases_go_in_and_out(load, target, tmp_path, bias):
    base = save_model(tmp_path / "base", "bert", num_labels=3)
    given = save_adapter(base, tmp_path / "given", "bert", bias=bias)
    ours, theirs = inputs_of("bert", tmp_path / "base")
    with tw.Session.add_adapter(
        load(tmp_path / "base"), target, path=tmp_path / "given"
    ) as session:
        assert_close(session.run("logits", ours), given(**theirs).logits)
        session.export(tmp_path / "written")
    base = TEXT_CLASSIFIER.from_pretrained(tmp_path / "base")
    written = peft.PeftModel.from_pretrained(base, tmp_path / "written").eval()
    assert_close(written(**theirs).logits.detach().numpy(), given(**theirs).logits)


@pytest.mark.parametrize("writer", ["python", "command", "server"])
def test_an_export_removes_the_classes_of_an_earlier_adapter(serve, binaries, tmp_path, writer):
    save_model(tmp_path / "base", "bert")
    stale = tmp_path / "out/head_config.json"
    server = serve(f"--data_dir={tmp_path}")
    with (
        tw.Session.load(tmp_path / "base", server.target) as base,
        tw.Session.add_adapter(base, server.target) as session,
    ):
        session.export(tmp_path / "out")
        assert not stale.exists()
        stale.write_text('{"id2label": {"0": "old"}}')
        if writer == "command":
            command = [binaries / "tensorweir", "--target", server.target, "export", stale.parent]
            subprocess.run([*command, "--session", session.name], check=True)
        else:
            session.export(stale.parent, on_server=writer == "server")
    assert not stale.exists()


@pytest.mark.parametrize("first_is_merged", [False, True])
def test_an_adapter_and_a_model_never_share_a_folder(serve, binaries, tmp_path, first_is_merged):
    save_model(tmp_path / "base", "bert", num_labels=3)
    server = serve(f"--data_dir={tmp_path}")
    with (
        tw.Session.load(tmp_path / "base", server.target) as base,
        tw.Session.add_adapter(base, server.target) as session,
    ):
        session.export(tmp_path / "out", merge=first_is_merged)
        files = sorted(os.listdir(tmp_path / "out"))
        with pytest.raises(FileExistsError, match="choose another folder"):
            session.export(tmp_path / "out", merge=not first_is_merged)
        with pytest.raises(tw.Error, match="choose another folder"):
            session.export("out", merge=not first_is_merged, on_server=True)
        command = [binaries / "tensorweir", "--target", server.target, "export", tmp_path / "out"]
        flags = ["--session", session.name, *["--merge"] * (not first_is_merged)]
        assert b"another folder" in subprocess.run([*command, *flags], capture_output=True).stderr
    assert sorted(os.listdir(tmp_path / "out")) == files

"""Fine-tuning and exporting Hugging Face models, against transformers and PyTorch's AdamW."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from folders import TEXTS, assert_close, picture_file, pixel_values, save_model, strings, tokenize
from huggingface_hub import snapshot_download
from manual import Reader, programs_in
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

import tensorweir as tw

CLASSIFIER = transformers.AutoModelForSequenceClassification
ROWS = [
    (f"{word} {'very ' * (i % 5)}number {i}", word)
    for i, word in enumerate(["mail", "chess", "sound"] * 4)
]
NO_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}


def write_rows(path, rows=ROWS):
    path.write_text(
        "".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in rows)
    )
    return path


@pytest.fixture
def tune(target):
    """Fine-tunes, and returns the job's session."""
    sessions = []

    def tune(model, data, **options):
        with tw.Client(target) as client:
            job = client.wait_for_job(client.fine_tune(model, data, **options).job)
        sessions.append(tw.Session(target, tw.Graph(), name=job.session, attach=True))
        return sessions[-1]

    yield tune
    for session in sessions:
        session.close_session(session.name)


def load_whole(auto_class, folder):
    model, report = auto_class.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values()), report
    return model.eval()


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "xlm-roberta"])
@pytest.mark.parametrize(
    "auto_class", [transformers.AutoModel, transformers.AutoModelForMaskedLM, CLASSIFIER]
)
def test_transformers_loads_a_model_with_a_new_head(tune, tmp_path, kind, auto_class):
    save_model(tmp_path / "base", kind, auto_class)
    session = tune(
        tmp_path / "base", write_rows(tmp_path / "rows.jsonl"), epochs=2, publish="tuned"
    )
    session.export(tmp_path / "tuned")
    model = load_whole(CLASSIFIER, tmp_path / "tuned")
    assert model.config.id2label == {0: "chess", 1: "mail", 2: "sound"}
    expected = model(**tokenize(tmp_path / "tuned", TEXTS)).logits.softmax(1)
    served = session.predict("tuned", {"text": strings(TEXTS)})
    assert_close(served["scores"], expected)
    assert served["label"].tolist() == [
        model.config.id2label[int(i)].encode() for i in expected.argmax(1)
    ]


def test_the_default_steps_are_those_of_pytorch(tune, tmp_path):
    """The model keeps its head, whose classes are in another order than the data's."""
    labels = {0: "sound", 1: "unused", 2: "mail", 3: "chess"}
    model = save_model(tmp_path / "base", "bert", id2label=labels, **NO_DROPOUT)
    options = {"epochs": 10, "learning_rate": 0.01, "validation_share": 0}
    session = tune(tmp_path / "base", write_rows(tmp_path / "rows.jsonl"), **options)
    optimizer = torch.optim.AdamW(model.parameters(), 0.01, weight_decay=0.01)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, 0, 10)
    inputs = tokenize(tmp_path / "base", [text for text, _ in ROWS])
    wanted = torch.tensor([list(labels.values()).index(label) for _, label in ROWS])
    losses = []
    for _ in range(10):
        losses.append(model(**inputs, labels=wanted).loss)
        optimizer.zero_grad()
        losses[-1].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
    history = session.get_job(session.name).training_history
    assert_close(np.array([point.loss for point in history]), torch.stack(losses), 1e-3)


def test_pairs_train_a_regression(tune, tmp_path):
    save_model(tmp_path / "base", "bert", transformers.AutoModel)
    (tmp_path / "pairs.csv").write_text("a,b,score\n" + "one,same,2.5\none,other,-1\n" * 8)
    examples = {"text": "a", "text_pair": "b", "label": "score", "regression": True}
    session = tune(
        tmp_path / "base",
        tmp_path / "pairs.csv",
        examples=examples,
        epochs=150,
        learning_rate=0.02,
        max_length=6,
        publish="pairs",
    )
    session.export(tmp_path / "tuned")
    pairs = tokenize(tmp_path / "tuned", ["one", "one"], ["same", "other and more words"])
    assert pairs["input_ids"].shape == (2, 6)
    scores = load_whole(CLASSIFIER, tmp_path / "tuned")(
        **tokenize(tmp_path / "tuned", ["one"] * 2, ["same", "other"])
    )
    assert_close(scores.logits.detach().numpy().ravel(), [2.5, -1], 0.3)
    feeds = {"text": strings(["one"] * 2), "text_pair": strings(["same", "other"])}
    assert_close(session.predict("pairs", feeds)["scores"], scores.logits)
    with pytest.raises(tw.Error, match="'text_pair' is missing"):
        session.predict("pairs", {"text": feeds["text"]})


def test_a_classifier_gets_both_texts_of_a_pair_by_each_protocol(serve, tmp_path):
    model = save_model(tmp_path / "m", "bert")
    server = serve("--model_name=m", f"--model_base_path={tmp_path / 'm'}")
    pair = {"text": TEXTS[:1], "text_pair": TEXTS[1:2]}
    expected = model(**tokenize(tmp_path / "m", *pair.values())).logits.softmax(1)
    assert_close(
        np.array(server.rest("m:predict", {"inputs": pair})["outputs"]["scores"]), expected
    )
    inputs = [{"name": k, "datatype": "BYTES", "shape": [1], "data": v} for k, v in pair.items()]
    for parameters in {}, {"signature_name": "serving_default"}:
        body = {"inputs": inputs, "outputs": [{"name": "scores"}], "parameters": parameters}
        (output,) = json.loads(server.http("/v2/models/m/infer", body)[1])["outputs"]
        assert_close(np.array(output["data"]), expected[0])


def test_a_reranker_keeps_its_head_and_stays_one(tune, tmp_path):
    model = save_model(tmp_path / "base", "bert", num_labels=1, **NO_DROPOUT)
    (tmp_path / "pairs.csv").write_text("a,b,label\none,same,1\none,other,0.25\n")
    examples = {"text": "a", "text_pair": "b", "regression": True}
    options = {"examples": examples, "epochs": 1, "validation_share": 0}
    session = tune(tmp_path / "base", tmp_path / "pairs.csv", **options)
    logits = model(**tokenize(tmp_path / "base", ["one"] * 2, ["same", "other"])).logits
    loss = torch.nn.BCEWithLogitsLoss()(logits.ravel(), torch.tensor([1, 0.25]))
    assert session.get_job(session.name).training.loss == pytest.approx(loss.item(), 1e-4)
    assert "text_pair" in session.describe().signatures["serving_default"].inputs
    (tmp_path / "pairs.csv").write_text("a,b,label\none,same,5\none,other,0\n")
    with pytest.raises(tw.Error, match="a label is 5, but a reranker"):
        tune(tmp_path / "base", tmp_path / "pairs.csv", **options)


def test_a_vit_learns_from_a_folder_of_pictures(tune, tmp_path):
    save_model(tmp_path / "base", "vit", transformers.AutoModel)
    files = []
    for mode in "L", "RGB":
        (tmp_path / "pictures" / mode).mkdir(parents=True)
        for i in range(4):
            files.append(picture_file(20 + i, 30, mode, "JPEG"))
            (tmp_path / f"pictures/{mode}/{i}.jpg").write_bytes(files[-1])
    session = tune(
        tmp_path / "base", tmp_path / "pictures", epochs=60, learning_rate=0.01, validation_share=0
    )
    session.export(tmp_path / "tuned")
    model = load_whole(transformers.AutoModelForImageClassification, tmp_path / "tuned")
    logits = model(**pixel_values(tmp_path / "tuned", files)).logits
    assert logits.argmax(1).tolist() == [0] * 4 + [1] * 4
    assert_close(session.run("logits", {"image": strings(files)}), logits)


def test_sentence_transformers_loads_an_export_that_replaces_another(load, tmp_path):
    save_model(tmp_path / "base", "bert", transformers.AutoModel)
    parts = [
        modules.Transformer(str(tmp_path / "base")),
        modules.Pooling(16, "max"),
        modules.Dense(16, 5),
    ]
    SentenceTransformer(modules=parts).save(str(tmp_path / "whole"))
    session = load(tmp_path / "whole")
    session.write_variable("2_Dense.linear.bias", np.float32([1, 0, -1, 0, 2]))
    session.export(tmp_path / "out")
    expected = session.run("embedding", {"text": strings(TEXTS)})
    assert_close(SentenceTransformer(str(tmp_path / "out")).encode(TEXTS), expected)
    load(tmp_path / "base").export(tmp_path / "out")
    assert load(tmp_path / "out").run("embedding", {"text": strings(TEXTS)}).shape == (5, 16)


def test_an_onnx_model_takes_text_by_the_tokenizer_above_it(serve, load):
    folder = snapshot_download(
        "Xenova/all-MiniLM-L6-v2", allow_patterns=["*.json", "onnx/model.onnx"]
    )
    session = load(Path(folder) / "onnx/model.onnx")
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(
        TEXTS, padding=True, return_tensors="np"
    )
    hidden = session.run("last_hidden_state", dict(tokens))
    mask = tokens["attention_mask"][..., None]
    expected = (hidden * mask).sum(1) / mask.sum(1)
    session.publish("encoder")
    assert_close(session.predict("encoder", {"text": strings(TEXTS)})["embedding"], expected)
    server = serve("--model_name=m", f"--model_base_path={folder}")
    with tw.Client(server.target) as client:
        assert_close(client.predict("m", {"text": strings(TEXTS)})["embedding"], expected)
        assert_close(client.predict("m", dict(tokens))["last_hidden_state"], hidden)
    text = {"name": "text", "datatype": "BYTES", "shape": [1], "data": TEXTS[:1]}
    (output,) = json.loads(server.http("/v2/models/m/infer", {"inputs": [text]})[1])["outputs"]
    assert_close(np.array(output["data"]), expected[0])
    with tw.Session.load(Path(folder) / "onnx/model.onnx", server.target) as publisher:
        publisher.publish("live")
        reply = json.loads(server.http("/v2/models/live/infer", {"inputs": [text]})[1])
        assert_close(np.array(reply["outputs"][0]["data"]), expected[0])
    (row,) = json.loads(server.http("/v1/embeddings", {"model": "m", "input": TEXTS[0]})[1])["data"]
    assert_close(np.array(row["embedding"]), expected[0])


def test_the_guide_leads_to_a_served_model_both_ways(tmp_path):
    with Reader(tmp_path, programs_in("hub")) as reader:
        printed = reader.follow("docs/finetuning.md")
        with tw.Client(reader.target) as client:
            first, second = client.list_jobs()
    by_command, by_grpcurl = printed.split("{", 1)
    for output in by_command, by_grpcurl:
        assert re.search(r"label\b.*?\blibs\b", output, re.DOTALL)
    assert first.best == second.best and first.best.metrics["task/accuracy"] > 0.4

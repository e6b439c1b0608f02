"""Hugging Face folders behind the server's protocols."""

import json
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest
from folders import TEXTS, assert_close, picture_file, pixel_values, save_model, strings, tokenize
from huggingface_hub import snapshot_download
from sentence_transformers import SentenceTransformer

import tensorweir as tw


@pytest.fixture(scope="module")
def minilm():
    """The folder as the hub's cache has it, in which each file is a link."""
    files = ["*.json", "model.safetensors"]
    return snapshot_download("sentence-transformers/all-MiniLM-L12-v2", allow_patterns=files)


def call(server, path, body=None):
    data = body and json.dumps(body).encode()
    with urllib.request.urlopen(f"http://127.0.0.1:{server.rest_port}/{path}", data) as reply:
        return json.load(reply)


def client_of(server):
    return openai.OpenAI(base_url=f"http://127.0.0.1:{server.rest_port}/v1", api_key="none")


def test_openais_client_gets_the_embeddings_of_sentence_transformers(serve, minilm):
    server = serve("--model_name=e", f"--model_base_path={minilm}")
    oracle = SentenceTransformer(minilm)
    texts = [*TEXTS, *(" ".join(["word"] * i + [str(i)]) for i in range(0, 200, 7))]
    expected = oracle.encode(texts)
    create = client_of(server).embeddings.create
    for options in ({}, {"encoding_format": "float"}):
        reply = create(model="e", input=texts, **options)
        assert [row.index for row in reply.data] == list(range(len(texts)))
        assert_close(np.array([row.embedding for row in reply.data]), expected)
    assert reply.usage.prompt_tokens == oracle.preprocess(texts)["attention_mask"].sum()
    short = create(model="e", input=texts[0], dimensions=10).data[0].embedding
    assert_close(np.array(short), expected[0, :10] / np.linalg.norm(expected[0, :10]))

    with pytest.raises(openai.NotFoundError):
        create(model="absent", input="a")
    for wrong in ({"input": [[1, 2]]}, {"input": []}, {"input": "a", "dimensions": 385}):
        with pytest.raises(openai.BadRequestError, match=list(wrong)[-1]):
            create(model="e", **wrong)


def test_callers_texts_of_unlike_lengths_share_batches(serve, minilm):
    server = serve("--model_name=e", f"--model_base_path={minilm}")
    texts = ["many " * i + "words" for i in range(12)]
    expected = SentenceTransformer(minilm).encode(texts)

    def ask(text):
        return call(server, "v1/models/e:predict", {"instances": [text]})["predictions"][0]

    with tw.Session(server.target) as session, ThreadPoolExecutor(len(texts)) as pool:
        for _ in range(100):
            assert_close(np.array(list(pool.map(ask, texts))), expected)
            usage = session.usage()["default"]
            if usage.batched_requests > usage.batches:
                break
    assert usage.batched_requests > usage.batches


def test_classifiers_in_a_repository(serve, binaries, tmp_path):
    labels = {0: "no", 1: "yes"}
    text_model = save_model(tmp_path / "models/text", "distilbert", id2label=labels)
    vision_model = save_model(tmp_path / "models/vision/3", "vit")
    server = serve(f"--model_repository={tmp_path / 'models'}")
    described = call(server, "v2/models/text")
    assert described["inputs"] == [{"name": "text", "datatype": "BYTES", "shape": [-1]}]
    assert described["outputs"] == [
        {"name": "label", "datatype": "BYTES", "shape": [-1]},
        {"name": "scores", "datatype": "FP32", "shape": [-1, 2]},
    ]
    texts = [*TEXTS, "[CLS], a list [SEP]", "[[x]]"]
    expected = text_model(**tokenize(tmp_path / "models/text", texts)).logits.softmax(1)
    given = {"name": "text", "datatype": "BYTES", "shape": [len(texts)], "data": texts}
    label, scores = call(server, "v2/models/text/infer", {"inputs": [given]})["outputs"]
    assert label["data"] == [labels[i] for i in expected.argmax(1).tolist()]
    assert_close(np.reshape(scores["data"], scores["shape"]), expected)
    with pytest.raises(openai.BadRequestError, match="no text encoder"):
        client_of(server).embeddings.create(model="text", input="a")

    def run(*arguments):
        command = [binaries / "tensorweir", "--target", server.target, *arguments]
        subprocess.run([*command, "--save", f"scores={tmp_path / 's.npy'}"], check=True)
        return np.load(tmp_path / "s.npy")

    flags = [part for text in texts for part in ("--text", text)]
    assert_close(run("predict", "--served", "text", *flags), expected)
    (tmp_path / "texts.json").write_text(json.dumps(texts))
    feed = f"text={tmp_path / 'texts.json'}"
    assert_close(run("run", "--model", tmp_path / "models/text", "--feed", feed), expected)
    (tmp_path / "a.png").write_bytes(picture_file(30, 40))
    pixels = pixel_values(tmp_path / "models/vision/3", [picture_file(30, 40)])
    scores = run("predict", "--served", "vision", "--image", tmp_path / "a.png")
    assert_close(scores, vision_model(**pixels).logits.softmax(1))


def test_a_reranker_needs_a_pair_for_each_text(serve, tmp_path):
    model = save_model(tmp_path / "m", "bert", num_labels=1)
    server = serve("--model_name=m", f"--model_base_path={tmp_path / 'm'}")
    pairs = {"text": TEXTS, "text_pair": TEXTS[1:] + TEXTS[:1]}
    expected = model(**tokenize(tmp_path / "m", *pairs.values())).logits.sigmoid()
    assert_close(np.array(server.rest("m:predict", {"inputs": pairs})["outputs"]), expected)
    error = server.rest("m:predict", {"inputs": pairs | {"text_pair": []}}, status=400)["error"]
    assert "same number of rows" in error


@pytest.mark.parametrize("flags", [[], ["--output", "scores"]])
def test_a_criterion_takes_the_logits(serve, binaries, tmp_path, flags):
    model = save_model(tmp_path / "m", "distilbert")
    (tmp_path / "d.csv").write_text("text,labels\ngood,1\nbad film,0\n")
    command = [
        binaries / "tensorweir",
        "--target",
        serve().target,
        "train",
        "--model",
        tmp_path / "m",
    ]
    command += ["--criterion", "cross_entropy", "--data", tmp_path / "d.csv", "--epochs", "60"]
    command += ["--learning_rate", "0.01", "--export", tmp_path / "m/model.safetensors"]
    subprocess.run(command + flags, check=True)
    tuned = type(model).from_pretrained(tmp_path / "m")
    scores = tuned(**tokenize(tmp_path / "m", ["bad film", "good"])).logits.softmax(1)
    assert_close(np.eye(2), scores, 0.02)


def test_a_durable_session_and_what_it_publishes_keep_their_tokenizer(serve, tmp_path):
    model = save_model(tmp_path / "m", "roberta")
    expected = model(**tokenize(tmp_path / "m", TEXTS)).logits.softmax(1)
    first = serve(f"--state_dir={tmp_path / 'state'}")
    session = tw.Session.load(tmp_path / "m", first.target, name="kept", durable=True)
    assert_close(session.run("scores", {"text": strings(TEXTS)}), expected)
    session.publish("p", snapshot=True)
    assert first.stop() == 0
    second = serve(f"--state_dir={tmp_path / 'state'}")
    reply = call(second, "v1/models/p:predict", {"inputs": {"text": TEXTS}})
    assert_close(np.array(reply["outputs"]["scores"]), expected)

"""The graphs of Hugging Face folders, against transformers and sentence-transformers."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from folders import (
    TEXTS,
    TOKENIZERS,
    assert_close,
    picture_file,
    pixel_values,
    save_model,
    strings,
    tokenize,
    write_json,
)
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from servers import refused

import tensorweir as tw
from tensorweir import ops

LABELS = {0: "games", 1: "naïve", 2: "science"}
PICTURES = [picture_file(50, 31), picture_file(9, 24, "L"), picture_file(64, 80, kind="JPEG")]


def examples(folder, kind):
    """Our feeds, and the tensors that transformers makes of them."""
    if kind == "vit":
        return {"image": strings(PICTURES)}, pixel_values(folder, PICTURES)
    return {"text": strings(TEXTS)}, tokenize(folder, TEXTS)


@pytest.mark.parametrize("kind", [*TOKENIZERS, "vit"])
def test_outputs_and_gradients_of_a_classifier(load, tmp_path, kind):
    model = save_model(tmp_path / "m", kind, id2label=LABELS)
    feeds, tensors = examples(tmp_path / "m", kind)
    logits = model(**tensors).logits
    session = load(tmp_path / "m")
    label, scores = session.run(["label", "scores"], feeds)
    assert_close(scores, logits.softmax(1))
    assert [name.decode() for name in label] == [LABELS[i] for i in logits.argmax(1).tolist()]
    assert_close(session.run("logits", {name: x.numpy() for name, x in tensors.items()}), logits)

    # Saving the gradients as weights gives them the names that the files have.
    logits.square().sum().backward()
    for parameter in model.parameters():
        parameter.data = parameter.grad
    model.save_pretrained(tmp_path / "gradients")
    expected = load_file(tmp_path / "gradients/model.safetensors")
    with session.graph.as_default():
        loss = ops.sum(ops.square(session.tensor("logits")), [0, 1])
        gradients = session.gradients(loss, [session.tensor(name) for name in expected])
    for name, got in zip(expected, session.run(gradients, feeds), strict=True):
        scale = max(1, expected[name].abs().max().item())
        assert_close(got / scale, expected[name] / scale)


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "vit"])
def test_only_the_training_outputs_have_dropout_and_as_much_as_transformers(load, tmp_path, kind):
    rates = {"hidden_dropout_prob": 0.2} if kind == "vit" else {}
    model = save_model(tmp_path, kind, **rates).train()
    _, tensors = examples(tmp_path, kind)
    rows = {name: x[:1].expand(4000, *x.shape[1:]) for name, x in tensors.items()}
    with torch.no_grad():
        expected = model(**rows).logits
    feeds = {name: x.numpy() for name, x in rows.items()}
    plain, dropped = load(tmp_path).run(["logits", "training/logits"], feeds)
    assert np.ptp(plain, axis=0).max() < 1e-5
    np.testing.assert_allclose(dropped.std(0), expected.std(0), rtol=0.1)
    np.testing.assert_allclose(dropped.mean(0), expected.mean(0), atol=0.12 * expected.std(0).max())


@pytest.mark.parametrize("activation", ["gelu_new", "relu", "silu"])
def test_other_activations(load, tmp_path, activation):
    model = save_model(tmp_path, "bert", hidden_act=activation)
    feeds, tensors = examples(tmp_path, "bert")
    assert_close(load(tmp_path).run("logits", feeds), model(**tensors).logits)


@pytest.mark.parametrize(
    ("problem", "outputs", "function"),
    [("regression", 1, "none"), ("regression", 2, "none"), ("multi_label_classification", 3, None)],
)
def test_scores_are_those_of_a_pipeline(load, tmp_path, problem, outputs, function):
    save_model(tmp_path, "bert", problem_type=problem, num_labels=outputs)
    pipeline = transformers.pipeline("text-classification", tmp_path.as_posix(), top_k=None)
    results = pipeline(TEXTS, truncation=True, function_to_apply=function)
    expected = [[x["score"] for x in sorted(row, key=lambda x: x["label"])] for row in results]
    assert_close(load(tmp_path).run("scores", {"text": strings(TEXTS)}), expected)


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta"])
@pytest.mark.parametrize("activation", [None, torch.nn.Identity()])
def test_a_reranker_scores_pairs_as_a_cross_encoder(load, tmp_path, kind, activation):
    save_model(tmp_path / "plain", kind, num_labels=1)
    oracle = CrossEncoder(str(tmp_path / "plain"), activation_fn=activation)
    oracle.save(str(tmp_path / "m"))
    others = TEXTS[3:] + TEXTS[2:]
    scores = load(tmp_path / "m").run(
        "scores", {"text": strings(TEXTS), "text_pair": strings(others)}
    )
    assert_close(scores[:, 0], oracle.predict(list(zip(TEXTS, others, strict=True))))


@pytest.mark.parametrize(
    ("kind", "pooling", "more"),
    [
        ("bert", "mean", lambda: [modules.Normalize()]),
        ("roberta", "cls", lambda: [modules.Dense(16, 5), modules.Normalize()]),
        ("distilbert", ("max", "mean_sqrt_len_tokens"), list),
    ],
)
def test_embeddings_follow_the_modules(load, tmp_path, kind, pooling, more):
    save_model(tmp_path / "plain", kind, transformers.AutoModel)
    first = modules.Transformer(str(tmp_path / "plain"), max_seq_length=20)
    oracle = SentenceTransformer(
        modules=[first, modules.Pooling(16, pooling), *more()],
        prompts={"query": "query: "},
        default_prompt_name="query" if kind == "bert" else None,
    )
    oracle.save(str(tmp_path / "m"), create_model_card=False)
    assert_close(
        load(tmp_path / "m").run("embedding", {"text": strings(TEXTS)}), oracle.encode(TEXTS)
    )


def test_a_pretraining_head_is_dropped_and_any_other_with_a_warning(load, target, tmp_path):
    save_model(tmp_path / "lm", "roberta", transformers.AutoModelForMaskedLM)
    session = load(tmp_path / "lm")
    expected = SentenceTransformer(str(tmp_path / "lm")).encode(TEXTS)
    assert_close(session.run("embedding", {"text": strings(TEXTS)}), expected)
    save_model(tmp_path / "ner", "bert", transformers.AutoModelForTokenClassification)
    with pytest.warns(UserWarning, match="'BertForTokenClassification' is left out"):
        load(tmp_path / "ner")


@pytest.mark.parametrize("resample", [2, 3])
def test_pictures_are_pillows_to_the_last_bit(load, tmp_path, resample):
    save_model(tmp_path, "vit")
    settings = {"size": {"height": 24, "width": 24}, "do_rescale": False, "do_normalize": False}
    write_json(tmp_path / "preprocessor_config.json", resample=resample, **settings)
    files = [picture_file(*size) for size in [(1, 1), (24, 24), (23, 25), (700, 5), (301, 467)]]
    files += [picture_file(40, 30, mode) for mode in ("RGBA", "P", "LA", "1")]
    files += [picture_file(33, 47, mode, "JPEG") for mode in ("RGB", "L", "CMYK")]
    files += [picture_file(21, 35, mode, "BMP") for mode in ("RGB", "L", "P", "1")]
    files += [picture_file(21, 35, mode, "GIF") for mode in ("RGBA", "L", "P")]
    session = load(tmp_path)
    expected = pixel_values(tmp_path, files)["pixel_values"]
    np.testing.assert_array_equal(session.run("pixel_values", {"image": strings(files)}), expected)
    with refused("INVALID_ARGUMENT", "picture 1: .* not a PNG, JPEG, GIF or BMP"):
        session.run("scores", {"image": strings([files[0], b"RIFF"])})


def test_shards_narrow_weights_old_names_and_a_bare_vocabulary(load, target, tmp_path):
    model = save_model(tmp_path, "bert", max_shard_size="10KB")
    expected = model.bfloat16().float()(**tokenize(tmp_path, TEXTS)).logits
    shards = list(tmp_path.glob("*.safetensors"))
    assert len(shards) > 2
    for shard in shards:
        old = {
            name.replace("Norm.weight", "Norm.gamma").replace(
                "Norm.bias", "Norm.beta"
            ): x.bfloat16()
            for name, x in load_file(shard).items()
        }
        save_file(old, shard)
    (tmp_path / "tokenizer.json").unlink()
    with open(hf_hub_download(TOKENIZERS["bert"], "vocab.txt"), encoding="utf-8") as lines:
        (tmp_path / "vocab.txt").write_text(lines.read(), "utf-8-sig", newline="\r\n")
    config = tmp_path / "config.json"
    config.write_text(config.read_text(), "utf-8-sig", newline="\r\n")
    session = load(tmp_path)
    assert_close(session.run("logits", {"text": strings(TEXTS)}), expected)
    # This builds the model anew, from the files that the session has kept.
    with tw.Session.add_adapter(session, target, max_length=38) as adapted:
        assert_close(adapted.run("logits", {"text": strings(TEXTS)}), expected)


def test_trained_weights_go_back_into_transformers(load, tmp_path):
    save_model(tmp_path / "m", "distilbert")
    session = load(tmp_path / "m")
    feeds = {"text": strings(TEXTS)}
    before = session.run("logits", feeds)
    with session.graph.as_default():
        loss = ops.sum(session.tensor("training/logits"), [0, 1])
        step = session.minimize(loss, tw.SGD(0.01))
    session.run(step, feeds)
    after = session.run("logits", feeds)
    assert after.sum() < before.sum()
    session.export(tmp_path / "m/model.safetensors")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "m")
    assert_close(after, model(**tokenize(tmp_path / "m", TEXTS)).logits)


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        ({"model_type": "mpnet"}, "UNIMPLEMENTED", "'mpnet'.*Export it to ONNX"),
        ({"auto_map": {"AutoModel": "x.Y"}}, "UNIMPLEMENTED", "code of its own"),
        ({"position_embedding_type": "relative_key"}, "UNIMPLEMENTED", "only 'absolute'"),
        ({"hidden_act": "mish"}, "UNIMPLEMENTED", "'hidden_act' is 'mish'"),
        ({"hidden_size": "16"}, "INVALID_ARGUMENT", "config.json': 'hidden_size' is '16'"),
        ({"num_attention_heads": 5}, "INVALID_ARGUMENT", "5 heads and a width of 16"),
        ({"num_hidden_layers": 2**31 - 1}, "INVALID_ARGUMENT", "lack the tensor '.*layer.2"),
        ({"intermediate_size": 8}, "INVALID_ARGUMENT", r"float32\[24, 16\], but .*\[8, 16\]"),
        ({"id2label": {"7": "x"}}, "INVALID_ARGUMENT", "classifier's 2 classes"),
    ],
)
def test_what_cannot_be_built_is_refused(load, tmp_path, change, code, message):
    save_model(tmp_path, "bert")
    write_json(
        tmp_path / "config.json", **json.loads((tmp_path / "config.json").read_text()) | change
    )
    with refused(code, message):
        load(tmp_path)
    assert load(tmp_path / "model.safetensors").run("classifier.bias").shape == (2,)


def test_incomplete_folders_are_named(load, tmp_path):
    save_model(tmp_path, "bert", transformers.AutoModel)
    (tmp_path / "tokenizer.json").unlink()
    words = ["[UNK]", "[CLS]", "[SEP]", *map(str, range(30519))]
    (tmp_path / "vocab.txt").write_text("\n".join(words[:-1]) + "\n")
    with refused("DATA_LOSS", "30521 tokens and the model has 30522, so it may be cut short"):
        load(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    assert load(tmp_path).run("embedding", {"text": strings([])}).shape == (0, 16)
    (tmp_path / "modules.json").write_text('[{"type": "Pooling", "path": "1_Pooling"}]')
    with refused("INVALID_ARGUMENT", "'1_Pooling', but must be a folder that has config.json"):
        load(tmp_path)
    (tmp_path / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    with refused("DATA_LOSS", "git lfs pull"):
        load(tmp_path)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with refused("NOT_FOUND", "no model.safetensors.*save_pretrained"):
        load(tmp_path)


def test_a_link_out_of_the_folder_is_not_sent(load, tmp_path):
    save_model(tmp_path / "m", "bert")
    shutil.move(tmp_path / "m/tokenizer.json", tmp_path / "private.json")
    (tmp_path / "m/tokenizer.json").symlink_to(tmp_path / "private.json")
    with pytest.raises(PermissionError, match="leads out"):
        load(tmp_path / "m")

"""The ids of EncodeText, against those of the `tokenizers` package."""

import json
import random
from pathlib import Path

import pytest
from folders import strings
from huggingface_hub import hf_hub_download
from servers import refused
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

import tensorweir as tw
from tensorweir import ops

PUBLISHED = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "sentence-transformers/all-mpnet-base-v2",
    "FacebookAI/roberta-base",
    "distilbert/distilgpt2",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
]
SENTENCES = [
    "It's 3:45pm; they'RE sure we'll win 1,234.50 €... (won't we?)",
    "Größe, İstanbul, ΟΔΥΣΣΕΥΣ, naïve café, nai\u0308ve, ﬁnal ＦＵＬＬ ½ ㍿",
    "Съешь же ещё этих мягких булок. مرحباً بالعالم שָׁלוֹם",
    "東京でラーメンを食べた。ｶﾞｷﾞ 한국어 문장 \u1100\u1161 नमस्ते दुनिया สวัสดีครับ",
    "👨‍👩‍👧 🇫🇷 👍🏽 ❤️ \u200b\u200e\ufeff\xad\ufffd\0\x07",
    "tabs\tand\r\nlines\n\n\n   spaces \xa0\u3000\u2028\x85 end  ",
    "[MASK] <mask> x<mask>y  <s></s>[CLS] [mask] <unk> [UNK] <|endoftext|> ▁ ## ##ing",
    "https://example.org/a_b?c=1&d=%20 " + "x" * 101 + " " + "pneumono" * 9,
]


def messy_texts(count):
    """The sentences, and then random pieces of them in random order."""
    generator = random.Random(0)
    whole = "".join(SENTENCES)

    def piece():
        start = generator.randrange(len(whole))
        return whole[start : start + generator.choice([1, 1, 2, 3, 8, 20])]

    mixed = ["".join(piece() for _ in range(generator.randrange(12))) for _ in range(count)]
    return [*SENTENCES, *mixed]


def encode(target, source, texts, pairs=(), max_length=100_000):
    """The ids and the type ids of each text, without padding."""
    with tw.Graph().as_default(), tw.Session(target) as session:
        given = [ops.placeholder("string", shape=[None]) for _ in range(2)]
        outputs = ops.encode_text(*given, tokenizer=source, max_length=max_length)
        feeds = dict(zip(given, [strings(texts), strings(pairs)], strict=True))
        rows = zip(*session.run(list(outputs), feeds), strict=True)
    return [(ids[mask == 1].tolist(), types[mask == 1].tolist()) for ids, mask, types in rows]


def check(target, source, texts, pairs=(), max_length=100_000):
    oracle = Tokenizer.from_str(source)
    oracle.no_padding()
    oracle.enable_truncation(max_length)
    inputs = list(zip(texts, pairs, strict=True)) if pairs else texts
    expected = [(each.ids, each.type_ids) for each in oracle.encode_batch(inputs)]
    actual = encode(target, source, texts, pairs, max_length)
    wrong = [text for text, a, b in zip(inputs, actual, expected, strict=True) if a != b]
    assert not wrong, f"{len(wrong)} differ, such as {min(wrong, key=len)!a}"


def published(name):
    return Path(hf_hub_download(name, "tokenizer.json")).read_text()


@pytest.mark.parametrize("name", PUBLISHED)
def test_messy_text_whole_cut_and_in_pairs(target, name):
    source, texts = published(name), messy_texts(2000)
    check(target, source, texts)
    check(target, source, texts, max_length=9)
    for max_length in (16, 17):
        check(target, source, texts[:500], texts[500:1000], max_length)


@pytest.mark.parametrize("name", [PUBLISHED[0], PUBLISHED[3], PUBLISHED[5]])
def test_every_character_of_the_first_three_planes(target, name):
    points = [c for c in range(0x30000) if not 0xD800 <= c < 0xE000]
    texts = ["".join(f"a{chr(c)}b " for c in points[i : i + 16]) for i in range(0, len(points), 16)]
    check(target, published(name), texts)


N, P = normalizers, pre_tokenizers
RECIPES = {
    "whitespace": (
        N.Sequence([N.NFD(), N.Lowercase(), N.StripAccents()]),
        P.Sequence([P.Whitespace(), P.Digits()]),
        lambda: models.BPE(unk_token="<unk>", fuse_unk=True),
        lambda **more: trainers.BpeTrainer(
            continuing_subword_prefix="@@", end_of_word_suffix="</w>", limit_alphabet=60, **more
        ),
    ),
    "bytes": (
        N.NFC(),
        P.Sequence([P.Digits(individual_digits=True), P.ByteLevel(add_prefix_space=True)]),
        lambda: models.BPE(ignore_merges=True),
        trainers.BpeTrainer,
    ),
    "pieces": (
        N.Sequence([N.NFKC(), N.Strip(left=False), N.Replace(Regex(" {2,}"), " ")]),
        P.Metaspace(),
        models.Unigram,
        lambda **more: trainers.UnigramTrainer(unk_token="<unk>", **more),
    ),
    "unsplit": (
        N.Sequence([N.NFKD(), N.Replace("e", "é"), N.Prepend("x")]),
        P.Metaspace(prepend_scheme="never", split=False),
        lambda: models.BPE(unk_token="<unk>"),
        trainers.BpeTrainer,
    ),
    "first": (None, P.Metaspace(prepend_scheme="first"), models.BPE, trainers.BpeTrainer),
}


@pytest.mark.parametrize("name", RECIPES)
def test_tokenizers_of_other_parts(target, name):
    normalizer, pre_tokenizer, model, trainer = RECIPES[name]
    oracle = Tokenizer(model())
    oracle.normalizer, oracle.pre_tokenizer = normalizer, pre_tokenizer
    options = {"vocab_size": 400, "special_tokens": ["<unk>"], "show_progress": False}
    oracle.train_from_iterator(messy_texts(20)[:4] * 3, trainer(**options))
    oracle.add_tokens([AddedToken("We", single_word=True), AddedToken("<s>", rstrip=True), "é"])
    oracle.add_special_tokens([AddedToken("<mask>", lstrip=True, normalized=False)])
    texts = messy_texts(2000)
    check(target, oracle.to_str(), texts)
    check(target, oracle.to_str(), texts[:500], texts[500:1000], max_length=11)


@pytest.mark.parametrize("name", [PUBLISHED[0], PUBLISHED[3], PUBLISHED[5]])
def test_a_megabyte_without_a_space(target, name):
    texts = ["ab" * 500_000, "a" + "\u0301" * 500_000, " " * 1_000_000 + "a"]
    check(target, published(name), texts, max_length=64)


def test_faults_are_named(target):
    source = published(PUBLISHED[0])
    with refused("INVALID_ARGUMENT", "text 1: .* is not UTF-8"):
        encode(target, source, [b"a", b"caf\xe9"])
    with refused("INVALID_ARGUMENT", "a text may have 16777216"):
        encode(target, source, ["a" * (17 << 20)])
    with refused("INVALID_ARGUMENT", "special tokens take 2 places"):
        encode(target, source, ["a"], max_length=1)
    with refused("INVALID_ARGUMENT", "is not JSON"):
        encode(target, source[:-9], ["a"])
    other = json.dumps(json.loads(source) | {"pre_tokenizer": {"type": "UnicodeScripts"}})
    with refused("UNIMPLEMENTED", "'UnicodeScripts', and this server takes only"):
        encode(target, other, ["a"])

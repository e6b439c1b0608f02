"""Cleaning and cutting strings, and counting n-grams."""

import numpy as np
import pytest
from oracle import one_node

import tensorweir as tw


def texts(*values):
    return np.array(values, object)


SENTENCES = texts("The cat, a DOG; and él.", "", "x", "  two\nlines  1 22 ")


@pytest.mark.parametrize("action", ["NONE", "LOWER", "UPPER"])
@pytest.mark.parametrize("stopwords", [None, ["the", "él"]])
@pytest.mark.parametrize("sensitive", [0, 1])
def test_normalizing(check, action, stopwords, sensitive):
    attrs = {"case_change_action": action, "stopwords": stopwords, "is_case_sensitive": sensitive}
    words = texts("The", "the", "Él", "İß ΟΔΟΣ", "")
    # ONNX Runtime needs a locale that is installed.
    model, feeds = one_node("StringNormalizer", [words], locale="C.UTF-8", **attrs)
    check(model, feeds, {"in0": texts("the", "él")})
    model, feeds = one_node("StringNormalizer", [words[None]], locale="C.UTF-8", **attrs)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    check(model, feeds)


def test_turkish_keeps_its_dots(load):
    model, feeds = one_node(
        "StringNormalizer", [texts("Iİ")], case_change_action="LOWER", locale="tr_TR.UTF-8"
    )
    assert load(model).run("out0", feeds)[0].decode() == "\N{LATIN SMALL LETTER DOTLESS I}i"


@pytest.mark.parametrize("delimiter", [None, " ", "--"])
@pytest.mark.parametrize("maxsplit", [None, 0, 1])
def test_splitting(check, delimiter, maxsplit):
    x = texts(["", " a b  c "], ["--a---b--", "é"])
    check(*one_node("StringSplit", [x], outputs=2, delimiter=delimiter, maxsplit=maxsplit))


def test_any_white_space_splits(load):
    # ONNX Runtime splits only at spaces, against the standard.
    model, feeds = one_node("StringSplit", [texts("a\tb\r\nc")], outputs=2)
    assert load(model).run("out0", feeds).tolist() == [[b"a", b"b", b"c"]]


def test_joining_and_matching(check):
    check(*one_node("StringConcat", [SENTENCES[:, None], texts("!", "é")]))
    check(*one_node("RegexFullMatch", [SENTENCES], pattern=r"[\pL ,;.]+"))


@pytest.mark.parametrize(
    "attrs",
    [
        {"tokenexp": "[a-zA-Z0-9_]+"},
        {"tokenexp": r"\b\w+\b|é", "mincharnum": 2},
        {"tokenexp": "a|an|and|l*"},
        {"tokenexp": "."},
        {"separators": [""]},
        {"separators": [" ", "[,;.]+", "a"]},
        {"separators": [" "], "mincharnum": 3},
    ],
)
@pytest.mark.parametrize("mark", [0, 1])
def test_tokenizing(check, attrs, mark):
    attrs = {"mark": mark, "mincharnum": 1, "pad_value": "#"} | attrs
    model, feeds = one_node("com.microsoft.Tokenizer", [SENTENCES.reshape(2, 2)], **attrs)
    check(model, feeds, {"in0": texts([""])})


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize(("shortest", "longest", "skip"), [(1, 1, 0), (1, 3, 0), (2, 3, 2)])
@pytest.mark.parametrize("dtype", ["int32", "str"])
def test_counting_ngrams(check, mode, shortest, longest, skip, dtype):
    x = np.random.default_rng(0).integers(4, size=(3, 40)).astype(dtype)
    pool = [0, 2, 1, 1, 2, 0, 1, 1, 2, 0, 1, 2]
    attrs = {"pool_int64s": pool}
    if dtype == "str":
        x, attrs = x.astype(object), {"pool_strings": list(map(str, pool))}
    attrs |= {
        "mode": mode,
        "min_gram_length": shortest,
        "max_gram_length": longest,
        "max_skip_count": skip,
        "ngram_counts": [0, 2, 6],
        "ngram_indexes": [5, 1, 0, 2, 4, 3],
        "weights": [0.5, 1.5, 2.5, 3.5, 4.5, 5.5],
    }
    check(*one_node("TfIdfVectorizer", [x[0]], **attrs))
    model, feeds = one_node("TfIdfVectorizer", [x], **attrs)
    check(model, feeds, {"in0": x[:, :0]})


NGRAMS = {
    "mode": "TF",
    "min_gram_length": 1,
    "max_gram_length": 2,
    "max_skip_count": 0,
    "pool_strings": ["a", "b", "c"],
    "ngram_indexes": [0, 1],
}


@pytest.mark.parametrize(
    ("op", "attrs", "message"),
    [
        ("RegexFullMatch", {"pattern": "("}, "is invalid"),
        ("com.microsoft.Tokenizer", {"separators": ["(?=a)"]}, "is invalid"),
        ("com.microsoft.Tokenizer", {"separators": ["a"] * 257}, "may have 256"),
        ("TfIdfVectorizer", NGRAMS | {"ngram_counts": [0, 9]}, "ascending positions"),
        ("TfIdfVectorizer", NGRAMS | {"ngram_counts": [0, 0]}, "needs 2 tokens"),
        ("TfIdfVectorizer", NGRAMS | {"ngram_counts": [0]}, "n-gram 2 of the pool"),
    ],
)
def test_broken_attributes_are_refused_at_load(load, op, attrs, message):
    with pytest.raises(tw.Error, match=message):
        load(one_node(op, [SENTENCES], **attrs)[0])


def test_tokens_must_be_utf8(load):
    model, _ = one_node("com.microsoft.Tokenizer", [SENTENCES], tokenexp=".")
    with pytest.raises(tw.Error, match="is not UTF-8"):
        load(model).run("out0", {"in0": texts(b"a\xff")})

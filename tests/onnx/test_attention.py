"""Attention, and the other ops that language models are made of."""

import re

import numpy as np
import pytest
from oracle import ints, normal, one_node, parse
from reference import check_by_reference, integers

import tensorweir as tw

Q, K, V = normal(2, 6, 3, 4), normal(2, 2, 5, 4), normal(2, 2, 5, 7)
PAST = [normal(2, 2, 3, 4), normal(2, 2, 3, 7)]
BLIND = np.array([[0, 0, 0, 0, 0], [1, 0, 1, 0, 0], [0, 1, 1, 1, 1]], bool)


def packed(x):
    return x.transpose(0, 2, 1, 3).reshape(len(x), x.shape[2], -1)


@pytest.mark.parametrize(
    ("more", "attrs"),
    [
        ([], {}),
        ([], {"is_causal": 1, "scale": 0.3}),
        ([BLIND], {"qk_matmul_output_mode": 3}),
        ([normal(6, 3, 4)], {"qk_matmul_output_mode": 2, "softcap": 1.5}),
        ([normal(2, 1, 3, 8), *PAST], {"is_causal": 1, "softmax_precision": 11}),
        ([None, *PAST], {"left_window_size": 1, "right_window_size": 1}),
        ([None, None, None, ints(2, 5)], {"is_causal": 1, "left_window_size": 1}),
        ([], {"qk_matmul_output_mode": 1, "softcap": 0.5, "right_window_size": 0}),
    ],
)
def test_attention_with_masks_caches_and_windows(load, more, attrs):
    options = {"outputs": 4, "opset": 25, **attrs}
    check_by_reference(load, *one_node("Attention", [Q, K, V, *more], **options))
    inputs = [packed(Q), packed(K), packed(V), *more]
    check_by_reference(
        load, *one_node("Attention", inputs, q_num_heads=6, kv_num_heads=2, **options)
    )


def test_a_query_that_sees_no_key_has_a_gradient_of_zero(load):
    model, feeds = one_node("Attention", [Q, K, V, BLIND], opset=23)
    session = load(model)
    (gradient,) = session.run(session.gradients("out0", ["in0"]), feeds)
    assert not gradient[:, :, 0].any()
    assert np.isfinite(gradient).all()
    assert gradient[:, :, 1:].all()


def test_plain_attention_is_two_matmuls_and_a_softmax(load):
    model, feeds = one_node("Attention", [Q, K, V], opset=23)
    plan = str(load(model).explain("out0", feeds))
    # Keys are transposed by one copy at most, and never repeated for a group's heads.
    steps = [step for step in re.findall(r"(\w+) on /device", plan) if step != "Copy"]
    assert steps == ["MatMul", "Map", "MatMul"]
    assert plan.count("Copy on") <= 1


def test_flex_attention_modifies_scores_and_weights(load):
    model = parse(
        """g (float[2, 6, 3, 4] q, float[2, 2, 5, 4] k, float[2, 2, 5, 7] v) => (y) {
          y = ai.onnx.preview.FlexAttention<
            score_mod = scores (s) => (t) { t = Add(s, bias) },
            prob_mod = weights (p) => (r) { r = Mul(p, p) }>(q, k, v)
        }""",
        26,
        bias=normal(3, 5),
    )
    model.opset_import.add(domain="ai.onnx.preview", version=1)
    weights = np.exp(Q @ K.repeat(3, 1).swapaxes(2, 3) / 2 + normal(3, 5))
    want = (weights / weights.sum(-1, keepdims=True)) ** 2 @ V.repeat(3, 1)
    np.testing.assert_allclose(load(model).run("y", {"q": Q, "k": K, "v": V}), want, atol=1e-5)


TABLES = [normal(9, 2), normal(9, 2, seed=1), integers(2, 3, dtype="int64", below=9)]
SIGNAL, FILTER = normal(2, 3, 5), normal(3, 1, 4)
TOKENS, CHOICES = normal(7, 4), integers(7, 2, dtype="int32", below=3)


@pytest.mark.parametrize(
    ("op", "inputs", "options"),
    [
        ("RotaryEmbedding", [Q, *TABLES], {"constants": [1, 2]}),
        ("RotaryEmbedding", [packed(Q), *TABLES], {"num_heads": 6, "interleaved": 1}),
        ("TensorScatter", [K, PAST[0]], {}),
        ("TensorScatter", [K, PAST[0], ints(4, 13)], {"mode": "circular"}),
        ("TensorScatter", [Q, normal(2, 2, 3, 4), ints(4, 1)], {"axis": 1}),
        ("CausalConvWithState", [SIGNAL, FILTER, normal(3)], {"outputs": 2, "activation": "silu"}),
        (
            "CausalConvWithState",
            [SIGNAL, FILTER, None, normal(2, 3, 6)],
            {"outputs": 2, "dilation": 2},
        ),
        ("CausalConvWithState", [normal(2, 3, 0), FILTER], {"outputs": 2}),
        ("CausalConvWithState", [normal(2, 3, 1), FILTER, normal(3)], {"outputs": 2}),
        ("CausalConvWithState", [SIGNAL, normal(3, 1, 1)], {"outputs": 2}),
        ("SwiGLU", [Q, Q[::-1]], {"alpha": 0.7}),
        ("GeGLU", [Q, Q[::-1]], {}),
        ("GeGLU", [Q, Q[::-1]], {"approximate": "tanh"}),
    ],
)
def test_ops_of_the_newest_opsets(load, op, inputs, options):
    check_by_reference(load, *one_node(op, inputs, opset=29, **options))


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
@pytest.mark.parametrize(("query_heads", "value_heads"), [(2, 0), (4, 0), (2, 6)])
@pytest.mark.parametrize("tokens", [0, 1, 150])
def test_linear_attention(load, rule, query_heads, value_heads, tokens):
    heads = value_heads or 2
    inputs = [normal(2, tokens, 4 * query_heads), normal(2, tokens, 8, seed=1) / 4]
    inputs += [normal(2, tokens, 3 * heads), normal(2, heads, 4, 3) if value_heads else None]
    inputs += [-abs(normal(2, tokens, heads * (query_heads**2 // 4))) if "gated" in rule else None]
    inputs += [abs(normal(2, tokens, value_heads or 1)) / 4 if "delta" in rule else None]
    attrs = {"q_num_heads": query_heads, "kv_num_heads": 2, "v_num_heads": value_heads}
    model, feeds = one_node(
        "LinearAttention", inputs, outputs=3, opset=29, update_rule=rule, **attrs
    )
    check_by_reference(load, model, feeds, tolerance=1e-4)


@pytest.mark.parametrize("groups", [3, 40])
@pytest.mark.parametrize("choices", [CHOICES, 0 * CHOICES + 2, CHOICES[:, :0], CHOICES[:0]])
@pytest.mark.parametrize("transposes", [0, 1])
def test_each_token_meets_the_experts_that_it_chose(load, groups, choices, transposes):
    x, weights, bias = TOKENS[: len(choices)], normal(groups, 4, 5), normal(groups, 5)
    inputs = [x, weights.swapaxes(1, 2) if transposes else weights, choices, bias]
    model, feeds = one_node("GroupedMatMul", inputs, opset=29, transB=transposes)
    want = np.einsum("mk,mskn->msn", x, weights[choices]) + bias[choices]
    np.testing.assert_allclose(load(model).run("out0", feeds), want, atol=1e-5, strict=True)


HIDDEN = [SIGNAL, normal(2, 3, 5, seed=1), *(normal(5, seed=seed) for seed in range(3))]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("Gelu", [SIGNAL], {}),
        ("BiasGelu", [SIGNAL, normal(5)], {}),
        ("FastGelu", [SIGNAL, normal(5)], {}),
        ("QuickGelu", [SIGNAL], {}),
        ("SkipLayerNormalization", HIDDEN, {"epsilon": 0.1}),
        ("SkipLayerNormalization", HIDDEN[:3], {}),
        ("SkipSimplifiedLayerNormalization", HIDDEN[:4], {}),
        ("FusedMatMul", [Q, normal(2, 6, 5, 4)], {"transB": 1, "alpha": 0.5}),
        ("FusedMatMul", [Q, normal(2, 6, 3, 5)], {"transA": 1, "transBatchA": 1, "transBatchB": 1}),
        ("FusedMatMul", [normal(3), SIGNAL], {"transA": 1}),
    ],
)
def test_what_onnx_runtime_fuses(check, op, inputs, attrs):
    check(*one_node(f"com.microsoft.{op}", inputs, **attrs))


def test_a_bias_may_follow_the_reshaped_result_of_a_depthwise_convolution(load):
    text = """g (float[2, 3, 1] x) => (y) {
      convolved, state = CausalConvWithState(x, weights)
      y = Add(convolved, bias)
    }"""
    model = parse(text, 27, weights=FILTER, bias=normal(3, 1))
    check_by_reference(load, model, {"x": normal(2, 3, 1)})


def test_simplified_normalization_and_the_sum_before_it(check):
    text = """g (float[2, 3, 5] x, float[2, 3, 5] skip) => (y, z) {
      y, "", "", sum = com.microsoft.SkipSimplifiedLayerNormalization(x, skip, scale)
      z = SimplifiedLayerNormalization<epsilon = 0.1>(sum, scale)
    }"""
    check(parse(text, scale=normal(5)), {"x": SIGNAL, "skip": HIDDEN[1]})


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("Attention", [packed(Q)] * 3, {"q_num_heads": 0, "kv_num_heads": 1}, "positive"),
        ("Attention", [Q[:, :5], K, V], {}, "shape"),
        ("Attention", [Q, K, V], {"qk_matmul_output_mode": 4}, "from 0 to 3"),
        ("TensorScatter", [K, PAST[0], ints(3, 0)], {}, "5"),
        ("GroupedMatMul", [TOKENS, normal(3, 4, 5), CHOICES - 1], {}, "-1"),
        ("GroupedMatMul", [TOKENS, normal(2, 4, 5), CHOICES], {}, "2"),
    ],
)
def test_what_cannot_be_computed_is_refused(load, op, inputs, attrs, message):
    model, feeds = one_node(op, inputs, opset=29, **attrs)
    with pytest.raises(tw.Error, match=message):
        load(model).run("out0", feeds)

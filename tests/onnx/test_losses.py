"""The losses of classifiers, and their gradients."""

import numpy as np
import pytest
from oracle import ints, normal, one_node
from reference import integers

import tensorweir as tw

LOSSES = ["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"]


@pytest.mark.parametrize("op", LOSSES)
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize("places", [(), (2, 3)])
def test_losses_weigh_and_ignore_classes(check, op, reduction, places):
    scores, labels = normal(6, 4, *places), integers(6, *places, dtype="int64", below=4)
    check(*one_node(op, [scores, labels], opset=13, reduction=reduction))
    labels[1] = -100
    inputs = [scores, labels, abs(normal(4))]
    check(*one_node(op, inputs, [2], opset=13, reduction=reduction, ignore_index=-100))


def test_the_gradient_is_the_softmax_less_the_label(load):
    scores, labels = normal(3, 4), ints(2, 9, 0)
    model, feeds = one_node("SoftmaxCrossEntropyLoss", [scores, labels], ignore_index=9)
    session = load(model)
    (got,) = session.run(session.gradients("out0", ["in0"]), feeds)
    want = (np.exp(scores) / np.exp(scores).sum(1, keepdims=True) - np.eye(4)[labels % 4]) / 2
    want[1] = 0
    np.testing.assert_allclose(got, want, atol=1e-6)


@pytest.mark.parametrize("op", LOSSES)
@pytest.mark.parametrize("label", [-1, 4])
def test_a_label_that_is_no_class_is_refused(load, op, label):
    model, feeds = one_node(op, [normal(2, 4), ints(0, label)])
    with pytest.raises(tw.Error, match=f"is {label}, outside"):
        load(model).run("out0", feeds)

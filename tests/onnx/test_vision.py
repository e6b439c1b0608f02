"""Resizing, sampling, moving blocks, and what detectors do with boxes."""

import numpy as np
import pytest
from onnx import helper
from onnx.numpy_helper import from_array
from onnx.reference import ReferenceEvaluator
from oracle import assert_same, expected_of, ints, normal, one_node, parse

import tensorweir as tw

X = normal(2, 3, 7, 9)
NONE = np.float32([])
COORDINATES = "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric"
BOXES = np.float32(
    [[0, 0, 8, 6], [1.3, 2.2, 4.9, 3.1], [-4, -3, 15, 12], [5, 5, 5, 5], [30, 1, 40, 2]]
)


@pytest.mark.parametrize("coordinates", COORDINATES.split())
@pytest.mark.parametrize(
    "attrs",
    [
        {},
        {"nearest_mode": "floor"},
        {"nearest_mode": "round_prefer_ceil"},
        {"mode": "linear"},
        {"mode": "cubic"},
        {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
    ],
)
def test_resize_by_scales_and_to_sizes(check, coordinates, attrs):
    attrs = attrs | {"coordinate_transformation_mode": coordinates}
    check(*one_node("Resize", [X, None, np.float32([1, 1, 2.3, 0.6])], constants=[2], **attrs))
    model, feeds = one_node("Resize", [X, None, None, ints(2, 3, 14, 4)], **attrs)
    model.graph.input[1].type.tensor_type.shape.dim[0].dim_value = 4
    check(model, feeds, feeds | {"in3": ints(2, 3, 1, 27)})


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize("policy", ["stretch", "not_larger", "not_smaller"])
def test_resize_with_antialiasing(load, mode, policy):
    attrs = {"mode": mode, "antialias": 1, "axes": [3, 2], "keep_aspect_ratio_policy": policy}
    model, feeds = one_node("Resize", [X, None, None, ints(2, 5)], **attrs)
    assert_same(load(model).run("out0", feeds), ReferenceEvaluator(model).run(None, feeds)[0])


def test_resize_extrapolates_outside_a_crop(check):
    roi = np.float32([0, 0, -0.2, 0.3, 1, 1, 0.8, 1.4])
    attrs = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    check(*one_node("Resize", [X, roi, None, ints(2, 3, 5, 6)], [3], mode="linear", **attrs))


def test_resize_rounds_and_saturates_integers(load):
    x = np.uint8([[0, 0, 255, 255, 0, 90]])
    inputs = [None, np.float32([1, 3])]
    (exact,) = expected_of(*one_node("Resize", [np.float32(x), *inputs], mode="cubic")).values()
    model, feeds = one_node("Resize", [x, *inputs], mode="cubic")
    assert_same(load(model).run("out0", feeds), np.uint8(exact.round().clip(0, 255)))


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_resize_in_old_opsets(check, mode):
    check(*one_node("Upsample", [X], opset=7, mode=mode, scales=[1.0, 1.0, 2.0, 1.5]))
    check(*one_node("Upsample", [X, np.float32([1, 1, 3, 2])], opset=9, mode=mode))
    check(*one_node("Resize", [X, np.float32([1, 1, 0.6, 1.7])], opset=10, mode=mode))
    check(*one_node("Resize", [X, NONE, NONE, ints(2, 3, 4, 20)], [1, 2, 3], opset=11, mode=mode))


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf, 1e15])
def test_a_wrong_scale_is_refused(load, scale):
    model, feeds = one_node("Resize", [X, None, np.float32([1, 1, 1, scale])])
    with pytest.raises(tw.Error, match=r"a scale must be|larger than"):
        load(model).run("out0", feeds)


@pytest.mark.parametrize("mode", ["DCR", "CRD"])
def test_blocks_move_to_space_and_back(check, load, mode):
    x = normal(2, 8, 3, 2)
    model, feeds = one_node("DepthToSpace", [x], blocksize=2, mode=mode)
    space = check(model, feeds).run("out0", feeds)
    model, feeds = one_node("SpaceToDepth", [space], opset=28, blocksize=2, mode=mode)
    assert_same(load(model).run("out0", feeds), x)


def test_col2im_and_center_crop_pad(check):
    inputs = [normal(2, 12, 12), ints(5, 6), ints(2, 3)]
    attrs = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 0, 2]}
    check(*one_node("Col2Im", inputs, constants=[2], **attrs))
    check(*one_node("CenterCropPad", [X, ints(12, 4)], axes=[-1, 2]))


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("aligns", [0, 1])
def test_grid_sample(check, mode, padding, aligns):
    attrs = {"mode": mode, "padding_mode": padding, "align_corners": aligns}
    check(*one_node("GridSample", [X, 1.5 * normal(2, 5, 4, 2)], **attrs), tolerance=1e-4)
    if mode != "cubic":
        inputs = [normal(2, 2, 3, 4, 5), normal(2, 2, 3, 2, 3)]
        check(*one_node("GridSample", inputs, **attrs), tolerance=1e-4)


@pytest.mark.parametrize("aligns", [0, 1])
def test_affine_grid(check, aligns):
    for theta, size in [
        (normal(2, 2, 3), ints(2, 1, 3, 4)),
        (normal(1, 3, 4), ints(1, 1, 2, 3, 4)),
    ]:
        check(*one_node("AffineGrid", [theta, size], constants=[1], align_corners=aligns))


def test_deformable_convolution(check):
    inputs = [
        normal(2, 4, 5, 6),
        normal(6, 2, 2, 3),
        normal(2, 24, 3, 4),
        normal(6),
        normal(2, 12, 3, 4),
    ]
    attrs = {
        "group": 2,
        "offset_group": 2,
        "strides": [2, 1],
        "dilations": [1, 2],
        "pads": [1, 1, 0, 1],
    }
    check(*one_node("DeformConv", inputs, constants=[1], opset=22, **attrs), tolerance=1e-4)


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("ratio", [0, 3])
@pytest.mark.parametrize("opset", [10, 16])
def test_roi_align(check, mode, ratio, opset):
    attrs = {"mode": mode, "sampling_ratio": ratio, "output_height": 2, "output_width": 3}
    inputs = [X, BOXES, ints(0, 1, 1, 0, 1)]
    check(*one_node("RoiAlign", inputs, opset=opset, spatial_scale=0.9, **attrs))


def test_max_roi_pool(check):
    rois = np.concatenate([np.float32([[0], [1], [1], [0], [1]]), BOXES], 1)
    check(*one_node("MaxRoiPool", [X, rois], pooled_shape=[2, 3], spatial_scale=0.9))


@pytest.mark.parametrize(
    ("box", "image", "message"),
    [(1, 2, "is in image 2"), (1e30, 0, "a box must be finite"), (np.nan, 0, "must be finite")],
)
def test_a_wrong_region_is_refused(load, box, image, message):
    model, feeds = one_node("RoiAlign", [X, np.float32([[0, 0, box, 1]]), ints(image)])
    with pytest.raises(tw.Error, match=message):
        load(model).run("out0", feeds)


@pytest.mark.parametrize(("samples", "is_folded"), [(2, True), (200, False)])
def test_constant_regions_are_folded_only_if_that_is_quick(check, samples, is_folded):
    inputs = [normal(1, 1, 4, 4), np.float32([[0, 0, 3, 3]]), ints(0)]
    model, _ = one_node(
        "RoiAlign", inputs, output_height=16, output_width=16, sampling_ratio=samples
    )
    for declared, value in reversed(list(zip(model.graph.input, inputs, strict=True))):
        constant = helper.make_node("Constant", [], [declared.name], value=from_array(value))
        model.graph.node.insert(0, constant)
    del model.graph.input[:]
    assert ("Host" not in check(model, tolerance=1e-3).explain("out0")) == is_folded


@pytest.mark.parametrize("centred", [0, 1])
def test_non_max_suppression(check, centred):
    inputs = [np.abs(normal(2, 2000, 4)), normal(2, 3, 2000), ints(300), np.float32([0.4])]
    check(*one_node("NonMaxSuppression", inputs, center_point_box=centred))
    check(*one_node("NonMaxSuppression", [*inputs, np.float32([1.5])], center_point_box=centred))
    check(*one_node("NonMaxSuppression", inputs[:2]))


@pytest.mark.parametrize(
    "nodes",
    [
        'y = Conv<strides = [2, 1], auto_pad = "SAME_LOWER">(x, w)',
        "y = ConvTranspose<strides = [2, 2], pads = [1, 0, 0, 1]>(x, w)",
        "y = MaxPool<kernel_shape = [2, 2], dilations = [2, 1], ceil_mode = 1>(x)",
        "y = AveragePool<kernel_shape = [3, 2], strides = [2, 2], pads = [1, 1, 0, 0]>(x)",
        'y = Resize<mode = "cubic">(x, , scales)',
        "t = Transpose<perm = [0, 2, 3, 1]>(x) y = GridSample(x, t)",
    ],
)
def test_gradients_match_finite_differences(load, nodes):
    model = parse(
        f"""g (float[N, 2, H, W] x) => (float loss) {{
            {nodes}
            s = Sin(y)
            loss = ReduceSum<keepdims = 0>(s)
        }}""",
        w=normal(2, 2, 2, 2),
        scales=np.float32([1, 1, 1.5, 0.8]),
    )
    x, direction = normal(2, 2, 4, 5), normal(2, 2, 4, 5, seed=1)
    high, low = (expected_of(model, {"x": x + step * direction})["loss"] for step in (1e-3, -1e-3))
    session = load(model)
    (gradient,) = session.gradients("loss", ["x"])
    slope = np.vdot(session.run(gradient, {"x": x}), direction)
    assert slope == pytest.approx((high - low) / 2e-3, rel=0.02, abs=0.02)


@pytest.mark.parametrize(
    ("nodes", "shape"),
    [
        ('y = Conv<strides = [2, 1], auto_pad = "SAME_LOWER">(x, w)', (2, None, 6)),
        ("y = ConvTranspose<strides = [2, 2], pads = [1, 0, 0, 1]>(x, w)", (2, None, 11)),
        ("y = MaxPool<kernel_shape = [2, 2], dilations = [2, 2]>(x)", (2, None, 4)),
        ("y = AveragePool<kernel_shape = [3, 2], pads = [1, 1, 0, 0]>(x)", (2, None, 6)),
        ("y = GlobalAveragePool(x)", (2, 1, 1)),
        ("y = LRN<size = 2>(x)", (2, None, 6)),
        ('y = Resize<mode = "linear">(x, , scales)', (2, None, 12)),
        ("t = Transpose<perm = [0, 2, 3, 1]>(x) y = GridSample(x, t)", (2, None, 6)),
        (
            "s = Shape<end = 2>(x) both = Concat<axis = 0>(s, size) y = Resize(x, , , both)",
            (None, None, None),
        ),
    ],
)
def test_results_keep_known_sizes_and_can_be_batched(load, nodes, shape):
    weights = {"w": normal(2, 2, 2, 2), "scales": np.float32([1, 1, 2, 2]), "size": ints(3, 5)}
    text = f"g (float[N, 2, H, 6] x) => (float[?, ?, ?, ?] y) {{ {nodes} }}"
    session = load(parse(text, **weights))
    assert session.shape("y") == (None, *shape)
    assert session.explain("y", {"x": normal(3, 2, 4, 6)}).endswith("requests can be batched\n")


def test_a_resize_of_the_first_axis_is_not_batched(load):
    model, feeds = one_node("Resize", [X, None, np.float32([2, 1, 1, 1])], [2], mode="linear")
    assert "cannot be batched" in load(model).explain("out0", feeds)

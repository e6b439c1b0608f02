"""A function for each op. `make docs` generates this file from the server's registry."""

# ruff: noqa: E501
# fmt: off
from collections.abc import Sequence

from tensorweir.attrs import attr as _attr
from tensorweir.attrs import open_types as _open_types
from tensorweir.graph import Named
from tensorweir.tensor import Node, Tensor, TensorLike
from tensorweir.tensor import apply as _apply
from tensorweir.values import DTypeLike, Shape


def abs(x: TensorLike, *, name: str | None = None) -> Tensor:
    """|x|"""
    return _apply("Abs", [x], "T", {}, name)[0]

def accumulate_n_v2(inputs: Sequence[TensorLike], *, name: str | None = None) -> Tensor:
    """Another spelling of AddN. A composite op."""
    return _apply("AccumulateNV2", [inputs], "*T", {}, name)[0]

def acos(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse cosine."""
    return _apply("Acos", [x], "T", {}, name)[0]

def acosh(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse hyperbolic cosine."""
    return _apply("Acosh", [x], "T", {}, name)[0]

def add(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x + y. Strings are joined."""
    return _apply("Add", [x, y], "T T", {}, name)[0]

def add_low_rank(y: TensorLike, x: TensorLike, factors: TensorLike, *, name: str | None = None) -> Tensor:
    """y + x A B', where each of the equal groups of rows has its own A, and B below that, in `factors`."""
    return _apply("AddLowRank", [y, x, factors], "T T T", {}, name)[0]

def add_n(inputs: Sequence[TensorLike], *, name: str | None = None) -> Tensor:
    """The sum of tensors of one shape."""
    return _apply("AddN", [inputs], "*T", {}, name)[0]

def add_v2(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x + y. Strings are joined."""
    return _apply("AddV2", [x, y], "T T", {}, name)[0]

def adjust_contrastv2(images: TensorLike, contrast_factor: TensorLike, *, name: str | None = None) -> Tensor:
    """Multiplies each pixel's distance from its channel's mean. A composite op."""
    return _apply("AdjustContrastv2", [images, contrast_factor], "T float32", {}, name)[0]

def adjust_hue(images: TensorLike, delta: TensorLike, *, name: str | None = None) -> Tensor:
    """Adds `delta` turns to the hue. A composite op."""
    return _apply("AdjustHue", [images, delta], "T float32", {}, name)[0]

def adjust_saturation(images: TensorLike, scale: TensorLike, *, name: str | None = None) -> Tensor:
    """Multiplies the saturation, up to 1. A composite op."""
    return _apply("AdjustSaturation", [images, scale], "T float32", {}, name)[0]

def all(input: TensorLike, reduction_indices: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> Tensor:
    """Whether all are true along some axes."""
    return _apply("All", [input, reduction_indices], "bool Tidx", {"keep_dims": keep_dims}, name)[0]

def all_candidate_sampler(true_classes: TensorLike, num_sampled: int, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """Each of the first `num_sampled` classes, which is expected once. A composite op."""
    _node = _apply("AllCandidateSampler", [true_classes], "int64", {"num_sampled": num_sampled}, name)
    return _node[0], _node[1], _node[2]

def angle(input: TensorLike, *, Tout: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The angle from the positive real axis, in [-pi, pi]."""
    return _apply("Angle", [input], "T", {"Tout": _attr("type", Tout)}, name)[0]

def anonymous_iterator(*, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A new iterator, which lasts for one run."""
    return _apply("AnonymousIterator", [], "", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def anonymous_iterator_v2(*, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """A new iterator, which lasts for one run."""
    _node = _apply("AnonymousIteratorV2", [], "", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)
    return _node[0], _node[1]

def anonymous_iterator_v3(*, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A new iterator, which lasts for one run."""
    return _apply("AnonymousIteratorV3", [], "", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def any(input: TensorLike, reduction_indices: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> Tensor:
    """Whether any is true along some axes."""
    return _apply("Any", [input, reduction_indices], "bool Tidx", {"keep_dims": keep_dims}, name)[0]

def apply_ada_max(var: TensorLike, m: TensorLike, v: TensorLike, beta1_power: TensorLike, lr: TensorLike, beta1: TensorLike, beta2: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of AdaMax."""
    return _apply("ApplyAdaMax", [var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad], "T T T T T T T T T", {"use_locking": use_locking}, name)[0]

def apply_adadelta(var: TensorLike, accum: TensorLike, accum_update: TensorLike, lr: TensorLike, rho: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of Adadelta."""
    return _apply("ApplyAdadelta", [var, accum, accum_update, lr, rho, epsilon, grad], "T T T T T T T", {"use_locking": use_locking}, name)[0]

def apply_adagrad(var: TensorLike, accum: TensorLike, lr: TensorLike, grad: TensorLike, *, use_locking: bool = False, update_slots: bool = True, name: str | None = None) -> Tensor:
    """One step of Adagrad."""
    return _apply("ApplyAdagrad", [var, accum, lr, grad], "T T T T", {"use_locking": use_locking, "update_slots": update_slots}, name)[0]

def apply_adagrad_da(var: TensorLike, gradient_accumulator: TensorLike, gradient_squared_accumulator: TensorLike, grad: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, global_step: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of Adagrad with dual averaging."""
    return _apply("ApplyAdagradDA", [var, gradient_accumulator, gradient_squared_accumulator, grad, lr, l1, l2, global_step], "T T T T T T T int64", {"use_locking": use_locking}, name)[0]

def apply_adagrad_v2(var: TensorLike, accum: TensorLike, lr: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, update_slots: bool = True, name: str | None = None) -> Tensor:
    """One step of Adagrad, with an epsilon."""
    return _apply("ApplyAdagradV2", [var, accum, lr, epsilon, grad], "T T T T T", {"use_locking": use_locking, "update_slots": update_slots}, name)[0]

def apply_adam(var: TensorLike, m: TensorLike, v: TensorLike, beta1_power: TensorLike, beta2_power: TensorLike, lr: TensorLike, beta1: TensorLike, beta2: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, use_nesterov: bool = False, name: str | None = None) -> Tensor:
    """One step of Adam. The powers are the betas raised to the step's number."""
    return _apply("ApplyAdam", [var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad], "T T T T T T T T T T", {"use_locking": use_locking, "use_nesterov": use_nesterov}, name)[0]

def apply_centered_rms_prop(var: TensorLike, mg: TensorLike, ms: TensorLike, mom: TensorLike, lr: TensorLike, rho: TensorLike, momentum: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of RMSProp, by the gradient's variance."""
    return _apply("ApplyCenteredRMSProp", [var, mg, ms, mom, lr, rho, momentum, epsilon, grad], "T T T T T T T T T", {"use_locking": use_locking}, name)[0]

def apply_ftrl(var: TensorLike, accum: TensorLike, linear: TensorLike, grad: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, lr_power: TensorLike, *, use_locking: bool = False, multiply_linear_by_lr: bool = False, name: str | None = None) -> Tensor:
    """One step of follow-the-regularized-leader."""
    return _apply("ApplyFtrl", [var, accum, linear, grad, lr, l1, l2, lr_power], "T T T T T T T T", {"use_locking": use_locking, "multiply_linear_by_lr": multiply_linear_by_lr}, name)[0]

def apply_ftrl_v2(var: TensorLike, accum: TensorLike, linear: TensorLike, grad: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, l2_shrinkage: TensorLike, lr_power: TensorLike, *, use_locking: bool = False, multiply_linear_by_lr: bool = False, name: str | None = None) -> Tensor:
    """One step of Ftrl, with an L2 penalty in the loss."""
    return _apply("ApplyFtrlV2", [var, accum, linear, grad, lr, l1, l2, l2_shrinkage, lr_power], "T T T T T T T T T", {"use_locking": use_locking, "multiply_linear_by_lr": multiply_linear_by_lr}, name)[0]

def apply_gradient_descent(var: TensorLike, alpha: TensorLike, delta: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """var -= alpha * delta"""
    return _apply("ApplyGradientDescent", [var, alpha, delta], "T T T", {"use_locking": use_locking}, name)[0]

def apply_momentum(var: TensorLike, accum: TensorLike, lr: TensorLike, grad: TensorLike, momentum: TensorLike, *, use_locking: bool = False, use_nesterov: bool = False, name: str | None = None) -> Tensor:
    """One step of gradient descent with momentum."""
    return _apply("ApplyMomentum", [var, accum, lr, grad, momentum], "T T T T T", {"use_locking": use_locking, "use_nesterov": use_nesterov}, name)[0]

def apply_proximal_adagrad(var: TensorLike, accum: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of Adagrad with L1 and L2 shrinkage."""
    return _apply("ApplyProximalAdagrad", [var, accum, lr, l1, l2, grad], "T T T T T T", {"use_locking": use_locking}, name)[0]

def apply_proximal_gradient_descent(var: TensorLike, alpha: TensorLike, l1: TensorLike, l2: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of gradient descent with L1 and L2 shrinkage."""
    return _apply("ApplyProximalGradientDescent", [var, alpha, l1, l2, grad], "T T T T T", {"use_locking": use_locking}, name)[0]

def apply_rms_prop(var: TensorLike, ms: TensorLike, mom: TensorLike, lr: TensorLike, rho: TensorLike, momentum: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of RMSProp."""
    return _apply("ApplyRMSProp", [var, ms, mom, lr, rho, momentum, epsilon, grad], "T T T T T T T T", {"use_locking": use_locking}, name)[0]

def approximate_equal(x: TensorLike, y: TensorLike, *, tolerance: float = 1e-05, name: str | None = None) -> Tensor:
    """|x - y| <= tolerance"""
    return _apply("ApproximateEqual", [x, y], "T T", {"tolerance": tolerance}, name)[0]

def arg_max(input: TensorLike, dimension: TensorLike, *, output_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The position of the first maximum along an axis. NaN never wins."""
    return _apply("ArgMax", [input, dimension], "T Tidx", {"output_type": _attr("type", output_type)}, name)[0]

def arg_min(input: TensorLike, dimension: TensorLike, *, output_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The position of the first minimum along an axis. NaN never wins."""
    return _apply("ArgMin", [input, dimension], "T Tidx", {"output_type": _attr("type", output_type)}, name)[0]

def as_string(input: TensorLike, *, precision: int = -1, scientific: bool = False, shortest: bool = False, width: int = -1, fill: str | bytes = '', name: str | None = None) -> Tensor:
    """Each element as printf writes it."""
    return _apply("AsString", [input], "T", {"precision": precision, "scientific": scientific, "shortest": shortest, "width": width, "fill": fill}, name)[0]

def asin(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse sine."""
    return _apply("Asin", [x], "T", {}, name)[0]

def asinh(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse hyperbolic sine."""
    return _apply("Asinh", [x], "T", {}, name)[0]

def assert_(condition: TensorLike, data: Sequence[TensorLike], *, summarize: int = 3, name: str | None = None) -> Node:
    """Fails the run, showing the data, unless the condition holds."""
    return _apply("Assert", [condition, data], "bool *_", {"summarize": summarize}, name)

def assert_cardinality_dataset(input_dataset: TensorLike, cardinality: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset that fails unless it has so many elements."""
    return _apply("AssertCardinalityDataset", [input_dataset, cardinality], "variant int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def assign(ref: TensorLike, value: TensorLike, *, validate_shape: bool = True, use_locking: bool = True, name: str | None = None) -> Tensor:
    """Gives the variable a value, which must have its shape if `validate_shape`."""
    return _apply("Assign", [ref, value], "T T", {"validate_shape": validate_shape, "use_locking": use_locking}, name)[0]

def assign_add(ref: TensorLike, value: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable += value"""
    return _apply("AssignAdd", [ref, value], "T T", {"use_locking": use_locking}, name)[0]

def assign_add_variable_op(resource: TensorLike, value: TensorLike, *, name: str | None = None) -> Node:
    """variable += value"""
    return _apply("AssignAddVariableOp", [resource, value], "resource dtype", {}, name)

def assign_sub(ref: TensorLike, value: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable -= value"""
    return _apply("AssignSub", [ref, value], "T T", {"use_locking": use_locking}, name)[0]

def assign_sub_variable_op(resource: TensorLike, value: TensorLike, *, name: str | None = None) -> Node:
    """variable -= value"""
    return _apply("AssignSubVariableOp", [resource, value], "resource dtype", {}, name)

def assign_variable_op(resource: TensorLike, value: TensorLike, *, validate_shape: bool = False, name: str | None = None) -> Node:
    """Gives the variable a value, which may change its shape unless `validate_shape`."""
    return _apply("AssignVariableOp", [resource, value], "resource dtype", {"validate_shape": validate_shape}, name)

def atan(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse tangent."""
    return _apply("Atan", [x], "T", {}, name)[0]

def atan2(y: TensorLike, x: TensorLike, *, name: str | None = None) -> Tensor:
    """The angle of the point (x, y)."""
    return _apply("Atan2", [y, x], "T T", {}, name)[0]

def atanh(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse hyperbolic tangent."""
    return _apply("Atanh", [x], "T", {}, name)[0]

def audio_spectrogram(input: TensorLike, window_size: int, stride: int, *, magnitude_squared: bool = False, name: str | None = None) -> Tensor:
    """The magnitudes [channels, frames, frequencies] of Hann windows of [samples, channels]."""
    return _apply("AudioSpectrogram", [input], "float32", {"window_size": window_size, "stride": stride, "magnitude_squared": magnitude_squared}, name)[0]

def audio_summary_v2(tag: TensorLike, tensor: TensorLike, sample_rate: TensorLike, *, max_outputs: int = 3, name: str | None = None) -> Tensor:
    """A Summary of the first sounds of a batch."""
    return _apply("AudioSummaryV2", [tag, tensor, sample_rate], "string float32 float32", {"max_outputs": max_outputs}, name)[0]

def avg_pool(value: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """The mean of each window, padding aside."""
    return _apply("AvgPool", [value], "T", {"ksize": ksize, "strides": strides, "padding": padding, "data_format": data_format}, name)[0]

def avg_pool3d(input: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, data_format: str | bytes = 'NDHWC', name: str | None = None) -> Tensor:
    """The mean of each window, padding aside."""
    return _apply("AvgPool3D", [input], "T", {"ksize": ksize, "strides": strides, "padding": padding, "data_format": data_format}, name)[0]

def avg_pool3d_grad(orig_input_shape: TensorLike, grad: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, data_format: str | bytes = 'NDHWC', name: str | None = None) -> Tensor:
    """The gradient of AvgPool3D."""
    return _apply("AvgPool3DGrad", [orig_input_shape, grad], "int32 T", {"ksize": ksize, "strides": strides, "padding": padding, "data_format": data_format}, name)[0]

def avg_pool_grad(orig_input_shape: TensorLike, grad: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """The gradient of AvgPool."""
    return _apply("AvgPoolGrad", [orig_input_shape, grad], "int32 T", {"ksize": ksize, "strides": strides, "padding": padding, "data_format": data_format}, name)[0]

def batch_dataset(input_dataset: TensorLike, batch_size: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of batches of `batch_size` elements, of which the last may have fewer."""
    return _apply("BatchDataset", [input_dataset, batch_size], "variant int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def batch_dataset_v2(input_dataset: TensorLike, batch_size: TensorLike, drop_remainder: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of batches of `batch_size` elements, of which the last may have fewer."""
    return _apply("BatchDatasetV2", [input_dataset, batch_size, drop_remainder], "variant int64 bool", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def batch_fft(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of FFT. A composite op."""
    return _apply("BatchFFT", [input], "complex64", {}, name)[0]

def batch_fft2d(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of FFT2D. A composite op."""
    return _apply("BatchFFT2D", [input], "complex64", {}, name)[0]

def batch_fft3d(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of FFT3D. A composite op."""
    return _apply("BatchFFT3D", [input], "complex64", {}, name)[0]

def batch_ifft(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of IFFT. A composite op."""
    return _apply("BatchIFFT", [input], "complex64", {}, name)[0]

def batch_ifft2d(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of IFFT2D. A composite op."""
    return _apply("BatchIFFT2D", [input], "complex64", {}, name)[0]

def batch_ifft3d(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of IFFT3D. A composite op."""
    return _apply("BatchIFFT3D", [input], "complex64", {}, name)[0]

def batch_mat_mul(x: TensorLike, y: TensorLike, *, adj_x: bool = False, adj_y: bool = False, name: str | None = None) -> Tensor:
    """Multiplies the matrices in the last two dimensions, and broadcasts the others."""
    return _apply("BatchMatMul", [x, y], "T T", {"adj_x": adj_x, "adj_y": adj_y}, name)[0]

def batch_mat_mul_v2(x: TensorLike, y: TensorLike, *, adj_x: bool = False, adj_y: bool = False, name: str | None = None) -> Tensor:
    """Multiplies the matrices in the last two dimensions, and broadcasts the others."""
    return _apply("BatchMatMulV2", [x, y], "T T", {"adj_x": adj_x, "adj_y": adj_y}, name)[0]

def batch_mat_mul_v3(x: TensorLike, y: TensorLike, Tout: DTypeLike, *, adj_x: bool = False, adj_y: bool = False, name: str | None = None) -> Tensor:
    """BatchMatMulV2, after converting both operands to `Tout`."""
    return _apply("BatchMatMulV3", [x, y], "Ta Tb", {"adj_x": adj_x, "adj_y": adj_y, "Tout": _attr("type", Tout)}, name)[0]

def batch_to_space(input: TensorLike, crops: TensorLike, block_size: int, *, name: str | None = None) -> Tensor:
    """Another spelling of BatchToSpaceND. A composite op."""
    return _apply("BatchToSpace", [input, crops], "T Tidx", {"block_size": block_size}, name)[0]

def batch_to_space_nd(input: TensorLike, block_shape: TensorLike, crops: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse of SpaceToBatchND."""
    return _apply("BatchToSpaceND", [input, block_shape, crops], "T Tblock_shape Tcrops", {}, name)[0]

def bessel_i0(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The modified Bessel function of order 0."""
    return _apply("BesselI0", [x], "T", {}, name)[0]

def bessel_i0e(x: TensorLike, *, name: str | None = None) -> Tensor:
    """exp(-|x|) BesselI0(x)"""
    return _apply("BesselI0e", [x], "T", {}, name)[0]

def bessel_i1(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The modified Bessel function of order 1."""
    return _apply("BesselI1", [x], "T", {}, name)[0]

def bessel_i1e(x: TensorLike, *, name: str | None = None) -> Tensor:
    """exp(-|x|) BesselI1(x)"""
    return _apply("BesselI1e", [x], "T", {}, name)[0]

def betainc(a: TensorLike, b: TensorLike, x: TensorLike, *, name: str | None = None) -> Tensor:
    """The regularized incomplete beta function. Only `x` has a gradient."""
    return _apply("Betainc", [a, b, x], "T T T", {}, name)[0]

def bias_add(value: TensorLike, bias: TensorLike, *, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """Adds a vector along the channel dimension."""
    return _apply("BiasAdd", [value, bias], "T T", {"data_format": data_format}, name)[0]

def bias_add_grad(out_backprop: TensorLike, *, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """The sum over every dimension but the channels."""
    return _apply("BiasAddGrad", [out_backprop], "T", {"data_format": data_format}, name)[0]

def bias_add_v1(value: TensorLike, bias: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of BiasAdd. A composite op."""
    return _apply("BiasAddV1", [value, bias], "T T", {}, name)[0]

def bincount(arr: TensorLike, size: TensorLike, weights: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of DenseBincount. A composite op."""
    return _apply("Bincount", [arr, size, weights], "int32 int32 T", {}, name)[0]

def bitcast(input: TensorLike, type: DTypeLike, *, name: str | None = None) -> Tensor:
    """The same bytes as another type."""
    return _apply("Bitcast", [input], "T", {"type": _attr("type", type)}, name)[0]

def bitwise_and(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x & y"""
    return _apply("BitwiseAnd", [x, y], "T T", {}, name)[0]

def bitwise_or(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """The bits that are set in x or in y."""
    return _apply("BitwiseOr", [x, y], "T T", {}, name)[0]

def bitwise_xor(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x ^ y"""
    return _apply("BitwiseXor", [x, y], "T T", {}, name)[0]

def block_lstm(seq_len_max: TensorLike, x: TensorLike, cs_prev: TensorLike, h_prev: TensorLike, w: TensorLike, wci: TensorLike, wcf: TensorLike, wco: TensorLike, b: TensorLike, *, use_peephole: bool = False, cell_clip: float = 3.0, forget_bias: float = 1.0, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
    """An LSTM over up to 4,096 steps of [time, batch, features]."""
    _node = _apply("BlockLSTM", [seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b], "int64 T T T T T T T T", {"use_peephole": use_peephole, "cell_clip": cell_clip, "forget_bias": forget_bias}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4], _node[5], _node[6]

def block_lstm_grad(seq_len_max: TensorLike, x: TensorLike, cs_prev: TensorLike, h_prev: TensorLike, w: TensorLike, wci: TensorLike, wcf: TensorLike, wco: TensorLike, b: TensorLike, i: TensorLike, cs: TensorLike, f: TensorLike, o: TensorLike, ci: TensorLike, co: TensorLike, h: TensorLike, cs_grad: TensorLike, h_grad: TensorLike, *, use_peephole: bool = False, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
    """The gradient of BlockLSTM."""
    _node = _apply("BlockLSTMGrad", [seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, h, cs_grad, h_grad], "int64 T T T T T T T T T T T T T T T T T", {"use_peephole": use_peephole}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4], _node[5], _node[6], _node[7]

def block_lstm_grad_v2(seq_len_max: TensorLike, x: TensorLike, cs_prev: TensorLike, h_prev: TensorLike, w: TensorLike, wci: TensorLike, wcf: TensorLike, wco: TensorLike, b: TensorLike, i: TensorLike, cs: TensorLike, f: TensorLike, o: TensorLike, ci: TensorLike, co: TensorLike, h: TensorLike, cs_grad: TensorLike, h_grad: TensorLike, *, use_peephole: bool = False, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
    """The gradient of BlockLSTMV2."""
    _node = _apply("BlockLSTMGradV2", [seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, h, cs_grad, h_grad], "int64 T T T T T T T T T T T T T T T T T", {"use_peephole": use_peephole}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4], _node[5], _node[6], _node[7]

def block_lstm_v2(seq_len_max: TensorLike, x: TensorLike, cs_prev: TensorLike, h_prev: TensorLike, w: TensorLike, wci: TensorLike, wcf: TensorLike, wco: TensorLike, b: TensorLike, *, use_peephole: bool = False, cell_clip: float = 0.0, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
    """An LSTM over up to 4,096 steps of [time, batch, features]."""
    _node = _apply("BlockLSTMV2", [seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b], "int64 T T T T T T T T", {"use_peephole": use_peephole, "cell_clip": cell_clip}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4], _node[5], _node[6]

def broadcast_args(s0: TensorLike, s1: TensorLike, *, name: str | None = None) -> Tensor:
    """The shape that two shapes broadcast to."""
    return _apply("BroadcastArgs", [s0, s1], "T T", {}, name)[0]

def broadcast_gradient_args(s0: TensorLike, s1: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """For each of two shapes, the axes to sum over to undo their broadcast."""
    _node = _apply("BroadcastGradientArgs", [s0, s1], "T T", {}, name)
    return _node[0], _node[1]

def broadcast_to(input: TensorLike, shape: TensorLike, *, name: str | None = None) -> Tensor:
    """Repeats a tensor along new leading dimensions and along those of size 1."""
    return _apply("BroadcastTo", [input, shape], "T Tidx", {}, name)[0]

def bucketize(input: TensorLike, boundaries: Sequence[float], *, name: str | None = None) -> Tensor:
    """How many of the boundaries each element has reached."""
    return _apply("Bucketize", [input], "T", {"boundaries": _attr("list(float)", boundaries)}, name)[0]

def csv_dataset(filenames: TensorLike, compression_type: TensorLike, buffer_size: TensorLike, header: TensorLike, field_delim: TensorLike, use_quote_delim: TensorLike, na_value: TensorLike, select_cols: TensorLike, record_defaults: Sequence[TensorLike], *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the rows of CSV files, with a scalar for each column."""
    return _apply("CSVDataset", [filenames, compression_type, buffer_size, header, field_delim, use_quote_delim, na_value, select_cols, record_defaults], "string string int64 bool string bool string int64 *_", {"output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def csv_dataset_v2(filenames: TensorLike, compression_type: TensorLike, buffer_size: TensorLike, header: TensorLike, field_delim: TensorLike, use_quote_delim: TensorLike, na_value: TensorLike, select_cols: TensorLike, record_defaults: Sequence[TensorLike], exclude_cols: TensorLike, *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the rows of CSV files, with a scalar for each column."""
    return _apply("CSVDatasetV2", [filenames, compression_type, buffer_size, header, field_delim, use_quote_delim, na_value, select_cols, record_defaults, exclude_cols], "string string int64 bool string bool string int64 *_ int64", {"output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def ctc_beam_search_decoder(inputs: TensorLike, sequence_length: TensorLike, beam_width: int, top_paths: int, *, merge_repeated: bool = True, name: str | None = None) -> Node:
    """The likeliest labels that a beam search finds, as sparse matrices. The last class is the blank."""
    return _apply("CTCBeamSearchDecoder", [inputs, sequence_length], "T int32", {"merge_repeated": merge_repeated, "beam_width": beam_width, "top_paths": top_paths}, name)

def ctc_greedy_decoder(inputs: TensorLike, sequence_length: TensorLike, *, merge_repeated: bool = False, blank_index: int = -1, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each frame's best class without the blanks, as a sparse matrix, and minus the sum of their logits."""
    _node = _apply("CTCGreedyDecoder", [inputs, sequence_length], "T int32", {"merge_repeated": merge_repeated, "blank_index": blank_index}, name)
    return _node[0], _node[1], _node[2], _node[3]

def ctc_loss(inputs: TensorLike, labels_indices: TensorLike, labels_values: TensorLike, sequence_length: TensorLike, *, preprocess_collapse_repeated: bool = False, ctc_merge_repeated: bool = True, ignore_longer_outputs_than_inputs: bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Each sequence's CTC loss from logits [time, batch, classes], and its gradient. The last class is the blank."""
    _node = _apply("CTCLoss", [inputs, labels_indices, labels_values, sequence_length], "T int64 int32 int32", {"preprocess_collapse_repeated": preprocess_collapse_repeated, "ctc_merge_repeated": ctc_merge_repeated, "ignore_longer_outputs_than_inputs": ignore_longer_outputs_than_inputs}, name)
    return _node[0], _node[1]

def cache_dataset(input_dataset: TensorLike, filename: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset that keeps the elements of its first whole pass in memory."""
    return _apply("CacheDataset", [input_dataset, filename], "variant string", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def cache_dataset_v2(input_dataset: TensorLike, filename: TensorLike, cache: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset that keeps the elements of its first whole pass in memory."""
    return _apply("CacheDatasetV2", [input_dataset, filename, cache], "variant string resource", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def case(branch_index: TensorLike, input: Sequence[TensorLike], Tout: Sequence[DTypeLike], branches: Sequence[Named | str], *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> list[Tensor]:
    """Calls the branch with this index, or the last if there is none."""
    return _apply("Case", [branch_index, input], "int32 *_", {"output_shapes": _attr("list(shape)", output_shapes), "Tout": _attr("list(type)", Tout), "branches": _attr("list(func)", branches)}, name).outputs(len(Tout))

def cast(x: TensorLike, DstT: DTypeLike, *, Truncate: bool = False, name: str | None = None) -> Tensor:
    """Converts to `DstT`. Floats become integers by rounding toward zero."""
    return _apply("Cast", [x], "SrcT", {"DstT": _attr("type", DstT), "Truncate": Truncate}, name)[0]

def ceil(x: TensorLike, *, name: str | None = None) -> Tensor:
    """Rounds up."""
    return _apply("Ceil", [x], "T", {}, name)[0]

def check_numerics(tensor: TensorLike, message: str | bytes, *, name: str | None = None) -> Tensor:
    """Its input, which must have no NaN or infinity."""
    return _apply("CheckNumerics", [tensor], "T", {"message": message}, name)[0]

def check_numerics_v2(tensor: TensorLike, message: str | bytes, *, name: str | None = None) -> Tensor:
    """Another spelling of CheckNumerics. A composite op."""
    return _apply("CheckNumericsV2", [tensor], "T", {"message": message}, name)[0]

def cholesky(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The lower factor L of L * L', or NaN for a matrix that is not positive definite."""
    return _apply("Cholesky", [input], "T", {}, name)[0]

def clip_by_value(t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, *, name: str | None = None) -> Tensor:
    """t, raised or lowered to lie between the bounds."""
    return _apply("ClipByValue", [t, clip_value_min, clip_value_max], "T T T", {}, name)[0]

def close_summary_writer(writer: TensorLike, *, name: str | None = None) -> Node:
    """Closes a writer's file."""
    return _apply("CloseSummaryWriter", [writer], "resource", {}, name)

def collective_all_gather(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Joins the inputs of all ranks along the first axis, in which they may differ."""
    return _apply("CollectiveAllGather", [input], "T", {}, name)[0]

def collective_all_reduce(input: TensorLike, *, reduction: str | bytes = 'sum', name: str | None = None) -> Tensor:
    """Reduces the inputs of all ranks, by element. A mean weights each by its share."""
    return _apply("CollectiveAllReduce", [input], "T", {"reduction": reduction}, name)[0]

def collective_broadcast(input: TensorLike, *, root: int = 0, name: str | None = None) -> Tensor:
    """The input of the rank `root`. Those of the others have its shape."""
    return _apply("CollectiveBroadcast", [input], "T", {"root": root}, name)[0]

def collective_done(pending: TensorLike, like: TensorLike, *, gathers: bool = False, name: str | None = None) -> Tensor:
    """Waits for the result of a CollectiveStart, whose input `like` is."""
    return _apply("CollectiveDone", [pending, like], "resource T", {"gathers": gathers}, name)[0]

def collective_rank(*, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """This rank's number, how many there are, and its fraction of the batch's rows."""
    _node = _apply("CollectiveRank", [], "", {}, name)
    return _node[0], _node[1], _node[2]

def collective_start(input: TensorLike, *, merge: str | bytes = 'sum', name: str | None = None) -> Tensor:
    """Begins to reduce or gather. A run gets to it as early as it can, and goes on."""
    return _apply("CollectiveStart", [input], "T", {"merge": merge}, name)[0]

def combined_non_max_suppression(boxes: TensorLike, scores: TensorLike, max_output_size_per_class: TensorLike, max_total_size: TensorLike, iou_threshold: TensorLike, score_threshold: TensorLike, *, pad_per_class: bool = False, clip_boxes: bool = True, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each image, the best boxes that no better one of their class overlaps too much."""
    _node = _apply("CombinedNonMaxSuppression", [boxes, scores, max_output_size_per_class, max_total_size, iou_threshold, score_threshold], "float32 float32 int32 int32 float32 float32", {"pad_per_class": pad_per_class, "clip_boxes": clip_boxes}, name)
    return _node[0], _node[1], _node[2], _node[3]

def complex(real: TensorLike, imag: TensorLike, *, Tout: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """real + i imag"""
    return _apply("Complex", [real, imag], "T T", {"Tout": _attr("type", Tout)}, name)[0]

def complex_abs(x: TensorLike, *, Tout: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The distance from zero."""
    return _apply("ComplexAbs", [x], "T", {"Tout": _attr("type", Tout)}, name)[0]

def compute_accidental_hits(true_classes: TensorLike, sampled_candidates: TensorLike, num_true: int, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The row and the place among the candidates of each true class that was sampled, with the lowest float."""
    _node = _apply("ComputeAccidentalHits", [true_classes, sampled_candidates], "int64 int64", {"num_true": num_true}, name)
    return _node[0], _node[1], _node[2]

def concat(concat_dim: TensorLike, values: Sequence[TensorLike], *, name: str | None = None) -> Tensor:
    """Joins tensors along an axis."""
    return _apply("Concat", [concat_dim, values], "int32 *T", {}, name)[0]

def concat_offset(concat_dim: TensorLike, shape: Sequence[TensorLike], *, name: str | None = None) -> list[Tensor]:
    """Where each of several shapes starts when they are joined."""
    return _apply("ConcatOffset", [concat_dim, shape], "int32 *shape_type", {}, name).outputs(len(shape))

def concat_v2(values: Sequence[TensorLike], axis: TensorLike, *, name: str | None = None) -> Tensor:
    """Joins tensors along an axis."""
    return _apply("ConcatV2", [values, axis], "*T Tidx", {}, name)[0]

def concatenate_dataset(input_dataset: TensorLike, another_dataset: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of one's elements, and then another's."""
    return _apply("ConcatenateDataset", [input_dataset, another_dataset], "variant variant", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def conj(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The complex conjugate."""
    return _apply("Conj", [input], "T", {}, name)[0]

def conjugate_transpose(x: TensorLike, perm: TensorLike, *, name: str | None = None) -> Tensor:
    """Transpose, with the conjugate of each complex number. A composite op."""
    return _apply("ConjugateTranspose", [x, perm], "T Tperm", {}, name)[0]

def const(value: object, *, name: str | None = None) -> Tensor:
    """The tensor in `value`."""
    return _apply("Const", [], "", {"value": _attr("tensor", value)}, name)[0]

def control_trigger(*, name: str | None = None) -> Node:
    """Like NoOp, but it runs even if its control inputs are dead."""
    return _apply("ControlTrigger", [], "", {}, name)

def conv2d(input: TensorLike, filter: TensorLike, padding: str | bytes, strides: Sequence[int], *, explicit_paddings: Sequence[int] | None = None, data_format: str | bytes = 'NHWC', dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """Convolves images with a filter [height, width, in / groups, out]."""
    return _apply("Conv2D", [input, filter], "T T", {"padding": padding, "explicit_paddings": explicit_paddings, "data_format": data_format, "strides": strides, "dilations": dilations}, name)[0]

def conv2d_backprop_filter(input: TensorLike, filter_sizes: TensorLike, out_backprop: TensorLike, padding: str | bytes, strides: Sequence[int], *, explicit_paddings: Sequence[int] | None = None, data_format: str | bytes = 'NHWC', dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """The gradient of Conv2D for its filter."""
    return _apply("Conv2DBackpropFilter", [input, filter_sizes, out_backprop], "T int32 T", {"padding": padding, "explicit_paddings": explicit_paddings, "data_format": data_format, "strides": strides, "dilations": dilations}, name)[0]

def conv2d_backprop_input(input_sizes: TensorLike, filter: TensorLike, out_backprop: TensorLike, padding: str | bytes, strides: Sequence[int], *, explicit_paddings: Sequence[int] | None = None, data_format: str | bytes = 'NHWC', dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """The gradient of Conv2D for its input."""
    return _apply("Conv2DBackpropInput", [input_sizes, filter, out_backprop], "int32 T T", {"padding": padding, "explicit_paddings": explicit_paddings, "data_format": data_format, "strides": strides, "dilations": dilations}, name)[0]

def conv3d(input: TensorLike, filter: TensorLike, padding: str | bytes, strides: Sequence[int], *, data_format: str | bytes = 'NDHWC', dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """Convolves volumes with a filter [depth, height, width, in / groups, out]."""
    return _apply("Conv3D", [input, filter], "T T", {"padding": padding, "data_format": data_format, "strides": strides, "dilations": dilations}, name)[0]

def conv3d_backprop_filter(input: TensorLike, filter: TensorLike, out_backprop: TensorLike, strides: Sequence[int], padding: str | bytes, *, dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """Another spelling of Conv3DBackpropFilterV2. A composite op."""
    return _apply("Conv3DBackpropFilter", [input, filter, out_backprop], "T T T", {"strides": strides, "padding": padding, "dilations": dilations}, name)[0]

def conv3d_backprop_filter_v2(input: TensorLike, filter_sizes: TensorLike, out_backprop: TensorLike, padding: str | bytes, strides: Sequence[int], *, data_format: str | bytes = 'NDHWC', dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """The gradient of Conv3D for its filter."""
    return _apply("Conv3DBackpropFilterV2", [input, filter_sizes, out_backprop], "T int32 T", {"padding": padding, "data_format": data_format, "strides": strides, "dilations": dilations}, name)[0]

def conv3d_backprop_input(input: TensorLike, filter: TensorLike, out_backprop: TensorLike, strides: Sequence[int], padding: str | bytes, *, dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """Another spelling of Conv3DBackpropInputV2. A composite op."""
    return _apply("Conv3DBackpropInput", [input, filter, out_backprop], "T T T", {"strides": strides, "padding": padding, "dilations": dilations}, name)[0]

def conv3d_backprop_input_v2(input_sizes: TensorLike, filter: TensorLike, out_backprop: TensorLike, padding: str | bytes, strides: Sequence[int], *, data_format: str | bytes = 'NDHWC', dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """The gradient of Conv3D for its input."""
    return _apply("Conv3DBackpropInputV2", [input_sizes, filter, out_backprop], "Tshape T T", {"padding": padding, "data_format": data_format, "strides": strides, "dilations": dilations}, name)[0]

def cos(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The cosine."""
    return _apply("Cos", [x], "T", {}, name)[0]

def cosh(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The hyperbolic cosine."""
    return _apply("Cosh", [x], "T", {}, name)[0]

def count_ngrams(x: TensorLike, tokens: Sequence[int], lengths: Sequence[int], columns: Sequence[int], weights: Sequence[float], width: int, *, max_skip: int = 0, binary: bool = False, name: str | None = None) -> Tensor:
    """The weighted counts of n-grams along the last axis. With `binary`, each counts once."""
    return _apply("CountNgrams", [x], "int64", {"tokens": tokens, "lengths": lengths, "columns": columns, "weights": _attr("list(float)", weights), "width": width, "max_skip": max_skip, "binary": binary}, name)[0]

def count_up_to(ref: TensorLike, limit: int, *, name: str | None = None) -> Tensor:
    """The variable's value, before adding 1 to it. OUT_OF_RANGE once it reaches `limit`."""
    return _apply("CountUpTo", [ref], "T", {"limit": limit}, name)[0]

def create_summary_file_writer(writer: TensorLike, logdir: TensorLike, max_queue: TensorLike, flush_millis: TensorLike, filename_suffix: TensorLike, *, name: str | None = None) -> Node:
    """Gives a writer a new event file, to which each summary goes at once."""
    return _apply("CreateSummaryFileWriter", [writer, logdir, max_queue, flush_millis, filename_suffix], "resource string int32 int32 string", {}, name)

def crop_and_resize(image: TensorLike, boxes: TensorLike, box_ind: TensorLike, crop_size: TensorLike, *, method: str | bytes = 'bilinear', extrapolation_value: float = 0.0, name: str | None = None) -> Tensor:
    """Boxes of images, each resized to `crop_size`. Their corners are fractions of the image's size."""
    return _apply("CropAndResize", [image, boxes, box_ind, crop_size], "T float32 int32 int32", {"method": method, "extrapolation_value": extrapolation_value}, name)[0]

def crop_and_resize_grad_boxes(grads: TensorLike, image: TensorLike, boxes: TensorLike, box_ind: TensorLike, *, method: str | bytes = 'bilinear', name: str | None = None) -> Tensor:
    """The gradient of CropAndResize by its boxes."""
    return _apply("CropAndResizeGradBoxes", [grads, image, boxes, box_ind], "float32 T float32 int32", {"method": method}, name)[0]

def crop_and_resize_grad_image(grads: TensorLike, boxes: TensorLike, box_ind: TensorLike, image_size: TensorLike, T: DTypeLike, *, method: str | bytes = 'bilinear', name: str | None = None) -> Tensor:
    """The gradient of CropAndResize by its images."""
    return _apply("CropAndResizeGradImage", [grads, boxes, box_ind, image_size], "float32 float32 int32 int32", {"T": _attr("type", T), "method": method}, name)[0]

def cross(a: TensorLike, b: TensorLike, *, name: str | None = None) -> Tensor:
    """The cross products of the vectors in the last dimension."""
    return _apply("Cross", [a, b], "T T", {}, name)[0]

def cumprod(x: TensorLike, axis: TensorLike, *, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """The running product."""
    return _apply("Cumprod", [x, axis], "T Tidx", {"exclusive": exclusive, "reverse": reverse}, name)[0]

def cumsum(x: TensorLike, axis: TensorLike, *, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """The running sum."""
    return _apply("Cumsum", [x, axis], "T Tidx", {"exclusive": exclusive, "reverse": reverse}, name)[0]

def cumulative_logsumexp(x: TensorLike, axis: TensorLike, *, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """log(Cumsum(exp(x))), without its overflow."""
    return _apply("CumulativeLogsumexp", [x, axis], "T Tidx", {"exclusive": exclusive, "reverse": reverse}, name)[0]

def dataset_cardinality(input_dataset: TensorLike, *, name: str | None = None) -> Tensor:
    """How many elements a dataset has: -1 if they have no end, and -2 if it is not known."""
    return _apply("DatasetCardinality", [input_dataset], "variant", {}, name)[0]

def dataset_to_single_element(dataset: TensorLike, output_types: Sequence[DTypeLike], *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> list[Tensor]:
    """The element of a dataset that has only one."""
    return _apply("DatasetToSingleElement", [dataset], "variant", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name).outputs(len(output_types))

def declare_variable(initial_value: Sequence[TensorLike], *, dtype: DTypeLike | None = None, shape: Shape = None, initializer: str | bytes = '', value: float = 0.0, minval: float = -0.05, maxval: float = 0.05, mean: float = 0.0, stddev: float = 0.05, seed: int = 0, trainable: bool = True, collections: Sequence[str | bytes] | None = None, name: str | None = None) -> Tensor:
    """A new variable's value. InitializeVariables gives it its first. A composite op."""
    return _apply("DeclareVariable", [initial_value], "*_", {"dtype": _attr("type", dtype), "shape": _attr("shape", shape), "initializer": initializer, "value": value, "minval": minval, "maxval": maxval, "mean": mean, "stddev": stddev, "seed": seed, "trainable": trainable, "collections": _attr("list(string)", collections)}, name)[0]

def decode_and_crop_jpeg(contents: TensorLike, crop_window: TensorLike, *, ratio: int = 1, fancy_upscaling: bool = True, try_recover_truncated: bool = False, dct_method: str | bytes = '', channels: int = 0, name: str | None = None) -> Tensor:
    """The pixels of a JPEG in a window [top, left, height, width]. A composite op."""
    return _apply("DecodeAndCropJpeg", [contents, crop_window], "string int32", {"ratio": ratio, "fancy_upscaling": fancy_upscaling, "try_recover_truncated": try_recover_truncated, "dct_method": dct_method, "channels": channels}, name)[0]

def decode_base64(input: TensorLike, *, name: str | None = None) -> Tensor:
    """From web-safe base64, padded or not."""
    return _apply("DecodeBase64", [input], "string", {}, name)[0]

def decode_bmp(contents: TensorLike, *, channels: int = 0, name: str | None = None) -> Tensor:
    """The pixels of a PNG, JPEG, GIF or BMP. With 0 `channels` it has the file's."""
    return _apply("DecodeBmp", [contents], "string", {"channels": channels}, name)[0]

def decode_csv(records: TensorLike, record_defaults: Sequence[TensorLike], *, field_delim: str | bytes = ',', use_quote_delim: bool = True, na_value: str | bytes = '', select_cols: Sequence[int] | None = None, name: str | None = None) -> list[Tensor]:
    """A tensor for each column of the records. A column whose default is empty must have values."""
    return _apply("DecodeCSV", [records, record_defaults], "string *_", {"field_delim": field_delim, "use_quote_delim": use_quote_delim, "na_value": na_value, "select_cols": select_cols}, name).outputs(len(record_defaults))

def decode_gif(contents: TensorLike, *, name: str | None = None) -> Tensor:
    """The RGB pixels of each frame of a GIF. A file of another format has one frame."""
    return _apply("DecodeGif", [contents], "string", {}, name)[0]

def decode_image(contents: TensorLike, *, channels: int = 0, dtype: DTypeLike | None = None, expand_animations: bool = True, name: str | None = None) -> Tensor:
    """The pixels of a PNG, JPEG, GIF or BMP. With 0 `channels` it has the file's."""
    return _apply("DecodeImage", [contents], "string", {"channels": channels, "dtype": _attr("type", dtype), "expand_animations": expand_animations}, name)[0]

def decode_jpeg(contents: TensorLike, *, channels: int = 0, ratio: int = 1, fancy_upscaling: bool = True, try_recover_truncated: bool = False, dct_method: str | bytes = '', name: str | None = None) -> Tensor:
    """The pixels of a PNG, JPEG, GIF or BMP. With 0 `channels` it has the file's."""
    return _apply("DecodeJpeg", [contents], "string", {"channels": channels, "ratio": ratio, "fancy_upscaling": fancy_upscaling, "try_recover_truncated": try_recover_truncated, "dct_method": dct_method}, name)[0]

def decode_padded_raw(input_bytes: TensorLike, fixed_length: TensorLike, out_type: DTypeLike, *, little_endian: bool = True, name: str | None = None) -> Tensor:
    """DecodeRaw, after each string is cut or padded with zeros to `fixed_length` bytes."""
    return _apply("DecodePaddedRaw", [input_bytes, fixed_length], "string int32", {"out_type": _attr("type", out_type), "little_endian": little_endian}, name)[0]

def decode_pictures(files: TensorLike, size: Sequence[int], *, method: str | bytes = 'bilinear', name: str | None = None) -> Tensor:
    """The RGB pixels of each image file, resized to a height and a width as Pillow does."""
    return _apply("DecodePictures", [files], "string", {"size": size, "method": method}, name)[0]

def decode_png(contents: TensorLike, *, channels: int = 0, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The pixels of a PNG, JPEG, GIF or BMP. With 0 `channels` it has the file's."""
    return _apply("DecodePng", [contents], "string", {"channels": channels, "dtype": _attr("type", dtype)}, name)[0]

def decode_raw(bytes: TensorLike, out_type: DTypeLike, *, little_endian: bool = True, name: str | None = None) -> Tensor:
    """The bytes of each string, as a vector of numbers."""
    return _apply("DecodeRaw", [bytes], "string", {"out_type": _attr("type", out_type), "little_endian": little_endian}, name)[0]

def decode_wav(contents: TensorLike, *, desired_channels: int = -1, desired_samples: int = -1, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The samples of a 16-bit WAV file, cut or padded with zeros to the desired size."""
    _node = _apply("DecodeWav", [contents], "string", {"desired_channels": desired_channels, "desired_samples": desired_samples}, name)
    return _node[0], _node[1]

def deep_copy(x: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of Identity. A composite op."""
    return _apply("DeepCopy", [x], "T", {}, name)[0]

def delete_iterator(handle: TensorLike, deleter: TensorLike, *, name: str | None = None) -> Node:
    """Nothing. An anonymous iterator is freed after its last use."""
    return _apply("DeleteIterator", [handle, deleter], "resource variant", {}, name)

def dense_bincount(input: TensorLike, size: TensorLike, weights: TensorLike, *, binary_output: bool = False, name: str | None = None) -> Tensor:
    """For each row, how often each value below `size` occurs, or the sum of its weights."""
    return _apply("DenseBincount", [input, size, weights], "Tidx Tidx T", {"binary_output": binary_output}, name)[0]

def dense_to_dense_set_operation(set1: TensorLike, set2: TensorLike, set_operation: str | bytes, *, validate_indices: bool = True, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The union, intersection or difference of the sets along the last axis, sorted."""
    _node = _apply("DenseToDenseSetOperation", [set1, set2], "T T", {"validate_indices": validate_indices, "set_operation": set_operation}, name)
    return _node[0], _node[1], _node[2]

def dense_to_sparse_set_operation(set1: TensorLike, set2_indices: TensorLike, set2_values: TensorLike, set2_shape: TensorLike, set_operation: str | bytes, *, validate_indices: bool = True, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The union, intersection or difference of the sets along the last axis, sorted."""
    _node = _apply("DenseToSparseSetOperation", [set1, set2_indices, set2_values, set2_shape], "T int64 T int64", {"validate_indices": validate_indices, "set_operation": set_operation}, name)
    return _node[0], _node[1], _node[2]

def depth_to_space(input: TensorLike, block_size: int, *, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """The inverse of SpaceToDepth."""
    return _apply("DepthToSpace", [input], "T", {"block_size": block_size, "data_format": data_format}, name)[0]

def depthwise_conv2d_native(input: TensorLike, filter: TensorLike, padding: str | bytes, strides: Sequence[int], *, explicit_paddings: Sequence[int] | None = None, data_format: str | bytes = 'NHWC', dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """Convolves each channel with filters of its own."""
    return _apply("DepthwiseConv2dNative", [input, filter], "T T", {"padding": padding, "explicit_paddings": explicit_paddings, "data_format": data_format, "strides": strides, "dilations": dilations}, name)[0]

def depthwise_conv2d_native_backprop_filter(input: TensorLike, filter_sizes: TensorLike, out_backprop: TensorLike, padding: str | bytes, strides: Sequence[int], *, explicit_paddings: Sequence[int] | None = None, data_format: str | bytes = 'NHWC', dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """The gradient of DepthwiseConv2dNative for its filter."""
    return _apply("DepthwiseConv2dNativeBackpropFilter", [input, filter_sizes, out_backprop], "T int32 T", {"padding": padding, "explicit_paddings": explicit_paddings, "data_format": data_format, "strides": strides, "dilations": dilations}, name)[0]

def depthwise_conv2d_native_backprop_input(input_sizes: TensorLike, filter: TensorLike, out_backprop: TensorLike, padding: str | bytes, strides: Sequence[int], *, explicit_paddings: Sequence[int] | None = None, data_format: str | bytes = 'NHWC', dilations: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """The gradient of DepthwiseConv2dNative for its input."""
    return _apply("DepthwiseConv2dNativeBackpropInput", [input_sizes, filter, out_backprop], "int32 T T", {"padding": padding, "explicit_paddings": explicit_paddings, "data_format": data_format, "strides": strides, "dilations": dilations}, name)[0]

def deserialize_sparse(serialized_sparse: TensorLike, dtype: DTypeLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The sparse tensor in a variant, or one whose rows are those of a batch of them."""
    _node = _apply("DeserializeSparse", [serialized_sparse], "Tserialized", {"dtype": _attr("type", dtype)}, name)
    return _node[0], _node[1], _node[2]

def destroy_resource_op(resource: TensorLike, *, ignore_lookup_error: bool = True, name: str | None = None) -> Node:
    """Frees the variable's value, and leaves it uninitialized."""
    return _apply("DestroyResourceOp", [resource], "resource", {"ignore_lookup_error": ignore_lookup_error}, name)

def diag(diagonal: TensorLike, *, name: str | None = None) -> Tensor:
    """output[i..., i...] = diagonal[i...], and zeros elsewhere."""
    return _apply("Diag", [diagonal], "T", {}, name)[0]

def diag_part(input: TensorLike, *, name: str | None = None) -> Tensor:
    """diagonal[i...] = input[i..., i...]"""
    return _apply("DiagPart", [input], "T", {}, name)[0]

def digamma(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The derivative of Lgamma."""
    return _apply("Digamma", [x], "T", {}, name)[0]

def directed_interleave_dataset(selector_input_dataset: TensorLike, data_input_datasets: Sequence[TensorLike], *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, stop_on_empty_dataset: bool = False, name: str | None = None) -> Tensor:
    """A dataset that takes each element from the one that the selector names."""
    return _apply("DirectedInterleaveDataset", [selector_input_dataset, data_input_datasets], "variant *variant", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "stop_on_empty_dataset": stop_on_empty_dataset}, name)[0]

def disable_copy_on_read(resource: TensorLike, *, name: str | None = None) -> Node:
    """Nothing, since reading a variable never copies it."""
    return _apply("DisableCopyOnRead", [resource], "resource", {}, name)

def div(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x / y. Integers round toward zero."""
    return _apply("Div", [x, y], "T T", {}, name)[0]

def div_no_nan(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x / y, or 0 where y is 0."""
    return _apply("DivNoNan", [x, y], "T T", {}, name)[0]

def dropout(x: TensorLike, rate: TensorLike, noise_shape: Sequence[TensorLike] = (), *, seed: int = 0, name: str | None = None) -> Tensor:
    """Zeroes each element with probability `rate`, and scales the rest up. A composite op."""
    return _apply("Dropout", [x, rate, noise_shape], "T Trate *int32", {"seed": seed}, name)[0]

def dummy_memory_cache(*, name: str | None = None) -> Tensor:
    """A handle to nothing, for a dataset that keeps its own state."""
    return _apply("DummyMemoryCache", [], "", {}, name)[0]

def dummy_seed_generator(*, name: str | None = None) -> Tensor:
    """A handle to nothing, for a dataset that keeps its own state."""
    return _apply("DummySeedGenerator", [], "", {}, name)[0]

def dynamic_partition(data: TensorLike, partitions: TensorLike, num_partitions: int, *, name: str | None = None) -> list[Tensor]:
    """Deals each row to the output that its id names."""
    return _apply("DynamicPartition", [data, partitions], "T int32", {"num_partitions": num_partitions}, name).outputs(num_partitions)

def dynamic_stitch(indices: Sequence[TensorLike], data: Sequence[TensorLike], *, name: str | None = None) -> Tensor:
    """merged[indices[n][i]] = data[n][i], and zeros elsewhere."""
    return _apply("DynamicStitch", [indices, data], "*int32 *T", {}, name)[0]

def edit_distance(hypothesis_indices: TensorLike, hypothesis_values: TensorLike, hypothesis_shape: TensorLike, truth_indices: TensorLike, truth_values: TensorLike, truth_shape: TensorLike, *, normalize: bool = True, name: str | None = None) -> Tensor:
    """How many edits turn each hypothesis into its truth, or with `normalize` that over the truth's length."""
    return _apply("EditDistance", [hypothesis_indices, hypothesis_values, hypothesis_shape, truth_indices, truth_values, truth_shape], "int64 T int64 int64 T int64", {"normalize": normalize}, name)[0]

def einsum(inputs: Sequence[TensorLike], equation: str | bytes, *, name: str | None = None) -> Tensor:
    """Sums of products over labelled axes, such as 'ij,jk->ik'."""
    return _apply("Einsum", [inputs], "*T", {"equation": equation}, name)[0]

def elu(features: TensorLike, *, name: str | None = None) -> Tensor:
    """The features where positive, and exp(features) - 1 elsewhere."""
    return _apply("Elu", [features], "T", {}, name)[0]

def elu_grad(gradients: TensorLike, outputs: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Elu."""
    return _apply("EluGrad", [gradients, outputs], "T T", {}, name)[0]

def embedding_lookup(tables: Sequence[TensorLike], ids: TensorLike, *, name: str | None = None) -> Tensor:
    """The rows at `ids` of a table, or of several that take the rows in turn. A composite op."""
    return _apply("EmbeddingLookup", [tables, ids], "*T Tindices", {}, name)[0]

def empty(shape: TensorLike, dtype: DTypeLike, *, init: bool = False, name: str | None = None) -> Tensor:
    """Zeros, whether or not `init` asks for them."""
    return _apply("Empty", [shape], "int32", {"dtype": _attr("type", dtype), "init": init}, name)[0]

def empty_tensor_list(element_shape: TensorLike, max_num_elements: TensorLike, element_dtype: DTypeLike, *, name: str | None = None) -> Tensor:
    """A list with no elements."""
    return _apply("EmptyTensorList", [element_shape, max_num_elements], "shape_type int32", {"element_dtype": _attr("type", element_dtype)}, name)[0]

def encode_base64(input: TensorLike, *, pad: bool = False, name: str | None = None) -> Tensor:
    """To web-safe base64."""
    return _apply("EncodeBase64", [input], "string", {"pad": pad}, name)[0]

def encode_jpeg(image: TensorLike, *, format: str | bytes = '', quality: int = 95, progressive: bool = False, optimize_size: bool = False, chroma_downsampling: bool = True, density_unit: str | bytes = 'in', x_density: int = 300, y_density: int = 300, xmp_metadata: str | bytes = '', name: str | None = None) -> Tensor:
    """A JPEG of an image [height, width, channels]."""
    return _apply("EncodeJpeg", [image], "uint8", {"format": format, "quality": quality, "progressive": progressive, "optimize_size": optimize_size, "chroma_downsampling": chroma_downsampling, "density_unit": density_unit, "x_density": x_density, "y_density": y_density, "xmp_metadata": xmp_metadata}, name)[0]

def encode_jpeg_variable_quality(images: TensorLike, quality: TensorLike, *, name: str | None = None) -> Tensor:
    """A JPEG of an image, of a quality from 0 to 100."""
    return _apply("EncodeJpegVariableQuality", [images, quality], "uint8 int32", {}, name)[0]

def encode_png(image: TensorLike, *, compression: int = -1, name: str | None = None) -> Tensor:
    """A PNG of each image [height, width, channels]."""
    return _apply("EncodePng", [image], "T", {"compression": compression}, name)[0]

def encode_text(text: TensorLike, text_pair: TensorLike, tokenizer: str | bytes, max_length: int, *, pad_id: int = 0, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The ids that a tokenizer.json gives each text or pair, padded to the longest."""
    _node = _apply("EncodeText", [text, text_pair], "string string", {"tokenizer": tokenizer, "max_length": max_length, "pad_id": pad_id}, name)
    return _node[0], _node[1], _node[2]

def encode_wav(audio: TensorLike, sample_rate: TensorLike, *, name: str | None = None) -> Tensor:
    """A 16-bit WAV file of [samples, channels]."""
    return _apply("EncodeWav", [audio, sample_rate], "float32 int32", {}, name)[0]

def ensure_shape(input: TensorLike, shape: Shape, *, name: str | None = None) -> Tensor:
    """Its input, which must fit `shape`."""
    return _apply("EnsureShape", [input], "T", {"shape": _attr("shape", shape)}, name)[0]

def enter(data: TensorLike, frame_name: str | bytes, *, is_constant: bool = False, parallel_iterations: int = 10, name: str | None = None) -> Tensor:
    """Passes a value into a loop: to its first iteration, or with `is_constant` to all."""
    return _apply("Enter", [data], "T", {"frame_name": frame_name, "is_constant": is_constant, "parallel_iterations": parallel_iterations}, name)[0]

def equal(x: TensorLike, y: TensorLike, *, incompatible_shape_error: bool = True, name: str | None = None) -> Tensor:
    """x == y"""
    return _apply("Equal", [x, y], "T T", {"incompatible_shape_error": incompatible_shape_error}, name)[0]

def erf(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The error function."""
    return _apply("Erf", [x], "T", {}, name)[0]

def erfc(x: TensorLike, *, name: str | None = None) -> Tensor:
    """1 - erf(x), accurate for large x."""
    return _apply("Erfc", [x], "T", {}, name)[0]

def erfinv(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse of Erf."""
    return _apply("Erfinv", [x], "T", {}, name)[0]

def euclidean_norm(input: TensorLike, reduction_indices: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> Tensor:
    """The root of the sum of squares along some axes."""
    return _apply("EuclideanNorm", [input, reduction_indices], "T Tidx", {"keep_dims": keep_dims}, name)[0]

def exit(data: TensorLike, *, name: str | None = None) -> Tensor:
    """Passes a value out of a loop."""
    return _apply("Exit", [data], "T", {}, name)[0]

def exp(x: TensorLike, *, name: str | None = None) -> Tensor:
    """e to the power x."""
    return _apply("Exp", [x], "T", {}, name)[0]

def expand_dims(input: TensorLike, dim: TensorLike, *, name: str | None = None) -> Tensor:
    """Inserts a dimension of size 1."""
    return _apply("ExpandDims", [input, dim], "T Tdim", {}, name)[0]

def expm1(x: TensorLike, *, name: str | None = None) -> Tensor:
    """exp(x) - 1, accurate near 0."""
    return _apply("Expm1", [x], "T", {}, name)[0]

def extract_image_patches(images: TensorLike, padding: str | bytes, ksizes: Sequence[int], strides: Sequence[int], rates: Sequence[int], *, name: str | None = None) -> Tensor:
    """Each window of an image, flattened into the channels."""
    return _apply("ExtractImagePatches", [images], "T", {"padding": padding, "ksizes": ksizes, "strides": strides, "rates": rates}, name)[0]

def extract_jpeg_shape(contents: TensorLike, *, output_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The height, width and channels of a JPEG."""
    return _apply("ExtractJpegShape", [contents], "string", {"output_type": _attr("type", output_type)}, name)[0]

def extract_patches(images: TensorLike, window: TensorLike, strides: Sequence[int], rates: Sequence[int], *, name: str | None = None) -> Tensor:
    """Each window of [batch, sizes..., channels], as [batch, windows..., taps, channels]."""
    return _apply("ExtractPatches", [images, window], "T Tsize", {"strides": strides, "rates": rates}, name)[0]

def eye(rows: TensorLike, columns: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """An identity matrix. A composite op."""
    return _apply("Eye", [rows, columns], "int32 int32", {"dtype": _attr("type", dtype)}, name)[0]

def fft(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The DFT along the last axis."""
    return _apply("FFT", [input], "Tcomplex", {}, name)[0]

def fft2d(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The DFT along the last 2 axes."""
    return _apply("FFT2D", [input], "Tcomplex", {}, name)[0]

def fft3d(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The DFT along the last 3 axes."""
    return _apply("FFT3D", [input], "Tcomplex", {}, name)[0]

def fake_param(dtype: DTypeLike, shape: Shape, *, name: str | None = None) -> Tensor:
    """Zeros, for a result of a branch that nothing reads."""
    return _apply("FakeParam", [], "", {"dtype": _attr("type", dtype), "shape": _attr("shape", shape)}, name)[0]

def fake_quant_with_min_max_args(inputs: TensorLike, *, narrow_range: bool = False, num_bits: int = 8, min: float = -6.0, max: float = 6.0, name: str | None = None) -> Tensor:
    """Rounds to one of 2^num_bits even levels from about `min` to `max`."""
    return _apply("FakeQuantWithMinMaxArgs", [inputs], "float32", {"narrow_range": narrow_range, "num_bits": num_bits, "min": min, "max": max}, name)[0]

def fake_quant_with_min_max_args_gradient(gradients: TensorLike, inputs: TensorLike, *, narrow_range: bool = False, num_bits: int = 8, min: float = -6.0, max: float = 6.0, name: str | None = None) -> Tensor:
    """The straight-through gradient of FakeQuantWithMinMaxArgs."""
    return _apply("FakeQuantWithMinMaxArgsGradient", [gradients, inputs], "float32 float32", {"narrow_range": narrow_range, "num_bits": num_bits, "min": min, "max": max}, name)[0]

def fake_quant_with_min_max_vars(inputs: TensorLike, min: TensorLike, max: TensorLike, *, narrow_range: bool = False, num_bits: int = 8, name: str | None = None) -> Tensor:
    """Rounds to one of 2^num_bits even levels from about `min` to `max`."""
    return _apply("FakeQuantWithMinMaxVars", [inputs, min, max], "float32 float32 float32", {"narrow_range": narrow_range, "num_bits": num_bits}, name)[0]

def fake_quant_with_min_max_vars_gradient(gradients: TensorLike, inputs: TensorLike, min: TensorLike, max: TensorLike, *, narrow_range: bool = False, num_bits: int = 8, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The straight-through gradient of FakeQuantWithMinMaxVars."""
    _node = _apply("FakeQuantWithMinMaxVarsGradient", [gradients, inputs, min, max], "float32 float32 float32 float32", {"narrow_range": narrow_range, "num_bits": num_bits}, name)
    return _node[0], _node[1], _node[2]

def fake_quant_with_min_max_vars_per_channel(inputs: TensorLike, min: TensorLike, max: TensorLike, *, narrow_range: bool = False, num_bits: int = 8, name: str | None = None) -> Tensor:
    """Rounds to one of 2^num_bits even levels from about `min` to `max`."""
    return _apply("FakeQuantWithMinMaxVarsPerChannel", [inputs, min, max], "float32 float32 float32", {"narrow_range": narrow_range, "num_bits": num_bits}, name)[0]

def fake_quant_with_min_max_vars_per_channel_gradient(gradients: TensorLike, inputs: TensorLike, min: TensorLike, max: TensorLike, *, narrow_range: bool = False, num_bits: int = 8, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The straight-through gradient of FakeQuantWithMinMaxVarsPerChannel."""
    _node = _apply("FakeQuantWithMinMaxVarsPerChannelGradient", [gradients, inputs, min, max], "float32 float32 float32 float32", {"narrow_range": narrow_range, "num_bits": num_bits}, name)
    return _node[0], _node[1], _node[2]

def fill(dims: TensorLike, value: TensorLike, *, name: str | None = None) -> Tensor:
    """A tensor of shape `dims` with `value` everywhere."""
    return _apply("Fill", [dims, value], "index_type T", {}, name)[0]

def filter_dataset(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], predicate: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the elements for which the predicate holds."""
    return _apply("FilterDataset", [input_dataset, other_arguments], "variant *_", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "predicate": _attr("func", predicate)}, name)[0]

def finalize_dataset(input_dataset: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """The same dataset."""
    return _apply("FinalizeDataset", [input_dataset], "variant", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def fingerprint(data: TensorLike, method: TensorLike, *, name: str | None = None) -> Tensor:
    """The 8 bytes of each row's FarmHash."""
    return _apply("Fingerprint", [data, method], "T string", {}, name)[0]

def fixed_length_record_dataset(filenames: TensorLike, header_bytes: TensorLike, record_bytes: TensorLike, footer_bytes: TensorLike, buffer_size: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the records of one length between each file's header and footer."""
    return _apply("FixedLengthRecordDataset", [filenames, header_bytes, record_bytes, footer_bytes, buffer_size], "string int64 int64 int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def fixed_length_record_dataset_v2(filenames: TensorLike, header_bytes: TensorLike, record_bytes: TensorLike, footer_bytes: TensorLike, buffer_size: TensorLike, compression_type: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the records of one length between each file's header and footer."""
    return _apply("FixedLengthRecordDatasetV2", [filenames, header_bytes, record_bytes, footer_bytes, buffer_size, compression_type], "string int64 int64 int64 int64 string", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def fixed_unigram_candidate_sampler(true_classes: TensorLike, num_true: int, num_sampled: int, range_max: int, unique: bool, *, seed: int = 0, seed2: int = 0, unigrams: Sequence[float] | None = None, distortion: float = 1.0, vocab_file: str | bytes = '', num_shards: int = 1, num_reserved_ids: int = 0, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """Classes drawn by their counts to the power of `distortion`, and how often each of them and of the true ones is expected."""
    _node = _apply("FixedUnigramCandidateSampler", [true_classes], "int64", {"num_true": num_true, "num_sampled": num_sampled, "range_max": range_max, "unique": unique, "seed": seed, "seed2": seed2, "unigrams": _attr("list(float)", unigrams), "distortion": distortion, "vocab_file": vocab_file, "num_shards": num_shards, "num_reserved_ids": num_reserved_ids}, name)
    return _node[0], _node[1], _node[2]

def flat_map_dataset(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the elements of each dataset that `f` makes of an element."""
    return _apply("FlatMapDataset", [input_dataset, other_arguments], "variant *_", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f)}, name)[0]

def floor(x: TensorLike, *, name: str | None = None) -> Tensor:
    """Rounds down."""
    return _apply("Floor", [x], "T", {}, name)[0]

def floor_div(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x / y, rounded down."""
    return _apply("FloorDiv", [x, y], "T T", {}, name)[0]

def floor_mod(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """The remainder of FloorDiv, which has the sign of y."""
    return _apply("FloorMod", [x, y], "T T", {}, name)[0]

def flush_summary_writer(writer: TensorLike, *, name: str | None = None) -> Node:
    """Waits until a writer's events are on the disk."""
    return _apply("FlushSummaryWriter", [writer], "resource", {}, name)

def fourier_transform(input: TensorLike, *, inverse: bool = False, name: str | None = None) -> Tensor:
    """The DFT of complex signals [..., length, 2]. The `inverse` is not scaled."""
    return _apply("FourierTransform", [input], "T", {"inverse": inverse}, name)[0]

def fused_batch_norm(x: TensorLike, scale: TensorLike, offset: TensorLike, mean: TensorLike, variance: TensorLike, *, epsilon: float = 1e-04, data_format: str | bytes = 'NHWC', is_training: bool = True, exponential_avg_factor: float = 1.0, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """Normalizes each channel by the batch's statistics, or by the given ones."""
    _node = _apply("FusedBatchNorm", [x, scale, offset, mean, variance], "T T T T T", {"epsilon": epsilon, "data_format": data_format, "is_training": is_training, "exponential_avg_factor": exponential_avg_factor}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4]

def fused_batch_norm_grad(y_backprop: TensorLike, x: TensorLike, scale: TensorLike, reserve_space_1: TensorLike, reserve_space_2: TensorLike, *, epsilon: float = 1e-04, data_format: str | bytes = 'NHWC', is_training: bool = True, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """The gradient of FusedBatchNorm."""
    _node = _apply("FusedBatchNormGrad", [y_backprop, x, scale, reserve_space_1, reserve_space_2], "T T T T T", {"epsilon": epsilon, "data_format": data_format, "is_training": is_training}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4]

def fused_batch_norm_grad_v2(y_backprop: TensorLike, x: TensorLike, scale: TensorLike, reserve_space_1: TensorLike, reserve_space_2: TensorLike, *, epsilon: float = 1e-04, data_format: str | bytes = 'NHWC', is_training: bool = True, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """The gradient of FusedBatchNormV2."""
    _node = _apply("FusedBatchNormGradV2", [y_backprop, x, scale, reserve_space_1, reserve_space_2], "T T U U U", {"epsilon": epsilon, "data_format": data_format, "is_training": is_training}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4]

def fused_batch_norm_grad_v3(y_backprop: TensorLike, x: TensorLike, scale: TensorLike, reserve_space_1: TensorLike, reserve_space_2: TensorLike, reserve_space_3: TensorLike, *, epsilon: float = 1e-04, data_format: str | bytes = 'NHWC', is_training: bool = True, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """The gradient of FusedBatchNormV3."""
    _node = _apply("FusedBatchNormGradV3", [y_backprop, x, scale, reserve_space_1, reserve_space_2, reserve_space_3], "T T U U U U", {"epsilon": epsilon, "data_format": data_format, "is_training": is_training}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4]

def fused_batch_norm_v2(x: TensorLike, scale: TensorLike, offset: TensorLike, mean: TensorLike, variance: TensorLike, *, epsilon: float = 1e-04, data_format: str | bytes = 'NHWC', is_training: bool = True, exponential_avg_factor: float = 1.0, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """Normalizes each channel by the batch's statistics, or by the given ones."""
    _node = _apply("FusedBatchNormV2", [x, scale, offset, mean, variance], "T U U U U", {"epsilon": epsilon, "data_format": data_format, "is_training": is_training, "exponential_avg_factor": exponential_avg_factor}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4]

def fused_batch_norm_v3(x: TensorLike, scale: TensorLike, offset: TensorLike, mean: TensorLike, variance: TensorLike, *, epsilon: float = 1e-04, data_format: str | bytes = 'NHWC', is_training: bool = True, exponential_avg_factor: float = 1.0, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
    """Normalizes each channel by the batch's statistics, or by the given ones."""
    _node = _apply("FusedBatchNormV3", [x, scale, offset, mean, variance], "T U U U U", {"epsilon": epsilon, "data_format": data_format, "is_training": is_training, "exponential_avg_factor": exponential_avg_factor}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4], _node[5]

def gru_block_cell(x: TensorLike, h_prev: TensorLike, w_ru: TensorLike, w_c: TensorLike, b_ru: TensorLike, b_c: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """One step of a GRU: its reset and update gates, its candidate, and its new state. A composite op."""
    _node = _apply("GRUBlockCell", [x, h_prev, w_ru, w_c, b_ru, b_c], "T T T T T T", {}, name)
    return _node[0], _node[1], _node[2], _node[3]

def gru_block_cell_grad(x: TensorLike, h_prev: TensorLike, w_ru: TensorLike, w_c: TensorLike, b_ru: TensorLike, b_c: TensorLike, r: TensorLike, u: TensorLike, c: TensorLike, d_h: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The gradients of GRUBlockCell's input, state and sums. A composite op."""
    _node = _apply("GRUBlockCellGrad", [x, h_prev, w_ru, w_c, b_ru, b_c, r, u, c, d_h], "T T T T T T T T T T", {}, name)
    return _node[0], _node[1], _node[2], _node[3]

def gather(params: TensorLike, indices: TensorLike, *, batch_dims: int = 0, validate_indices: bool = True, name: str | None = None) -> Tensor:
    """The rows at the indices."""
    return _apply("Gather", [params, indices], "Tparams Tindices", {"batch_dims": batch_dims, "validate_indices": validate_indices}, name)[0]

def gather_elements(data: TensorLike, indices: TensorLike, *, axis: int = 0, name: str | None = None) -> Tensor:
    """For each index, the element that it picks along an axis. It may be negative."""
    return _apply("GatherElements", [data, indices], "T Tindices", {"axis": axis}, name)[0]

def gather_nd(params: TensorLike, indices: TensorLike, *, bad_indices_policy: str | bytes = '', name: str | None = None) -> Tensor:
    """The slices at the coordinates in the last dimension of the indices."""
    return _apply("GatherNd", [params, indices], "Tparams Tindices", {"bad_indices_policy": bad_indices_policy}, name)[0]

def gather_v2(params: TensorLike, indices: TensorLike, axis: TensorLike, *, batch_dims: int = 0, name: str | None = None) -> Tensor:
    """The slices at the indices along an axis."""
    return _apply("GatherV2", [params, indices, axis], "Tparams Tindices Taxis", {"batch_dims": batch_dims}, name)[0]

def greater(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x > y"""
    return _apply("Greater", [x, y], "T T", {}, name)[0]

def greater_equal(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x >= y"""
    return _apply("GreaterEqual", [x, y], "T T", {}, name)[0]

def group_by_window_dataset(input_dataset: TensorLike, key_func_other_arguments: Sequence[TensorLike], reduce_func_other_arguments: Sequence[TensorLike], window_size_func_other_arguments: Sequence[TensorLike], key_func: Named | str, reduce_func: Named | str, window_size_func: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of what `reduce_func` makes of windows of elements with one key."""
    return _apply("GroupByWindowDataset", [input_dataset, key_func_other_arguments, reduce_func_other_arguments, window_size_func_other_arguments], "variant *_ *_ *_", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "key_func": _attr("func", key_func), "reduce_func": _attr("func", reduce_func), "window_size_func": _attr("func", window_size_func), "Tkey_func_other_arguments": _open_types(len(key_func_other_arguments)), "Treduce_func_other_arguments": _open_types(len(reduce_func_other_arguments)), "Twindow_size_func_other_arguments": _open_types(len(window_size_func_other_arguments))}, name)[0]

def guarantee_const(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The value that its input has now."""
    return _apply("GuaranteeConst", [input], "T", {}, name)[0]

def hsv_to_rgb(images: TensorLike, *, name: str | None = None) -> Tensor:
    """Red, green and blue from hue, saturation and value. A composite op."""
    return _apply("HSVToRGB", [images], "T", {}, name)[0]

def hash_table(key_dtype: DTypeLike, value_dtype: DTypeLike, *, container: str | bytes = '', shared_name: str | bytes = '', use_node_name_sharing: bool = False, name: str | None = None) -> Tensor:
    """Another spelling of HashTableV2. A composite op."""
    return _apply("HashTable", [], "", {"container": container, "shared_name": shared_name, "use_node_name_sharing": use_node_name_sharing, "key_dtype": _attr("type", key_dtype), "value_dtype": _attr("type", value_dtype)}, name)[0]

def hash_table_v2(key_dtype: DTypeLike, value_dtype: DTypeLike, *, container: str | bytes = '', shared_name: str | bytes = '', use_node_name_sharing: bool = False, name: str | None = None) -> Tensor:
    """A handle to a lookup table that is filled once."""
    return _apply("HashTableV2", [], "", {"container": container, "shared_name": shared_name, "use_node_name_sharing": use_node_name_sharing, "key_dtype": _attr("type", key_dtype), "value_dtype": _attr("type", value_dtype)}, name)[0]

def histogram_fixed_width(values: TensorLike, value_range: TensorLike, nbins: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """How many values fall in each of some even bins. The outer bins take all beyond them. A composite op."""
    return _apply("HistogramFixedWidth", [values, value_range, nbins], "T T int32", {"dtype": _attr("type", dtype)}, name)[0]

def histogram_summary(tag: TensorLike, values: TensorLike, *, name: str | None = None) -> Tensor:
    """A Summary of how values are spread."""
    return _apply("HistogramSummary", [tag, values], "string T", {}, name)[0]

def ifft(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse DFT along the last axis."""
    return _apply("IFFT", [input], "Tcomplex", {}, name)[0]

def ifft2d(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse DFT along the last 2 axes."""
    return _apply("IFFT2D", [input], "Tcomplex", {}, name)[0]

def ifft3d(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse DFT along the last 3 axes."""
    return _apply("IFFT3D", [input], "Tcomplex", {}, name)[0]

def irfft(input: TensorLike, fft_length: TensorLike, *, Treal: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The real signal whose RFFT this is."""
    return _apply("IRFFT", [input, fft_length], "Tcomplex int32", {"Treal": _attr("type", Treal)}, name)[0]

def irfft2d(input: TensorLike, fft_length: TensorLike, *, Treal: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The real signal whose RFFT2D this is."""
    return _apply("IRFFT2D", [input, fft_length], "Tcomplex int32", {"Treal": _attr("type", Treal)}, name)[0]

def irfft3d(input: TensorLike, fft_length: TensorLike, *, Treal: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The real signal whose RFFT3D this is."""
    return _apply("IRFFT3D", [input, fft_length], "Tcomplex int32", {"Treal": _attr("type", Treal)}, name)[0]

def identity(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Its input."""
    return _apply("Identity", [input], "T", {}, name)[0]

def identity_n(input: Sequence[TensorLike], *, name: str | None = None) -> list[Tensor]:
    """Its inputs, once all of them are ready."""
    return _apply("IdentityN", [input], "*_", {}, name).outputs(len(input))

def if_(cond: TensorLike, input: Sequence[TensorLike], Tout: Sequence[DTypeLike], then_branch: Named | str, else_branch: Named | str, *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> list[Tensor]:
    """Calls one of two functions."""
    return _apply("If", [cond, input], "Tcond *_", {"output_shapes": _attr("list(shape)", output_shapes), "Tout": _attr("list(type)", Tout), "then_branch": _attr("func", then_branch), "else_branch": _attr("func", else_branch)}, name).outputs(len(Tout))

def igamma(a: TensorLike, x: TensorLike, *, name: str | None = None) -> Tensor:
    """The regularized lower incomplete gamma function."""
    return _apply("Igamma", [a, x], "T T", {}, name)[0]

def igamma_grad_a(a: TensorLike, x: TensorLike, *, name: str | None = None) -> Tensor:
    """The derivative of Igamma by `a`."""
    return _apply("IgammaGradA", [a, x], "T T", {}, name)[0]

def igammac(a: TensorLike, x: TensorLike, *, name: str | None = None) -> Tensor:
    """1 - Igamma(a, x)"""
    return _apply("Igammac", [a, x], "T T", {}, name)[0]

def ignore_errors_dataset(input_dataset: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset without the elements that fail."""
    return _apply("IgnoreErrorsDataset", [input_dataset], "variant", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def imag(input: TensorLike, *, Tout: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The imaginary part."""
    return _apply("Imag", [input], "T", {"Tout": _attr("type", Tout)}, name)[0]

def image_projective_transform_v2(images: TensorLike, transforms: TensorLike, output_shape: TensorLike, interpolation: str | bytes, *, fill_mode: str | bytes = 'CONSTANT', name: str | None = None) -> Tensor:
    """Each pixel is read from where a projective transform takes its position. It is computed in float32."""
    return _apply("ImageProjectiveTransformV2", [images, transforms, output_shape], "dtype float32 int32", {"interpolation": interpolation, "fill_mode": fill_mode}, name)[0]

def image_projective_transform_v3(images: TensorLike, transforms: TensorLike, output_shape: TensorLike, fill_value: TensorLike, interpolation: str | bytes, *, fill_mode: str | bytes = 'CONSTANT', name: str | None = None) -> Tensor:
    """Each pixel is read from where a projective transform takes its position. It is computed in float32."""
    return _apply("ImageProjectiveTransformV3", [images, transforms, output_shape, fill_value], "dtype float32 int32 float32", {"interpolation": interpolation, "fill_mode": fill_mode}, name)[0]

def image_summary(tag: TensorLike, tensor: TensorLike, *, max_images: int = 3, bad_color: object = None, name: str | None = None) -> Tensor:
    """A Summary of the first images of a batch."""
    return _apply("ImageSummary", [tag, tensor], "string T", {"max_images": max_images, "bad_color": _attr("tensor", bad_color)}, name)[0]

def in_top_k(predictions: TensorLike, targets: TensorLike, k: int, *, name: str | None = None) -> Tensor:
    """Another spelling of InTopKV2. A composite op."""
    return _apply("InTopK", [predictions, targets], "float32 T", {"k": k}, name)[0]

def in_top_k_v2(predictions: TensorLike, targets: TensorLike, k: TensorLike, *, name: str | None = None) -> Tensor:
    """Whether each row's target has one of its k highest scores."""
    return _apply("InTopKV2", [predictions, targets, k], "float32 T T", {}, name)[0]

def index_of(x: TensorLike, keys: object, *, must_find: bool = False, name: str | None = None) -> Tensor:
    """The last position of each element in `keys`, or else the number of keys."""
    return _apply("IndexOf", [x], "T", {"keys": _attr("tensor", keys), "must_find": must_find}, name)[0]

def initialize_table(table_handle: TensorLike, keys: TensorLike, values: TensorLike, *, name: str | None = None) -> Node:
    """Another spelling of InitializeTableV2. A composite op."""
    return _apply("InitializeTable", [table_handle, keys, values], "resource Tkey Tval", {}, name)

def initialize_table_from_text_file(table_handle: TensorLike, filename: TensorLike, key_index: int, value_index: int, *, vocab_size: int = -1, delimiter: str | bytes = '\t', offset: int = 0, name: str | None = None) -> Node:
    """Another spelling of InitializeTableFromTextFileV2. A composite op."""
    return _apply("InitializeTableFromTextFile", [table_handle, filename], "resource string", {"key_index": key_index, "value_index": value_index, "vocab_size": vocab_size, "delimiter": delimiter, "offset": offset}, name)

def initialize_table_from_text_file_v2(table_handle: TensorLike, filename: TensorLike, key_index: int, value_index: int, *, vocab_size: int = -1, delimiter: str | bytes = '\t', offset: int = 0, name: str | None = None) -> Node:
    """Fills a table from two columns of a file. Column -1 is a line's number, and -2 all of it."""
    return _apply("InitializeTableFromTextFileV2", [table_handle, filename], "resource string", {"key_index": key_index, "value_index": value_index, "vocab_size": vocab_size, "delimiter": delimiter, "offset": offset}, name)

def initialize_table_v2(table_handle: TensorLike, keys: TensorLike, values: TensorLike, *, name: str | None = None) -> Node:
    """Fills a table."""
    return _apply("InitializeTableV2", [table_handle, keys, values], "resource Tkey Tval", {}, name)

def inplace_add(x: TensorLike, i: TensorLike, v: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of TensorScatterAdd. A composite op."""
    return _apply("InplaceAdd", [x, i, v], "T int32 T", {}, name)[0]

def inplace_sub(x: TensorLike, i: TensorLike, v: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of TensorScatterSub. A composite op."""
    return _apply("InplaceSub", [x, i, v], "T int32 T", {}, name)[0]

def inplace_update(x: TensorLike, i: TensorLike, v: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of TensorScatterUpdate. A composite op."""
    return _apply("InplaceUpdate", [x, i, v], "T int32 T", {}, name)[0]

def interleave_dataset(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], cycle_length: TensorLike, block_length: TensorLike, f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset that takes turns among the datasets that `f` makes of the elements."""
    return _apply("InterleaveDataset", [input_dataset, other_arguments, cycle_length, block_length], "variant *_ int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f)}, name)[0]

def inv(x: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of Reciprocal. A composite op."""
    return _apply("Inv", [x], "T", {}, name)[0]

def inv_grad(y: TensorLike, dy: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of ReciprocalGrad. A composite op."""
    return _apply("InvGrad", [y, dy], "T T", {}, name)[0]

def invert(x: TensorLike, *, name: str | None = None) -> Tensor:
    """~x"""
    return _apply("Invert", [x], "T", {}, name)[0]

def invert_permutation(x: TensorLike, *, name: str | None = None) -> Tensor:
    """y[x[i]] = i"""
    return _apply("InvertPermutation", [x], "T", {}, name)[0]

def is_finite(x: TensorLike, *, name: str | None = None) -> Tensor:
    """Whether x is neither NaN nor infinite."""
    return _apply("IsFinite", [x], "T", {}, name)[0]

def is_inf(x: TensorLike, *, name: str | None = None) -> Tensor:
    """Whether x is infinite."""
    return _apply("IsInf", [x], "T", {}, name)[0]

def is_nan(x: TensorLike, *, name: str | None = None) -> Tensor:
    """Whether x is NaN."""
    return _apply("IsNan", [x], "T", {}, name)[0]

def is_variable_initialized(ref: TensorLike, *, name: str | None = None) -> Tensor:
    """Whether the variable has been assigned."""
    return _apply("IsVariableInitialized", [ref], "dtype", {}, name)[0]

def iterator(*, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, container: str | bytes = '', shared_name: str | bytes = '', name: str | None = None) -> Tensor:
    """An iterator of the session's, which MakeIterator gives a dataset."""
    return _apply("Iterator", [], "", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "container": container, "shared_name": shared_name}, name)[0]

def iterator_from_string_handle(string_handle: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """The session's iterator that has this handle."""
    return _apply("IteratorFromStringHandle", [string_handle], "string", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def iterator_from_string_handle_v2(string_handle: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """The session's iterator that has this handle."""
    return _apply("IteratorFromStringHandleV2", [string_handle], "string", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def iterator_get_next(iterator: TensorLike, output_types: Sequence[DTypeLike], *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> list[Tensor]:
    """The iterator's next element. OUT_OF_RANGE once it has no more."""
    return _apply("IteratorGetNext", [iterator], "resource", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name).outputs(len(output_types))

def iterator_get_next_as_optional(iterator: TensorLike, output_types: Sequence[DTypeLike], *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """An optional with the iterator's next element, if it has one."""
    return _apply("IteratorGetNextAsOptional", [iterator], "resource", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def iterator_get_next_sync(iterator: TensorLike, output_types: Sequence[DTypeLike], *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> list[Tensor]:
    """The iterator's next element. OUT_OF_RANGE once it has no more."""
    return _apply("IteratorGetNextSync", [iterator], "resource", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name).outputs(len(output_types))

def iterator_to_string_handle(resource_handle: TensorLike, *, name: str | None = None) -> Tensor:
    """A string that can be fed to choose this iterator."""
    return _apply("IteratorToStringHandle", [resource_handle], "resource", {}, name)[0]

def iterator_v2(*, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, container: str | bytes = '', shared_name: str | bytes = '', name: str | None = None) -> Tensor:
    """An iterator of the session's, which MakeIterator gives a dataset."""
    return _apply("IteratorV2", [], "", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "container": container, "shared_name": shared_name}, name)[0]

def keyed_random_poisson(shape: TensorLike, key: TensorLike, counter: TensorLike, lam: TensorLike, dtype: DTypeLike, *, name: str | None = None) -> Tensor:
    """StatelessRandomPoisson, from a Philox key and counter."""
    return _apply("KeyedRandomPoisson", [shape, key, counter, lam], "shape_dtype uint64 uint64 Rtype", {"dtype": _attr("type", dtype)}, name)[0]

def l2_loss(t: TensorLike, *, name: str | None = None) -> Tensor:
    """Half the sum of squares."""
    return _apply("L2Loss", [t], "T", {}, name)[0]

def l2_normalize(x: TensorLike, *, axes: Sequence[int] | None = None, epsilon: float = 1e-12, name: str | None = None) -> Tensor:
    """x, scaled to length 1 along some axes. A composite op."""
    return _apply("L2Normalize", [x], "T", {"axes": axes, "epsilon": epsilon}, name)[0]

def lrn(input: TensorLike, *, depth_radius: int = 5, bias: float = 1.0, alpha: float = 1.0, beta: float = 0.5, name: str | None = None) -> Tensor:
    """input / (bias + alpha * the sum of squares over nearby channels) ^ beta"""
    return _apply("LRN", [input], "T", {"depth_radius": depth_radius, "bias": bias, "alpha": alpha, "beta": beta}, name)[0]

def lrn_grad(input_grads: TensorLike, input_image: TensorLike, output_image: TensorLike, *, depth_radius: int = 5, bias: float = 1.0, alpha: float = 1.0, beta: float = 0.5, name: str | None = None) -> Tensor:
    """The gradient of LRN."""
    return _apply("LRNGrad", [input_grads, input_image, output_image], "T T T", {"depth_radius": depth_radius, "bias": bias, "alpha": alpha, "beta": beta}, name)[0]

def lstm_block_cell(x: TensorLike, cs_prev: TensorLike, h_prev: TensorLike, w: TensorLike, wci: TensorLike, wcf: TensorLike, wco: TensorLike, b: TensorLike, *, use_peephole: bool = False, cell_clip: float = 3.0, forget_bias: float = 1.0, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
    """One step of an LSTM."""
    _node = _apply("LSTMBlockCell", [x, cs_prev, h_prev, w, wci, wcf, wco, b], "T T T T T T T T", {"use_peephole": use_peephole, "cell_clip": cell_clip, "forget_bias": forget_bias}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4], _node[5], _node[6]

def lstm_block_cell_grad(x: TensorLike, cs_prev: TensorLike, h_prev: TensorLike, w: TensorLike, wci: TensorLike, wcf: TensorLike, wco: TensorLike, b: TensorLike, i: TensorLike, cs: TensorLike, f: TensorLike, o: TensorLike, ci: TensorLike, co: TensorLike, cs_grad: TensorLike, h_grad: TensorLike, *, use_peephole: bool = False, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """The gradient of LSTMBlockCell."""
    _node = _apply("LSTMBlockCellGrad", [x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, cs_grad, h_grad], "T T T T T T T T T T T T T T T T", {"use_peephole": use_peephole}, name)
    return _node[0], _node[1], _node[2], _node[3], _node[4]

def leaky_relu(features: TensorLike, *, alpha: float = 0.2, name: str | None = None) -> Tensor:
    """The features where positive, and alpha times them elsewhere."""
    return _apply("LeakyRelu", [features], "T", {"alpha": alpha}, name)[0]

def leaky_relu_grad(gradients: TensorLike, features: TensorLike, *, alpha: float = 0.2, name: str | None = None) -> Tensor:
    """The gradient of LeakyRelu."""
    return _apply("LeakyReluGrad", [gradients, features], "T T", {"alpha": alpha}, name)[0]

def left_shift(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x << y, with y clamped to the width of the type."""
    return _apply("LeftShift", [x, y], "T T", {}, name)[0]

def legacy_parallel_interleave_dataset_v2(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], cycle_length: TensorLike, block_length: TensorLike, buffer_output_elements: TensorLike, prefetch_input_elements: TensorLike, f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset that takes turns among the datasets that `f` makes of the elements."""
    return _apply("LegacyParallelInterleaveDatasetV2", [input_dataset, other_arguments, cycle_length, block_length, buffer_output_elements, prefetch_input_elements], "variant *_ int64 int64 int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f)}, name)[0]

def less(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x < y"""
    return _apply("Less", [x, y], "T T", {}, name)[0]

def less_equal(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x <= y"""
    return _apply("LessEqual", [x, y], "T T", {}, name)[0]

def lexical_order(x: TensorLike, *, axis: int = 0, name: str | None = None) -> Tensor:
    """The positions of the slices along an axis, in ascending order of the slices."""
    return _apply("LexicalOrder", [x], "T", {"axis": axis}, name)[0]

def lgamma(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The logarithm of the magnitude of the gamma function."""
    return _apply("Lgamma", [x], "T", {}, name)[0]

def lin_space(start: TensorLike, stop: TensorLike, num: TensorLike, *, name: str | None = None) -> Tensor:
    """`num` evenly spaced numbers from `start` to `stop`. A composite op."""
    return _apply("LinSpace", [start, stop, num], "T T Tidx", {}, name)[0]

def list_diff(x: TensorLike, y: TensorLike, *, out_idx: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The elements of x that are not in y, and their positions."""
    _node = _apply("ListDiff", [x, y], "T T", {"out_idx": _attr("type", out_idx)}, name)
    return _node[0], _node[1]

def literal(like: TensorLike, value: object, *, name: str | None = None) -> Tensor:
    """`value`, in the type of the input. A composite op."""
    return _apply("Literal", [like], "T", {"value": _attr("tensor", value)}, name)[0]

def log(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The natural logarithm."""
    return _apply("Log", [x], "T", {}, name)[0]

def log1p(x: TensorLike, *, name: str | None = None) -> Tensor:
    """log(1 + x), accurate near 0."""
    return _apply("Log1p", [x], "T", {}, name)[0]

def log_matrix_determinant(input: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The determinant's sign, and the logarithm of its magnitude."""
    _node = _apply("LogMatrixDeterminant", [input], "T", {}, name)
    return _node[0], _node[1]

def log_softmax(logits: TensorLike, *, name: str | None = None) -> Tensor:
    """The logarithm of Softmax, without its underflow."""
    return _apply("LogSoftmax", [logits], "T", {}, name)[0]

def log_uniform_candidate_sampler(true_classes: TensorLike, num_true: int, num_sampled: int, range_max: int, unique: bool, *, seed: int = 0, seed2: int = 0, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """Classes drawn by Zipf's law, and how often each of them and of the true ones is expected."""
    _node = _apply("LogUniformCandidateSampler", [true_classes], "int64", {"num_true": num_true, "num_sampled": num_sampled, "range_max": range_max, "unique": unique, "seed": seed, "seed2": seed2}, name)
    return _node[0], _node[1], _node[2]

def logical_and(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x and y"""
    return _apply("LogicalAnd", [x, y], "bool bool", {}, name)[0]

def logical_not(x: TensorLike, *, name: str | None = None) -> Tensor:
    """not x"""
    return _apply("LogicalNot", [x], "bool", {}, name)[0]

def logical_or(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x or y"""
    return _apply("LogicalOr", [x, y], "bool bool", {}, name)[0]

def lookup_table_export(table_handle: TensorLike, *, Tkeys: DTypeLike | None = None, Tvalues: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Another spelling of LookupTableExportV2. A composite op."""
    _node = _apply("LookupTableExport", [table_handle], "resource", {"Tkeys": _attr("type", Tkeys), "Tvalues": _attr("type", Tvalues)}, name)
    return _node[0], _node[1]

def lookup_table_export_v2(table_handle: TensorLike, *, Tkeys: DTypeLike | None = None, Tvalues: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """All of a table's keys and values."""
    _node = _apply("LookupTableExportV2", [table_handle], "resource", {"Tkeys": _attr("type", Tkeys), "Tvalues": _attr("type", Tvalues)}, name)
    return _node[0], _node[1]

def lookup_table_find(table_handle: TensorLike, keys: TensorLike, default_value: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of LookupTableFindV2. A composite op."""
    return _apply("LookupTableFind", [table_handle, keys, default_value], "resource Tin Tout", {}, name)[0]

def lookup_table_find_v2(table_handle: TensorLike, keys: TensorLike, default_value: TensorLike, *, name: str | None = None) -> Tensor:
    """The value of each key, or the default."""
    return _apply("LookupTableFindV2", [table_handle, keys, default_value], "resource Tin Tout", {}, name)[0]

def lookup_table_import(table_handle: TensorLike, keys: TensorLike, values: TensorLike, *, name: str | None = None) -> Node:
    """Another spelling of LookupTableImportV2. A composite op."""
    return _apply("LookupTableImport", [table_handle, keys, values], "resource Tin Tout", {}, name)

def lookup_table_import_v2(table_handle: TensorLike, keys: TensorLike, values: TensorLike, *, name: str | None = None) -> Node:
    """Replaces a table's entries."""
    return _apply("LookupTableImportV2", [table_handle, keys, values], "resource Tin Tout", {}, name)

def lookup_table_insert(table_handle: TensorLike, keys: TensorLike, values: TensorLike, *, name: str | None = None) -> Node:
    """Another spelling of LookupTableInsertV2. A composite op."""
    return _apply("LookupTableInsert", [table_handle, keys, values], "resource Tin Tout", {}, name)

def lookup_table_insert_v2(table_handle: TensorLike, keys: TensorLike, values: TensorLike, *, name: str | None = None) -> Node:
    """Adds or replaces entries of a table."""
    return _apply("LookupTableInsertV2", [table_handle, keys, values], "resource Tin Tout", {}, name)

def lookup_table_remove_v2(table_handle: TensorLike, keys: TensorLike, *, name: str | None = None) -> Node:
    """Removes entries of a table."""
    return _apply("LookupTableRemoveV2", [table_handle, keys], "resource Tin", {}, name)

def lookup_table_size(table_handle: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of LookupTableSizeV2. A composite op."""
    return _apply("LookupTableSize", [table_handle], "resource", {}, name)[0]

def lookup_table_size_v2(table_handle: TensorLike, *, name: str | None = None) -> Tensor:
    """How many entries a table has."""
    return _apply("LookupTableSizeV2", [table_handle], "resource", {}, name)[0]

def loop_cond(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Marks the predicate of a loop."""
    return _apply("LoopCond", [input], "bool", {}, name)[0]

def lower_bound(sorted_inputs: TensorLike, values: TensorLike, *, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """How many elements of its sorted row are less than each value."""
    return _apply("LowerBound", [sorted_inputs, values], "T T", {"out_type": _attr("type", out_type)}, name)[0]

def lu(input: TensorLike, *, output_idx_type: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The two triangles whose product has the rows `p` of each matrix. The lower one's ones are left out."""
    _node = _apply("Lu", [input], "T", {"output_idx_type": _attr("type", output_idx_type)}, name)
    return _node[0], _node[1]

def make_iterator(dataset: TensorLike, iterator: TensorLike, *, name: str | None = None) -> Node:
    """Starts the iterator on a new pass over the dataset."""
    return _apply("MakeIterator", [dataset, iterator], "variant resource", {}, name)

def map_and_batch_dataset(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], batch_size: TensorLike, num_parallel_calls: TensorLike, drop_remainder: TensorLike, f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, preserve_cardinality: bool = False, name: str | None = None) -> Tensor:
    """A dataset of batches of what `f` makes of each element. A composite op."""
    return _apply("MapAndBatchDataset", [input_dataset, other_arguments, batch_size, num_parallel_calls, drop_remainder], "variant *_ int64 int64 bool", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f), "preserve_cardinality": preserve_cardinality}, name)[0]

def map_dataset(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, preserve_cardinality: bool = False, name: str | None = None) -> Tensor:
    """A dataset of what `f` makes of each element."""
    return _apply("MapDataset", [input_dataset, other_arguments], "variant *_", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f), "preserve_cardinality": preserve_cardinality}, name)[0]

def mat_mul(a: TensorLike, b: TensorLike, *, transpose_a: bool = False, transpose_b: bool = False, name: str | None = None) -> Tensor:
    """The product of two matrices."""
    return _apply("MatMul", [a, b], "T T", {"transpose_a": transpose_a, "transpose_b": transpose_b}, name)[0]

def matching_files(pattern: TensorLike, *, name: str | None = None) -> Tensor:
    """The sorted names that match the patterns, which may have `*`, `?` and `[...]`."""
    return _apply("MatchingFiles", [pattern], "string", {}, name)[0]

def matrix_band_part(input: TensorLike, num_lower: TensorLike, num_upper: TensorLike, *, name: str | None = None) -> Tensor:
    """Zeroes all but some diagonals. A negative count keeps a whole triangle."""
    return _apply("MatrixBandPart", [input, num_lower, num_upper], "T Tindex Tindex", {}, name)[0]

def matrix_determinant(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The determinant."""
    return _apply("MatrixDeterminant", [input], "T", {}, name)[0]

def matrix_diag(diagonal: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of MatrixDiagV3. A composite op."""
    return _apply("MatrixDiag", [diagonal], "T", {}, name)[0]

def matrix_diag_part(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of MatrixDiagPartV3. A composite op."""
    return _apply("MatrixDiagPart", [input], "T", {}, name)[0]

def matrix_diag_part_v2(input: TensorLike, k: TensorLike, padding_value: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of MatrixDiagPartV3. A composite op."""
    return _apply("MatrixDiagPartV2", [input, k, padding_value], "T int32 T", {}, name)[0]

def matrix_diag_part_v3(input: TensorLike, k: TensorLike, padding_value: TensorLike, *, align: str | bytes = 'RIGHT_LEFT', name: str | None = None) -> Tensor:
    """Diagonals of matrices."""
    return _apply("MatrixDiagPartV3", [input, k, padding_value], "T int32 T", {"align": align}, name)[0]

def matrix_diag_v2(diagonal: TensorLike, k: TensorLike, num_rows: TensorLike, num_cols: TensorLike, padding_value: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of MatrixDiagV3. A composite op."""
    return _apply("MatrixDiagV2", [diagonal, k, num_rows, num_cols, padding_value], "T int32 int32 int32 T", {}, name)[0]

def matrix_diag_v3(diagonal: TensorLike, k: TensorLike, num_rows: TensorLike, num_cols: TensorLike, padding_value: TensorLike, *, align: str | bytes = 'RIGHT_LEFT', name: str | None = None) -> Tensor:
    """Matrices with the given diagonals."""
    return _apply("MatrixDiagV3", [diagonal, k, num_rows, num_cols, padding_value], "T int32 int32 int32 T", {"align": align}, name)[0]

def matrix_inverse(input: TensorLike, *, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse, or with `adjoint` its transpose."""
    return _apply("MatrixInverse", [input], "T", {"adjoint": adjoint}, name)[0]

def matrix_set_diag(input: TensorLike, diagonal: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of MatrixSetDiagV3. A composite op."""
    return _apply("MatrixSetDiag", [input, diagonal], "T T", {}, name)[0]

def matrix_set_diag_v2(input: TensorLike, diagonal: TensorLike, k: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of MatrixSetDiagV3. A composite op."""
    return _apply("MatrixSetDiagV2", [input, diagonal, k], "T T int32", {}, name)[0]

def matrix_set_diag_v3(input: TensorLike, diagonal: TensorLike, k: TensorLike, *, align: str | bytes = 'RIGHT_LEFT', name: str | None = None) -> Tensor:
    """Matrices with some diagonals replaced."""
    return _apply("MatrixSetDiagV3", [input, diagonal, k], "T T int32", {"align": align}, name)[0]

def matrix_solve(matrix: TensorLike, rhs: TensorLike, *, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The x for which matrix * x = rhs."""
    return _apply("MatrixSolve", [matrix, rhs], "T T", {"adjoint": adjoint}, name)[0]

def matrix_triangular_solve(matrix: TensorLike, rhs: TensorLike, *, lower: bool = True, adjoint: bool = False, name: str | None = None) -> Tensor:
    """MatrixSolve, reading only one triangle of the matrix."""
    return _apply("MatrixTriangularSolve", [matrix, rhs], "T T", {"lower": lower, "adjoint": adjoint}, name)[0]

def max(input: TensorLike, reduction_indices: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> Tensor:
    """The maximum along some axes."""
    return _apply("Max", [input, reduction_indices], "T Tidx", {"keep_dims": keep_dims}, name)[0]

def max_intra_op_parallelism_dataset(input_dataset: TensorLike, max_intra_op_parallelism: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """The same dataset."""
    return _apply("MaxIntraOpParallelismDataset", [input_dataset, max_intra_op_parallelism], "variant int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def max_pool(input: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, explicit_paddings: Sequence[int] | None = None, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """The maximum of each window."""
    return _apply("MaxPool", [input], "T", {"ksize": ksize, "strides": strides, "padding": padding, "explicit_paddings": explicit_paddings, "data_format": data_format}, name)[0]

def max_pool3d(input: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, data_format: str | bytes = 'NDHWC', name: str | None = None) -> Tensor:
    """The maximum of each window."""
    return _apply("MaxPool3D", [input], "T", {"ksize": ksize, "strides": strides, "padding": padding, "data_format": data_format}, name)[0]

def max_pool3d_grad(orig_input: TensorLike, orig_output: TensorLike, grad: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, data_format: str | bytes = 'NDHWC', name: str | None = None) -> Tensor:
    """The gradient of MaxPool3D, which goes to each window's first maximum."""
    return _apply("MaxPool3DGrad", [orig_input, orig_output, grad], "TInput TInput T", {"ksize": ksize, "strides": strides, "padding": padding, "data_format": data_format}, name)[0]

def max_pool3d_grad_grad(orig_input: TensorLike, orig_output: TensorLike, grad: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, data_format: str | bytes = 'NDHWC', name: str | None = None) -> Tensor:
    """The gradient of MaxPool3DGrad."""
    return _apply("MaxPool3DGradGrad", [orig_input, orig_output, grad], "T T T", {"ksize": ksize, "strides": strides, "padding": padding, "data_format": data_format}, name)[0]

def max_pool_grad(orig_input: TensorLike, orig_output: TensorLike, grad: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, explicit_paddings: Sequence[int] | None = None, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """The gradient of MaxPool, which goes to each window's first maximum."""
    return _apply("MaxPoolGrad", [orig_input, orig_output, grad], "T T T", {"ksize": ksize, "strides": strides, "padding": padding, "explicit_paddings": explicit_paddings, "data_format": data_format}, name)[0]

def max_pool_grad_grad(orig_input: TensorLike, orig_output: TensorLike, grad: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, explicit_paddings: Sequence[int] | None = None, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """The gradient of MaxPoolGrad."""
    return _apply("MaxPoolGradGrad", [orig_input, orig_output, grad], "T T T", {"ksize": ksize, "strides": strides, "padding": padding, "explicit_paddings": explicit_paddings, "data_format": data_format}, name)[0]

def max_pool_grad_grad_v2(orig_input: TensorLike, orig_output: TensorLike, grad: TensorLike, ksize: TensorLike, strides: TensorLike, padding: str | bytes, *, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """The gradient of MaxPoolGrad."""
    return _apply("MaxPoolGradGradV2", [orig_input, orig_output, grad, ksize, strides], "T T T int32 int32", {"padding": padding, "data_format": data_format}, name)[0]

def max_pool_grad_v2(orig_input: TensorLike, orig_output: TensorLike, grad: TensorLike, ksize: TensorLike, strides: TensorLike, padding: str | bytes, *, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """The gradient of MaxPool, which goes to each window's first maximum."""
    return _apply("MaxPoolGradV2", [orig_input, orig_output, grad, ksize, strides], "T T T int32 int32", {"padding": padding, "data_format": data_format}, name)[0]

def max_pool_grad_with_argmax(input: TensorLike, grad: TensorLike, argmax: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, include_batch_in_index: bool = False, name: str | None = None) -> Tensor:
    """The gradient of MaxPoolWithArgmax."""
    return _apply("MaxPoolGradWithArgmax", [input, grad, argmax], "T T Targmax", {"ksize": ksize, "strides": strides, "padding": padding, "include_batch_in_index": include_batch_in_index}, name)[0]

def max_pool_v2(input: TensorLike, ksize: TensorLike, strides: TensorLike, padding: str | bytes, *, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """The maximum of each window."""
    return _apply("MaxPoolV2", [input, ksize, strides], "T int32 int32", {"padding": padding, "data_format": data_format}, name)[0]

def max_pool_with_argmax(input: TensorLike, ksize: Sequence[int], strides: Sequence[int], padding: str | bytes, *, Targmax: DTypeLike | None = None, include_batch_in_index: bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
    """MaxPool, and the flat position of each maximum."""
    _node = _apply("MaxPoolWithArgmax", [input], "T", {"ksize": ksize, "strides": strides, "padding": padding, "Targmax": _attr("type", Targmax), "include_batch_in_index": include_batch_in_index}, name)
    return _node[0], _node[1]

def maximum(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """The larger of x and y, or NaN if either is."""
    return _apply("Maximum", [x, y], "T T", {}, name)[0]

def mean(input: TensorLike, reduction_indices: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> Tensor:
    """The mean along some axes."""
    return _apply("Mean", [input, reduction_indices], "T Tidx", {"keep_dims": keep_dims}, name)[0]

def merge(inputs: Sequence[TensorLike], *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The first input that is not dead, and its number."""
    _node = _apply("Merge", [inputs], "*T", {}, name)
    return _node[0], _node[1]

def merge_summary(inputs: Sequence[TensorLike], *, name: str | None = None) -> Tensor:
    """One Summary with the values of all."""
    return _apply("MergeSummary", [inputs], "*string", {}, name)[0]

def merge_v2_checkpoints(checkpoint_prefixes: TensorLike, destination_prefix: TensorLike, *, delete_old_dirs: bool = True, allow_missing_files: bool = False, name: str | None = None) -> Node:
    """Joins checkpoints into one that has a shard for each."""
    return _apply("MergeV2Checkpoints", [checkpoint_prefixes, destination_prefix], "string string", {"delete_old_dirs": delete_old_dirs, "allow_missing_files": allow_missing_files}, name)

def mfcc(spectrogram: TensorLike, sample_rate: TensorLike, *, upper_frequency_limit: float = 4000.0, lower_frequency_limit: float = 20.0, filterbank_channel_count: int = 40, dct_coefficient_count: int = 13, name: str | None = None) -> Tensor:
    """The mel-frequency cepstral coefficients of a squared spectrogram."""
    return _apply("Mfcc", [spectrogram, sample_rate], "float32 int32", {"upper_frequency_limit": upper_frequency_limit, "lower_frequency_limit": lower_frequency_limit, "filterbank_channel_count": filterbank_channel_count, "dct_coefficient_count": dct_coefficient_count}, name)[0]

def min(input: TensorLike, reduction_indices: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> Tensor:
    """The minimum along some axes."""
    return _apply("Min", [input, reduction_indices], "T Tidx", {"keep_dims": keep_dims}, name)[0]

def minimum(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """The smaller of x and y, or NaN if either is."""
    return _apply("Minimum", [x, y], "T T", {}, name)[0]

def mirror_pad(input: TensorLike, paddings: TensorLike, mode: str | bytes, *, name: str | None = None) -> Tensor:
    """Pads with the tensor's mirror image, which under REFLECT leaves out the edge."""
    return _apply("MirrorPad", [input, paddings], "T Tpaddings", {"mode": mode}, name)[0]

def mirror_pad_grad(input: TensorLike, paddings: TensorLike, mode: str | bytes, *, name: str | None = None) -> Tensor:
    """The gradient of MirrorPad."""
    return _apply("MirrorPadGrad", [input, paddings], "T Tpaddings", {"mode": mode}, name)[0]

def mod(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """The remainder of TruncateDiv, which has the sign of x."""
    return _apply("Mod", [x, y], "T T", {}, name)[0]

def model_dataset(input_dataset: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """The same dataset."""
    return _apply("ModelDataset", [input_dataset], "variant", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def mul(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x * y"""
    return _apply("Mul", [x, y], "T T", {}, name)[0]

def mul_no_nan(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x * y, or 0 where y is 0."""
    return _apply("MulNoNan", [x, y], "T T", {}, name)[0]

def multinomial(logits: TensorLike, num_samples: TensorLike, *, seed: int = 0, seed2: int = 0, output_dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """For each row, classes drawn with the softmax of its logits."""
    return _apply("Multinomial", [logits, num_samples], "T int32", {"seed": seed, "seed2": seed2, "output_dtype": _attr("type", output_dtype)}, name)[0]

def murmur_hash3(x: TensorLike, *, salt: int = 0, name: str | None = None) -> Tensor:
    """The 32-bit MurmurHash3 of each element's bytes, with `salt` as its seed."""
    return _apply("MurmurHash3", [x], "T", {"salt": salt}, name)[0]

def mutable_hash_table(key_dtype: DTypeLike, value_dtype: DTypeLike, *, container: str | bytes = '', shared_name: str | bytes = '', use_node_name_sharing: bool = False, name: str | None = None) -> Tensor:
    """Another spelling of MutableHashTableV2. A composite op."""
    return _apply("MutableHashTable", [], "", {"container": container, "shared_name": shared_name, "use_node_name_sharing": use_node_name_sharing, "key_dtype": _attr("type", key_dtype), "value_dtype": _attr("type", value_dtype)}, name)[0]

def mutable_hash_table_of_tensors(key_dtype: DTypeLike, value_dtype: DTypeLike, *, container: str | bytes = '', shared_name: str | bytes = '', use_node_name_sharing: bool = False, value_shape: Shape = None, name: str | None = None) -> Tensor:
    """Another spelling of MutableHashTableOfTensorsV2. A composite op."""
    return _apply("MutableHashTableOfTensors", [], "", {"container": container, "shared_name": shared_name, "use_node_name_sharing": use_node_name_sharing, "key_dtype": _attr("type", key_dtype), "value_dtype": _attr("type", value_dtype), "value_shape": _attr("shape", value_shape)}, name)[0]

def mutable_hash_table_of_tensors_v2(key_dtype: DTypeLike, value_dtype: DTypeLike, *, container: str | bytes = '', shared_name: str | bytes = '', use_node_name_sharing: bool = False, value_shape: Shape = None, name: str | None = None) -> Tensor:
    """A handle to a lookup table that can change, whose values have a shape."""
    return _apply("MutableHashTableOfTensorsV2", [], "", {"container": container, "shared_name": shared_name, "use_node_name_sharing": use_node_name_sharing, "key_dtype": _attr("type", key_dtype), "value_dtype": _attr("type", value_dtype), "value_shape": _attr("shape", value_shape)}, name)[0]

def mutable_hash_table_v2(key_dtype: DTypeLike, value_dtype: DTypeLike, *, container: str | bytes = '', shared_name: str | bytes = '', use_node_name_sharing: bool = False, name: str | None = None) -> Tensor:
    """A handle to a lookup table that can change."""
    return _apply("MutableHashTableV2", [], "", {"container": container, "shared_name": shared_name, "use_node_name_sharing": use_node_name_sharing, "key_dtype": _attr("type", key_dtype), "value_dtype": _attr("type", value_dtype)}, name)[0]

def ndtri(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The quantile function of the standard normal distribution."""
    return _apply("Ndtri", [x], "T", {}, name)[0]

def nearest_neighbors(points: TensorLike, centers: TensorLike, k: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The `k` centres nearest to each point, and their squared distances. A composite op."""
    _node = _apply("NearestNeighbors", [points, centers, k], "float32 float32 int64", {}, name)
    return _node[0], _node[1]

def neg(x: TensorLike, *, name: str | None = None) -> Tensor:
    """-x"""
    return _apply("Neg", [x], "T", {}, name)[0]

def next_iteration(data: TensorLike, *, name: str | None = None) -> Tensor:
    """Passes a value to a Merge in the loop's next iteration."""
    return _apply("NextIteration", [data], "T", {}, name)[0]

def no_op(*, name: str | None = None) -> Node:
    """Nothing. It groups the nodes that are its control inputs."""
    return _apply("NoOp", [], "", {}, name)

def non_max_suppression(boxes: TensorLike, scores: TensorLike, max_output_size: TensorLike, *, iou_threshold: float = 0.5, name: str | None = None) -> Tensor:
    """The positions of the boxes that no better one overlaps too much, best first."""
    return _apply("NonMaxSuppression", [boxes, scores, max_output_size], "float32 float32 int32", {"iou_threshold": iou_threshold}, name)[0]

def non_max_suppression_by_class(boxes: TensorLike, scores: TensorLike, max_output_size: TensorLike, iou_threshold: TensorLike, score_threshold: TensorLike, *, center_point_box: bool = False, name: str | None = None) -> Tensor:
    """The image, class and position of each box that no better one of its class overlaps."""
    return _apply("NonMaxSuppressionByClass", [boxes, scores, max_output_size, iou_threshold, score_threshold], "float32 float32 int64 float32 float32", {"center_point_box": center_point_box}, name)[0]

def non_max_suppression_v2(boxes: TensorLike, scores: TensorLike, max_output_size: TensorLike, iou_threshold: TensorLike, *, name: str | None = None) -> Tensor:
    """The positions of the boxes that no better one overlaps too much, best first."""
    return _apply("NonMaxSuppressionV2", [boxes, scores, max_output_size, iou_threshold], "T T int32 T_threshold", {}, name)[0]

def non_max_suppression_v3(boxes: TensorLike, scores: TensorLike, max_output_size: TensorLike, iou_threshold: TensorLike, score_threshold: TensorLike, *, name: str | None = None) -> Tensor:
    """The positions of the boxes that no better one overlaps too much, best first."""
    return _apply("NonMaxSuppressionV3", [boxes, scores, max_output_size, iou_threshold, score_threshold], "T T int32 T_threshold T_threshold", {}, name)[0]

def non_max_suppression_v4(boxes: TensorLike, scores: TensorLike, max_output_size: TensorLike, iou_threshold: TensorLike, score_threshold: TensorLike, *, pad_to_max_output_size: bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The positions of the boxes that no better one overlaps too much, best first."""
    _node = _apply("NonMaxSuppressionV4", [boxes, scores, max_output_size, iou_threshold, score_threshold], "T T int32 T_threshold T_threshold", {"pad_to_max_output_size": pad_to_max_output_size}, name)
    return _node[0], _node[1]

def non_max_suppression_v5(boxes: TensorLike, scores: TensorLike, max_output_size: TensorLike, iou_threshold: TensorLike, score_threshold: TensorLike, soft_nms_sigma: TensorLike, *, pad_to_max_output_size: bool = False, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The positions of the boxes that no better one overlaps too much, best first."""
    _node = _apply("NonMaxSuppressionV5", [boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma], "T T int32 T T T", {"pad_to_max_output_size": pad_to_max_output_size}, name)
    return _node[0], _node[1], _node[2]

def non_max_suppression_with_overlaps(overlaps: TensorLike, scores: TensorLike, max_output_size: TensorLike, overlap_threshold: TensorLike, score_threshold: TensorLike, *, name: str | None = None) -> Tensor:
    """The positions of the boxes that no better one overlaps too much, best first."""
    return _apply("NonMaxSuppressionWithOverlaps", [overlaps, scores, max_output_size, overlap_threshold, score_threshold], "float32 float32 int32 float32 float32", {}, name)[0]

def normalize_strings(input: TensorLike, *, change_case: str | bytes = 'none', stop_words: Sequence[str | bytes] | None = None, case_sensitive: bool = False, turkic: bool = False, name: str | None = None) -> Tensor:
    """The strings that are no stop words, in another case, or else one empty string."""
    return _apply("NormalizeStrings", [input], "string", {"change_case": change_case, "stop_words": _attr("list(string)", stop_words), "case_sensitive": case_sensitive, "turkic": turkic}, name)[0]

def not_equal(x: TensorLike, y: TensorLike, *, incompatible_shape_error: bool = True, name: str | None = None) -> Tensor:
    """x != y"""
    return _apply("NotEqual", [x, y], "T T", {"incompatible_shape_error": incompatible_shape_error}, name)[0]

def nth_element(input: TensorLike, n: TensorLike, *, reverse: bool = False, name: str | None = None) -> Tensor:
    """The element that sorting would put at place `n` of the last axis. A composite op."""
    return _apply("NthElement", [input, n], "T int32", {"reverse": reverse}, name)[0]

def one_hot(indices: TensorLike, depth: TensorLike, on_value: TensorLike, off_value: TensorLike, *, axis: int = -1, name: str | None = None) -> Tensor:
    """on_value at each index along a new axis, and off_value elsewhere."""
    return _apply("OneHot", [indices, depth, on_value, off_value], "TI int32 T T", {"axis": axis}, name)[0]

def one_shot_iterator(dataset_factory: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, container: str | bytes = '', shared_name: str | bytes = '', name: str | None = None) -> Tensor:
    """An iterator of the session's, which makes one pass over the factory's dataset."""
    return _apply("OneShotIterator", [], "", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "container": container, "shared_name": shared_name, "dataset_factory": _attr("func", dataset_factory)}, name)[0]

def ones_like(x: TensorLike, *, name: str | None = None) -> Tensor:
    """Ones of the type and shape of x."""
    return _apply("OnesLike", [x], "T", {}, name)[0]

def optimize_dataset(input_dataset: TensorLike, optimizations: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """The same dataset."""
    return _apply("OptimizeDataset", [input_dataset, optimizations], "variant string", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def optimize_dataset_v2(input_dataset: TensorLike, optimizations_enabled: TensorLike, optimizations_disabled: TensorLike, optimizations_default: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """The same dataset."""
    return _apply("OptimizeDatasetV2", [input_dataset, optimizations_enabled, optimizations_disabled, optimizations_default], "variant string string string", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def optional_from_value(components: Sequence[TensorLike], *, name: str | None = None) -> Tensor:
    """An optional that holds its inputs."""
    return _apply("OptionalFromValue", [components], "*_", {}, name)[0]

def optional_get_value(optional: TensorLike, output_types: Sequence[DTypeLike], *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> list[Tensor]:
    """What an optional holds."""
    return _apply("OptionalGetValue", [optional], "variant", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name).outputs(len(output_types))

def optional_has_value(optional: TensorLike, *, name: str | None = None) -> Tensor:
    """Whether an optional holds anything."""
    return _apply("OptionalHasValue", [optional], "variant", {}, name)[0]

def optional_none(*, name: str | None = None) -> Tensor:
    """An optional with no value."""
    return _apply("OptionalNone", [], "", {}, name)[0]

def options_dataset(input_dataset: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, serialized_options: str | bytes = '', name: str | None = None) -> Tensor:
    """The same dataset."""
    return _apply("OptionsDataset", [input_dataset], "variant", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "serialized_options": serialized_options}, name)[0]

def pack(values: Sequence[TensorLike], *, axis: int = 0, name: str | None = None) -> Tensor:
    """Stacks tensors of one shape along a new axis."""
    return _apply("Pack", [values], "*T", {"axis": axis}, name)[0]

def pad(input: TensorLike, paddings: TensorLike, *, name: str | None = None) -> Tensor:
    """Adds paddings[i] zeros before and after dimension i."""
    return _apply("Pad", [input, paddings], "T Tpaddings", {}, name)[0]

def pad_v2(input: TensorLike, paddings: TensorLike, constant_values: TensorLike, *, name: str | None = None) -> Tensor:
    """Pad, with a value other than zero."""
    return _apply("PadV2", [input, paddings, constant_values], "T Tpaddings T", {}, name)[0]

def padded_batch_dataset(input_dataset: TensorLike, batch_size: TensorLike, padded_shapes: Sequence[TensorLike], padding_values: Sequence[TensorLike], *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of batches of padded elements. A size of -1 is the batch's greatest."""
    return _apply("PaddedBatchDataset", [input_dataset, batch_size, padded_shapes, padding_values], "variant int64 *int64 *_", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "N": len(padded_shapes), "Toutput_types": _open_types(len(padding_values))}, name)[0]

def padded_batch_dataset_v2(input_dataset: TensorLike, batch_size: TensorLike, padded_shapes: Sequence[TensorLike], padding_values: Sequence[TensorLike], drop_remainder: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of batches of padded elements. A size of -1 is the batch's greatest."""
    return _apply("PaddedBatchDatasetV2", [input_dataset, batch_size, padded_shapes, padding_values, drop_remainder], "variant int64 *int64 *_ bool", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "N": len(padded_shapes), "Toutput_types": _open_types(len(padding_values))}, name)[0]

def pairwise_coupling(pairs: TensorLike, classes: int, *, name: str | None = None) -> Tensor:
    """Each class's probability, from those that class i beats class j, for all i < j."""
    return _apply("PairwiseCoupling", [pairs], "float32", {"classes": classes}, name)[0]

def parallel_batch_dataset(input_dataset: TensorLike, batch_size: TensorLike, num_parallel_calls: TensorLike, drop_remainder: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of batches of `batch_size` elements, of which the last may have fewer."""
    return _apply("ParallelBatchDataset", [input_dataset, batch_size, num_parallel_calls, drop_remainder], "variant int64 int64 bool", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def parallel_concat(values: Sequence[TensorLike], *, name: str | None = None) -> Tensor:
    """Another spelling of ConcatV2. A composite op."""
    return _apply("ParallelConcat", [values], "*T", {}, name)[0]

def parallel_dynamic_stitch(indices: Sequence[TensorLike], data: Sequence[TensorLike], *, name: str | None = None) -> Tensor:
    """merged[indices[n][i]] = data[n][i], and zeros elsewhere."""
    return _apply("ParallelDynamicStitch", [indices, data], "*int32 *T", {}, name)[0]

def parallel_interleave_dataset(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], cycle_length: TensorLike, block_length: TensorLike, sloppy: TensorLike, buffer_output_elements: TensorLike, prefetch_input_elements: TensorLike, f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset that takes turns among the datasets that `f` makes of the elements."""
    return _apply("ParallelInterleaveDataset", [input_dataset, other_arguments, cycle_length, block_length, sloppy, buffer_output_elements, prefetch_input_elements], "variant *_ int64 int64 bool int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f)}, name)[0]

def parallel_interleave_dataset_v2(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], cycle_length: TensorLike, block_length: TensorLike, num_parallel_calls: TensorLike, f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset that takes turns among the datasets that `f` makes of the elements."""
    return _apply("ParallelInterleaveDatasetV2", [input_dataset, other_arguments, cycle_length, block_length, num_parallel_calls], "variant *_ int64 int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f)}, name)[0]

def parallel_interleave_dataset_v3(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], cycle_length: TensorLike, block_length: TensorLike, num_parallel_calls: TensorLike, f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset that takes turns among the datasets that `f` makes of the elements."""
    return _apply("ParallelInterleaveDatasetV3", [input_dataset, other_arguments, cycle_length, block_length, num_parallel_calls], "variant *_ int64 int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f)}, name)[0]

def parallel_interleave_dataset_v4(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], cycle_length: TensorLike, block_length: TensorLike, buffer_output_elements: TensorLike, prefetch_input_elements: TensorLike, num_parallel_calls: TensorLike, f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset that takes turns among the datasets that `f` makes of the elements."""
    return _apply("ParallelInterleaveDatasetV4", [input_dataset, other_arguments, cycle_length, block_length, buffer_output_elements, prefetch_input_elements, num_parallel_calls], "variant *_ int64 int64 int64 int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f)}, name)[0]

def parallel_map_dataset(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], num_parallel_calls: TensorLike, f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, preserve_cardinality: bool = False, name: str | None = None) -> Tensor:
    """A dataset of what `f` makes of each element."""
    return _apply("ParallelMapDataset", [input_dataset, other_arguments, num_parallel_calls], "variant *_ int32", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f), "preserve_cardinality": preserve_cardinality}, name)[0]

def parallel_map_dataset_v2(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], num_parallel_calls: TensorLike, f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, preserve_cardinality: bool = False, name: str | None = None) -> Tensor:
    """A dataset of what `f` makes of each element."""
    return _apply("ParallelMapDatasetV2", [input_dataset, other_arguments, num_parallel_calls], "variant *_ int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f), "preserve_cardinality": preserve_cardinality}, name)[0]

def parse_example(serialized: TensorLike, names: TensorLike, sparse_keys: Sequence[TensorLike], dense_keys: Sequence[TensorLike], dense_defaults: Sequence[TensorLike], sparse_types: Sequence[DTypeLike], dense_shapes: Sequence[Shape], *, name: str | None = None) -> Node:
    """Dense or sparse tensors from the features of serialized tf.Examples."""
    return _apply("ParseExample", [serialized, names, sparse_keys, dense_keys, dense_defaults], "string string *string *string *_", {"sparse_types": _attr("list(type)", sparse_types), "dense_shapes": _attr("list(shape)", dense_shapes), "Nsparse": len(sparse_keys), "Ndense": len(dense_keys), "Tdense": _open_types(len(dense_defaults))}, name)

def parse_example_dataset(input_dataset: TensorLike, num_parallel_calls: TensorLike, dense_defaults: Sequence[TensorLike], *, dense_shapes: Sequence[Shape] | None = None, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, sparse_keys: Sequence[str | bytes] | None = None, dense_keys: Sequence[str | bytes] | None = None, ragged_keys: Sequence[str | bytes] | None = None, sparse_types: Sequence[DTypeLike] | None = None, ragged_value_types: Sequence[DTypeLike] | None = None, ragged_split_types: Sequence[DTypeLike] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the features of serialized tf.Examples, in order of key. A composite op."""
    return _apply("ParseExampleDataset", [input_dataset, num_parallel_calls, dense_defaults], "variant int64 *_", {"dense_shapes": _attr("list(shape)", dense_shapes), "output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "sparse_keys": _attr("list(string)", sparse_keys), "dense_keys": _attr("list(string)", dense_keys), "ragged_keys": _attr("list(string)", ragged_keys), "sparse_types": _attr("list(type)", sparse_types), "ragged_value_types": _attr("list(type)", ragged_value_types), "ragged_split_types": _attr("list(type)", ragged_split_types)}, name)[0]

def parse_example_dataset_v2(input_dataset: TensorLike, num_parallel_calls: TensorLike, dense_defaults: Sequence[TensorLike], *, dense_shapes: Sequence[Shape] | None = None, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, sparse_keys: Sequence[str | bytes] | None = None, dense_keys: Sequence[str | bytes] | None = None, ragged_keys: Sequence[str | bytes] | None = None, sparse_types: Sequence[DTypeLike] | None = None, ragged_value_types: Sequence[DTypeLike] | None = None, ragged_split_types: Sequence[DTypeLike] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the features of serialized tf.Examples, in order of key. A composite op."""
    return _apply("ParseExampleDatasetV2", [input_dataset, num_parallel_calls, dense_defaults], "variant int64 *_", {"dense_shapes": _attr("list(shape)", dense_shapes), "output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "sparse_keys": _attr("list(string)", sparse_keys), "dense_keys": _attr("list(string)", dense_keys), "ragged_keys": _attr("list(string)", ragged_keys), "sparse_types": _attr("list(type)", sparse_types), "ragged_value_types": _attr("list(type)", ragged_value_types), "ragged_split_types": _attr("list(type)", ragged_split_types)}, name)[0]

def parse_example_v2(serialized: TensorLike, names: TensorLike, sparse_keys: TensorLike, dense_keys: TensorLike, ragged_keys: TensorLike, dense_defaults: Sequence[TensorLike], sparse_types: Sequence[DTypeLike], dense_shapes: Sequence[Shape], num_sparse: int, ragged_value_types: Sequence[DTypeLike], ragged_split_types: Sequence[DTypeLike], *, name: str | None = None) -> Node:
    """Dense, sparse or ragged tensors from the features of serialized tf.Examples."""
    return _apply("ParseExampleV2", [serialized, names, sparse_keys, dense_keys, ragged_keys, dense_defaults], "string string string string string *_", {"sparse_types": _attr("list(type)", sparse_types), "dense_shapes": _attr("list(shape)", dense_shapes), "num_sparse": num_sparse, "ragged_value_types": _attr("list(type)", ragged_value_types), "ragged_split_types": _attr("list(type)", ragged_split_types)}, name)

def parse_sequence_example(serialized: TensorLike, debug_name: TensorLike, context_dense_defaults: Sequence[TensorLike], feature_list_dense_missing_assumed_empty: Sequence[str | bytes], context_sparse_keys: Sequence[str | bytes], context_dense_keys: Sequence[str | bytes], feature_list_sparse_keys: Sequence[str | bytes], feature_list_dense_keys: Sequence[str | bytes], *, Ncontext_sparse: int = 0, Nfeature_list_sparse: int = 0, Nfeature_list_dense: int = 0, context_sparse_types: Sequence[DTypeLike] | None = None, feature_list_sparse_types: Sequence[DTypeLike] | None = None, feature_list_dense_types: Sequence[DTypeLike] | None = None, context_dense_shapes: Sequence[Shape] | None = None, feature_list_dense_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Node:
    """Tensors from the context and the feature lists of serialized tf.SequenceExamples."""
    return _apply("ParseSequenceExample", [serialized, debug_name, context_dense_defaults], "string string *_", {"Ncontext_sparse": Ncontext_sparse, "Nfeature_list_sparse": Nfeature_list_sparse, "Nfeature_list_dense": Nfeature_list_dense, "context_sparse_types": _attr("list(type)", context_sparse_types), "feature_list_sparse_types": _attr("list(type)", feature_list_sparse_types), "feature_list_dense_types": _attr("list(type)", feature_list_dense_types), "context_dense_shapes": _attr("list(shape)", context_dense_shapes), "feature_list_dense_shapes": _attr("list(shape)", feature_list_dense_shapes), "feature_list_dense_missing_assumed_empty": _attr("list(string)", feature_list_dense_missing_assumed_empty), "context_sparse_keys": _attr("list(string)", context_sparse_keys), "context_dense_keys": _attr("list(string)", context_dense_keys), "feature_list_sparse_keys": _attr("list(string)", feature_list_sparse_keys), "feature_list_dense_keys": _attr("list(string)", feature_list_dense_keys)}, name)

def parse_sequence_example_v2(serialized: TensorLike, debug_name: TensorLike, context_sparse_keys: TensorLike, context_dense_keys: TensorLike, context_ragged_keys: TensorLike, feature_list_sparse_keys: TensorLike, feature_list_dense_keys: TensorLike, feature_list_ragged_keys: TensorLike, feature_list_dense_missing_assumed_empty: TensorLike, context_dense_defaults: Sequence[TensorLike], *, Ncontext_sparse: int = 0, Nfeature_list_sparse: int = 0, Nfeature_list_dense: int = 0, context_sparse_types: Sequence[DTypeLike] | None = None, feature_list_sparse_types: Sequence[DTypeLike] | None = None, feature_list_dense_types: Sequence[DTypeLike] | None = None, context_dense_shapes: Sequence[Shape] | None = None, feature_list_dense_shapes: Sequence[Shape] | None = None, context_ragged_value_types: Sequence[DTypeLike] | None = None, feature_list_ragged_value_types: Sequence[DTypeLike] | None = None, context_ragged_split_types: Sequence[DTypeLike] | None = None, feature_list_ragged_split_types: Sequence[DTypeLike] | None = None, name: str | None = None) -> Node:
    """Tensors from the context and the feature lists of serialized tf.SequenceExamples."""
    return _apply("ParseSequenceExampleV2", [serialized, debug_name, context_sparse_keys, context_dense_keys, context_ragged_keys, feature_list_sparse_keys, feature_list_dense_keys, feature_list_ragged_keys, feature_list_dense_missing_assumed_empty, context_dense_defaults], "string string string string string string string string bool *_", {"Ncontext_sparse": Ncontext_sparse, "Nfeature_list_sparse": Nfeature_list_sparse, "Nfeature_list_dense": Nfeature_list_dense, "context_sparse_types": _attr("list(type)", context_sparse_types), "feature_list_sparse_types": _attr("list(type)", feature_list_sparse_types), "feature_list_dense_types": _attr("list(type)", feature_list_dense_types), "context_dense_shapes": _attr("list(shape)", context_dense_shapes), "feature_list_dense_shapes": _attr("list(shape)", feature_list_dense_shapes), "context_ragged_value_types": _attr("list(type)", context_ragged_value_types), "feature_list_ragged_value_types": _attr("list(type)", feature_list_ragged_value_types), "context_ragged_split_types": _attr("list(type)", context_ragged_split_types), "feature_list_ragged_split_types": _attr("list(type)", feature_list_ragged_split_types)}, name)

def parse_single_example(serialized: TensorLike, dense_defaults: Sequence[TensorLike], sparse_types: Sequence[DTypeLike], dense_shapes: Sequence[Shape], sparse_keys: Sequence[str | bytes], dense_keys: Sequence[str | bytes], num_sparse: int, *, name: str | None = None) -> Node:
    """Dense or sparse tensors from the features of one serialized tf.Example."""
    return _apply("ParseSingleExample", [serialized, dense_defaults], "string *_", {"sparse_types": _attr("list(type)", sparse_types), "dense_shapes": _attr("list(shape)", dense_shapes), "sparse_keys": _attr("list(string)", sparse_keys), "dense_keys": _attr("list(string)", dense_keys), "num_sparse": num_sparse}, name)

def parse_single_sequence_example(serialized: TensorLike, feature_list_dense_missing_assumed_empty: TensorLike, context_sparse_keys: Sequence[TensorLike], context_dense_keys: Sequence[TensorLike], feature_list_sparse_keys: Sequence[TensorLike], feature_list_dense_keys: Sequence[TensorLike], context_dense_defaults: Sequence[TensorLike], debug_name: TensorLike, *, context_sparse_types: Sequence[DTypeLike] | None = None, feature_list_sparse_types: Sequence[DTypeLike] | None = None, feature_list_dense_types: Sequence[DTypeLike] | None = None, context_dense_shapes: Sequence[Shape] | None = None, feature_list_dense_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Node:
    """Tensors from the context and the feature lists of serialized tf.SequenceExamples."""
    return _apply("ParseSingleSequenceExample", [serialized, feature_list_dense_missing_assumed_empty, context_sparse_keys, context_dense_keys, feature_list_sparse_keys, feature_list_dense_keys, context_dense_defaults, debug_name], "string string *string *string *string *string *_ string", {"context_sparse_types": _attr("list(type)", context_sparse_types), "feature_list_sparse_types": _attr("list(type)", feature_list_sparse_types), "feature_list_dense_types": _attr("list(type)", feature_list_dense_types), "context_dense_shapes": _attr("list(shape)", context_dense_shapes), "feature_list_dense_shapes": _attr("list(shape)", feature_list_dense_shapes), "Ncontext_sparse": len(context_sparse_keys), "Ncontext_dense": len(context_dense_keys), "Nfeature_list_sparse": len(feature_list_sparse_keys), "Nfeature_list_dense": len(feature_list_dense_keys), "Tcontext_dense": _open_types(len(context_dense_defaults))}, name)

def parse_tensor(serialized: TensorLike, out_type: DTypeLike, *, name: str | None = None) -> Tensor:
    """The tensor in a serialized TensorProto."""
    return _apply("ParseTensor", [serialized], "string", {"out_type": _attr("type", out_type)}, name)[0]

def partitioned_call(args: Sequence[TensorLike], Tout: Sequence[DTypeLike], f: Named | str, *, name: str | None = None) -> list[Tensor]:
    """Calls the function `f`."""
    return _apply("PartitionedCall", [args], "*_", {"Tout": _attr("list(type)", Tout), "f": _attr("func", f)}, name).outputs(len(Tout))

def placeholder(dtype: DTypeLike, *, shape: Shape = None, name: str | None = None) -> Tensor:
    """A tensor that each run which needs it must feed."""
    return _apply("Placeholder", [], "", {"dtype": _attr("type", dtype), "shape": _attr("shape", shape)}, name)[0]

def placeholder_v2(dtype: DTypeLike, shape: Shape, *, name: str | None = None) -> Tensor:
    """Another spelling of Placeholder. A composite op."""
    return _apply("PlaceholderV2", [], "", {"dtype": _attr("type", dtype), "shape": _attr("shape", shape)}, name)[0]

def placeholder_with_default(input: TensorLike, *, shape: Shape = None, name: str | None = None) -> Tensor:
    """A placeholder that is `input` when it is not fed."""
    return _apply("PlaceholderWithDefault", [input], "dtype", {"shape": _attr("shape", shape)}, name)[0]

def polygamma(a: TensorLike, x: TensorLike, *, name: str | None = None) -> Tensor:
    """Derivative number `a` of Digamma, or NaN below an `x` of -1000."""
    return _apply("Polygamma", [a, x], "T T", {}, name)[0]

def population_count(x: TensorLike, *, name: str | None = None) -> Tensor:
    """How many bits are set."""
    return _apply("PopulationCount", [x], "T", {}, name)[0]

def pow(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x to the power y. An integer power must not be negative."""
    return _apply("Pow", [x, y], "T T", {}, name)[0]

def prefetch_dataset(input_dataset: TensorLike, buffer_size: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """The same dataset."""
    return _apply("PrefetchDataset", [input_dataset, buffer_size], "variant int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def prevent_gradient(input: TensorLike, *, message: str | bytes = '', name: str | None = None) -> Tensor:
    """Its input. Asking for its gradient is an error."""
    return _apply("PreventGradient", [input], "T", {"message": message}, name)[0]

def print(input: TensorLike, data: Sequence[TensorLike], *, message: str | bytes = '', first_n: int = -1, summarize: int = 3, name: str | None = None) -> Tensor:
    """Its input, after showing the data on the server's standard error."""
    return _apply("Print", [input, data], "T *_", {"message": message, "first_n": first_n, "summarize": summarize}, name)[0]

def print_v2(input: TensorLike, *, name: str | None = None) -> Node:
    """Shows a string on the server's standard error, whatever stream it names."""
    return _apply("PrintV2", [input], "string", {}, name)

def private_thread_pool_dataset(input_dataset: TensorLike, num_threads: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """The same dataset."""
    return _apply("PrivateThreadPoolDataset", [input_dataset, num_threads], "variant int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def prod(input: TensorLike, reduction_indices: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> Tensor:
    """The product along some axes."""
    return _apply("Prod", [input, reduction_indices], "T Tidx", {"keep_dims": keep_dims}, name)[0]

def qr(input: TensorLike, *, full_matrices: bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Orthonormal columns and an upper triangle, whose product is the input."""
    _node = _apply("Qr", [input], "T", {"full_matrices": full_matrices}, name)
    return _node[0], _node[1]

def rfft(input: TensorLike, fft_length: TensorLike, *, Tcomplex: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The DFT of a real signal along the last axis, without the terms that mirror others."""
    return _apply("RFFT", [input, fft_length], "Treal int32", {"Tcomplex": _attr("type", Tcomplex)}, name)[0]

def rfft2d(input: TensorLike, fft_length: TensorLike, *, Tcomplex: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The DFT of a real signal along the last 2 axes, without the terms that mirror others."""
    return _apply("RFFT2D", [input, fft_length], "Treal int32", {"Tcomplex": _attr("type", Tcomplex)}, name)[0]

def rfft3d(input: TensorLike, fft_length: TensorLike, *, Tcomplex: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The DFT of a real signal along the last 3 axes, without the terms that mirror others."""
    return _apply("RFFT3D", [input, fft_length], "Treal int32", {"Tcomplex": _attr("type", Tcomplex)}, name)[0]

def rgb_to_hsv(images: TensorLike, *, name: str | None = None) -> Tensor:
    """Hue, saturation and value from red, green and blue. A composite op."""
    return _apply("RGBToHSV", [images], "T", {}, name)[0]

def ragged_bincount(splits: TensorLike, values: TensorLike, size: TensorLike, weights: TensorLike, *, binary_output: bool = False, name: str | None = None) -> Tensor:
    """For each row, how often each value below `size` occurs, or the sum of its weights. A composite op."""
    return _apply("RaggedBincount", [splits, values, size, weights], "int64 Tidx Tidx T", {"binary_output": binary_output}, name)[0]

def ragged_cross(ragged_values: Sequence[TensorLike], ragged_row_splits: Sequence[TensorLike], sparse_indices: Sequence[TensorLike], sparse_values: Sequence[TensorLike], sparse_shape: Sequence[TensorLike], dense_inputs: Sequence[TensorLike], hashed_output: bool, hash_key: int, num_buckets: int, input_order: str | bytes, out_values_type: DTypeLike, out_row_splits_type: DTypeLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The crosses of each row's features, as a ragged tensor of strings or of hashes."""
    _node = _apply("RaggedCross", [ragged_values, ragged_row_splits, sparse_indices, sparse_values, sparse_shape, dense_inputs], "*_ *_ *int64 *_ *int64 *_", {"hashed_output": hashed_output, "hash_key": hash_key, "num_buckets": num_buckets, "input_order": input_order, "out_values_type": _attr("type", out_values_type), "out_row_splits_type": _attr("type", out_row_splits_type), "ragged_values_types": _open_types(len(ragged_values)), "ragged_splits_types": _open_types(len(ragged_row_splits)), "Nsparse": len(sparse_shape), "sparse_values_types": _open_types(len(sparse_values)), "dense_types": _open_types(len(dense_inputs))}, name)
    return _node[0], _node[1]

def ragged_fill_empty_rows(value_rowids: TensorLike, values: TensorLike, nrows: TensorLike, default_value: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Gives each empty row the default as its first value."""
    _node = _apply("RaggedFillEmptyRows", [value_rowids, values, nrows, default_value], "int64 T int64 T", {}, name)
    return _node[0], _node[1], _node[2], _node[3]

def ragged_fill_empty_rows_grad(reverse_index_map: TensorLike, grad_values: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The gradient of RaggedFillEmptyRows. A composite op."""
    _node = _apply("RaggedFillEmptyRowsGrad", [reverse_index_map, grad_values], "int64 T", {}, name)
    return _node[0], _node[1]

def ragged_gather(params_nested_splits: Sequence[TensorLike], params_dense_values: TensorLike, indices: TensorLike, OUTPUT_RAGGED_RANK: int, *, name: str | None = None) -> Node:
    """Picks rows of a ragged tensor."""
    return _apply("RaggedGather", [params_nested_splits, params_dense_values, indices], "*Tsplits Tvalues Tindices", {"OUTPUT_RAGGED_RANK": OUTPUT_RAGGED_RANK}, name)

def ragged_range(starts: TensorLike, limits: TensorLike, deltas: TensorLike, *, Tsplits: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """A ragged tensor with a range of numbers in each row."""
    _node = _apply("RaggedRange", [starts, limits, deltas], "T T T", {"Tsplits": _attr("type", Tsplits)}, name)
    return _node[0], _node[1]

def ragged_tensor_from_variant(encoded_ragged: TensorLike, input_ragged_rank: int, output_ragged_rank: int, Tvalues: DTypeLike, *, Tsplits: DTypeLike | None = None, name: str | None = None) -> Node:
    """The ragged tensor in a variant, or the one whose rows are a vector of them."""
    return _apply("RaggedTensorFromVariant", [encoded_ragged], "variant", {"input_ragged_rank": input_ragged_rank, "output_ragged_rank": output_ragged_rank, "Tvalues": _attr("type", Tvalues), "Tsplits": _attr("type", Tsplits)}, name)

def ragged_tensor_to_sparse(rt_nested_splits: Sequence[TensorLike], rt_dense_values: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """A ragged tensor as a sparse one."""
    _node = _apply("RaggedTensorToSparse", [rt_nested_splits, rt_dense_values], "*Tsplits T", {}, name)
    return _node[0], _node[1], _node[2]

def ragged_tensor_to_tensor(shape: TensorLike, values: TensorLike, default_value: TensorLike, row_partition_tensors: Sequence[TensorLike], row_partition_types: Sequence[str | bytes], *, name: str | None = None) -> Tensor:
    """A ragged tensor, padded with the default or cut to `shape`. A size of -1 fits the longest row."""
    return _apply("RaggedTensorToTensor", [shape, values, default_value, row_partition_tensors], "Tshape T T *Tindex", {"row_partition_types": _attr("list(string)", row_partition_types)}, name)[0]

def ragged_tensor_to_variant(rt_nested_splits: Sequence[TensorLike], rt_dense_values: TensorLike, batched_input: bool, *, name: str | None = None) -> Tensor:
    """A ragged tensor as one variant, or with `batched_input` as one for each row."""
    return _apply("RaggedTensorToVariant", [rt_nested_splits, rt_dense_values], "*Tsplits Tvalues", {"batched_input": batched_input}, name)[0]

def ragged_tensor_to_variant_gradient(encoded_ragged_grad: TensorLike, row_splits: TensorLike, dense_values_shape: TensorLike, Tvalues: DTypeLike, *, name: str | None = None) -> Tensor:
    """The gradient of the values of RaggedTensorToVariant."""
    return _apply("RaggedTensorToVariantGradient", [encoded_ragged_grad, row_splits, dense_values_shape], "variant Tsplits int32", {"Tvalues": _attr("type", Tvalues)}, name)[0]

def random_dataset(seed: TensorLike, seed2: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """An endless dataset of random numbers of 32 bits, as int64."""
    return _apply("RandomDataset", [seed, seed2], "int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def random_dataset_v2(seed: TensorLike, seed2: TensorLike, seed_generator: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, rerandomize_each_iteration: bool = False, name: str | None = None) -> Tensor:
    """An endless dataset of random numbers of 32 bits, as int64."""
    return _apply("RandomDatasetV2", [seed, seed2, seed_generator], "int64 int64 resource", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "rerandomize_each_iteration": rerandomize_each_iteration}, name)[0]

def random_gamma(shape: TensorLike, alpha: TensorLike, *, seed: int = 0, seed2: int = 0, name: str | None = None) -> Tensor:
    """Samples of the gamma distribution for each `alpha`, whose axes follow `shape`."""
    return _apply("RandomGamma", [shape, alpha], "S T", {"seed": seed, "seed2": seed2}, name)[0]

def random_gamma_grad(alpha: TensorLike, sample: TensorLike, *, name: str | None = None) -> Tensor:
    """The derivative of a sample of the gamma distribution by its shape."""
    return _apply("RandomGammaGrad", [alpha, sample], "T T", {}, name)[0]

def random_poisson(shape: TensorLike, rate: TensorLike, *, seed: int = 0, seed2: int = 0, name: str | None = None) -> Tensor:
    """Samples of the Poisson distribution for each `rate`, whose axes follow `shape`."""
    return _apply("RandomPoisson", [shape, rate], "S dtype", {"seed": seed, "seed2": seed2}, name)[0]

def random_poisson_v2(shape: TensorLike, rate: TensorLike, *, seed: int = 0, seed2: int = 0, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Samples of the Poisson distribution for each `rate`, whose axes follow `shape`."""
    return _apply("RandomPoissonV2", [shape, rate], "S R", {"seed": seed, "seed2": seed2, "dtype": _attr("type", dtype)}, name)[0]

def random_shuffle(value: TensorLike, *, seed: int = 0, seed2: int = 0, name: str | None = None) -> Tensor:
    """The rows in random order."""
    return _apply("RandomShuffle", [value], "T", {"seed": seed, "seed2": seed2}, name)[0]

def random_standard_normal(shape: TensorLike, dtype: DTypeLike, *, seed: int = 0, seed2: int = 0, name: str | None = None) -> Tensor:
    """Normal, with mean 0 and deviation 1."""
    return _apply("RandomStandardNormal", [shape], "T", {"seed": seed, "seed2": seed2, "dtype": _attr("type", dtype)}, name)[0]

def random_uniform(shape: TensorLike, dtype: DTypeLike, *, seed: int = 0, seed2: int = 0, name: str | None = None) -> Tensor:
    """Uniform in [0, 1)."""
    return _apply("RandomUniform", [shape], "T", {"seed": seed, "seed2": seed2, "dtype": _attr("type", dtype)}, name)[0]

def random_uniform_int(shape: TensorLike, minval: TensorLike, maxval: TensorLike, *, seed: int = 0, seed2: int = 0, name: str | None = None) -> Tensor:
    """Uniform integers in [minval, maxval)."""
    return _apply("RandomUniformInt", [shape, minval, maxval], "T Tout Tout", {"seed": seed, "seed2": seed2}, name)[0]

def range(start: TensorLike, limit: TensorLike, delta: TensorLike, *, name: str | None = None) -> Tensor:
    """start, start + delta, and so on, short of the limit."""
    return _apply("Range", [start, limit, delta], "Tidx Tidx Tidx", {}, name)[0]

def range_dataset(start: TensorLike, stop: TensorLike, step: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the numbers from `start` up to `stop`."""
    return _apply("RangeDataset", [start, stop, step], "int64 int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def rank(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The number of dimensions."""
    return _apply("Rank", [input], "T", {}, name)[0]

def read_file(filename: TensorLike, *, name: str | None = None) -> Tensor:
    """The bytes of a file."""
    return _apply("ReadFile", [filename], "string", {}, name)[0]

def read_variable_op(resource: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The variable's value."""
    return _apply("ReadVariableOp", [resource], "resource", {"dtype": _attr("type", dtype)}, name)[0]

def real(input: TensorLike, *, Tout: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The real part."""
    return _apply("Real", [input], "T", {"Tout": _attr("type", Tout)}, name)[0]

def real_div(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x / y. Integers round toward zero."""
    return _apply("RealDiv", [x, y], "T T", {}, name)[0]

def reciprocal(x: TensorLike, *, name: str | None = None) -> Tensor:
    """1 / x"""
    return _apply("Reciprocal", [x], "T", {}, name)[0]

def reciprocal_grad(y: TensorLike, dy: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Reciprocal, from its result."""
    return _apply("ReciprocalGrad", [y, dy], "T T", {}, name)[0]

def reduce_dataset(input_dataset: TensorLike, initial_state: Sequence[TensorLike], other_arguments: Sequence[TensorLike], output_types: Sequence[DTypeLike], f: Named | str, *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> list[Tensor]:
    """The state after `f` has updated it with each element."""
    return _apply("ReduceDataset", [input_dataset, initial_state, other_arguments], "variant *_ *_", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f), "Tstate": _open_types(len(initial_state)), "Targuments": _open_types(len(other_arguments))}, name).outputs(len(output_types))

def reduce_join(inputs: TensorLike, reduction_indices: TensorLike, *, keep_dims: bool = False, separator: str | bytes = '', name: str | None = None) -> Tensor:
    """Joins strings along some axes."""
    return _apply("ReduceJoin", [inputs, reduction_indices], "string int32", {"keep_dims": keep_dims, "separator": separator}, name)[0]

def ref_enter(data: TensorLike, frame_name: str | bytes, *, is_constant: bool = False, parallel_iterations: int = 10, name: str | None = None) -> Tensor:
    """Passes a value into a loop: to its first iteration, or with `is_constant` to all."""
    return _apply("RefEnter", [data], "T", {"frame_name": frame_name, "is_constant": is_constant, "parallel_iterations": parallel_iterations}, name)[0]

def ref_exit(data: TensorLike, *, name: str | None = None) -> Tensor:
    """Passes a value out of a loop."""
    return _apply("RefExit", [data], "T", {}, name)[0]

def ref_identity(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The same reference."""
    return _apply("RefIdentity", [input], "T", {}, name)[0]

def ref_merge(inputs: Sequence[TensorLike], *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The first input that is not dead, and its number."""
    _node = _apply("RefMerge", [inputs], "*T", {}, name)
    return _node[0], _node[1]

def ref_next_iteration(data: TensorLike, *, name: str | None = None) -> Tensor:
    """Passes a value to a Merge in the loop's next iteration."""
    return _apply("RefNextIteration", [data], "T", {}, name)[0]

def ref_switch(data: TensorLike, pred: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Sends the data to one output. The other is dead."""
    _node = _apply("RefSwitch", [data, pred], "T bool", {}, name)
    return _node[0], _node[1]

def regex_full_match(input: TensorLike, pattern: TensorLike, *, name: str | None = None) -> Tensor:
    """Whether an RE2 pattern matches all of each string."""
    return _apply("RegexFullMatch", [input, pattern], "string string", {}, name)[0]

def regex_replace(input: TensorLike, pattern: TensorLike, rewrite: TensorLike, *, replace_global: bool = True, name: str | None = None) -> Tensor:
    """Replaces the matches of an RE2 pattern. \\1 to \\9 stand for its groups."""
    return _apply("RegexReplace", [input, pattern, rewrite], "string string string", {"replace_global": replace_global}, name)[0]

def relu(features: TensorLike, *, name: str | None = None) -> Tensor:
    """max(features, 0)"""
    return _apply("Relu", [features], "T", {}, name)[0]

def relu6(features: TensorLike, *, name: str | None = None) -> Tensor:
    """min(max(features, 0), 6)"""
    return _apply("Relu6", [features], "T", {}, name)[0]

def relu6_grad(gradients: TensorLike, outputs: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Relu6."""
    return _apply("Relu6Grad", [gradients, outputs], "T T", {}, name)[0]

def relu_grad(gradients: TensorLike, outputs: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Relu."""
    return _apply("ReluGrad", [gradients, outputs], "T T", {}, name)[0]

def repeat_dataset(input_dataset: TensorLike, count: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of `count` passes over another, or of no end of them if that is negative."""
    return _apply("RepeatDataset", [input_dataset, count], "variant int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def resample(input: TensorLike, roi: TensorLike, scales: TensorLike, sizes: TensorLike, *, axes: Sequence[int] | None = None, mode: str | bytes = 'nearest', coordinate_transformation_mode: str | bytes = 'half_pixel', nearest_mode: str | bytes = 'round_prefer_floor', keep_aspect_ratio_policy: str | bytes = 'stretch', antialias: bool = False, exclude_outside: bool = False, cubic_coeff_a: float = -0.75, extrapolation_value: float = 0.0, name: str | None = None) -> Tensor:
    """Resizes any axes by `scales` or to `sizes`, whichever is not empty, as ONNX does."""
    return _apply("Resample", [input, roi, scales, sizes], "T Treal Treal int64", {"axes": axes, "mode": mode, "coordinate_transformation_mode": coordinate_transformation_mode, "nearest_mode": nearest_mode, "keep_aspect_ratio_policy": keep_aspect_ratio_policy, "antialias": antialias, "exclude_outside": exclude_outside, "cubic_coeff_a": cubic_coeff_a, "extrapolation_value": extrapolation_value}, name)[0]

def resample_grad(input: TensorLike, roi: TensorLike, scales: TensorLike, sizes: TensorLike, grad: TensorLike, *, axes: Sequence[int] | None = None, mode: str | bytes = 'nearest', coordinate_transformation_mode: str | bytes = 'half_pixel', nearest_mode: str | bytes = 'round_prefer_floor', keep_aspect_ratio_policy: str | bytes = 'stretch', antialias: bool = False, exclude_outside: bool = False, cubic_coeff_a: float = -0.75, extrapolation_value: float = 0.0, name: str | None = None) -> Tensor:
    """The gradient of Resample."""
    return _apply("ResampleGrad", [input, roi, scales, sizes, grad], "T Treal Treal int64 T", {"axes": axes, "mode": mode, "coordinate_transformation_mode": coordinate_transformation_mode, "nearest_mode": nearest_mode, "keep_aspect_ratio_policy": keep_aspect_ratio_policy, "antialias": antialias, "exclude_outside": exclude_outside, "cubic_coeff_a": cubic_coeff_a, "extrapolation_value": extrapolation_value}, name)[0]

def reshape(tensor: TensorLike, shape: TensorLike, *, name: str | None = None) -> Tensor:
    """The same elements under a new shape, of which one size may be -1."""
    return _apply("Reshape", [tensor, shape], "T Tshape", {}, name)[0]

def resize_area(images: TensorLike, size: TensorLike, *, align_corners: bool = False, name: str | None = None) -> Tensor:
    """Resizes images to the mean of the area that each pixel covers."""
    return _apply("ResizeArea", [images, size], "T int32", {"align_corners": align_corners}, name)[0]

def resize_area_grad(grads: TensorLike, original_image: TensorLike, *, align_corners: bool = False, name: str | None = None) -> Tensor:
    """The gradient of ResizeArea."""
    return _apply("ResizeAreaGrad", [grads, original_image], "float32 T", {"align_corners": align_corners}, name)[0]

def resize_bicubic(images: TensorLike, size: TensorLike, *, align_corners: bool = False, half_pixel_centers: bool = False, name: str | None = None) -> Tensor:
    """Resizes images by cubic interpolation."""
    return _apply("ResizeBicubic", [images, size], "T int32", {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}, name)[0]

def resize_bicubic_grad(grads: TensorLike, original_image: TensorLike, *, align_corners: bool = False, half_pixel_centers: bool = False, name: str | None = None) -> Tensor:
    """The gradient of ResizeBicubic."""
    return _apply("ResizeBicubicGrad", [grads, original_image], "float32 T", {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}, name)[0]

def resize_bilinear(images: TensorLike, size: TensorLike, *, align_corners: bool = False, half_pixel_centers: bool = False, name: str | None = None) -> Tensor:
    """Resizes images by linear interpolation."""
    return _apply("ResizeBilinear", [images, size], "T int32", {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}, name)[0]

def resize_bilinear_grad(grads: TensorLike, original_image: TensorLike, *, align_corners: bool = False, half_pixel_centers: bool = False, name: str | None = None) -> Tensor:
    """The gradient of ResizeBilinear."""
    return _apply("ResizeBilinearGrad", [grads, original_image], "float32 T", {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}, name)[0]

def resize_nearest_neighbor(images: TensorLike, size: TensorLike, *, align_corners: bool = False, half_pixel_centers: bool = False, name: str | None = None) -> Tensor:
    """Resizes images by repeating or dropping pixels."""
    return _apply("ResizeNearestNeighbor", [images, size], "T int32", {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}, name)[0]

def resize_nearest_neighbor_grad(grads: TensorLike, size: TensorLike, *, align_corners: bool = False, half_pixel_centers: bool = False, name: str | None = None) -> Tensor:
    """The gradient of ResizeNearestNeighbor."""
    return _apply("ResizeNearestNeighborGrad", [grads, size], "T int32", {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}, name)[0]

def resource_apply_ada_max(var: TensorLike, m: TensorLike, v: TensorLike, beta1_power: TensorLike, lr: TensorLike, beta1: TensorLike, beta2: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of AdaMax."""
    return _apply("ResourceApplyAdaMax", [var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad], "resource resource resource T T T T T T", {"use_locking": use_locking}, name)

def resource_apply_adadelta(var: TensorLike, accum: TensorLike, accum_update: TensorLike, lr: TensorLike, rho: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of Adadelta."""
    return _apply("ResourceApplyAdadelta", [var, accum, accum_update, lr, rho, epsilon, grad], "resource resource resource T T T T", {"use_locking": use_locking}, name)

def resource_apply_adagrad(var: TensorLike, accum: TensorLike, lr: TensorLike, grad: TensorLike, *, use_locking: bool = False, update_slots: bool = True, name: str | None = None) -> Node:
    """One step of Adagrad."""
    return _apply("ResourceApplyAdagrad", [var, accum, lr, grad], "resource resource T T", {"use_locking": use_locking, "update_slots": update_slots}, name)

def resource_apply_adagrad_da(var: TensorLike, gradient_accumulator: TensorLike, gradient_squared_accumulator: TensorLike, grad: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, global_step: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of Adagrad with dual averaging."""
    return _apply("ResourceApplyAdagradDA", [var, gradient_accumulator, gradient_squared_accumulator, grad, lr, l1, l2, global_step], "resource resource resource T T T T int64", {"use_locking": use_locking}, name)

def resource_apply_adagrad_v2(var: TensorLike, accum: TensorLike, lr: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, update_slots: bool = True, name: str | None = None) -> Node:
    """One step of Adagrad, with an epsilon."""
    return _apply("ResourceApplyAdagradV2", [var, accum, lr, epsilon, grad], "resource resource T T T", {"use_locking": use_locking, "update_slots": update_slots}, name)

def resource_apply_adam(var: TensorLike, m: TensorLike, v: TensorLike, beta1_power: TensorLike, beta2_power: TensorLike, lr: TensorLike, beta1: TensorLike, beta2: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, use_nesterov: bool = False, name: str | None = None) -> Node:
    """One step of Adam. The powers are the betas raised to the step's number."""
    return _apply("ResourceApplyAdam", [var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad], "resource resource resource T T T T T T T", {"use_locking": use_locking, "use_nesterov": use_nesterov}, name)

def resource_apply_adam_with_amsgrad(var: TensorLike, m: TensorLike, v: TensorLike, vhat: TensorLike, beta1_power: TensorLike, beta2_power: TensorLike, lr: TensorLike, beta1: TensorLike, beta2: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of Adam, by the largest v so far."""
    return _apply("ResourceApplyAdamWithAmsgrad", [var, m, v, vhat, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad], "resource resource resource resource T T T T T T T", {"use_locking": use_locking}, name)

def resource_apply_centered_rms_prop(var: TensorLike, mg: TensorLike, ms: TensorLike, mom: TensorLike, lr: TensorLike, rho: TensorLike, momentum: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of RMSProp, by the gradient's variance."""
    return _apply("ResourceApplyCenteredRMSProp", [var, mg, ms, mom, lr, rho, momentum, epsilon, grad], "resource resource resource resource T T T T T", {"use_locking": use_locking}, name)

def resource_apply_ftrl(var: TensorLike, accum: TensorLike, linear: TensorLike, grad: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, lr_power: TensorLike, *, use_locking: bool = False, multiply_linear_by_lr: bool = False, name: str | None = None) -> Node:
    """One step of follow-the-regularized-leader."""
    return _apply("ResourceApplyFtrl", [var, accum, linear, grad, lr, l1, l2, lr_power], "resource resource resource T T T T T", {"use_locking": use_locking, "multiply_linear_by_lr": multiply_linear_by_lr}, name)

def resource_apply_ftrl_v2(var: TensorLike, accum: TensorLike, linear: TensorLike, grad: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, l2_shrinkage: TensorLike, lr_power: TensorLike, *, use_locking: bool = False, multiply_linear_by_lr: bool = False, name: str | None = None) -> Node:
    """One step of Ftrl, with an L2 penalty in the loss."""
    return _apply("ResourceApplyFtrlV2", [var, accum, linear, grad, lr, l1, l2, l2_shrinkage, lr_power], "resource resource resource T T T T T T", {"use_locking": use_locking, "multiply_linear_by_lr": multiply_linear_by_lr}, name)

def resource_apply_gradient_descent(var: TensorLike, alpha: TensorLike, delta: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """var -= alpha * delta"""
    return _apply("ResourceApplyGradientDescent", [var, alpha, delta], "resource T T", {"use_locking": use_locking}, name)

def resource_apply_keras_momentum(var: TensorLike, accum: TensorLike, lr: TensorLike, grad: TensorLike, momentum: TensorLike, *, use_locking: bool = False, use_nesterov: bool = False, name: str | None = None) -> Node:
    """One step with momentum, which includes the rate."""
    return _apply("ResourceApplyKerasMomentum", [var, accum, lr, grad, momentum], "resource resource T T T", {"use_locking": use_locking, "use_nesterov": use_nesterov}, name)

def resource_apply_momentum(var: TensorLike, accum: TensorLike, lr: TensorLike, grad: TensorLike, momentum: TensorLike, *, use_locking: bool = False, use_nesterov: bool = False, name: str | None = None) -> Node:
    """One step of gradient descent with momentum."""
    return _apply("ResourceApplyMomentum", [var, accum, lr, grad, momentum], "resource resource T T T", {"use_locking": use_locking, "use_nesterov": use_nesterov}, name)

def resource_apply_proximal_adagrad(var: TensorLike, accum: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of Adagrad with L1 and L2 shrinkage."""
    return _apply("ResourceApplyProximalAdagrad", [var, accum, lr, l1, l2, grad], "resource resource T T T T", {"use_locking": use_locking}, name)

def resource_apply_proximal_gradient_descent(var: TensorLike, alpha: TensorLike, l1: TensorLike, l2: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of gradient descent with L1 and L2 shrinkage."""
    return _apply("ResourceApplyProximalGradientDescent", [var, alpha, l1, l2, grad], "resource T T T T", {"use_locking": use_locking}, name)

def resource_apply_rms_prop(var: TensorLike, ms: TensorLike, mom: TensorLike, lr: TensorLike, rho: TensorLike, momentum: TensorLike, epsilon: TensorLike, grad: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of RMSProp."""
    return _apply("ResourceApplyRMSProp", [var, ms, mom, lr, rho, momentum, epsilon, grad], "resource resource resource T T T T T", {"use_locking": use_locking}, name)

def resource_count_up_to(resource: TensorLike, limit: int, *, T: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The variable's value, before adding 1 to it. OUT_OF_RANGE once it reaches `limit`."""
    return _apply("ResourceCountUpTo", [resource], "resource", {"limit": limit, "T": _attr("type", T)}, name)[0]

def resource_gather(resource: TensorLike, indices: TensorLike, *, batch_dims: int = 0, dtype: DTypeLike | None = None, validate_indices: bool = True, name: str | None = None) -> Tensor:
    """The variable's rows at the indices."""
    return _apply("ResourceGather", [resource, indices], "resource Tindices", {"batch_dims": batch_dims, "dtype": _attr("type", dtype), "validate_indices": validate_indices}, name)[0]

def resource_gather_nd(resource: TensorLike, indices: TensorLike, *, bad_indices_policy: str | bytes = '', dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The slices at the coordinates in the last dimension of the indices."""
    return _apply("ResourceGatherNd", [resource, indices], "resource Tindices", {"bad_indices_policy": bad_indices_policy, "dtype": _attr("type", dtype)}, name)[0]

def resource_scatter_add(resource: TensorLike, indices: TensorLike, updates: TensorLike, *, name: str | None = None) -> Node:
    """variable[indices] += updates"""
    return _apply("ResourceScatterAdd", [resource, indices, updates], "resource Tindices dtype", {}, name)

def resource_scatter_div(resource: TensorLike, indices: TensorLike, updates: TensorLike, *, name: str | None = None) -> Node:
    """variable[indices] /= updates"""
    return _apply("ResourceScatterDiv", [resource, indices, updates], "resource Tindices dtype", {}, name)

def resource_scatter_max(resource: TensorLike, indices: TensorLike, updates: TensorLike, *, name: str | None = None) -> Node:
    """variable[indices] raised to the updates."""
    return _apply("ResourceScatterMax", [resource, indices, updates], "resource Tindices dtype", {}, name)

def resource_scatter_min(resource: TensorLike, indices: TensorLike, updates: TensorLike, *, name: str | None = None) -> Node:
    """variable[indices] lowered to the updates."""
    return _apply("ResourceScatterMin", [resource, indices, updates], "resource Tindices dtype", {}, name)

def resource_scatter_mul(resource: TensorLike, indices: TensorLike, updates: TensorLike, *, name: str | None = None) -> Node:
    """variable[indices] *= updates"""
    return _apply("ResourceScatterMul", [resource, indices, updates], "resource Tindices dtype", {}, name)

def resource_scatter_nd_add(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', use_locking: bool = False, name: str | None = None) -> Node:
    """variable[coordinates] += updates"""
    return _apply("ResourceScatterNdAdd", [ref, indices, updates], "resource Tindices T", {"bad_indices_policy": bad_indices_policy, "use_locking": use_locking}, name)

def resource_scatter_nd_max(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', use_locking: bool = False, name: str | None = None) -> Node:
    """variable[coordinates] raised to the updates."""
    return _apply("ResourceScatterNdMax", [ref, indices, updates], "resource Tindices T", {"bad_indices_policy": bad_indices_policy, "use_locking": use_locking}, name)

def resource_scatter_nd_min(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', use_locking: bool = False, name: str | None = None) -> Node:
    """variable[coordinates] lowered to the updates."""
    return _apply("ResourceScatterNdMin", [ref, indices, updates], "resource Tindices T", {"bad_indices_policy": bad_indices_policy, "use_locking": use_locking}, name)

def resource_scatter_nd_sub(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', use_locking: bool = False, name: str | None = None) -> Node:
    """variable[coordinates] -= updates"""
    return _apply("ResourceScatterNdSub", [ref, indices, updates], "resource Tindices T", {"bad_indices_policy": bad_indices_policy, "use_locking": use_locking}, name)

def resource_scatter_nd_update(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', use_locking: bool = False, name: str | None = None) -> Node:
    """variable[coordinates] = updates"""
    return _apply("ResourceScatterNdUpdate", [ref, indices, updates], "resource Tindices T", {"bad_indices_policy": bad_indices_policy, "use_locking": use_locking}, name)

def resource_scatter_sub(resource: TensorLike, indices: TensorLike, updates: TensorLike, *, name: str | None = None) -> Node:
    """variable[indices] -= updates"""
    return _apply("ResourceScatterSub", [resource, indices, updates], "resource Tindices dtype", {}, name)

def resource_scatter_update(resource: TensorLike, indices: TensorLike, updates: TensorLike, *, name: str | None = None) -> Node:
    """variable[indices] = updates"""
    return _apply("ResourceScatterUpdate", [resource, indices, updates], "resource Tindices dtype", {}, name)

def resource_sparse_apply_adadelta(var: TensorLike, accum: TensorLike, accum_update: TensorLike, lr: TensorLike, rho: TensorLike, epsilon: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of Adadelta. Only for the listed rows."""
    return _apply("ResourceSparseApplyAdadelta", [var, accum, accum_update, lr, rho, epsilon, grad, indices], "resource resource resource T T T T Tindices", {"use_locking": use_locking}, name)

def resource_sparse_apply_adagrad(var: TensorLike, accum: TensorLike, lr: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, update_slots: bool = True, name: str | None = None) -> Node:
    """One step of Adagrad. Only for the listed rows."""
    return _apply("ResourceSparseApplyAdagrad", [var, accum, lr, grad, indices], "resource resource T T Tindices", {"use_locking": use_locking, "update_slots": update_slots}, name)

def resource_sparse_apply_adagrad_da(var: TensorLike, gradient_accumulator: TensorLike, gradient_squared_accumulator: TensorLike, grad: TensorLike, indices: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, global_step: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of Adagrad with dual averaging. Only for the listed rows."""
    return _apply("ResourceSparseApplyAdagradDA", [var, gradient_accumulator, gradient_squared_accumulator, grad, indices, lr, l1, l2, global_step], "resource resource resource T Tindices T T T int64", {"use_locking": use_locking}, name)

def resource_sparse_apply_adagrad_v2(var: TensorLike, accum: TensorLike, lr: TensorLike, epsilon: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, update_slots: bool = True, name: str | None = None) -> Node:
    """One step of Adagrad, with an epsilon. Only for the listed rows."""
    return _apply("ResourceSparseApplyAdagradV2", [var, accum, lr, epsilon, grad, indices], "resource resource T T T Tindices", {"use_locking": use_locking, "update_slots": update_slots}, name)

def resource_sparse_apply_centered_rms_prop(var: TensorLike, mg: TensorLike, ms: TensorLike, mom: TensorLike, lr: TensorLike, rho: TensorLike, momentum: TensorLike, epsilon: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of RMSProp, by the gradient's variance. Only for the listed rows."""
    return _apply("ResourceSparseApplyCenteredRMSProp", [var, mg, ms, mom, lr, rho, momentum, epsilon, grad, indices], "resource resource resource resource T T T T T Tindices", {"use_locking": use_locking}, name)

def resource_sparse_apply_ftrl(var: TensorLike, accum: TensorLike, linear: TensorLike, grad: TensorLike, indices: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, lr_power: TensorLike, *, use_locking: bool = False, multiply_linear_by_lr: bool = False, name: str | None = None) -> Node:
    """One step of follow-the-regularized-leader. Only for the listed rows."""
    return _apply("ResourceSparseApplyFtrl", [var, accum, linear, grad, indices, lr, l1, l2, lr_power], "resource resource resource T Tindices T T T T", {"use_locking": use_locking, "multiply_linear_by_lr": multiply_linear_by_lr}, name)

def resource_sparse_apply_ftrl_v2(var: TensorLike, accum: TensorLike, linear: TensorLike, grad: TensorLike, indices: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, l2_shrinkage: TensorLike, lr_power: TensorLike, *, use_locking: bool = False, multiply_linear_by_lr: bool = False, name: str | None = None) -> Node:
    """One step of Ftrl, with an L2 penalty in the loss. Only for the listed rows."""
    return _apply("ResourceSparseApplyFtrlV2", [var, accum, linear, grad, indices, lr, l1, l2, l2_shrinkage, lr_power], "resource resource resource T Tindices T T T T T", {"use_locking": use_locking, "multiply_linear_by_lr": multiply_linear_by_lr}, name)

def resource_sparse_apply_keras_momentum(var: TensorLike, accum: TensorLike, lr: TensorLike, grad: TensorLike, indices: TensorLike, momentum: TensorLike, *, use_locking: bool = False, use_nesterov: bool = False, name: str | None = None) -> Node:
    """One step with momentum, which includes the rate. Only for the listed rows."""
    return _apply("ResourceSparseApplyKerasMomentum", [var, accum, lr, grad, indices, momentum], "resource resource T T Tindices T", {"use_locking": use_locking, "use_nesterov": use_nesterov}, name)

def resource_sparse_apply_momentum(var: TensorLike, accum: TensorLike, lr: TensorLike, grad: TensorLike, indices: TensorLike, momentum: TensorLike, *, use_locking: bool = False, use_nesterov: bool = False, name: str | None = None) -> Node:
    """One step of gradient descent with momentum. Only for the listed rows."""
    return _apply("ResourceSparseApplyMomentum", [var, accum, lr, grad, indices, momentum], "resource resource T T Tindices T", {"use_locking": use_locking, "use_nesterov": use_nesterov}, name)

def resource_sparse_apply_proximal_adagrad(var: TensorLike, accum: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of Adagrad with L1 and L2 shrinkage. Only for the listed rows."""
    return _apply("ResourceSparseApplyProximalAdagrad", [var, accum, lr, l1, l2, grad, indices], "resource resource T T T T Tindices", {"use_locking": use_locking}, name)

def resource_sparse_apply_proximal_gradient_descent(var: TensorLike, alpha: TensorLike, l1: TensorLike, l2: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of gradient descent with L1 and L2 shrinkage. Only for the listed rows."""
    return _apply("ResourceSparseApplyProximalGradientDescent", [var, alpha, l1, l2, grad, indices], "resource T T T T Tindices", {"use_locking": use_locking}, name)

def resource_sparse_apply_rms_prop(var: TensorLike, ms: TensorLike, mom: TensorLike, lr: TensorLike, rho: TensorLike, momentum: TensorLike, epsilon: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Node:
    """One step of RMSProp. Only for the listed rows."""
    return _apply("ResourceSparseApplyRMSProp", [var, ms, mom, lr, rho, momentum, epsilon, grad, indices], "resource resource resource T T T T T Tindices", {"use_locking": use_locking}, name)

def resource_strided_slice_assign(ref: TensorLike, begin: TensorLike, end: TensorLike, strides: TensorLike, value: TensorLike, *, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, name: str | None = None) -> Node:
    """Replaces a strided slice of a variable."""
    return _apply("ResourceStridedSliceAssign", [ref, begin, end, strides, value], "resource Index Index Index T", {"begin_mask": begin_mask, "end_mask": end_mask, "ellipsis_mask": ellipsis_mask, "new_axis_mask": new_axis_mask, "shrink_axis_mask": shrink_axis_mask}, name)

def restore_v2(prefix: TensorLike, tensor_names: TensorLike, shape_and_slices: TensorLike, dtypes: Sequence[DTypeLike], *, name: str | None = None) -> list[Tensor]:
    """Tensors, or slices of them, from a checkpoint."""
    return _apply("RestoreV2", [prefix, tensor_names, shape_and_slices], "string string string", {"dtypes": _attr("list(type)", dtypes)}, name).outputs(len(dtypes))

def reverse(tensor: TensorLike, dims: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of ReverseV2. A composite op."""
    return _apply("Reverse", [tensor, dims], "T bool", {}, name)[0]

def reverse_sequence(input: TensorLike, seq_lengths: TensorLike, seq_dim: int, *, batch_dim: int = 0, name: str | None = None) -> Tensor:
    """Reverses the first seq_lengths[i] steps of sequence i."""
    return _apply("ReverseSequence", [input, seq_lengths], "T Tlen", {"seq_dim": seq_dim, "batch_dim": batch_dim}, name)[0]

def reverse_v2(tensor: TensorLike, axis: TensorLike, *, name: str | None = None) -> Tensor:
    """Reverses the listed axes."""
    return _apply("ReverseV2", [tensor, axis], "T Tidx", {}, name)[0]

def rewrite_dataset(input_dataset: TensorLike, rewrite_name: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """The same dataset."""
    return _apply("RewriteDataset", [input_dataset, rewrite_name], "variant string", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def right_shift(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x >> y, with y clamped to the width of the type."""
    return _apply("RightShift", [x, y], "T T", {}, name)[0]

def rint(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The nearest integer; halves go to the even one."""
    return _apply("Rint", [x], "T", {}, name)[0]

def rng_read_and_skip(resource: TensorLike, alg: TensorLike, delta: TensorLike, *, name: str | None = None) -> Tensor:
    """A generator's state, before it is advanced past `delta` numbers."""
    return _apply("RngReadAndSkip", [resource, alg, delta], "resource int32 uint64", {}, name)[0]

def roi_pool(image: TensorLike, boxes: TensorLike, box_indices: TensorLike, bins: Sequence[int], *, method: str | bytes = 'mean', spatial_scale: float = 1.0, sampling_ratio: int = 0, half_pixel: bool = False, name: str | None = None) -> Tensor:
    """Pools the bins of boxes [x1, y1, x2, y2], as ONNX's RoiAlign and MaxRoiPool do."""
    return _apply("RoiPool", [image, boxes, box_indices], "T T Tindices", {"bins": bins, "method": method, "spatial_scale": spatial_scale, "sampling_ratio": sampling_ratio, "half_pixel": half_pixel}, name)[0]

def roi_pool_grad(image: TensorLike, boxes: TensorLike, box_indices: TensorLike, grad: TensorLike, bins: Sequence[int], *, method: str | bytes = 'mean', spatial_scale: float = 1.0, sampling_ratio: int = 0, half_pixel: bool = False, name: str | None = None) -> Tensor:
    """The gradient of RoiPool for its image."""
    return _apply("RoiPoolGrad", [image, boxes, box_indices, grad], "T T Tindices T", {"bins": bins, "method": method, "spatial_scale": spatial_scale, "sampling_ratio": sampling_ratio, "half_pixel": half_pixel}, name)[0]

def roi_pool_grad_grad(image: TensorLike, boxes: TensorLike, box_indices: TensorLike, grad: TensorLike, bins: Sequence[int], *, method: str | bytes = 'mean', spatial_scale: float = 1.0, sampling_ratio: int = 0, half_pixel: bool = False, name: str | None = None) -> Tensor:
    """The gradient of RoiPoolGrad."""
    return _apply("RoiPoolGradGrad", [image, boxes, box_indices, grad], "T T Tindices T", {"bins": bins, "method": method, "spatial_scale": spatial_scale, "sampling_ratio": sampling_ratio, "half_pixel": half_pixel}, name)[0]

def roll(input: TensorLike, shift: TensorLike, axis: TensorLike, *, name: str | None = None) -> Tensor:
    """Shifts elements along axes, and wraps them round."""
    return _apply("Roll", [input, shift, axis], "T Tshift Taxis", {}, name)[0]

def round(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The nearest integer; halves go to the even one."""
    return _apply("Round", [x], "T", {}, name)[0]

def rsqrt(x: TensorLike, *, name: str | None = None) -> Tensor:
    """1 / sqrt(x)"""
    return _apply("Rsqrt", [x], "T", {}, name)[0]

def rsqrt_grad(y: TensorLike, dy: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Rsqrt, from its result."""
    return _apply("RsqrtGrad", [y, dy], "T T", {}, name)[0]

def save_v2(prefix: TensorLike, tensor_names: TensorLike, shape_and_slices: TensorLike, tensors: Sequence[TensorLike], *, name: str | None = None) -> Node:
    """Writes tensors, or slices of them, as a checkpoint."""
    return _apply("SaveV2", [prefix, tensor_names, shape_and_slices, tensors], "string string string *_", {}, name)

def scalar_summary(tags: TensorLike, values: TensorLike, *, name: str | None = None) -> Tensor:
    """A Summary of numbers."""
    return _apply("ScalarSummary", [tags, values], "string T", {}, name)[0]

def scale_and_translate(images: TensorLike, size: TensorLike, scale: TensorLike, translation: TensorLike, *, antialias: bool = True, kernel_type: str | bytes = 'lanczos3', name: str | None = None) -> Tensor:
    """Scales and moves images, with a filter that is widened against aliasing."""
    return _apply("ScaleAndTranslate", [images, size, scale, translation], "T int32 float32 float32", {"antialias": antialias, "kernel_type": kernel_type}, name)[0]

def scale_and_translate_grad(grads: TensorLike, original_image: TensorLike, scale: TensorLike, translation: TensorLike, *, antialias: bool = True, kernel_type: str | bytes = 'lanczos3', name: str | None = None) -> Tensor:
    """The gradient of ScaleAndTranslate."""
    return _apply("ScaleAndTranslateGrad", [grads, original_image, scale, translation], "float32 T float32 float32", {"antialias": antialias, "kernel_type": kernel_type}, name)[0]

def scan_dataset(input_dataset: TensorLike, initial_state: Sequence[TensorLike], other_arguments: Sequence[TensorLike], f: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, preserve_cardinality: bool = False, name: str | None = None) -> Tensor:
    """A dataset of what `f` makes of each element and of a state, which it also updates."""
    return _apply("ScanDataset", [input_dataset, initial_state, other_arguments], "variant *_ *_", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "f": _attr("func", f), "preserve_cardinality": preserve_cardinality, "Tstate": _open_types(len(initial_state)), "Targuments": _open_types(len(other_arguments))}, name)[0]

def scatter_add(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[indices] += updates"""
    return _apply("ScatterAdd", [ref, indices, updates], "T Tindices T", {"use_locking": use_locking}, name)[0]

def scatter_div(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[indices] /= updates"""
    return _apply("ScatterDiv", [ref, indices, updates], "T Tindices T", {"use_locking": use_locking}, name)[0]

def scatter_max(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[indices] raised to the updates."""
    return _apply("ScatterMax", [ref, indices, updates], "T Tindices T", {"use_locking": use_locking}, name)[0]

def scatter_min(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[indices] lowered to the updates."""
    return _apply("ScatterMin", [ref, indices, updates], "T Tindices T", {"use_locking": use_locking}, name)[0]

def scatter_mul(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[indices] *= updates"""
    return _apply("ScatterMul", [ref, indices, updates], "T Tindices T", {"use_locking": use_locking}, name)[0]

def scatter_nd(indices: TensorLike, updates: TensorLike, shape: TensorLike, *, bad_indices_policy: str | bytes = '', name: str | None = None) -> Tensor:
    """Zeros, with the updates added at the coordinates."""
    return _apply("ScatterNd", [indices, updates, shape], "Tindices T Tindices", {"bad_indices_policy": bad_indices_policy}, name)[0]

def scatter_nd_add(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[coordinates] += updates"""
    return _apply("ScatterNdAdd", [ref, indices, updates], "T Tindices T", {"bad_indices_policy": bad_indices_policy, "use_locking": use_locking}, name)[0]

def scatter_nd_max(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[coordinates] raised to the updates."""
    return _apply("ScatterNdMax", [ref, indices, updates], "T Tindices T", {"bad_indices_policy": bad_indices_policy, "use_locking": use_locking}, name)[0]

def scatter_nd_min(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[coordinates] lowered to the updates."""
    return _apply("ScatterNdMin", [ref, indices, updates], "T Tindices T", {"bad_indices_policy": bad_indices_policy, "use_locking": use_locking}, name)[0]

def scatter_nd_sub(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[coordinates] -= updates"""
    return _apply("ScatterNdSub", [ref, indices, updates], "T Tindices T", {"bad_indices_policy": bad_indices_policy, "use_locking": use_locking}, name)[0]

def scatter_nd_update(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[coordinates] = updates"""
    return _apply("ScatterNdUpdate", [ref, indices, updates], "T Tindices T", {"bad_indices_policy": bad_indices_policy, "use_locking": use_locking}, name)[0]

def scatter_sub(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[indices] -= updates"""
    return _apply("ScatterSub", [ref, indices, updates], "T Tindices T", {"use_locking": use_locking}, name)[0]

def scatter_update(ref: TensorLike, indices: TensorLike, updates: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """variable[indices] = updates"""
    return _apply("ScatterUpdate", [ref, indices, updates], "T Tindices T", {"use_locking": use_locking}, name)[0]

def segment_max(data: TensorLike, segment_ids: TensorLike, *, name: str | None = None) -> Tensor:
    """The maximum of the rows with each of some sorted ids."""
    return _apply("SegmentMax", [data, segment_ids], "T Tindices", {}, name)[0]

def segment_max_v2(data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of UnsortedSegmentMax. A composite op."""
    return _apply("SegmentMaxV2", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name)[0]

def segment_mean(data: TensorLike, segment_ids: TensorLike, *, name: str | None = None) -> Tensor:
    """The mean of the rows with each of some sorted ids."""
    return _apply("SegmentMean", [data, segment_ids], "T Tindices", {}, name)[0]

def segment_min(data: TensorLike, segment_ids: TensorLike, *, name: str | None = None) -> Tensor:
    """The minimum of the rows with each of some sorted ids."""
    return _apply("SegmentMin", [data, segment_ids], "T Tindices", {}, name)[0]

def segment_min_v2(data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of UnsortedSegmentMin. A composite op."""
    return _apply("SegmentMinV2", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name)[0]

def segment_prod(data: TensorLike, segment_ids: TensorLike, *, name: str | None = None) -> Tensor:
    """The product of the rows with each of some sorted ids."""
    return _apply("SegmentProd", [data, segment_ids], "T Tindices", {}, name)[0]

def segment_prod_v2(data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of UnsortedSegmentProd. A composite op."""
    return _apply("SegmentProdV2", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name)[0]

def segment_sum(data: TensorLike, segment_ids: TensorLike, *, name: str | None = None) -> Tensor:
    """The sum of the rows with each of some sorted ids."""
    return _apply("SegmentSum", [data, segment_ids], "T Tindices", {}, name)[0]

def segment_sum_v2(data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """Another spelling of UnsortedSegmentSum. A composite op."""
    return _apply("SegmentSumV2", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name)[0]

def select(condition: TensorLike, t: TensorLike, e: TensorLike, *, name: str | None = None) -> Tensor:
    """t where the condition holds, and e elsewhere. A vector condition picks rows."""
    return _apply("Select", [condition, t, e], "bool T T", {}, name)[0]

def select_v2(condition: TensorLike, t: TensorLike, e: TensorLike, *, name: str | None = None) -> Tensor:
    """t where the condition holds, and e elsewhere. All three broadcast together."""
    return _apply("SelectV2", [condition, t, e], "bool T T", {}, name)[0]

def self_adjoint_eig_v2(input: TensorLike, *, compute_v: bool = True, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The eigenvalues of symmetric matrices, least first, and their vectors. It reads the lower triangle."""
    _node = _apply("SelfAdjointEigV2", [input], "T", {"compute_v": compute_v}, name)
    return _node[0], _node[1]

def selu(features: TensorLike, *, name: str | None = None) -> Tensor:
    """Elu, scaled so that layers keep their mean and variance."""
    return _apply("Selu", [features], "T", {}, name)[0]

def selu_grad(gradients: TensorLike, outputs: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Selu."""
    return _apply("SeluGrad", [gradients, outputs], "T T", {}, name)[0]

def serialize_many_sparse(sparse_indices: TensorLike, sparse_values: TensorLike, sparse_shape: TensorLike, out_type: DTypeLike, *, name: str | None = None) -> Tensor:
    """The rows of a sparse tensor as a vector of variants."""
    return _apply("SerializeManySparse", [sparse_indices, sparse_values, sparse_shape], "int64 T int64", {"out_type": _attr("type", out_type)}, name)[0]

def serialize_sparse(sparse_indices: TensorLike, sparse_values: TensorLike, sparse_shape: TensorLike, out_type: DTypeLike, *, name: str | None = None) -> Tensor:
    """A sparse tensor as a variant."""
    return _apply("SerializeSparse", [sparse_indices, sparse_values, sparse_shape], "int64 T int64", {"out_type": _attr("type", out_type)}, name)[0]

def serialize_tensor(tensor: TensorLike, *, name: str | None = None) -> Tensor:
    """A tensor as a serialized TensorProto."""
    return _apply("SerializeTensor", [tensor], "T", {}, name)[0]

def set_size(set_indices: TensorLike, set_values: TensorLike, set_shape: TensorLike, *, validate_indices: bool = True, name: str | None = None) -> Tensor:
    """How many distinct values a sparse tensor has along its last axis."""
    return _apply("SetSize", [set_indices, set_values, set_shape], "int64 T int64", {"validate_indices": validate_indices}, name)[0]

def shape(input: TensorLike, *, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The size of each dimension."""
    return _apply("Shape", [input], "T", {"out_type": _attr("type", out_type)}, name)[0]

def shape_n(input: Sequence[TensorLike], *, out_type: DTypeLike | None = None, name: str | None = None) -> list[Tensor]:
    """The shape of each input."""
    return _apply("ShapeN", [input], "*T", {"out_type": _attr("type", out_type)}, name).outputs(len(input))

def shard_dataset(input_dataset: TensorLike, num_shards: TensorLike, index: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of one element in each `num_shards`, from number `index` on."""
    return _apply("ShardDataset", [input_dataset, num_shards, index], "variant int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def sharded_filename(basename: TensorLike, shard: TensorLike, num_shards: TensorLike, *, name: str | None = None) -> Tensor:
    """BASENAME-00001-of-00004"""
    return _apply("ShardedFilename", [basename, shard, num_shards], "string int32 int32", {}, name)[0]

def shuffle_and_repeat_dataset(input_dataset: TensorLike, buffer_size: TensorLike, seed: TensorLike, seed2: TensorLike, count: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, reshuffle_each_iteration: bool = True, name: str | None = None) -> Tensor:
    """A dataset of `count` shuffled passes over another. A composite op."""
    return _apply("ShuffleAndRepeatDataset", [input_dataset, buffer_size, seed, seed2, count], "variant int64 int64 int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "reshuffle_each_iteration": reshuffle_each_iteration}, name)[0]

def shuffle_and_repeat_dataset_v2(input_dataset: TensorLike, buffer_size: TensorLike, seed: TensorLike, seed2: TensorLike, count: TensorLike, seed_generator: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, reshuffle_each_iteration: bool = True, name: str | None = None) -> Tensor:
    """A dataset of `count` shuffled passes over another. A composite op."""
    return _apply("ShuffleAndRepeatDatasetV2", [input_dataset, buffer_size, seed, seed2, count, seed_generator], "variant int64 int64 int64 int64 resource", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "reshuffle_each_iteration": reshuffle_each_iteration}, name)[0]

def shuffle_dataset(input_dataset: TensorLike, buffer_size: TensorLike, seed: TensorLike, seed2: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, reshuffle_each_iteration: bool = True, name: str | None = None) -> Tensor:
    """A dataset that draws each element at random from a buffer of the next ones."""
    return _apply("ShuffleDataset", [input_dataset, buffer_size, seed, seed2], "variant int64 int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "reshuffle_each_iteration": reshuffle_each_iteration}, name)[0]

def shuffle_dataset_v3(input_dataset: TensorLike, buffer_size: TensorLike, seed: TensorLike, seed2: TensorLike, seed_generator: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, reshuffle_each_iteration: bool = True, name: str | None = None) -> Tensor:
    """A dataset that draws each element at random from a buffer of the next ones."""
    return _apply("ShuffleDatasetV3", [input_dataset, buffer_size, seed, seed2, seed_generator], "variant int64 int64 int64 resource", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "reshuffle_each_iteration": reshuffle_each_iteration}, name)[0]

def sigmoid(x: TensorLike, *, name: str | None = None) -> Tensor:
    """1 / (1 + exp(-x))"""
    return _apply("Sigmoid", [x], "T", {}, name)[0]

def sigmoid_cross_entropy_with_logits(logits: TensorLike, labels: TensorLike, *, name: str | None = None) -> Tensor:
    """Each element's cross-entropy against a probability. A composite op."""
    return _apply("SigmoidCrossEntropyWithLogits", [logits, labels], "T T", {}, name)[0]

def sigmoid_grad(y: TensorLike, dy: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Sigmoid, from its result."""
    return _apply("SigmoidGrad", [y, dy], "T T", {}, name)[0]

def sign(x: TensorLike, *, name: str | None = None) -> Tensor:
    """x / |x|, or 0."""
    return _apply("Sign", [x], "T", {}, name)[0]

def sin(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The sine."""
    return _apply("Sin", [x], "T", {}, name)[0]

def sinh(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The hyperbolic sine."""
    return _apply("Sinh", [x], "T", {}, name)[0]

def size(input: TensorLike, *, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The number of elements."""
    return _apply("Size", [input], "T", {"out_type": _attr("type", out_type)}, name)[0]

def skip_dataset(input_dataset: TensorLike, count: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset without the first `count` elements, or with none if that is negative."""
    return _apply("SkipDataset", [input_dataset, count], "variant int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def slice(input: TensorLike, begin: TensorLike, size: TensorLike, *, name: str | None = None) -> Tensor:
    """A block of a tensor. A size of -1 goes to the end."""
    return _apply("Slice", [input, begin, size], "T Index Index", {}, name)[0]

def snapshot(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The value that its input has now."""
    return _apply("Snapshot", [input], "T", {}, name)[0]

def softmax(logits: TensorLike, *, name: str | None = None) -> Tensor:
    """exp(logits), scaled to sum to 1 along the last axis."""
    return _apply("Softmax", [logits], "T", {}, name)[0]

def softmax_cross_entropy_with_logits(features: TensorLike, labels: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Each row's cross-entropy against probabilities that sum to 1, and its gradient."""
    _node = _apply("SoftmaxCrossEntropyWithLogits", [features, labels], "T T", {}, name)
    return _node[0], _node[1]

def softplus(features: TensorLike, *, name: str | None = None) -> Tensor:
    """log(1 + exp(features))"""
    return _apply("Softplus", [features], "T", {}, name)[0]

def softplus_grad(gradients: TensorLike, features: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Softplus."""
    return _apply("SoftplusGrad", [gradients, features], "T T", {}, name)[0]

def softsign(features: TensorLike, *, name: str | None = None) -> Tensor:
    """features / (1 + abs(features))"""
    return _apply("Softsign", [features], "T", {}, name)[0]

def softsign_grad(gradients: TensorLike, features: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Softsign."""
    return _apply("SoftsignGrad", [gradients, features], "T T", {}, name)[0]

def space_to_batch(input: TensorLike, paddings: TensorLike, block_size: int, *, name: str | None = None) -> Tensor:
    """Another spelling of SpaceToBatchND. A composite op."""
    return _apply("SpaceToBatch", [input, paddings], "T Tpaddings", {"block_size": block_size}, name)[0]

def space_to_batch_nd(input: TensorLike, block_shape: TensorLike, paddings: TensorLike, *, name: str | None = None) -> Tensor:
    """Pads, and moves each position within a block into the batch."""
    return _apply("SpaceToBatchND", [input, block_shape, paddings], "T Tblock_shape Tpaddings", {}, name)[0]

def space_to_depth(input: TensorLike, block_size: int, *, data_format: str | bytes = 'NHWC', name: str | None = None) -> Tensor:
    """Moves each square block of an image into the channels."""
    return _apply("SpaceToDepth", [input], "T", {"block_size": block_size, "data_format": data_format}, name)[0]

def sparse_add(a_indices: TensorLike, a_values: TensorLike, a_shape: TensorLike, b_indices: TensorLike, b_values: TensorLike, b_shape: TensorLike, thresh: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The sum of two sparse tensors, without sums whose magnitude is below `thresh`."""
    _node = _apply("SparseAdd", [a_indices, a_values, a_shape, b_indices, b_values, b_shape, thresh], "int64 T int64 int64 T int64 Treal", {}, name)
    return _node[0], _node[1], _node[2]

def sparse_add_grad(backprop_val_grad: TensorLike, a_indices: TensorLike, b_indices: TensorLike, sum_indices: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The gradient of SparseAdd."""
    _node = _apply("SparseAddGrad", [backprop_val_grad, a_indices, b_indices, sum_indices], "T int64 int64 int64", {}, name)
    return _node[0], _node[1]

def sparse_apply_adadelta(var: TensorLike, accum: TensorLike, accum_update: TensorLike, lr: TensorLike, rho: TensorLike, epsilon: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of Adadelta. Only for the listed rows."""
    return _apply("SparseApplyAdadelta", [var, accum, accum_update, lr, rho, epsilon, grad, indices], "T T T T T T T Tindices", {"use_locking": use_locking}, name)[0]

def sparse_apply_adagrad(var: TensorLike, accum: TensorLike, lr: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, update_slots: bool = True, name: str | None = None) -> Tensor:
    """One step of Adagrad. Only for the listed rows."""
    return _apply("SparseApplyAdagrad", [var, accum, lr, grad, indices], "T T T T Tindices", {"use_locking": use_locking, "update_slots": update_slots}, name)[0]

def sparse_apply_adagrad_da(var: TensorLike, gradient_accumulator: TensorLike, gradient_squared_accumulator: TensorLike, grad: TensorLike, indices: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, global_step: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of Adagrad with dual averaging. Only for the listed rows."""
    return _apply("SparseApplyAdagradDA", [var, gradient_accumulator, gradient_squared_accumulator, grad, indices, lr, l1, l2, global_step], "T T T T Tindices T T T int64", {"use_locking": use_locking}, name)[0]

def sparse_apply_adagrad_v2(var: TensorLike, accum: TensorLike, lr: TensorLike, epsilon: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, update_slots: bool = True, name: str | None = None) -> Tensor:
    """One step of Adagrad, with an epsilon. Only for the listed rows."""
    return _apply("SparseApplyAdagradV2", [var, accum, lr, epsilon, grad, indices], "T T T T T Tindices", {"use_locking": use_locking, "update_slots": update_slots}, name)[0]

def sparse_apply_centered_rms_prop(var: TensorLike, mg: TensorLike, ms: TensorLike, mom: TensorLike, lr: TensorLike, rho: TensorLike, momentum: TensorLike, epsilon: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of RMSProp, by the gradient's variance. Only for the listed rows."""
    return _apply("SparseApplyCenteredRMSProp", [var, mg, ms, mom, lr, rho, momentum, epsilon, grad, indices], "T T T T T T T T T Tindices", {"use_locking": use_locking}, name)[0]

def sparse_apply_ftrl(var: TensorLike, accum: TensorLike, linear: TensorLike, grad: TensorLike, indices: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, lr_power: TensorLike, *, use_locking: bool = False, multiply_linear_by_lr: bool = False, name: str | None = None) -> Tensor:
    """One step of follow-the-regularized-leader. Only for the listed rows."""
    return _apply("SparseApplyFtrl", [var, accum, linear, grad, indices, lr, l1, l2, lr_power], "T T T T Tindices T T T T", {"use_locking": use_locking, "multiply_linear_by_lr": multiply_linear_by_lr}, name)[0]

def sparse_apply_ftrl_v2(var: TensorLike, accum: TensorLike, linear: TensorLike, grad: TensorLike, indices: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, l2_shrinkage: TensorLike, lr_power: TensorLike, *, use_locking: bool = False, multiply_linear_by_lr: bool = False, name: str | None = None) -> Tensor:
    """One step of Ftrl, with an L2 penalty in the loss. Only for the listed rows."""
    return _apply("SparseApplyFtrlV2", [var, accum, linear, grad, indices, lr, l1, l2, l2_shrinkage, lr_power], "T T T T Tindices T T T T T", {"use_locking": use_locking, "multiply_linear_by_lr": multiply_linear_by_lr}, name)[0]

def sparse_apply_momentum(var: TensorLike, accum: TensorLike, lr: TensorLike, grad: TensorLike, indices: TensorLike, momentum: TensorLike, *, use_locking: bool = False, use_nesterov: bool = False, name: str | None = None) -> Tensor:
    """One step of gradient descent with momentum. Only for the listed rows."""
    return _apply("SparseApplyMomentum", [var, accum, lr, grad, indices, momentum], "T T T T Tindices T", {"use_locking": use_locking, "use_nesterov": use_nesterov}, name)[0]

def sparse_apply_proximal_adagrad(var: TensorLike, accum: TensorLike, lr: TensorLike, l1: TensorLike, l2: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of Adagrad with L1 and L2 shrinkage. Only for the listed rows."""
    return _apply("SparseApplyProximalAdagrad", [var, accum, lr, l1, l2, grad, indices], "T T T T T T Tindices", {"use_locking": use_locking}, name)[0]

def sparse_apply_proximal_gradient_descent(var: TensorLike, alpha: TensorLike, l1: TensorLike, l2: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of gradient descent with L1 and L2 shrinkage. Only for the listed rows."""
    return _apply("SparseApplyProximalGradientDescent", [var, alpha, l1, l2, grad, indices], "T T T T T Tindices", {"use_locking": use_locking}, name)[0]

def sparse_apply_rms_prop(var: TensorLike, ms: TensorLike, mom: TensorLike, lr: TensorLike, rho: TensorLike, momentum: TensorLike, epsilon: TensorLike, grad: TensorLike, indices: TensorLike, *, use_locking: bool = False, name: str | None = None) -> Tensor:
    """One step of RMSProp. Only for the listed rows."""
    return _apply("SparseApplyRMSProp", [var, ms, mom, lr, rho, momentum, epsilon, grad, indices], "T T T T T T T T Tindices", {"use_locking": use_locking}, name)[0]

def sparse_bincount(indices: TensorLike, values: TensorLike, dense_shape: TensorLike, size: TensorLike, weights: TensorLike, *, binary_output: bool = False, name: str | None = None) -> Tensor:
    """For each row, how often each value below `size` occurs, or the sum of its weights. A composite op."""
    return _apply("SparseBincount", [indices, values, dense_shape, size, weights], "int64 Tidx int64 Tidx T", {"binary_output": binary_output}, name)[0]

def sparse_concat(indices: Sequence[TensorLike], values: Sequence[TensorLike], shapes: Sequence[TensorLike], concat_dim: int, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """Joins sparse tensors along an axis."""
    _node = _apply("SparseConcat", [indices, values, shapes], "*int64 *T *int64", {"concat_dim": concat_dim}, name)
    return _node[0], _node[1], _node[2]

def sparse_cross(indices: Sequence[TensorLike], values: Sequence[TensorLike], shapes: Sequence[TensorLike], dense_inputs: Sequence[TensorLike], hashed_output: bool, hash_key: int, num_buckets: int, out_type: DTypeLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The crosses of each row's features, as strings or as hashes."""
    _node = _apply("SparseCross", [indices, values, shapes, dense_inputs], "*int64 *_ *int64 *_", {"hashed_output": hashed_output, "hash_key": hash_key, "num_buckets": num_buckets, "out_type": _attr("type", out_type), "N": len(shapes), "sparse_types": _open_types(len(values)), "dense_types": _open_types(len(dense_inputs))}, name)
    return _node[0], _node[1], _node[2]

def sparse_cross_hashed(indices: Sequence[TensorLike], values: Sequence[TensorLike], shapes: Sequence[TensorLike], dense_inputs: Sequence[TensorLike], num_buckets: TensorLike, strong_hash: TensorLike, salt: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The hashed crosses of each row's features."""
    _node = _apply("SparseCrossHashed", [indices, values, shapes, dense_inputs, num_buckets, strong_hash, salt], "*int64 *_ *int64 *_ int64 bool int64", {"N": len(shapes), "sparse_types": _open_types(len(values)), "dense_types": _open_types(len(dense_inputs))}, name)
    return _node[0], _node[1], _node[2]

def sparse_cross_v2(indices: Sequence[TensorLike], values: Sequence[TensorLike], shapes: Sequence[TensorLike], dense_inputs: Sequence[TensorLike], sep: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The crosses of each row's features, joined by `sep`."""
    _node = _apply("SparseCrossV2", [indices, values, shapes, dense_inputs, sep], "*int64 *_ *int64 *_ string", {"N": len(shapes), "sparse_types": _open_types(len(values)), "dense_types": _open_types(len(dense_inputs))}, name)
    return _node[0], _node[1], _node[2]

def sparse_dense_cwise_add(sp_indices: TensorLike, sp_values: TensorLike, sp_shape: TensorLike, dense: TensorLike, *, name: str | None = None) -> Tensor:
    """Add of a sparse tensor's values and the elements of a dense one, which is broadcast. A composite op."""
    return _apply("SparseDenseCwiseAdd", [sp_indices, sp_values, sp_shape, dense], "int64 T int64 T", {}, name)[0]

def sparse_dense_cwise_div(sp_indices: TensorLike, sp_values: TensorLike, sp_shape: TensorLike, dense: TensorLike, *, name: str | None = None) -> Tensor:
    """Div of a sparse tensor's values and the elements of a dense one, which is broadcast. A composite op."""
    return _apply("SparseDenseCwiseDiv", [sp_indices, sp_values, sp_shape, dense], "int64 T int64 T", {}, name)[0]

def sparse_dense_cwise_mul(sp_indices: TensorLike, sp_values: TensorLike, sp_shape: TensorLike, dense: TensorLike, *, name: str | None = None) -> Tensor:
    """Mul of a sparse tensor's values and the elements of a dense one, which is broadcast. A composite op."""
    return _apply("SparseDenseCwiseMul", [sp_indices, sp_values, sp_shape, dense], "int64 T int64 T", {}, name)[0]

def sparse_fill_empty_rows(indices: TensorLike, values: TensorLike, dense_shape: TensorLike, default_value: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Gives each empty row the default as its first value."""
    _node = _apply("SparseFillEmptyRows", [indices, values, dense_shape, default_value], "int64 T int64 T", {}, name)
    return _node[0], _node[1], _node[2], _node[3]

def sparse_fill_empty_rows_grad(reverse_index_map: TensorLike, grad_values: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The gradient of SparseFillEmptyRows. A composite op."""
    _node = _apply("SparseFillEmptyRowsGrad", [reverse_index_map, grad_values], "int64 T", {}, name)
    return _node[0], _node[1]

def sparse_mat_mul(a: TensorLike, b: TensorLike, *, transpose_a: bool = False, transpose_b: bool = False, name: str | None = None) -> Tensor:
    """Another spelling of MatMul. A composite op."""
    return _apply("SparseMatMul", [a, b], "Ta Tb", {"transpose_a": transpose_a, "transpose_b": transpose_b}, name)[0]

def sparse_reduce_max(input_indices: TensorLike, input_values: TensorLike, input_shape: TensorLike, reduction_axes: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> Tensor:
    """Max of a sparse tensor's values along some axes."""
    return _apply("SparseReduceMax", [input_indices, input_values, input_shape, reduction_axes], "int64 T int64 int32", {"keep_dims": keep_dims}, name)[0]

def sparse_reduce_max_sparse(input_indices: TensorLike, input_values: TensorLike, input_shape: TensorLike, reduction_axes: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """Max of a sparse tensor's values along some axes."""
    _node = _apply("SparseReduceMaxSparse", [input_indices, input_values, input_shape, reduction_axes], "int64 T int64 int32", {"keep_dims": keep_dims}, name)
    return _node[0], _node[1], _node[2]

def sparse_reduce_sum(input_indices: TensorLike, input_values: TensorLike, input_shape: TensorLike, reduction_axes: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> Tensor:
    """Sum of a sparse tensor's values along some axes."""
    return _apply("SparseReduceSum", [input_indices, input_values, input_shape, reduction_axes], "int64 T int64 int32", {"keep_dims": keep_dims}, name)[0]

def sparse_reduce_sum_sparse(input_indices: TensorLike, input_values: TensorLike, input_shape: TensorLike, reduction_axes: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """Sum of a sparse tensor's values along some axes."""
    _node = _apply("SparseReduceSumSparse", [input_indices, input_values, input_shape, reduction_axes], "int64 T int64 int32", {"keep_dims": keep_dims}, name)
    return _node[0], _node[1], _node[2]

def sparse_reorder(input_indices: TensorLike, input_values: TensorLike, input_shape: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The elements in row-major order."""
    _node = _apply("SparseReorder", [input_indices, input_values, input_shape], "int64 T int64", {}, name)
    return _node[0], _node[1]

def sparse_reshape(input_indices: TensorLike, input_shape: TensorLike, new_shape: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The indices of the same elements in another shape, of which one size may be -1."""
    _node = _apply("SparseReshape", [input_indices, input_shape, new_shape], "int64 int64 int64", {}, name)
    return _node[0], _node[1]

def sparse_segment_mean(data: TensorLike, indices: TensorLike, segment_ids: TensorLike, *, name: str | None = None) -> Tensor:
    """For each sorted segment id, the mean of the rows that its indices pick."""
    return _apply("SparseSegmentMean", [data, indices, segment_ids], "T Tidx Tsegmentids", {}, name)[0]

def sparse_segment_mean_grad(grad: TensorLike, indices: TensorLike, segment_ids: TensorLike, output_dim0: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of SparseSegmentMean. A composite op."""
    return _apply("SparseSegmentMeanGrad", [grad, indices, segment_ids, output_dim0], "T Tidx Tsegmentids int32", {}, name)[0]

def sparse_segment_mean_grad_v2(grad: TensorLike, indices: TensorLike, segment_ids: TensorLike, dense_output_dim0: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The rows of the gradient of SparseSegmentMean that are used, and their indices. A composite op."""
    _node = _apply("SparseSegmentMeanGradV2", [grad, indices, segment_ids, dense_output_dim0], "T Tidx Tsegmentids int32", {}, name)
    return _node[0], _node[1]

def sparse_segment_mean_with_num_segments(data: TensorLike, indices: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """For each sorted segment id, the mean of the rows that its indices pick."""
    return _apply("SparseSegmentMeanWithNumSegments", [data, indices, segment_ids, num_segments], "T Tidx Tsegmentids Tnumsegments", {}, name)[0]

def sparse_segment_sqrt_n(data: TensorLike, indices: TensorLike, segment_ids: TensorLike, *, name: str | None = None) -> Tensor:
    """For each sorted segment id, the sum over the root of the number of the rows that its indices pick."""
    return _apply("SparseSegmentSqrtN", [data, indices, segment_ids], "T Tidx Tsegmentids", {}, name)[0]

def sparse_segment_sqrt_n_grad(grad: TensorLike, indices: TensorLike, segment_ids: TensorLike, output_dim0: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of SparseSegmentSqrtN. A composite op."""
    return _apply("SparseSegmentSqrtNGrad", [grad, indices, segment_ids, output_dim0], "T Tidx Tsegmentids int32", {}, name)[0]

def sparse_segment_sqrt_n_grad_v2(grad: TensorLike, indices: TensorLike, segment_ids: TensorLike, dense_output_dim0: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The rows of the gradient of SparseSegmentSqrtN that are used, and their indices. A composite op."""
    _node = _apply("SparseSegmentSqrtNGradV2", [grad, indices, segment_ids, dense_output_dim0], "T Tidx Tsegmentids int32", {}, name)
    return _node[0], _node[1]

def sparse_segment_sqrt_n_with_num_segments(data: TensorLike, indices: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """For each sorted segment id, the sum over the root of the number of the rows that its indices pick."""
    return _apply("SparseSegmentSqrtNWithNumSegments", [data, indices, segment_ids, num_segments], "T Tidx Tsegmentids Tnumsegments", {}, name)[0]

def sparse_segment_sum(data: TensorLike, indices: TensorLike, segment_ids: TensorLike, *, name: str | None = None) -> Tensor:
    """For each sorted segment id, the sum of the rows that its indices pick."""
    return _apply("SparseSegmentSum", [data, indices, segment_ids], "T Tidx Tsegmentids", {}, name)[0]

def sparse_segment_sum_grad(grad: TensorLike, indices: TensorLike, segment_ids: TensorLike, output_dim0: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of SparseSegmentSum. A composite op."""
    return _apply("SparseSegmentSumGrad", [grad, indices, segment_ids, output_dim0], "T Tidx Tsegmentids int32", {}, name)[0]

def sparse_segment_sum_grad_v2(grad: TensorLike, indices: TensorLike, segment_ids: TensorLike, dense_output_dim0: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The rows of the gradient of SparseSegmentSum that are used, and their indices. A composite op."""
    _node = _apply("SparseSegmentSumGradV2", [grad, indices, segment_ids, dense_output_dim0], "T Tidx Tsegmentids int32", {}, name)
    return _node[0], _node[1]

def sparse_segment_sum_with_num_segments(data: TensorLike, indices: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """For each sorted segment id, the sum of the rows that its indices pick."""
    return _apply("SparseSegmentSumWithNumSegments", [data, indices, segment_ids, num_segments], "T Tidx Tsegmentids Tnumsegments", {}, name)[0]

def sparse_slice(indices: TensorLike, values: TensorLike, shape: TensorLike, start: TensorLike, size: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """A window of a sparse tensor."""
    _node = _apply("SparseSlice", [indices, values, shape, start, size], "int64 T int64 int64 int64", {}, name)
    return _node[0], _node[1], _node[2]

def sparse_slice_grad(backprop_val_grad: TensorLike, input_indices: TensorLike, input_start: TensorLike, output_indices: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of SparseSlice."""
    return _apply("SparseSliceGrad", [backprop_val_grad, input_indices, input_start, output_indices], "T int64 int64 int64", {}, name)[0]

def sparse_softmax(sp_indices: TensorLike, sp_values: TensorLike, sp_shape: TensorLike, *, name: str | None = None) -> Tensor:
    """The softmax of a sparse tensor's values along its last axis. A composite op."""
    return _apply("SparseSoftmax", [sp_indices, sp_values, sp_shape], "int64 T int64", {}, name)[0]

def sparse_softmax_cross_entropy_with_logits(features: TensorLike, labels: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Each row's cross-entropy against a class number, and its gradient."""
    _node = _apply("SparseSoftmaxCrossEntropyWithLogits", [features, labels], "T Tlabels", {}, name)
    return _node[0], _node[1]

def sparse_sparse_maximum(a_indices: TensorLike, a_values: TensorLike, a_shape: TensorLike, b_indices: TensorLike, b_values: TensorLike, b_shape: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Maximum of two sparse tensors."""
    _node = _apply("SparseSparseMaximum", [a_indices, a_values, a_shape, b_indices, b_values, b_shape], "int64 T int64 int64 T int64", {}, name)
    return _node[0], _node[1]

def sparse_sparse_minimum(a_indices: TensorLike, a_values: TensorLike, a_shape: TensorLike, b_indices: TensorLike, b_values: TensorLike, b_shape: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Minimum of two sparse tensors."""
    _node = _apply("SparseSparseMinimum", [a_indices, a_values, a_shape, b_indices, b_values, b_shape], "int64 T int64 int64 T int64", {}, name)
    return _node[0], _node[1]

def sparse_split(split_dim: TensorLike, indices: TensorLike, values: TensorLike, shape: TensorLike, num_split: int, *, name: str | None = None) -> Node:
    """Cuts a sparse tensor into even parts along an axis."""
    return _apply("SparseSplit", [split_dim, indices, values, shape], "int64 int64 T int64", {"num_split": num_split}, name)

def sparse_tensor_dense_add(a_indices: TensorLike, a_values: TensorLike, a_shape: TensorLike, b: TensorLike, *, name: str | None = None) -> Tensor:
    """The sum of a sparse tensor and a dense one."""
    return _apply("SparseTensorDenseAdd", [a_indices, a_values, a_shape, b], "Tindices T Tindices T", {}, name)[0]

def sparse_tensor_dense_mat_mul(a_indices: TensorLike, a_values: TensorLike, a_shape: TensorLike, b: TensorLike, *, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None) -> Tensor:
    """The product of a sparse matrix and a dense one."""
    return _apply("SparseTensorDenseMatMul", [a_indices, a_values, a_shape, b], "Tindices T int64 T", {"adjoint_a": adjoint_a, "adjoint_b": adjoint_b}, name)[0]

def sparse_to_dense(sparse_indices: TensorLike, output_shape: TensorLike, sparse_values: TensorLike, default_value: TensorLike, *, validate_indices: bool = True, name: str | None = None) -> Tensor:
    """The default everywhere but at the indices, which get the values."""
    return _apply("SparseToDense", [sparse_indices, output_shape, sparse_values, default_value], "Tindices Tindices T T", {"validate_indices": validate_indices}, name)[0]

def sparse_to_sparse_set_operation(set1_indices: TensorLike, set1_values: TensorLike, set1_shape: TensorLike, set2_indices: TensorLike, set2_values: TensorLike, set2_shape: TensorLike, set_operation: str | bytes, *, validate_indices: bool = True, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The union, intersection or difference of the sets along the last axis, sorted."""
    _node = _apply("SparseToSparseSetOperation", [set1_indices, set1_values, set1_shape, set2_indices, set2_values, set2_shape], "int64 T int64 int64 T int64", {"validate_indices": validate_indices, "set_operation": set_operation}, name)
    return _node[0], _node[1], _node[2]

def split(split_dim: TensorLike, value: TensorLike, num_split: int, *, name: str | None = None) -> list[Tensor]:
    """Cuts a tensor into equal parts."""
    return _apply("Split", [split_dim, value], "int32 T", {"num_split": num_split}, name).outputs(num_split)

def split_strings(input: TensorLike, *, delimiter: str | bytes = '', max_splits: int = -1, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The pieces between delimiters, or else white space, padded with empty strings."""
    _node = _apply("SplitStrings", [input], "string", {"delimiter": delimiter, "max_splits": max_splits}, name)
    return _node[0], _node[1]

def split_v(value: TensorLike, size_splits: TensorLike, split_dim: TensorLike, num_split: int, *, name: str | None = None) -> list[Tensor]:
    """Cuts a tensor into parts of the listed sizes, of which one may be -1."""
    return _apply("SplitV", [value, size_splits, split_dim], "T Tlen int32", {"num_split": num_split}, name).outputs(num_split)

def sqrt(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The square root."""
    return _apply("Sqrt", [x], "T", {}, name)[0]

def sqrt_grad(y: TensorLike, dy: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Sqrt, from its result."""
    return _apply("SqrtGrad", [y, dy], "T T", {}, name)[0]

def square(x: TensorLike, *, name: str | None = None) -> Tensor:
    """x * x"""
    return _apply("Square", [x], "T", {}, name)[0]

def squared_difference(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """|x - y| squared."""
    return _apply("SquaredDifference", [x, y], "T T", {}, name)[0]

def squeeze(input: TensorLike, *, squeeze_dims: Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """Removes the listed dimensions of size 1, or all of them."""
    return _apply("Squeeze", [input], "T", {"squeeze_dims": squeeze_dims}, name)[0]

def stack_close_v2(handle: TensorLike, *, name: str | None = None) -> Node:
    """Frees the stack's elements."""
    return _apply("StackCloseV2", [handle], "resource", {}, name)

def stack_pop_v2(handle: TensorLike, *, elem_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Pops the latest element."""
    return _apply("StackPopV2", [handle], "resource", {"elem_type": _attr("type", elem_type)}, name)[0]

def stack_push_v2(handle: TensorLike, elem: TensorLike, *, name: str | None = None) -> Tensor:
    """Pushes an element, and returns it."""
    return _apply("StackPushV2", [handle, elem], "resource T", {}, name)[0]

def stack_v2(max_size: TensorLike, elem_type: DTypeLike, *, name: str | None = None) -> Tensor:
    """A new stack. A negative size is no limit."""
    return _apply("StackV2", [max_size], "int32", {"elem_type": _attr("type", elem_type)}, name)[0]

def stateful_partitioned_call(args: Sequence[TensorLike], Tout: Sequence[DTypeLike], f: Named | str, *, name: str | None = None) -> list[Tensor]:
    """Calls the function `f`."""
    return _apply("StatefulPartitionedCall", [args], "*_", {"Tout": _attr("list(type)", Tout), "f": _attr("func", f)}, name).outputs(len(Tout))

def stateless_case(branch_index: TensorLike, input: Sequence[TensorLike], Tout: Sequence[DTypeLike], branches: Sequence[Named | str], *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> list[Tensor]:
    """Calls the branch with this index, or the last if there is none."""
    return _apply("StatelessCase", [branch_index, input], "int32 *_", {"output_shapes": _attr("list(shape)", output_shapes), "Tout": _attr("list(type)", Tout), "branches": _attr("list(func)", branches)}, name).outputs(len(Tout))

def stateless_if(cond: TensorLike, input: Sequence[TensorLike], Tout: Sequence[DTypeLike], then_branch: Named | str, else_branch: Named | str, *, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> list[Tensor]:
    """Calls one of two functions."""
    return _apply("StatelessIf", [cond, input], "Tcond *_", {"output_shapes": _attr("list(shape)", output_shapes), "Tout": _attr("list(type)", Tout), "then_branch": _attr("func", then_branch), "else_branch": _attr("func", else_branch)}, name).outputs(len(Tout))

def stateless_multinomial(logits: TensorLike, num_samples: TensorLike, seed: TensorLike, *, output_dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """For each row, classes drawn with the softmax of its logits."""
    return _apply("StatelessMultinomial", [logits, num_samples, seed], "T int32 Tseed", {"output_dtype": _attr("type", output_dtype)}, name)[0]

def stateless_random_gamma_v2(shape: TensorLike, seed: TensorLike, alpha: TensorLike, *, name: str | None = None) -> Tensor:
    """StatelessRandomGammaV3, from a seed. A composite op."""
    return _apply("StatelessRandomGammaV2", [shape, seed, alpha], "T Tseed dtype", {}, name)[0]

def stateless_random_gamma_v3(shape: TensorLike, key: TensorLike, counter: TensorLike, alg: TensorLike, alpha: TensorLike, *, name: str | None = None) -> Tensor:
    """Samples of the gamma distribution. `shape` ends in that of `alpha`."""
    return _apply("StatelessRandomGammaV3", [shape, key, counter, alg, alpha], "shape_dtype uint64 uint64 int32 dtype", {}, name)[0]

def stateless_random_get_alg(*, name: str | None = None) -> Tensor:
    """1, which stands for Philox."""
    return _apply("StatelessRandomGetAlg", [], "", {}, name)[0]

def stateless_random_get_key_counter(seed: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The Philox key and counter for a seed."""
    _node = _apply("StatelessRandomGetKeyCounter", [seed], "Tseed", {}, name)
    return _node[0], _node[1]

def stateless_random_normal(shape: TensorLike, seed: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Normal, with mean 0 and deviation 1."""
    return _apply("StatelessRandomNormal", [shape, seed], "T Tseed", {"dtype": _attr("type", dtype)}, name)[0]

def stateless_random_normal_v2(shape: TensorLike, key: TensorLike, counter: TensorLike, alg: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Normal, with mean 0 and deviation 1."""
    return _apply("StatelessRandomNormalV2", [shape, key, counter, alg], "Tshape uint64 uint64 int32", {"dtype": _attr("type", dtype)}, name)[0]

def stateless_random_poisson(shape: TensorLike, seed: TensorLike, lam: TensorLike, dtype: DTypeLike, *, name: str | None = None) -> Tensor:
    """Samples of the Poisson distribution. `shape` ends in that of `lam`. A composite op."""
    return _apply("StatelessRandomPoisson", [shape, seed, lam], "T Tseed Rtype", {"dtype": _attr("type", dtype)}, name)[0]

def stateless_random_uniform(shape: TensorLike, seed: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Uniform in [0, 1)."""
    return _apply("StatelessRandomUniform", [shape, seed], "T Tseed", {"dtype": _attr("type", dtype)}, name)[0]

def stateless_random_uniform_full_int(shape: TensorLike, seed: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Random bits."""
    return _apply("StatelessRandomUniformFullInt", [shape, seed], "T Tseed", {"dtype": _attr("type", dtype)}, name)[0]

def stateless_random_uniform_full_int_v2(shape: TensorLike, key: TensorLike, counter: TensorLike, alg: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Random bits."""
    return _apply("StatelessRandomUniformFullIntV2", [shape, key, counter, alg], "Tshape uint64 uint64 int32", {"dtype": _attr("type", dtype)}, name)[0]

def stateless_random_uniform_int(shape: TensorLike, seed: TensorLike, minval: TensorLike, maxval: TensorLike, *, name: str | None = None) -> Tensor:
    """Uniform integers in [minval, maxval)."""
    return _apply("StatelessRandomUniformInt", [shape, seed, minval, maxval], "T Tseed dtype dtype", {}, name)[0]

def stateless_random_uniform_int_v2(shape: TensorLike, key: TensorLike, counter: TensorLike, alg: TensorLike, minval: TensorLike, maxval: TensorLike, *, name: str | None = None) -> Tensor:
    """Uniform integers in [minval, maxval)."""
    return _apply("StatelessRandomUniformIntV2", [shape, key, counter, alg, minval, maxval], "Tshape uint64 uint64 int32 dtype dtype", {}, name)[0]

def stateless_random_uniform_v2(shape: TensorLike, key: TensorLike, counter: TensorLike, alg: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Uniform in [0, 1)."""
    return _apply("StatelessRandomUniformV2", [shape, key, counter, alg], "Tshape uint64 uint64 int32", {"dtype": _attr("type", dtype)}, name)[0]

def stateless_shuffle(value: TensorLike, key: TensorLike, counter: TensorLike, alg: TensorLike, *, name: str | None = None) -> Tensor:
    """The rows in random order."""
    return _apply("StatelessShuffle", [value, key, counter, alg], "T uint64 uint64 int32", {}, name)[0]

def stateless_truncated_normal(shape: TensorLike, seed: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Standard normal, drawn again until within (-2, 2)."""
    return _apply("StatelessTruncatedNormal", [shape, seed], "T Tseed", {"dtype": _attr("type", dtype)}, name)[0]

def stateless_truncated_normal_v2(shape: TensorLike, key: TensorLike, counter: TensorLike, alg: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Standard normal, drawn again until within (-2, 2)."""
    return _apply("StatelessTruncatedNormalV2", [shape, key, counter, alg], "Tshape uint64 uint64 int32", {"dtype": _attr("type", dtype)}, name)[0]

def stateless_while(input: Sequence[TensorLike], cond: Named | str, body: Named | str, *, output_shapes: Sequence[Shape] | None = None, parallel_iterations: int = 10, name: str | None = None) -> list[Tensor]:
    """Replaces its inputs by what `body` makes of them, while `cond` holds."""
    return _apply("StatelessWhile", [input], "*_", {"output_shapes": _attr("list(shape)", output_shapes), "cond": _attr("func", cond), "body": _attr("func", body), "parallel_iterations": parallel_iterations}, name).outputs(len(input))

def static_regex_full_match(input: TensorLike, pattern: str | bytes, *, name: str | None = None) -> Tensor:
    """Whether an RE2 pattern matches all of each string."""
    return _apply("StaticRegexFullMatch", [input], "string", {"pattern": pattern}, name)[0]

def static_regex_replace(input: TensorLike, pattern: str | bytes, rewrite: str | bytes, *, replace_global: bool = True, name: str | None = None) -> Tensor:
    """Replaces the matches of an RE2 pattern. \\1 to \\9 stand for its groups."""
    return _apply("StaticRegexReplace", [input], "string", {"pattern": pattern, "replace_global": replace_global, "rewrite": rewrite}, name)[0]

def stop_gradient(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Its input, which gradients then treat as a constant."""
    return _apply("StopGradient", [input], "T", {}, name)[0]

def strided_slice(input: TensorLike, begin: TensorLike, end: TensorLike, strides: TensorLike, *, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, name: str | None = None) -> Tensor:
    """NumPy's basic indexing. Bit i of each mask is about index i."""
    return _apply("StridedSlice", [input, begin, end, strides], "T Index Index Index", {"begin_mask": begin_mask, "end_mask": end_mask, "ellipsis_mask": ellipsis_mask, "new_axis_mask": new_axis_mask, "shrink_axis_mask": shrink_axis_mask}, name)[0]

def strided_slice_assign(ref: TensorLike, begin: TensorLike, end: TensorLike, strides: TensorLike, value: TensorLike, *, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, name: str | None = None) -> Tensor:
    """Replaces a strided slice of a variable."""
    return _apply("StridedSliceAssign", [ref, begin, end, strides, value], "T Index Index Index T", {"begin_mask": begin_mask, "end_mask": end_mask, "ellipsis_mask": ellipsis_mask, "new_axis_mask": new_axis_mask, "shrink_axis_mask": shrink_axis_mask}, name)[0]

def strided_slice_grad(shape: TensorLike, begin: TensorLike, end: TensorLike, strides: TensorLike, dy: TensorLike, *, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, name: str | None = None) -> Tensor:
    """Zeros, with dy in a strided slice of them."""
    return _apply("StridedSliceGrad", [shape, begin, end, strides, dy], "Index Index Index Index T", {"begin_mask": begin_mask, "end_mask": end_mask, "ellipsis_mask": ellipsis_mask, "new_axis_mask": new_axis_mask, "shrink_axis_mask": shrink_axis_mask}, name)[0]

def string_format(inputs: Sequence[TensorLike], *, template: str | bytes = '%s', placeholder: str | bytes = '%s', summarize: int = 3, name: str | None = None) -> Tensor:
    """The template, with a summary of each input at a placeholder."""
    return _apply("StringFormat", [inputs], "*_", {"template": template, "placeholder": placeholder, "summarize": summarize}, name)[0]

def string_join(inputs: Sequence[TensorLike], *, separator: str | bytes = '', name: str | None = None) -> Tensor:
    """Joins the inputs element by element. Any may be a scalar."""
    return _apply("StringJoin", [inputs], "*string", {"separator": separator}, name)[0]

def string_length(input: TensorLike, *, unit: str | bytes = 'BYTE', name: str | None = None) -> Tensor:
    """The length in bytes or characters."""
    return _apply("StringLength", [input], "string", {"unit": unit}, name)[0]

def string_lower(input: TensorLike, *, encoding: str | bytes = '', name: str | None = None) -> Tensor:
    """In lower case: ASCII letters, or with 'utf-8' all."""
    return _apply("StringLower", [input], "string", {"encoding": encoding}, name)[0]

def string_n_grams(data: TensorLike, data_splits: TensorLike, separator: str | bytes, ngram_widths: Sequence[int], left_pad: str | bytes, right_pad: str | bytes, pad_width: int, preserve_short_sequences: bool, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The n-grams of each row of a ragged tensor of tokens."""
    _node = _apply("StringNGrams", [data, data_splits], "string Tsplits", {"separator": separator, "ngram_widths": ngram_widths, "left_pad": left_pad, "right_pad": right_pad, "pad_width": pad_width, "preserve_short_sequences": preserve_short_sequences}, name)
    return _node[0], _node[1]

def string_split(input: TensorLike, delimiter: TensorLike, *, skip_empty: bool = True, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """A sparse matrix of the tokens between any bytes of the delimiter, or of all bytes."""
    _node = _apply("StringSplit", [input, delimiter], "string string", {"skip_empty": skip_empty}, name)
    return _node[0], _node[1], _node[2]

def string_split_v2(input: TensorLike, sep: TensorLike, *, maxsplit: int = -1, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """A sparse matrix of the tokens between separators, or between runs of white space."""
    _node = _apply("StringSplitV2", [input, sep], "string string", {"maxsplit": maxsplit}, name)
    return _node[0], _node[1], _node[2]

def string_strip(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Without white space at either end."""
    return _apply("StringStrip", [input], "string", {}, name)[0]

def string_to_hash_bucket(string_tensor: TensorLike, num_buckets: int, *, name: str | None = None) -> Tensor:
    """Each string's MurmurHash modulo `num_buckets`."""
    return _apply("StringToHashBucket", [string_tensor], "string", {"num_buckets": num_buckets}, name)[0]

def string_to_hash_bucket_fast(input: TensorLike, num_buckets: int, *, name: str | None = None) -> Tensor:
    """Each string's FarmHash modulo `num_buckets`."""
    return _apply("StringToHashBucketFast", [input], "string", {"num_buckets": num_buckets}, name)[0]

def string_to_hash_bucket_strong(input: TensorLike, num_buckets: int, key: Sequence[int], *, name: str | None = None) -> Tensor:
    """Each string's SipHash under `key` modulo `num_buckets`."""
    return _apply("StringToHashBucketStrong", [input], "string", {"num_buckets": num_buckets, "key": key}, name)[0]

def string_to_number(string_tensor: TensorLike, *, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Reads each string as a number."""
    return _apply("StringToNumber", [string_tensor], "string", {"out_type": _attr("type", out_type)}, name)[0]

def string_upper(input: TensorLike, *, encoding: str | bytes = '', name: str | None = None) -> Tensor:
    """In upper case: ASCII letters, or with 'utf-8' all."""
    return _apply("StringUpper", [input], "string", {"encoding": encoding}, name)[0]

def sub(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x - y"""
    return _apply("Sub", [x, y], "T T", {}, name)[0]

def substr(input: TensorLike, pos: TensorLike, len: TensorLike, *, unit: str | bytes = 'BYTE', name: str | None = None) -> Tensor:
    """Up to `len` units from `pos`, which counts from the end if negative."""
    return _apply("Substr", [input, pos, len], "string T T", {"unit": unit}, name)[0]

def sum(input: TensorLike, reduction_indices: TensorLike, *, keep_dims: bool = False, name: str | None = None) -> Tensor:
    """The sum along some axes."""
    return _apply("Sum", [input, reduction_indices], "T Tidx", {"keep_dims": keep_dims}, name)[0]

def sum_patches(patches: TensorLike, size: TensorLike, window: TensorLike, strides: Sequence[int], rates: Sequence[int], *, name: str | None = None) -> Tensor:
    """The gradient of ExtractPatches: each pixel is the sum of its copies."""
    return _apply("SumPatches", [patches, size, window], "T Tsize Tsize", {"strides": strides, "rates": rates}, name)[0]

def summary_writer(*, shared_name: str | bytes = '', container: str | bytes = '', name: str | None = None) -> Tensor:
    """A handle to the summary writer called `shared_name`."""
    return _apply("SummaryWriter", [], "", {"shared_name": shared_name, "container": container}, name)[0]

def svd(input: TensorLike, *, compute_uv: bool = True, full_matrices: bool = False, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The singular values of matrices, greatest first, and their vectors."""
    _node = _apply("Svd", [input], "T", {"compute_uv": compute_uv, "full_matrices": full_matrices}, name)
    return _node[0], _node[1], _node[2]

def switch(data: TensorLike, pred: TensorLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Sends the data to one output. The other is dead."""
    _node = _apply("Switch", [data, pred], "T bool", {}, name)
    return _node[0], _node[1]

def tf_record_dataset(filenames: TensorLike, compression_type: TensorLike, buffer_size: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the records in TFRecord files."""
    return _apply("TFRecordDataset", [filenames, compression_type, buffer_size], "string string int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def tf_record_dataset_v2(filenames: TensorLike, compression_type: TensorLike, buffer_size: TensorLike, byte_offsets: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the records in TFRecord files."""
    return _apply("TFRecordDatasetV2", [filenames, compression_type, buffer_size, byte_offsets], "string string int64 int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def take_dataset(input_dataset: TensorLike, count: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the first `count` elements, or of all if that is negative."""
    return _apply("TakeDataset", [input_dataset, count], "variant int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def take_while_dataset(input_dataset: TensorLike, other_arguments: Sequence[TensorLike], predicate: Named | str, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the elements before the first for which the predicate fails."""
    return _apply("TakeWhileDataset", [input_dataset, other_arguments], "variant *_", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes), "predicate": _attr("func", predicate)}, name)[0]

def tan(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The tangent."""
    return _apply("Tan", [x], "T", {}, name)[0]

def tanh(x: TensorLike, *, name: str | None = None) -> Tensor:
    """The hyperbolic tangent."""
    return _apply("Tanh", [x], "T", {}, name)[0]

def tanh_grad(y: TensorLike, dy: TensorLike, *, name: str | None = None) -> Tensor:
    """The gradient of Tanh, from its result."""
    return _apply("TanhGrad", [y, dy], "T T", {}, name)[0]

def tensor_array_close_v3(handle: TensorLike, *, name: str | None = None) -> Node:
    """Frees the elements."""
    return _apply("TensorArrayCloseV3", [handle], "resource", {}, name)

def tensor_array_concat_v3(handle: TensorLike, flow_in: TensorLike, *, dtype: DTypeLike | None = None, element_shape_except0: Shape = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The elements joined along their first axis."""
    _node = _apply("TensorArrayConcatV3", [handle, flow_in], "resource float32", {"dtype": _attr("type", dtype), "element_shape_except0": _attr("shape", element_shape_except0)}, name)
    return _node[0], _node[1]

def tensor_array_gather_v3(handle: TensorLike, indices: TensorLike, flow_in: TensorLike, *, dtype: DTypeLike | None = None, element_shape: Shape = None, name: str | None = None) -> Tensor:
    """The elements at the indices, as the rows of a tensor."""
    return _apply("TensorArrayGatherV3", [handle, indices, flow_in], "resource int32 float32", {"dtype": _attr("type", dtype), "element_shape": _attr("shape", element_shape)}, name)[0]

def tensor_array_grad_v3(handle: TensorLike, flow_in: TensorLike, source: str | bytes, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The TensorArray that adds up this one's gradients."""
    _node = _apply("TensorArrayGradV3", [handle, flow_in], "resource float32", {"source": source}, name)
    return _node[0], _node[1]

def tensor_array_grad_with_shape(handle: TensorLike, flow_in: TensorLike, shape_to_prepend: TensorLike, source: str | bytes, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """TensorArrayGradV3, for a batch of gradients."""
    _node = _apply("TensorArrayGradWithShape", [handle, flow_in, shape_to_prepend], "resource float32 int32", {"source": source}, name)
    return _node[0], _node[1]

def tensor_array_read_v3(handle: TensorLike, index: TensorLike, flow_in: TensorLike, *, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Reads one element."""
    return _apply("TensorArrayReadV3", [handle, index, flow_in], "resource int32 float32", {"dtype": _attr("type", dtype)}, name)[0]

def tensor_array_scatter_v3(handle: TensorLike, indices: TensorLike, value: TensorLike, flow_in: TensorLike, *, name: str | None = None) -> Tensor:
    """Writes a tensor's rows at the indices."""
    return _apply("TensorArrayScatterV3", [handle, indices, value, flow_in], "resource int32 T float32", {}, name)[0]

def tensor_array_size_v3(handle: TensorLike, flow_in: TensorLike, *, name: str | None = None) -> Tensor:
    """The number of elements."""
    return _apply("TensorArraySizeV3", [handle, flow_in], "resource float32", {}, name)[0]

def tensor_array_split_v3(handle: TensorLike, value: TensorLike, lengths: TensorLike, flow_in: TensorLike, *, name: str | None = None) -> Tensor:
    """Writes runs of a tensor's rows as all the elements."""
    return _apply("TensorArraySplitV3", [handle, value, lengths, flow_in], "resource T int64 float32", {}, name)[0]

def tensor_array_v3(size: TensorLike, dtype: DTypeLike, *, element_shape: Shape = None, dynamic_size: bool = False, clear_after_read: bool = True, identical_element_shapes: bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
    """A new TensorArray, which lasts for one run."""
    _node = _apply("TensorArrayV3", [size], "int32", {"dtype": _attr("type", dtype), "element_shape": _attr("shape", element_shape), "dynamic_size": dynamic_size, "clear_after_read": clear_after_read, "identical_element_shapes": identical_element_shapes}, name)
    return _node[0], _node[1]

def tensor_array_write_v3(handle: TensorLike, index: TensorLike, value: TensorLike, flow_in: TensorLike, *, name: str | None = None) -> Tensor:
    """Writes one element."""
    return _apply("TensorArrayWriteV3", [handle, index, value, flow_in], "resource int32 T float32", {}, name)[0]

def tensor_dataset(components: Sequence[TensorLike], *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of one element."""
    return _apply("TensorDataset", [components], "*_", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def tensor_list_concat(input_handle: TensorLike, element_dtype: DTypeLike, *, element_shape: Shape = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The elements joined along their first axis."""
    _node = _apply("TensorListConcat", [input_handle], "variant", {"element_dtype": _attr("type", element_dtype), "element_shape": _attr("shape", element_shape)}, name)
    return _node[0], _node[1]

def tensor_list_concat_lists(input_a: TensorLike, input_b: TensorLike, element_dtype: DTypeLike, *, name: str | None = None) -> Tensor:
    """One list after another, or that for two vectors of lists."""
    return _apply("TensorListConcatLists", [input_a, input_b], "variant variant", {"element_dtype": _attr("type", element_dtype)}, name)[0]

def tensor_list_concat_v2(input_handle: TensorLike, element_shape: TensorLike, leading_dims: TensorLike, element_dtype: DTypeLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """TensorListConcat, with shapes for elements that are not set."""
    _node = _apply("TensorListConcatV2", [input_handle, element_shape, leading_dims], "variant shape_type int64", {"element_dtype": _attr("type", element_dtype)}, name)
    return _node[0], _node[1]

def tensor_list_element_shape(input_handle: TensorLike, shape_type: DTypeLike, *, name: str | None = None) -> Tensor:
    """What is known of the elements' shape."""
    return _apply("TensorListElementShape", [input_handle], "variant", {"shape_type": _attr("type", shape_type)}, name)[0]

def tensor_list_erase(input_handle: TensorLike, index: TensorLike, element_shape: TensorLike, element_dtype: DTypeLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The list without the element at the index, and that element."""
    _node = _apply("TensorListErase", [input_handle, index, element_shape], "variant int32 int32", {"element_dtype": _attr("type", element_dtype)}, name)
    return _node[0], _node[1]

def tensor_list_from_tensor(tensor: TensorLike, element_shape: TensorLike, *, name: str | None = None) -> Tensor:
    """A list of the tensor's rows."""
    return _apply("TensorListFromTensor", [tensor, element_shape], "element_dtype shape_type", {}, name)[0]

def tensor_list_gather(input_handle: TensorLike, indices: TensorLike, element_shape: TensorLike, element_dtype: DTypeLike, *, name: str | None = None) -> Tensor:
    """The elements at the indices, as the rows of a tensor."""
    return _apply("TensorListGather", [input_handle, indices, element_shape], "variant int32 int32", {"element_dtype": _attr("type", element_dtype)}, name)[0]

def tensor_list_get_item(input_handle: TensorLike, index: TensorLike, element_shape: TensorLike, element_dtype: DTypeLike, *, name: str | None = None) -> Tensor:
    """One element."""
    return _apply("TensorListGetItem", [input_handle, index, element_shape], "variant int32 int32", {"element_dtype": _attr("type", element_dtype)}, name)[0]

def tensor_list_insert(input_handle: TensorLike, index: TensorLike, item: TensorLike, *, name: str | None = None) -> Tensor:
    """The list, with one more element at the index."""
    return _apply("TensorListInsert", [input_handle, index, item], "variant int32 element_dtype", {}, name)[0]

def tensor_list_length(input_handle: TensorLike, *, name: str | None = None) -> Tensor:
    """The number of elements."""
    return _apply("TensorListLength", [input_handle], "variant", {}, name)[0]

def tensor_list_pop_back(input_handle: TensorLike, element_shape: TensorLike, element_dtype: DTypeLike, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The list without its last element, and that element."""
    _node = _apply("TensorListPopBack", [input_handle, element_shape], "variant int32", {"element_dtype": _attr("type", element_dtype)}, name)
    return _node[0], _node[1]

def tensor_list_push_back(input_handle: TensorLike, tensor: TensorLike, *, name: str | None = None) -> Tensor:
    """The list, with one more element."""
    return _apply("TensorListPushBack", [input_handle, tensor], "variant element_dtype", {}, name)[0]

def tensor_list_push_back_batch(input_handles: TensorLike, tensor: TensorLike, *, name: str | None = None) -> Tensor:
    """Adds row i to list i of a vector of lists."""
    return _apply("TensorListPushBackBatch", [input_handles, tensor], "variant element_dtype", {}, name)[0]

def tensor_list_reserve(element_shape: TensorLike, num_elements: TensorLike, element_dtype: DTypeLike, *, name: str | None = None) -> Tensor:
    """A list of elements that are not set yet."""
    return _apply("TensorListReserve", [element_shape, num_elements], "shape_type int32", {"element_dtype": _attr("type", element_dtype)}, name)[0]

def tensor_list_resize(input_handle: TensorLike, size: TensorLike, *, name: str | None = None) -> Tensor:
    """The list, cut or lengthened."""
    return _apply("TensorListResize", [input_handle, size], "variant int32", {}, name)[0]

def tensor_list_scatter(tensor: TensorLike, indices: TensorLike, element_shape: TensorLike, *, name: str | None = None) -> Tensor:
    """A list with the tensor's rows at the indices."""
    return _apply("TensorListScatter", [tensor, indices, element_shape], "element_dtype int32 shape_type", {}, name)[0]

def tensor_list_scatter_into_existing_list(input_handle: TensorLike, tensor: TensorLike, indices: TensorLike, *, name: str | None = None) -> Tensor:
    """The list, with the tensor's rows at the indices."""
    return _apply("TensorListScatterIntoExistingList", [input_handle, tensor, indices], "variant element_dtype int32", {}, name)[0]

def tensor_list_scatter_v2(tensor: TensorLike, indices: TensorLike, element_shape: TensorLike, num_elements: TensorLike, *, name: str | None = None) -> Tensor:
    """TensorListScatter, with a length unless that is -1."""
    return _apply("TensorListScatterV2", [tensor, indices, element_shape, num_elements], "element_dtype int32 shape_type int32", {}, name)[0]

def tensor_list_set_item(input_handle: TensorLike, index: TensorLike, item: TensorLike, *, resize_if_index_out_of_bounds: bool = False, name: str | None = None) -> Tensor:
    """The list, with one element replaced."""
    return _apply("TensorListSetItem", [input_handle, index, item], "variant int32 element_dtype", {"resize_if_index_out_of_bounds": resize_if_index_out_of_bounds}, name)[0]

def tensor_list_split(tensor: TensorLike, element_shape: TensorLike, lengths: TensorLike, *, name: str | None = None) -> Tensor:
    """A list of runs of the tensor's rows."""
    return _apply("TensorListSplit", [tensor, element_shape, lengths], "element_dtype shape_type int64", {}, name)[0]

def tensor_list_stack(input_handle: TensorLike, element_shape: TensorLike, element_dtype: DTypeLike, *, num_elements: int = -1, name: str | None = None) -> Tensor:
    """The elements as the rows of a tensor."""
    return _apply("TensorListStack", [input_handle, element_shape], "variant int32", {"element_dtype": _attr("type", element_dtype), "num_elements": num_elements}, name)[0]

def tensor_scatter_add(tensor: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', name: str | None = None) -> Tensor:
    """A copy of the tensor, with copy[coordinates] += updates"""
    return _apply("TensorScatterAdd", [tensor, indices, updates], "T Tindices T", {"bad_indices_policy": bad_indices_policy}, name)[0]

def tensor_scatter_max(tensor: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', name: str | None = None) -> Tensor:
    """A copy of the tensor, with copy[coordinates] raised to the updates."""
    return _apply("TensorScatterMax", [tensor, indices, updates], "T Tindices T", {"bad_indices_policy": bad_indices_policy}, name)[0]

def tensor_scatter_min(tensor: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', name: str | None = None) -> Tensor:
    """A copy of the tensor, with copy[coordinates] lowered to the updates."""
    return _apply("TensorScatterMin", [tensor, indices, updates], "T Tindices T", {"bad_indices_policy": bad_indices_policy}, name)[0]

def tensor_scatter_sub(tensor: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', name: str | None = None) -> Tensor:
    """A copy of the tensor, with copy[coordinates] -= updates"""
    return _apply("TensorScatterSub", [tensor, indices, updates], "T Tindices T", {"bad_indices_policy": bad_indices_policy}, name)[0]

def tensor_scatter_update(tensor: TensorLike, indices: TensorLike, updates: TensorLike, *, bad_indices_policy: str | bytes = '', name: str | None = None) -> Tensor:
    """A copy of the tensor, with copy[coordinates] = updates"""
    return _apply("TensorScatterUpdate", [tensor, indices, updates], "T Tindices T", {"bad_indices_policy": bad_indices_policy}, name)[0]

def tensor_slice_dataset(components: Sequence[TensorLike], *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the components' rows."""
    return _apply("TensorSliceDataset", [components], "*_", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def tensor_strided_slice_update(input: TensorLike, begin: TensorLike, end: TensorLike, strides: TensorLike, value: TensorLike, *, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, name: str | None = None) -> Tensor:
    """The input, with a strided slice replaced."""
    return _apply("TensorStridedSliceUpdate", [input, begin, end, strides, value], "T Index Index Index T", {"begin_mask": begin_mask, "end_mask": end_mask, "ellipsis_mask": ellipsis_mask, "new_axis_mask": new_axis_mask, "shrink_axis_mask": shrink_axis_mask}, name)[0]

def tensor_summary_v2(tag: TensorLike, tensor: TensorLike, serialized_summary_metadata: TensorLike, *, name: str | None = None) -> Tensor:
    """A Summary of any tensor, for the plugin that the metadata names."""
    return _apply("TensorSummaryV2", [tag, tensor, serialized_summary_metadata], "string T string", {}, name)[0]

def text_line_dataset(filenames: TensorLike, compression_type: TensorLike, buffer_size: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the lines of files, without their ends."""
    return _apply("TextLineDataset", [filenames, compression_type, buffer_size], "string string int64", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def tile(input: TensorLike, multiples: TensorLike, *, name: str | None = None) -> Tensor:
    """Repeats a tensor multiples[i] times along dimension i."""
    return _apply("Tile", [input, multiples], "T Tmultiples", {}, name)[0]

def to_bool(input: TensorLike, *, name: str | None = None) -> Tensor:
    """Whether a scalar is not zero, or any other tensor not empty."""
    return _apply("ToBool", [input], "T", {}, name)[0]

def tokenize(input: TensorLike, *, pattern: str | bytes = '', separators: Sequence[str | bytes] | None = None, min_length: int = 1, padding: str | bytes = '', marks: bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The longest matches of an RE2 pattern, or the text between such separators, padded."""
    _node = _apply("Tokenize", [input], "string", {"pattern": pattern, "separators": _attr("list(string)", separators), "min_length": min_length, "padding": padding, "marks": marks}, name)
    return _node[0], _node[1]

def top_k(input: TensorLike, k: int, *, sorted: bool = True, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Another spelling of TopKV2. A composite op."""
    _node = _apply("TopK", [input], "T", {"k": k, "sorted": sorted}, name)
    return _node[0], _node[1]

def top_k_v2(input: TensorLike, k: TensorLike, *, sorted: bool = True, index_type: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The k largest of each row, and their positions, always in sorted order."""
    _node = _apply("TopKV2", [input, k], "T Tk", {"sorted": sorted, "index_type": _attr("type", index_type)}, name)
    return _node[0], _node[1]

def transpose(x: TensorLike, perm: TensorLike, *, name: str | None = None) -> Tensor:
    """Dimension i of y is dimension perm[i] of x."""
    return _apply("Transpose", [x, perm], "T Tperm", {}, name)[0]

def tree_ensemble(x: TensorLike, targets: int, roots: Sequence[int], features: Sequence[int], comparisons: Sequence[int], thresholds: object, members: object, missing_is_true: Sequence[int], true_children: Sequence[int], false_children: Sequence[int], leaf_sizes: Sequence[int], vote_targets: Sequence[int], vote_weights: object, base_values: object, *, aggregate: str | bytes = 'sum', name: str | None = None) -> tuple[Tensor, Tensor]:
    """The scores that decision trees give each row, and the target with the highest."""
    _node = _apply("TreeEnsemble", [x], "T", {"targets": targets, "roots": roots, "features": features, "comparisons": comparisons, "thresholds": _attr("tensor", thresholds), "members": _attr("tensor", members), "missing_is_true": missing_is_true, "true_children": true_children, "false_children": false_children, "leaf_sizes": leaf_sizes, "vote_targets": vote_targets, "vote_weights": _attr("tensor", vote_weights), "base_values": _attr("tensor", base_values), "aggregate": aggregate}, name)
    return _node[0], _node[1]

def truncate_div(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x / y, rounded toward zero."""
    return _apply("TruncateDiv", [x, y], "T T", {}, name)[0]

def truncate_mod(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """The remainder of TruncateDiv, which has the sign of x."""
    return _apply("TruncateMod", [x, y], "T T", {}, name)[0]

def truncated_normal(shape: TensorLike, dtype: DTypeLike, *, seed: int = 0, seed2: int = 0, name: str | None = None) -> Tensor:
    """Standard normal, drawn again until within (-2, 2)."""
    return _apply("TruncatedNormal", [shape], "T", {"seed": seed, "seed2": seed2, "dtype": _attr("type", dtype)}, name)[0]

def unbatch_dataset(input_dataset: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of the rows of each element."""
    return _apply("UnbatchDataset", [input_dataset], "variant", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def unicode_decode(input: TensorLike, input_encoding: str | bytes, *, errors: str | bytes = 'replace', replacement_char: int = 65533, replace_control_characters: bool = False, Tsplits: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The code points of each string, as a ragged tensor."""
    _node = _apply("UnicodeDecode", [input], "string", {"errors": errors, "replacement_char": replacement_char, "input_encoding": input_encoding, "replace_control_characters": replace_control_characters, "Tsplits": _attr("type", Tsplits)}, name)
    return _node[0], _node[1]

def unicode_decode_with_offsets(input: TensorLike, input_encoding: str | bytes, *, errors: str | bytes = 'replace', replacement_char: int = 65533, replace_control_characters: bool = False, Tsplits: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The code points of each string, as a ragged tensor."""
    _node = _apply("UnicodeDecodeWithOffsets", [input], "string", {"errors": errors, "replacement_char": replacement_char, "input_encoding": input_encoding, "replace_control_characters": replace_control_characters, "Tsplits": _attr("type", Tsplits)}, name)
    return _node[0], _node[1], _node[2]

def unicode_encode(input_values: TensorLike, input_splits: TensorLike, output_encoding: str | bytes, *, errors: str | bytes = 'replace', replacement_char: int = 65533, name: str | None = None) -> Tensor:
    """A string for each row of a ragged tensor of code points."""
    return _apply("UnicodeEncode", [input_values, input_splits], "int32 Tsplits", {"errors": errors, "replacement_char": replacement_char, "output_encoding": output_encoding}, name)[0]

def unicode_script(input: TensorLike, *, name: str | None = None) -> Tensor:
    """ICU's number for the script of each code point, or -1."""
    return _apply("UnicodeScript", [input], "int32", {}, name)[0]

def unicode_transcode(input: TensorLike, output_encoding: str | bytes, input_encoding: str | bytes, *, errors: str | bytes = 'replace', replacement_char: int = 65533, replace_control_characters: bool = False, name: str | None = None) -> Tensor:
    """Each string in another encoding."""
    return _apply("UnicodeTranscode", [input], "string", {"errors": errors, "replacement_char": replacement_char, "output_encoding": output_encoding, "input_encoding": input_encoding, "replace_control_characters": replace_control_characters}, name)[0]

def uniform_candidate_sampler(true_classes: TensorLike, num_true: int, num_sampled: int, range_max: int, unique: bool, *, seed: int = 0, seed2: int = 0, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """Classes drawn evenly, and how often each of them and of the true ones is expected."""
    _node = _apply("UniformCandidateSampler", [true_classes], "int64", {"num_true": num_true, "num_sampled": num_sampled, "range_max": range_max, "unique": unique, "seed": seed, "seed2": seed2}, name)
    return _node[0], _node[1], _node[2]

def unique(x: TensorLike, *, out_idx: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The distinct elements in order of first occurrence, and which each one is."""
    _node = _apply("Unique", [x], "T", {"out_idx": _attr("type", out_idx)}, name)
    return _node[0], _node[1]

def unique_v2(x: TensorLike, axis: TensorLike, *, out_idx: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The distinct slices along an axis in order of first occurrence, and which each one is."""
    _node = _apply("UniqueV2", [x, axis], "T Taxis", {"out_idx": _attr("type", out_idx)}, name)
    return _node[0], _node[1]

def unique_with_counts(x: TensorLike, *, out_idx: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct elements in order of first occurrence, and which each one is."""
    _node = _apply("UniqueWithCounts", [x], "T", {"out_idx": _attr("type", out_idx)}, name)
    return _node[0], _node[1], _node[2]

def unique_with_counts_v2(x: TensorLike, axis: TensorLike, *, out_idx: DTypeLike | None = None, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct slices along an axis in order of first occurrence, and which each one is."""
    _node = _apply("UniqueWithCountsV2", [x, axis], "T Taxis", {"out_idx": _attr("type", out_idx)}, name)
    return _node[0], _node[1], _node[2]

def unpack(value: TensorLike, num: int, *, axis: int = 0, name: str | None = None) -> list[Tensor]:
    """The tensor's slices along an axis, without that axis."""
    return _apply("Unpack", [value], "T", {"num": num, "axis": axis}, name).outputs(num)

def unravel_index(indices: TensorLike, dims: TensorLike, *, name: str | None = None) -> Tensor:
    """The coordinates of flat positions in a tensor of shape `dims`."""
    return _apply("UnravelIndex", [indices, dims], "Tidx Tidx", {}, name)[0]

def unsorted_segment_join(inputs: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, separator: str | bytes = '', name: str | None = None) -> Tensor:
    """Joins the strings with each id."""
    return _apply("UnsortedSegmentJoin", [inputs, segment_ids, num_segments], "string Tindices Tnumsegments", {"separator": separator}, name)[0]

def unsorted_segment_max(data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """The maximum of the rows with each id. Rows with a negative id are dropped."""
    return _apply("UnsortedSegmentMax", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name)[0]

def unsorted_segment_min(data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """The minimum of the rows with each id. Rows with a negative id are dropped."""
    return _apply("UnsortedSegmentMin", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name)[0]

def unsorted_segment_prod(data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """The product of the rows with each id. Rows with a negative id are dropped."""
    return _apply("UnsortedSegmentProd", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name)[0]

def unsorted_segment_sum(data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, *, name: str | None = None) -> Tensor:
    """The sum of the rows with each id. Rows with a negative id are dropped."""
    return _apply("UnsortedSegmentSum", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name)[0]

def upper_bound(sorted_inputs: TensorLike, values: TensorLike, *, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """How many elements of its sorted row are at most each value."""
    return _apply("UpperBound", [sorted_inputs, values], "T T", {"out_type": _attr("type", out_type)}, name)[0]

def var_handle_op(dtype: DTypeLike, *, container: str | bytes = '', shared_name: str | bytes = '', shape: Shape = None, name: str | None = None) -> Tensor:
    """A handle to the variable called `shared_name`, or else called as the node is."""
    return _apply("VarHandleOp", [], "", {"container": container, "shared_name": shared_name, "dtype": _attr("type", dtype), "shape": _attr("shape", shape)}, name)[0]

def var_is_initialized_op(resource: TensorLike, *, name: str | None = None) -> Tensor:
    """Whether the variable has been assigned."""
    return _apply("VarIsInitializedOp", [resource], "resource", {}, name)[0]

def variable(shape: Shape, dtype: DTypeLike, *, container: str | bytes = '', shared_name: str | bytes = '', name: str | None = None) -> Tensor:
    """Another spelling of VariableV2. A composite op."""
    return _apply("Variable", [], "", {"shape": _attr("shape", shape), "dtype": _attr("type", dtype), "container": container, "shared_name": shared_name}, name)[0]

def variable_shape(input: TensorLike, *, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The shape of the variable's value."""
    return _apply("VariableShape", [input], "resource", {"out_type": _attr("type", out_type)}, name)[0]

def variable_v2(shape: Shape, dtype: DTypeLike, *, container: str | bytes = '', shared_name: str | bytes = '', name: str | None = None) -> Tensor:
    """A reference to a variable, which each consumer reads when it runs."""
    return _apply("VariableV2", [], "", {"shape": _attr("shape", shape), "dtype": _attr("type", dtype), "container": container, "shared_name": shared_name}, name)[0]

def where(input: TensorLike, *, name: str | None = None) -> Tensor:
    """The coordinates of the elements that are not zero."""
    return _apply("Where", [input], "T", {}, name)[0]

def while_(input: Sequence[TensorLike], cond: Named | str, body: Named | str, *, output_shapes: Sequence[Shape] | None = None, parallel_iterations: int = 10, name: str | None = None) -> list[Tensor]:
    """Replaces its inputs by what `body` makes of them, while `cond` holds."""
    return _apply("While", [input], "*_", {"output_shapes": _attr("list(shape)", output_shapes), "cond": _attr("func", cond), "body": _attr("func", body), "parallel_iterations": parallel_iterations}, name).outputs(len(input))

def window_dataset(input_dataset: TensorLike, size: TensorLike, shift: TensorLike, stride: TensorLike, drop_remainder: TensorLike, *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset of sliding windows, which have a dataset for each component."""
    return _apply("WindowDataset", [input_dataset, size, shift, stride, drop_remainder], "variant int64 int64 int64 bool", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

def write_audio_summary(writer: TensorLike, step: TensorLike, tag: TensorLike, tensor: TensorLike, sample_rate: TensorLike, *, max_outputs: int = 3, name: str | None = None) -> Node:
    """Writes the first sounds of a batch."""
    return _apply("WriteAudioSummary", [writer, step, tag, tensor, sample_rate], "resource int64 string float32 float32", {"max_outputs": max_outputs}, name)

def write_graph_summary(writer: TensorLike, step: TensorLike, tensor: TensorLike, *, name: str | None = None) -> Node:
    """Writes a serialized GraphDef."""
    return _apply("WriteGraphSummary", [writer, step, tensor], "resource int64 string", {}, name)

def write_histogram_summary(writer: TensorLike, step: TensorLike, tag: TensorLike, values: TensorLike, *, name: str | None = None) -> Node:
    """Writes how values are spread."""
    return _apply("WriteHistogramSummary", [writer, step, tag, values], "resource int64 string T", {}, name)

def write_image_summary(writer: TensorLike, step: TensorLike, tag: TensorLike, tensor: TensorLike, bad_color: TensorLike, *, max_images: int = 3, name: str | None = None) -> Node:
    """Writes the first images of a batch."""
    return _apply("WriteImageSummary", [writer, step, tag, tensor, bad_color], "resource int64 string T uint8", {"max_images": max_images}, name)

def write_raw_proto_summary(writer: TensorLike, step: TensorLike, tensor: TensorLike, *, name: str | None = None) -> Node:
    """Writes serialized summaries."""
    return _apply("WriteRawProtoSummary", [writer, step, tensor], "resource int64 string", {}, name)

def write_scalar_summary(writer: TensorLike, step: TensorLike, tag: TensorLike, value: TensorLike, *, name: str | None = None) -> Node:
    """Writes a number."""
    return _apply("WriteScalarSummary", [writer, step, tag, value], "resource int64 string T", {}, name)

def write_summary(writer: TensorLike, step: TensorLike, tensor: TensorLike, tag: TensorLike, summary_metadata: TensorLike, *, name: str | None = None) -> Node:
    """Writes any tensor, for the plugin that the metadata names."""
    return _apply("WriteSummary", [writer, step, tensor, tag, summary_metadata], "resource int64 T string string", {}, name)

def xdivy(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x / y, or 0 where x is 0."""
    return _apply("Xdivy", [x, y], "T T", {}, name)[0]

def xla_dynamic_slice(input: TensorLike, start_indices: TensorLike, size_indices: TensorLike, *, name: str | None = None) -> Tensor:
    """A window, which is moved as far as it must be to lie inside the input. A composite op."""
    return _apply("XlaDynamicSlice", [input, start_indices, size_indices], "T Tindices Tindices", {}, name)[0]

def xla_dynamic_update_slice(input: TensorLike, update: TensorLike, indices: TensorLike, *, name: str | None = None) -> Tensor:
    """The input with a window replaced, which is moved as far as it must be to lie inside."""
    return _apply("XlaDynamicUpdateSlice", [input, update, indices], "T T Tindices", {}, name)[0]

def xlog1py(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x * log(1 + y), or 0 where x is 0."""
    return _apply("Xlog1py", [x, y], "T T", {}, name)[0]

def xlogy(x: TensorLike, y: TensorLike, *, name: str | None = None) -> Tensor:
    """x * log(y), or 0 where x is 0."""
    return _apply("Xlogy", [x, y], "T T", {}, name)[0]

def zeros_like(x: TensorLike, *, name: str | None = None) -> Tensor:
    """Zeros of the type and shape of x."""
    return _apply("ZerosLike", [x], "T", {}, name)[0]

def zeta(x: TensorLike, q: TensorLike, *, name: str | None = None) -> Tensor:
    """Hurwitz's zeta function, or NaN below a `q` of -1000. Only `q` has a gradient."""
    return _apply("Zeta", [x, q], "T T", {}, name)[0]

def zip_dataset(input_datasets: Sequence[TensorLike], *, output_types: Sequence[DTypeLike] | None = None, output_shapes: Sequence[Shape] | None = None, name: str | None = None) -> Tensor:
    """A dataset whose elements join one of each input's, until the shortest ends."""
    return _apply("ZipDataset", [input_datasets], "*variant", {"output_types": _attr("list(type)", output_types), "output_shapes": _attr("list(shape)", output_shapes)}, name)[0]

# frozen_string_literal: true

# `make docs` generates this file from the server's registry.
module Tensorweir
  # A function for each op. An attribute that is nil takes the server's default.
  module Ops
    extend self

    # |x|
    def abs(x, name: nil)
      Nodes.apply("Abs", [x], "T", {}, name).output
    end

    # Another spelling of AddN.
    def accumulate_n_v2(inputs, name: nil)
      Nodes.apply("AccumulateNV2", [inputs], "*T", {}, name).output
    end

    # The inverse cosine.
    def acos(x, name: nil)
      Nodes.apply("Acos", [x], "T", {}, name).output
    end

    # The inverse hyperbolic cosine.
    def acosh(x, name: nil)
      Nodes.apply("Acosh", [x], "T", {}, name).output
    end

    # x + y. Strings are joined.
    def add(x, y, name: nil)
      Nodes.apply("Add", [x, y], "T T", {}, name).output
    end

    # y + x A B', where each of the equal groups of rows has its own A, and B below that, in `factors`.
    def add_low_rank(y, x, factors, name: nil)
      Nodes.apply("AddLowRank", [y, x, factors], "T T T", {}, name).output
    end

    # The sum of tensors of one shape.
    def add_n(inputs, name: nil)
      Nodes.apply("AddN", [inputs], "*T", {}, name).output
    end

    # x + y. Strings are joined.
    def add_v2(x, y, name: nil)
      Nodes.apply("AddV2", [x, y], "T T", {}, name).output
    end

    # Multiplies each pixel's distance from its channel's mean.
    def adjust_contrastv2(images, contrast_factor, name: nil)
      Nodes.apply("AdjustContrastv2", [images, contrast_factor], "T float32", {}, name).output
    end

    # Adds `delta` turns to the hue.
    def adjust_hue(images, delta, name: nil)
      Nodes.apply("AdjustHue", [images, delta], "T float32", {}, name).output
    end

    # Multiplies the saturation, up to 1.
    def adjust_saturation(images, scale, name: nil)
      Nodes.apply("AdjustSaturation", [images, scale], "T float32", {}, name).output
    end

    # Whether all are true along some axes.
    def all(input, reduction_indices, keep_dims: false, name: nil)
      Nodes.apply("All", [input, reduction_indices], "bool Tidx", {keep_dims: ["bool", keep_dims]}, name).output
    end

    # Each of the first `num_sampled` classes, which is expected once.
    def all_candidate_sampler(true_classes, num_sampled, name: nil)
      Nodes.apply("AllCandidateSampler", [true_classes], "int64", {num_sampled: ["int", num_sampled]}, name).outputs(3)
    end

    # The angle from the positive real axis, in [-pi, pi].
    def angle(input, tout: nil, name: nil)
      Nodes.apply("Angle", [input], "T", {Tout: ["type", tout]}, name).output
    end

    # A new iterator, which lasts for one run.
    def anonymous_iterator(output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("AnonymousIterator", [], "", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # A new iterator, which lasts for one run.
    def anonymous_iterator_v2(output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("AnonymousIteratorV2", [], "", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).outputs(2)
    end

    # A new iterator, which lasts for one run.
    def anonymous_iterator_v3(output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("AnonymousIteratorV3", [], "", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # Whether any is true along some axes.
    def any(input, reduction_indices, keep_dims: false, name: nil)
      Nodes.apply("Any", [input, reduction_indices], "bool Tidx", {keep_dims: ["bool", keep_dims]}, name).output
    end

    # One step of AdaMax.
    def apply_ada_max(var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad, use_locking: false, name: nil)
      Nodes.apply("ApplyAdaMax", [var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad], "T T T T T T T T T", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of Adadelta.
    def apply_adadelta(var, accum, accum_update, lr, rho, epsilon, grad, use_locking: false, name: nil)
      Nodes.apply("ApplyAdadelta", [var, accum, accum_update, lr, rho, epsilon, grad], "T T T T T T T", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of Adagrad.
    def apply_adagrad(var, accum, lr, grad, use_locking: false, update_slots: true, name: nil)
      Nodes.apply("ApplyAdagrad", [var, accum, lr, grad], "T T T T", {use_locking: ["bool", use_locking], update_slots: ["bool", update_slots]}, name).output
    end

    # One step of Adagrad with dual averaging.
    def apply_adagrad_da(var, gradient_accumulator, gradient_squared_accumulator, grad, lr, l1, l2, global_step, use_locking: false, name: nil)
      Nodes.apply("ApplyAdagradDA", [var, gradient_accumulator, gradient_squared_accumulator, grad, lr, l1, l2, global_step], "T T T T T T T int64", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of Adagrad, with an epsilon.
    def apply_adagrad_v2(var, accum, lr, epsilon, grad, use_locking: false, update_slots: true, name: nil)
      Nodes.apply("ApplyAdagradV2", [var, accum, lr, epsilon, grad], "T T T T T", {use_locking: ["bool", use_locking], update_slots: ["bool", update_slots]}, name).output
    end

    # One step of Adam. The powers are the betas raised to the step's number.
    def apply_adam(var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad, use_locking: false, use_nesterov: false, name: nil)
      Nodes.apply("ApplyAdam", [var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad], "T T T T T T T T T T", {use_locking: ["bool", use_locking], use_nesterov: ["bool", use_nesterov]}, name).output
    end

    # One step of RMSProp, by the gradient's variance.
    def apply_centered_rms_prop(var, mg, ms, mom, lr, rho, momentum, epsilon, grad, use_locking: false, name: nil)
      Nodes.apply("ApplyCenteredRMSProp", [var, mg, ms, mom, lr, rho, momentum, epsilon, grad], "T T T T T T T T T", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of follow-the-regularized-leader.
    def apply_ftrl(var, accum, linear, grad, lr, l1, l2, lr_power, use_locking: false, multiply_linear_by_lr: false, name: nil)
      Nodes.apply("ApplyFtrl", [var, accum, linear, grad, lr, l1, l2, lr_power], "T T T T T T T T", {use_locking: ["bool", use_locking], multiply_linear_by_lr: ["bool", multiply_linear_by_lr]}, name).output
    end

    # One step of Ftrl, with an L2 penalty in the loss.
    def apply_ftrl_v2(var, accum, linear, grad, lr, l1, l2, l2_shrinkage, lr_power, use_locking: false, multiply_linear_by_lr: false, name: nil)
      Nodes.apply("ApplyFtrlV2", [var, accum, linear, grad, lr, l1, l2, l2_shrinkage, lr_power], "T T T T T T T T T", {use_locking: ["bool", use_locking], multiply_linear_by_lr: ["bool", multiply_linear_by_lr]}, name).output
    end

    # var -= alpha * delta
    def apply_gradient_descent(var, alpha, delta, use_locking: false, name: nil)
      Nodes.apply("ApplyGradientDescent", [var, alpha, delta], "T T T", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of gradient descent with momentum.
    def apply_momentum(var, accum, lr, grad, momentum, use_locking: false, use_nesterov: false, name: nil)
      Nodes.apply("ApplyMomentum", [var, accum, lr, grad, momentum], "T T T T T", {use_locking: ["bool", use_locking], use_nesterov: ["bool", use_nesterov]}, name).output
    end

    # One step of Adagrad with L1 and L2 shrinkage.
    def apply_proximal_adagrad(var, accum, lr, l1, l2, grad, use_locking: false, name: nil)
      Nodes.apply("ApplyProximalAdagrad", [var, accum, lr, l1, l2, grad], "T T T T T T", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of gradient descent with L1 and L2 shrinkage.
    def apply_proximal_gradient_descent(var, alpha, l1, l2, grad, use_locking: false, name: nil)
      Nodes.apply("ApplyProximalGradientDescent", [var, alpha, l1, l2, grad], "T T T T T", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of RMSProp.
    def apply_rms_prop(var, ms, mom, lr, rho, momentum, epsilon, grad, use_locking: false, name: nil)
      Nodes.apply("ApplyRMSProp", [var, ms, mom, lr, rho, momentum, epsilon, grad], "T T T T T T T T", {use_locking: ["bool", use_locking]}, name).output
    end

    # |x - y| <= tolerance
    def approximate_equal(x, y, tolerance: 1e-05, name: nil)
      Nodes.apply("ApproximateEqual", [x, y], "T T", {tolerance: ["float", tolerance]}, name).output
    end

    # The position of the first maximum along an axis. NaN never wins.
    def arg_max(input, dimension, output_type: nil, name: nil)
      Nodes.apply("ArgMax", [input, dimension], "T Tidx", {output_type: ["type", output_type]}, name).output
    end

    # The position of the first minimum along an axis. NaN never wins.
    def arg_min(input, dimension, output_type: nil, name: nil)
      Nodes.apply("ArgMin", [input, dimension], "T Tidx", {output_type: ["type", output_type]}, name).output
    end

    # Each element as printf writes it.
    def as_string(input, precision: -1, scientific: false, shortest: false, width: -1, fill: "", name: nil)
      Nodes.apply("AsString", [input], "T", {precision: ["int", precision], scientific: ["bool", scientific], shortest: ["bool", shortest], width: ["int", width], fill: ["string", fill]}, name).output
    end

    # The inverse sine.
    def asin(x, name: nil)
      Nodes.apply("Asin", [x], "T", {}, name).output
    end

    # The inverse hyperbolic sine.
    def asinh(x, name: nil)
      Nodes.apply("Asinh", [x], "T", {}, name).output
    end

    # Fails the run, showing the data, unless the condition holds.
    def assert(condition, data, summarize: 3, name: nil)
      Nodes.apply("Assert", [condition, data], "bool *_", {summarize: ["int", summarize]}, name)
    end

    # A dataset that fails unless it has so many elements.
    def assert_cardinality_dataset(input_dataset, cardinality, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("AssertCardinalityDataset", [input_dataset, cardinality], "variant int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # Gives the variable a value, which must have its shape if `validate_shape`.
    def assign(ref, value, validate_shape: true, use_locking: true, name: nil)
      Nodes.apply("Assign", [ref, value], "T T", {validate_shape: ["bool", validate_shape], use_locking: ["bool", use_locking]}, name).output
    end

    # variable += value
    def assign_add(ref, value, use_locking: false, name: nil)
      Nodes.apply("AssignAdd", [ref, value], "T T", {use_locking: ["bool", use_locking]}, name).output
    end

    # variable += value
    def assign_add_variable_op(resource, value, name: nil)
      Nodes.apply("AssignAddVariableOp", [resource, value], "resource dtype", {}, name)
    end

    # variable -= value
    def assign_sub(ref, value, use_locking: false, name: nil)
      Nodes.apply("AssignSub", [ref, value], "T T", {use_locking: ["bool", use_locking]}, name).output
    end

    # variable -= value
    def assign_sub_variable_op(resource, value, name: nil)
      Nodes.apply("AssignSubVariableOp", [resource, value], "resource dtype", {}, name)
    end

    # Gives the variable a value, which may change its shape unless `validate_shape`.
    def assign_variable_op(resource, value, validate_shape: false, name: nil)
      Nodes.apply("AssignVariableOp", [resource, value], "resource dtype", {validate_shape: ["bool", validate_shape]}, name)
    end

    # The inverse tangent.
    def atan(x, name: nil)
      Nodes.apply("Atan", [x], "T", {}, name).output
    end

    # The angle of the point (x, y).
    def atan2(y, x, name: nil)
      Nodes.apply("Atan2", [y, x], "T T", {}, name).output
    end

    # The inverse hyperbolic tangent.
    def atanh(x, name: nil)
      Nodes.apply("Atanh", [x], "T", {}, name).output
    end

    # The magnitudes [channels, frames, frequencies] of Hann windows of [samples, channels].
    def audio_spectrogram(input, window_size, stride, magnitude_squared: false, name: nil)
      Nodes.apply("AudioSpectrogram", [input], "float32", {window_size: ["int", window_size], stride: ["int", stride], magnitude_squared: ["bool", magnitude_squared]}, name).output
    end

    # A Summary of the first sounds of a batch.
    def audio_summary_v2(tag, tensor, sample_rate, max_outputs: 3, name: nil)
      Nodes.apply("AudioSummaryV2", [tag, tensor, sample_rate], "string float32 float32", {max_outputs: ["int", max_outputs]}, name).output
    end

    # The mean of each window, padding aside.
    def avg_pool(value, ksize, strides, padding, data_format: "NHWC", name: nil)
      Nodes.apply("AvgPool", [value], "T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], data_format: ["string", data_format]}, name).output
    end

    # The mean of each window, padding aside.
    def avg_pool3d(input, ksize, strides, padding, data_format: "NDHWC", name: nil)
      Nodes.apply("AvgPool3D", [input], "T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], data_format: ["string", data_format]}, name).output
    end

    # The gradient of AvgPool3D.
    def avg_pool3d_grad(orig_input_shape, grad, ksize, strides, padding, data_format: "NDHWC", name: nil)
      Nodes.apply("AvgPool3DGrad", [orig_input_shape, grad], "int32 T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], data_format: ["string", data_format]}, name).output
    end

    # The gradient of AvgPool.
    def avg_pool_grad(orig_input_shape, grad, ksize, strides, padding, data_format: "NHWC", name: nil)
      Nodes.apply("AvgPoolGrad", [orig_input_shape, grad], "int32 T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], data_format: ["string", data_format]}, name).output
    end

    # A dataset of batches of `batch_size` elements, of which the last may have fewer.
    def batch_dataset(input_dataset, batch_size, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("BatchDataset", [input_dataset, batch_size], "variant int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # A dataset of batches of `batch_size` elements, of which the last may have fewer.
    def batch_dataset_v2(input_dataset, batch_size, drop_remainder, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("BatchDatasetV2", [input_dataset, batch_size, drop_remainder], "variant int64 bool", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # Another spelling of FFT.
    def batch_fft(input, name: nil)
      Nodes.apply("BatchFFT", [input], "complex64", {}, name).output
    end

    # Another spelling of FFT2D.
    def batch_fft2d(input, name: nil)
      Nodes.apply("BatchFFT2D", [input], "complex64", {}, name).output
    end

    # Another spelling of FFT3D.
    def batch_fft3d(input, name: nil)
      Nodes.apply("BatchFFT3D", [input], "complex64", {}, name).output
    end

    # Another spelling of IFFT.
    def batch_ifft(input, name: nil)
      Nodes.apply("BatchIFFT", [input], "complex64", {}, name).output
    end

    # Another spelling of IFFT2D.
    def batch_ifft2d(input, name: nil)
      Nodes.apply("BatchIFFT2D", [input], "complex64", {}, name).output
    end

    # Another spelling of IFFT3D.
    def batch_ifft3d(input, name: nil)
      Nodes.apply("BatchIFFT3D", [input], "complex64", {}, name).output
    end

    # Multiplies the matrices in the last two dimensions, and broadcasts the others.
    def batch_mat_mul(x, y, adj_x: false, adj_y: false, name: nil)
      Nodes.apply("BatchMatMul", [x, y], "T T", {adj_x: ["bool", adj_x], adj_y: ["bool", adj_y]}, name).output
    end

    # Multiplies the matrices in the last two dimensions, and broadcasts the others.
    def batch_mat_mul_v2(x, y, adj_x: false, adj_y: false, name: nil)
      Nodes.apply("BatchMatMulV2", [x, y], "T T", {adj_x: ["bool", adj_x], adj_y: ["bool", adj_y]}, name).output
    end

    # BatchMatMulV2, after converting both operands to `Tout`.
    def batch_mat_mul_v3(x, y, tout, adj_x: false, adj_y: false, name: nil)
      Nodes.apply("BatchMatMulV3", [x, y], "Ta Tb", {adj_x: ["bool", adj_x], adj_y: ["bool", adj_y], Tout: ["type", tout]}, name).output
    end

    # Another spelling of BatchToSpaceND.
    def batch_to_space(input, crops, block_size, name: nil)
      Nodes.apply("BatchToSpace", [input, crops], "T Tidx", {block_size: ["int", block_size]}, name).output
    end

    # The inverse of SpaceToBatchND.
    def batch_to_space_nd(input, block_shape, crops, name: nil)
      Nodes.apply("BatchToSpaceND", [input, block_shape, crops], "T Tblock_shape Tcrops", {}, name).output
    end

    # The modified Bessel function of order 0.
    def bessel_i0(x, name: nil)
      Nodes.apply("BesselI0", [x], "T", {}, name).output
    end

    # exp(-|x|) BesselI0(x)
    def bessel_i0e(x, name: nil)
      Nodes.apply("BesselI0e", [x], "T", {}, name).output
    end

    # The modified Bessel function of order 1.
    def bessel_i1(x, name: nil)
      Nodes.apply("BesselI1", [x], "T", {}, name).output
    end

    # exp(-|x|) BesselI1(x)
    def bessel_i1e(x, name: nil)
      Nodes.apply("BesselI1e", [x], "T", {}, name).output
    end

    # The regularized incomplete beta function. Only `x` has a gradient.
    def betainc(a, b, x, name: nil)
      Nodes.apply("Betainc", [a, b, x], "T T T", {}, name).output
    end

    # Adds a vector along the channel dimension.
    def bias_add(value, bias, data_format: "NHWC", name: nil)
      Nodes.apply("BiasAdd", [value, bias], "T T", {data_format: ["string", data_format]}, name).output
    end

    # The sum over every dimension but the channels.
    def bias_add_grad(out_backprop, data_format: "NHWC", name: nil)
      Nodes.apply("BiasAddGrad", [out_backprop], "T", {data_format: ["string", data_format]}, name).output
    end

    # Another spelling of BiasAdd.
    def bias_add_v1(value, bias, name: nil)
      Nodes.apply("BiasAddV1", [value, bias], "T T", {}, name).output
    end

    # Another spelling of DenseBincount.
    def bincount(arr, size, weights, name: nil)
      Nodes.apply("Bincount", [arr, size, weights], "int32 int32 T", {}, name).output
    end

    # The same bytes as another type.
    def bitcast(input, type, name: nil)
      Nodes.apply("Bitcast", [input], "T", {type: ["type", type]}, name).output
    end

    # x & y
    def bitwise_and(x, y, name: nil)
      Nodes.apply("BitwiseAnd", [x, y], "T T", {}, name).output
    end

    # The bits that are set in x or in y.
    def bitwise_or(x, y, name: nil)
      Nodes.apply("BitwiseOr", [x, y], "T T", {}, name).output
    end

    # x ^ y
    def bitwise_xor(x, y, name: nil)
      Nodes.apply("BitwiseXor", [x, y], "T T", {}, name).output
    end

    # An LSTM over up to 4,096 steps of [time, batch, features].
    def block_lstm(seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b, use_peephole: false, cell_clip: 3.0, forget_bias: 1.0, name: nil)
      Nodes.apply("BlockLSTM", [seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b], "int64 T T T T T T T T", {use_peephole: ["bool", use_peephole], cell_clip: ["float", cell_clip], forget_bias: ["float", forget_bias]}, name).outputs(7)
    end

    # The gradient of BlockLSTM.
    def block_lstm_grad(seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, h, cs_grad, h_grad, use_peephole: false, name: nil)
      Nodes.apply("BlockLSTMGrad", [seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, h, cs_grad, h_grad], "int64 T T T T T T T T T T T T T T T T T", {use_peephole: ["bool", use_peephole]}, name).outputs(8)
    end

    # The gradient of BlockLSTMV2.
    def block_lstm_grad_v2(seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, h, cs_grad, h_grad, use_peephole: false, name: nil)
      Nodes.apply("BlockLSTMGradV2", [seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, h, cs_grad, h_grad], "int64 T T T T T T T T T T T T T T T T T", {use_peephole: ["bool", use_peephole]}, name).outputs(8)
    end

    # An LSTM over up to 4,096 steps of [time, batch, features].
    def block_lstm_v2(seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b, use_peephole: false, cell_clip: 0.0, name: nil)
      Nodes.apply("BlockLSTMV2", [seq_len_max, x, cs_prev, h_prev, w, wci, wcf, wco, b], "int64 T T T T T T T T", {use_peephole: ["bool", use_peephole], cell_clip: ["float", cell_clip]}, name).outputs(7)
    end

    # The shape that two shapes broadcast to.
    def broadcast_args(s0, s1, name: nil)
      Nodes.apply("BroadcastArgs", [s0, s1], "T T", {}, name).output
    end

    # For each of two shapes, the axes to sum over to undo their broadcast.
    def broadcast_gradient_args(s0, s1, name: nil)
      Nodes.apply("BroadcastGradientArgs", [s0, s1], "T T", {}, name).outputs(2)
    end

    # Repeats a tensor along new leading dimensions and along those of size 1.
    def broadcast_to(input, shape, name: nil)
      Nodes.apply("BroadcastTo", [input, shape], "T Tidx", {}, name).output
    end

    # How many of the boundaries each element has reached.
    def bucketize(input, boundaries, name: nil)
      Nodes.apply("Bucketize", [input], "T", {boundaries: ["list(float)", boundaries]}, name).output
    end

    # A dataset of the rows of CSV files, with a scalar for each column.
    def csv_dataset(filenames, compression_type, buffer_size, header, field_delim, use_quote_delim, na_value, select_cols, record_defaults, output_shapes: nil, name: nil)
      Nodes.apply("CSVDataset", [filenames, compression_type, buffer_size, header, field_delim, use_quote_delim, na_value, select_cols, record_defaults], "string string int64 bool string bool string int64 *_", {output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # A dataset of the rows of CSV files, with a scalar for each column.
    def csv_dataset_v2(filenames, compression_type, buffer_size, header, field_delim, use_quote_delim, na_value, select_cols, record_defaults, exclude_cols, output_shapes: nil, name: nil)
      Nodes.apply("CSVDatasetV2", [filenames, compression_type, buffer_size, header, field_delim, use_quote_delim, na_value, select_cols, record_defaults, exclude_cols], "string string int64 bool string bool string int64 *_ int64", {output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The likeliest labels that a beam search finds, as sparse matrices. The last class is the blank.
    def ctc_beam_search_decoder(inputs, sequence_length, beam_width, top_paths, merge_repeated: true, name: nil)
      Nodes.apply("CTCBeamSearchDecoder", [inputs, sequence_length], "T int32", {merge_repeated: ["bool", merge_repeated], beam_width: ["int", beam_width], top_paths: ["int", top_paths]}, name)
    end

    # Each frame's best class without the blanks, as a sparse matrix, and minus the sum of their logits.
    def ctc_greedy_decoder(inputs, sequence_length, merge_repeated: false, blank_index: -1, name: nil)
      Nodes.apply("CTCGreedyDecoder", [inputs, sequence_length], "T int32", {merge_repeated: ["bool", merge_repeated], blank_index: ["int", blank_index]}, name).outputs(4)
    end

    # Each sequence's CTC loss from logits [time, batch, classes], and its gradient. The last class is the blank.
    def ctc_loss(inputs, labels_indices, labels_values, sequence_length, preprocess_collapse_repeated: false, ctc_merge_repeated: true, ignore_longer_outputs_than_inputs: false, name: nil)
      Nodes.apply("CTCLoss", [inputs, labels_indices, labels_values, sequence_length], "T int64 int32 int32", {preprocess_collapse_repeated: ["bool", preprocess_collapse_repeated], ctc_merge_repeated: ["bool", ctc_merge_repeated], ignore_longer_outputs_than_inputs: ["bool", ignore_longer_outputs_than_inputs]}, name).outputs(2)
    end

    # A dataset that keeps the elements of its first whole pass in memory.
    def cache_dataset(input_dataset, filename, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("CacheDataset", [input_dataset, filename], "variant string", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # A dataset that keeps the elements of its first whole pass in memory.
    def cache_dataset_v2(input_dataset, filename, cache, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("CacheDatasetV2", [input_dataset, filename, cache], "variant string resource", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # Calls the branch with this index, or the last if there is none.
    def case(branch_index, input, tout, branches, output_shapes: nil, name: nil)
      Nodes.apply("Case", [branch_index, input], "int32 *_", {output_shapes: ["list(shape)", output_shapes], Tout: ["list(type)", tout], branches: ["list(func)", branches]}, name).outputs(tout.size)
    end

    # Converts to `DstT`. Floats become integers by rounding toward zero.
    def cast(x, dst_t, truncate: false, name: nil)
      Nodes.apply("Cast", [x], "SrcT", {DstT: ["type", dst_t], Truncate: ["bool", truncate]}, name).output
    end

    # Rounds up.
    def ceil(x, name: nil)
      Nodes.apply("Ceil", [x], "T", {}, name).output
    end

    # Its input, which must have no NaN or infinity.
    def check_numerics(tensor, message, name: nil)
      Nodes.apply("CheckNumerics", [tensor], "T", {message: ["string", message]}, name).output
    end

    # Another spelling of CheckNumerics.
    def check_numerics_v2(tensor, message, name: nil)
      Nodes.apply("CheckNumericsV2", [tensor], "T", {message: ["string", message]}, name).output
    end

    # The lower factor L of L * L', or NaN for a matrix that is not positive definite.
    def cholesky(input, name: nil)
      Nodes.apply("Cholesky", [input], "T", {}, name).output
    end

    # t, raised or lowered to lie between the bounds.
    def clip_by_value(t, clip_value_min, clip_value_max, name: nil)
      Nodes.apply("ClipByValue", [t, clip_value_min, clip_value_max], "T T T", {}, name).output
    end

    # Closes a writer's file.
    def close_summary_writer(writer, name: nil)
      Nodes.apply("CloseSummaryWriter", [writer], "resource", {}, name)
    end

    # Joins the inputs of all ranks along the first axis, in which they may differ.
    def collective_all_gather(input, name: nil)
      Nodes.apply("CollectiveAllGather", [input], "T", {}, name).output
    end

    # Reduces the inputs of all ranks, by element. A mean weights each by its share.
    def collective_all_reduce(input, reduction: "sum", name: nil)
      Nodes.apply("CollectiveAllReduce", [input], "T", {reduction: ["string", reduction]}, name).output
    end

    # The input of the rank `root`. Those of the others have its shape.
    def collective_broadcast(input, root: 0, name: nil)
      Nodes.apply("CollectiveBroadcast", [input], "T", {root: ["int", root]}, name).output
    end

    # Waits for the result of a CollectiveStart, whose input `like` is.
    def collective_done(pending, like, gathers: false, name: nil)
      Nodes.apply("CollectiveDone", [pending, like], "resource T", {gathers: ["bool", gathers]}, name).output
    end

    # This rank's number, how many there are, and its fraction of the batch's rows.
    def collective_rank(name: nil)
      Nodes.apply("CollectiveRank", [], "", {}, name).outputs(3)
    end

    # Begins to reduce or gather. A run gets to it as early as it can, and goes on.
    def collective_start(input, merge: "sum", name: nil)
      Nodes.apply("CollectiveStart", [input], "T", {merge: ["string", merge]}, name).output
    end

    # For each image, the best boxes that no better one of their class overlaps too much.
    def combined_non_max_suppression(boxes, scores, max_output_size_per_class, max_total_size, iou_threshold, score_threshold, pad_per_class: false, clip_boxes: true, name: nil)
      Nodes.apply("CombinedNonMaxSuppression", [boxes, scores, max_output_size_per_class, max_total_size, iou_threshold, score_threshold], "float32 float32 int32 int32 float32 float32", {pad_per_class: ["bool", pad_per_class], clip_boxes: ["bool", clip_boxes]}, name).outputs(4)
    end

    # real + i imag
    def complex(real, imag, tout: nil, name: nil)
      Nodes.apply("Complex", [real, imag], "T T", {Tout: ["type", tout]}, name).output
    end

    # The distance from zero.
    def complex_abs(x, tout: nil, name: nil)
      Nodes.apply("ComplexAbs", [x], "T", {Tout: ["type", tout]}, name).output
    end

    # The row and the place among the candidates of each true class that was sampled, with the lowest float.
    def compute_accidental_hits(true_classes, sampled_candidates, num_true, name: nil)
      Nodes.apply("ComputeAccidentalHits", [true_classes, sampled_candidates], "int64 int64", {num_true: ["int", num_true]}, name).outputs(3)
    end

    # Joins tensors along an axis.
    def concat(concat_dim, values, name: nil)
      Nodes.apply("Concat", [concat_dim, values], "int32 *T", {}, name).output
    end

    # Where each of several shapes starts when they are joined.
    def concat_offset(concat_dim, shape, name: nil)
      Nodes.apply("ConcatOffset", [concat_dim, shape], "int32 *shape_type", {}, name).outputs(shape.size)
    end

    # Joins tensors along an axis.
    def concat_v2(values, axis, name: nil)
      Nodes.apply("ConcatV2", [values, axis], "*T Tidx", {}, name).output
    end

    # A dataset of one's elements, and then another's.
    def concatenate_dataset(input_dataset, another_dataset, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("ConcatenateDataset", [input_dataset, another_dataset], "variant variant", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The complex conjugate.
    def conj(input, name: nil)
      Nodes.apply("Conj", [input], "T", {}, name).output
    end

    # Transpose, with the conjugate of each complex number.
    def conjugate_transpose(x, perm, name: nil)
      Nodes.apply("ConjugateTranspose", [x, perm], "T Tperm", {}, name).output
    end

    # The tensor in `value`.
    def const(value, name: nil)
      Nodes.apply("Const", [], "", {value: ["tensor", value]}, name).output
    end

    # Like NoOp, but it runs even if its control inputs are dead.
    def control_trigger(name: nil)
      Nodes.apply("ControlTrigger", [], "", {}, name)
    end

    # Convolves images with a filter [height, width, in / groups, out].
    def conv2d(input, filter, padding, strides, explicit_paddings: nil, data_format: "NHWC", dilations: nil, name: nil)
      Nodes.apply("Conv2D", [input, filter], "T T", {padding: ["string", padding], explicit_paddings: ["list(int)", explicit_paddings], data_format: ["string", data_format], strides: ["list(int)", strides], dilations: ["list(int)", dilations]}, name).output
    end

    # The gradient of Conv2D for its filter.
    def conv2d_backprop_filter(input, filter_sizes, out_backprop, padding, strides, explicit_paddings: nil, data_format: "NHWC", dilations: nil, name: nil)
      Nodes.apply("Conv2DBackpropFilter", [input, filter_sizes, out_backprop], "T int32 T", {padding: ["string", padding], explicit_paddings: ["list(int)", explicit_paddings], data_format: ["string", data_format], strides: ["list(int)", strides], dilations: ["list(int)", dilations]}, name).output
    end

    # The gradient of Conv2D for its input.
    def conv2d_backprop_input(input_sizes, filter, out_backprop, padding, strides, explicit_paddings: nil, data_format: "NHWC", dilations: nil, name: nil)
      Nodes.apply("Conv2DBackpropInput", [input_sizes, filter, out_backprop], "int32 T T", {padding: ["string", padding], explicit_paddings: ["list(int)", explicit_paddings], data_format: ["string", data_format], strides: ["list(int)", strides], dilations: ["list(int)", dilations]}, name).output
    end

    # Convolves volumes with a filter [depth, height, width, in / groups, out].
    def conv3d(input, filter, padding, strides, data_format: "NDHWC", dilations: nil, name: nil)
      Nodes.apply("Conv3D", [input, filter], "T T", {padding: ["string", padding], data_format: ["string", data_format], strides: ["list(int)", strides], dilations: ["list(int)", dilations]}, name).output
    end

    # Another spelling of Conv3DBackpropFilterV2.
    def conv3d_backprop_filter(input, filter, out_backprop, strides, padding, dilations: nil, name: nil)
      Nodes.apply("Conv3DBackpropFilter", [input, filter, out_backprop], "T T T", {strides: ["list(int)", strides], padding: ["string", padding], dilations: ["list(int)", dilations]}, name).output
    end

    # The gradient of Conv3D for its filter.
    def conv3d_backprop_filter_v2(input, filter_sizes, out_backprop, padding, strides, data_format: "NDHWC", dilations: nil, name: nil)
      Nodes.apply("Conv3DBackpropFilterV2", [input, filter_sizes, out_backprop], "T int32 T", {padding: ["string", padding], data_format: ["string", data_format], strides: ["list(int)", strides], dilations: ["list(int)", dilations]}, name).output
    end

    # Another spelling of Conv3DBackpropInputV2.
    def conv3d_backprop_input(input, filter, out_backprop, strides, padding, dilations: nil, name: nil)
      Nodes.apply("Conv3DBackpropInput", [input, filter, out_backprop], "T T T", {strides: ["list(int)", strides], padding: ["string", padding], dilations: ["list(int)", dilations]}, name).output
    end

    # The gradient of Conv3D for its input.
    def conv3d_backprop_input_v2(input_sizes, filter, out_backprop, padding, strides, data_format: "NDHWC", dilations: nil, name: nil)
      Nodes.apply("Conv3DBackpropInputV2", [input_sizes, filter, out_backprop], "Tshape T T", {padding: ["string", padding], data_format: ["string", data_format], strides: ["list(int)", strides], dilations: ["list(int)", dilations]}, name).output
    end

    # The cosine.
    def cos(x, name: nil)
      Nodes.apply("Cos", [x], "T", {}, name).output
    end

    # The hyperbolic cosine.
    def cosh(x, name: nil)
      Nodes.apply("Cosh", [x], "T", {}, name).output
    end

    # The weighted counts of n-grams along the last axis. With `binary`, each counts once.
    def count_ngrams(x, tokens, lengths, columns, weights, width, max_skip: 0, binary: false, name: nil)
      Nodes.apply("CountNgrams", [x], "int64", {tokens: ["list(int)", tokens], lengths: ["list(int)", lengths], columns: ["list(int)", columns], weights: ["list(float)", weights], width: ["int", width], max_skip: ["int", max_skip], binary: ["bool", binary]}, name).output
    end

    # The variable's value, before adding 1 to it. OUT_OF_RANGE once it reaches `limit`.
    def count_up_to(ref, limit, name: nil)
      Nodes.apply("CountUpTo", [ref], "T", {limit: ["int", limit]}, name).output
    end

    # Gives a writer a new event file, to which each summary goes at once.
    def create_summary_file_writer(writer, logdir, max_queue, flush_millis, filename_suffix, name: nil)
      Nodes.apply("CreateSummaryFileWriter", [writer, logdir, max_queue, flush_millis, filename_suffix], "resource string int32 int32 string", {}, name)
    end

    # Boxes of images, each resized to `crop_size`. Their corners are fractions of the image's size.
    def crop_and_resize(image, boxes, box_ind, crop_size, method: "bilinear", extrapolation_value: 0.0, name: nil)
      Nodes.apply("CropAndResize", [image, boxes, box_ind, crop_size], "T float32 int32 int32", {method: ["string", method], extrapolation_value: ["float", extrapolation_value]}, name).output
    end

    # The gradient of CropAndResize by its boxes.
    def crop_and_resize_grad_boxes(grads, image, boxes, box_ind, method: "bilinear", name: nil)
      Nodes.apply("CropAndResizeGradBoxes", [grads, image, boxes, box_ind], "float32 T float32 int32", {method: ["string", method]}, name).output
    end

    # The gradient of CropAndResize by its images.
    def crop_and_resize_grad_image(grads, boxes, box_ind, image_size, t, method: "bilinear", name: nil)
      Nodes.apply("CropAndResizeGradImage", [grads, boxes, box_ind, image_size], "float32 float32 int32 int32", {T: ["type", t], method: ["string", method]}, name).output
    end

    # The cross products of the vectors in the last dimension.
    def cross(a, b, name: nil)
      Nodes.apply("Cross", [a, b], "T T", {}, name).output
    end

    # The running product.
    def cumprod(x, axis, exclusive: false, reverse: false, name: nil)
      Nodes.apply("Cumprod", [x, axis], "T Tidx", {exclusive: ["bool", exclusive], reverse: ["bool", reverse]}, name).output
    end

    # The running sum.
    def cumsum(x, axis, exclusive: false, reverse: false, name: nil)
      Nodes.apply("Cumsum", [x, axis], "T Tidx", {exclusive: ["bool", exclusive], reverse: ["bool", reverse]}, name).output
    end

    # log(Cumsum(exp(x))), without its overflow.
    def cumulative_logsumexp(x, axis, exclusive: false, reverse: false, name: nil)
      Nodes.apply("CumulativeLogsumexp", [x, axis], "T Tidx", {exclusive: ["bool", exclusive], reverse: ["bool", reverse]}, name).output
    end

    # How many elements a dataset has: -1 if they have no end, and -2 if it is not known.
    def dataset_cardinality(input_dataset, name: nil)
      Nodes.apply("DatasetCardinality", [input_dataset], "variant", {}, name).output
    end

    # The element of a dataset that has only one.
    def dataset_to_single_element(dataset, output_types, output_shapes: nil, name: nil)
      Nodes.apply("DatasetToSingleElement", [dataset], "variant", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).outputs(output_types.size)
    end

    # A new variable's value. InitializeVariables gives it its first.
    def declare_variable(initial_value, dtype: nil, shape: nil, initializer: "", value: 0.0, minval: -0.05, maxval: 0.05, mean: 0.0, stddev: 0.05, seed: 0, trainable: true, collections: nil, name: nil)
      Nodes.apply("DeclareVariable", [initial_value], "*_", {dtype: ["type", dtype], shape: ["shape", shape], initializer: ["string", initializer], value: ["float", value], minval: ["float", minval], maxval: ["float", maxval], mean: ["float", mean], stddev: ["float", stddev], seed: ["int", seed], trainable: ["bool", trainable], collections: ["list(string)", collections]}, name).output
    end

    # The pixels of a JPEG in a window [top, left, height, width].
    def decode_and_crop_jpeg(contents, crop_window, ratio: 1, fancy_upscaling: true, try_recover_truncated: false, dct_method: "", channels: 0, name: nil)
      Nodes.apply("DecodeAndCropJpeg", [contents, crop_window], "string int32", {ratio: ["int", ratio], fancy_upscaling: ["bool", fancy_upscaling], try_recover_truncated: ["bool", try_recover_truncated], dct_method: ["string", dct_method], channels: ["int", channels]}, name).output
    end

    # From web-safe base64, padded or not.
    def decode_base64(input, name: nil)
      Nodes.apply("DecodeBase64", [input], "string", {}, name).output
    end

    # The pixels of a PNG, JPEG, GIF or BMP. With 0 `channels` it has the file's.
    def decode_bmp(contents, channels: 0, name: nil)
      Nodes.apply("DecodeBmp", [contents], "string", {channels: ["int", channels]}, name).output
    end

    # A tensor for each column of the records. A column whose default is empty must have values.
    def decode_csv(records, record_defaults, field_delim: ",", use_quote_delim: true, na_value: "", select_cols: nil, name: nil)
      Nodes.apply("DecodeCSV", [records, record_defaults], "string *_", {field_delim: ["string", field_delim], use_quote_delim: ["bool", use_quote_delim], na_value: ["string", na_value], select_cols: ["list(int)", select_cols]}, name).outputs(record_defaults.size)
    end

    # The RGB pixels of each frame of a GIF. A file of another format has one frame.
    def decode_gif(contents, name: nil)
      Nodes.apply("DecodeGif", [contents], "string", {}, name).output
    end

    # The pixels of a PNG, JPEG, GIF or BMP. With 0 `channels` it has the file's.
    def decode_image(contents, channels: 0, dtype: nil, expand_animations: true, name: nil)
      Nodes.apply("DecodeImage", [contents], "string", {channels: ["int", channels], dtype: ["type", dtype], expand_animations: ["bool", expand_animations]}, name).output
    end

    # The pixels of a PNG, JPEG, GIF or BMP. With 0 `channels` it has the file's.
    def decode_jpeg(contents, channels: 0, ratio: 1, fancy_upscaling: true, try_recover_truncated: false, dct_method: "", name: nil)
      Nodes.apply("DecodeJpeg", [contents], "string", {channels: ["int", channels], ratio: ["int", ratio], fancy_upscaling: ["bool", fancy_upscaling], try_recover_truncated: ["bool", try_recover_truncated], dct_method: ["string", dct_method]}, name).output
    end

    # DecodeRaw, after each string is cut or padded with zeros to `fixed_length` bytes.
    def decode_padded_raw(input_bytes, fixed_length, out_type, little_endian: true, name: nil)
      Nodes.apply("DecodePaddedRaw", [input_bytes, fixed_length], "string int32", {out_type: ["type", out_type], little_endian: ["bool", little_endian]}, name).output
    end

    # The RGB pixels of each image file, resized to a height and a width as Pillow does.
    def decode_pictures(files, size, method: "bilinear", name: nil)
      Nodes.apply("DecodePictures", [files], "string", {size: ["list(int)", size], method: ["string", method]}, name).output
    end

    # The pixels of a PNG, JPEG, GIF or BMP. With 0 `channels` it has the file's.
    def decode_png(contents, channels: 0, dtype: nil, name: nil)
      Nodes.apply("DecodePng", [contents], "string", {channels: ["int", channels], dtype: ["type", dtype]}, name).output
    end

    # The bytes of each string, as a vector of numbers.
    def decode_raw(bytes, out_type, little_endian: true, name: nil)
      Nodes.apply("DecodeRaw", [bytes], "string", {out_type: ["type", out_type], little_endian: ["bool", little_endian]}, name).output
    end

    # The samples of a 16-bit WAV file, cut or padded with zeros to the desired size.
    def decode_wav(contents, desired_channels: -1, desired_samples: -1, name: nil)
      Nodes.apply("DecodeWav", [contents], "string", {desired_channels: ["int", desired_channels], desired_samples: ["int", desired_samples]}, name).outputs(2)
    end

    # Another spelling of Identity.
    def deep_copy(x, name: nil)
      Nodes.apply("DeepCopy", [x], "T", {}, name).output
    end

    # Nothing. An anonymous iterator is freed after its last use.
    def delete_iterator(handle, deleter, name: nil)
      Nodes.apply("DeleteIterator", [handle, deleter], "resource variant", {}, name)
    end

    # For each row, how often each value below `size` occurs, or the sum of its weights.
    def dense_bincount(input, size, weights, binary_output: false, name: nil)
      Nodes.apply("DenseBincount", [input, size, weights], "Tidx Tidx T", {binary_output: ["bool", binary_output]}, name).output
    end

    # The union, intersection or difference of the sets along the last axis, sorted.
    def dense_to_dense_set_operation(set1, set2, set_operation, validate_indices: true, name: nil)
      Nodes.apply("DenseToDenseSetOperation", [set1, set2], "T T", {validate_indices: ["bool", validate_indices], set_operation: ["string", set_operation]}, name).outputs(3)
    end

    # The union, intersection or difference of the sets along the last axis, sorted.
    def dense_to_sparse_set_operation(set1, set2_indices, set2_values, set2_shape, set_operation, validate_indices: true, name: nil)
      Nodes.apply("DenseToSparseSetOperation", [set1, set2_indices, set2_values, set2_shape], "T int64 T int64", {validate_indices: ["bool", validate_indices], set_operation: ["string", set_operation]}, name).outputs(3)
    end

    # The inverse of SpaceToDepth.
    def depth_to_space(input, block_size, data_format: "NHWC", name: nil)
      Nodes.apply("DepthToSpace", [input], "T", {block_size: ["int", block_size], data_format: ["string", data_format]}, name).output
    end

    # Convolves each channel with filters of its own.
    def depthwise_conv2d_native(input, filter, padding, strides, explicit_paddings: nil, data_format: "NHWC", dilations: nil, name: nil)
      Nodes.apply("DepthwiseConv2dNative", [input, filter], "T T", {padding: ["string", padding], explicit_paddings: ["list(int)", explicit_paddings], data_format: ["string", data_format], strides: ["list(int)", strides], dilations: ["list(int)", dilations]}, name).output
    end

    # The gradient of DepthwiseConv2dNative for its filter.
    def depthwise_conv2d_native_backprop_filter(input, filter_sizes, out_backprop, padding, strides, explicit_paddings: nil, data_format: "NHWC", dilations: nil, name: nil)
      Nodes.apply("DepthwiseConv2dNativeBackpropFilter", [input, filter_sizes, out_backprop], "T int32 T", {padding: ["string", padding], explicit_paddings: ["list(int)", explicit_paddings], data_format: ["string", data_format], strides: ["list(int)", strides], dilations: ["list(int)", dilations]}, name).output
    end

    # The gradient of DepthwiseConv2dNative for its input.
    def depthwise_conv2d_native_backprop_input(input_sizes, filter, out_backprop, padding, strides, explicit_paddings: nil, data_format: "NHWC", dilations: nil, name: nil)
      Nodes.apply("DepthwiseConv2dNativeBackpropInput", [input_sizes, filter, out_backprop], "int32 T T", {padding: ["string", padding], explicit_paddings: ["list(int)", explicit_paddings], data_format: ["string", data_format], strides: ["list(int)", strides], dilations: ["list(int)", dilations]}, name).output
    end

    # The sparse tensor in a variant, or one whose rows are those of a batch of them.
    def deserialize_sparse(serialized_sparse, dtype, name: nil)
      Nodes.apply("DeserializeSparse", [serialized_sparse], "Tserialized", {dtype: ["type", dtype]}, name).outputs(3)
    end

    # Frees the variable's value, and leaves it uninitialized.
    def destroy_resource_op(resource, ignore_lookup_error: true, name: nil)
      Nodes.apply("DestroyResourceOp", [resource], "resource", {ignore_lookup_error: ["bool", ignore_lookup_error]}, name)
    end

    # output[i..., i...] = diagonal[i...], and zeros elsewhere.
    def diag(diagonal, name: nil)
      Nodes.apply("Diag", [diagonal], "T", {}, name).output
    end

    # diagonal[i...] = input[i..., i...]
    def diag_part(input, name: nil)
      Nodes.apply("DiagPart", [input], "T", {}, name).output
    end

    # The derivative of Lgamma.
    def digamma(x, name: nil)
      Nodes.apply("Digamma", [x], "T", {}, name).output
    end

    # A dataset that takes each element from the one that the selector names.
    def directed_interleave_dataset(selector_input_dataset, data_input_datasets, output_types: nil, output_shapes: nil, stop_on_empty_dataset: false, name: nil)
      Nodes.apply("DirectedInterleaveDataset", [selector_input_dataset, data_input_datasets], "variant *variant", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], stop_on_empty_dataset: ["bool", stop_on_empty_dataset]}, name).output
    end

    # Nothing, since reading a variable never copies it.
    def disable_copy_on_read(resource, name: nil)
      Nodes.apply("DisableCopyOnRead", [resource], "resource", {}, name)
    end

    # x / y. Integers round toward zero.
    def div(x, y, name: nil)
      Nodes.apply("Div", [x, y], "T T", {}, name).output
    end

    # x / y, or 0 where y is 0.
    def div_no_nan(x, y, name: nil)
      Nodes.apply("DivNoNan", [x, y], "T T", {}, name).output
    end

    # Zeroes each element with probability `rate`, and scales the rest up.
    def dropout(x, rate, noise_shape = [], seed: 0, name: nil)
      Nodes.apply("Dropout", [x, rate, noise_shape], "T Trate *int32", {seed: ["int", seed]}, name).output
    end

    # A handle to nothing, for a dataset that keeps its own state.
    def dummy_memory_cache(name: nil)
      Nodes.apply("DummyMemoryCache", [], "", {}, name).output
    end

    # A handle to nothing, for a dataset that keeps its own state.
    def dummy_seed_generator(name: nil)
      Nodes.apply("DummySeedGenerator", [], "", {}, name).output
    end

    # Deals each row to the output that its id names.
    def dynamic_partition(data, partitions, num_partitions, name: nil)
      Nodes.apply("DynamicPartition", [data, partitions], "T int32", {num_partitions: ["int", num_partitions]}, name).outputs(num_partitions)
    end

    # merged[indices[n][i]] = data[n][i], and zeros elsewhere.
    def dynamic_stitch(indices, data, name: nil)
      Nodes.apply("DynamicStitch", [indices, data], "*int32 *T", {}, name).output
    end

    # How many edits turn each hypothesis into its truth, or with `normalize` that over the truth's length.
    def edit_distance(hypothesis_indices, hypothesis_values, hypothesis_shape, truth_indices, truth_values, truth_shape, normalize: true, name: nil)
      Nodes.apply("EditDistance", [hypothesis_indices, hypothesis_values, hypothesis_shape, truth_indices, truth_values, truth_shape], "int64 T int64 int64 T int64", {normalize: ["bool", normalize]}, name).output
    end

    # Sums of products over labelled axes, such as 'ij,jk->ik'.
    def einsum(inputs, equation, name: nil)
      Nodes.apply("Einsum", [inputs], "*T", {equation: ["string", equation]}, name).output
    end

    # The features where positive, and exp(features) - 1 elsewhere.
    def elu(features, name: nil)
      Nodes.apply("Elu", [features], "T", {}, name).output
    end

    # The gradient of Elu.
    def elu_grad(gradients, outputs, name: nil)
      Nodes.apply("EluGrad", [gradients, outputs], "T T", {}, name).output
    end

    # The rows at `ids` of a table, or of several that take the rows in turn.
    def embedding_lookup(tables, ids, name: nil)
      Nodes.apply("EmbeddingLookup", [tables, ids], "*T Tindices", {}, name).output
    end

    # Zeros, whether or not `init` asks for them.
    def empty(shape, dtype, init: false, name: nil)
      Nodes.apply("Empty", [shape], "int32", {dtype: ["type", dtype], init: ["bool", init]}, name).output
    end

    # A list with no elements.
    def empty_tensor_list(element_shape, max_num_elements, element_dtype, name: nil)
      Nodes.apply("EmptyTensorList", [element_shape, max_num_elements], "shape_type int32", {element_dtype: ["type", element_dtype]}, name).output
    end

    # To web-safe base64.
    def encode_base64(input, pad: false, name: nil)
      Nodes.apply("EncodeBase64", [input], "string", {pad: ["bool", pad]}, name).output
    end

    # A JPEG of an image [height, width, channels].
    def encode_jpeg(image, format: "", quality: 95, progressive: false, optimize_size: false, chroma_downsampling: true, density_unit: "in", x_density: 300, y_density: 300, xmp_metadata: "", name: nil)
      Nodes.apply("EncodeJpeg", [image], "uint8", {format: ["string", format], quality: ["int", quality], progressive: ["bool", progressive], optimize_size: ["bool", optimize_size], chroma_downsampling: ["bool", chroma_downsampling], density_unit: ["string", density_unit], x_density: ["int", x_density], y_density: ["int", y_density], xmp_metadata: ["string", xmp_metadata]}, name).output
    end

    # A JPEG of an image, of a quality from 0 to 100.
    def encode_jpeg_variable_quality(images, quality, name: nil)
      Nodes.apply("EncodeJpegVariableQuality", [images, quality], "uint8 int32", {}, name).output
    end

    # A PNG of each image [height, width, channels].
    def encode_png(image, compression: -1, name: nil)
      Nodes.apply("EncodePng", [image], "T", {compression: ["int", compression]}, name).output
    end

    # The ids that a tokenizer.json gives each text or pair, padded to the longest.
    def encode_text(text, text_pair, tokenizer, max_length, pad_id: 0, name: nil)
      Nodes.apply("EncodeText", [text, text_pair], "string string", {tokenizer: ["string", tokenizer], max_length: ["int", max_length], pad_id: ["int", pad_id]}, name).outputs(3)
    end

    # A 16-bit WAV file of [samples, channels].
    def encode_wav(audio, sample_rate, name: nil)
      Nodes.apply("EncodeWav", [audio, sample_rate], "float32 int32", {}, name).output
    end

    # Its input, which must fit `shape`.
    def ensure_shape(input, shape, name: nil)
      Nodes.apply("EnsureShape", [input], "T", {shape: ["shape", shape]}, name).output
    end

    # Passes a value into a loop: to its first iteration, or with `is_constant` to all.
    def enter(data, frame_name, is_constant: false, parallel_iterations: 10, name: nil)
      Nodes.apply("Enter", [data], "T", {frame_name: ["string", frame_name], is_constant: ["bool", is_constant], parallel_iterations: ["int", parallel_iterations]}, name).output
    end

    # x == y
    def equal(x, y, incompatible_shape_error: true, name: nil)
      Nodes.apply("Equal", [x, y], "T T", {incompatible_shape_error: ["bool", incompatible_shape_error]}, name).output
    end

    # The error function.
    def erf(x, name: nil)
      Nodes.apply("Erf", [x], "T", {}, name).output
    end

    # 1 - erf(x), accurate for large x.
    def erfc(x, name: nil)
      Nodes.apply("Erfc", [x], "T", {}, name).output
    end

    # The inverse of Erf.
    def erfinv(x, name: nil)
      Nodes.apply("Erfinv", [x], "T", {}, name).output
    end

    # The root of the sum of squares along some axes.
    def euclidean_norm(input, reduction_indices, keep_dims: false, name: nil)
      Nodes.apply("EuclideanNorm", [input, reduction_indices], "T Tidx", {keep_dims: ["bool", keep_dims]}, name).output
    end

    # Passes a value out of a loop.
    def exit(data, name: nil)
      Nodes.apply("Exit", [data], "T", {}, name).output
    end

    # e to the power x.
    def exp(x, name: nil)
      Nodes.apply("Exp", [x], "T", {}, name).output
    end

    # Inserts a dimension of size 1.
    def expand_dims(input, dim, name: nil)
      Nodes.apply("ExpandDims", [input, dim], "T Tdim", {}, name).output
    end

    # exp(x) - 1, accurate near 0.
    def expm1(x, name: nil)
      Nodes.apply("Expm1", [x], "T", {}, name).output
    end

    # Each window of an image, flattened into the channels.
    def extract_image_patches(images, padding, ksizes, strides, rates, name: nil)
      Nodes.apply("ExtractImagePatches", [images], "T", {padding: ["string", padding], ksizes: ["list(int)", ksizes], strides: ["list(int)", strides], rates: ["list(int)", rates]}, name).output
    end

    # The height, width and channels of a JPEG.
    def extract_jpeg_shape(contents, output_type: nil, name: nil)
      Nodes.apply("ExtractJpegShape", [contents], "string", {output_type: ["type", output_type]}, name).output
    end

    # Each window of [batch, sizes..., channels], as [batch, windows..., taps, channels].
    def extract_patches(images, window, strides, rates, name: nil)
      Nodes.apply("ExtractPatches", [images, window], "T Tsize", {strides: ["list(int)", strides], rates: ["list(int)", rates]}, name).output
    end

    # An identity matrix.
    def eye(rows, columns, dtype: nil, name: nil)
      Nodes.apply("Eye", [rows, columns], "int32 int32", {dtype: ["type", dtype]}, name).output
    end

    # The DFT along the last axis.
    def fft(input, name: nil)
      Nodes.apply("FFT", [input], "Tcomplex", {}, name).output
    end

    # The DFT along the last 2 axes.
    def fft2d(input, name: nil)
      Nodes.apply("FFT2D", [input], "Tcomplex", {}, name).output
    end

    # The DFT along the last 3 axes.
    def fft3d(input, name: nil)
      Nodes.apply("FFT3D", [input], "Tcomplex", {}, name).output
    end

    # Zeros, for a result of a branch that nothing reads.
    def fake_param(dtype, shape, name: nil)
      Nodes.apply("FakeParam", [], "", {dtype: ["type", dtype], shape: ["shape", shape]}, name).output
    end

    # Rounds to one of 2^num_bits even levels from about `min` to `max`.
    def fake_quant_with_min_max_args(inputs, narrow_range: false, num_bits: 8, min: -6.0, max: 6.0, name: nil)
      Nodes.apply("FakeQuantWithMinMaxArgs", [inputs], "float32", {narrow_range: ["bool", narrow_range], num_bits: ["int", num_bits], min: ["float", min], max: ["float", max]}, name).output
    end

    # The straight-through gradient of FakeQuantWithMinMaxArgs.
    def fake_quant_with_min_max_args_gradient(gradients, inputs, narrow_range: false, num_bits: 8, min: -6.0, max: 6.0, name: nil)
      Nodes.apply("FakeQuantWithMinMaxArgsGradient", [gradients, inputs], "float32 float32", {narrow_range: ["bool", narrow_range], num_bits: ["int", num_bits], min: ["float", min], max: ["float", max]}, name).output
    end

    # Rounds to one of 2^num_bits even levels from about `min` to `max`.
    def fake_quant_with_min_max_vars(inputs, min, max, narrow_range: false, num_bits: 8, name: nil)
      Nodes.apply("FakeQuantWithMinMaxVars", [inputs, min, max], "float32 float32 float32", {narrow_range: ["bool", narrow_range], num_bits: ["int", num_bits]}, name).output
    end

    # The straight-through gradient of FakeQuantWithMinMaxVars.
    def fake_quant_with_min_max_vars_gradient(gradients, inputs, min, max, narrow_range: false, num_bits: 8, name: nil)
      Nodes.apply("FakeQuantWithMinMaxVarsGradient", [gradients, inputs, min, max], "float32 float32 float32 float32", {narrow_range: ["bool", narrow_range], num_bits: ["int", num_bits]}, name).outputs(3)
    end

    # Rounds to one of 2^num_bits even levels from about `min` to `max`.
    def fake_quant_with_min_max_vars_per_channel(inputs, min, max, narrow_range: false, num_bits: 8, name: nil)
      Nodes.apply("FakeQuantWithMinMaxVarsPerChannel", [inputs, min, max], "float32 float32 float32", {narrow_range: ["bool", narrow_range], num_bits: ["int", num_bits]}, name).output
    end

    # The straight-through gradient of FakeQuantWithMinMaxVarsPerChannel.
    def fake_quant_with_min_max_vars_per_channel_gradient(gradients, inputs, min, max, narrow_range: false, num_bits: 8, name: nil)
      Nodes.apply("FakeQuantWithMinMaxVarsPerChannelGradient", [gradients, inputs, min, max], "float32 float32 float32 float32", {narrow_range: ["bool", narrow_range], num_bits: ["int", num_bits]}, name).outputs(3)
    end

    # A tensor of shape `dims` with `value` everywhere.
    def fill(dims, value, name: nil)
      Nodes.apply("Fill", [dims, value], "index_type T", {}, name).output
    end

    # A dataset of the elements for which the predicate holds.
    def filter_dataset(input_dataset, other_arguments, predicate, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("FilterDataset", [input_dataset, other_arguments], "variant *_", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], predicate: ["func", predicate]}, name).output
    end

    # The same dataset.
    def finalize_dataset(input_dataset, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("FinalizeDataset", [input_dataset], "variant", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The 8 bytes of each row's FarmHash.
    def fingerprint(data, method, name: nil)
      Nodes.apply("Fingerprint", [data, method], "T string", {}, name).output
    end

    # A dataset of the records of one length between each file's header and footer.
    def fixed_length_record_dataset(filenames, header_bytes, record_bytes, footer_bytes, buffer_size, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("FixedLengthRecordDataset", [filenames, header_bytes, record_bytes, footer_bytes, buffer_size], "string int64 int64 int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # A dataset of the records of one length between each file's header and footer.
    def fixed_length_record_dataset_v2(filenames, header_bytes, record_bytes, footer_bytes, buffer_size, compression_type, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("FixedLengthRecordDatasetV2", [filenames, header_bytes, record_bytes, footer_bytes, buffer_size, compression_type], "string int64 int64 int64 int64 string", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # Classes drawn by their counts to the power of `distortion`, and how often each of them and of the true ones is expected.
    def fixed_unigram_candidate_sampler(true_classes, num_true, num_sampled, range_max, unique, seed: 0, seed2: 0, unigrams: nil, distortion: 1.0, vocab_file: "", num_shards: 1, num_reserved_ids: 0, name: nil)
      Nodes.apply("FixedUnigramCandidateSampler", [true_classes], "int64", {num_true: ["int", num_true], num_sampled: ["int", num_sampled], range_max: ["int", range_max], unique: ["bool", unique], seed: ["int", seed], seed2: ["int", seed2], unigrams: ["list(float)", unigrams], distortion: ["float", distortion], vocab_file: ["string", vocab_file], num_shards: ["int", num_shards], num_reserved_ids: ["int", num_reserved_ids]}, name).outputs(3)
    end

    # A dataset of the elements of each dataset that `f` makes of an element.
    def flat_map_dataset(input_dataset, other_arguments, f, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("FlatMapDataset", [input_dataset, other_arguments], "variant *_", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f]}, name).output
    end

    # Rounds down.
    def floor(x, name: nil)
      Nodes.apply("Floor", [x], "T", {}, name).output
    end

    # x / y, rounded down.
    def floor_div(x, y, name: nil)
      Nodes.apply("FloorDiv", [x, y], "T T", {}, name).output
    end

    # The remainder of FloorDiv, which has the sign of y.
    def floor_mod(x, y, name: nil)
      Nodes.apply("FloorMod", [x, y], "T T", {}, name).output
    end

    # Waits until a writer's events are on the disk.
    def flush_summary_writer(writer, name: nil)
      Nodes.apply("FlushSummaryWriter", [writer], "resource", {}, name)
    end

    # The DFT of complex signals [..., length, 2]. The `inverse` is not scaled.
    def fourier_transform(input, inverse: false, name: nil)
      Nodes.apply("FourierTransform", [input], "T", {inverse: ["bool", inverse]}, name).output
    end

    # Normalizes each channel by the batch's statistics, or by the given ones.
    def fused_batch_norm(x, scale, offset, mean, variance, epsilon: 1e-04, data_format: "NHWC", is_training: true, exponential_avg_factor: 1.0, name: nil)
      Nodes.apply("FusedBatchNorm", [x, scale, offset, mean, variance], "T T T T T", {epsilon: ["float", epsilon], data_format: ["string", data_format], is_training: ["bool", is_training], exponential_avg_factor: ["float", exponential_avg_factor]}, name).outputs(5)
    end

    # The gradient of FusedBatchNorm.
    def fused_batch_norm_grad(y_backprop, x, scale, reserve_space_1, reserve_space_2, epsilon: 1e-04, data_format: "NHWC", is_training: true, name: nil)
      Nodes.apply("FusedBatchNormGrad", [y_backprop, x, scale, reserve_space_1, reserve_space_2], "T T T T T", {epsilon: ["float", epsilon], data_format: ["string", data_format], is_training: ["bool", is_training]}, name).outputs(5)
    end

    # The gradient of FusedBatchNormV2.
    def fused_batch_norm_grad_v2(y_backprop, x, scale, reserve_space_1, reserve_space_2, epsilon: 1e-04, data_format: "NHWC", is_training: true, name: nil)
      Nodes.apply("FusedBatchNormGradV2", [y_backprop, x, scale, reserve_space_1, reserve_space_2], "T T U U U", {epsilon: ["float", epsilon], data_format: ["string", data_format], is_training: ["bool", is_training]}, name).outputs(5)
    end

    # The gradient of FusedBatchNormV3.
    def fused_batch_norm_grad_v3(y_backprop, x, scale, reserve_space_1, reserve_space_2, reserve_space_3, epsilon: 1e-04, data_format: "NHWC", is_training: true, name: nil)
      Nodes.apply("FusedBatchNormGradV3", [y_backprop, x, scale, reserve_space_1, reserve_space_2, reserve_space_3], "T T U U U U", {epsilon: ["float", epsilon], data_format: ["string", data_format], is_training: ["bool", is_training]}, name).outputs(5)
    end

    # Normalizes each channel by the batch's statistics, or by the given ones.
    def fused_batch_norm_v2(x, scale, offset, mean, variance, epsilon: 1e-04, data_format: "NHWC", is_training: true, exponential_avg_factor: 1.0, name: nil)
      Nodes.apply("FusedBatchNormV2", [x, scale, offset, mean, variance], "T U U U U", {epsilon: ["float", epsilon], data_format: ["string", data_format], is_training: ["bool", is_training], exponential_avg_factor: ["float", exponential_avg_factor]}, name).outputs(5)
    end

    # Normalizes each channel by the batch's statistics, or by the given ones.
    def fused_batch_norm_v3(x, scale, offset, mean, variance, epsilon: 1e-04, data_format: "NHWC", is_training: true, exponential_avg_factor: 1.0, name: nil)
      Nodes.apply("FusedBatchNormV3", [x, scale, offset, mean, variance], "T U U U U", {epsilon: ["float", epsilon], data_format: ["string", data_format], is_training: ["bool", is_training], exponential_avg_factor: ["float", exponential_avg_factor]}, name).outputs(6)
    end

    # One step of a GRU: its reset and update gates, its candidate, and its new state.
    def gru_block_cell(x, h_prev, w_ru, w_c, b_ru, b_c, name: nil)
      Nodes.apply("GRUBlockCell", [x, h_prev, w_ru, w_c, b_ru, b_c], "T T T T T T", {}, name).outputs(4)
    end

    # The gradients of GRUBlockCell's input, state and sums.
    def gru_block_cell_grad(x, h_prev, w_ru, w_c, b_ru, b_c, r, u, c, d_h, name: nil)
      Nodes.apply("GRUBlockCellGrad", [x, h_prev, w_ru, w_c, b_ru, b_c, r, u, c, d_h], "T T T T T T T T T T", {}, name).outputs(4)
    end

    # The rows at the indices.
    def gather(params, indices, batch_dims: 0, validate_indices: true, name: nil)
      Nodes.apply("Gather", [params, indices], "Tparams Tindices", {batch_dims: ["int", batch_dims], validate_indices: ["bool", validate_indices]}, name).output
    end

    # For each index, the element that it picks along an axis. It may be negative.
    def gather_elements(data, indices, axis: 0, name: nil)
      Nodes.apply("GatherElements", [data, indices], "T Tindices", {axis: ["int", axis]}, name).output
    end

    # The slices at the coordinates in the last dimension of the indices.
    def gather_nd(params, indices, bad_indices_policy: "", name: nil)
      Nodes.apply("GatherNd", [params, indices], "Tparams Tindices", {bad_indices_policy: ["string", bad_indices_policy]}, name).output
    end

    # The slices at the indices along an axis.
    def gather_v2(params, indices, axis, batch_dims: 0, name: nil)
      Nodes.apply("GatherV2", [params, indices, axis], "Tparams Tindices Taxis", {batch_dims: ["int", batch_dims]}, name).output
    end

    # x > y
    def greater(x, y, name: nil)
      Nodes.apply("Greater", [x, y], "T T", {}, name).output
    end

    # x >= y
    def greater_equal(x, y, name: nil)
      Nodes.apply("GreaterEqual", [x, y], "T T", {}, name).output
    end

    # A dataset of what `reduce_func` makes of windows of elements with one key.
    def group_by_window_dataset(input_dataset, key_func_other_arguments, reduce_func_other_arguments, window_size_func_other_arguments, key_func, reduce_func, window_size_func, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("GroupByWindowDataset", [input_dataset, key_func_other_arguments, reduce_func_other_arguments, window_size_func_other_arguments], "variant *_ *_ *_", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], key_func: ["func", key_func], reduce_func: ["func", reduce_func], window_size_func: ["func", window_size_func], Tkey_func_other_arguments: ["list(type)", Array.new(key_func_other_arguments.size)], Treduce_func_other_arguments: ["list(type)", Array.new(reduce_func_other_arguments.size)], Twindow_size_func_other_arguments: ["list(type)", Array.new(window_size_func_other_arguments.size)]}, name).output
    end

    # The value that its input has now.
    def guarantee_const(input, name: nil)
      Nodes.apply("GuaranteeConst", [input], "T", {}, name).output
    end

    # Red, green and blue from hue, saturation and value.
    def hsv_to_rgb(images, name: nil)
      Nodes.apply("HSVToRGB", [images], "T", {}, name).output
    end

    # Another spelling of HashTableV2.
    def hash_table(key_dtype, value_dtype, container: "", shared_name: "", use_node_name_sharing: false, name: nil)
      Nodes.apply("HashTable", [], "", {container: ["string", container], shared_name: ["string", shared_name], use_node_name_sharing: ["bool", use_node_name_sharing], key_dtype: ["type", key_dtype], value_dtype: ["type", value_dtype]}, name).output
    end

    # A handle to a lookup table that is filled once.
    def hash_table_v2(key_dtype, value_dtype, container: "", shared_name: "", use_node_name_sharing: false, name: nil)
      Nodes.apply("HashTableV2", [], "", {container: ["string", container], shared_name: ["string", shared_name], use_node_name_sharing: ["bool", use_node_name_sharing], key_dtype: ["type", key_dtype], value_dtype: ["type", value_dtype]}, name).output
    end

    # How many values fall in each of some even bins. The outer bins take all beyond them.
    def histogram_fixed_width(values, value_range, nbins, dtype: nil, name: nil)
      Nodes.apply("HistogramFixedWidth", [values, value_range, nbins], "T T int32", {dtype: ["type", dtype]}, name).output
    end

    # A Summary of how values are spread.
    def histogram_summary(tag, values, name: nil)
      Nodes.apply("HistogramSummary", [tag, values], "string T", {}, name).output
    end

    # The inverse DFT along the last axis.
    def ifft(input, name: nil)
      Nodes.apply("IFFT", [input], "Tcomplex", {}, name).output
    end

    # The inverse DFT along the last 2 axes.
    def ifft2d(input, name: nil)
      Nodes.apply("IFFT2D", [input], "Tcomplex", {}, name).output
    end

    # The inverse DFT along the last 3 axes.
    def ifft3d(input, name: nil)
      Nodes.apply("IFFT3D", [input], "Tcomplex", {}, name).output
    end

    # The real signal whose RFFT this is.
    def irfft(input, fft_length, treal: nil, name: nil)
      Nodes.apply("IRFFT", [input, fft_length], "Tcomplex int32", {Treal: ["type", treal]}, name).output
    end

    # The real signal whose RFFT2D this is.
    def irfft2d(input, fft_length, treal: nil, name: nil)
      Nodes.apply("IRFFT2D", [input, fft_length], "Tcomplex int32", {Treal: ["type", treal]}, name).output
    end

    # The real signal whose RFFT3D this is.
    def irfft3d(input, fft_length, treal: nil, name: nil)
      Nodes.apply("IRFFT3D", [input, fft_length], "Tcomplex int32", {Treal: ["type", treal]}, name).output
    end

    # Its input.
    def identity(input, name: nil)
      Nodes.apply("Identity", [input], "T", {}, name).output
    end

    # Its inputs, once all of them are ready.
    def identity_n(input, name: nil)
      Nodes.apply("IdentityN", [input], "*_", {}, name).outputs(input.size)
    end

    # Calls one of two functions.
    def if(cond, input, tout, then_branch, else_branch, output_shapes: nil, name: nil)
      Nodes.apply("If", [cond, input], "Tcond *_", {output_shapes: ["list(shape)", output_shapes], Tout: ["list(type)", tout], then_branch: ["func", then_branch], else_branch: ["func", else_branch]}, name).outputs(tout.size)
    end

    # The regularized lower incomplete gamma function.
    def igamma(a, x, name: nil)
      Nodes.apply("Igamma", [a, x], "T T", {}, name).output
    end

    # The derivative of Igamma by `a`.
    def igamma_grad_a(a, x, name: nil)
      Nodes.apply("IgammaGradA", [a, x], "T T", {}, name).output
    end

    # 1 - Igamma(a, x)
    def igammac(a, x, name: nil)
      Nodes.apply("Igammac", [a, x], "T T", {}, name).output
    end

    # A dataset without the elements that fail.
    def ignore_errors_dataset(input_dataset, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("IgnoreErrorsDataset", [input_dataset], "variant", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The imaginary part.
    def imag(input, tout: nil, name: nil)
      Nodes.apply("Imag", [input], "T", {Tout: ["type", tout]}, name).output
    end

    # Each pixel is read from where a projective transform takes its position. It is computed in float32.
    def image_projective_transform_v2(images, transforms, output_shape, interpolation, fill_mode: "CONSTANT", name: nil)
      Nodes.apply("ImageProjectiveTransformV2", [images, transforms, output_shape], "dtype float32 int32", {interpolation: ["string", interpolation], fill_mode: ["string", fill_mode]}, name).output
    end

    # Each pixel is read from where a projective transform takes its position. It is computed in float32.
    def image_projective_transform_v3(images, transforms, output_shape, fill_value, interpolation, fill_mode: "CONSTANT", name: nil)
      Nodes.apply("ImageProjectiveTransformV3", [images, transforms, output_shape, fill_value], "dtype float32 int32 float32", {interpolation: ["string", interpolation], fill_mode: ["string", fill_mode]}, name).output
    end

    # A Summary of the first images of a batch.
    def image_summary(tag, tensor, max_images: 3, bad_color: nil, name: nil)
      Nodes.apply("ImageSummary", [tag, tensor], "string T", {max_images: ["int", max_images], bad_color: ["tensor", bad_color]}, name).output
    end

    # Another spelling of InTopKV2.
    def in_top_k(predictions, targets, k, name: nil)
      Nodes.apply("InTopK", [predictions, targets], "float32 T", {k: ["int", k]}, name).output
    end

    # Whether each row's target has one of its k highest scores.
    def in_top_k_v2(predictions, targets, k, name: nil)
      Nodes.apply("InTopKV2", [predictions, targets, k], "float32 T T", {}, name).output
    end

    # The last position of each element in `keys`, or else the number of keys.
    def index_of(x, keys, must_find: false, name: nil)
      Nodes.apply("IndexOf", [x], "T", {keys: ["tensor", keys], must_find: ["bool", must_find]}, name).output
    end

    # Another spelling of InitializeTableV2.
    def initialize_table(table_handle, keys, values, name: nil)
      Nodes.apply("InitializeTable", [table_handle, keys, values], "resource Tkey Tval", {}, name)
    end

    # Another spelling of InitializeTableFromTextFileV2.
    def initialize_table_from_text_file(table_handle, filename, key_index, value_index, vocab_size: -1, delimiter: nil, offset: 0, name: nil)
      Nodes.apply("InitializeTableFromTextFile", [table_handle, filename], "resource string", {key_index: ["int", key_index], value_index: ["int", value_index], vocab_size: ["int", vocab_size], delimiter: ["string", delimiter], offset: ["int", offset]}, name)
    end

    # Fills a table from two columns of a file. Column -1 is a line's number, and -2 all of it.
    def initialize_table_from_text_file_v2(table_handle, filename, key_index, value_index, vocab_size: -1, delimiter: nil, offset: 0, name: nil)
      Nodes.apply("InitializeTableFromTextFileV2", [table_handle, filename], "resource string", {key_index: ["int", key_index], value_index: ["int", value_index], vocab_size: ["int", vocab_size], delimiter: ["string", delimiter], offset: ["int", offset]}, name)
    end

    # Fills a table.
    def initialize_table_v2(table_handle, keys, values, name: nil)
      Nodes.apply("InitializeTableV2", [table_handle, keys, values], "resource Tkey Tval", {}, name)
    end

    # Another spelling of TensorScatterAdd.
    def inplace_add(x, i, v, name: nil)
      Nodes.apply("InplaceAdd", [x, i, v], "T int32 T", {}, name).output
    end

    # Another spelling of TensorScatterSub.
    def inplace_sub(x, i, v, name: nil)
      Nodes.apply("InplaceSub", [x, i, v], "T int32 T", {}, name).output
    end

    # Another spelling of TensorScatterUpdate.
    def inplace_update(x, i, v, name: nil)
      Nodes.apply("InplaceUpdate", [x, i, v], "T int32 T", {}, name).output
    end

    # A dataset that takes turns among the datasets that `f` makes of the elements.
    def interleave_dataset(input_dataset, other_arguments, cycle_length, block_length, f, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("InterleaveDataset", [input_dataset, other_arguments, cycle_length, block_length], "variant *_ int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f]}, name).output
    end

    # Another spelling of Reciprocal.
    def inv(x, name: nil)
      Nodes.apply("Inv", [x], "T", {}, name).output
    end

    # Another spelling of ReciprocalGrad.
    def inv_grad(y, dy, name: nil)
      Nodes.apply("InvGrad", [y, dy], "T T", {}, name).output
    end

    # ~x
    def invert(x, name: nil)
      Nodes.apply("Invert", [x], "T", {}, name).output
    end

    # y[x[i]] = i
    def invert_permutation(x, name: nil)
      Nodes.apply("InvertPermutation", [x], "T", {}, name).output
    end

    # Whether x is neither NaN nor infinite.
    def is_finite(x, name: nil)
      Nodes.apply("IsFinite", [x], "T", {}, name).output
    end

    # Whether x is infinite.
    def is_inf(x, name: nil)
      Nodes.apply("IsInf", [x], "T", {}, name).output
    end

    # Whether x is NaN.
    def is_nan(x, name: nil)
      Nodes.apply("IsNan", [x], "T", {}, name).output
    end

    # Whether the variable has been assigned.
    def is_variable_initialized(ref, name: nil)
      Nodes.apply("IsVariableInitialized", [ref], "dtype", {}, name).output
    end

    # An iterator of the session's, which MakeIterator gives a dataset.
    def iterator(output_types: nil, output_shapes: nil, container: "", shared_name: "", name: nil)
      Nodes.apply("Iterator", [], "", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], container: ["string", container], shared_name: ["string", shared_name]}, name).output
    end

    # The session's iterator that has this handle.
    def iterator_from_string_handle(string_handle, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("IteratorFromStringHandle", [string_handle], "string", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The session's iterator that has this handle.
    def iterator_from_string_handle_v2(string_handle, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("IteratorFromStringHandleV2", [string_handle], "string", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The iterator's next element. OUT_OF_RANGE once it has no more.
    def iterator_get_next(iterator, output_types, output_shapes: nil, name: nil)
      Nodes.apply("IteratorGetNext", [iterator], "resource", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).outputs(output_types.size)
    end

    # An optional with the iterator's next element, if it has one.
    def iterator_get_next_as_optional(iterator, output_types, output_shapes: nil, name: nil)
      Nodes.apply("IteratorGetNextAsOptional", [iterator], "resource", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The iterator's next element. OUT_OF_RANGE once it has no more.
    def iterator_get_next_sync(iterator, output_types, output_shapes: nil, name: nil)
      Nodes.apply("IteratorGetNextSync", [iterator], "resource", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).outputs(output_types.size)
    end

    # A string that can be fed to choose this iterator.
    def iterator_to_string_handle(resource_handle, name: nil)
      Nodes.apply("IteratorToStringHandle", [resource_handle], "resource", {}, name).output
    end

    # An iterator of the session's, which MakeIterator gives a dataset.
    def iterator_v2(output_types: nil, output_shapes: nil, container: "", shared_name: "", name: nil)
      Nodes.apply("IteratorV2", [], "", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], container: ["string", container], shared_name: ["string", shared_name]}, name).output
    end

    # StatelessRandomPoisson, from a Philox key and counter.
    def keyed_random_poisson(shape, key, counter, lam, dtype, name: nil)
      Nodes.apply("KeyedRandomPoisson", [shape, key, counter, lam], "shape_dtype uint64 uint64 Rtype", {dtype: ["type", dtype]}, name).output
    end

    # Half the sum of squares.
    def l2_loss(t, name: nil)
      Nodes.apply("L2Loss", [t], "T", {}, name).output
    end

    # x, scaled to length 1 along some axes.
    def l2_normalize(x, axes: nil, epsilon: 1e-12, name: nil)
      Nodes.apply("L2Normalize", [x], "T", {axes: ["list(int)", axes], epsilon: ["float", epsilon]}, name).output
    end

    # input / (bias + alpha * the sum of squares over nearby channels) ^ beta
    def lrn(input, depth_radius: 5, bias: 1.0, alpha: 1.0, beta: 0.5, name: nil)
      Nodes.apply("LRN", [input], "T", {depth_radius: ["int", depth_radius], bias: ["float", bias], alpha: ["float", alpha], beta: ["float", beta]}, name).output
    end

    # The gradient of LRN.
    def lrn_grad(input_grads, input_image, output_image, depth_radius: 5, bias: 1.0, alpha: 1.0, beta: 0.5, name: nil)
      Nodes.apply("LRNGrad", [input_grads, input_image, output_image], "T T T", {depth_radius: ["int", depth_radius], bias: ["float", bias], alpha: ["float", alpha], beta: ["float", beta]}, name).output
    end

    # One step of an LSTM.
    def lstm_block_cell(x, cs_prev, h_prev, w, wci, wcf, wco, b, use_peephole: false, cell_clip: 3.0, forget_bias: 1.0, name: nil)
      Nodes.apply("LSTMBlockCell", [x, cs_prev, h_prev, w, wci, wcf, wco, b], "T T T T T T T T", {use_peephole: ["bool", use_peephole], cell_clip: ["float", cell_clip], forget_bias: ["float", forget_bias]}, name).outputs(7)
    end

    # The gradient of LSTMBlockCell.
    def lstm_block_cell_grad(x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, cs_grad, h_grad, use_peephole: false, name: nil)
      Nodes.apply("LSTMBlockCellGrad", [x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, cs_grad, h_grad], "T T T T T T T T T T T T T T T T", {use_peephole: ["bool", use_peephole]}, name).outputs(5)
    end

    # The features where positive, and alpha times them elsewhere.
    def leaky_relu(features, alpha: 0.2, name: nil)
      Nodes.apply("LeakyRelu", [features], "T", {alpha: ["float", alpha]}, name).output
    end

    # The gradient of LeakyRelu.
    def leaky_relu_grad(gradients, features, alpha: 0.2, name: nil)
      Nodes.apply("LeakyReluGrad", [gradients, features], "T T", {alpha: ["float", alpha]}, name).output
    end

    # x << y, with y clamped to the width of the type.
    def left_shift(x, y, name: nil)
      Nodes.apply("LeftShift", [x, y], "T T", {}, name).output
    end

    # A dataset that takes turns among the datasets that `f` makes of the elements.
    def legacy_parallel_interleave_dataset_v2(input_dataset, other_arguments, cycle_length, block_length, buffer_output_elements, prefetch_input_elements, f, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("LegacyParallelInterleaveDatasetV2", [input_dataset, other_arguments, cycle_length, block_length, buffer_output_elements, prefetch_input_elements], "variant *_ int64 int64 int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f]}, name).output
    end

    # x < y
    def less(x, y, name: nil)
      Nodes.apply("Less", [x, y], "T T", {}, name).output
    end

    # x <= y
    def less_equal(x, y, name: nil)
      Nodes.apply("LessEqual", [x, y], "T T", {}, name).output
    end

    # The positions of the slices along an axis, in ascending order of the slices.
    def lexical_order(x, axis: 0, name: nil)
      Nodes.apply("LexicalOrder", [x], "T", {axis: ["int", axis]}, name).output
    end

    # The logarithm of the magnitude of the gamma function.
    def lgamma(x, name: nil)
      Nodes.apply("Lgamma", [x], "T", {}, name).output
    end

    # `num` evenly spaced numbers from `start` to `stop`.
    def lin_space(start, stop, num, name: nil)
      Nodes.apply("LinSpace", [start, stop, num], "T T Tidx", {}, name).output
    end

    # The elements of x that are not in y, and their positions.
    def list_diff(x, y, out_idx: nil, name: nil)
      Nodes.apply("ListDiff", [x, y], "T T", {out_idx: ["type", out_idx]}, name).outputs(2)
    end

    # `value`, in the type of the input.
    def literal(like, value, name: nil)
      Nodes.apply("Literal", [like], "T", {value: ["tensor", value]}, name).output
    end

    # The natural logarithm.
    def log(x, name: nil)
      Nodes.apply("Log", [x], "T", {}, name).output
    end

    # log(1 + x), accurate near 0.
    def log1p(x, name: nil)
      Nodes.apply("Log1p", [x], "T", {}, name).output
    end

    # The determinant's sign, and the logarithm of its magnitude.
    def log_matrix_determinant(input, name: nil)
      Nodes.apply("LogMatrixDeterminant", [input], "T", {}, name).outputs(2)
    end

    # The logarithm of Softmax, without its underflow.
    def log_softmax(logits, name: nil)
      Nodes.apply("LogSoftmax", [logits], "T", {}, name).output
    end

    # Classes drawn by Zipf's law, and how often each of them and of the true ones is expected.
    def log_uniform_candidate_sampler(true_classes, num_true, num_sampled, range_max, unique, seed: 0, seed2: 0, name: nil)
      Nodes.apply("LogUniformCandidateSampler", [true_classes], "int64", {num_true: ["int", num_true], num_sampled: ["int", num_sampled], range_max: ["int", range_max], unique: ["bool", unique], seed: ["int", seed], seed2: ["int", seed2]}, name).outputs(3)
    end

    # x and y
    def logical_and(x, y, name: nil)
      Nodes.apply("LogicalAnd", [x, y], "bool bool", {}, name).output
    end

    # not x
    def logical_not(x, name: nil)
      Nodes.apply("LogicalNot", [x], "bool", {}, name).output
    end

    # x or y
    def logical_or(x, y, name: nil)
      Nodes.apply("LogicalOr", [x, y], "bool bool", {}, name).output
    end

    # Another spelling of LookupTableExportV2.
    def lookup_table_export(table_handle, tkeys: nil, tvalues: nil, name: nil)
      Nodes.apply("LookupTableExport", [table_handle], "resource", {Tkeys: ["type", tkeys], Tvalues: ["type", tvalues]}, name).outputs(2)
    end

    # All of a table's keys and values.
    def lookup_table_export_v2(table_handle, tkeys: nil, tvalues: nil, name: nil)
      Nodes.apply("LookupTableExportV2", [table_handle], "resource", {Tkeys: ["type", tkeys], Tvalues: ["type", tvalues]}, name).outputs(2)
    end

    # Another spelling of LookupTableFindV2.
    def lookup_table_find(table_handle, keys, default_value, name: nil)
      Nodes.apply("LookupTableFind", [table_handle, keys, default_value], "resource Tin Tout", {}, name).output
    end

    # The value of each key, or the default.
    def lookup_table_find_v2(table_handle, keys, default_value, name: nil)
      Nodes.apply("LookupTableFindV2", [table_handle, keys, default_value], "resource Tin Tout", {}, name).output
    end

    # Another spelling of LookupTableImportV2.
    def lookup_table_import(table_handle, keys, values, name: nil)
      Nodes.apply("LookupTableImport", [table_handle, keys, values], "resource Tin Tout", {}, name)
    end

    # Replaces a table's entries.
    def lookup_table_import_v2(table_handle, keys, values, name: nil)
      Nodes.apply("LookupTableImportV2", [table_handle, keys, values], "resource Tin Tout", {}, name)
    end

    # Another spelling of LookupTableInsertV2.
    def lookup_table_insert(table_handle, keys, values, name: nil)
      Nodes.apply("LookupTableInsert", [table_handle, keys, values], "resource Tin Tout", {}, name)
    end

    # Adds or replaces entries of a table.
    def lookup_table_insert_v2(table_handle, keys, values, name: nil)
      Nodes.apply("LookupTableInsertV2", [table_handle, keys, values], "resource Tin Tout", {}, name)
    end

    # Removes entries of a table.
    def lookup_table_remove_v2(table_handle, keys, name: nil)
      Nodes.apply("LookupTableRemoveV2", [table_handle, keys], "resource Tin", {}, name)
    end

    # Another spelling of LookupTableSizeV2.
    def lookup_table_size(table_handle, name: nil)
      Nodes.apply("LookupTableSize", [table_handle], "resource", {}, name).output
    end

    # How many entries a table has.
    def lookup_table_size_v2(table_handle, name: nil)
      Nodes.apply("LookupTableSizeV2", [table_handle], "resource", {}, name).output
    end

    # Marks the predicate of a loop.
    def loop_cond(input, name: nil)
      Nodes.apply("LoopCond", [input], "bool", {}, name).output
    end

    # How many elements of its sorted row are less than each value.
    def lower_bound(sorted_inputs, values, out_type: nil, name: nil)
      Nodes.apply("LowerBound", [sorted_inputs, values], "T T", {out_type: ["type", out_type]}, name).output
    end

    # The two triangles whose product has the rows `p` of each matrix. The lower one's ones are left out.
    def lu(input, output_idx_type: nil, name: nil)
      Nodes.apply("Lu", [input], "T", {output_idx_type: ["type", output_idx_type]}, name).outputs(2)
    end

    # Starts the iterator on a new pass over the dataset.
    def make_iterator(dataset, iterator, name: nil)
      Nodes.apply("MakeIterator", [dataset, iterator], "variant resource", {}, name)
    end

    # A dataset of batches of what `f` makes of each element.
    def map_and_batch_dataset(input_dataset, other_arguments, batch_size, num_parallel_calls, drop_remainder, f, output_types: nil, output_shapes: nil, preserve_cardinality: false, name: nil)
      Nodes.apply("MapAndBatchDataset", [input_dataset, other_arguments, batch_size, num_parallel_calls, drop_remainder], "variant *_ int64 int64 bool", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f], preserve_cardinality: ["bool", preserve_cardinality]}, name).output
    end

    # A dataset of what `f` makes of each element.
    def map_dataset(input_dataset, other_arguments, f, output_types: nil, output_shapes: nil, preserve_cardinality: false, name: nil)
      Nodes.apply("MapDataset", [input_dataset, other_arguments], "variant *_", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f], preserve_cardinality: ["bool", preserve_cardinality]}, name).output
    end

    # The product of two matrices.
    def mat_mul(a, b, transpose_a: false, transpose_b: false, name: nil)
      Nodes.apply("MatMul", [a, b], "T T", {transpose_a: ["bool", transpose_a], transpose_b: ["bool", transpose_b]}, name).output
    end

    # The sorted names that match the patterns, which may have `*`, `?` and `[...]`.
    def matching_files(pattern, name: nil)
      Nodes.apply("MatchingFiles", [pattern], "string", {}, name).output
    end

    # Zeroes all but some diagonals. A negative count keeps a whole triangle.
    def matrix_band_part(input, num_lower, num_upper, name: nil)
      Nodes.apply("MatrixBandPart", [input, num_lower, num_upper], "T Tindex Tindex", {}, name).output
    end

    # The determinant.
    def matrix_determinant(input, name: nil)
      Nodes.apply("MatrixDeterminant", [input], "T", {}, name).output
    end

    # Another spelling of MatrixDiagV3.
    def matrix_diag(diagonal, name: nil)
      Nodes.apply("MatrixDiag", [diagonal], "T", {}, name).output
    end

    # Another spelling of MatrixDiagPartV3.
    def matrix_diag_part(input, name: nil)
      Nodes.apply("MatrixDiagPart", [input], "T", {}, name).output
    end

    # Another spelling of MatrixDiagPartV3.
    def matrix_diag_part_v2(input, k, padding_value, name: nil)
      Nodes.apply("MatrixDiagPartV2", [input, k, padding_value], "T int32 T", {}, name).output
    end

    # Diagonals of matrices.
    def matrix_diag_part_v3(input, k, padding_value, align: "RIGHT_LEFT", name: nil)
      Nodes.apply("MatrixDiagPartV3", [input, k, padding_value], "T int32 T", {align: ["string", align]}, name).output
    end

    # Another spelling of MatrixDiagV3.
    def matrix_diag_v2(diagonal, k, num_rows, num_cols, padding_value, name: nil)
      Nodes.apply("MatrixDiagV2", [diagonal, k, num_rows, num_cols, padding_value], "T int32 int32 int32 T", {}, name).output
    end

    # Matrices with the given diagonals.
    def matrix_diag_v3(diagonal, k, num_rows, num_cols, padding_value, align: "RIGHT_LEFT", name: nil)
      Nodes.apply("MatrixDiagV3", [diagonal, k, num_rows, num_cols, padding_value], "T int32 int32 int32 T", {align: ["string", align]}, name).output
    end

    # The inverse, or with `adjoint` its transpose.
    def matrix_inverse(input, adjoint: false, name: nil)
      Nodes.apply("MatrixInverse", [input], "T", {adjoint: ["bool", adjoint]}, name).output
    end

    # Another spelling of MatrixSetDiagV3.
    def matrix_set_diag(input, diagonal, name: nil)
      Nodes.apply("MatrixSetDiag", [input, diagonal], "T T", {}, name).output
    end

    # Another spelling of MatrixSetDiagV3.
    def matrix_set_diag_v2(input, diagonal, k, name: nil)
      Nodes.apply("MatrixSetDiagV2", [input, diagonal, k], "T T int32", {}, name).output
    end

    # Matrices with some diagonals replaced.
    def matrix_set_diag_v3(input, diagonal, k, align: "RIGHT_LEFT", name: nil)
      Nodes.apply("MatrixSetDiagV3", [input, diagonal, k], "T T int32", {align: ["string", align]}, name).output
    end

    # The x for which matrix * x = rhs.
    def matrix_solve(matrix, rhs, adjoint: false, name: nil)
      Nodes.apply("MatrixSolve", [matrix, rhs], "T T", {adjoint: ["bool", adjoint]}, name).output
    end

    # MatrixSolve, reading only one triangle of the matrix.
    def matrix_triangular_solve(matrix, rhs, lower: true, adjoint: false, name: nil)
      Nodes.apply("MatrixTriangularSolve", [matrix, rhs], "T T", {lower: ["bool", lower], adjoint: ["bool", adjoint]}, name).output
    end

    # The maximum along some axes.
    def max(input, reduction_indices, keep_dims: false, name: nil)
      Nodes.apply("Max", [input, reduction_indices], "T Tidx", {keep_dims: ["bool", keep_dims]}, name).output
    end

    # The same dataset.
    def max_intra_op_parallelism_dataset(input_dataset, max_intra_op_parallelism, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("MaxIntraOpParallelismDataset", [input_dataset, max_intra_op_parallelism], "variant int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The maximum of each window.
    def max_pool(input, ksize, strides, padding, explicit_paddings: nil, data_format: "NHWC", name: nil)
      Nodes.apply("MaxPool", [input], "T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], explicit_paddings: ["list(int)", explicit_paddings], data_format: ["string", data_format]}, name).output
    end

    # The maximum of each window.
    def max_pool3d(input, ksize, strides, padding, data_format: "NDHWC", name: nil)
      Nodes.apply("MaxPool3D", [input], "T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], data_format: ["string", data_format]}, name).output
    end

    # The gradient of MaxPool3D, which goes to each window's first maximum.
    def max_pool3d_grad(orig_input, orig_output, grad, ksize, strides, padding, data_format: "NDHWC", name: nil)
      Nodes.apply("MaxPool3DGrad", [orig_input, orig_output, grad], "TInput TInput T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], data_format: ["string", data_format]}, name).output
    end

    # The gradient of MaxPool3DGrad.
    def max_pool3d_grad_grad(orig_input, orig_output, grad, ksize, strides, padding, data_format: "NDHWC", name: nil)
      Nodes.apply("MaxPool3DGradGrad", [orig_input, orig_output, grad], "T T T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], data_format: ["string", data_format]}, name).output
    end

    # The gradient of MaxPool, which goes to each window's first maximum.
    def max_pool_grad(orig_input, orig_output, grad, ksize, strides, padding, explicit_paddings: nil, data_format: "NHWC", name: nil)
      Nodes.apply("MaxPoolGrad", [orig_input, orig_output, grad], "T T T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], explicit_paddings: ["list(int)", explicit_paddings], data_format: ["string", data_format]}, name).output
    end

    # The gradient of MaxPoolGrad.
    def max_pool_grad_grad(orig_input, orig_output, grad, ksize, strides, padding, explicit_paddings: nil, data_format: "NHWC", name: nil)
      Nodes.apply("MaxPoolGradGrad", [orig_input, orig_output, grad], "T T T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], explicit_paddings: ["list(int)", explicit_paddings], data_format: ["string", data_format]}, name).output
    end

    # The gradient of MaxPoolGrad.
    def max_pool_grad_grad_v2(orig_input, orig_output, grad, ksize, strides, padding, data_format: "NHWC", name: nil)
      Nodes.apply("MaxPoolGradGradV2", [orig_input, orig_output, grad, ksize, strides], "T T T int32 int32", {padding: ["string", padding], data_format: ["string", data_format]}, name).output
    end

    # The gradient of MaxPool, which goes to each window's first maximum.
    def max_pool_grad_v2(orig_input, orig_output, grad, ksize, strides, padding, data_format: "NHWC", name: nil)
      Nodes.apply("MaxPoolGradV2", [orig_input, orig_output, grad, ksize, strides], "T T T int32 int32", {padding: ["string", padding], data_format: ["string", data_format]}, name).output
    end

    # The gradient of MaxPoolWithArgmax.
    def max_pool_grad_with_argmax(input, grad, argmax, ksize, strides, padding, include_batch_in_index: false, name: nil)
      Nodes.apply("MaxPoolGradWithArgmax", [input, grad, argmax], "T T Targmax", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], include_batch_in_index: ["bool", include_batch_in_index]}, name).output
    end

    # The maximum of each window.
    def max_pool_v2(input, ksize, strides, padding, data_format: "NHWC", name: nil)
      Nodes.apply("MaxPoolV2", [input, ksize, strides], "T int32 int32", {padding: ["string", padding], data_format: ["string", data_format]}, name).output
    end

    # MaxPool, and the flat position of each maximum.
    def max_pool_with_argmax(input, ksize, strides, padding, targmax: nil, include_batch_in_index: false, name: nil)
      Nodes.apply("MaxPoolWithArgmax", [input], "T", {ksize: ["list(int)", ksize], strides: ["list(int)", strides], padding: ["string", padding], Targmax: ["type", targmax], include_batch_in_index: ["bool", include_batch_in_index]}, name).outputs(2)
    end

    # The larger of x and y, or NaN if either is.
    def maximum(x, y, name: nil)
      Nodes.apply("Maximum", [x, y], "T T", {}, name).output
    end

    # The mean along some axes.
    def mean(input, reduction_indices, keep_dims: false, name: nil)
      Nodes.apply("Mean", [input, reduction_indices], "T Tidx", {keep_dims: ["bool", keep_dims]}, name).output
    end

    # The first input that is not dead, and its number.
    def merge(inputs, name: nil)
      Nodes.apply("Merge", [inputs], "*T", {}, name).outputs(2)
    end

    # One Summary with the values of all.
    def merge_summary(inputs, name: nil)
      Nodes.apply("MergeSummary", [inputs], "*string", {}, name).output
    end

    # Joins checkpoints into one that has a shard for each.
    def merge_v2_checkpoints(checkpoint_prefixes, destination_prefix, delete_old_dirs: true, allow_missing_files: false, name: nil)
      Nodes.apply("MergeV2Checkpoints", [checkpoint_prefixes, destination_prefix], "string string", {delete_old_dirs: ["bool", delete_old_dirs], allow_missing_files: ["bool", allow_missing_files]}, name)
    end

    # The mel-frequency cepstral coefficients of a squared spectrogram.
    def mfcc(spectrogram, sample_rate, upper_frequency_limit: 4000.0, lower_frequency_limit: 20.0, filterbank_channel_count: 40, dct_coefficient_count: 13, name: nil)
      Nodes.apply("Mfcc", [spectrogram, sample_rate], "float32 int32", {upper_frequency_limit: ["float", upper_frequency_limit], lower_frequency_limit: ["float", lower_frequency_limit], filterbank_channel_count: ["int", filterbank_channel_count], dct_coefficient_count: ["int", dct_coefficient_count]}, name).output
    end

    # The minimum along some axes.
    def min(input, reduction_indices, keep_dims: false, name: nil)
      Nodes.apply("Min", [input, reduction_indices], "T Tidx", {keep_dims: ["bool", keep_dims]}, name).output
    end

    # The smaller of x and y, or NaN if either is.
    def minimum(x, y, name: nil)
      Nodes.apply("Minimum", [x, y], "T T", {}, name).output
    end

    # Pads with the tensor's mirror image, which under REFLECT leaves out the edge.
    def mirror_pad(input, paddings, mode, name: nil)
      Nodes.apply("MirrorPad", [input, paddings], "T Tpaddings", {mode: ["string", mode]}, name).output
    end

    # The gradient of MirrorPad.
    def mirror_pad_grad(input, paddings, mode, name: nil)
      Nodes.apply("MirrorPadGrad", [input, paddings], "T Tpaddings", {mode: ["string", mode]}, name).output
    end

    # The remainder of TruncateDiv, which has the sign of x.
    def mod(x, y, name: nil)
      Nodes.apply("Mod", [x, y], "T T", {}, name).output
    end

    # The same dataset.
    def model_dataset(input_dataset, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("ModelDataset", [input_dataset], "variant", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # x * y
    def mul(x, y, name: nil)
      Nodes.apply("Mul", [x, y], "T T", {}, name).output
    end

    # x * y, or 0 where y is 0.
    def mul_no_nan(x, y, name: nil)
      Nodes.apply("MulNoNan", [x, y], "T T", {}, name).output
    end

    # For each row, classes drawn with the softmax of its logits.
    def multinomial(logits, num_samples, seed: 0, seed2: 0, output_dtype: nil, name: nil)
      Nodes.apply("Multinomial", [logits, num_samples], "T int32", {seed: ["int", seed], seed2: ["int", seed2], output_dtype: ["type", output_dtype]}, name).output
    end

    # The 32-bit MurmurHash3 of each element's bytes, with `salt` as its seed.
    def murmur_hash3(x, salt: 0, name: nil)
      Nodes.apply("MurmurHash3", [x], "T", {salt: ["int", salt]}, name).output
    end

    # Another spelling of MutableHashTableV2.
    def mutable_hash_table(key_dtype, value_dtype, container: "", shared_name: "", use_node_name_sharing: false, name: nil)
      Nodes.apply("MutableHashTable", [], "", {container: ["string", container], shared_name: ["string", shared_name], use_node_name_sharing: ["bool", use_node_name_sharing], key_dtype: ["type", key_dtype], value_dtype: ["type", value_dtype]}, name).output
    end

    # Another spelling of MutableHashTableOfTensorsV2.
    def mutable_hash_table_of_tensors(key_dtype, value_dtype, container: "", shared_name: "", use_node_name_sharing: false, value_shape: nil, name: nil)
      Nodes.apply("MutableHashTableOfTensors", [], "", {container: ["string", container], shared_name: ["string", shared_name], use_node_name_sharing: ["bool", use_node_name_sharing], key_dtype: ["type", key_dtype], value_dtype: ["type", value_dtype], value_shape: ["shape", value_shape]}, name).output
    end

    # A handle to a lookup table that can change, whose values have a shape.
    def mutable_hash_table_of_tensors_v2(key_dtype, value_dtype, container: "", shared_name: "", use_node_name_sharing: false, value_shape: nil, name: nil)
      Nodes.apply("MutableHashTableOfTensorsV2", [], "", {container: ["string", container], shared_name: ["string", shared_name], use_node_name_sharing: ["bool", use_node_name_sharing], key_dtype: ["type", key_dtype], value_dtype: ["type", value_dtype], value_shape: ["shape", value_shape]}, name).output
    end

    # A handle to a lookup table that can change.
    def mutable_hash_table_v2(key_dtype, value_dtype, container: "", shared_name: "", use_node_name_sharing: false, name: nil)
      Nodes.apply("MutableHashTableV2", [], "", {container: ["string", container], shared_name: ["string", shared_name], use_node_name_sharing: ["bool", use_node_name_sharing], key_dtype: ["type", key_dtype], value_dtype: ["type", value_dtype]}, name).output
    end

    # The quantile function of the standard normal distribution.
    def ndtri(x, name: nil)
      Nodes.apply("Ndtri", [x], "T", {}, name).output
    end

    # The `k` centres nearest to each point, and their squared distances.
    def nearest_neighbors(points, centers, k, name: nil)
      Nodes.apply("NearestNeighbors", [points, centers, k], "float32 float32 int64", {}, name).outputs(2)
    end

    # -x
    def neg(x, name: nil)
      Nodes.apply("Neg", [x], "T", {}, name).output
    end

    # Passes a value to a Merge in the loop's next iteration.
    def next_iteration(data, name: nil)
      Nodes.apply("NextIteration", [data], "T", {}, name).output
    end

    # Nothing. It groups the nodes that are its control inputs.
    def no_op(name: nil)
      Nodes.apply("NoOp", [], "", {}, name)
    end

    # The positions of the boxes that no better one overlaps too much, best first.
    def non_max_suppression(boxes, scores, max_output_size, iou_threshold: 0.5, name: nil)
      Nodes.apply("NonMaxSuppression", [boxes, scores, max_output_size], "float32 float32 int32", {iou_threshold: ["float", iou_threshold]}, name).output
    end

    # The image, class and position of each box that no better one of its class overlaps.
    def non_max_suppression_by_class(boxes, scores, max_output_size, iou_threshold, score_threshold, center_point_box: false, name: nil)
      Nodes.apply("NonMaxSuppressionByClass", [boxes, scores, max_output_size, iou_threshold, score_threshold], "float32 float32 int64 float32 float32", {center_point_box: ["bool", center_point_box]}, name).output
    end

    # The positions of the boxes that no better one overlaps too much, best first.
    def non_max_suppression_v2(boxes, scores, max_output_size, iou_threshold, name: nil)
      Nodes.apply("NonMaxSuppressionV2", [boxes, scores, max_output_size, iou_threshold], "T T int32 T_threshold", {}, name).output
    end

    # The positions of the boxes that no better one overlaps too much, best first.
    def non_max_suppression_v3(boxes, scores, max_output_size, iou_threshold, score_threshold, name: nil)
      Nodes.apply("NonMaxSuppressionV3", [boxes, scores, max_output_size, iou_threshold, score_threshold], "T T int32 T_threshold T_threshold", {}, name).output
    end

    # The positions of the boxes that no better one overlaps too much, best first.
    def non_max_suppression_v4(boxes, scores, max_output_size, iou_threshold, score_threshold, pad_to_max_output_size: false, name: nil)
      Nodes.apply("NonMaxSuppressionV4", [boxes, scores, max_output_size, iou_threshold, score_threshold], "T T int32 T_threshold T_threshold", {pad_to_max_output_size: ["bool", pad_to_max_output_size]}, name).outputs(2)
    end

    # The positions of the boxes that no better one overlaps too much, best first.
    def non_max_suppression_v5(boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma, pad_to_max_output_size: false, name: nil)
      Nodes.apply("NonMaxSuppressionV5", [boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma], "T T int32 T T T", {pad_to_max_output_size: ["bool", pad_to_max_output_size]}, name).outputs(3)
    end

    # The positions of the boxes that no better one overlaps too much, best first.
    def non_max_suppression_with_overlaps(overlaps, scores, max_output_size, overlap_threshold, score_threshold, name: nil)
      Nodes.apply("NonMaxSuppressionWithOverlaps", [overlaps, scores, max_output_size, overlap_threshold, score_threshold], "float32 float32 int32 float32 float32", {}, name).output
    end

    # The strings that are no stop words, in another case, or else one empty string.
    def normalize_strings(input, change_case: "none", stop_words: nil, case_sensitive: false, turkic: false, name: nil)
      Nodes.apply("NormalizeStrings", [input], "string", {change_case: ["string", change_case], stop_words: ["list(string)", stop_words], case_sensitive: ["bool", case_sensitive], turkic: ["bool", turkic]}, name).output
    end

    # x != y
    def not_equal(x, y, incompatible_shape_error: true, name: nil)
      Nodes.apply("NotEqual", [x, y], "T T", {incompatible_shape_error: ["bool", incompatible_shape_error]}, name).output
    end

    # The element that sorting would put at place `n` of the last axis.
    def nth_element(input, n, reverse: false, name: nil)
      Nodes.apply("NthElement", [input, n], "T int32", {reverse: ["bool", reverse]}, name).output
    end

    # on_value at each index along a new axis, and off_value elsewhere.
    def one_hot(indices, depth, on_value, off_value, axis: -1, name: nil)
      Nodes.apply("OneHot", [indices, depth, on_value, off_value], "TI int32 T T", {axis: ["int", axis]}, name).output
    end

    # An iterator of the session's, which makes one pass over the factory's dataset.
    def one_shot_iterator(dataset_factory, output_types: nil, output_shapes: nil, container: "", shared_name: "", name: nil)
      Nodes.apply("OneShotIterator", [], "", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], container: ["string", container], shared_name: ["string", shared_name], dataset_factory: ["func", dataset_factory]}, name).output
    end

    # Ones of the type and shape of x.
    def ones_like(x, name: nil)
      Nodes.apply("OnesLike", [x], "T", {}, name).output
    end

    # The same dataset.
    def optimize_dataset(input_dataset, optimizations, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("OptimizeDataset", [input_dataset, optimizations], "variant string", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The same dataset.
    def optimize_dataset_v2(input_dataset, optimizations_enabled, optimizations_disabled, optimizations_default, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("OptimizeDatasetV2", [input_dataset, optimizations_enabled, optimizations_disabled, optimizations_default], "variant string string string", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # An optional that holds its inputs.
    def optional_from_value(components, name: nil)
      Nodes.apply("OptionalFromValue", [components], "*_", {}, name).output
    end

    # What an optional holds.
    def optional_get_value(optional, output_types, output_shapes: nil, name: nil)
      Nodes.apply("OptionalGetValue", [optional], "variant", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).outputs(output_types.size)
    end

    # Whether an optional holds anything.
    def optional_has_value(optional, name: nil)
      Nodes.apply("OptionalHasValue", [optional], "variant", {}, name).output
    end

    # An optional with no value.
    def optional_none(name: nil)
      Nodes.apply("OptionalNone", [], "", {}, name).output
    end

    # The same dataset.
    def options_dataset(input_dataset, output_types: nil, output_shapes: nil, serialized_options: "", name: nil)
      Nodes.apply("OptionsDataset", [input_dataset], "variant", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], serialized_options: ["string", serialized_options]}, name).output
    end

    # Stacks tensors of one shape along a new axis.
    def pack(values, axis: 0, name: nil)
      Nodes.apply("Pack", [values], "*T", {axis: ["int", axis]}, name).output
    end

    # Adds paddings[i] zeros before and after dimension i.
    def pad(input, paddings, name: nil)
      Nodes.apply("Pad", [input, paddings], "T Tpaddings", {}, name).output
    end

    # Pad, with a value other than zero.
    def pad_v2(input, paddings, constant_values, name: nil)
      Nodes.apply("PadV2", [input, paddings, constant_values], "T Tpaddings T", {}, name).output
    end

    # A dataset of batches of padded elements. A size of -1 is the batch's greatest.
    def padded_batch_dataset(input_dataset, batch_size, padded_shapes, padding_values, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("PaddedBatchDataset", [input_dataset, batch_size, padded_shapes, padding_values], "variant int64 *int64 *_", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], N: ["int", padded_shapes.size], Toutput_types: ["list(type)", Array.new(padding_values.size)]}, name).output
    end

    # A dataset of batches of padded elements. A size of -1 is the batch's greatest.
    def padded_batch_dataset_v2(input_dataset, batch_size, padded_shapes, padding_values, drop_remainder, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("PaddedBatchDatasetV2", [input_dataset, batch_size, padded_shapes, padding_values, drop_remainder], "variant int64 *int64 *_ bool", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], N: ["int", padded_shapes.size], Toutput_types: ["list(type)", Array.new(padding_values.size)]}, name).output
    end

    # Each class's probability, from those that class i beats class j, for all i < j.
    def pairwise_coupling(pairs, classes, name: nil)
      Nodes.apply("PairwiseCoupling", [pairs], "float32", {classes: ["int", classes]}, name).output
    end

    # A dataset of batches of `batch_size` elements, of which the last may have fewer.
    def parallel_batch_dataset(input_dataset, batch_size, num_parallel_calls, drop_remainder, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("ParallelBatchDataset", [input_dataset, batch_size, num_parallel_calls, drop_remainder], "variant int64 int64 bool", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # Another spelling of ConcatV2.
    def parallel_concat(values, name: nil)
      Nodes.apply("ParallelConcat", [values], "*T", {}, name).output
    end

    # merged[indices[n][i]] = data[n][i], and zeros elsewhere.
    def parallel_dynamic_stitch(indices, data, name: nil)
      Nodes.apply("ParallelDynamicStitch", [indices, data], "*int32 *T", {}, name).output
    end

    # A dataset that takes turns among the datasets that `f` makes of the elements.
    def parallel_interleave_dataset(input_dataset, other_arguments, cycle_length, block_length, sloppy, buffer_output_elements, prefetch_input_elements, f, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("ParallelInterleaveDataset", [input_dataset, other_arguments, cycle_length, block_length, sloppy, buffer_output_elements, prefetch_input_elements], "variant *_ int64 int64 bool int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f]}, name).output
    end

    # A dataset that takes turns among the datasets that `f` makes of the elements.
    def parallel_interleave_dataset_v2(input_dataset, other_arguments, cycle_length, block_length, num_parallel_calls, f, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("ParallelInterleaveDatasetV2", [input_dataset, other_arguments, cycle_length, block_length, num_parallel_calls], "variant *_ int64 int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f]}, name).output
    end

    # A dataset that takes turns among the datasets that `f` makes of the elements.
    def parallel_interleave_dataset_v3(input_dataset, other_arguments, cycle_length, block_length, num_parallel_calls, f, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("ParallelInterleaveDatasetV3", [input_dataset, other_arguments, cycle_length, block_length, num_parallel_calls], "variant *_ int64 int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f]}, name).output
    end

    # A dataset that takes turns among the datasets that `f` makes of the elements.
    def parallel_interleave_dataset_v4(input_dataset, other_arguments, cycle_length, block_length, buffer_output_elements, prefetch_input_elements, num_parallel_calls, f, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("ParallelInterleaveDatasetV4", [input_dataset, other_arguments, cycle_length, block_length, buffer_output_elements, prefetch_input_elements, num_parallel_calls], "variant *_ int64 int64 int64 int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f]}, name).output
    end

    # A dataset of what `f` makes of each element.
    def parallel_map_dataset(input_dataset, other_arguments, num_parallel_calls, f, output_types: nil, output_shapes: nil, preserve_cardinality: false, name: nil)
      Nodes.apply("ParallelMapDataset", [input_dataset, other_arguments, num_parallel_calls], "variant *_ int32", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f], preserve_cardinality: ["bool", preserve_cardinality]}, name).output
    end

    # A dataset of what `f` makes of each element.
    def parallel_map_dataset_v2(input_dataset, other_arguments, num_parallel_calls, f, output_types: nil, output_shapes: nil, preserve_cardinality: false, name: nil)
      Nodes.apply("ParallelMapDatasetV2", [input_dataset, other_arguments, num_parallel_calls], "variant *_ int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f], preserve_cardinality: ["bool", preserve_cardinality]}, name).output
    end

    # Dense or sparse tensors from the features of serialized tf.Examples.
    def parse_example(serialized, names, sparse_keys, dense_keys, dense_defaults, sparse_types, dense_shapes, name: nil)
      Nodes.apply("ParseExample", [serialized, names, sparse_keys, dense_keys, dense_defaults], "string string *string *string *_", {sparse_types: ["list(type)", sparse_types], dense_shapes: ["list(shape)", dense_shapes], Nsparse: ["int", sparse_keys.size], Ndense: ["int", dense_keys.size], Tdense: ["list(type)", Array.new(dense_defaults.size)]}, name)
    end

    # A dataset of the features of serialized tf.Examples, in order of key.
    def parse_example_dataset(input_dataset, num_parallel_calls, dense_defaults, dense_shapes: nil, output_types: nil, output_shapes: nil, sparse_keys: nil, dense_keys: nil, ragged_keys: nil, sparse_types: nil, ragged_value_types: nil, ragged_split_types: nil, name: nil)
      Nodes.apply("ParseExampleDataset", [input_dataset, num_parallel_calls, dense_defaults], "variant int64 *_", {dense_shapes: ["list(shape)", dense_shapes], output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], sparse_keys: ["list(string)", sparse_keys], dense_keys: ["list(string)", dense_keys], ragged_keys: ["list(string)", ragged_keys], sparse_types: ["list(type)", sparse_types], ragged_value_types: ["list(type)", ragged_value_types], ragged_split_types: ["list(type)", ragged_split_types]}, name).output
    end

    # A dataset of the features of serialized tf.Examples, in order of key.
    def parse_example_dataset_v2(input_dataset, num_parallel_calls, dense_defaults, dense_shapes: nil, output_types: nil, output_shapes: nil, sparse_keys: nil, dense_keys: nil, ragged_keys: nil, sparse_types: nil, ragged_value_types: nil, ragged_split_types: nil, name: nil)
      Nodes.apply("ParseExampleDatasetV2", [input_dataset, num_parallel_calls, dense_defaults], "variant int64 *_", {dense_shapes: ["list(shape)", dense_shapes], output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], sparse_keys: ["list(string)", sparse_keys], dense_keys: ["list(string)", dense_keys], ragged_keys: ["list(string)", ragged_keys], sparse_types: ["list(type)", sparse_types], ragged_value_types: ["list(type)", ragged_value_types], ragged_split_types: ["list(type)", ragged_split_types]}, name).output
    end

    # Dense, sparse or ragged tensors from the features of serialized tf.Examples.
    def parse_example_v2(serialized, names, sparse_keys, dense_keys, ragged_keys, dense_defaults, sparse_types, dense_shapes, num_sparse, ragged_value_types, ragged_split_types, name: nil)
      Nodes.apply("ParseExampleV2", [serialized, names, sparse_keys, dense_keys, ragged_keys, dense_defaults], "string string string string string *_", {sparse_types: ["list(type)", sparse_types], dense_shapes: ["list(shape)", dense_shapes], num_sparse: ["int", num_sparse], ragged_value_types: ["list(type)", ragged_value_types], ragged_split_types: ["list(type)", ragged_split_types]}, name)
    end

    # Tensors from the context and the feature lists of serialized tf.SequenceExamples.
    def parse_sequence_example(serialized, debug_name, context_dense_defaults, feature_list_dense_missing_assumed_empty, context_sparse_keys, context_dense_keys, feature_list_sparse_keys, feature_list_dense_keys, ncontext_sparse: 0, nfeature_list_sparse: 0, nfeature_list_dense: 0, context_sparse_types: nil, feature_list_sparse_types: nil, feature_list_dense_types: nil, context_dense_shapes: nil, feature_list_dense_shapes: nil, name: nil)
      Nodes.apply("ParseSequenceExample", [serialized, debug_name, context_dense_defaults], "string string *_", {Ncontext_sparse: ["int", ncontext_sparse], Nfeature_list_sparse: ["int", nfeature_list_sparse], Nfeature_list_dense: ["int", nfeature_list_dense], context_sparse_types: ["list(type)", context_sparse_types], feature_list_sparse_types: ["list(type)", feature_list_sparse_types], feature_list_dense_types: ["list(type)", feature_list_dense_types], context_dense_shapes: ["list(shape)", context_dense_shapes], feature_list_dense_shapes: ["list(shape)", feature_list_dense_shapes], feature_list_dense_missing_assumed_empty: ["list(string)", feature_list_dense_missing_assumed_empty], context_sparse_keys: ["list(string)", context_sparse_keys], context_dense_keys: ["list(string)", context_dense_keys], feature_list_sparse_keys: ["list(string)", feature_list_sparse_keys], feature_list_dense_keys: ["list(string)", feature_list_dense_keys]}, name)
    end

    # Tensors from the context and the feature lists of serialized tf.SequenceExamples.
    def parse_sequence_example_v2(serialized, debug_name, context_sparse_keys, context_dense_keys, context_ragged_keys, feature_list_sparse_keys, feature_list_dense_keys, feature_list_ragged_keys, feature_list_dense_missing_assumed_empty, context_dense_defaults, ncontext_sparse: 0, nfeature_list_sparse: 0, nfeature_list_dense: 0, context_sparse_types: nil, feature_list_sparse_types: nil, feature_list_dense_types: nil, context_dense_shapes: nil, feature_list_dense_shapes: nil, context_ragged_value_types: nil, feature_list_ragged_value_types: nil, context_ragged_split_types: nil, feature_list_ragged_split_types: nil, name: nil)
      Nodes.apply("ParseSequenceExampleV2", [serialized, debug_name, context_sparse_keys, context_dense_keys, context_ragged_keys, feature_list_sparse_keys, feature_list_dense_keys, feature_list_ragged_keys, feature_list_dense_missing_assumed_empty, context_dense_defaults], "string string string string string string string string bool *_", {Ncontext_sparse: ["int", ncontext_sparse], Nfeature_list_sparse: ["int", nfeature_list_sparse], Nfeature_list_dense: ["int", nfeature_list_dense], context_sparse_types: ["list(type)", context_sparse_types], feature_list_sparse_types: ["list(type)", feature_list_sparse_types], feature_list_dense_types: ["list(type)", feature_list_dense_types], context_dense_shapes: ["list(shape)", context_dense_shapes], feature_list_dense_shapes: ["list(shape)", feature_list_dense_shapes], context_ragged_value_types: ["list(type)", context_ragged_value_types], feature_list_ragged_value_types: ["list(type)", feature_list_ragged_value_types], context_ragged_split_types: ["list(type)", context_ragged_split_types], feature_list_ragged_split_types: ["list(type)", feature_list_ragged_split_types]}, name)
    end

    # Dense or sparse tensors from the features of one serialized tf.Example.
    def parse_single_example(serialized, dense_defaults, sparse_types, dense_shapes, sparse_keys, dense_keys, num_sparse, name: nil)
      Nodes.apply("ParseSingleExample", [serialized, dense_defaults], "string *_", {sparse_types: ["list(type)", sparse_types], dense_shapes: ["list(shape)", dense_shapes], sparse_keys: ["list(string)", sparse_keys], dense_keys: ["list(string)", dense_keys], num_sparse: ["int", num_sparse]}, name)
    end

    # Tensors from the context and the feature lists of serialized tf.SequenceExamples.
    def parse_single_sequence_example(serialized, feature_list_dense_missing_assumed_empty, context_sparse_keys, context_dense_keys, feature_list_sparse_keys, feature_list_dense_keys, context_dense_defaults, debug_name, context_sparse_types: nil, feature_list_sparse_types: nil, feature_list_dense_types: nil, context_dense_shapes: nil, feature_list_dense_shapes: nil, name: nil)
      Nodes.apply("ParseSingleSequenceExample", [serialized, feature_list_dense_missing_assumed_empty, context_sparse_keys, context_dense_keys, feature_list_sparse_keys, feature_list_dense_keys, context_dense_defaults, debug_name], "string string *string *string *string *string *_ string", {context_sparse_types: ["list(type)", context_sparse_types], feature_list_sparse_types: ["list(type)", feature_list_sparse_types], feature_list_dense_types: ["list(type)", feature_list_dense_types], context_dense_shapes: ["list(shape)", context_dense_shapes], feature_list_dense_shapes: ["list(shape)", feature_list_dense_shapes], Ncontext_sparse: ["int", context_sparse_keys.size], Ncontext_dense: ["int", context_dense_keys.size], Nfeature_list_sparse: ["int", feature_list_sparse_keys.size], Nfeature_list_dense: ["int", feature_list_dense_keys.size], Tcontext_dense: ["list(type)", Array.new(context_dense_defaults.size)]}, name)
    end

    # The tensor in a serialized TensorProto.
    def parse_tensor(serialized, out_type, name: nil)
      Nodes.apply("ParseTensor", [serialized], "string", {out_type: ["type", out_type]}, name).output
    end

    # Calls the function `f`.
    def partitioned_call(args, tout, f, name: nil)
      Nodes.apply("PartitionedCall", [args], "*_", {Tout: ["list(type)", tout], f: ["func", f]}, name).outputs(tout.size)
    end

    # A tensor that each run which needs it must feed.
    def placeholder(dtype, shape: nil, name: nil)
      Nodes.apply("Placeholder", [], "", {dtype: ["type", dtype], shape: ["shape", shape]}, name).output
    end

    # Another spelling of Placeholder.
    def placeholder_v2(dtype, shape, name: nil)
      Nodes.apply("PlaceholderV2", [], "", {dtype: ["type", dtype], shape: ["shape", shape]}, name).output
    end

    # A placeholder that is `input` when it is not fed.
    def placeholder_with_default(input, shape: nil, name: nil)
      Nodes.apply("PlaceholderWithDefault", [input], "dtype", {shape: ["shape", shape]}, name).output
    end

    # Derivative number `a` of Digamma, or NaN below an `x` of -1000.
    def polygamma(a, x, name: nil)
      Nodes.apply("Polygamma", [a, x], "T T", {}, name).output
    end

    # How many bits are set.
    def population_count(x, name: nil)
      Nodes.apply("PopulationCount", [x], "T", {}, name).output
    end

    # x to the power y. An integer power must not be negative.
    def pow(x, y, name: nil)
      Nodes.apply("Pow", [x, y], "T T", {}, name).output
    end

    # The same dataset.
    def prefetch_dataset(input_dataset, buffer_size, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("PrefetchDataset", [input_dataset, buffer_size], "variant int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # Its input. Asking for its gradient is an error.
    def prevent_gradient(input, message: "", name: nil)
      Nodes.apply("PreventGradient", [input], "T", {message: ["string", message]}, name).output
    end

    # Its input, after showing the data on the server's standard error.
    def print(input, data, message: "", first_n: -1, summarize: 3, name: nil)
      Nodes.apply("Print", [input, data], "T *_", {message: ["string", message], first_n: ["int", first_n], summarize: ["int", summarize]}, name).output
    end

    # Shows a string on the server's standard error, whatever stream it names.
    def print_v2(input, name: nil)
      Nodes.apply("PrintV2", [input], "string", {}, name)
    end

    # The same dataset.
    def private_thread_pool_dataset(input_dataset, num_threads, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("PrivateThreadPoolDataset", [input_dataset, num_threads], "variant int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The product along some axes.
    def prod(input, reduction_indices, keep_dims: false, name: nil)
      Nodes.apply("Prod", [input, reduction_indices], "T Tidx", {keep_dims: ["bool", keep_dims]}, name).output
    end

    # Orthonormal columns and an upper triangle, whose product is the input.
    def qr(input, full_matrices: false, name: nil)
      Nodes.apply("Qr", [input], "T", {full_matrices: ["bool", full_matrices]}, name).outputs(2)
    end

    # The DFT of a real signal along the last axis, without the terms that mirror others.
    def rfft(input, fft_length, tcomplex: nil, name: nil)
      Nodes.apply("RFFT", [input, fft_length], "Treal int32", {Tcomplex: ["type", tcomplex]}, name).output
    end

    # The DFT of a real signal along the last 2 axes, without the terms that mirror others.
    def rfft2d(input, fft_length, tcomplex: nil, name: nil)
      Nodes.apply("RFFT2D", [input, fft_length], "Treal int32", {Tcomplex: ["type", tcomplex]}, name).output
    end

    # The DFT of a real signal along the last 3 axes, without the terms that mirror others.
    def rfft3d(input, fft_length, tcomplex: nil, name: nil)
      Nodes.apply("RFFT3D", [input, fft_length], "Treal int32", {Tcomplex: ["type", tcomplex]}, name).output
    end

    # Hue, saturation and value from red, green and blue.
    def rgb_to_hsv(images, name: nil)
      Nodes.apply("RGBToHSV", [images], "T", {}, name).output
    end

    # For each row, how often each value below `size` occurs, or the sum of its weights.
    def ragged_bincount(splits, values, size, weights, binary_output: false, name: nil)
      Nodes.apply("RaggedBincount", [splits, values, size, weights], "int64 Tidx Tidx T", {binary_output: ["bool", binary_output]}, name).output
    end

    # The crosses of each row's features, as a ragged tensor of strings or of hashes.
    def ragged_cross(ragged_values, ragged_row_splits, sparse_indices, sparse_values, sparse_shape, dense_inputs, hashed_output, hash_key, num_buckets, input_order, out_values_type, out_row_splits_type, name: nil)
      Nodes.apply("RaggedCross", [ragged_values, ragged_row_splits, sparse_indices, sparse_values, sparse_shape, dense_inputs], "*_ *_ *int64 *_ *int64 *_", {hashed_output: ["bool", hashed_output], hash_key: ["int", hash_key], num_buckets: ["int", num_buckets], input_order: ["string", input_order], out_values_type: ["type", out_values_type], out_row_splits_type: ["type", out_row_splits_type], ragged_values_types: ["list(type)", Array.new(ragged_values.size)], ragged_splits_types: ["list(type)", Array.new(ragged_row_splits.size)], Nsparse: ["int", sparse_shape.size], sparse_values_types: ["list(type)", Array.new(sparse_values.size)], dense_types: ["list(type)", Array.new(dense_inputs.size)]}, name).outputs(2)
    end

    # Gives each empty row the default as its first value.
    def ragged_fill_empty_rows(value_rowids, values, nrows, default_value, name: nil)
      Nodes.apply("RaggedFillEmptyRows", [value_rowids, values, nrows, default_value], "int64 T int64 T", {}, name).outputs(4)
    end

    # The gradient of RaggedFillEmptyRows.
    def ragged_fill_empty_rows_grad(reverse_index_map, grad_values, name: nil)
      Nodes.apply("RaggedFillEmptyRowsGrad", [reverse_index_map, grad_values], "int64 T", {}, name).outputs(2)
    end

    # Picks rows of a ragged tensor.
    def ragged_gather(params_nested_splits, params_dense_values, indices, output_ragged_rank, name: nil)
      Nodes.apply("RaggedGather", [params_nested_splits, params_dense_values, indices], "*Tsplits Tvalues Tindices", {OUTPUT_RAGGED_RANK: ["int", output_ragged_rank]}, name)
    end

    # A ragged tensor with a range of numbers in each row.
    def ragged_range(starts, limits, deltas, tsplits: nil, name: nil)
      Nodes.apply("RaggedRange", [starts, limits, deltas], "T T T", {Tsplits: ["type", tsplits]}, name).outputs(2)
    end

    # The ragged tensor in a variant, or the one whose rows are a vector of them.
    def ragged_tensor_from_variant(encoded_ragged, input_ragged_rank, output_ragged_rank, tvalues, tsplits: nil, name: nil)
      Nodes.apply("RaggedTensorFromVariant", [encoded_ragged], "variant", {input_ragged_rank: ["int", input_ragged_rank], output_ragged_rank: ["int", output_ragged_rank], Tvalues: ["type", tvalues], Tsplits: ["type", tsplits]}, name)
    end

    # A ragged tensor as a sparse one.
    def ragged_tensor_to_sparse(rt_nested_splits, rt_dense_values, name: nil)
      Nodes.apply("RaggedTensorToSparse", [rt_nested_splits, rt_dense_values], "*Tsplits T", {}, name).outputs(3)
    end

    # A ragged tensor, padded with the default or cut to `shape`. A size of -1 fits the longest row.
    def ragged_tensor_to_tensor(shape, values, default_value, row_partition_tensors, row_partition_types, name: nil)
      Nodes.apply("RaggedTensorToTensor", [shape, values, default_value, row_partition_tensors], "Tshape T T *Tindex", {row_partition_types: ["list(string)", row_partition_types]}, name).output
    end

    # A ragged tensor as one variant, or with `batched_input` as one for each row.
    def ragged_tensor_to_variant(rt_nested_splits, rt_dense_values, batched_input, name: nil)
      Nodes.apply("RaggedTensorToVariant", [rt_nested_splits, rt_dense_values], "*Tsplits Tvalues", {batched_input: ["bool", batched_input]}, name).output
    end

    # The gradient of the values of RaggedTensorToVariant.
    def ragged_tensor_to_variant_gradient(encoded_ragged_grad, row_splits, dense_values_shape, tvalues, name: nil)
      Nodes.apply("RaggedTensorToVariantGradient", [encoded_ragged_grad, row_splits, dense_values_shape], "variant Tsplits int32", {Tvalues: ["type", tvalues]}, name).output
    end

    # An endless dataset of random numbers of 32 bits, as int64.
    def random_dataset(seed, seed2, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("RandomDataset", [seed, seed2], "int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # An endless dataset of random numbers of 32 bits, as int64.
    def random_dataset_v2(seed, seed2, seed_generator, output_types: nil, output_shapes: nil, rerandomize_each_iteration: false, name: nil)
      Nodes.apply("RandomDatasetV2", [seed, seed2, seed_generator], "int64 int64 resource", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], rerandomize_each_iteration: ["bool", rerandomize_each_iteration]}, name).output
    end

    # Samples of the gamma distribution for each `alpha`, whose axes follow `shape`.
    def random_gamma(shape, alpha, seed: 0, seed2: 0, name: nil)
      Nodes.apply("RandomGamma", [shape, alpha], "S T", {seed: ["int", seed], seed2: ["int", seed2]}, name).output
    end

    # The derivative of a sample of the gamma distribution by its shape.
    def random_gamma_grad(alpha, sample, name: nil)
      Nodes.apply("RandomGammaGrad", [alpha, sample], "T T", {}, name).output
    end

    # Samples of the Poisson distribution for each `rate`, whose axes follow `shape`.
    def random_poisson(shape, rate, seed: 0, seed2: 0, name: nil)
      Nodes.apply("RandomPoisson", [shape, rate], "S dtype", {seed: ["int", seed], seed2: ["int", seed2]}, name).output
    end

    # Samples of the Poisson distribution for each `rate`, whose axes follow `shape`.
    def random_poisson_v2(shape, rate, seed: 0, seed2: 0, dtype: nil, name: nil)
      Nodes.apply("RandomPoissonV2", [shape, rate], "S R", {seed: ["int", seed], seed2: ["int", seed2], dtype: ["type", dtype]}, name).output
    end

    # The rows in random order.
    def random_shuffle(value, seed: 0, seed2: 0, name: nil)
      Nodes.apply("RandomShuffle", [value], "T", {seed: ["int", seed], seed2: ["int", seed2]}, name).output
    end

    # Normal, with mean 0 and deviation 1.
    def random_standard_normal(shape, dtype, seed: 0, seed2: 0, name: nil)
      Nodes.apply("RandomStandardNormal", [shape], "T", {seed: ["int", seed], seed2: ["int", seed2], dtype: ["type", dtype]}, name).output
    end

    # Uniform in [0, 1).
    def random_uniform(shape, dtype, seed: 0, seed2: 0, name: nil)
      Nodes.apply("RandomUniform", [shape], "T", {seed: ["int", seed], seed2: ["int", seed2], dtype: ["type", dtype]}, name).output
    end

    # Uniform integers in [minval, maxval).
    def random_uniform_int(shape, minval, maxval, seed: 0, seed2: 0, name: nil)
      Nodes.apply("RandomUniformInt", [shape, minval, maxval], "T Tout Tout", {seed: ["int", seed], seed2: ["int", seed2]}, name).output
    end

    # start, start + delta, and so on, short of the limit.
    def range(start, limit, delta, name: nil)
      Nodes.apply("Range", [start, limit, delta], "Tidx Tidx Tidx", {}, name).output
    end

    # A dataset of the numbers from `start` up to `stop`.
    def range_dataset(start, stop, step, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("RangeDataset", [start, stop, step], "int64 int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The number of dimensions.
    def rank(input, name: nil)
      Nodes.apply("Rank", [input], "T", {}, name).output
    end

    # The bytes of a file.
    def read_file(filename, name: nil)
      Nodes.apply("ReadFile", [filename], "string", {}, name).output
    end

    # The variable's value.
    def read_variable_op(resource, dtype: nil, name: nil)
      Nodes.apply("ReadVariableOp", [resource], "resource", {dtype: ["type", dtype]}, name).output
    end

    # The real part.
    def real(input, tout: nil, name: nil)
      Nodes.apply("Real", [input], "T", {Tout: ["type", tout]}, name).output
    end

    # x / y. Integers round toward zero.
    def real_div(x, y, name: nil)
      Nodes.apply("RealDiv", [x, y], "T T", {}, name).output
    end

    # 1 / x
    def reciprocal(x, name: nil)
      Nodes.apply("Reciprocal", [x], "T", {}, name).output
    end

    # The gradient of Reciprocal, from its result.
    def reciprocal_grad(y, dy, name: nil)
      Nodes.apply("ReciprocalGrad", [y, dy], "T T", {}, name).output
    end

    # The state after `f` has updated it with each element.
    def reduce_dataset(input_dataset, initial_state, other_arguments, output_types, f, output_shapes: nil, name: nil)
      Nodes.apply("ReduceDataset", [input_dataset, initial_state, other_arguments], "variant *_ *_", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f], Tstate: ["list(type)", Array.new(initial_state.size)], Targuments: ["list(type)", Array.new(other_arguments.size)]}, name).outputs(output_types.size)
    end

    # Joins strings along some axes.
    def reduce_join(inputs, reduction_indices, keep_dims: false, separator: "", name: nil)
      Nodes.apply("ReduceJoin", [inputs, reduction_indices], "string int32", {keep_dims: ["bool", keep_dims], separator: ["string", separator]}, name).output
    end

    # Passes a value into a loop: to its first iteration, or with `is_constant` to all.
    def ref_enter(data, frame_name, is_constant: false, parallel_iterations: 10, name: nil)
      Nodes.apply("RefEnter", [data], "T", {frame_name: ["string", frame_name], is_constant: ["bool", is_constant], parallel_iterations: ["int", parallel_iterations]}, name).output
    end

    # Passes a value out of a loop.
    def ref_exit(data, name: nil)
      Nodes.apply("RefExit", [data], "T", {}, name).output
    end

    # The same reference.
    def ref_identity(input, name: nil)
      Nodes.apply("RefIdentity", [input], "T", {}, name).output
    end

    # The first input that is not dead, and its number.
    def ref_merge(inputs, name: nil)
      Nodes.apply("RefMerge", [inputs], "*T", {}, name).outputs(2)
    end

    # Passes a value to a Merge in the loop's next iteration.
    def ref_next_iteration(data, name: nil)
      Nodes.apply("RefNextIteration", [data], "T", {}, name).output
    end

    # Sends the data to one output. The other is dead.
    def ref_switch(data, pred, name: nil)
      Nodes.apply("RefSwitch", [data, pred], "T bool", {}, name).outputs(2)
    end

    # Whether an RE2 pattern matches all of each string.
    def regex_full_match(input, pattern, name: nil)
      Nodes.apply("RegexFullMatch", [input, pattern], "string string", {}, name).output
    end

    # Replaces the matches of an RE2 pattern. \1 to \9 stand for its groups.
    def regex_replace(input, pattern, rewrite, replace_global: true, name: nil)
      Nodes.apply("RegexReplace", [input, pattern, rewrite], "string string string", {replace_global: ["bool", replace_global]}, name).output
    end

    # max(features, 0)
    def relu(features, name: nil)
      Nodes.apply("Relu", [features], "T", {}, name).output
    end

    # min(max(features, 0), 6)
    def relu6(features, name: nil)
      Nodes.apply("Relu6", [features], "T", {}, name).output
    end

    # The gradient of Relu6.
    def relu6_grad(gradients, outputs, name: nil)
      Nodes.apply("Relu6Grad", [gradients, outputs], "T T", {}, name).output
    end

    # The gradient of Relu.
    def relu_grad(gradients, outputs, name: nil)
      Nodes.apply("ReluGrad", [gradients, outputs], "T T", {}, name).output
    end

    # A dataset of `count` passes over another, or of no end of them if that is negative.
    def repeat_dataset(input_dataset, count, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("RepeatDataset", [input_dataset, count], "variant int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # Resizes any axes by `scales` or to `sizes`, whichever is not empty, as ONNX does.
    def resample(input, roi, scales, sizes, axes: nil, mode: "nearest", coordinate_transformation_mode: "half_pixel", nearest_mode: "round_prefer_floor", keep_aspect_ratio_policy: "stretch", antialias: false, exclude_outside: false, cubic_coeff_a: -0.75, extrapolation_value: 0.0, name: nil)
      Nodes.apply("Resample", [input, roi, scales, sizes], "T Treal Treal int64", {axes: ["list(int)", axes], mode: ["string", mode], coordinate_transformation_mode: ["string", coordinate_transformation_mode], nearest_mode: ["string", nearest_mode], keep_aspect_ratio_policy: ["string", keep_aspect_ratio_policy], antialias: ["bool", antialias], exclude_outside: ["bool", exclude_outside], cubic_coeff_a: ["float", cubic_coeff_a], extrapolation_value: ["float", extrapolation_value]}, name).output
    end

    # The gradient of Resample.
    def resample_grad(input, roi, scales, sizes, grad, axes: nil, mode: "nearest", coordinate_transformation_mode: "half_pixel", nearest_mode: "round_prefer_floor", keep_aspect_ratio_policy: "stretch", antialias: false, exclude_outside: false, cubic_coeff_a: -0.75, extrapolation_value: 0.0, name: nil)
      Nodes.apply("ResampleGrad", [input, roi, scales, sizes, grad], "T Treal Treal int64 T", {axes: ["list(int)", axes], mode: ["string", mode], coordinate_transformation_mode: ["string", coordinate_transformation_mode], nearest_mode: ["string", nearest_mode], keep_aspect_ratio_policy: ["string", keep_aspect_ratio_policy], antialias: ["bool", antialias], exclude_outside: ["bool", exclude_outside], cubic_coeff_a: ["float", cubic_coeff_a], extrapolation_value: ["float", extrapolation_value]}, name).output
    end

    # The same elements under a new shape, of which one size may be -1.
    def reshape(tensor, shape, name: nil)
      Nodes.apply("Reshape", [tensor, shape], "T Tshape", {}, name).output
    end

    # Resizes images to the mean of the area that each pixel covers.
    def resize_area(images, size, align_corners: false, name: nil)
      Nodes.apply("ResizeArea", [images, size], "T int32", {align_corners: ["bool", align_corners]}, name).output
    end

    # The gradient of ResizeArea.
    def resize_area_grad(grads, original_image, align_corners: false, name: nil)
      Nodes.apply("ResizeAreaGrad", [grads, original_image], "float32 T", {align_corners: ["bool", align_corners]}, name).output
    end

    # Resizes images by cubic interpolation.
    def resize_bicubic(images, size, align_corners: false, half_pixel_centers: false, name: nil)
      Nodes.apply("ResizeBicubic", [images, size], "T int32", {align_corners: ["bool", align_corners], half_pixel_centers: ["bool", half_pixel_centers]}, name).output
    end

    # The gradient of ResizeBicubic.
    def resize_bicubic_grad(grads, original_image, align_corners: false, half_pixel_centers: false, name: nil)
      Nodes.apply("ResizeBicubicGrad", [grads, original_image], "float32 T", {align_corners: ["bool", align_corners], half_pixel_centers: ["bool", half_pixel_centers]}, name).output
    end

    # Resizes images by linear interpolation.
    def resize_bilinear(images, size, align_corners: false, half_pixel_centers: false, name: nil)
      Nodes.apply("ResizeBilinear", [images, size], "T int32", {align_corners: ["bool", align_corners], half_pixel_centers: ["bool", half_pixel_centers]}, name).output
    end

    # The gradient of ResizeBilinear.
    def resize_bilinear_grad(grads, original_image, align_corners: false, half_pixel_centers: false, name: nil)
      Nodes.apply("ResizeBilinearGrad", [grads, original_image], "float32 T", {align_corners: ["bool", align_corners], half_pixel_centers: ["bool", half_pixel_centers]}, name).output
    end

    # Resizes images by repeating or dropping pixels.
    def resize_nearest_neighbor(images, size, align_corners: false, half_pixel_centers: false, name: nil)
      Nodes.apply("ResizeNearestNeighbor", [images, size], "T int32", {align_corners: ["bool", align_corners], half_pixel_centers: ["bool", half_pixel_centers]}, name).output
    end

    # The gradient of ResizeNearestNeighbor.
    def resize_nearest_neighbor_grad(grads, size, align_corners: false, half_pixel_centers: false, name: nil)
      Nodes.apply("ResizeNearestNeighborGrad", [grads, size], "T int32", {align_corners: ["bool", align_corners], half_pixel_centers: ["bool", half_pixel_centers]}, name).output
    end

    # One step of AdaMax.
    def resource_apply_ada_max(var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad, use_locking: false, name: nil)
      Nodes.apply("ResourceApplyAdaMax", [var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad], "resource resource resource T T T T T T", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of Adadelta.
    def resource_apply_adadelta(var, accum, accum_update, lr, rho, epsilon, grad, use_locking: false, name: nil)
      Nodes.apply("ResourceApplyAdadelta", [var, accum, accum_update, lr, rho, epsilon, grad], "resource resource resource T T T T", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of Adagrad.
    def resource_apply_adagrad(var, accum, lr, grad, use_locking: false, update_slots: true, name: nil)
      Nodes.apply("ResourceApplyAdagrad", [var, accum, lr, grad], "resource resource T T", {use_locking: ["bool", use_locking], update_slots: ["bool", update_slots]}, name)
    end

    # One step of Adagrad with dual averaging.
    def resource_apply_adagrad_da(var, gradient_accumulator, gradient_squared_accumulator, grad, lr, l1, l2, global_step, use_locking: false, name: nil)
      Nodes.apply("ResourceApplyAdagradDA", [var, gradient_accumulator, gradient_squared_accumulator, grad, lr, l1, l2, global_step], "resource resource resource T T T T int64", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of Adagrad, with an epsilon.
    def resource_apply_adagrad_v2(var, accum, lr, epsilon, grad, use_locking: false, update_slots: true, name: nil)
      Nodes.apply("ResourceApplyAdagradV2", [var, accum, lr, epsilon, grad], "resource resource T T T", {use_locking: ["bool", use_locking], update_slots: ["bool", update_slots]}, name)
    end

    # One step of Adam. The powers are the betas raised to the step's number.
    def resource_apply_adam(var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad, use_locking: false, use_nesterov: false, name: nil)
      Nodes.apply("ResourceApplyAdam", [var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad], "resource resource resource T T T T T T T", {use_locking: ["bool", use_locking], use_nesterov: ["bool", use_nesterov]}, name)
    end

    # One step of Adam, by the largest v so far.
    def resource_apply_adam_with_amsgrad(var, m, v, vhat, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad, use_locking: false, name: nil)
      Nodes.apply("ResourceApplyAdamWithAmsgrad", [var, m, v, vhat, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad], "resource resource resource resource T T T T T T T", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of RMSProp, by the gradient's variance.
    def resource_apply_centered_rms_prop(var, mg, ms, mom, lr, rho, momentum, epsilon, grad, use_locking: false, name: nil)
      Nodes.apply("ResourceApplyCenteredRMSProp", [var, mg, ms, mom, lr, rho, momentum, epsilon, grad], "resource resource resource resource T T T T T", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of follow-the-regularized-leader.
    def resource_apply_ftrl(var, accum, linear, grad, lr, l1, l2, lr_power, use_locking: false, multiply_linear_by_lr: false, name: nil)
      Nodes.apply("ResourceApplyFtrl", [var, accum, linear, grad, lr, l1, l2, lr_power], "resource resource resource T T T T T", {use_locking: ["bool", use_locking], multiply_linear_by_lr: ["bool", multiply_linear_by_lr]}, name)
    end

    # One step of Ftrl, with an L2 penalty in the loss.
    def resource_apply_ftrl_v2(var, accum, linear, grad, lr, l1, l2, l2_shrinkage, lr_power, use_locking: false, multiply_linear_by_lr: false, name: nil)
      Nodes.apply("ResourceApplyFtrlV2", [var, accum, linear, grad, lr, l1, l2, l2_shrinkage, lr_power], "resource resource resource T T T T T T", {use_locking: ["bool", use_locking], multiply_linear_by_lr: ["bool", multiply_linear_by_lr]}, name)
    end

    # var -= alpha * delta
    def resource_apply_gradient_descent(var, alpha, delta, use_locking: false, name: nil)
      Nodes.apply("ResourceApplyGradientDescent", [var, alpha, delta], "resource T T", {use_locking: ["bool", use_locking]}, name)
    end

    # One step with momentum, which includes the rate.
    def resource_apply_keras_momentum(var, accum, lr, grad, momentum, use_locking: false, use_nesterov: false, name: nil)
      Nodes.apply("ResourceApplyKerasMomentum", [var, accum, lr, grad, momentum], "resource resource T T T", {use_locking: ["bool", use_locking], use_nesterov: ["bool", use_nesterov]}, name)
    end

    # One step of gradient descent with momentum.
    def resource_apply_momentum(var, accum, lr, grad, momentum, use_locking: false, use_nesterov: false, name: nil)
      Nodes.apply("ResourceApplyMomentum", [var, accum, lr, grad, momentum], "resource resource T T T", {use_locking: ["bool", use_locking], use_nesterov: ["bool", use_nesterov]}, name)
    end

    # One step of Adagrad with L1 and L2 shrinkage.
    def resource_apply_proximal_adagrad(var, accum, lr, l1, l2, grad, use_locking: false, name: nil)
      Nodes.apply("ResourceApplyProximalAdagrad", [var, accum, lr, l1, l2, grad], "resource resource T T T T", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of gradient descent with L1 and L2 shrinkage.
    def resource_apply_proximal_gradient_descent(var, alpha, l1, l2, grad, use_locking: false, name: nil)
      Nodes.apply("ResourceApplyProximalGradientDescent", [var, alpha, l1, l2, grad], "resource T T T T", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of RMSProp.
    def resource_apply_rms_prop(var, ms, mom, lr, rho, momentum, epsilon, grad, use_locking: false, name: nil)
      Nodes.apply("ResourceApplyRMSProp", [var, ms, mom, lr, rho, momentum, epsilon, grad], "resource resource resource T T T T T", {use_locking: ["bool", use_locking]}, name)
    end

    # The variable's value, before adding 1 to it. OUT_OF_RANGE once it reaches `limit`.
    def resource_count_up_to(resource, limit, t: nil, name: nil)
      Nodes.apply("ResourceCountUpTo", [resource], "resource", {limit: ["int", limit], T: ["type", t]}, name).output
    end

    # The variable's rows at the indices.
    def resource_gather(resource, indices, batch_dims: 0, dtype: nil, validate_indices: true, name: nil)
      Nodes.apply("ResourceGather", [resource, indices], "resource Tindices", {batch_dims: ["int", batch_dims], dtype: ["type", dtype], validate_indices: ["bool", validate_indices]}, name).output
    end

    # The slices at the coordinates in the last dimension of the indices.
    def resource_gather_nd(resource, indices, bad_indices_policy: "", dtype: nil, name: nil)
      Nodes.apply("ResourceGatherNd", [resource, indices], "resource Tindices", {bad_indices_policy: ["string", bad_indices_policy], dtype: ["type", dtype]}, name).output
    end

    # variable[indices] += updates
    def resource_scatter_add(resource, indices, updates, name: nil)
      Nodes.apply("ResourceScatterAdd", [resource, indices, updates], "resource Tindices dtype", {}, name)
    end

    # variable[indices] /= updates
    def resource_scatter_div(resource, indices, updates, name: nil)
      Nodes.apply("ResourceScatterDiv", [resource, indices, updates], "resource Tindices dtype", {}, name)
    end

    # variable[indices] raised to the updates.
    def resource_scatter_max(resource, indices, updates, name: nil)
      Nodes.apply("ResourceScatterMax", [resource, indices, updates], "resource Tindices dtype", {}, name)
    end

    # variable[indices] lowered to the updates.
    def resource_scatter_min(resource, indices, updates, name: nil)
      Nodes.apply("ResourceScatterMin", [resource, indices, updates], "resource Tindices dtype", {}, name)
    end

    # variable[indices] *= updates
    def resource_scatter_mul(resource, indices, updates, name: nil)
      Nodes.apply("ResourceScatterMul", [resource, indices, updates], "resource Tindices dtype", {}, name)
    end

    # variable[coordinates] += updates
    def resource_scatter_nd_add(ref, indices, updates, bad_indices_policy: "", use_locking: false, name: nil)
      Nodes.apply("ResourceScatterNdAdd", [ref, indices, updates], "resource Tindices T", {bad_indices_policy: ["string", bad_indices_policy], use_locking: ["bool", use_locking]}, name)
    end

    # variable[coordinates] raised to the updates.
    def resource_scatter_nd_max(ref, indices, updates, bad_indices_policy: "", use_locking: false, name: nil)
      Nodes.apply("ResourceScatterNdMax", [ref, indices, updates], "resource Tindices T", {bad_indices_policy: ["string", bad_indices_policy], use_locking: ["bool", use_locking]}, name)
    end

    # variable[coordinates] lowered to the updates.
    def resource_scatter_nd_min(ref, indices, updates, bad_indices_policy: "", use_locking: false, name: nil)
      Nodes.apply("ResourceScatterNdMin", [ref, indices, updates], "resource Tindices T", {bad_indices_policy: ["string", bad_indices_policy], use_locking: ["bool", use_locking]}, name)
    end

    # variable[coordinates] -= updates
    def resource_scatter_nd_sub(ref, indices, updates, bad_indices_policy: "", use_locking: false, name: nil)
      Nodes.apply("ResourceScatterNdSub", [ref, indices, updates], "resource Tindices T", {bad_indices_policy: ["string", bad_indices_policy], use_locking: ["bool", use_locking]}, name)
    end

    # variable[coordinates] = updates
    def resource_scatter_nd_update(ref, indices, updates, bad_indices_policy: "", use_locking: false, name: nil)
      Nodes.apply("ResourceScatterNdUpdate", [ref, indices, updates], "resource Tindices T", {bad_indices_policy: ["string", bad_indices_policy], use_locking: ["bool", use_locking]}, name)
    end

    # variable[indices] -= updates
    def resource_scatter_sub(resource, indices, updates, name: nil)
      Nodes.apply("ResourceScatterSub", [resource, indices, updates], "resource Tindices dtype", {}, name)
    end

    # variable[indices] = updates
    def resource_scatter_update(resource, indices, updates, name: nil)
      Nodes.apply("ResourceScatterUpdate", [resource, indices, updates], "resource Tindices dtype", {}, name)
    end

    # One step of Adadelta. Only for the listed rows.
    def resource_sparse_apply_adadelta(var, accum, accum_update, lr, rho, epsilon, grad, indices, use_locking: false, name: nil)
      Nodes.apply("ResourceSparseApplyAdadelta", [var, accum, accum_update, lr, rho, epsilon, grad, indices], "resource resource resource T T T T Tindices", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of Adagrad. Only for the listed rows.
    def resource_sparse_apply_adagrad(var, accum, lr, grad, indices, use_locking: false, update_slots: true, name: nil)
      Nodes.apply("ResourceSparseApplyAdagrad", [var, accum, lr, grad, indices], "resource resource T T Tindices", {use_locking: ["bool", use_locking], update_slots: ["bool", update_slots]}, name)
    end

    # One step of Adagrad with dual averaging. Only for the listed rows.
    def resource_sparse_apply_adagrad_da(var, gradient_accumulator, gradient_squared_accumulator, grad, indices, lr, l1, l2, global_step, use_locking: false, name: nil)
      Nodes.apply("ResourceSparseApplyAdagradDA", [var, gradient_accumulator, gradient_squared_accumulator, grad, indices, lr, l1, l2, global_step], "resource resource resource T Tindices T T T int64", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of Adagrad, with an epsilon. Only for the listed rows.
    def resource_sparse_apply_adagrad_v2(var, accum, lr, epsilon, grad, indices, use_locking: false, update_slots: true, name: nil)
      Nodes.apply("ResourceSparseApplyAdagradV2", [var, accum, lr, epsilon, grad, indices], "resource resource T T T Tindices", {use_locking: ["bool", use_locking], update_slots: ["bool", update_slots]}, name)
    end

    # One step of RMSProp, by the gradient's variance. Only for the listed rows.
    def resource_sparse_apply_centered_rms_prop(var, mg, ms, mom, lr, rho, momentum, epsilon, grad, indices, use_locking: false, name: nil)
      Nodes.apply("ResourceSparseApplyCenteredRMSProp", [var, mg, ms, mom, lr, rho, momentum, epsilon, grad, indices], "resource resource resource resource T T T T T Tindices", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of follow-the-regularized-leader. Only for the listed rows.
    def resource_sparse_apply_ftrl(var, accum, linear, grad, indices, lr, l1, l2, lr_power, use_locking: false, multiply_linear_by_lr: false, name: nil)
      Nodes.apply("ResourceSparseApplyFtrl", [var, accum, linear, grad, indices, lr, l1, l2, lr_power], "resource resource resource T Tindices T T T T", {use_locking: ["bool", use_locking], multiply_linear_by_lr: ["bool", multiply_linear_by_lr]}, name)
    end

    # One step of Ftrl, with an L2 penalty in the loss. Only for the listed rows.
    def resource_sparse_apply_ftrl_v2(var, accum, linear, grad, indices, lr, l1, l2, l2_shrinkage, lr_power, use_locking: false, multiply_linear_by_lr: false, name: nil)
      Nodes.apply("ResourceSparseApplyFtrlV2", [var, accum, linear, grad, indices, lr, l1, l2, l2_shrinkage, lr_power], "resource resource resource T Tindices T T T T T", {use_locking: ["bool", use_locking], multiply_linear_by_lr: ["bool", multiply_linear_by_lr]}, name)
    end

    # One step with momentum, which includes the rate. Only for the listed rows.
    def resource_sparse_apply_keras_momentum(var, accum, lr, grad, indices, momentum, use_locking: false, use_nesterov: false, name: nil)
      Nodes.apply("ResourceSparseApplyKerasMomentum", [var, accum, lr, grad, indices, momentum], "resource resource T T Tindices T", {use_locking: ["bool", use_locking], use_nesterov: ["bool", use_nesterov]}, name)
    end

    # One step of gradient descent with momentum. Only for the listed rows.
    def resource_sparse_apply_momentum(var, accum, lr, grad, indices, momentum, use_locking: false, use_nesterov: false, name: nil)
      Nodes.apply("ResourceSparseApplyMomentum", [var, accum, lr, grad, indices, momentum], "resource resource T T Tindices T", {use_locking: ["bool", use_locking], use_nesterov: ["bool", use_nesterov]}, name)
    end

    # One step of Adagrad with L1 and L2 shrinkage. Only for the listed rows.
    def resource_sparse_apply_proximal_adagrad(var, accum, lr, l1, l2, grad, indices, use_locking: false, name: nil)
      Nodes.apply("ResourceSparseApplyProximalAdagrad", [var, accum, lr, l1, l2, grad, indices], "resource resource T T T T Tindices", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of gradient descent with L1 and L2 shrinkage. Only for the listed rows.
    def resource_sparse_apply_proximal_gradient_descent(var, alpha, l1, l2, grad, indices, use_locking: false, name: nil)
      Nodes.apply("ResourceSparseApplyProximalGradientDescent", [var, alpha, l1, l2, grad, indices], "resource T T T T Tindices", {use_locking: ["bool", use_locking]}, name)
    end

    # One step of RMSProp. Only for the listed rows.
    def resource_sparse_apply_rms_prop(var, ms, mom, lr, rho, momentum, epsilon, grad, indices, use_locking: false, name: nil)
      Nodes.apply("ResourceSparseApplyRMSProp", [var, ms, mom, lr, rho, momentum, epsilon, grad, indices], "resource resource resource T T T T T Tindices", {use_locking: ["bool", use_locking]}, name)
    end

    # Replaces a strided slice of a variable.
    def resource_strided_slice_assign(ref, begin_, end_, strides, value, begin_mask: 0, end_mask: 0, ellipsis_mask: 0, new_axis_mask: 0, shrink_axis_mask: 0, name: nil)
      Nodes.apply("ResourceStridedSliceAssign", [ref, begin_, end_, strides, value], "resource Index Index Index T", {begin_mask: ["int", begin_mask], end_mask: ["int", end_mask], ellipsis_mask: ["int", ellipsis_mask], new_axis_mask: ["int", new_axis_mask], shrink_axis_mask: ["int", shrink_axis_mask]}, name)
    end

    # Tensors, or slices of them, from a checkpoint.
    def restore_v2(prefix, tensor_names, shape_and_slices, dtypes, name: nil)
      Nodes.apply("RestoreV2", [prefix, tensor_names, shape_and_slices], "string string string", {dtypes: ["list(type)", dtypes]}, name).outputs(dtypes.size)
    end

    # Another spelling of ReverseV2.
    def reverse(tensor, dims, name: nil)
      Nodes.apply("Reverse", [tensor, dims], "T bool", {}, name).output
    end

    # Reverses the first seq_lengths[i] steps of sequence i.
    def reverse_sequence(input, seq_lengths, seq_dim, batch_dim: 0, name: nil)
      Nodes.apply("ReverseSequence", [input, seq_lengths], "T Tlen", {seq_dim: ["int", seq_dim], batch_dim: ["int", batch_dim]}, name).output
    end

    # Reverses the listed axes.
    def reverse_v2(tensor, axis, name: nil)
      Nodes.apply("ReverseV2", [tensor, axis], "T Tidx", {}, name).output
    end

    # The same dataset.
    def rewrite_dataset(input_dataset, rewrite_name, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("RewriteDataset", [input_dataset, rewrite_name], "variant string", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # x >> y, with y clamped to the width of the type.
    def right_shift(x, y, name: nil)
      Nodes.apply("RightShift", [x, y], "T T", {}, name).output
    end

    # The nearest integer; halves go to the even one.
    def rint(x, name: nil)
      Nodes.apply("Rint", [x], "T", {}, name).output
    end

    # A generator's state, before it is advanced past `delta` numbers.
    def rng_read_and_skip(resource, alg, delta, name: nil)
      Nodes.apply("RngReadAndSkip", [resource, alg, delta], "resource int32 uint64", {}, name).output
    end

    # Pools the bins of boxes [x1, y1, x2, y2], as ONNX's RoiAlign and MaxRoiPool do.
    def roi_pool(image, boxes, box_indices, bins, method: "mean", spatial_scale: 1.0, sampling_ratio: 0, half_pixel: false, name: nil)
      Nodes.apply("RoiPool", [image, boxes, box_indices], "T T Tindices", {bins: ["list(int)", bins], method: ["string", method], spatial_scale: ["float", spatial_scale], sampling_ratio: ["int", sampling_ratio], half_pixel: ["bool", half_pixel]}, name).output
    end

    # The gradient of RoiPool for its image.
    def roi_pool_grad(image, boxes, box_indices, grad, bins, method: "mean", spatial_scale: 1.0, sampling_ratio: 0, half_pixel: false, name: nil)
      Nodes.apply("RoiPoolGrad", [image, boxes, box_indices, grad], "T T Tindices T", {bins: ["list(int)", bins], method: ["string", method], spatial_scale: ["float", spatial_scale], sampling_ratio: ["int", sampling_ratio], half_pixel: ["bool", half_pixel]}, name).output
    end

    # The gradient of RoiPoolGrad.
    def roi_pool_grad_grad(image, boxes, box_indices, grad, bins, method: "mean", spatial_scale: 1.0, sampling_ratio: 0, half_pixel: false, name: nil)
      Nodes.apply("RoiPoolGradGrad", [image, boxes, box_indices, grad], "T T Tindices T", {bins: ["list(int)", bins], method: ["string", method], spatial_scale: ["float", spatial_scale], sampling_ratio: ["int", sampling_ratio], half_pixel: ["bool", half_pixel]}, name).output
    end

    # Shifts elements along axes, and wraps them round.
    def roll(input, shift, axis, name: nil)
      Nodes.apply("Roll", [input, shift, axis], "T Tshift Taxis", {}, name).output
    end

    # The nearest integer; halves go to the even one.
    def round(x, name: nil)
      Nodes.apply("Round", [x], "T", {}, name).output
    end

    # 1 / sqrt(x)
    def rsqrt(x, name: nil)
      Nodes.apply("Rsqrt", [x], "T", {}, name).output
    end

    # The gradient of Rsqrt, from its result.
    def rsqrt_grad(y, dy, name: nil)
      Nodes.apply("RsqrtGrad", [y, dy], "T T", {}, name).output
    end

    # Writes tensors, or slices of them, as a checkpoint.
    def save_v2(prefix, tensor_names, shape_and_slices, tensors, name: nil)
      Nodes.apply("SaveV2", [prefix, tensor_names, shape_and_slices, tensors], "string string string *_", {}, name)
    end

    # A Summary of numbers.
    def scalar_summary(tags, values, name: nil)
      Nodes.apply("ScalarSummary", [tags, values], "string T", {}, name).output
    end

    # Scales and moves images, with a filter that is widened against aliasing.
    def scale_and_translate(images, size, scale, translation, antialias: true, kernel_type: "lanczos3", name: nil)
      Nodes.apply("ScaleAndTranslate", [images, size, scale, translation], "T int32 float32 float32", {antialias: ["bool", antialias], kernel_type: ["string", kernel_type]}, name).output
    end

    # The gradient of ScaleAndTranslate.
    def scale_and_translate_grad(grads, original_image, scale, translation, antialias: true, kernel_type: "lanczos3", name: nil)
      Nodes.apply("ScaleAndTranslateGrad", [grads, original_image, scale, translation], "float32 T float32 float32", {antialias: ["bool", antialias], kernel_type: ["string", kernel_type]}, name).output
    end

    # A dataset of what `f` makes of each element and of a state, which it also updates.
    def scan_dataset(input_dataset, initial_state, other_arguments, f, output_types: nil, output_shapes: nil, preserve_cardinality: false, name: nil)
      Nodes.apply("ScanDataset", [input_dataset, initial_state, other_arguments], "variant *_ *_", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], f: ["func", f], preserve_cardinality: ["bool", preserve_cardinality], Tstate: ["list(type)", Array.new(initial_state.size)], Targuments: ["list(type)", Array.new(other_arguments.size)]}, name).output
    end

    # variable[indices] += updates
    def scatter_add(ref, indices, updates, use_locking: false, name: nil)
      Nodes.apply("ScatterAdd", [ref, indices, updates], "T Tindices T", {use_locking: ["bool", use_locking]}, name).output
    end

    # variable[indices] /= updates
    def scatter_div(ref, indices, updates, use_locking: false, name: nil)
      Nodes.apply("ScatterDiv", [ref, indices, updates], "T Tindices T", {use_locking: ["bool", use_locking]}, name).output
    end

    # variable[indices] raised to the updates.
    def scatter_max(ref, indices, updates, use_locking: false, name: nil)
      Nodes.apply("ScatterMax", [ref, indices, updates], "T Tindices T", {use_locking: ["bool", use_locking]}, name).output
    end

    # variable[indices] lowered to the updates.
    def scatter_min(ref, indices, updates, use_locking: false, name: nil)
      Nodes.apply("ScatterMin", [ref, indices, updates], "T Tindices T", {use_locking: ["bool", use_locking]}, name).output
    end

    # variable[indices] *= updates
    def scatter_mul(ref, indices, updates, use_locking: false, name: nil)
      Nodes.apply("ScatterMul", [ref, indices, updates], "T Tindices T", {use_locking: ["bool", use_locking]}, name).output
    end

    # Zeros, with the updates added at the coordinates.
    def scatter_nd(indices, updates, shape, bad_indices_policy: "", name: nil)
      Nodes.apply("ScatterNd", [indices, updates, shape], "Tindices T Tindices", {bad_indices_policy: ["string", bad_indices_policy]}, name).output
    end

    # variable[coordinates] += updates
    def scatter_nd_add(ref, indices, updates, bad_indices_policy: "", use_locking: false, name: nil)
      Nodes.apply("ScatterNdAdd", [ref, indices, updates], "T Tindices T", {bad_indices_policy: ["string", bad_indices_policy], use_locking: ["bool", use_locking]}, name).output
    end

    # variable[coordinates] raised to the updates.
    def scatter_nd_max(ref, indices, updates, bad_indices_policy: "", use_locking: false, name: nil)
      Nodes.apply("ScatterNdMax", [ref, indices, updates], "T Tindices T", {bad_indices_policy: ["string", bad_indices_policy], use_locking: ["bool", use_locking]}, name).output
    end

    # variable[coordinates] lowered to the updates.
    def scatter_nd_min(ref, indices, updates, bad_indices_policy: "", use_locking: false, name: nil)
      Nodes.apply("ScatterNdMin", [ref, indices, updates], "T Tindices T", {bad_indices_policy: ["string", bad_indices_policy], use_locking: ["bool", use_locking]}, name).output
    end

    # variable[coordinates] -= updates
    def scatter_nd_sub(ref, indices, updates, bad_indices_policy: "", use_locking: false, name: nil)
      Nodes.apply("ScatterNdSub", [ref, indices, updates], "T Tindices T", {bad_indices_policy: ["string", bad_indices_policy], use_locking: ["bool", use_locking]}, name).output
    end

    # variable[coordinates] = updates
    def scatter_nd_update(ref, indices, updates, bad_indices_policy: "", use_locking: false, name: nil)
      Nodes.apply("ScatterNdUpdate", [ref, indices, updates], "T Tindices T", {bad_indices_policy: ["string", bad_indices_policy], use_locking: ["bool", use_locking]}, name).output
    end

    # variable[indices] -= updates
    def scatter_sub(ref, indices, updates, use_locking: false, name: nil)
      Nodes.apply("ScatterSub", [ref, indices, updates], "T Tindices T", {use_locking: ["bool", use_locking]}, name).output
    end

    # variable[indices] = updates
    def scatter_update(ref, indices, updates, use_locking: false, name: nil)
      Nodes.apply("ScatterUpdate", [ref, indices, updates], "T Tindices T", {use_locking: ["bool", use_locking]}, name).output
    end

    # The maximum of the rows with each of some sorted ids.
    def segment_max(data, segment_ids, name: nil)
      Nodes.apply("SegmentMax", [data, segment_ids], "T Tindices", {}, name).output
    end

    # Another spelling of UnsortedSegmentMax.
    def segment_max_v2(data, segment_ids, num_segments, name: nil)
      Nodes.apply("SegmentMaxV2", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name).output
    end

    # The mean of the rows with each of some sorted ids.
    def segment_mean(data, segment_ids, name: nil)
      Nodes.apply("SegmentMean", [data, segment_ids], "T Tindices", {}, name).output
    end

    # The minimum of the rows with each of some sorted ids.
    def segment_min(data, segment_ids, name: nil)
      Nodes.apply("SegmentMin", [data, segment_ids], "T Tindices", {}, name).output
    end

    # Another spelling of UnsortedSegmentMin.
    def segment_min_v2(data, segment_ids, num_segments, name: nil)
      Nodes.apply("SegmentMinV2", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name).output
    end

    # The product of the rows with each of some sorted ids.
    def segment_prod(data, segment_ids, name: nil)
      Nodes.apply("SegmentProd", [data, segment_ids], "T Tindices", {}, name).output
    end

    # Another spelling of UnsortedSegmentProd.
    def segment_prod_v2(data, segment_ids, num_segments, name: nil)
      Nodes.apply("SegmentProdV2", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name).output
    end

    # The sum of the rows with each of some sorted ids.
    def segment_sum(data, segment_ids, name: nil)
      Nodes.apply("SegmentSum", [data, segment_ids], "T Tindices", {}, name).output
    end

    # Another spelling of UnsortedSegmentSum.
    def segment_sum_v2(data, segment_ids, num_segments, name: nil)
      Nodes.apply("SegmentSumV2", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name).output
    end

    # t where the condition holds, and e elsewhere. A vector condition picks rows.
    def select(condition, t, e, name: nil)
      Nodes.apply("Select", [condition, t, e], "bool T T", {}, name).output
    end

    # t where the condition holds, and e elsewhere. All three broadcast together.
    def select_v2(condition, t, e, name: nil)
      Nodes.apply("SelectV2", [condition, t, e], "bool T T", {}, name).output
    end

    # The eigenvalues of symmetric matrices, least first, and their vectors. It reads the lower triangle.
    def self_adjoint_eig_v2(input, compute_v: true, name: nil)
      Nodes.apply("SelfAdjointEigV2", [input], "T", {compute_v: ["bool", compute_v]}, name).outputs(2)
    end

    # Elu, scaled so that layers keep their mean and variance.
    def selu(features, name: nil)
      Nodes.apply("Selu", [features], "T", {}, name).output
    end

    # The gradient of Selu.
    def selu_grad(gradients, outputs, name: nil)
      Nodes.apply("SeluGrad", [gradients, outputs], "T T", {}, name).output
    end

    # The rows of a sparse tensor as a vector of variants.
    def serialize_many_sparse(sparse_indices, sparse_values, sparse_shape, out_type, name: nil)
      Nodes.apply("SerializeManySparse", [sparse_indices, sparse_values, sparse_shape], "int64 T int64", {out_type: ["type", out_type]}, name).output
    end

    # A sparse tensor as a variant.
    def serialize_sparse(sparse_indices, sparse_values, sparse_shape, out_type, name: nil)
      Nodes.apply("SerializeSparse", [sparse_indices, sparse_values, sparse_shape], "int64 T int64", {out_type: ["type", out_type]}, name).output
    end

    # A tensor as a serialized TensorProto.
    def serialize_tensor(tensor, name: nil)
      Nodes.apply("SerializeTensor", [tensor], "T", {}, name).output
    end

    # How many distinct values a sparse tensor has along its last axis.
    def set_size(set_indices, set_values, set_shape, validate_indices: true, name: nil)
      Nodes.apply("SetSize", [set_indices, set_values, set_shape], "int64 T int64", {validate_indices: ["bool", validate_indices]}, name).output
    end

    # The size of each dimension.
    def shape(input, out_type: nil, name: nil)
      Nodes.apply("Shape", [input], "T", {out_type: ["type", out_type]}, name).output
    end

    # The shape of each input.
    def shape_n(input, out_type: nil, name: nil)
      Nodes.apply("ShapeN", [input], "*T", {out_type: ["type", out_type]}, name).outputs(input.size)
    end

    # A dataset of one element in each `num_shards`, from number `index` on.
    def shard_dataset(input_dataset, num_shards, index, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("ShardDataset", [input_dataset, num_shards, index], "variant int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # BASENAME-00001-of-00004
    def sharded_filename(basename, shard, num_shards, name: nil)
      Nodes.apply("ShardedFilename", [basename, shard, num_shards], "string int32 int32", {}, name).output
    end

    # A dataset of `count` shuffled passes over another.
    def shuffle_and_repeat_dataset(input_dataset, buffer_size, seed, seed2, count, output_types: nil, output_shapes: nil, reshuffle_each_iteration: true, name: nil)
      Nodes.apply("ShuffleAndRepeatDataset", [input_dataset, buffer_size, seed, seed2, count], "variant int64 int64 int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], reshuffle_each_iteration: ["bool", reshuffle_each_iteration]}, name).output
    end

    # A dataset of `count` shuffled passes over another.
    def shuffle_and_repeat_dataset_v2(input_dataset, buffer_size, seed, seed2, count, seed_generator, output_types: nil, output_shapes: nil, reshuffle_each_iteration: true, name: nil)
      Nodes.apply("ShuffleAndRepeatDatasetV2", [input_dataset, buffer_size, seed, seed2, count, seed_generator], "variant int64 int64 int64 int64 resource", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], reshuffle_each_iteration: ["bool", reshuffle_each_iteration]}, name).output
    end

    # A dataset that draws each element at random from a buffer of the next ones.
    def shuffle_dataset(input_dataset, buffer_size, seed, seed2, output_types: nil, output_shapes: nil, reshuffle_each_iteration: true, name: nil)
      Nodes.apply("ShuffleDataset", [input_dataset, buffer_size, seed, seed2], "variant int64 int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], reshuffle_each_iteration: ["bool", reshuffle_each_iteration]}, name).output
    end

    # A dataset that draws each element at random from a buffer of the next ones.
    def shuffle_dataset_v3(input_dataset, buffer_size, seed, seed2, seed_generator, output_types: nil, output_shapes: nil, reshuffle_each_iteration: true, name: nil)
      Nodes.apply("ShuffleDatasetV3", [input_dataset, buffer_size, seed, seed2, seed_generator], "variant int64 int64 int64 resource", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], reshuffle_each_iteration: ["bool", reshuffle_each_iteration]}, name).output
    end

    # 1 / (1 + exp(-x))
    def sigmoid(x, name: nil)
      Nodes.apply("Sigmoid", [x], "T", {}, name).output
    end

    # Each element's cross-entropy against a probability.
    def sigmoid_cross_entropy_with_logits(logits, labels, name: nil)
      Nodes.apply("SigmoidCrossEntropyWithLogits", [logits, labels], "T T", {}, name).output
    end

    # The gradient of Sigmoid, from its result.
    def sigmoid_grad(y, dy, name: nil)
      Nodes.apply("SigmoidGrad", [y, dy], "T T", {}, name).output
    end

    # x / |x|, or 0.
    def sign(x, name: nil)
      Nodes.apply("Sign", [x], "T", {}, name).output
    end

    # The sine.
    def sin(x, name: nil)
      Nodes.apply("Sin", [x], "T", {}, name).output
    end

    # The hyperbolic sine.
    def sinh(x, name: nil)
      Nodes.apply("Sinh", [x], "T", {}, name).output
    end

    # The number of elements.
    def size(input, out_type: nil, name: nil)
      Nodes.apply("Size", [input], "T", {out_type: ["type", out_type]}, name).output
    end

    # A dataset without the first `count` elements, or with none if that is negative.
    def skip_dataset(input_dataset, count, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("SkipDataset", [input_dataset, count], "variant int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # A block of a tensor. A size of -1 goes to the end.
    def slice(input, begin_, size, name: nil)
      Nodes.apply("Slice", [input, begin_, size], "T Index Index", {}, name).output
    end

    # The value that its input has now.
    def snapshot(input, name: nil)
      Nodes.apply("Snapshot", [input], "T", {}, name).output
    end

    # exp(logits), scaled to sum to 1 along the last axis.
    def softmax(logits, name: nil)
      Nodes.apply("Softmax", [logits], "T", {}, name).output
    end

    # Each row's cross-entropy against probabilities that sum to 1, and its gradient.
    def softmax_cross_entropy_with_logits(features, labels, name: nil)
      Nodes.apply("SoftmaxCrossEntropyWithLogits", [features, labels], "T T", {}, name).outputs(2)
    end

    # log(1 + exp(features))
    def softplus(features, name: nil)
      Nodes.apply("Softplus", [features], "T", {}, name).output
    end

    # The gradient of Softplus.
    def softplus_grad(gradients, features, name: nil)
      Nodes.apply("SoftplusGrad", [gradients, features], "T T", {}, name).output
    end

    # features / (1 + abs(features))
    def softsign(features, name: nil)
      Nodes.apply("Softsign", [features], "T", {}, name).output
    end

    # The gradient of Softsign.
    def softsign_grad(gradients, features, name: nil)
      Nodes.apply("SoftsignGrad", [gradients, features], "T T", {}, name).output
    end

    # Another spelling of SpaceToBatchND.
    def space_to_batch(input, paddings, block_size, name: nil)
      Nodes.apply("SpaceToBatch", [input, paddings], "T Tpaddings", {block_size: ["int", block_size]}, name).output
    end

    # Pads, and moves each position within a block into the batch.
    def space_to_batch_nd(input, block_shape, paddings, name: nil)
      Nodes.apply("SpaceToBatchND", [input, block_shape, paddings], "T Tblock_shape Tpaddings", {}, name).output
    end

    # Moves each square block of an image into the channels.
    def space_to_depth(input, block_size, data_format: "NHWC", name: nil)
      Nodes.apply("SpaceToDepth", [input], "T", {block_size: ["int", block_size], data_format: ["string", data_format]}, name).output
    end

    # The sum of two sparse tensors, without sums whose magnitude is below `thresh`.
    def sparse_add(a_indices, a_values, a_shape, b_indices, b_values, b_shape, thresh, name: nil)
      Nodes.apply("SparseAdd", [a_indices, a_values, a_shape, b_indices, b_values, b_shape, thresh], "int64 T int64 int64 T int64 Treal", {}, name).outputs(3)
    end

    # The gradient of SparseAdd.
    def sparse_add_grad(backprop_val_grad, a_indices, b_indices, sum_indices, name: nil)
      Nodes.apply("SparseAddGrad", [backprop_val_grad, a_indices, b_indices, sum_indices], "T int64 int64 int64", {}, name).outputs(2)
    end

    # One step of Adadelta. Only for the listed rows.
    def sparse_apply_adadelta(var, accum, accum_update, lr, rho, epsilon, grad, indices, use_locking: false, name: nil)
      Nodes.apply("SparseApplyAdadelta", [var, accum, accum_update, lr, rho, epsilon, grad, indices], "T T T T T T T Tindices", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of Adagrad. Only for the listed rows.
    def sparse_apply_adagrad(var, accum, lr, grad, indices, use_locking: false, update_slots: true, name: nil)
      Nodes.apply("SparseApplyAdagrad", [var, accum, lr, grad, indices], "T T T T Tindices", {use_locking: ["bool", use_locking], update_slots: ["bool", update_slots]}, name).output
    end

    # One step of Adagrad with dual averaging. Only for the listed rows.
    def sparse_apply_adagrad_da(var, gradient_accumulator, gradient_squared_accumulator, grad, indices, lr, l1, l2, global_step, use_locking: false, name: nil)
      Nodes.apply("SparseApplyAdagradDA", [var, gradient_accumulator, gradient_squared_accumulator, grad, indices, lr, l1, l2, global_step], "T T T T Tindices T T T int64", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of Adagrad, with an epsilon. Only for the listed rows.
    def sparse_apply_adagrad_v2(var, accum, lr, epsilon, grad, indices, use_locking: false, update_slots: true, name: nil)
      Nodes.apply("SparseApplyAdagradV2", [var, accum, lr, epsilon, grad, indices], "T T T T T Tindices", {use_locking: ["bool", use_locking], update_slots: ["bool", update_slots]}, name).output
    end

    # One step of RMSProp, by the gradient's variance. Only for the listed rows.
    def sparse_apply_centered_rms_prop(var, mg, ms, mom, lr, rho, momentum, epsilon, grad, indices, use_locking: false, name: nil)
      Nodes.apply("SparseApplyCenteredRMSProp", [var, mg, ms, mom, lr, rho, momentum, epsilon, grad, indices], "T T T T T T T T T Tindices", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of follow-the-regularized-leader. Only for the listed rows.
    def sparse_apply_ftrl(var, accum, linear, grad, indices, lr, l1, l2, lr_power, use_locking: false, multiply_linear_by_lr: false, name: nil)
      Nodes.apply("SparseApplyFtrl", [var, accum, linear, grad, indices, lr, l1, l2, lr_power], "T T T T Tindices T T T T", {use_locking: ["bool", use_locking], multiply_linear_by_lr: ["bool", multiply_linear_by_lr]}, name).output
    end

    # One step of Ftrl, with an L2 penalty in the loss. Only for the listed rows.
    def sparse_apply_ftrl_v2(var, accum, linear, grad, indices, lr, l1, l2, l2_shrinkage, lr_power, use_locking: false, multiply_linear_by_lr: false, name: nil)
      Nodes.apply("SparseApplyFtrlV2", [var, accum, linear, grad, indices, lr, l1, l2, l2_shrinkage, lr_power], "T T T T Tindices T T T T T", {use_locking: ["bool", use_locking], multiply_linear_by_lr: ["bool", multiply_linear_by_lr]}, name).output
    end

    # One step of gradient descent with momentum. Only for the listed rows.
    def sparse_apply_momentum(var, accum, lr, grad, indices, momentum, use_locking: false, use_nesterov: false, name: nil)
      Nodes.apply("SparseApplyMomentum", [var, accum, lr, grad, indices, momentum], "T T T T Tindices T", {use_locking: ["bool", use_locking], use_nesterov: ["bool", use_nesterov]}, name).output
    end

    # One step of Adagrad with L1 and L2 shrinkage. Only for the listed rows.
    def sparse_apply_proximal_adagrad(var, accum, lr, l1, l2, grad, indices, use_locking: false, name: nil)
      Nodes.apply("SparseApplyProximalAdagrad", [var, accum, lr, l1, l2, grad, indices], "T T T T T T Tindices", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of gradient descent with L1 and L2 shrinkage. Only for the listed rows.
    def sparse_apply_proximal_gradient_descent(var, alpha, l1, l2, grad, indices, use_locking: false, name: nil)
      Nodes.apply("SparseApplyProximalGradientDescent", [var, alpha, l1, l2, grad, indices], "T T T T T Tindices", {use_locking: ["bool", use_locking]}, name).output
    end

    # One step of RMSProp. Only for the listed rows.
    def sparse_apply_rms_prop(var, ms, mom, lr, rho, momentum, epsilon, grad, indices, use_locking: false, name: nil)
      Nodes.apply("SparseApplyRMSProp", [var, ms, mom, lr, rho, momentum, epsilon, grad, indices], "T T T T T T T T Tindices", {use_locking: ["bool", use_locking]}, name).output
    end

    # For each row, how often each value below `size` occurs, or the sum of its weights.
    def sparse_bincount(indices, values, dense_shape, size, weights, binary_output: false, name: nil)
      Nodes.apply("SparseBincount", [indices, values, dense_shape, size, weights], "int64 Tidx int64 Tidx T", {binary_output: ["bool", binary_output]}, name).output
    end

    # Joins sparse tensors along an axis.
    def sparse_concat(indices, values, shapes, concat_dim, name: nil)
      Nodes.apply("SparseConcat", [indices, values, shapes], "*int64 *T *int64", {concat_dim: ["int", concat_dim]}, name).outputs(3)
    end

    # The crosses of each row's features, as strings or as hashes.
    def sparse_cross(indices, values, shapes, dense_inputs, hashed_output, hash_key, num_buckets, out_type, name: nil)
      Nodes.apply("SparseCross", [indices, values, shapes, dense_inputs], "*int64 *_ *int64 *_", {hashed_output: ["bool", hashed_output], hash_key: ["int", hash_key], num_buckets: ["int", num_buckets], out_type: ["type", out_type], N: ["int", shapes.size], sparse_types: ["list(type)", Array.new(values.size)], dense_types: ["list(type)", Array.new(dense_inputs.size)]}, name).outputs(3)
    end

    # The hashed crosses of each row's features.
    def sparse_cross_hashed(indices, values, shapes, dense_inputs, num_buckets, strong_hash, salt, name: nil)
      Nodes.apply("SparseCrossHashed", [indices, values, shapes, dense_inputs, num_buckets, strong_hash, salt], "*int64 *_ *int64 *_ int64 bool int64", {N: ["int", shapes.size], sparse_types: ["list(type)", Array.new(values.size)], dense_types: ["list(type)", Array.new(dense_inputs.size)]}, name).outputs(3)
    end

    # The crosses of each row's features, joined by `sep`.
    def sparse_cross_v2(indices, values, shapes, dense_inputs, sep, name: nil)
      Nodes.apply("SparseCrossV2", [indices, values, shapes, dense_inputs, sep], "*int64 *_ *int64 *_ string", {N: ["int", shapes.size], sparse_types: ["list(type)", Array.new(values.size)], dense_types: ["list(type)", Array.new(dense_inputs.size)]}, name).outputs(3)
    end

    # Add of a sparse tensor's values and the elements of a dense one, which is broadcast.
    def sparse_dense_cwise_add(sp_indices, sp_values, sp_shape, dense, name: nil)
      Nodes.apply("SparseDenseCwiseAdd", [sp_indices, sp_values, sp_shape, dense], "int64 T int64 T", {}, name).output
    end

    # Div of a sparse tensor's values and the elements of a dense one, which is broadcast.
    def sparse_dense_cwise_div(sp_indices, sp_values, sp_shape, dense, name: nil)
      Nodes.apply("SparseDenseCwiseDiv", [sp_indices, sp_values, sp_shape, dense], "int64 T int64 T", {}, name).output
    end

    # Mul of a sparse tensor's values and the elements of a dense one, which is broadcast.
    def sparse_dense_cwise_mul(sp_indices, sp_values, sp_shape, dense, name: nil)
      Nodes.apply("SparseDenseCwiseMul", [sp_indices, sp_values, sp_shape, dense], "int64 T int64 T", {}, name).output
    end

    # Gives each empty row the default as its first value.
    def sparse_fill_empty_rows(indices, values, dense_shape, default_value, name: nil)
      Nodes.apply("SparseFillEmptyRows", [indices, values, dense_shape, default_value], "int64 T int64 T", {}, name).outputs(4)
    end

    # The gradient of SparseFillEmptyRows.
    def sparse_fill_empty_rows_grad(reverse_index_map, grad_values, name: nil)
      Nodes.apply("SparseFillEmptyRowsGrad", [reverse_index_map, grad_values], "int64 T", {}, name).outputs(2)
    end

    # Another spelling of MatMul.
    def sparse_mat_mul(a, b, transpose_a: false, transpose_b: false, name: nil)
      Nodes.apply("SparseMatMul", [a, b], "Ta Tb", {transpose_a: ["bool", transpose_a], transpose_b: ["bool", transpose_b]}, name).output
    end

    # Max of a sparse tensor's values along some axes.
    def sparse_reduce_max(input_indices, input_values, input_shape, reduction_axes, keep_dims: false, name: nil)
      Nodes.apply("SparseReduceMax", [input_indices, input_values, input_shape, reduction_axes], "int64 T int64 int32", {keep_dims: ["bool", keep_dims]}, name).output
    end

    # Max of a sparse tensor's values along some axes.
    def sparse_reduce_max_sparse(input_indices, input_values, input_shape, reduction_axes, keep_dims: false, name: nil)
      Nodes.apply("SparseReduceMaxSparse", [input_indices, input_values, input_shape, reduction_axes], "int64 T int64 int32", {keep_dims: ["bool", keep_dims]}, name).outputs(3)
    end

    # Sum of a sparse tensor's values along some axes.
    def sparse_reduce_sum(input_indices, input_values, input_shape, reduction_axes, keep_dims: false, name: nil)
      Nodes.apply("SparseReduceSum", [input_indices, input_values, input_shape, reduction_axes], "int64 T int64 int32", {keep_dims: ["bool", keep_dims]}, name).output
    end

    # Sum of a sparse tensor's values along some axes.
    def sparse_reduce_sum_sparse(input_indices, input_values, input_shape, reduction_axes, keep_dims: false, name: nil)
      Nodes.apply("SparseReduceSumSparse", [input_indices, input_values, input_shape, reduction_axes], "int64 T int64 int32", {keep_dims: ["bool", keep_dims]}, name).outputs(3)
    end

    # The elements in row-major order.
    def sparse_reorder(input_indices, input_values, input_shape, name: nil)
      Nodes.apply("SparseReorder", [input_indices, input_values, input_shape], "int64 T int64", {}, name).outputs(2)
    end

    # The indices of the same elements in another shape, of which one size may be -1.
    def sparse_reshape(input_indices, input_shape, new_shape, name: nil)
      Nodes.apply("SparseReshape", [input_indices, input_shape, new_shape], "int64 int64 int64", {}, name).outputs(2)
    end

    # For each sorted segment id, the mean of the rows that its indices pick.
    def sparse_segment_mean(data, indices, segment_ids, name: nil)
      Nodes.apply("SparseSegmentMean", [data, indices, segment_ids], "T Tidx Tsegmentids", {}, name).output
    end

    # The gradient of SparseSegmentMean.
    def sparse_segment_mean_grad(grad, indices, segment_ids, output_dim0, name: nil)
      Nodes.apply("SparseSegmentMeanGrad", [grad, indices, segment_ids, output_dim0], "T Tidx Tsegmentids int32", {}, name).output
    end

    # The rows of the gradient of SparseSegmentMean that are used, and their indices.
    def sparse_segment_mean_grad_v2(grad, indices, segment_ids, dense_output_dim0, name: nil)
      Nodes.apply("SparseSegmentMeanGradV2", [grad, indices, segment_ids, dense_output_dim0], "T Tidx Tsegmentids int32", {}, name).outputs(2)
    end

    # For each sorted segment id, the mean of the rows that its indices pick.
    def sparse_segment_mean_with_num_segments(data, indices, segment_ids, num_segments, name: nil)
      Nodes.apply("SparseSegmentMeanWithNumSegments", [data, indices, segment_ids, num_segments], "T Tidx Tsegmentids Tnumsegments", {}, name).output
    end

    # For each sorted segment id, the sum over the root of the number of the rows that its indices pick.
    def sparse_segment_sqrt_n(data, indices, segment_ids, name: nil)
      Nodes.apply("SparseSegmentSqrtN", [data, indices, segment_ids], "T Tidx Tsegmentids", {}, name).output
    end

    # The gradient of SparseSegmentSqrtN.
    def sparse_segment_sqrt_n_grad(grad, indices, segment_ids, output_dim0, name: nil)
      Nodes.apply("SparseSegmentSqrtNGrad", [grad, indices, segment_ids, output_dim0], "T Tidx Tsegmentids int32", {}, name).output
    end

    # The rows of the gradient of SparseSegmentSqrtN that are used, and their indices.
    def sparse_segment_sqrt_n_grad_v2(grad, indices, segment_ids, dense_output_dim0, name: nil)
      Nodes.apply("SparseSegmentSqrtNGradV2", [grad, indices, segment_ids, dense_output_dim0], "T Tidx Tsegmentids int32", {}, name).outputs(2)
    end

    # For each sorted segment id, the sum over the root of the number of the rows that its indices pick.
    def sparse_segment_sqrt_n_with_num_segments(data, indices, segment_ids, num_segments, name: nil)
      Nodes.apply("SparseSegmentSqrtNWithNumSegments", [data, indices, segment_ids, num_segments], "T Tidx Tsegmentids Tnumsegments", {}, name).output
    end

    # For each sorted segment id, the sum of the rows that its indices pick.
    def sparse_segment_sum(data, indices, segment_ids, name: nil)
      Nodes.apply("SparseSegmentSum", [data, indices, segment_ids], "T Tidx Tsegmentids", {}, name).output
    end

    # The gradient of SparseSegmentSum.
    def sparse_segment_sum_grad(grad, indices, segment_ids, output_dim0, name: nil)
      Nodes.apply("SparseSegmentSumGrad", [grad, indices, segment_ids, output_dim0], "T Tidx Tsegmentids int32", {}, name).output
    end

    # The rows of the gradient of SparseSegmentSum that are used, and their indices.
    def sparse_segment_sum_grad_v2(grad, indices, segment_ids, dense_output_dim0, name: nil)
      Nodes.apply("SparseSegmentSumGradV2", [grad, indices, segment_ids, dense_output_dim0], "T Tidx Tsegmentids int32", {}, name).outputs(2)
    end

    # For each sorted segment id, the sum of the rows that its indices pick.
    def sparse_segment_sum_with_num_segments(data, indices, segment_ids, num_segments, name: nil)
      Nodes.apply("SparseSegmentSumWithNumSegments", [data, indices, segment_ids, num_segments], "T Tidx Tsegmentids Tnumsegments", {}, name).output
    end

    # A window of a sparse tensor.
    def sparse_slice(indices, values, shape, start, size, name: nil)
      Nodes.apply("SparseSlice", [indices, values, shape, start, size], "int64 T int64 int64 int64", {}, name).outputs(3)
    end

    # The gradient of SparseSlice.
    def sparse_slice_grad(backprop_val_grad, input_indices, input_start, output_indices, name: nil)
      Nodes.apply("SparseSliceGrad", [backprop_val_grad, input_indices, input_start, output_indices], "T int64 int64 int64", {}, name).output
    end

    # The softmax of a sparse tensor's values along its last axis.
    def sparse_softmax(sp_indices, sp_values, sp_shape, name: nil)
      Nodes.apply("SparseSoftmax", [sp_indices, sp_values, sp_shape], "int64 T int64", {}, name).output
    end

    # Each row's cross-entropy against a class number, and its gradient.
    def sparse_softmax_cross_entropy_with_logits(features, labels, name: nil)
      Nodes.apply("SparseSoftmaxCrossEntropyWithLogits", [features, labels], "T Tlabels", {}, name).outputs(2)
    end

    # Maximum of two sparse tensors.
    def sparse_sparse_maximum(a_indices, a_values, a_shape, b_indices, b_values, b_shape, name: nil)
      Nodes.apply("SparseSparseMaximum", [a_indices, a_values, a_shape, b_indices, b_values, b_shape], "int64 T int64 int64 T int64", {}, name).outputs(2)
    end

    # Minimum of two sparse tensors.
    def sparse_sparse_minimum(a_indices, a_values, a_shape, b_indices, b_values, b_shape, name: nil)
      Nodes.apply("SparseSparseMinimum", [a_indices, a_values, a_shape, b_indices, b_values, b_shape], "int64 T int64 int64 T int64", {}, name).outputs(2)
    end

    # Cuts a sparse tensor into even parts along an axis.
    def sparse_split(split_dim, indices, values, shape, num_split, name: nil)
      Nodes.apply("SparseSplit", [split_dim, indices, values, shape], "int64 int64 T int64", {num_split: ["int", num_split]}, name)
    end

    # The sum of a sparse tensor and a dense one.
    def sparse_tensor_dense_add(a_indices, a_values, a_shape, b, name: nil)
      Nodes.apply("SparseTensorDenseAdd", [a_indices, a_values, a_shape, b], "Tindices T Tindices T", {}, name).output
    end

    # The product of a sparse matrix and a dense one.
    def sparse_tensor_dense_mat_mul(a_indices, a_values, a_shape, b, adjoint_a: false, adjoint_b: false, name: nil)
      Nodes.apply("SparseTensorDenseMatMul", [a_indices, a_values, a_shape, b], "Tindices T int64 T", {adjoint_a: ["bool", adjoint_a], adjoint_b: ["bool", adjoint_b]}, name).output
    end

    # The default everywhere but at the indices, which get the values.
    def sparse_to_dense(sparse_indices, output_shape, sparse_values, default_value, validate_indices: true, name: nil)
      Nodes.apply("SparseToDense", [sparse_indices, output_shape, sparse_values, default_value], "Tindices Tindices T T", {validate_indices: ["bool", validate_indices]}, name).output
    end

    # The union, intersection or difference of the sets along the last axis, sorted.
    def sparse_to_sparse_set_operation(set1_indices, set1_values, set1_shape, set2_indices, set2_values, set2_shape, set_operation, validate_indices: true, name: nil)
      Nodes.apply("SparseToSparseSetOperation", [set1_indices, set1_values, set1_shape, set2_indices, set2_values, set2_shape], "int64 T int64 int64 T int64", {validate_indices: ["bool", validate_indices], set_operation: ["string", set_operation]}, name).outputs(3)
    end

    # Cuts a tensor into equal parts.
    def split(split_dim, value, num_split, name: nil)
      Nodes.apply("Split", [split_dim, value], "int32 T", {num_split: ["int", num_split]}, name).outputs(num_split)
    end

    # The pieces between delimiters, or else white space, padded with empty strings.
    def split_strings(input, delimiter: "", max_splits: -1, name: nil)
      Nodes.apply("SplitStrings", [input], "string", {delimiter: ["string", delimiter], max_splits: ["int", max_splits]}, name).outputs(2)
    end

    # Cuts a tensor into parts of the listed sizes, of which one may be -1.
    def split_v(value, size_splits, split_dim, num_split, name: nil)
      Nodes.apply("SplitV", [value, size_splits, split_dim], "T Tlen int32", {num_split: ["int", num_split]}, name).outputs(num_split)
    end

    # The square root.
    def sqrt(x, name: nil)
      Nodes.apply("Sqrt", [x], "T", {}, name).output
    end

    # The gradient of Sqrt, from its result.
    def sqrt_grad(y, dy, name: nil)
      Nodes.apply("SqrtGrad", [y, dy], "T T", {}, name).output
    end

    # x * x
    def square(x, name: nil)
      Nodes.apply("Square", [x], "T", {}, name).output
    end

    # |x - y| squared.
    def squared_difference(x, y, name: nil)
      Nodes.apply("SquaredDifference", [x, y], "T T", {}, name).output
    end

    # Removes the listed dimensions of size 1, or all of them.
    def squeeze(input, squeeze_dims: nil, name: nil)
      Nodes.apply("Squeeze", [input], "T", {squeeze_dims: ["list(int)", squeeze_dims]}, name).output
    end

    # Frees the stack's elements.
    def stack_close_v2(handle, name: nil)
      Nodes.apply("StackCloseV2", [handle], "resource", {}, name)
    end

    # Pops the latest element.
    def stack_pop_v2(handle, elem_type: nil, name: nil)
      Nodes.apply("StackPopV2", [handle], "resource", {elem_type: ["type", elem_type]}, name).output
    end

    # Pushes an element, and returns it.
    def stack_push_v2(handle, elem, name: nil)
      Nodes.apply("StackPushV2", [handle, elem], "resource T", {}, name).output
    end

    # A new stack. A negative size is no limit.
    def stack_v2(max_size, elem_type, name: nil)
      Nodes.apply("StackV2", [max_size], "int32", {elem_type: ["type", elem_type]}, name).output
    end

    # Calls the function `f`.
    def stateful_partitioned_call(args, tout, f, name: nil)
      Nodes.apply("StatefulPartitionedCall", [args], "*_", {Tout: ["list(type)", tout], f: ["func", f]}, name).outputs(tout.size)
    end

    # Calls the branch with this index, or the last if there is none.
    def stateless_case(branch_index, input, tout, branches, output_shapes: nil, name: nil)
      Nodes.apply("StatelessCase", [branch_index, input], "int32 *_", {output_shapes: ["list(shape)", output_shapes], Tout: ["list(type)", tout], branches: ["list(func)", branches]}, name).outputs(tout.size)
    end

    # Calls one of two functions.
    def stateless_if(cond, input, tout, then_branch, else_branch, output_shapes: nil, name: nil)
      Nodes.apply("StatelessIf", [cond, input], "Tcond *_", {output_shapes: ["list(shape)", output_shapes], Tout: ["list(type)", tout], then_branch: ["func", then_branch], else_branch: ["func", else_branch]}, name).outputs(tout.size)
    end

    # For each row, classes drawn with the softmax of its logits.
    def stateless_multinomial(logits, num_samples, seed, output_dtype: nil, name: nil)
      Nodes.apply("StatelessMultinomial", [logits, num_samples, seed], "T int32 Tseed", {output_dtype: ["type", output_dtype]}, name).output
    end

    # StatelessRandomGammaV3, from a seed.
    def stateless_random_gamma_v2(shape, seed, alpha, name: nil)
      Nodes.apply("StatelessRandomGammaV2", [shape, seed, alpha], "T Tseed dtype", {}, name).output
    end

    # Samples of the gamma distribution. `shape` ends in that of `alpha`.
    def stateless_random_gamma_v3(shape, key, counter, alg, alpha, name: nil)
      Nodes.apply("StatelessRandomGammaV3", [shape, key, counter, alg, alpha], "shape_dtype uint64 uint64 int32 dtype", {}, name).output
    end

    # 1, which stands for Philox.
    def stateless_random_get_alg(name: nil)
      Nodes.apply("StatelessRandomGetAlg", [], "", {}, name).output
    end

    # The Philox key and counter for a seed.
    def stateless_random_get_key_counter(seed, name: nil)
      Nodes.apply("StatelessRandomGetKeyCounter", [seed], "Tseed", {}, name).outputs(2)
    end

    # Normal, with mean 0 and deviation 1.
    def stateless_random_normal(shape, seed, dtype: nil, name: nil)
      Nodes.apply("StatelessRandomNormal", [shape, seed], "T Tseed", {dtype: ["type", dtype]}, name).output
    end

    # Normal, with mean 0 and deviation 1.
    def stateless_random_normal_v2(shape, key, counter, alg, dtype: nil, name: nil)
      Nodes.apply("StatelessRandomNormalV2", [shape, key, counter, alg], "Tshape uint64 uint64 int32", {dtype: ["type", dtype]}, name).output
    end

    # Samples of the Poisson distribution. `shape` ends in that of `lam`.
    def stateless_random_poisson(shape, seed, lam, dtype, name: nil)
      Nodes.apply("StatelessRandomPoisson", [shape, seed, lam], "T Tseed Rtype", {dtype: ["type", dtype]}, name).output
    end

    # Uniform in [0, 1).
    def stateless_random_uniform(shape, seed, dtype: nil, name: nil)
      Nodes.apply("StatelessRandomUniform", [shape, seed], "T Tseed", {dtype: ["type", dtype]}, name).output
    end

    # Random bits.
    def stateless_random_uniform_full_int(shape, seed, dtype: nil, name: nil)
      Nodes.apply("StatelessRandomUniformFullInt", [shape, seed], "T Tseed", {dtype: ["type", dtype]}, name).output
    end

    # Random bits.
    def stateless_random_uniform_full_int_v2(shape, key, counter, alg, dtype: nil, name: nil)
      Nodes.apply("StatelessRandomUniformFullIntV2", [shape, key, counter, alg], "Tshape uint64 uint64 int32", {dtype: ["type", dtype]}, name).output
    end

    # Uniform integers in [minval, maxval).
    def stateless_random_uniform_int(shape, seed, minval, maxval, name: nil)
      Nodes.apply("StatelessRandomUniformInt", [shape, seed, minval, maxval], "T Tseed dtype dtype", {}, name).output
    end

    # Uniform integers in [minval, maxval).
    def stateless_random_uniform_int_v2(shape, key, counter, alg, minval, maxval, name: nil)
      Nodes.apply("StatelessRandomUniformIntV2", [shape, key, counter, alg, minval, maxval], "Tshape uint64 uint64 int32 dtype dtype", {}, name).output
    end

    # Uniform in [0, 1).
    def stateless_random_uniform_v2(shape, key, counter, alg, dtype: nil, name: nil)
      Nodes.apply("StatelessRandomUniformV2", [shape, key, counter, alg], "Tshape uint64 uint64 int32", {dtype: ["type", dtype]}, name).output
    end

    # The rows in random order.
    def stateless_shuffle(value, key, counter, alg, name: nil)
      Nodes.apply("StatelessShuffle", [value, key, counter, alg], "T uint64 uint64 int32", {}, name).output
    end

    # Standard normal, drawn again until within (-2, 2).
    def stateless_truncated_normal(shape, seed, dtype: nil, name: nil)
      Nodes.apply("StatelessTruncatedNormal", [shape, seed], "T Tseed", {dtype: ["type", dtype]}, name).output
    end

    # Standard normal, drawn again until within (-2, 2).
    def stateless_truncated_normal_v2(shape, key, counter, alg, dtype: nil, name: nil)
      Nodes.apply("StatelessTruncatedNormalV2", [shape, key, counter, alg], "Tshape uint64 uint64 int32", {dtype: ["type", dtype]}, name).output
    end

    # Replaces its inputs by what `body` makes of them, while `cond` holds.
    def stateless_while(input, cond, body, output_shapes: nil, parallel_iterations: 10, name: nil)
      Nodes.apply("StatelessWhile", [input], "*_", {output_shapes: ["list(shape)", output_shapes], cond: ["func", cond], body: ["func", body], parallel_iterations: ["int", parallel_iterations]}, name).outputs(input.size)
    end

    # Whether an RE2 pattern matches all of each string.
    def static_regex_full_match(input, pattern, name: nil)
      Nodes.apply("StaticRegexFullMatch", [input], "string", {pattern: ["string", pattern]}, name).output
    end

    # Replaces the matches of an RE2 pattern. \1 to \9 stand for its groups.
    def static_regex_replace(input, pattern, rewrite, replace_global: true, name: nil)
      Nodes.apply("StaticRegexReplace", [input], "string", {pattern: ["string", pattern], replace_global: ["bool", replace_global], rewrite: ["string", rewrite]}, name).output
    end

    # Its input, which gradients then treat as a constant.
    def stop_gradient(input, name: nil)
      Nodes.apply("StopGradient", [input], "T", {}, name).output
    end

    # NumPy's basic indexing. Bit i of each mask is about index i.
    def strided_slice(input, begin_, end_, strides, begin_mask: 0, end_mask: 0, ellipsis_mask: 0, new_axis_mask: 0, shrink_axis_mask: 0, name: nil)
      Nodes.apply("StridedSlice", [input, begin_, end_, strides], "T Index Index Index", {begin_mask: ["int", begin_mask], end_mask: ["int", end_mask], ellipsis_mask: ["int", ellipsis_mask], new_axis_mask: ["int", new_axis_mask], shrink_axis_mask: ["int", shrink_axis_mask]}, name).output
    end

    # Replaces a strided slice of a variable.
    def strided_slice_assign(ref, begin_, end_, strides, value, begin_mask: 0, end_mask: 0, ellipsis_mask: 0, new_axis_mask: 0, shrink_axis_mask: 0, name: nil)
      Nodes.apply("StridedSliceAssign", [ref, begin_, end_, strides, value], "T Index Index Index T", {begin_mask: ["int", begin_mask], end_mask: ["int", end_mask], ellipsis_mask: ["int", ellipsis_mask], new_axis_mask: ["int", new_axis_mask], shrink_axis_mask: ["int", shrink_axis_mask]}, name).output
    end

    # Zeros, with dy in a strided slice of them.
    def strided_slice_grad(shape, begin_, end_, strides, dy, begin_mask: 0, end_mask: 0, ellipsis_mask: 0, new_axis_mask: 0, shrink_axis_mask: 0, name: nil)
      Nodes.apply("StridedSliceGrad", [shape, begin_, end_, strides, dy], "Index Index Index Index T", {begin_mask: ["int", begin_mask], end_mask: ["int", end_mask], ellipsis_mask: ["int", ellipsis_mask], new_axis_mask: ["int", new_axis_mask], shrink_axis_mask: ["int", shrink_axis_mask]}, name).output
    end

    # The template, with a summary of each input at a placeholder.
    def string_format(inputs, template: nil, placeholder: nil, summarize: 3, name: nil)
      Nodes.apply("StringFormat", [inputs], "*_", {template: ["string", template], placeholder: ["string", placeholder], summarize: ["int", summarize]}, name).output
    end

    # Joins the inputs element by element. Any may be a scalar.
    def string_join(inputs, separator: "", name: nil)
      Nodes.apply("StringJoin", [inputs], "*string", {separator: ["string", separator]}, name).output
    end

    # The length in bytes or characters.
    def string_length(input, unit: "BYTE", name: nil)
      Nodes.apply("StringLength", [input], "string", {unit: ["string", unit]}, name).output
    end

    # In lower case: ASCII letters, or with 'utf-8' all.
    def string_lower(input, encoding: "", name: nil)
      Nodes.apply("StringLower", [input], "string", {encoding: ["string", encoding]}, name).output
    end

    # The n-grams of each row of a ragged tensor of tokens.
    def string_n_grams(data, data_splits, separator, ngram_widths, left_pad, right_pad, pad_width, preserve_short_sequences, name: nil)
      Nodes.apply("StringNGrams", [data, data_splits], "string Tsplits", {separator: ["string", separator], ngram_widths: ["list(int)", ngram_widths], left_pad: ["string", left_pad], right_pad: ["string", right_pad], pad_width: ["int", pad_width], preserve_short_sequences: ["bool", preserve_short_sequences]}, name).outputs(2)
    end

    # A sparse matrix of the tokens between any bytes of the delimiter, or of all bytes.
    def string_split(input, delimiter, skip_empty: true, name: nil)
      Nodes.apply("StringSplit", [input, delimiter], "string string", {skip_empty: ["bool", skip_empty]}, name).outputs(3)
    end

    # A sparse matrix of the tokens between separators, or between runs of white space.
    def string_split_v2(input, sep, maxsplit: -1, name: nil)
      Nodes.apply("StringSplitV2", [input, sep], "string string", {maxsplit: ["int", maxsplit]}, name).outputs(3)
    end

    # Without white space at either end.
    def string_strip(input, name: nil)
      Nodes.apply("StringStrip", [input], "string", {}, name).output
    end

    # Each string's MurmurHash modulo `num_buckets`.
    def string_to_hash_bucket(string_tensor, num_buckets, name: nil)
      Nodes.apply("StringToHashBucket", [string_tensor], "string", {num_buckets: ["int", num_buckets]}, name).output
    end

    # Each string's FarmHash modulo `num_buckets`.
    def string_to_hash_bucket_fast(input, num_buckets, name: nil)
      Nodes.apply("StringToHashBucketFast", [input], "string", {num_buckets: ["int", num_buckets]}, name).output
    end

    # Each string's SipHash under `key` modulo `num_buckets`.
    def string_to_hash_bucket_strong(input, num_buckets, key, name: nil)
      Nodes.apply("StringToHashBucketStrong", [input], "string", {num_buckets: ["int", num_buckets], key: ["list(int)", key]}, name).output
    end

    # Reads each string as a number.
    def string_to_number(string_tensor, out_type: nil, name: nil)
      Nodes.apply("StringToNumber", [string_tensor], "string", {out_type: ["type", out_type]}, name).output
    end

    # In upper case: ASCII letters, or with 'utf-8' all.
    def string_upper(input, encoding: "", name: nil)
      Nodes.apply("StringUpper", [input], "string", {encoding: ["string", encoding]}, name).output
    end

    # x - y
    def sub(x, y, name: nil)
      Nodes.apply("Sub", [x, y], "T T", {}, name).output
    end

    # Up to `len` units from `pos`, which counts from the end if negative.
    def substr(input, pos, len, unit: "BYTE", name: nil)
      Nodes.apply("Substr", [input, pos, len], "string T T", {unit: ["string", unit]}, name).output
    end

    # The sum along some axes.
    def sum(input, reduction_indices, keep_dims: false, name: nil)
      Nodes.apply("Sum", [input, reduction_indices], "T Tidx", {keep_dims: ["bool", keep_dims]}, name).output
    end

    # The gradient of ExtractPatches: each pixel is the sum of its copies.
    def sum_patches(patches, size, window, strides, rates, name: nil)
      Nodes.apply("SumPatches", [patches, size, window], "T Tsize Tsize", {strides: ["list(int)", strides], rates: ["list(int)", rates]}, name).output
    end

    # A handle to the summary writer called `shared_name`.
    def summary_writer(shared_name: "", container: "", name: nil)
      Nodes.apply("SummaryWriter", [], "", {shared_name: ["string", shared_name], container: ["string", container]}, name).output
    end

    # The singular values of matrices, greatest first, and their vectors.
    def svd(input, compute_uv: true, full_matrices: false, name: nil)
      Nodes.apply("Svd", [input], "T", {compute_uv: ["bool", compute_uv], full_matrices: ["bool", full_matrices]}, name).outputs(3)
    end

    # Sends the data to one output. The other is dead.
    def switch(data, pred, name: nil)
      Nodes.apply("Switch", [data, pred], "T bool", {}, name).outputs(2)
    end

    # A dataset of the records in TFRecord files.
    def tf_record_dataset(filenames, compression_type, buffer_size, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("TFRecordDataset", [filenames, compression_type, buffer_size], "string string int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # A dataset of the records in TFRecord files.
    def tf_record_dataset_v2(filenames, compression_type, buffer_size, byte_offsets, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("TFRecordDatasetV2", [filenames, compression_type, buffer_size, byte_offsets], "string string int64 int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # A dataset of the first `count` elements, or of all if that is negative.
    def take_dataset(input_dataset, count, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("TakeDataset", [input_dataset, count], "variant int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # A dataset of the elements before the first for which the predicate fails.
    def take_while_dataset(input_dataset, other_arguments, predicate, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("TakeWhileDataset", [input_dataset, other_arguments], "variant *_", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes], predicate: ["func", predicate]}, name).output
    end

    # The tangent.
    def tan(x, name: nil)
      Nodes.apply("Tan", [x], "T", {}, name).output
    end

    # The hyperbolic tangent.
    def tanh(x, name: nil)
      Nodes.apply("Tanh", [x], "T", {}, name).output
    end

    # The gradient of Tanh, from its result.
    def tanh_grad(y, dy, name: nil)
      Nodes.apply("TanhGrad", [y, dy], "T T", {}, name).output
    end

    # Frees the elements.
    def tensor_array_close_v3(handle, name: nil)
      Nodes.apply("TensorArrayCloseV3", [handle], "resource", {}, name)
    end

    # The elements joined along their first axis.
    def tensor_array_concat_v3(handle, flow_in, dtype: nil, element_shape_except0: nil, name: nil)
      Nodes.apply("TensorArrayConcatV3", [handle, flow_in], "resource float32", {dtype: ["type", dtype], element_shape_except0: ["shape", element_shape_except0]}, name).outputs(2)
    end

    # The elements at the indices, as the rows of a tensor.
    def tensor_array_gather_v3(handle, indices, flow_in, dtype: nil, element_shape: nil, name: nil)
      Nodes.apply("TensorArrayGatherV3", [handle, indices, flow_in], "resource int32 float32", {dtype: ["type", dtype], element_shape: ["shape", element_shape]}, name).output
    end

    # The TensorArray that adds up this one's gradients.
    def tensor_array_grad_v3(handle, flow_in, source, name: nil)
      Nodes.apply("TensorArrayGradV3", [handle, flow_in], "resource float32", {source: ["string", source]}, name).outputs(2)
    end

    # TensorArrayGradV3, for a batch of gradients.
    def tensor_array_grad_with_shape(handle, flow_in, shape_to_prepend, source, name: nil)
      Nodes.apply("TensorArrayGradWithShape", [handle, flow_in, shape_to_prepend], "resource float32 int32", {source: ["string", source]}, name).outputs(2)
    end

    # Reads one element.
    def tensor_array_read_v3(handle, index, flow_in, dtype: nil, name: nil)
      Nodes.apply("TensorArrayReadV3", [handle, index, flow_in], "resource int32 float32", {dtype: ["type", dtype]}, name).output
    end

    # Writes a tensor's rows at the indices.
    def tensor_array_scatter_v3(handle, indices, value, flow_in, name: nil)
      Nodes.apply("TensorArrayScatterV3", [handle, indices, value, flow_in], "resource int32 T float32", {}, name).output
    end

    # The number of elements.
    def tensor_array_size_v3(handle, flow_in, name: nil)
      Nodes.apply("TensorArraySizeV3", [handle, flow_in], "resource float32", {}, name).output
    end

    # Writes runs of a tensor's rows as all the elements.
    def tensor_array_split_v3(handle, value, lengths, flow_in, name: nil)
      Nodes.apply("TensorArraySplitV3", [handle, value, lengths, flow_in], "resource T int64 float32", {}, name).output
    end

    # A new TensorArray, which lasts for one run.
    def tensor_array_v3(size, dtype, element_shape: nil, dynamic_size: false, clear_after_read: true, identical_element_shapes: false, name: nil)
      Nodes.apply("TensorArrayV3", [size], "int32", {dtype: ["type", dtype], element_shape: ["shape", element_shape], dynamic_size: ["bool", dynamic_size], clear_after_read: ["bool", clear_after_read], identical_element_shapes: ["bool", identical_element_shapes]}, name).outputs(2)
    end

    # Writes one element.
    def tensor_array_write_v3(handle, index, value, flow_in, name: nil)
      Nodes.apply("TensorArrayWriteV3", [handle, index, value, flow_in], "resource int32 T float32", {}, name).output
    end

    # A dataset of one element.
    def tensor_dataset(components, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("TensorDataset", [components], "*_", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The elements joined along their first axis.
    def tensor_list_concat(input_handle, element_dtype, element_shape: nil, name: nil)
      Nodes.apply("TensorListConcat", [input_handle], "variant", {element_dtype: ["type", element_dtype], element_shape: ["shape", element_shape]}, name).outputs(2)
    end

    # One list after another, or that for two vectors of lists.
    def tensor_list_concat_lists(input_a, input_b, element_dtype, name: nil)
      Nodes.apply("TensorListConcatLists", [input_a, input_b], "variant variant", {element_dtype: ["type", element_dtype]}, name).output
    end

    # TensorListConcat, with shapes for elements that are not set.
    def tensor_list_concat_v2(input_handle, element_shape, leading_dims, element_dtype, name: nil)
      Nodes.apply("TensorListConcatV2", [input_handle, element_shape, leading_dims], "variant shape_type int64", {element_dtype: ["type", element_dtype]}, name).outputs(2)
    end

    # What is known of the elements' shape.
    def tensor_list_element_shape(input_handle, shape_type, name: nil)
      Nodes.apply("TensorListElementShape", [input_handle], "variant", {shape_type: ["type", shape_type]}, name).output
    end

    # The list without the element at the index, and that element.
    def tensor_list_erase(input_handle, index, element_shape, element_dtype, name: nil)
      Nodes.apply("TensorListErase", [input_handle, index, element_shape], "variant int32 int32", {element_dtype: ["type", element_dtype]}, name).outputs(2)
    end

    # A list of the tensor's rows.
    def tensor_list_from_tensor(tensor, element_shape, name: nil)
      Nodes.apply("TensorListFromTensor", [tensor, element_shape], "element_dtype shape_type", {}, name).output
    end

    # The elements at the indices, as the rows of a tensor.
    def tensor_list_gather(input_handle, indices, element_shape, element_dtype, name: nil)
      Nodes.apply("TensorListGather", [input_handle, indices, element_shape], "variant int32 int32", {element_dtype: ["type", element_dtype]}, name).output
    end

    # One element.
    def tensor_list_get_item(input_handle, index, element_shape, element_dtype, name: nil)
      Nodes.apply("TensorListGetItem", [input_handle, index, element_shape], "variant int32 int32", {element_dtype: ["type", element_dtype]}, name).output
    end

    # The list, with one more element at the index.
    def tensor_list_insert(input_handle, index, item, name: nil)
      Nodes.apply("TensorListInsert", [input_handle, index, item], "variant int32 element_dtype", {}, name).output
    end

    # The number of elements.
    def tensor_list_length(input_handle, name: nil)
      Nodes.apply("TensorListLength", [input_handle], "variant", {}, name).output
    end

    # The list without its last element, and that element.
    def tensor_list_pop_back(input_handle, element_shape, element_dtype, name: nil)
      Nodes.apply("TensorListPopBack", [input_handle, element_shape], "variant int32", {element_dtype: ["type", element_dtype]}, name).outputs(2)
    end

    # The list, with one more element.
    def tensor_list_push_back(input_handle, tensor, name: nil)
      Nodes.apply("TensorListPushBack", [input_handle, tensor], "variant element_dtype", {}, name).output
    end

    # Adds row i to list i of a vector of lists.
    def tensor_list_push_back_batch(input_handles, tensor, name: nil)
      Nodes.apply("TensorListPushBackBatch", [input_handles, tensor], "variant element_dtype", {}, name).output
    end

    # A list of elements that are not set yet.
    def tensor_list_reserve(element_shape, num_elements, element_dtype, name: nil)
      Nodes.apply("TensorListReserve", [element_shape, num_elements], "shape_type int32", {element_dtype: ["type", element_dtype]}, name).output
    end

    # The list, cut or lengthened.
    def tensor_list_resize(input_handle, size, name: nil)
      Nodes.apply("TensorListResize", [input_handle, size], "variant int32", {}, name).output
    end

    # A list with the tensor's rows at the indices.
    def tensor_list_scatter(tensor, indices, element_shape, name: nil)
      Nodes.apply("TensorListScatter", [tensor, indices, element_shape], "element_dtype int32 shape_type", {}, name).output
    end

    # The list, with the tensor's rows at the indices.
    def tensor_list_scatter_into_existing_list(input_handle, tensor, indices, name: nil)
      Nodes.apply("TensorListScatterIntoExistingList", [input_handle, tensor, indices], "variant element_dtype int32", {}, name).output
    end

    # TensorListScatter, with a length unless that is -1.
    def tensor_list_scatter_v2(tensor, indices, element_shape, num_elements, name: nil)
      Nodes.apply("TensorListScatterV2", [tensor, indices, element_shape, num_elements], "element_dtype int32 shape_type int32", {}, name).output
    end

    # The list, with one element replaced.
    def tensor_list_set_item(input_handle, index, item, resize_if_index_out_of_bounds: false, name: nil)
      Nodes.apply("TensorListSetItem", [input_handle, index, item], "variant int32 element_dtype", {resize_if_index_out_of_bounds: ["bool", resize_if_index_out_of_bounds]}, name).output
    end

    # A list of runs of the tensor's rows.
    def tensor_list_split(tensor, element_shape, lengths, name: nil)
      Nodes.apply("TensorListSplit", [tensor, element_shape, lengths], "element_dtype shape_type int64", {}, name).output
    end

    # The elements as the rows of a tensor.
    def tensor_list_stack(input_handle, element_shape, element_dtype, num_elements: -1, name: nil)
      Nodes.apply("TensorListStack", [input_handle, element_shape], "variant int32", {element_dtype: ["type", element_dtype], num_elements: ["int", num_elements]}, name).output
    end

    # A copy of the tensor, with copy[coordinates] += updates
    def tensor_scatter_add(tensor, indices, updates, bad_indices_policy: "", name: nil)
      Nodes.apply("TensorScatterAdd", [tensor, indices, updates], "T Tindices T", {bad_indices_policy: ["string", bad_indices_policy]}, name).output
    end

    # A copy of the tensor, with copy[coordinates] raised to the updates.
    def tensor_scatter_max(tensor, indices, updates, bad_indices_policy: "", name: nil)
      Nodes.apply("TensorScatterMax", [tensor, indices, updates], "T Tindices T", {bad_indices_policy: ["string", bad_indices_policy]}, name).output
    end

    # A copy of the tensor, with copy[coordinates] lowered to the updates.
    def tensor_scatter_min(tensor, indices, updates, bad_indices_policy: "", name: nil)
      Nodes.apply("TensorScatterMin", [tensor, indices, updates], "T Tindices T", {bad_indices_policy: ["string", bad_indices_policy]}, name).output
    end

    # A copy of the tensor, with copy[coordinates] -= updates
    def tensor_scatter_sub(tensor, indices, updates, bad_indices_policy: "", name: nil)
      Nodes.apply("TensorScatterSub", [tensor, indices, updates], "T Tindices T", {bad_indices_policy: ["string", bad_indices_policy]}, name).output
    end

    # A copy of the tensor, with copy[coordinates] = updates
    def tensor_scatter_update(tensor, indices, updates, bad_indices_policy: "", name: nil)
      Nodes.apply("TensorScatterUpdate", [tensor, indices, updates], "T Tindices T", {bad_indices_policy: ["string", bad_indices_policy]}, name).output
    end

    # A dataset of the components' rows.
    def tensor_slice_dataset(components, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("TensorSliceDataset", [components], "*_", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The input, with a strided slice replaced.
    def tensor_strided_slice_update(input, begin_, end_, strides, value, begin_mask: 0, end_mask: 0, ellipsis_mask: 0, new_axis_mask: 0, shrink_axis_mask: 0, name: nil)
      Nodes.apply("TensorStridedSliceUpdate", [input, begin_, end_, strides, value], "T Index Index Index T", {begin_mask: ["int", begin_mask], end_mask: ["int", end_mask], ellipsis_mask: ["int", ellipsis_mask], new_axis_mask: ["int", new_axis_mask], shrink_axis_mask: ["int", shrink_axis_mask]}, name).output
    end

    # A Summary of any tensor, for the plugin that the metadata names.
    def tensor_summary_v2(tag, tensor, serialized_summary_metadata, name: nil)
      Nodes.apply("TensorSummaryV2", [tag, tensor, serialized_summary_metadata], "string T string", {}, name).output
    end

    # A dataset of the lines of files, without their ends.
    def text_line_dataset(filenames, compression_type, buffer_size, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("TextLineDataset", [filenames, compression_type, buffer_size], "string string int64", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # Repeats a tensor multiples[i] times along dimension i.
    def tile(input, multiples, name: nil)
      Nodes.apply("Tile", [input, multiples], "T Tmultiples", {}, name).output
    end

    # Whether a scalar is not zero, or any other tensor not empty.
    def to_bool(input, name: nil)
      Nodes.apply("ToBool", [input], "T", {}, name).output
    end

    # The longest matches of an RE2 pattern, or the text between such separators, padded.
    def tokenize(input, pattern: "", separators: nil, min_length: 1, padding: "", marks: false, name: nil)
      Nodes.apply("Tokenize", [input], "string", {pattern: ["string", pattern], separators: ["list(string)", separators], min_length: ["int", min_length], padding: ["string", padding], marks: ["bool", marks]}, name).outputs(2)
    end

    # Another spelling of TopKV2.
    def top_k(input, k, sorted: true, name: nil)
      Nodes.apply("TopK", [input], "T", {k: ["int", k], sorted: ["bool", sorted]}, name).outputs(2)
    end

    # The k largest of each row, and their positions, always in sorted order.
    def top_k_v2(input, k, sorted: true, index_type: nil, name: nil)
      Nodes.apply("TopKV2", [input, k], "T Tk", {sorted: ["bool", sorted], index_type: ["type", index_type]}, name).outputs(2)
    end

    # Dimension i of y is dimension perm[i] of x.
    def transpose(x, perm, name: nil)
      Nodes.apply("Transpose", [x, perm], "T Tperm", {}, name).output
    end

    # The scores that decision trees give each row, and the target with the highest.
    def tree_ensemble(x, targets, roots, features, comparisons, thresholds, members, missing_is_true, true_children, false_children, leaf_sizes, vote_targets, vote_weights, base_values, aggregate: "sum", name: nil)
      Nodes.apply("TreeEnsemble", [x], "T", {targets: ["int", targets], roots: ["list(int)", roots], features: ["list(int)", features], comparisons: ["list(int)", comparisons], thresholds: ["tensor", thresholds], members: ["tensor", members], missing_is_true: ["list(int)", missing_is_true], true_children: ["list(int)", true_children], false_children: ["list(int)", false_children], leaf_sizes: ["list(int)", leaf_sizes], vote_targets: ["list(int)", vote_targets], vote_weights: ["tensor", vote_weights], base_values: ["tensor", base_values], aggregate: ["string", aggregate]}, name).outputs(2)
    end

    # x / y, rounded toward zero.
    def truncate_div(x, y, name: nil)
      Nodes.apply("TruncateDiv", [x, y], "T T", {}, name).output
    end

    # The remainder of TruncateDiv, which has the sign of x.
    def truncate_mod(x, y, name: nil)
      Nodes.apply("TruncateMod", [x, y], "T T", {}, name).output
    end

    # Standard normal, drawn again until within (-2, 2).
    def truncated_normal(shape, dtype, seed: 0, seed2: 0, name: nil)
      Nodes.apply("TruncatedNormal", [shape], "T", {seed: ["int", seed], seed2: ["int", seed2], dtype: ["type", dtype]}, name).output
    end

    # A dataset of the rows of each element.
    def unbatch_dataset(input_dataset, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("UnbatchDataset", [input_dataset], "variant", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # The code points of each string, as a ragged tensor.
    def unicode_decode(input, input_encoding, errors: "replace", replacement_char: 65533, replace_control_characters: false, tsplits: nil, name: nil)
      Nodes.apply("UnicodeDecode", [input], "string", {errors: ["string", errors], replacement_char: ["int", replacement_char], input_encoding: ["string", input_encoding], replace_control_characters: ["bool", replace_control_characters], Tsplits: ["type", tsplits]}, name).outputs(2)
    end

    # The code points of each string, as a ragged tensor.
    def unicode_decode_with_offsets(input, input_encoding, errors: "replace", replacement_char: 65533, replace_control_characters: false, tsplits: nil, name: nil)
      Nodes.apply("UnicodeDecodeWithOffsets", [input], "string", {errors: ["string", errors], replacement_char: ["int", replacement_char], input_encoding: ["string", input_encoding], replace_control_characters: ["bool", replace_control_characters], Tsplits: ["type", tsplits]}, name).outputs(3)
    end

    # A string for each row of a ragged tensor of code points.
    def unicode_encode(input_values, input_splits, output_encoding, errors: "replace", replacement_char: 65533, name: nil)
      Nodes.apply("UnicodeEncode", [input_values, input_splits], "int32 Tsplits", {errors: ["string", errors], replacement_char: ["int", replacement_char], output_encoding: ["string", output_encoding]}, name).output
    end

    # ICU's number for the script of each code point, or -1.
    def unicode_script(input, name: nil)
      Nodes.apply("UnicodeScript", [input], "int32", {}, name).output
    end

    # Each string in another encoding.
    def unicode_transcode(input, output_encoding, input_encoding, errors: "replace", replacement_char: 65533, replace_control_characters: false, name: nil)
      Nodes.apply("UnicodeTranscode", [input], "string", {errors: ["string", errors], replacement_char: ["int", replacement_char], output_encoding: ["string", output_encoding], input_encoding: ["string", input_encoding], replace_control_characters: ["bool", replace_control_characters]}, name).output
    end

    # Classes drawn evenly, and how often each of them and of the true ones is expected.
    def uniform_candidate_sampler(true_classes, num_true, num_sampled, range_max, unique, seed: 0, seed2: 0, name: nil)
      Nodes.apply("UniformCandidateSampler", [true_classes], "int64", {num_true: ["int", num_true], num_sampled: ["int", num_sampled], range_max: ["int", range_max], unique: ["bool", unique], seed: ["int", seed], seed2: ["int", seed2]}, name).outputs(3)
    end

    # The distinct elements in order of first occurrence, and which each one is.
    def unique(x, out_idx: nil, name: nil)
      Nodes.apply("Unique", [x], "T", {out_idx: ["type", out_idx]}, name).outputs(2)
    end

    # The distinct slices along an axis in order of first occurrence, and which each one is.
    def unique_v2(x, axis, out_idx: nil, name: nil)
      Nodes.apply("UniqueV2", [x, axis], "T Taxis", {out_idx: ["type", out_idx]}, name).outputs(2)
    end

    # The distinct elements in order of first occurrence, and which each one is.
    def unique_with_counts(x, out_idx: nil, name: nil)
      Nodes.apply("UniqueWithCounts", [x], "T", {out_idx: ["type", out_idx]}, name).outputs(3)
    end

    # The distinct slices along an axis in order of first occurrence, and which each one is.
    def unique_with_counts_v2(x, axis, out_idx: nil, name: nil)
      Nodes.apply("UniqueWithCountsV2", [x, axis], "T Taxis", {out_idx: ["type", out_idx]}, name).outputs(3)
    end

    # The tensor's slices along an axis, without that axis.
    def unpack(value, num, axis: 0, name: nil)
      Nodes.apply("Unpack", [value], "T", {num: ["int", num], axis: ["int", axis]}, name).outputs(num)
    end

    # The coordinates of flat positions in a tensor of shape `dims`.
    def unravel_index(indices, dims, name: nil)
      Nodes.apply("UnravelIndex", [indices, dims], "Tidx Tidx", {}, name).output
    end

    # Joins the strings with each id.
    def unsorted_segment_join(inputs, segment_ids, num_segments, separator: "", name: nil)
      Nodes.apply("UnsortedSegmentJoin", [inputs, segment_ids, num_segments], "string Tindices Tnumsegments", {separator: ["string", separator]}, name).output
    end

    # The maximum of the rows with each id. Rows with a negative id are dropped.
    def unsorted_segment_max(data, segment_ids, num_segments, name: nil)
      Nodes.apply("UnsortedSegmentMax", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name).output
    end

    # The minimum of the rows with each id. Rows with a negative id are dropped.
    def unsorted_segment_min(data, segment_ids, num_segments, name: nil)
      Nodes.apply("UnsortedSegmentMin", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name).output
    end

    # The product of the rows with each id. Rows with a negative id are dropped.
    def unsorted_segment_prod(data, segment_ids, num_segments, name: nil)
      Nodes.apply("UnsortedSegmentProd", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name).output
    end

    # The sum of the rows with each id. Rows with a negative id are dropped.
    def unsorted_segment_sum(data, segment_ids, num_segments, name: nil)
      Nodes.apply("UnsortedSegmentSum", [data, segment_ids, num_segments], "T Tindices Tnumsegments", {}, name).output
    end

    # How many elements of its sorted row are at most each value.
    def upper_bound(sorted_inputs, values, out_type: nil, name: nil)
      Nodes.apply("UpperBound", [sorted_inputs, values], "T T", {out_type: ["type", out_type]}, name).output
    end

    # A handle to the variable called `shared_name`, or else called as the node is.
    def var_handle_op(dtype, container: "", shared_name: "", shape: nil, name: nil)
      Nodes.apply("VarHandleOp", [], "", {container: ["string", container], shared_name: ["string", shared_name], dtype: ["type", dtype], shape: ["shape", shape]}, name).output
    end

    # Whether the variable has been assigned.
    def var_is_initialized_op(resource, name: nil)
      Nodes.apply("VarIsInitializedOp", [resource], "resource", {}, name).output
    end

    # Another spelling of VariableV2.
    def variable(shape, dtype, container: "", shared_name: "", name: nil)
      Nodes.apply("Variable", [], "", {shape: ["shape", shape], dtype: ["type", dtype], container: ["string", container], shared_name: ["string", shared_name]}, name).output
    end

    # The shape of the variable's value.
    def variable_shape(input, out_type: nil, name: nil)
      Nodes.apply("VariableShape", [input], "resource", {out_type: ["type", out_type]}, name).output
    end

    # A reference to a variable, which each consumer reads when it runs.
    def variable_v2(shape, dtype, container: "", shared_name: "", name: nil)
      Nodes.apply("VariableV2", [], "", {shape: ["shape", shape], dtype: ["type", dtype], container: ["string", container], shared_name: ["string", shared_name]}, name).output
    end

    # The coordinates of the elements that are not zero.
    def where(input, name: nil)
      Nodes.apply("Where", [input], "T", {}, name).output
    end

    # Replaces its inputs by what `body` makes of them, while `cond` holds.
    def while(input, cond, body, output_shapes: nil, parallel_iterations: 10, name: nil)
      Nodes.apply("While", [input], "*_", {output_shapes: ["list(shape)", output_shapes], cond: ["func", cond], body: ["func", body], parallel_iterations: ["int", parallel_iterations]}, name).outputs(input.size)
    end

    # A dataset of sliding windows, which have a dataset for each component.
    def window_dataset(input_dataset, size, shift, stride, drop_remainder, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("WindowDataset", [input_dataset, size, shift, stride, drop_remainder], "variant int64 int64 int64 bool", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end

    # Writes the first sounds of a batch.
    def write_audio_summary(writer, step, tag, tensor, sample_rate, max_outputs: 3, name: nil)
      Nodes.apply("WriteAudioSummary", [writer, step, tag, tensor, sample_rate], "resource int64 string float32 float32", {max_outputs: ["int", max_outputs]}, name)
    end

    # Writes a serialized GraphDef.
    def write_graph_summary(writer, step, tensor, name: nil)
      Nodes.apply("WriteGraphSummary", [writer, step, tensor], "resource int64 string", {}, name)
    end

    # Writes how values are spread.
    def write_histogram_summary(writer, step, tag, values, name: nil)
      Nodes.apply("WriteHistogramSummary", [writer, step, tag, values], "resource int64 string T", {}, name)
    end

    # Writes the first images of a batch.
    def write_image_summary(writer, step, tag, tensor, bad_color, max_images: 3, name: nil)
      Nodes.apply("WriteImageSummary", [writer, step, tag, tensor, bad_color], "resource int64 string T uint8", {max_images: ["int", max_images]}, name)
    end

    # Writes serialized summaries.
    def write_raw_proto_summary(writer, step, tensor, name: nil)
      Nodes.apply("WriteRawProtoSummary", [writer, step, tensor], "resource int64 string", {}, name)
    end

    # Writes a number.
    def write_scalar_summary(writer, step, tag, value, name: nil)
      Nodes.apply("WriteScalarSummary", [writer, step, tag, value], "resource int64 string T", {}, name)
    end

    # Writes any tensor, for the plugin that the metadata names.
    def write_summary(writer, step, tensor, tag, summary_metadata, name: nil)
      Nodes.apply("WriteSummary", [writer, step, tensor, tag, summary_metadata], "resource int64 T string string", {}, name)
    end

    # x / y, or 0 where x is 0.
    def xdivy(x, y, name: nil)
      Nodes.apply("Xdivy", [x, y], "T T", {}, name).output
    end

    # A window, which is moved as far as it must be to lie inside the input.
    def xla_dynamic_slice(input, start_indices, size_indices, name: nil)
      Nodes.apply("XlaDynamicSlice", [input, start_indices, size_indices], "T Tindices Tindices", {}, name).output
    end

    # The input with a window replaced, which is moved as far as it must be to lie inside.
    def xla_dynamic_update_slice(input, update, indices, name: nil)
      Nodes.apply("XlaDynamicUpdateSlice", [input, update, indices], "T T Tindices", {}, name).output
    end

    # x * log(1 + y), or 0 where x is 0.
    def xlog1py(x, y, name: nil)
      Nodes.apply("Xlog1py", [x, y], "T T", {}, name).output
    end

    # x * log(y), or 0 where x is 0.
    def xlogy(x, y, name: nil)
      Nodes.apply("Xlogy", [x, y], "T T", {}, name).output
    end

    # Zeros of the type and shape of x.
    def zeros_like(x, name: nil)
      Nodes.apply("ZerosLike", [x], "T", {}, name).output
    end

    # Hurwitz's zeta function, or NaN below a `q` of -1000. Only `q` has a gradient.
    def zeta(x, q, name: nil)
      Nodes.apply("Zeta", [x, q], "T T", {}, name).output
    end

    # A dataset whose elements join one of each input's, until the shortest ends.
    def zip_dataset(input_datasets, output_types: nil, output_shapes: nil, name: nil)
      Nodes.apply("ZipDataset", [input_datasets], "*variant", {output_types: ["list(type)", output_types], output_shapes: ["list(shape)", output_shapes]}, name).output
    end
  end
end

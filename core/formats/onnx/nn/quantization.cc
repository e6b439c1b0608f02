// Conversions to and from quantized integers, and elementwise arithmetic on them.

#include "core/formats/onnx/nn/quantization.h"

#include "core/formats/onnx/support/extents.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {

Expr SpreadAlong(const Expr& parameter, const Expr& x, int64_t axis) {
  if (!parameter) return parameter;
  if (parameter.shape().size() == 1) return AsScalar(parameter);
  if (parameter.shape().rank() != 1 && parameter.shape().has_rank()) return parameter;
  const int rank = x.shape().rank();
  if (axis == -1 || rank == 0 || rank == 1) return parameter;
  if (rank == kUnknown) {
    const Expr ones = Op("OnesLike", {SliceAxis(SliceAxis(Shape64(x), 0, axis), 0, 1)});
    return Reshape(parameter, Concat({Int64s(x, {-1}), ones}));
  }
  const absl::StatusOr<int> along = NormalizeAxis(axis, rank);
  x.builder->Fail(along.status());
  return Reshape(parameter, WithSize(Dims(rank - along.value_or(0), 1), 0, -1));
}

Expr Centered(const Expr& x, const Expr& zero, DType dtype) {
  if (!zero) return Cast(x, dtype);
  if (zero.dtype() != x.dtype())
    x.builder->Fail(InvalidArgument("a zero point is of ", zero.dtype(), ", but must be of ",
                                    x.dtype(), " as its values are"));
  return Cast(x, dtype) - Cast(zero, dtype);
}

std::pair<int64_t, int64_t> RangeOfType(DType dtype) {
  const int64_t count = SizeOf(dtype) == 1 ? 256 : 65536;
  const int64_t least = kSignedTypes.contains(dtype) ? -count / 2 : 0;
  return {least, least + count - 1};
}

Expr RoundToType(const Expr& steps, const Expr& zero, DType dtype) {
  if (!kIntegerTypes.contains(dtype) || SizeOf(dtype) > 2 || (zero && zero.dtype() != dtype)) {
    steps.builder->Fail(InvalidArgument("cannot quantize to ", dtype, ": it must be an integer ",
                                        "of 8 or 16 bits, and the type of the zero point"));
    return steps;
  }
  const Expr rounded = Op("Rint", {Widen(steps)});
  const auto [least, greatest] = RangeOfType(dtype);
  return Cast(Clamp(zero ? rounded + Cast(zero, rounded.dtype()) : rounded,
                    static_cast<double>(least), static_cast<double>(greatest)),
              dtype);
}

Quantized QuantizeDynamically(const Expr& x) {
  const Expr all = AxesFrom(x, 0);
  const Expr least = Min(Reduce("Min", x, all, /*keep_dims=*/false), ScalarLike(x, 0));
  const Expr greatest = Max(Reduce("Max", x, all, /*keep_dims=*/false), ScalarLike(x, 0));
  const Expr span = AsScalar(greatest - least);
  const Expr scale = Select(IsZero(span), ScalarLike(x, 1), span / ScalarLike(x, 255));
  const Expr zero = RoundToType(-AsScalar(least) / scale, {}, DType::kUint8);
  return {RoundToType(x / scale, zero, DType::kUint8), scale, zero};
}

namespace {

// Makes a scale or a zero point broadcast to x, whether it is by tensor, by axis or by block.
Expr Spread(OnnxNode& n, const Expr& parameter, const Expr& x) {
  const int64_t axis = n.Int("axis", 1);
  const int64_t block = n.Int("block_size", 0);
  if (block < 0)
    n.builder().Fail(InvalidArgument("'block_size' is ", block, ", but must not be negative"));
  if (!parameter || block <= 0 || parameter.shape().size() == 1)
    return SpreadAlong(parameter, x, axis);
  // What is made of weights by a broadcast is kept between runs, and by a gather it would not be.
  const Expr shape = Shape64(x);
  const Expr blocks = DivideUp(Dim(x, axis), Int64(x, block));
  const Expr length = Min(Dim(x, axis), Int64(x, block));
  const auto with_axis_as = [&](const Exprs& sizes) {
    return Concat({SliceAxis(shape, 0, 0, axis), Op("Pack", sizes),
                   SliceAxis(SliceAxis(shape, 0, axis), 0, 1)});
  };
  const Expr repeated = Op("BroadcastTo", {Reshape(parameter, with_axis_as({blocks, Int64(x, 1)})),
                                           with_axis_as({blocks, length})});
  return Op("Slice", {Reshape(repeated, with_axis_as({blocks * length})), ZerosLike(shape), shape});
}

absl::Status QuantizeLinear(OnnxNode& n) {
  const Expr x = n.input(0);
  const Expr scale = n.setting(1);
  const Expr zero = OptionalInput(n, 2);
  const DType dtype = n.ElementType("output_dtype", zero ? zero.dtype() : DType::kUint8);
  DType precision = n.ElementType("precision", scale.dtype());
  if (!kFloatTypes.contains(precision)) precision = DType::kFloat64;
  const Expr steps = Cast(x, precision) / Spread(n, Cast(scale, precision), x);
  return n.Set(ReshapeLike(RoundToType(steps, Spread(n, zero, x), dtype), x));
}

absl::Status DequantizeLinear(OnnxNode& n) {
  const Expr x = n.widened_input(0);
  const Expr scale = n.setting(1);
  const Expr zero = n.has_input(2) ? Spread(n, n.widened_input(2), x) : Expr();
  const Expr y = Centered(x, zero) * Spread(n, Cast(scale, DType::kFloat32), x);
  return n.Set(ReshapeLike(Cast(y, n.ElementType("output_dtype", scale.dtype())), x));
}

absl::Status DynamicQuantizeLinear(OnnxNode& n) {
  const Quantized y = QuantizeDynamically(n.input());
  RETURN_IF_ERROR(n.Set(y.scale, 1));
  RETURN_IF_ERROR(n.Set(y.zero, 2));
  return n.Set(y.values);
}

void Declare(Rules& rules) {
  rules.Add("QuantizeLinear", QuantizeLinear);
  rules.Add("DequantizeLinear", DequantizeLinear);
  rules.Add("DynamicQuantizeLinear", DynamicQuantizeLinear);
  // ONNX Runtime's quantizer takes these from its own domain for types that an opset lacks.
  rules.Add("com.microsoft.QuantizeLinear", QuantizeLinear);
  rules.Add("com.microsoft.DequantizeLinear", DequantizeLinear);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

// Conversions between element types.

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

Expr Convert(const Expr& x, DType to) {
  if (x.dtype() == to) return x;
  if (to == DType::kString) {
    if (!kFloatTypes.contains(x.dtype()))
      return Op("AsString", {x.dtype() == DType::kBool ? Cast(x, DType::kInt32) : x});
    // Eight digits, and the names of what is no number, are ONNX Runtime's.
    const auto word = [&](const char* text) {
      return x.builder->Constant(Tensor::Of<std::string>({}, {text}));
    };
    const Expr digits = Op("AsString", {x}, {{"shortest", true}, {"precision", int64_t{8}}});
    return Select(
        Op("IsFinite", {x}), digits,
        Select(Op("IsNan", {x}), word("NaN"), Select(IsNegative(x), word("-INF"), word("INF"))));
  }
  if (x.dtype() == DType::kString) {
    const DType read = to == DType::kInt64 || to == DType::kUint64 ? to : DType::kFloat64;
    return Cast(Op("StringToNumber", {x}, {{"out_type", read}}), to);
  }
  // Other rules read such values while the model is imported.
  if (const auto known = KnownInts(x); known && kIntegerTypes.contains(to))
    return x.builder->Constant(Tensor::Vector(to, *known).Reshaped(x.shape().dims()));
  // The Identity keeps Widen from looking through a rounding that the model asks for.
  return to == DType::kFloat16 ? Op("Identity", {Cast(x, to)}) : Cast(x, to);
}

absl::Status BitCast(OnnxNode& n) {
  const Expr x = n.input();
  const DType to = n.ElementType("to");
  REQUIRE(SizeOf(to) == SizeOf(x.dtype()), "cannot take the bits of ", x.dtype(), " as ", to,
          ", which has another width");
  const auto as_number = [](DType type) { return type == DType::kBool ? DType::kUint8 : type; };
  return n.Set(Cast(Op("Bitcast", {Cast(x, as_number(x.dtype()))}, {{"type", as_number(to)}}), to));
}

void Declare(Rules& rules) {
  rules.Add("Cast",
            [](OnnxNode& n) { return n.Set(Convert(n.widened_input(0), n.ElementType("to"))); });
  rules.Add("CastLike",
            [](OnnxNode& n) { return n.Set(Convert(n.widened_input(0), n.input(1).dtype())); });
  rules.Add("BitCast", BitCast);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

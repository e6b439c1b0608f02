// Random numbers, and dropout.

#include <bit>

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Without a seed, the node takes one as the graph's other random nodes do.
NamedAttrs Seeded(std::optional<int64_t> seed, NamedAttrs attrs) {
  if (seed) attrs.insert(attrs.end(), {{"seed", *seed}, {"seed2", int64_t{1}}});
  return attrs;
}

std::optional<int64_t> FloatSeed(OnnxNode& n) {
  if (!n.has_attr("seed")) return std::nullopt;
  return std::bit_cast<uint32_t>(n.Float("seed", 0));
}

Expr Draw(const char* op, const Expr& shape, DType dtype, std::optional<int64_t> seed) {
  return Op(op, {shape}, Seeded(seed, {{"dtype", dtype}}));
}

Expr Normal(OnnxNode& n, const Expr& shape, DType dtype) {
  return n.Float("mean", 0) +
         n.Float("scale", 1) * Draw("RandomStandardNormal", shape, dtype, FloatSeed(n));
}

Expr Uniform(OnnxNode& n, const Expr& shape, DType dtype) {
  const double low = n.Float("low", 0);
  return low + (n.Float("high", 1) - low) * Draw("RandomUniform", shape, dtype, FloatSeed(n));
}

absl::Status Bernoulli(OnnxNode& n) {
  const Expr p = Widen(n.input());
  const Expr drawn = Draw("RandomUniform", Shape64(p), p.dtype(), FloatSeed(n));
  return n.Set(Cast(Less(drawn, p), n.ElementType("dtype", n.input().dtype())));
}

absl::Status Multinomial(OnnxNode& n) {
  const Expr logits = n.input();
  const int64_t count = n.Int("sample_size", 1);
  REQUIRE(count >= 0 && count <= INT32_MAX, "'sample_size' is ", count, ", but must fit int32");
  return n.Set(Op("Multinomial", {logits, AsInts(Int64(logits, count))},
                  Seeded(FloatSeed(n), {{"output_dtype", n.ElementType("dtype", DType::kInt32)}})));
}

// It drops nothing unless its third input says that the model is being trained.
absl::Status Dropout(OnnxNode& n) {
  const Expr x = n.input();
  const Tensor mode = n.has_input(2) ? KnownValue(n.input(2)) : Tensor::Of<bool>({}, {false});
  if (mode && mode.dtype() == DType::kBool && mode.ToInts() == Dims{0}) {
    const DType mask = n.opset() < 10 ? x.dtype() : DType::kBool;
    if (n.wants(1))
      RETURN_IF_ERROR(n.Set(Op("Fill", {Shape64(x), n.builder().Scalar(mask, 1)}), 1));
    return n.Set(x);
  }
  const Expr wide = Widen(x);
  const Expr ratio = ZeroUnless(
      n.input(2), n.has_input(1) ? Cast(n.setting(1), wide.dtype()) : ScalarLike(wide, 0.5));
  const auto seed = n.has_attr("seed") ? std::optional(n.Int("seed", 0)) : std::nullopt;
  const Expr kept =
      Op("GreaterEqual", {Draw("RandomUniform", Shape64(x), wide.dtype(), seed), ratio});
  RETURN_IF_ERROR(n.Set(kept, 1));
  return n.Set(Cast(ZeroUnless(kept, wide / (1 - ratio)), x.dtype()));
}

void Declare(Rules& rules) {
  for (const auto& [name, draw] : {std::pair("RandomNormal", Normal), {"RandomUniform", Uniform}}) {
    rules.Add(name, [draw](OnnxNode& n) {
      return n.Set(draw(n, Int64s({&n.builder()}, n.Ints("shape")),
                        n.ElementType("dtype", DType::kFloat32)));
    });
    rules.Add(absl::StrCat(name, "Like"), [draw](OnnxNode& n) {
      return n.Set(draw(n, Shape64(n.input()), n.ElementType("dtype", n.input().dtype())));
    });
  }
  rules.Add("Bernoulli", Bernoulli);
  rules.Add("Multinomial", Multinomial);
  rules.Add("Dropout", Dropout);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

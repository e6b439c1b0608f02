// Ops that stand for a few steps of a transformer's layer: the gated activations, and what ONNX
// Runtime's optimizer makes. The compiler fuses the steps again.

#include "core/formats/onnx/nn/gates.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Returns x plus an input, if the node has that.
Expr PlusInput(OnnxNode& n, const Expr& x, int i) {
  return n.has_input(i) ? x + Cast(n.input(i), x.dtype()) : x;
}

absl::Status SetRounded(OnnxNode& n, const Expr& y, int output = 0) {
  return n.Set(Cast(y, n.input().dtype()), output);
}

Expr InverseRms(const Expr& x, int64_t first_axis, float epsilon) {
  return Op("Rsqrt", {epsilon + Reduce("Mean", x * x, AxesFrom(x, first_axis))});
}

absl::Status SimplifiedLayerNormalization(OnnxNode& n) {
  const DType stash = n.ElementType("stash_type", DType::kFloat32);
  const Expr x = Widen(n.input(0));
  const Expr inverse = InverseRms(x, n.Int("axis", -1), n.Float("epsilon", 1e-5F));
  RETURN_IF_ERROR(n.Set(Cast(inverse, stash), 1));
  return n.Set(Cast(x * inverse * Cast(n.input(1), x.dtype()), n.input(1).dtype()));
}

// The simplified form neither takes the mean away nor adds an offset.
absl::Status SkipLayerNormalization(OnnxNode& n, bool is_simplified) {
  const Expr sum = PlusInput(n, Widen(n.input(0)) + Widen(n.input(1)), is_simplified ? 3 : 4);
  const Expr mean = Reduce("Mean", sum, Int64(sum, -1));
  const Expr x = is_simplified ? sum : sum - mean;
  const Expr inverse = InverseRms(x, -1, n.Float("epsilon", 1e-12F));
  RETURN_IF_ERROR(n.Set(Cast(is_simplified ? ZerosLike(mean) : mean, DType::kFloat32), 1));
  RETURN_IF_ERROR(n.Set(Cast(inverse, DType::kFloat32), 2));
  RETURN_IF_ERROR(SetRounded(n, sum, 3));
  const Expr y = x * inverse * Cast(n.input(2), x.dtype());
  return SetRounded(n, is_simplified ? y : PlusInput(n, y, 3));
}

// Returns an operand of FusedMatMul as matrices. With `rotates`, its first axis is their rows.
absl::StatusOr<Expr> Matrices(const Expr& x, bool rotates, int64_t vector_axis) {
  if (x.shape().rank() == 1) return Unsqueeze(Widen(x), {vector_axis});
  if (!rotates) return Widen(x);
  ASSIGN_OR_RETURN(const int rank, RankOf(x, 3));
  return Transpose(Widen(x), Join(AxisRange(1, rank - 1), {0, rank - 1}));
}

absl::Status FusedMatMul(OnnxNode& n) {
  const bool is_row = n.input(0).shape().rank() == 1;
  const bool is_column = n.input(1).shape().rank() == 1;
  ASSIGN_OR_RETURN(const Expr a, Matrices(n.input(0), n.Flag("transBatchA"), 0));
  ASSIGN_OR_RETURN(const Expr b, Matrices(n.input(1), n.Flag("transBatchB"), 1));
  Expr y = MatMul(a, b, n.Flag("transA") && !is_row, n.Flag("transB") && !is_column);
  if (is_row) y = Squeeze(y, {-2});
  if (is_column) y = Squeeze(y, {-1});
  const float alpha = n.Float("alpha", 1);
  return SetRounded(n, alpha == 1 ? y : alpha * y);
}

void Declare(Rules& rules) {
  rules.Add("GeGLU", [](OnnxNode& n) {
    return SetRounded(n, Gelu(n, Widen(n.input(0))) * Widen(n.input(1)));
  });
  rules.Add("SwiGLU", [](OnnxNode& n) {
    return SetRounded(n, Swish(Widen(n.input(0)), n.Float("alpha", 1)) * Widen(n.input(1)));
  });
  for (const char* op : {"com.microsoft.Gelu", "com.microsoft.BiasGelu"}) {
    rules.Add(op, [](OnnxNode& n) {
      return SetRounded(n, ExactGelu(PlusInput(n, Widen(n.input()), 1)));
    });
  }
  rules.Add("com.microsoft.FastGelu",
            [](OnnxNode& n) { return SetRounded(n, TanhGelu(PlusInput(n, Widen(n.input()), 1))); });
  rules.Add("com.microsoft.QuickGelu", [](OnnxNode& n) {
    return SetRounded(n, Swish(Widen(n.input()), n.Float("alpha", 1.702F)));
  });
  // ONNX Runtime puts this op in the standard's domain, though it is no part of the standard.
  rules.Add("SimplifiedLayerNormalization", SimplifiedLayerNormalization);
  rules.Add("com.microsoft.SkipLayerNormalization",
            [](OnnxNode& n) { return SkipLayerNormalization(n, /*is_simplified=*/false); });
  rules.Add("com.microsoft.SkipSimplifiedLayerNormalization",
            [](OnnxNode& n) { return SkipLayerNormalization(n, /*is_simplified=*/true); });
  rules.Add("com.microsoft.FusedMatMul", FusedMatMul);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

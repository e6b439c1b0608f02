// Products of matrices, and determinants.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/formats/onnx/support/arithmetic.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// A vector counts as one row on the left and as one column on the right, as in NumPy.
Expr Product(const Expr& a, const Expr& b, bool transpose_a = false, bool transpose_b = false) {
  if (a.shape().rank() == 1) {
    const Expr row = Product(Unsqueeze(a, {0}), b, false, transpose_b);
    return Squeeze(row, {b.shape().rank() == 1 ? -1 : -2});
  }
  if (b.shape().rank() == 1) return Squeeze(MatMul(a, Unsqueeze(b, {1}), transpose_a), {-1});
  return MatMul(a, b, transpose_a, transpose_b);
}

absl::Status Gemm(OnnxNode& n) {
  const auto scaled = [](float factor, const Expr& x) {
    return factor == 1 ? x : factor * AsReal(x);
  };
  Expr y = scaled(n.Float("alpha", 1), Product(Widen(n.input(0)), Widen(n.input(1)),
                                               n.Flag("transA"), n.Flag("transB")));
  if (const float beta = n.Float("beta", 1); n.has_input(2) && beta != 0) {
    const Expr bias = scaled(beta, Widen(n.input(2)));
    y = y.dtype() == bias.dtype() ? y + bias : AsReal(y) + AsReal(bias);
  }
  return n.Set(Cast(y, n.input().dtype()));
}

// Returns the ellipsis if `terms` have one, and then in order the letters that `keeps` accepts,
// given how often each occurs.
std::string Labels(std::string_view terms, absl::FunctionRef<bool(char, int64_t)> keeps) {
  std::string labels = absl::StrContains(terms, "...") ? "..." : "";
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    const int64_t count = std::ranges::count(terms, letter);
    if (absl::ascii_isalpha(letter) && count > 0 && keeps(letter, count)) labels += letter;
  }
  return labels;
}

// Our Einsum takes at most two operands, so more are taken in from left to right.
absl::Status Einsum(OnnxNode& n) {
  constexpr int kMaxOperands = 64;
  const std::string equation = absl::StrReplaceAll(n.String("equation"), {{" ", ""}});
  const std::pair<std::string, std::string> sides =
      absl::StrSplit(equation, absl::MaxSplits("->", 1));
  const std::vector<std::string> terms = absl::StrSplit(sides.first, ',');
  REQUIRE(std::ssize(terms) == n.num_inputs() && n.num_inputs() <= kMaxOperands, "the equation ",
          Quote(equation), " must have a term for each input, of which there may be ",
          kMaxOperands);
  std::string output = absl::StrContains(equation, "->")
                           ? sides.second
                           : Labels(equation, [](char, int64_t count) { return count == 1; });
  // An ellipsis that the output lacks is summed over.
  const bool sums_ellipsis =
      absl::StrContains(equation, "...") && !absl::StrContains(output, "...");
  const int64_t kept_axes = std::ssize(output);
  if (sums_ellipsis) output += "...";

  Exprs operands = {Widen(n.input(0))};
  std::string left = terms[0];
  for (int i = 1; i < n.num_inputs(); ++i) {
    operands.push_back(Widen(n.input(i)));
    absl::StrAppend(&left, ",", terms[i]);
    if (i + 1 == n.num_inputs()) break;
    const std::string later = absl::StrJoin(terms.begin() + i + 1, terms.end(), "") + output;
    const std::string needed =
        Labels(left, [&](char letter, int64_t) { return absl::StrContains(later, letter); });
    operands = {Op("Einsum", operands, {{"equation", left + "->" + needed}})};
    left = needed;
  }
  Expr y = Op("Einsum", operands, {{"equation", left + "->" + output}});
  if (sums_ellipsis) y = Reduce("Sum", y, AxesFrom(y, kept_axes), /*keep_dims=*/false);
  return n.Set(Cast(y, n.input().dtype()));
}

void Declare(Rules& rules) {
  rules.Add("MatMul", [](OnnxNode& n) {
    return n.Set(
        Arithmetic({n.input(0), n.input(1)}, [](const Exprs& x) { return Product(x[0], x[1]); }));
  });
  rules.Add("Gemm", Gemm);
  rules.Add("Einsum", Einsum);
  rules.Add("Det", [](OnnxNode& n) { return n.Set(Op("MatrixDeterminant", {n.input()})); });
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

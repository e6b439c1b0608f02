// Scaled dot-product attention. Queries, keys and values are [batch, heads, tokens, width] here,
// and scores are [batch, heads, queries, keys].

#include "core/formats/onnx/support/extents.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

constexpr double kMasked = -std::numeric_limits<double>::infinity();

// Multiplies each head of x by the head of `shared` that its group has. A group's rows go into one
// matrix, so that keys and values are neither copied nor read twice.
Expr ByGroup(const Expr& x, const Expr& shared, bool transposes) {
  const int64_t heads = KnownDim(x, 1);
  if (heads != kUnknown && heads == KnownDim(shared, 1))
    return MatMul(x, shared, false, transposes);
  const Expr groups = Dim(shared, 1);
  const Expr rows = Dim(x, 1) / groups * Dim(x, 2);
  const Expr y = MatMul(ReshapeEnd(x, 3, {groups, rows, Dim(x, 3)}), shared, false, transposes);
  return ReshapeEnd(y, 3, {Dim(x, 1), Dim(x, 2), Dim(y, 3)});
}

Expr Scores(OnnxNode& n, const Expr& queries, const Expr& keys) {
  const Expr products = ByGroup(Widen(queries), Widen(keys), /*transposes=*/true);
  if (n.has_attr("scale")) return n.Float("scale", 1) * products;
  return products * Op("Rsqrt", {Cast(Dim(queries, 3), products.dtype())});
}

Expr Mix(const Expr& weights, const Expr& values) {
  const Expr wide = Widen(values);
  return ByGroup(Cast(weights, wide.dtype()), wide, /*transposes=*/false);
}

// Returns whether an input has rank 3, with its heads side by side in the last axis. `count` is the
// attribute that then says how many there are.
bool IsPacked(OnnxNode& n, int i, std::string_view count) {
  const PartialShape shape = n.input(i).shape();
  return shape.has_rank() ? shape.rank() == 3 : n.has_attr(count);
}

// Returns an input with an axis for its heads.
absl::StatusOr<Expr> WithHeads(OnnxNode& n, int i, std::string_view count) {
  if (!IsPacked(n, i, count)) return OfRank(n.input(i), 4);
  const int64_t heads = n.RequiredInt(count);
  REQUIRE(heads > 0, Quote(count), " is ", heads, ", but must be positive");
  const Expr split = SplitLast(OfRank(n.input(i), 3), heads);
  return Transpose(Fitted(split, Dims{kUnknown, kUnknown, heads, kUnknown}), {0, 2, 1, 3});
}

Expr BiasOf(const Expr& allowed, DType dtype) {
  return Select(allowed, allowed.builder->Scalar(dtype, 0),
                allowed.builder->Scalar(dtype, kMasked));
}

// Returns what the mask, the causal order, the window and the padding add to the scores. The result
// converts to false if the node has none of them.
absl::StatusOr<Expr> Bias(OnnxNode& n, const Expr& queries, const Expr& keys, DType dtype) {
  const Expr length = Dim(keys, 2);
  Expr bias;
  const auto add = [&](const Expr& term) { bias = bias ? bias + term : term; };
  if (n.has_input(3)) {
    const Expr mask = n.input(3);
    ASSIGN_OR_RETURN(const int rank, RankOf(mask));
    add(mask.dtype() == DType::kBool ? BiasOf(mask, dtype) : Cast(mask, dtype));
    // From opset 24 on, the keys that a mask is too short for are masked.
    if (n.opset() >= 24 && rank > 0) bias = PadEnd(bias, -1, length - Dim(mask, -1), kMasked);
  }
  const Expr key_places = CountTo(length);
  Expr places = Unsqueeze(CountTo(Dim(queries, 2)), {1});
  if (n.has_input(4)) places = places + Dim(n.input(4), 2);
  if (n.has_input(6)) {
    const Expr filled = Unsqueeze(OfRank(n.input(6), 1), {1, 2, 3});
    add(BiasOf(Less(key_places, filled), dtype));
    places = places + (filled - Dim(queries, 2));
  }
  const int64_t left = n.Int("left_window_size", -1);
  int64_t right = n.Int("right_window_size", -1);
  REQUIRE(left >= -1 && right >= -1, "a window's size must be -1 or more");
  if (n.Flag("is_causal")) right = 0;
  if (left >= 0) add(BiasOf(Op("LessEqual", {places - key_places, Int64(keys, left)}), dtype));
  if (right >= 0) add(BiasOf(Op("LessEqual", {key_places - places, Int64(keys, right)}), dtype));
  return bias;
}

absl::Status Attention(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Expr queries, WithHeads(n, 0, "q_num_heads"));
  ASSIGN_OR_RETURN(Expr keys, WithHeads(n, 1, "kv_num_heads"));
  ASSIGN_OR_RETURN(Expr values, WithHeads(n, 2, "kv_num_heads"));
  if (n.has_input(4) || n.has_input(5)) {
    REQUIRE(!n.has_input(6), "cannot take both past keys and 'nonpad_kv_seqlen'");
    keys = Concat({n.input(4), keys}, 2);
    values = Concat({n.input(5), values}, 2);
  }
  RETURN_IF_ERROR(n.Set(keys, 1));
  RETURN_IF_ERROR(n.Set(values, 2));

  const Expr scores = Scores(n, queries, keys);
  const double cap = n.Float("softcap", 0);
  const Expr capped = cap > 0 ? cap * Op("Tanh", {scores / ScalarLike(scores, cap)}) : scores;
  ASSIGN_OR_RETURN(const Expr bias, Bias(n, queries, keys, scores.dtype()));
  const Expr biased = bias ? capped + bias : capped;
  const bool is_precise = n.ElementType("softmax_precision", DType::kFloat32) == DType::kFloat64;
  const auto softmax = [&](const Expr& x) {
    return Op("Softmax", {is_precise ? Cast(x, DType::kFloat64) : x});
  };
  Expr weights;
  if (n.has_input(3) || n.has_input(6) || n.Int("left_window_size", -1) >= 0) {
    // A query that may see no key gives zeros. Its bias is dropped, since the softmax of that row
    // would spoil the gradients.
    const Expr best = bias.shape().rank() == 0 ? bias : Reduce("Max", bias, Int64(bias, -1));
    const Expr is_blind = Op("Equal", {best, ScalarLike(bias, kMasked)});
    weights = ZeroIf(is_blind, softmax(capped + ZeroIf(is_blind, bias)));
  } else {
    weights = softmax(biased);
  }

  const Expr stages[] = {scores, capped, biased, weights};
  const int64_t mode = n.Int("qk_matmul_output_mode", 0);
  REQUIRE(mode >= 0 && mode < std::ssize(stages), "'qk_matmul_output_mode' is ", mode,
          ", but must be from 0 to 3");
  RETURN_IF_ERROR(n.Set(Cast(stages[mode], queries.dtype()), 3));
  const Expr y = Cast(Mix(weights, values), queries.dtype());
  return n.Set(IsPacked(n, 0, "q_num_heads") ? MergeLast(Transpose(y, {0, 2, 1, 3})) : y);
}

// Returns what the graph in an attribute makes of x, or x if there is no such attribute.
absl::StatusOr<Expr> Modified(OnnxNode& n, std::string_view attribute, const Expr& x) {
  if (!n.has_attr(attribute)) return x;
  ASSIGN_OR_RETURN(const Body body, n.GraphAttr(attribute));
  ASSIGN_OR_RETURN(const Exprs results, body.build({x}));
  REQUIRE(results.size() == 1 && results[0].dtype() == x.dtype(), Quote(attribute),
          " must return one tensor of ", x.dtype());
  return ReshapeLike(results[0], x);
}

absl::Status FlexAttention(OnnxNode& n) {
  const auto input = [&](int i) { return OfRank(n.input(i), 4); };
  const Expr raw = Scores(n, input(0), input(1));
  const DType precision = n.ElementType("softmax_precision", raw.dtype());
  ASSIGN_OR_RETURN(const Expr scores, Modified(n, "score_mod", Cast(raw, precision)));
  ASSIGN_OR_RETURN(const Expr weights, Modified(n, "prob_mod", Op("Softmax", {scores})));
  return n.Set(Cast(Mix(weights, input(2)), n.input().dtype()));
}

void Declare(Rules& rules) {
  rules.Add("Attention", Attention);
  rules.Add("ai.onnx.preview.FlexAttention", FlexAttention);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

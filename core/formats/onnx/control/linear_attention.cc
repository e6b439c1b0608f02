// LinearAttention, a recurrence whose state is one matrix from keys to values for each head.

#include "core/formats/onnx/control/bodies.h"
#include "core/formats/onnx/support/extents.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Returns an input [batch, tokens, heads * width] as float32 [tokens, batch, heads, 1, width].
Expr ByToken(OnnxNode& n, int i, const Expr& heads) {
  const Expr x = OfRank(Widen(n.input(i)), 3);
  const Expr split = ReshapeEnd(x, 1, {heads, Int64(x, 1), Dim(x, 2) / heads});
  return Transpose(split, {1, 0, 2, 3, 4});
}

absl::Status LinearAttention(OnnxNode& n) {
  const std::string rule = n.String("update_rule", "gated_delta");
  const bool is_gated = rule == "gated" || rule == "gated_delta";
  const bool is_delta = rule == "delta" || rule == "gated_delta";
  REQUIRE(is_gated || is_delta || rule == "linear", "'update_rule' is ", Quote(rule),
          ", but must be linear, gated, delta or gated_delta");
  REQUIRE(n.has_input(4) == is_gated && n.has_input(5) == is_delta,
          "only a gated rule takes a decay, and only a delta rule a beta, and each needs it");
  const int64_t query_heads = n.RequiredInt("q_num_heads");
  const int64_t key_heads = n.RequiredInt("kv_num_heads");
  const int64_t value_heads = n.Int("v_num_heads", 0) == 0 ? key_heads : n.Int("v_num_heads", 0);
  REQUIRE(std::min({query_heads, key_heads, value_heads}) > 0 && query_heads % key_heads == 0 &&
              value_heads % key_heads == 0 && std::min(query_heads, value_heads) == key_heads,
          "the heads of either queries or values must be a multiple of those of keys, and the ",
          "others as many");
  n.Int("chunk_size", 0);  // It is a hint that changes no result.

  const Expr x = n.input(0);
  const Expr batch = Dim(x, 0);
  const Expr tokens = Dim(x, 1);
  const Expr heads = Int64(x, value_heads);
  const auto for_each_state = [&](const Expr& y) {
    if (value_heads == key_heads) return y;
    return Gather(y, CountTo(heads) / Int64(x, value_heads / key_heads), 2);
  };
  const Expr keys = for_each_state(ByToken(n, 1, Int64(x, key_heads)));
  const Expr values = ByToken(n, 2, heads);
  const Expr key_width = Dim(keys, 4);
  const Expr value_width = Dim(values, 4);
  // The queries that read one state are the rows of a matrix.
  const Expr readers = Int64(x, query_heads / key_heads);
  const Expr queries =
      for_each_state(ReshapeEnd(ByToken(n, 0, Int64(x, key_heads)), 2, {readers, key_width}));

  Loop loop{.scanned = {queries, keys, values}};
  if (is_gated) loop.scanned.push_back(SwapAxes(Op("Exp", {ByToken(n, 4, heads)}), -1, -2));
  if (is_delta) loop.scanned.push_back(ByToken(n, 5, Dim(n.input(5), 2)));
  const Expr state_shape = Op("Pack", {batch, heads, key_width, value_width});
  loop.state = {OfRank(n.has_input(3) ? Reshape(Cast(n.input(3), keys.dtype()), state_shape)
                                      : Op("Fill", {state_shape, ScalarLike(keys, 0)}),
                       4)};
  loop.body = [&](const Iteration& token) -> absl::StatusOr<IterationResults> {
    const Expr& key = token.rows[1];
    const Expr decayed = is_gated ? token.state[0] * token.rows[3] : token.state[0];
    Expr update = token.rows[2];
    if (is_delta) update = token.rows.back() * (update - MatMul(key, decayed));
    const Expr state = decayed + SwapAxes(key, -1, -2) * update;
    IterationResults results{.state = {state}, .rows = {MatMul(token.rows[0], state)}};
    if (n.wants(2)) results.rows.push_back(state);
    return results;
  };
  ASSIGN_OR_RETURN(const LoopResults results, BuildLoop(n, loop));

  // Returns [batch, tokens, heads, rows, value width].
  const auto stacked = [&](int sequence, const Expr& rows) {
    const Expr shape = AsInts(Op("Pack", {batch, heads, rows, value_width}));
    const Expr all = Op("TensorListStack", {results.sequences[sequence], shape},
                        {{"element_dtype", keys.dtype()}});
    return SwapAxes(ReshapeTo(all, {tokens, batch, heads, rows, value_width}), 0, 1);
  };
  const DType state_type = n.has_input(3) ? n.input(3).dtype() : x.dtype();
  RETURN_IF_ERROR(n.Set(Cast(Reshape(results.state[0], state_shape), state_type), 1));
  if (n.wants(2)) RETURN_IF_ERROR(n.Set(Cast(stacked(1, key_width), state_type), 2));
  const float scale = n.Float("scale", 0);
  const Expr factor =
      scale != 0 ? ScalarLike(keys, scale) : Op("Rsqrt", {Cast(key_width, keys.dtype())});
  const Expr y = ReshapeEnd(stacked(0, readers), 3, {heads * readers * value_width});
  return n.Set(Cast(y * factor, x.dtype()));
}

void Declare(Rules& rules) { rules.Add("LinearAttention", LinearAttention); }

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

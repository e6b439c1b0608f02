// Shapes, and the ops that rearrange or repeat all of a tensor.

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

absl::Status Shape(OnnxNode& n) {
  const Expr shape = Shape64(n.input());
  if (!n.has_attr("start") && !n.has_attr("end")) return n.Set(shape);
  return n.Set(SliceAxis(shape, 0, n.Int("start", 0), n.Int("end", INT64_MAX)));
}

// Returns the gathered vector of which x is the one row, perhaps after a cast, and else x. Class
// labels come from ArrayFeatureExtractor as such a row, whose first axis is not that of a batch.
Expr WithoutRowAxis(const Expr& x) {
  if (x.shape().rank() != 2 || x.shape().dim(0) != 1) return x;
  const Edge row = x.edge.node->op_name == "Cast" ? x.edge.node->inputs[0] : x.edge;
  if (row.node->op_name != "ExpandDims") return x;
  const Expr vector = x.builder->Wrap(row.node->inputs[0]);
  if (vector.edge.node->op_name != "GatherV2") return x;
  return vector.dtype() == x.dtype() ? vector : Cast(vector, x.dtype());
}

// Unless `allowzero` is set, a zero stands for the input's size along that axis.
absl::Status ReshapeRule(OnnxNode& n) {
  const Expr x = n.input(0);
  const Expr shape = n.input(1);
  const std::optional<Dims> known = KnownInts(shape);
  if (known && std::ranges::count(*known, 0) == 0) return n.Set(Reshape(WithoutRowAxis(x), *known));
  if (n.Flag("allowzero")) return n.Set(Reshape(x, shape));
  const int64_t length = shape.shape().size();
  const Expr padded = Concat({Shape64(x), shape});
  const Expr own = length != kUnknown ? SliceAxis(padded, 0, 0, length)
                                      : Op("Slice", {padded, Int64s(x, {0}), Shape64(shape)});
  // The check tells the graph the result's rank.
  return n.Set(Reshape(x, Fitted(Select(IsZero(shape), own, shape), shape.shape())));
}

absl::Status FlattenRule(OnnxNode& n) {
  const Expr x = n.input();
  const int64_t axis = n.Int("axis", 1);
  const int rank = x.shape().rank();
  REQUIRE(rank == kUnknown || (axis >= -rank && axis <= rank), "axis ", axis, " is outside shape ",
          x.shape());
  const auto product = [&](int64_t begin, int64_t end) {
    return Reduce("Prod", SliceAxis(Shape64(x), 0, begin, end), Int64(x, 0));
  };
  return n.Set(Reshape(x, Concat({product(0, axis), product(axis, INT64_MAX)})));
}

// Returns the axes of a tensor of this rank that are not among `axes`.
Expr OtherAxes(const Expr& rank, const Expr& axes) {
  return Op("ListDiff", {Range(Int64(rank, 0), rank), WrapNegative(Flatten(axes), rank)});
}

// Reshapes x to a shape that has `axes` more than it, or fewer if `sign` is -1. The graph learns
// the result's rank if it knows both numbers.
Expr ReshapeByAxes(const Expr& x, const Expr& shape, const Expr& axes, int sign) {
  if (!x.shape().has_rank() || !axes.shape().is_known()) return Reshape(x, shape);
  const int64_t rank = x.shape().rank() + sign * axes.shape().size();
  return Reshape(x, Fitted(shape, Dims{std::max<int64_t>(rank, 0)}));
}

absl::Status SqueezeRule(OnnxNode& n) {
  const Expr x = n.input();
  const Expr axes = n.IntsOrInput("axes", 1);
  if (!axes) return n.Set(Op("Squeeze", {x}));
  if (const auto known = KnownInts(axes))
    return n.Set(Op("Squeeze", {x}, {{"squeeze_dims", *known}}));
  return n.Set(ReshapeByAxes(x, Gather(Shape64(x), OtherAxes(Rank64(x), axes)), axes, -1));
}

absl::Status UnsqueezeRule(OnnxNode& n) {
  const Expr x = n.input();
  const Expr axes = n.IntsOrInput("axes", 1);
  REQUIRE(axes, "needs axes");
  if (const auto known = KnownInts(axes)) return n.Set(Unsqueeze(x, *known));
  const Expr rank = Rank64(x) + Cast(Op("Size", {axes}), DType::kInt64);
  const Expr ones = Op("Fill", {Flatten(rank), Int64(x, 1)});
  return n.Set(ReshapeByAxes(x, WithAxes(ones, OtherAxes(rank, axes), Shape64(x)), axes, 1));
}

absl::Status TransposeRule(OnnxNode& n) {
  const Expr x = n.input();
  if (n.has_attr("perm")) return n.Set(Transpose(x, n.Ints("perm")));
  if (x.shape().has_rank()) {
    const Dims axes = AxisRange(0, x.shape().rank());
    return n.Set(Transpose(x, {axes.rbegin(), axes.rend()}));
  }
  return n.Set(Op("Transpose", {x, Op("ReverseV2", {AxesFrom(x, 0), Int64s(x, {0})})}));
}

// The input and the shape broadcast against each other.
absl::Status Expand(OnnxNode& n) {
  const Expr x = n.input(0);
  const Expr shape = n.input(1);
  Expr both = Op("BroadcastArgs", {Shape64(x), shape});
  if (x.shape().has_rank() && shape.shape().is_known()) {
    const int64_t rank = std::max<int64_t>(x.shape().rank(), shape.shape().size());
    both = Fitted(both, Dims{rank});
  }
  return n.Set(Op("BroadcastTo", {x, both}));
}

absl::Status ReverseSequence(OnnxNode& n) {
  return n.Set(Op("ReverseSequence", {n.input(0), n.input(1)},
                  {{"seq_dim", n.Int("time_axis", 0)}, {"batch_dim", n.Int("batch_axis", 1)}}));
}

void Declare(Rules& rules) {
  rules.Add("Identity", [](OnnxNode& n) { return n.Set(n.widened_input(0)); });
  rules.Add("Shape", Shape);
  rules.Add("Size", [](OnnxNode& n) {
    return n.Set(Op("Size", {n.input()}, {{"out_type", DType::kInt64}}));
  });
  rules.Add("Reshape", ReshapeRule);
  rules.Add("Flatten", FlattenRule);
  rules.Add("Squeeze", SqueezeRule);
  rules.Add("Unsqueeze", UnsqueezeRule);
  rules.Add("Transpose", TransposeRule);
  rules.Add("Expand", Expand);
  rules.Add("Tile", [](OnnxNode& n) { return n.Set(Op("Tile", {n.input(0), n.input(1)})); });
  rules.Add("ReverseSequence", ReverseSequence);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

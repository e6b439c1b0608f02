// Cutting tensors apart, and joining them.

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Slices axes that are known now. The other axes are masked, so the graph keeps their sizes.
absl::Status SliceKnownAxes(OnnxNode& n, const Dims& axes, const Expr& starts, const Expr& ends,
                            const Expr& steps) {
  constexpr int64_t kMaxIndices = 32;
  const int64_t last = axes.empty() ? -1 : std::ranges::max(axes);
  REQUIRE(last < kMaxIndices, "cannot slice axis ", last, "; the last that can be is ",
          kMaxIndices - 1);
  int64_t whole = (int64_t{1} << (last + 1)) - 1;
  for (int64_t axis : axes) {
    REQUIRE((whole >> axis & 1) != 0, "axis ", axis, " is sliced twice");
    whole &= ~(int64_t{1} << axis);
  }
  const auto spread = [&](const Expr& values, int64_t others) {
    Dims all(last + 1, others);
    if (!values) return Int64s(starts, all);
    if (const auto known = KnownInts(values); known && known->size() == axes.size()) {
      for (size_t i = 0; i < axes.size(); ++i) all[axes[i]] = (*known)[i];
      return Int64s(starts, all);
    }
    if (axes.size() == 1)
      return Concat({Int64s(starts, Head(all, -1)), Cast(values, DType::kInt64)});
    return WithAxes(Int64s(starts, all), Int64s(starts, axes), values);
  };
  return n.Set(Op("StridedSlice", {n.input(), spread(starts, 0), spread(ends, 0), spread(steps, 1)},
                  {{"begin_mask", whole}, {"end_mask", whole}}));
}

absl::Status Slice(OnnxNode& n) {
  const Expr x = n.input();
  const Expr starts = n.IntsOrInput("starts", 1);
  const Expr ends = n.IntsOrInput("ends", 2);
  REQUIRE(starts && ends, "needs starts and ends");
  Expr axes = n.IntsOrInput("axes", 3);
  const Expr steps = n.has_input(4) ? n.input(4) : Expr();
  if (!axes) {
    const int64_t count = starts.shape().size();
    axes = count != kUnknown && count <= kMaxRank ? Int64s(x, AxisRange(0, count))
                                                  : Range(Int64(x, 0), Dim(starts, 0));
  }
  if (std::optional<Dims> known = KnownInts(axes)) {
    if (x.shape().has_rank()) {
      ASSIGN_OR_RETURN(known, NormalizeAxes(*known, x.shape().rank()));
    }
    if (std::ranges::all_of(*known, [](int64_t axis) { return axis >= 0; }))
      return SliceKnownAxes(n, *known, starts, ends, steps);
  }
  const Expr shape = Shape64(x);
  const Expr ones = Op("OnesLike", {shape});
  return n.Set(
      Op("StridedSlice", {x, WithAxes(ZerosLike(shape), axes, starts), WithAxes(shape, axes, ends),
                          steps ? WithAxes(ones, axes, steps) : ones}));
}

// Without sizes the parts are equal, except that from opset 18 on the last may be smaller.
absl::Status Split(OnnxNode& n) {
  const Expr x = n.input();
  const int64_t axis = n.Int("axis", 0);
  const int64_t count = n.num_outputs();
  REQUIRE(count > 0 && n.Int("num_outputs", count) == count, "'num_outputs' must be the ", count,
          " outputs that the node has");
  REQUIRE(axis >= -kMaxRank && axis < kMaxRank, "axis ", axis, " is outside shape ", x.shape());
  const Expr along = n.builder().Scalar(DType::kInt32, static_cast<double>(axis));
  Expr sizes = n.IntsOrInput("split", 1);
  if (sizes && sizes.shape().size() == 0) sizes = {};
  if (!sizes && n.has_attr("num_outputs")) {
    const Expr total = Dim(x, axis);
    const Expr each = (Int64(x, count - 1) + total) / Int64(x, count);
    const Expr left = total - each * Int64s(x, AxisRange(0, count));
    sizes = Max(Min(each, left), Int64(x, 0));
  }
  const Expr parts = sizes ? Op("SplitV", {x, sizes, along}, {{"num_split", count}})
                           : Op("Split", {along, x}, {{"num_split", count}});
  for (int i = 0; i < count; ++i) RETURN_IF_ERROR(n.Set(parts.output(i), i));
  return absl::OkStatus();
}

absl::Status ConcatRule(OnnxNode& n) {
  const int64_t axis = n.RequiredInt("axis");
  Exprs parts = {n.input(0)};
  for (int i = 1; i < n.num_inputs(); ++i) parts.push_back(n.input(i));
  const auto is_known_list = [](const Expr& part) {
    return part.dtype() == DType::kInt64 && part.shape().rank() == 1 &&
           part.shape().size() <= kMaxRank && KnownInts(part);
  };
  if ((axis != 0 && axis != -1) || !std::ranges::all_of(parts, is_known_list))
    return n.Set(Concat(parts, axis));
  // Other rules read such values while the model is imported.
  Dims all;
  for (const Expr& part : parts) all = Join(std::move(all), *KnownInts(part));
  return n.Set(Int64s(parts[0], all));
}

void Declare(Rules& rules) {
  rules.Add("Slice", Slice);
  rules.Add("Split", Split);
  rules.Add("Concat", ConcatRule);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

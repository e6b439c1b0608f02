// Reductions over a list of axes.
#include <algorithm>

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ir::Reduction;

absl::StatusOr<Dims> Axes(const Tensor& listed, int rank) {
  Dims axes = listed.ToInts();
  std::vector<bool> seen(rank);
  for (int64_t& axis : axes) {
    ASSIGN_OR_RETURN(axis, NormalizeAxis(axis, rank));
    if (seen[axis]) return InvalidArgument("axis ", axis, " is listed twice");
    seen[axis] = true;
  }
  return axes;
}

absl::Status ReducedShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtMost(1, 1));
  const bool keep = c.attr<bool>("keep_dims");
  const int rank = c.shape(0).rank();
  if (rank == kUnknown || c.constant(1) == nullptr) {
    return c.SetShape(keep ? PartialShape::OfRank(rank) : PartialShape());
  }
  ASSIGN_OR_RETURN(const Dims axes, Axes(*c.constant(1), rank));
  Dims shape;
  for (int axis = 0; axis < rank; ++axis) {
    const bool reduced = std::ranges::count(axes, axis) > 0;
    if (!reduced || keep) shape.push_back(reduced ? 1 : c.shape(0).dim(axis));
  }
  return c.SetShape(shape);
}

// `type` is "T", which the caller declares, or a dtype.
OpDef& Reducer(OpRegistry& ops, const std::string& name, const std::string& type,
               std::function<Array(const Array&, const Dims&)> reduce) {
  return ops
      .Add(name + "(input: " + type + ", reduction_indices: const Tidx) -> (output: " + type + ")")
      .Optional("keep_dims", false)
      .Type("Tidx", kIndexTypes, DType::kInt32)
      .Shape(ReducedShape)
      .Lower([reduce = std::move(reduce)](Lowering& l) -> absl::Status {
        ASSIGN_OR_RETURN(const Dims axes, Axes(l.constant(1), l.input(0).rank()));
        return l.Set(Reshape(reduce(l.input(0), axes), l.output_shape()));
      });
}

auto By(Reduction reduction) {
  return [reduction](const Array& x, const Dims& axes) { return Reduce(reduction, x, axes); };
}

Array Mean(const Array& x, const Dims& axes) {
  // Narrow integers would overflow in the sum although their mean fits.
  const DType wide = kSignedTypes.contains(x.dtype)     ? DType::kInt64
                     : kUnsignedTypes.contains(x.dtype) ? DType::kUint64
                                                        : Widen(x).dtype;
  const Array sum = Reduce(Reduction::kSum, Cast(x, wide), axes);
  int64_t count = 1;
  for (int64_t axis : axes) count *= x.dim(static_cast<int>(axis));
  if (count == 0 && kIntegerTypes.contains(x.dtype)) return Cast(sum, x.dtype);
  return Cast(sum / ScalarLike(sum, static_cast<double>(count)), x.dtype);
}

Expr KeptSum(const Backprop& g, const Expr& x) {
  return Op("Sum", {x, g.input(1)}, {{"keep_dims", true}});
}

// Gives a tensor shaped like the output its reduced axes back, with size 1. Only the shape of the
// sum is used, so the compiler never computes it.
Expr WithAxes(const Backprop& g, const Expr& like_output) {
  return Op("Reshape", {like_output, ShapeOf(KeptSum(g, g.input()))});
}

Expr Spread(const Backprop& g, const Expr& like_output) {
  return Op("BroadcastTo", {WithAxes(g, like_output), ShapeOf(g.input())});
}

void MeanGradient(Backprop& g) {
  // In float64, since a 16-bit float cannot hold most counts.
  const auto count = [](const Expr& x) {
    return Op("Cast", {Op("Size", {x}, {{"out_type", DType::kInt64}})},
              {{"DstT", DType::kFloat64}});
  };
  const Expr share =
      Op("Cast", {count(g.output()) / count(g.input())}, {{"DstT", g.input().dtype()}});
  g.Set(0, Spread(g, g.grad() * share));
}

// Elements that tie for the extreme share its gradient evenly.
void ExtremeGradient(Backprop& g) {
  const Expr chosen = Op("Cast", {Op("Equal", {g.input(), WithAxes(g, g.output())})},
                         {{"DstT", g.input().dtype()}});
  g.Set(0, chosen * (WithAxes(g, g.grad()) / KeptSum(g, chosen)));
}

void Declare(OpRegistry& ops) {
  Reducer(ops, "Sum", "T", By(Reduction::kSum))
      .Summary("The sum along some axes.")
      .Type("T", kNumberTypes)
      .Gradient([](Backprop& g) { g.Set(0, Spread(g, g.grad())); });
  Reducer(ops, "Mean", "T", Mean)
      .Summary("The mean along some axes.")
      .Type("T", kNumberTypes)
      .Gradient(MeanGradient);
  Reducer(ops, "Prod", "T", By(Reduction::kProduct))
      .Summary("The product along some axes.")
      .Type("T", kNumberTypes);
  Reducer(ops, "Max", "T", By(Reduction::kMax))
      .Summary("The maximum along some axes.")
      .Type("T", kNumberTypes)
      .Gradient(ExtremeGradient);
  Reducer(ops, "Min", "T", By(Reduction::kMin))
      .Summary("The minimum along some axes.")
      .Type("T", kNumberTypes)
      .Gradient(ExtremeGradient);
  Reducer(ops, "All", "bool", By(Reduction::kMin)).Summary("Whether all are true along some axes.");
  Reducer(ops, "Any", "bool", By(Reduction::kMax)).Summary("Whether any is true along some axes.");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

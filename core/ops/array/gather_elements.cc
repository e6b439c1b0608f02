// Picking one element for each index, as NumPy's take_along_axis does.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status ElementsShape(ShapeContext& c) {
  const PartialShape& data = c.shape(0);
  const PartialShape& indices = c.shape(1);
  if (!data.has_rank()) return c.SetShape(indices);
  RETURN_IF_ERROR(c.RequireRank(1, data.rank()));
  ASSIGN_OR_RETURN(const int along, NormalizeAxis(c.attr<int64_t>("axis"), data.rank()));
  for (int axis = 0; axis < data.rank(); ++axis) {
    if (axis != along && data.dim(axis) != kUnknown && indices.dim(axis) > data.dim(axis))
      return c.BadShape(1, absl::StrCat("be no larger than ", data, " except along the axis"));
  }
  return c.SetShape(indices.has_rank() ? indices : PartialShape::OfRank(data.rank()));
}

absl::Status LowerElements(Lowering& l) {
  const Array data = l.input(0);
  const int along = *NormalizeAxis(l.attr<int64_t>("axis"), data.rank());
  Array indices = Cast(l.input(1), DType::kInt64);
  indices = Select(indices < 0, indices + data.dim(along), indices);
  CheckIndices(indices, data.dim(along), "index");
  Array flat = ScalarLike(indices, 0);
  for (int axis = 0; axis < data.rank(); ++axis)
    flat = flat * data.dim(axis) +
           (axis == along ? indices : Positions(l.emitter(), indices.shape(), axis));
  return l.Set(Gather(Flatten(data), 0, flat));
}

// Along another axis than the batch's, each row of indices reads its own row of the data.
bool PicksRowwise(const BatchingContext& c) {
  const auto axis = c.node.attr<int64_t>("axis");
  const bool is_along_batch = axis == 0 || axis == -c.inputs[0]->shape.rank();
  return c.is_batched(1) && c.is_batched(0) != is_along_batch;
}

void ElementsGradient(Backprop& g) {
  const Expr count = Op("Size", {g.input()}, {{"out_type", DType::kInt64}});
  const Expr positions = Reshape(Range(ScalarLike(count, 0), count), ShapeOf(g.input()));
  const Expr picked = Op("GatherElements", {positions, g.input(1)}, g.options());
  g.Set(0, Reshape(Op("UnsortedSegmentSum", {g.grad(), picked, count}), ShapeOf(g.input())));
}

void Declare(OpRegistry& ops) {
  ops.Add("GatherElements(data: T, indices: Tindices) -> (output: T)")
      .Summary("For each index, the element that it picks along an axis. It may be negative.")
      .Type("T", kTensorTypes)
      .Type("Tindices", kIndexTypes)
      .Optional("axis", int64_t{0})
      .Shape(ElementsShape)
      .Lower(LowerElements)
      .Batches({PicksRowwise})
      .Gradient(ElementsGradient);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

// Picking slices of a tensor or a variable by index.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

constexpr DTypeSet kGatherIndexTypes = kIndexTypes | DTypeSet{DType::kInt16};

struct GatherAxes {
  int batch;  // The two inputs share this many leading dimensions.
  int axis;
};

// Without an axis, it is the first after the batch.
absl::StatusOr<GatherAxes> ResolveAxes(const Node& node, int params_rank, int indices_rank,
                                       std::optional<int64_t> listed) {
  int64_t batch = node.attr<int64_t>("batch_dims");
  REQUIRE(batch >= -indices_rank && batch <= indices_rank, "'batch_dims' is ", batch,
          ", but the indices have rank ", indices_rank);
  if (batch < 0) batch += indices_rank;
  ASSIGN_OR_RETURN(const int axis, NormalizeAxis(listed.value_or(batch), params_rank));
  REQUIRE(axis >= batch, "axis ", axis, " is among the ", batch, " batch dimensions");
  return GatherAxes{static_cast<int>(batch), axis};
}

absl::Status GatherShape(ShapeContext& c) {
  std::optional<int64_t> listed;
  if (c.num_inputs() > 2) {
    RETURN_IF_ERROR(c.RequireRank(2, 0));
    ASSIGN_OR_RETURN(listed, IntegerInput(c, 2));
    if (!listed) return absl::OkStatus();
  }
  const PartialShape params = ValueShape(c, 0);
  const PartialShape& indices = c.shape(1);
  if (!params.has_rank() || !indices.has_rank()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const GatherAxes axes,
                   ResolveAxes(c.node(), params.rank(), indices.rank(), listed));
  if (!PartialShape(Head(params.dims(), axes.batch)).IsCompatible(Head(indices.dims(), axes.batch)))
    return c.BadShape(1, absl::StrCat("share ", axes.batch, " dimensions with ", params));
  return c.SetShape(Join(Head(params.dims(), axes.axis), Tail(indices.dims(), axes.batch),
                         Tail(params.dims(), axes.axis + 1)));
}

absl::StatusOr<Array> Params(Lowering& l) {
  return IsVariable(l.node().input_arg(0)) ? l.Read(0, l.inferred(0).dtype) : l.input(0);
}

absl::Status LowerGather(Lowering& l) {
  ASSIGN_OR_RETURN(const Array params, Params(l));
  const Array indices = l.input(1);
  if (NumElements(l.output_shape()) == 0)
    return l.Set(Full(l.emitter(), params.dtype, l.output_shape(), 0));
  const auto [batch, axis] =
      *ResolveAxes(l.node(), params.rank(), indices.rank(),
                   l.num_inputs() > 2 ? std::optional(l.constant(2).ToInts()[0]) : std::nullopt);
  CheckIndices(indices, params.dim(axis), "index");
  if (batch == 0) return l.Set(Gather(params, axis, indices));
  const int64_t batches = NumElements(Head(params.shape(), batch));
  const int64_t tables = NumElements(Head(params.shape(), axis));
  const Array starts = Reshape(Iota(l.emitter(), DType::kInt64, tables) * params.dim(axis),
                               {batches, tables / batches, 1});
  const Array rows =
      Reshape(params, Join({tables * params.dim(axis)}, Tail(params.shape(), axis + 1)));
  return SetResult(l, Gather(rows, 0,
                             starts + Reshape(Cast(indices, DType::kInt64),
                                              {batches, 1, indices.size() / batches})));
}

// The gradient of a gather of whole rows stays sparse. Otherwise the positions of the slices are
// gathered in the same way, and the gradient is added up by those.
void GatherGradient(Backprop& g) {
  const Expr shape = ValueShapeOf(g.input());
  const auto batch = g.attr<int64_t>("batch_dims");
  const Tensor* known_axis = g.num_inputs() > 2 ? &g.input(2).edge.info().constant : nullptr;
  if (batch == 0 && (known_axis == nullptr || (*known_axis && known_axis->AsDouble() == 0))) {
    const Expr rows = Reshape(g.grad(), Join({Op("Size", {g.input(1)}), Tail(shape, g.Int(1))}));
    return g.Set(0, rows, Cast(Flatten(g.input(1)), DType::kInt64));
  }
  const Expr listed = g.num_inputs() > 2 ? AsInts(g.input(2))
                      : batch < 0        ? batch + Op("Rank", {g.input(1)})
                                         : g.Int(batch);
  const Expr axis = Op("FloorMod", {listed, Op("Size", {shape})});
  const Expr grid = Head(shape, 1 + axis);
  const Expr count = Op("Prod", {grid, g.Int(0)});
  const Expr rows =
      Op("GatherV2", {Reshape(Range(g.Int(0), count), grid), g.input(1), axis}, g.options());
  g.Set(0, Reshape(Op("UnsortedSegmentSum", {g.grad(), rows, count}), shape));
}

absl::Status GatherNdShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(1, 1));
  const PartialShape params = ValueShape(c, 0);
  const int64_t depth = c.shape(1).dim(-1);
  if (!params.has_rank() || depth == kUnknown) return absl::OkStatus();
  REQUIRE(params.rank() >= std::max<int64_t>(depth, 1), "cannot index shape ", params, " with ",
          depth, " coordinates");
  return c.SetShape(Join(Head(c.shape(1).dims(), -1), Tail(params.dims(), depth)));
}

absl::Status LowerGatherNd(Lowering& l) {
  ASSIGN_OR_RETURN(const Array params, Params(l));
  const int64_t depth = l.input(1).dim(-1);
  const bool forgive = l.attr<std::string>("bad_indices_policy") == "IGNORE";
  const Dims grid = Head(params.shape(), depth);
  const Dims slice = Tail(params.shape(), depth);
  const Array flat = FlatIndices(l.input(1), grid, forgive);
  // TensorFlow refuses empty slices too, but the gradients of scatters and segments take them.
  REQUIRE(NumElements(grid) > 0 || flat.size() == 0 || forgive,
          "cannot pick from an empty tensor of shape ", ShapeString(params.shape()));
  if (params.size() == 0) return l.Set(Full(l.emitter(), params.dtype, l.output_shape(), 0));
  const Array picked =
      Gather(Reshape(params, Join({NumElements(grid)}, slice)), 0, forgive ? Max(flat, 0) : flat);
  return l.Set(
      forgive ? Select(Reshape(flat, Join(flat.shape(), Dims(slice.size(), 1))) >= 0, picked, 0)
              : picked);
}

// With both batched, one item's indices could pick the rows of another.
bool OneOperandBatched(const BatchingContext& c) { return c.is_batched(0) != c.is_batched(1); }

bool GathersRowwise(const BatchingContext& c) {
  const auto batch_dims = c.node.attr<int64_t>("batch_dims");
  if (batch_dims == 0) return OneOperandBatched(c);
  // These indices are for a later axis, so they must not walk with the batch.
  return batch_dims > 0 && c.dependences[1] != BatchDependence::kSizes;
}

OpDef& ByAxis(OpDef& op) {
  return op.Optional("batch_dims", int64_t{0})
      .Type("Tindices", kGatherIndexTypes)
      .Shape(GatherShape)
      .Lower(LowerGather)
      .Gradient(GatherGradient);
}

OpDef& ByCoordinates(OpDef& op) {
  return op.Summary("The slices at the coordinates in the last dimension of the indices.")
      .Type("Tindices", kGatherIndexTypes)
      .Optional("bad_indices_policy", "")
      .OneOf({"", "DEFAULT", "ERROR", "IGNORE"})
      .Shape(GatherNdShape)
      .Lower(LowerGatherNd)
      .Batches({.is_rowwise = OneOperandBatched, .index_input = 1})
      .Gradient([](Backprop& g) {
        g.Set(0, Op("ScatterNd",
                    {g.input(1), g.grad(), Cast(ValueShapeOf(g.input()), g.input(1).dtype())},
                    g.options()));
      });
}

OpDef& OfVariable(OpDef& op) {
  return op.Type("dtype", kTensorTypes).InferredBy(TypeOfVariable).Has(Effect::kReads);
}

void Declare(OpRegistry& ops) {
  ByAxis(
      ops.Add(
          "GatherV2(params: Tparams, indices: Tindices, axis: const Taxis) -> (output: Tparams)"))
      .Summary("The slices at the indices along an axis.")
      .Type("Tparams", kTensorTypes)
      .Type("Taxis", kIndexTypes)
      .Batches({.is_rowwise = GathersRowwise, .index_input = 1});
  ByAxis(ops.Add("Gather(params: Tparams, indices: Tindices) -> (output: Tparams)"))
      .Summary("The rows at the indices.")
      .Batches({.is_rowwise = GathersRowwise, .index_input = 1})
      .Type("Tparams", kTensorTypes)
      .Optional("validate_indices", true);
  OfVariable(
      ByAxis(ops.Add("ResourceGather(resource: resource, indices: Tindices) -> (output: dtype)")))
      .Summary("The variable's rows at the indices.")
      .Batches({GathersRowwise})
      .Optional("validate_indices", true);
  ByCoordinates(ops.Add("GatherNd(params: Tparams, indices: Tindices) -> (output: Tparams)"))
      .Type("Tparams", kTensorTypes);
  OfVariable(ByCoordinates(
      ops.Add("ResourceGatherNd(resource: resource, indices: Tindices) -> (output: dtype)")));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

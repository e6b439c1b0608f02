// Picking and placing elements by index. A negative index counts from the end.

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

absl::Status GatherRule(OnnxNode& n) {
  const Expr x = n.input(0);
  const int64_t axis = n.Int("axis", 0);
  return n.Set(Gather(x, WrapNegative(n.input(1), Dim(x, axis)), axis));
}

// Wraps the coordinates in the last dimension of `indices`, which are for the axes of x from
// `first` on.
Expr WrapCoordinates(const Expr& x, const Expr& indices, int64_t first) {
  const Expr depth = Unsqueeze(Dim(indices, -1), {0});
  const Expr sizes = Op("Slice", {Shape64(x), Int64s(x, {first}), depth});
  return Fitted(WrapNegative(Cast(indices, DType::kInt64), sizes), indices.shape());
}

// The first `batch_dims` axes of both inputs go together, so their positions become coordinates.
absl::Status GatherNd(OnnxNode& n) {
  const Expr x = n.input(0);
  const int64_t batch = n.Int("batch_dims", 0);
  const Expr indices = WrapCoordinates(x, n.input(1), batch);
  if (batch == 0) return n.Set(Op("GatherNd", {x, indices}));
  ASSIGN_OR_RETURN(const int rank, RankOf(n.input(1)));
  REQUIRE(batch > 0 && batch < rank, "'batch_dims' is ", batch, ", but the indices have rank ",
          rank);
  const Expr column = Concat({SliceAxis(Shape64(indices), 0, 0, -1), Int64s(x, {1})});
  Exprs coordinates;
  for (int axis = 0; axis < batch; ++axis) {
    const Expr positions =
        Reshape(Range(Int64(x, 0), Dim(indices, axis)), WithSize(Dims(rank, 1), axis, -1));
    coordinates.push_back(Op("BroadcastTo", {positions, column}));
  }
  coordinates.push_back(indices);
  return n.Set(Op("GatherNd", {x, Concat(coordinates, -1)}));
}

// Returns a tensor of the shape of x that has each element's position in it.
Expr PositionsIn(const Expr& x) {
  return Reshape(Range(Int64(x, 0), Op("Size", {x}, {{"out_type", DType::kInt64}})), Shape64(x));
}

// Combines `updates` with the slices of x at the coordinates, as the node's `reduction` says.
absl::StatusOr<Expr> Combine(OnnxNode& n, const Expr& x, const Expr& coordinates,
                             const Expr& updates) {
  const std::string reduction = n.String("reduction", "none");
  const auto scatter = [&](const char* op, const Expr& base, const Expr& values) {
    return Op(op, {base, coordinates, values});
  };
  if (reduction == "none") return scatter("TensorScatterUpdate", x, updates);
  if (reduction == "add") return scatter("TensorScatterAdd", x, updates);
  if (reduction == "max") return scatter("TensorScatterMax", x, updates);
  if (reduction == "min") return scatter("TensorScatterMin", x, updates);
  if (reduction == "mul") {
    const Expr factors =
        Op("UnsortedSegmentProd", {updates, Op("GatherNd", {PositionsIn(x), coordinates}),
                                   Op("Size", {x}, {{"out_type", DType::kInt64}})});
    return x * Reshape(factors, Shape64(x));
  }
  REQUIRE(reduction == "mean", "'reduction' is ", Quote(reduction),
          ", but must be none, add, mul, max, min or mean");
  // The sum is taken in a type in which it seldom overflows.
  const DType wide = kFloatTypes.contains(x.dtype())    ? DType::kFloat64
                     : kSignedTypes.contains(x.dtype()) ? DType::kInt64
                                                        : DType::kUint64;
  const Expr base = Cast(x, wide);
  const Expr values = Cast(updates, wide);
  const Expr counts = scatter("TensorScatterAdd", Op("OnesLike", {base}), Op("OnesLike", {values}));
  return Cast(Op(wide == DType::kFloat64 ? "RealDiv" : "FloorDiv",
                 {scatter("TensorScatterAdd", base, values), counts}),
              x.dtype());
}

absl::Status ScatterNd(OnnxNode& n) {
  const Expr x = n.input(0);
  ASSIGN_OR_RETURN(const Expr y, Combine(n, x, WrapCoordinates(x, n.input(1), 0), n.input(2)));
  return n.Set(y);
}

Expr GatherElements(OnnxNode& n, const Expr& x) {
  return Op("GatherElements", {x, n.input(1)}, {{"axis", n.Int("axis", 0)}});
}

absl::Status ScatterElements(OnnxNode& n) {
  const Expr x = n.input(0);
  const Expr places = Unsqueeze(GatherElements(n, PositionsIn(x)), {-1});
  ASSIGN_OR_RETURN(const Expr y, Combine(n, Flatten(x), places, n.input(2)));
  return n.Set(Reshape(y, Shape64(x)));
}

absl::Status Compress(OnnxNode& n) {
  const Expr chosen = Flatten(Op("Where", {n.input(1)}));
  return n.Set(n.has_attr("axis") ? Gather(n.input(0), chosen, n.Int("axis", 0))
                                  : Gather(Flatten(n.input(0)), chosen));
}

absl::Status NonZero(OnnxNode& n) {
  const Expr x = n.input();
  return n.Set(Transpose(Op("Where", {x.shape().rank() == 0 ? Flatten(x) : x}), {1, 0}));
}

void Declare(Rules& rules) {
  rules.Add("Gather", GatherRule);
  rules.Add("GatherND", GatherNd);
  rules.Add("GatherElements", [](OnnxNode& n) { return n.Set(GatherElements(n, n.input())); });
  rules.Add("ScatterND", ScatterNd);
  rules.Add("Scatter", ScatterElements);
  rules.Add("ScatterElements", ScatterElements);
  rules.Add("Compress", Compress);
  rules.Add("NonZero", NonZero);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

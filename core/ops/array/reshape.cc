// Ops that give the same elements, in the same order, another shape.
#include <algorithm>

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status ReshapeShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtMost(1, 1));
  if (c.constant(1) == nullptr) return c.SetShape(PartialShape::OfRank(c.shape(1).size()));
  Dims shape = c.constant(1)->ToInts();
  const auto mismatch = [&] {
    return c.BadShape(0, "have the elements to fill " + ShapeString(c.constant(1)->ToInts()));
  };
  if (std::ranges::count(shape, -1) > 1)
    return InvalidArgument("only one size of ", ShapeString(shape), " may be -1");
  RETURN_IF_ERROR(CheckPartialShape(DType::kBool, shape));
  if (!c.shape(0).is_known()) return c.SetShape(shape);

  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    // If the other sizes include a zero, zeros are left out on both sides, as in TensorFlow.
    const bool skip_zeros = std::ranges::count(shape, 0) > 0;
    const auto product = [&](const Dims& dims) {
      int64_t result = 1;
      for (int64_t size : dims) result *= size == -1 || (size == 0 && skip_zeros) ? 1 : size;
      return result;
    };
    *open = product(c.shape(0).dims()) / product(shape);
  }
  return NumElements(shape) == c.shape(0).size() ? c.SetShape(shape) : mismatch();
}

absl::Status ExpandDimsShape(ShapeContext& c) {
  if (c.shape(1).is_known() && c.shape(1).size() != 1) return c.BadShape(1, "have one element");
  if (!c.shape(0).has_rank()) return absl::OkStatus();
  const int rank = c.shape(0).rank() + 1;
  if (c.constant(1) == nullptr) return c.SetShape(PartialShape::OfRank(rank));
  ASSIGN_OR_RETURN(const int axis, NormalizeAxis(c.constant(1)->ToInts()[0], rank));
  Dims shape = c.shape(0).dims();
  shape.insert(shape.begin() + axis, 1);
  return c.SetShape(shape);
}

absl::Status SqueezeShape(ShapeContext& c) {
  const PartialShape& input = c.shape(0);
  const auto& listed = c.attr<Dims>("squeeze_dims");
  if (!input.has_rank() || (listed.empty() && !input.is_known())) return absl::OkStatus();
  std::vector<bool> dropped(input.rank());
  for (int64_t entry : listed) {
    ASSIGN_OR_RETURN(const int axis, NormalizeAxis(entry, input.rank()));
    if (!DimsAgree(input.dim(axis), 1))
      return c.BadShape(0, absl::StrCat("have size 1 on axis ", axis));
    dropped[axis] = true;
  }
  Dims shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (listed.empty() ? input.dim(axis) != 1 : !dropped[axis]) shape.push_back(input.dim(axis));
  }
  return c.SetShape(shape);
}

void ReshapeBack(Backprop& g) { g.Set(0, Op("Reshape", {g.grad(), ShapeOf(g.input())})); }

void Declare(OpRegistry& ops) {
  ops.Add("Reshape(tensor: T, shape: const Tshape) -> (output: T)")
      .Summary("The same elements under a new shape, of which one size may be -1.")
      .Type("T", kTensorTypes)
      .Type("Tshape", kIndexTypes, DType::kInt32)
      .Shape(ReshapeShape)
      .Lower(ReshapeInput)
      .Batches({.is_rowwise = OnlyFirstBatched, .shape_input = 1, .regroups_rows = true})
      .Gradient(ReshapeBack);
  ops.Add("ExpandDims(input: T, dim: const Tdim) -> (output: T)")
      .Summary("Inserts a dimension of size 1.")
      .Type("T", kTensorTypes)
      .Type("Tdim", kIndexTypes, DType::kInt32)
      .Shape(ExpandDimsShape)
      .Lower(ReshapeInput)
      .Batches(kFirstInput)
      .Gradient(ReshapeBack);
  ops.Add("Squeeze(input: T) -> (output: T)")
      .Summary("Removes the listed dimensions of size 1, or all of them.")
      .Type("T", kTensorTypes)
      .Optional("squeeze_dims", Dims{})
      .Shape(SqueezeShape)
      .Lower(ReshapeInput)
      .Batches(kFirstInput)
      .Gradient(ReshapeBack);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

// Permutations of dimensions.
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::StatusOr<Dims> Invert(const Dims& permutation) {
  const int64_t size = std::ssize(permutation);
  Dims inverse(size, -1);
  for (int64_t i = 0; i < size; ++i) {
    const int64_t entry = permutation[i];
    if (entry < 0 || entry >= size || inverse[entry] >= 0) {
      return InvalidArgument("entry ", i, " is ", entry,
                             ", but a permutation must list each of [0, ", size, ") once");
    }
    inverse[entry] = i;
  }
  return inverse;
}

Dims Order(const Tensor& listed) {
  Dims order = listed.ToInts();
  for (int64_t& axis : order) axis += axis < 0 ? std::ssize(order) : 0;
  return order;
}

absl::Status TransposeShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  if (c.constant(1) == nullptr) return c.SetShape(PartialShape::OfRank(c.shape(0).rank()));
  Dims shape = Order(*c.constant(1));
  RETURN_IF_ERROR(c.RequireRank(0, static_cast<int>(shape.size())));
  RETURN_IF_ERROR(Invert(shape).status());
  for (int64_t& entry : shape) entry = c.shape(0).dim(static_cast<int>(entry));
  return c.SetShape(shape);
}

void TransposeGradient(Backprop& g) {
  const Expr order = g.input(1);
  const Expr rank = Op("Size", {order}, {{"out_type", order.dtype()}});
  const Expr positive =
      Op("SelectV2", {Op("Less", {order, ScalarLike(order, 0)}), order + rank, order});
  g.Set(0, Op("Transpose", {g.grad(), Op("InvertPermutation", {positive})}));
}

void Declare(OpRegistry& ops) {
  ops.Add("Transpose(x: T, perm: const Tperm) -> (y: T)")
      .Summary("Dimension i of y is dimension perm[i] of x.")
      .Type("T", kTensorTypes)
      .Type("Tperm", kIndexTypes, DType::kInt32)
      .Shape(TransposeShape)
      .Lower([](Lowering& l) { return l.Set(Transpose(l.input(0), Order(l.constant(1)))); })
      .Batches(kFirstInput)
      .Gradient(TransposeGradient);
  ops.Add("InvertPermutation(x: const T) -> (y: T)")
      .Summary("y[x[i]] = i")
      .Type("T", kIndexTypes, DType::kInt32)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRank(0, 1));
        if (c.constant(0) == nullptr) return SameAsInput(c);
        ASSIGN_OR_RETURN(const Dims inverse, Invert(c.constant(0)->ToInts()));
        return SetInts(c, {std::ssize(inverse)}, inverse);
      })
      .Lower(EmitInferredValues);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

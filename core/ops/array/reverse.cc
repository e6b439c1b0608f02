// Ops that reverse or rotate elements along axes.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status ReverseShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  if (c.constant(1) != nullptr && c.shape(0).rank() > 0)
    RETURN_IF_ERROR(NormalizeAxes(c.constant(1)->ToInts(), c.shape(0).rank()).status());
  return SameAsInput(c);
}

absl::Status LowerReverse(Lowering& l) {
  Array x = l.input(0);
  if (x.rank() == 0) return l.Set(x);
  for (int64_t axis : l.constant(1).ToInts()) x = Reverse(x, *NormalizeAxis(axis, x.rank()));
  return l.Set(x);
}

absl::Status SequenceShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  const auto batch = c.attr<int64_t>("batch_dim");
  const auto sequence = c.attr<int64_t>("seq_dim");
  REQUIRE(batch != sequence, "'batch_dim' and 'seq_dim' must differ");
  if (!c.shape(0).has_rank()) return absl::OkStatus();
  RETURN_IF_ERROR(NormalizeAxis(std::max(batch, sequence), c.shape(0).rank()).status());
  if (!DimsAgree(c.shape(0).dim(batch), c.shape(1).dim(0)))
    return c.BadShape(1, absl::StrCat("match axis ", batch, " of ", c.shape(0)));
  return SameAsInput(c);
}

absl::Status LowerSequence(Lowering& l) {
  const int batch = static_cast<int>(l.attr<int64_t>("batch_dim"));
  const int listed = static_cast<int>(l.attr<int64_t>("seq_dim"));
  // This is its axis once the batch is first.
  const int sequence = listed < batch ? listed + 1 : listed;
  const Array x = MoveAxis(MoveAxis(l.input(0), batch, 0), sequence, 1);
  CheckIndices(l.input(1), x.dim(1) + 1, "sequence length");
  const Dims grid = Head(x.shape(), 2);
  const Array length = Reshape(Cast(l.input(1), DType::kInt64), {x.dim(0), 1});
  const Array time = Positions(l.emitter(), grid, 1);
  const Array source =
      Positions(l.emitter(), grid, 0) * x.dim(1) + Select(time < length, length - time - 1, time);
  const Array reversed =
      Gather(Reshape(x, Join({NumElements(grid)}, Tail(x.shape(), 2))), 0, source);
  return l.Set(MoveAxis(MoveAxis(reversed, 1, sequence), 0, batch));
}

absl::Status RollShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 1));
  RETURN_IF_ERROR(c.RequireRankAtMost(1, 1));
  RETURN_IF_ERROR(MergeShapes(c.shape(1), c.shape(2)).status());
  return SameAsInput(c);
}

absl::Status LowerRoll(Lowering& l) {
  Array x = l.input(0);
  const Dims shifts = l.constant(1).ToInts();
  const Dims axes = l.constant(2).ToInts();
  Dims totals(x.rank(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    ASSIGN_OR_RETURN(const int axis, NormalizeAxis(axes[i], x.rank()));
    const int64_t size = std::max<int64_t>(x.dim(axis), 1);
    totals[axis] = (totals[axis] + shifts[i] % size + size) % size;
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t cut = x.dim(axis) - totals[axis];
    x = Concat({Slice(x, axis, cut, totals[axis]), Slice(x, axis, 0, cut)}, axis);
  }
  return l.Set(x);
}

void SelfInverse(Backprop& g) {
  g.Set(0, Op(g.node().op_name, {g.grad(), g.input(1)}, g.options()));
}

void Declare(OpRegistry& ops) {
  ops.Add("ReverseV2(tensor: T, axis: const Tidx) -> (output: T)")
      .Summary("Reverses the listed axes.")
      .Type("Tidx", kIndexTypes, DType::kInt32)
      .Type("T", kTensorTypes)
      .Shape(ReverseShape)
      .Lower(LowerReverse)
      .Batches({ListedAxesAreNotBatch})
      .Gradient(SelfInverse);

  ops.Add("ReverseSequence(input: T, seq_lengths: Tlen) -> (output: T)")
      .Summary("Reverses the first seq_lengths[i] steps of sequence i.")
      .Required<int64_t>("seq_dim")
      .AtLeast(0)
      .Optional("batch_dim", int64_t{0})
      .AtLeast(0)
      .Type("T", kTensorTypes)
      .Type("Tlen", kIndexTypes, DType::kInt64)
      .Shape(SequenceShape)
      .Lower(LowerSequence)
      .Gradient(SelfInverse);

  ops.Add("Roll(input: T, shift: const Tshift, axis: const Taxis) -> (output: T)")
      .Summary("Shifts elements along axes, and wraps them round.")
      .Type("T", kTensorTypes)
      .Type("Tshift", kIndexTypes)
      .Type("Taxis", kIndexTypes)
      .Shape(RollShape)
      .Lower(LowerRoll)
      .Gradient([](Backprop& g) { g.Set(0, Op("Roll", {g.grad(), -g.input(1), g.input(2)})); });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

// Padding with a constant, or with a mirror image.

#include "core/ops/support/margins.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status PadShape(ShapeContext& c) {
  if (c.num_inputs() > 2) RETURN_IF_ERROR(c.RequireRank(2, 0));
  ASSIGN_OR_RETURN(const std::optional<Margins> margins,
                   Margins::FromInput(c, 1, c.shape(0).rank()));
  if (!margins || !c.shape(0).has_rank())
    return c.SetShape(PartialShape::OfRank(c.shape(0).rank()));
  Dims shape = c.shape(0).dims();
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    shape[axis] = AddSizes(shape[axis], margins->total(axis));
  return c.SetShape(shape);
}

absl::Status LowerPad(Lowering& l) {
  const Margins margins = Margins::Of(l.constant(1));
  return l.Set(Pad(l.input(0), margins.before, margins.after,
                   l.num_inputs() > 2 ? l.input(2) : ScalarLike(l.input(0), 0)));
}

void PadGradient(Backprop& g) {
  const Expr before = Flatten(Op("Slice", {AsInts(g.input(1)), g.Ints({0, 0}), g.Ints({-1, 1})}));
  const Expr inner = Op("Slice", {g.grad(), before, ShapeOf(g.input())});
  g.Set(0, inner);
  if (g.num_inputs() > 2) g.SetUnbroadcast(2, g.grad() - Op("Pad", {inner, g.input(1)}));
}

// Returns how many elements at an edge the mirror leaves out.
int EdgeOf(const Node& node) { return node.attr<std::string>("mode") == "REFLECT" ? 1 : 0; }

absl::Status MirrorShape(ShapeContext& c, bool is_gradient) {
  RETURN_IF_ERROR(PadShape(c));
  if (c.constant(1) == nullptr || !c.shape(0).has_rank()) return absl::OkStatus();
  const Margins margins = Margins::Of(*c.constant(1));
  Dims inner = c.shape(0).dims();
  for (int axis = 0; axis < std::ssize(inner); ++axis) {
    if (inner[axis] == kUnknown || margins.total(axis) == 0) continue;
    if (is_gradient) inner[axis] -= std::min(margins.total(axis), inner[axis]);
    REQUIRE(std::max(margins.before[axis], margins.after[axis]) <= inner[axis] - EdgeOf(c.node()),
            "the paddings of axis ", axis, " are more than its ", inner[axis],
            " elements can mirror");
  }
  return is_gradient ? c.SetShape(inner) : absl::OkStatus();
}

absl::Status LowerMirror(Lowering& l) {
  const auto [before, after] = Margins::Of(l.constant(1));
  const int edge = EdgeOf(l.node());
  Array x = l.input(0);
  for (int axis = 0; axis < x.rank(); ++axis) {
    x = Concat({Reverse(Slice(x, axis, edge, before[axis]), axis), x,
                Slice(Reverse(x, axis), axis, edge, after[axis])},
               axis);
  }
  return l.Set(x);
}

absl::Status LowerMirrorGrad(Lowering& l) {
  const auto [before, after] = Margins::Of(l.constant(1));
  const int edge = EdgeOf(l.node());
  Array x = Widen(l.input(0));
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = l.output_shape()[axis];
    Array sum = Slice(x, axis, before[axis], size);
    const auto fold = [&](int64_t from, int64_t count, int64_t to) {
      const Dims none(x.rank(), 0);
      if (count > 0)
        sum = sum + Pad(Reverse(Slice(x, axis, from, count), axis), WithSize(none, axis, to),
                        WithSize(none, axis, size - to - count), ScalarLike(x, 0));
    };
    fold(0, before[axis], edge);
    fold(before[axis] + size, after[axis], size - edge - after[axis]);
    x = sum;
  }
  return SetResult(l, x);
}

OpDef& Padder(OpRegistry& ops, const std::string& name, DTypeSet types,
              const std::string& more = "") {
  return ops.Add(name + "(input: T, paddings: const Tpaddings" + more + ") -> (output: T)")
      .Type("T", types)
      .Type("Tpaddings", kIndexTypes, DType::kInt32);
}

OpDef& Mirror(OpDef& op, const char* adjoint) {
  return op.Required<std::string>("mode")
      .OneOf({"REFLECT", "SYMMETRIC"})
      .Gradient(
          [adjoint](Backprop& g) { g.Set(0, Op(adjoint, {g.grad(), g.input(1)}, g.options())); });
}

void Declare(OpRegistry& ops) {
  Padder(ops, "Pad", kTensorTypes)
      .Summary("Adds paddings[i] zeros before and after dimension i.")
      .Shape(PadShape)
      .Lower(LowerPad)
      .Batches(kFirstInput)
      .Gradient(PadGradient);
  Padder(ops, "PadV2", kTensorTypes, ", constant_values: T")
      .Summary("Pad, with a value other than zero.")
      .Shape(PadShape)
      .Lower(LowerPad)
      .Batches(kFirstInput)
      .Gradient(PadGradient);
  Mirror(Padder(ops, "MirrorPad", kTensorTypes), "MirrorPadGrad")
      .Summary("Pads with the tensor's mirror image, which under REFLECT leaves out the edge.")
      .Shape([](ShapeContext& c) { return MirrorShape(c, /*is_gradient=*/false); })
      .Lower(LowerMirror)
      .Batches(kFirstInput);
  Mirror(Padder(ops, "MirrorPadGrad", kArithmeticTypes), "MirrorPad")
      .Summary("The gradient of MirrorPad.")
      .Shape([](ShapeContext& c) { return MirrorShape(c, /*is_gradient=*/true); })
      .Lower(LowerMirrorGrad);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

// Comparisons, Boolean algebra and selection.
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ir::Fn;

OpDef& Comparison(OpRegistry& ops, const std::string& name, DTypeSet types, Fn fn,
                  bool swapped = false) {
  return ops.Add(name + "(x: T, y: T) -> (z: bool)")
      .Type("T", types)
      .Shape(BroadcastInputs)
      .Lower([=](Lowering& l) {
        return l.Set(Apply(fn, {l.input(swapped ? 1 : 0), l.input(swapped ? 0 : 1)}));
      })
      .Batches(kAnyInputs);
}

Array CompareStrings(Lowering& l, bool equal) {
  const auto compare = [equal](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(Tensor result, call.Allocate(call.tensor(0).shape()));
    std::ranges::transform(
        call.tensor(0).elements<std::string>(), call.tensor(1).elements<std::string>(),
        result.mutable_elements<bool>().begin(),
        [&](const std::string& x, const std::string& y) { return (x == y) == equal; });
    return absl::OkStatus();
  };
  const Dims& shape = l.output_shape();
  return l.RunOnHost(compare, {BroadcastTo(l.input(0), shape), BroadcastTo(l.input(1), shape)},
                     {{DType::kBool, shape}})[0];
}

void Equality(OpRegistry& ops, const std::string& name, const std::string& summary, Fn fn) {
  ops.Add(name + "(x: T, y: T) -> (z: bool)")
      .Summary(summary)
      .Type("T", kTensorTypes)
      .Optional("incompatible_shape_error", true)
      .Shape([](ShapeContext& c) {
        if (c.attr<bool>("incompatible_shape_error")) return BroadcastInputs(c);
        if (!c.shape(0).is_known() || !c.shape(1).is_known()) return absl::OkStatus();
        return c.SetShape(BroadcastShapes(c.shape(0), c.shape(1)).value_or(Dims{}));
      })
      .Lower([fn](Lowering& l) {
        if (BroadcastShapes(l.input(0).shape(), l.input(1).shape()).ok()) {
          return l.Set(l.input(0).dtype == DType::kString ? CompareStrings(l, fn == Fn::kEqual)
                                                          : Apply(fn, {l.input(0), l.input(1)}));
        }
        return l.Set(Full(l.emitter(), DType::kBool, {}, fn == Fn::kEqual ? 0 : 1));
      })
      .Batches(kAnyInputs);
}

OpDef::LowerRule ApplyToInputs(Fn fn) {
  return [fn](Lowering& l) { return l.Set(Apply(fn, Inputs(l, 0, l.num_inputs()))); };
}

OpDef& Predicate(OpRegistry& ops, const std::string& name, Array (*f)(const Array& x)) {
  return ops.Add(name + "(x: T) -> (y: bool)")
      .Type("T", kFloatTypes)
      .Shape(SameAsInput)
      .Lower(Formula(f))
      .Batches(kAnyInputs);
}

absl::Status SelectShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const PartialShape shape, MergeShapes(c.shape(1), c.shape(2)));
  const PartialShape& condition = c.shape(0);
  const bool by_rows =
      condition.rank() == 1 && shape.rank() != 0 && DimsAgree(condition.dim(0), shape.dim(0));
  if (condition.rank() != 0 && !by_rows && !condition.IsCompatible(shape))
    return c.BadShape(0, absl::StrCat("be a scalar, or have the shape or the rows of ", shape));
  return c.SetShape(shape);
}

absl::Status LowerSelect(Lowering& l) {
  const Array condition = l.input(0);
  return l.Set(Select(
      Reshape(condition, Join(condition.shape(), Dims(l.input(1).rank() - condition.rank(), 1))),
      l.input(1), l.input(2)));
}

void Declare(OpRegistry& ops) {
  Equality(ops, "Equal", "x == y", Fn::kEqual);
  Equality(ops, "NotEqual", "x != y", Fn::kNotEqual);
  Comparison(ops, "Less", kNumberTypes, Fn::kLess).Summary("x < y");
  Comparison(ops, "LessEqual", kNumberTypes, Fn::kLessEqual).Summary("x <= y");
  Comparison(ops, "Greater", kNumberTypes, Fn::kLess, /*swapped=*/true).Summary("x > y");
  Comparison(ops, "GreaterEqual", kNumberTypes, Fn::kLessEqual, /*swapped=*/true).Summary("x >= y");
  ops.Add("LogicalAnd(x: bool, y: bool) -> (z: bool)")
      .Summary("x and y")
      .Shape(BroadcastInputs)
      .Lower(ApplyToInputs(Fn::kAnd))
      .Batches(kAnyInputs);
  ops.Add("LogicalOr(x: bool, y: bool) -> (z: bool)")
      .Summary("x or y")
      .Shape(BroadcastInputs)
      .Lower(ApplyToInputs(Fn::kOr))
      .Batches(kAnyInputs);
  ops.Add("LogicalNot(x: bool) -> (y: bool)")
      .Summary("not x")
      .Shape(SameAsInput)
      .Lower(ApplyToInputs(Fn::kNot))
      .Batches(kAnyInputs);
  ops.Add("SelectV2(condition: bool, t: T, e: T) -> (output: T)")
      .Summary("t where the condition holds, and e elsewhere. All three broadcast together.")
      .Type("T", kTensorTypes)
      .Shape(BroadcastInputs)
      .Lower([](Lowering& l) { return l.Set(Select(l.input(0), l.input(1), l.input(2))); })
      .Batches(kAnyInputs)
      .Gradient([](Backprop& g) {
        const Expr zero = ScalarLike(g.grad(), 0);
        g.SetUnbroadcast(1, Op("SelectV2", {g.input(0), g.grad(), zero}));
        g.SetUnbroadcast(2, Op("SelectV2", {g.input(0), zero, g.grad()}));
      });

  ops.Add("Select(condition: bool, t: T, e: T) -> (output: T)")
      .Summary("t where the condition holds, and e elsewhere. A vector condition picks rows.")
      .Type("T", kTensorTypes)
      .Shape(SelectShape)
      .Lower(LowerSelect)
      .Batches(kAnyInputs)
      .Gradient([](Backprop& g) {
        g.Set(1, Op("Select", {g.input(0), g.grad(), ZerosLike(g.grad())}));
        g.Set(2, Op("Select", {g.input(0), ZerosLike(g.grad()), g.grad()}));
      });

  Predicate(ops, "IsNan", [](const Array& x) { return x != x; }).Summary("Whether x is NaN.");
  Predicate(ops, "IsInf", [](const Array& x) {
    return Abs(x) >= std::numeric_limits<double>::infinity();
  }).Summary("Whether x is infinite.");
  Predicate(ops, "IsFinite", IsFinite).Summary("Whether x is neither NaN nor infinite.");

  ops.Add("ApproximateEqual(x: T, y: T) -> (z: bool)")
      .Summary("|x - y| <= tolerance")
      .Type("T", kNumberTypes)
      .Optional("tolerance", 1e-5F)
      .Shape(AllInputsAlike)
      .Lower([](Lowering& l) {
        return l.Set(Abs(l.input(0) - l.input(1)) <= l.attr<float>("tolerance"));
      })
      .Batches(kAnyInputs);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

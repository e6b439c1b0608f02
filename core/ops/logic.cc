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
      });
}

void Equality(OpRegistry& ops, const std::string& name, const std::string& summary, Fn fn) {
  ops.Add(name + "(x: T, y: T) -> (z: bool)")
      .Summary(summary)
      .Type("T", kPlainTypes)
      .Optional("incompatible_shape_error", true)
      .Shape([](ShapeContext& c) {
        if (c.attr<bool>("incompatible_shape_error")) return BroadcastInputs(c);
        if (!c.shape(0).is_known() || !c.shape(1).is_known()) return absl::OkStatus();
        return c.SetShape(BroadcastShapes(c.shape(0), c.shape(1)).value_or(Dims{}));
      })
      .Lower([fn](Lowering& l) {
        if (BroadcastShapes(l.input(0).shape(), l.input(1).shape()).ok()) {
          return l.Set(Apply(fn, {l.input(0), l.input(1)}));
        }
        return l.Set(Full(l.emitter(), DType::kBool, {}, fn == Fn::kEqual ? 0 : 1));
      });
}

OpDef::LowerRule ApplyToInputs(Fn fn) {
  return [fn](Lowering& l) {
    std::vector<Array> args;
    args.reserve(l.num_inputs());
    for (int i = 0; i < l.num_inputs(); ++i) args.push_back(l.input(i));
    return l.Set(Apply(fn, std::move(args)));
  };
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
      .Lower(ApplyToInputs(Fn::kAnd));
  ops.Add("LogicalOr(x: bool, y: bool) -> (z: bool)")
      .Summary("x or y")
      .Shape(BroadcastInputs)
      .Lower(ApplyToInputs(Fn::kOr));
  ops.Add("LogicalNot(x: bool) -> (y: bool)")
      .Summary("not x")
      .Shape(SameAsInput)
      .Lower(ApplyToInputs(Fn::kNot));
  ops.Add("SelectV2(condition: bool, t: T, e: T) -> (output: T)")
      .Summary("t where the condition holds, and e elsewhere. All three broadcast together.")
      .Type("T", kPlainTypes)
      .Shape(BroadcastInputs)
      .Lower(ApplyToInputs(Fn::kSelect))
      .Gradient([](Backprop& g) {
        const Expr zero = ScalarLike(g.grad(), 0);
        g.SetUnbroadcast(1, Op("SelectV2", {g.input(0), g.grad(), zero}));
        g.SetUnbroadcast(2, Op("SelectV2", {g.input(0), zero, g.grad()}));
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

// TensorFlow 1's conditionals and loops. The compiler carries these out itself.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status SwitchShape(ShapeContext& c) {
  for (int i : {0, 1}) c.output(i) = c.input(0);
  return c.RequireRank(1, 0);
}

// What a loop carries may change its shape, and is not known when the Merge is added.
absl::Status MergeShape(ShapeContext& c) {
  bool alike = true;
  for (int i = 0; i < c.num_inputs(); ++i) {
    const OpDef* source = c.node().inputs[i].node->op;
    alike &= c.shape(i) == c.shape(0) && source != nullptr && source->flow != Flow::kEnter;
  }
  if (alike) c.output(0).shape = c.shape(0);
  c.output(0).held = c.input(0).held;
  return c.SetShape(Dims{}, 1);
}

void DeclareForm(OpRegistry& ops, bool by_reference) {
  const std::string prefix = by_reference ? "Ref" : "";
  const std::string type = by_reference ? "ref T" : "T";
  const auto add = [&](const std::string& signature, Flow flow) -> OpDef& {
    return ops.Add(prefix + signature).Type("T", kAllTypes).ControlsFlow(flow);
  };
  const auto pass = [&](const std::string& name, Flow flow) -> OpDef& {
    return add(name + "(data: " + type + ") -> (output: " + type + ")", flow).PassesThrough();
  };

  add("Switch(data: " + type + ", pred: bool) -> (output_false: " + type +
          ", output_true: " + type + ")",
      Flow::kSwitch)
      .Summary("Sends the data to one output. The other is dead.")
      .Shape(SwitchShape)
      .Gradient([](Backprop& g) { g.Set(0, Op("Merge", {g.grad(0), g.grad(1)})); });
  add("Merge(inputs: N * " + type + ") -> (output: " + type + ", value_index: int32)", Flow::kMerge)
      .Summary("The first input that is not dead, and its number.")
      .Shape(MergeShape)
      .Gradient([](Backprop& g) {
        for (int i = 0; i < g.num_inputs(); ++i)
          g.Set(i, Op("Switch", {g.grad(), Op("Equal", {g.output(1), g.Int(i)})}).output(1));
      });
  pass("Enter", Flow::kEnter)
      .Summary("Passes a value into a loop: to its first iteration, or with `is_constant` to all.")
      .Required<std::string>("frame_name")
      .Optional("is_constant", false)
      .Optional("parallel_iterations", int64_t{10});
  pass("Exit", Flow::kExit).Summary("Passes a value out of a loop.");
  pass("NextIteration", Flow::kNextIteration)
      .Summary("Passes a value to a Merge in the loop's next iteration.");
}

void Declare(OpRegistry& ops) {
  DeclareForm(ops, /*by_reference=*/false);
  DeclareForm(ops, /*by_reference=*/true);
  ops.Add("LoopCond(input: bool) -> (output: bool)")
      .Summary("Marks the predicate of a loop.")
      .ControlsFlow(Flow::kLoopCond)
      .PassesThrough();
  ops.Add("ControlTrigger()")
      .Summary("Like NoOp, but it runs even if its control inputs are dead.")
      .ControlsFlow(Flow::kTrigger)
      .PassesThrough();
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

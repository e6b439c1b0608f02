// TensorFlow 1's control flow. A Switch only puts guards on a value, a Merge is a step that picks a
// live input, and a loop is a step that runs a region until nothing is carried to a next iteration.
#include <algorithm>

#include "core/compiler/lower/lowerer.h"

namespace tensorweir {
namespace {

absl::Status PickLive(HostCall& call, const std::vector<int32_t>& positions) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i].is_dead()) continue;
    call.outputs[0] = std::move(call.inputs[i]);
    return call.Set(Tensor::Of<int32_t>({}, {positions[i]}), 1);
  }
  return absl::OkStatus();
}

// After the first iteration, only the Enters marked constant are live.
absl::Status RunLoop(HostCall& call, const Region& loop, const std::vector<bool>& is_constant,
                     bool yield) {
  std::vector<Value> arguments(loop.arguments.size());
  for (size_t i = 0; i < call.inputs.size(); ++i)
    arguments[i] = is_constant[i] ? call.inputs[i] : std::move(call.inputs[i]);
  while (true) {
    ASSIGN_OR_RETURN(std::vector<Value> results, call.Run(loop, std::move(arguments)));
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      if (Value& exit = results[loop.carried + i]; !exit.is_dead())
        call.outputs[i] = std::move(exit);
    }
    results.resize(loop.carried);
    if (std::ranges::all_of(results, &Value::is_dead)) return absl::OkStatus();
    arguments.assign(call.inputs.size(), {});
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (is_constant[i]) arguments[i] = call.inputs[i];
    }
    std::ranges::move(results, std::back_inserter(arguments));
    RETURN_IF_ERROR(call.Pause(yield));
  }
}

}  // namespace

absl::StatusOr<Symbols> Lowerer::LowerSwitch(Symbols inputs) {
  const Symbol& predicate = inputs[1];
  if (predicate.shape.rank() > 0)
    return InvalidArgument("input 'pred' has shape ", predicate.shape, ", but must be a scalar");
  Symbols outputs(2, inputs[0]);
  if (predicate.array && builder.IsConstant(*predicate.array)) {
    ASSIGN_OR_RETURN(const Tensor value, builder.ValueOf(*predicate.array));
    outputs[value.AsDouble() == 0 ? 1 : 0] = Symbol::Dead();
  } else {
    std::tie(outputs[0].guard, outputs[1].guard) =
        guards.Branch(builder.guard(), AsOperand(predicate));
  }
  return outputs;
}

absl::StatusOr<Symbols> Lowerer::LowerMerge(const Node& node, Symbols inputs) {
  const int outer = builder.guard();
  Symbols live;
  std::vector<int> live_guards;
  std::vector<int32_t> positions;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i].guard == kNever) continue;
    builder.set_guard(inputs[i].guard);
    const absl::Status status = node.WithNodeContext(PrepareInput(node, i, inputs[i]));
    RETURN_IF_ERROR(DeferError(status));
    if (!status.ok()) continue;
    live_guards.push_back(inputs[i].guard);
    live.push_back(std::move(inputs[i]));
    positions.push_back(i);
  }
  if (live.empty()) return Symbols(2, Symbol::Dead());
  if (live.size() == 1) {
    live.push_back(Symbol::Of(builder.Constant(Tensor::Of<int32_t>({}, {positions[0]}))));
    live[1].guard = live[0].guard;
    return live;
  }

  const int either = guards.Either(live_guards);
  builder.set_guard(either == kNever ? outer : either);
  Instruction pick{Host{[positions](HostCall& call) { return PickLive(call, positions); },
                        /*may_be_dead=*/true, /*is_long=*/false, /*reads=*/{}}};
  TensorInfo merged{live[0].dtype, live[0].shape};
  for (const Symbol& input : live) {
    pick.inputs.push_back(AsGuardedOperand(input));
    if (input.shape != merged.shape) merged.shape = PartialShape();
  }
  Symbols outputs = AppendStep(std::move(pick), {{merged, {DType::kInt32, Dims{}}}});
  outputs[0].is_ref = live[0].is_ref;
  outputs[0].guard = outputs[1].guard =
      either != kNever ? either : guards.Live(outer, AsOperand(outputs[1]));
  return outputs;
}

Symbols Lowerer::LowerLoop(const std::shared_ptr<const Region>& loop, const Symbols& entered) {
  const auto exits = std::span(loop->results).subspan(loop->carried);
  if (std::ranges::all_of(entered, [](const Symbol& symbol) { return symbol.guard == kNever; }))
    return Symbols(exits.size(), Symbol::Dead());
  builder.WorkFor(loop->arguments[0].node);
  builder.set_guard(kAlways);
  const VariableEffects effects = VariableEffectsOf(*loop, environment);
  std::vector<bool> is_constant;
  Instruction step;
  for (size_t i = 0; i < entered.size(); ++i) {
    is_constant.push_back(loop->arguments[i].node->attr<bool>("is_constant"));
    step.inputs.push_back(AsGuardedOperand(entered[i]));
  }
  MarkEscaped(entered, effects);
  const bool yield = effects.writes || ConditionReads(*loop, environment);
  step.action = Host{[=](HostCall& call) { return RunLoop(call, *loop, is_constant, yield); },
                     /*may_be_dead=*/true, /*is_long=*/true, /*reads=*/{}};
  std::vector<TensorInfo> infos;
  for (const Edge& exit : exits) infos.push_back({exit.info().dtype});
  Symbols outputs = AppendStep(std::move(step), infos);
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].is_ref = exits[i].node->op->outputs[0].is_ref;
    outputs[i].guard = guards.Live(kAlways, {outputs[i].opaque});
  }
  return outputs;
}

}  // namespace tensorweir

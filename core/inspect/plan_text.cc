#include "core/inspect/plan_text.h"

#include "absl/functional/overload.h"
#include "absl/strings/str_format.h"

namespace tensorweir {
namespace {

std::string ActionOf(const Plan::Step& step, std::span<const DeviceInfo> devices) {
  const auto* values = std::get_if<Plan::ValueStep>(&step.work);
  if (values == nullptr) return absl::StrCat(step.kind, " on ", devices[step.device].name());
  return std::visit(
      absl::Overload{
          [](const Load& load) { return "Read " + Quote(load.variable->name()); },
          [](const Store& store) { return "Write " + Quote(store.variable->name()); },
          [](const Host&) -> std::string { return "Host"; },
          [](const Decide& decide) {
            return absl::StrCat("Take branch ", decide.if_true, " or ", decide.if_false);
          },
          [](const Dynamic&) -> std::string { return "Compile once the shapes are known"; },
          [](const CachedValue& cached) {
            return absl::StrCat("Reuse, or make in ", cached.plan->steps.size(), " steps");
          },
          [&](const Transfer&) {
            return "Transfer to " + devices[values->placement.device].name();
          }},
      values->action);
}

}  // namespace

std::string PlanText(const Plan& plan, std::span<const DeviceInfo> devices) {
  std::string text = absl::StrFormat(
      "%d steps, %d bytes for intermediate values, %d variables read and %d written\n",
      plan.steps.size(), plan.WorkingBytes(),
      std::ranges::count(plan.variables, false, &VariableUse::writes),
      std::ranges::count(plan.variables, true, &VariableUse::writes));
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Plan::Step& step = plan.steps[i];
    const Plan::Note& note = plan.notes[i];
    absl::StrAppendFormat(&text, "%4d  ", i + 1);
    if (step.guard != kAlways) absl::StrAppend(&text, "in branch ", step.guard, ": ");
    absl::StrAppend(&text, ActionOf(step, devices), note.outputs.empty() ? "" : " -> ",
                    absl::StrJoin(note.outputs, ", "));
    if (step.node != nullptr) absl::StrAppend(&text, "  for ", Quote(step.node->name));
    for (const Node* node : note.fused) absl::StrAppend(&text, ", ", Quote(node->name));
    text += '\n';
  }
  return AsText(text);
}

}  // namespace tensorweir

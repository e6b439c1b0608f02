#include "core/inspect/plan_text.h"

#include "absl/functional/overload.h"
#include "absl/strings/str_format.h"
#include "core/compiler/unfused.h"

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
            return absl::StrCat("Reuse, or make in ", cached.plan->steps.size(), " steps",
                                cached.compression ? ", later compressed" : "");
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

absl::StatusOr<std::string> UnfusedText(Session& session, const RunRequest& request,
                                        const StopToken& stop) {
  ASSIGN_OR_RETURN(const Request resolved, session.Resolve(request));
  ASSIGN_OR_RETURN(const Region region, Prune(resolved));
  CompileOptions options = session.options();
  options.log_placement = nullptr;  // The plan's own compilation has logged that.
  const Environment usual = session.environment();
  ASSIGN_OR_RETURN(
      const std::vector<Unfused> all,
      FindUnfused(region, ArgumentsOf(request),
                  {options, usual.evaluators, usual.devices, usual.state, usual.functions, stop}));
  std::string text;
  for (const auto& [product, step, reason] : all) {
    absl::StrAppend(&text, Quote(step->name), " is not fused into ", Quote(product->name),
                    ", because ", reason, "\n");
  }
  return AsText(text);
}

}  // namespace tensorweir

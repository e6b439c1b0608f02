#include "core/compiler/schedule/device_steps.h"

#include <algorithm>

namespace tensorweir {
namespace {

template <typename T>
void Append(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

// Returns the positions of the members of each step that lacks its kernel.
std::vector<std::vector<int>> ListWaves(std::span<const Bond> bonds,
                                        const std::vector<std::optional<ir::Call>>& calls) {
  std::vector<std::vector<int>> waves;
  for (int i = 0; i < std::ssize(calls); ++i) {
    if (!calls[i]) continue;
    if (bonds[i] == Bond::kNone) waves.emplace_back();
    waves.back().push_back(i);
  }
  return waves;
}

// Fills in how the calls of a chain, which begins at the instruction `first`, read its first Map.
void Link(const Program& program, const MemoryPlan& memory, int first, ir::Chain& chain) {
  const int count = static_cast<int>(chain.calls.size());
  if (count == 1 || program.instructions[first].map() == nullptr) return;
  const std::vector<int>& outputs = program.instructions[first].outputs;
  for (int output = 0; output < std::ssize(outputs); ++output) {
    if (memory.storage[outputs[output]].last_use < first + count) chain.unstored.push_back(output);
    for (int call = 1; call < count; ++call) {
      const std::vector<Operand>& inputs = program.instructions[first + call].inputs;
      for (int input = 0; input < std::ssize(inputs); ++input) {
        if (inputs[input].buffer == outputs[output]) chain.links.push_back({call, input, output});
      }
    }
  }
}

// Leaves all the members' work in the last of them.
void Merge(const std::vector<int>& members, Plan& plan) {
  Plan::Step joined = std::move(plan.steps[members[0]]);
  Plan::Note note = std::move(plan.notes[members[0]]);
  auto& kernel = std::get<Plan::KernelStep>(joined.work);
  for (int position : std::span(members).subspan(1)) {
    Plan::Step& step = plan.steps[position];
    Append(std::get<Plan::KernelStep>(step.work).args, kernel.args);
    Append(std::get<Plan::KernelStep>(step.work).allocations, kernel.allocations);
    Append(step.releases, joined.releases);
    Append(step.writes, joined.writes);
    joined.may_stop |= step.may_stop;
    joined.hazard_ahead = step.hazard_ahead;
    if (step.dtype == DType::kFloat32) joined.dtype = step.dtype;
    plan.notes[position].fused.push_back(step.node);
    for (const Node* node : plan.notes[position].fused) {
      if (node != joined.node && std::ranges::count(note.fused, node) == 0)
        note.fused.push_back(node);
    }
    Append(plan.notes[position].outputs, note.outputs);
  }
  plan.max_kernel_args = std::max(plan.max_kernel_args, kernel.args.size());
  plan.steps[members.back()] = std::move(joined);
  plan.notes[members.back()] = std::move(note);
}

template <typename T>
void Drop(const std::vector<bool>& is_dropped, std::vector<T>& items) {
  std::vector<T> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!is_dropped[i]) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
}

}  // namespace

absl::Status BindDeviceSteps(const Program& program, std::span<const Bond> bonds,
                             const MemoryPlan& memory, std::vector<std::optional<ir::Call>> calls,
                             const Environment& environment, Plan& plan) {
  if (calls.empty()) return absl::OkStatus();
  const std::vector<std::vector<int>> waves = ListWaves(bonds, calls);
  std::vector<bool> is_merged(plan.steps.size());
  for (const std::vector<int>& members : waves) {
    std::vector<ir::Chain> chains;
    for (int position : members) {
      if (bonds[position] != Bond::kChain) chains.emplace_back();
      chains.back().calls.push_back(*std::move(calls[position]));
      is_merged[position] = position != members.back();
    }
    for (int first = members[0]; ir::Chain& chain : chains) {
      Link(program, memory, first, chain);
      first += static_cast<int>(chain.calls.size());
    }
    Merge(members, plan);
    Plan::Step& step = plan.steps[members.back()];
    Evaluator& evaluator = *environment.evaluators[step.device];
    auto kernel =
        members.size() == 1 ? evaluator.Bind(chains[0].calls[0]) : evaluator.BindWave(chains);
    RETURN_IF_ERROR(step.node->WithNodeContext(kernel.status()));
    std::get<Plan::KernelStep>(step.work).kernel = *std::move(kernel);
    RETURN_IF_ERROR(environment.stop.Check());
  }
  for (const std::vector<int>& members : waves) {
    const Plan::Step& step = plan.steps[members.back()];
    RETURN_IF_ERROR(step.node->WithNodeContext(environment.evaluators[step.device]->AwaitBuild(
        *std::get<Plan::KernelStep>(step.work).kernel)));
    RETURN_IF_ERROR(environment.stop.Check());
  }
  Drop(is_merged, plan.steps);
  Drop(is_merged, plan.notes);
  return absl::OkStatus();
}

}  // namespace tensorweir

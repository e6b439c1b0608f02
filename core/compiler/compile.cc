#include "core/compiler/compile.h"

#include <algorithm>

#include "core/compiler/passes.h"

namespace tensorweir {
namespace {

enum class Runs : bool { kOnce, kInLoop };

absl::Status Optimize(Program& program, Runs runs, Environment& environment, Plan& plan) {
  const Optimizations& enabled = environment.options().optimizations;
  const bool hoists = enabled.cached_values && runs == Runs::kInLoop;
  EliminateDeadCode(program);
  Place(program, environment);
  plan.placements = ListPlacements(program);
  if (const auto& log = environment.options().log_placement)
    std::ranges::for_each(plan.placements, std::cref(log));
  if (std::ranges::any_of(program.instructions,
                          [](const Instruction& i) { return i.IsMatMul(); })) {
    if (enabled.matmul_epilogues)
      RETURN_IF_ERROR(FuseMatMulEpilogues(program, hoists, environment));
    if (enabled.cached_values) RETURN_IF_ERROR(CacheWeights(program, environment));
    EliminateDeadCode(program);
  }
  if (hoists) {
    RETURN_IF_ERROR(HoistInvariants(program, environment));
    EliminateDeadCode(program);
  }
  return Schedule(program, environment, plan);
}

Plan Finish(const absl::Status& lowered, Program& program, Environment& environment,
            Runs runs = Runs::kOnce) {
  Plan plan;
  plan.compile_error = lowered.ok() ? Optimize(program, runs, environment, plan) : lowered;
  if (!plan.compile_error.ok()) plan.steps.clear();
  plan.variables = std::move(program.variables);
  plan.rolls_back = std::ranges::any_of(plan.variables, &VariableUse::rolls_back);
  plan.checks_updates = program.checks_updates;
  std::ranges::sort(plan.variables, {}, [](const VariableUse& use) { return use.variable->id(); });
  return plan;
}

}  // namespace

absl::Status Schedule(Program& program, Environment& environment, Plan& plan) {
  const Optimizations& enabled = environment.options().optimizations;
  if (enabled.fuse) Fuse(program);
  if (environment.devices().size() > 1) InsertTransfers(program);
  ASSIGN_OR_RETURN(const MemoryPlan memory, PlanMemory(program, enabled.in_place));
  return Bind(program, memory, environment, plan);
}

Plan Compile(const Region& region, std::span<const Value> arguments, Environment& environment,
             const std::optional<Caller>& caller) {
  const Account::Scope payer(*environment.options().owner);
  Program program{.results_to_host = !caller,
                  .checks_updates = caller ? caller->checks_updates : region.checks_updates};
  for (const Edge& result : region.results) program.result_nodes.push_back(result.node);
  return Finish(
      Lower(region, arguments, caller ? caller->placement : Placement(), environment, program),
      program, environment);
}

Plan CompileIteration(const Region& region, std::span<const Value> arguments,
                      const std::vector<bool>& invariant, Environment& environment,
                      const Caller& caller) {
  const Account::Scope payer(*environment.options().owner);
  Program program{.checks_updates = caller.checks_updates};
  const absl::Status lowered = Lower(region, arguments, caller.placement, environment, program);
  for (size_t i = 0; i < program.arguments.size(); ++i)
    program.buffers[program.arguments[i]].is_invariant = invariant[i];
  return Finish(lowered, program, environment, Runs::kInLoop);
}

Plan CompileNode(const Node& node, std::span<const Value> inputs, Environment& environment,
                 const Placement& placement) {
  const Account::Scope payer(*environment.options().owner);
  Program program;
  return Finish(LowerNode(node, inputs, placement, environment, program), program, environment);
}

}  // namespace tensorweir

#include "core/compiler/compile.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/compiler/lower/lower.h"
#include "core/compiler/optimize/cached_values.h"
#include "core/compiler/optimize/dead_code.h"
#include "core/compiler/optimize/dynamic_regions.h"
#include "core/compiler/optimize/matmul_epilogue.h"
#include "core/compiler/optimize/place.h"
#include "core/compiler/optimize/prepack.h"
#include "core/compiler/optimize/quantized_products.h"
#include "core/compiler/optimize/summed_products.h"
#include "core/compiler/schedule/schedule.h"
#include "core/compiler/unfused.h"

namespace tensorweir {
namespace {

enum class Runs : bool { kOnce, kInLoop };

absl::Status Optimize(Program& program, Runs runs, const Environment& environment, Plan& plan,
                      std::vector<Unfused>* unfused = nullptr) {
  const Optimizations& enabled = environment.options.optimizations;
  const bool hoists = enabled.cached_values && runs == Runs::kInLoop;
  EliminateDeadCode(program);
  if (enabled.fuse && program.region_depth < DynamicRegion::kMaxDepth && MergeDynamicSteps(program))
    EliminateDeadCode(program);
  if (enabled.fuse && MergeSummedProducts(program)) EliminateDeadCode(program);
  plan.claims = Place(program, environment);
  RETURN_IF_ERROR(environment.stop.Check());
  plan.placements = ListPlacements(program);
  if (const auto& log = environment.options.log_placement)
    std::ranges::for_each(plan.placements, std::cref(log));
  const auto has_weights = [](const Instruction& instruction) {
    return instruction.IsMatMul() || instruction.Is<ir::Convolution>();
  };
  if (std::ranges::any_of(program.instructions, has_weights)) {
    if (enabled.matmul_epilogues && enabled.cached_values) {
      ASSIGN_OR_RETURN(const bool has_narrowed, NarrowQuantizedProducts(program, environment));
      if (has_narrowed) EliminateDeadCode(program);
    }
    if (enabled.matmul_epilogues) {
      RETURN_IF_ERROR(FuseMatMulEpilogues(program, hoists, environment, unfused));
      RETURN_IF_ERROR(Prepack(program, hoists, environment));
    }
    if (enabled.cached_values) RETURN_IF_ERROR(CacheWeights(program, environment));
    EliminateDeadCode(program);
  }
  if (hoists) {
    RETURN_IF_ERROR(HoistInvariants(program, environment));
    EliminateDeadCode(program);
  }
  return Schedule(program, environment, plan);
}

Program ProgramOf(const Region& region, const std::optional<Caller>& caller) {
  Program program{.results_to_host = !caller,
                  .checks_updates = caller ? caller->checks_updates : region.checks_updates};
  for (const Edge& result : region.results) program.result_nodes.push_back(result.node);
  return program;
}

void MarkInvariant(Program& program, const std::vector<bool>& invariant) {
  for (size_t i = 0; i < std::min(program.arguments.size(), invariant.size()); ++i)
    program.buffers[program.arguments[i]].is_invariant = invariant[i];
}

Plan MakePlan(const absl::Status& lowered, Program& program, const Environment& environment,
              Runs runs = Runs::kOnce) {
  Plan plan;
  plan.compile_error = lowered.ok() ? Optimize(program, runs, environment, plan) : lowered;
  // An error under a guard becomes a step, and that must not happen to a cancellation.
  if (environment.stop.IsStopped()) plan.compile_error = environment.stop.Check();
  if (!plan.compile_error.ok()) plan.steps.clear();
  plan.variables = std::move(program.variables);
  plan.rolls_back = std::ranges::any_of(plan.variables, &VariableUse::rolls_back);
  plan.checks_updates = program.checks_updates;
  plan.unrolling = program.unrolling;
  if (plan.unrolling == Unrolling::kDeferred) plan.runs = std::make_unique<std::atomic<int64_t>>(0);
  std::ranges::sort(plan.variables, {}, [](const VariableUse& use) { return use.variable->id(); });
  return plan;
}

}  // namespace

Plan Compile(const Region& region, std::span<const Value> arguments, const Environment& environment,
             const std::optional<Caller>& caller) {
  const Account::Scope payer(*environment.options.owner);
  Program program = ProgramOf(region, caller);
  return MakePlan(
      Lower(region, arguments, caller ? caller->placement : Placement(), environment, program),
      program, environment);
}

absl::StatusOr<std::vector<Unfused>> FindUnfused(const Region& region,
                                                 std::span<const Value> arguments,
                                                 const Environment& environment) {
  Program program = ProgramOf(region, std::nullopt);
  RETURN_IF_ERROR(Lower(region, arguments, Placement(), environment, program));
  Plan plan;
  std::vector<Unfused> unfused;
  RETURN_IF_ERROR(Optimize(program, Runs::kOnce, environment, plan, &unfused));
  // Activations are fused later than the rest of an epilogue.
  absl::flat_hash_set<std::pair<const Node*, const Node*>> activations;
  for (const Instruction& instruction : program.instructions) {
    const auto* matmul = instruction.As<ir::MatMul>();
    if (matmul == nullptr || !matmul->epilogue.activation) continue;
    for (const Node* step : instruction.absorbed) activations.emplace(instruction.node, step);
  }
  std::erase_if(unfused, [&](const Unfused& each) {
    return activations.contains({each.product, each.step});
  });
  return unfused;
}

Plan CompileIteration(const Region& region, std::span<const Value> arguments,
                      const std::vector<bool>& invariant, const Environment& environment,
                      const Caller& caller) {
  const Account::Scope payer(*environment.options.owner);
  Program program{.checks_updates = caller.checks_updates};
  const absl::Status lowered = Lower(region, arguments, caller.placement, environment, program);
  MarkInvariant(program, invariant);
  return MakePlan(lowered, program, environment, Runs::kInLoop);
}

Plan CompileNode(const Node& node, std::span<const Value> inputs, const Environment& environment,
                 const Placement& placement) {
  const Account::Scope payer(*environment.options.owner);
  Program program;
  return MakePlan(LowerNode(node, inputs, placement, environment, program), program, environment);
}

Plan CompileDynamicRegion(const DynamicRegion& region, std::span<const Value> arguments,
                          const std::vector<bool>& invariant, const Environment& environment) {
  const Account::Scope payer(*environment.options.owner);
  Program program{.region_depth = region.depth};
  const absl::Status lowered = LowerDynamicRegion(region, arguments, environment, program);
  MarkInvariant(program, invariant);
  return MakePlan(lowered, program, environment, invariant.empty() ? Runs::kOnce : Runs::kInLoop);
}

}  // namespace tensorweir

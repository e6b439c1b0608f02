// The state that lowering shares. Its methods are in lower.cc (regions and symbols), lower_flow.cc
// (Switch, Merge and loops), trip_count.cc and node_lowering.cc (one node).
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/compiler/ir/program_builder.h"
#include "core/compiler/lower/finite_checks.h"
#include "core/compiler/lower/guards.h"
#include "core/compiler/lower/known_lists.h"
#include "core/compiler/lower/variable_effects.h"
#include "core/compiler/lower/variable_tracker.h"

namespace tensorweir {

class Lowerer {
 public:
  Lowerer(Program& program, const Environment& environment)
      : program(program),
        environment(environment),
        builder(program, environment, environment.options.optimizations),
        variables(program, builder),
        guards(program, builder),
        lists(builder),
        checks(*this) {}

  // Adds an argument to the program, for an edge of type `declared`.
  Symbol Argument(const Value& value, DType declared);
  absl::Status AddResult(const Symbol& symbol);

  // Everything in the region is under `guard`.
  absl::StatusOr<Symbols> LowerRegion(const Region& region, Symbols arguments, int guard);
  // Under the builder's guard. A node whose shapes cannot be known yet becomes a Dynamic
  // instruction if `may_defer`, and comes back here at run time.
  absl::StatusOr<Symbols> LowerOp(const Node& node, Symbols inputs, bool may_defer);

  // The value of a reference, or else the symbol itself.
  absl::StatusOr<Symbol> Dereference(const Symbol& symbol);
  // As a whole buffer. A variable is lent for reading.
  Operand AsOperand(const Symbol& symbol);
  // Adds a step that takes and makes values, and returns symbols for those that it makes.
  Symbols AppendStep(Instruction step, std::span<const TensorInfo> outputs);
  // Notes that a step may do what `reach` says, to these inputs and to the variables that it names.
  void MarkEscaped(std::span<const Symbol> inputs, const Reach& reach);
  // Whether there is room to lower a function's body in the place of a call.
  bool MayInline(const Region& body, int64_t times = 1) const;
  // How often a While's body runs, if that is seldom and its constant inputs settle it.
  std::optional<int> CountTrips(const Region& condition, const Region& body, const Symbols& inputs);

  Program& program;
  const Environment& environment;
  ProgramBuilder builder;
  VariableTracker variables;
  Guards guards;
  KnownLists lists;
  FiniteChecks checks;
  Placement inherited;  // For nodes that name no device: what the call around them asked for.

 private:
  // `done` is set to the guard under which the node runs.
  absl::StatusOr<Symbols> LowerGuarded(const Node& node, Symbols inputs, int control_guard,
                                       int& done);
  absl::StatusOr<Placement> WishOf(const Node& node, const Symbols& inputs) const;
  absl::StatusOr<Symbols> LowerLive(const Node& node, Symbols inputs);
  absl::Status PrepareInput(const Node& node, int position, Symbol& input);
  absl::StatusOr<Symbols> LowerPrepared(const Node& node, Symbols inputs);
  absl::StatusOr<Symbols> LowerWatched(const Node& node, Symbols inputs, HostFunction function);
  absl::StatusOr<Symbols> LowerSwitch(Symbols inputs);
  absl::StatusOr<Symbols> LowerMerge(const Node& node, Symbols inputs);
  Symbols LowerLoop(const std::shared_ptr<const Region>& loop, const Symbols& entered);
  // As AsOperand, for a step that has to see whether the value is dead.
  Operand AsGuardedOperand(const Symbol& symbol);
  // Under a guard, an error becomes a step that fails only if it is reached.
  absl::Status DeferError(const absl::Status& status);

  static constexpr int64_t kNodesBetweenStops = 256;

  int depth_ = 0;
  int64_t lowered_nodes_ = 0;
  int64_t inlined_nodes_ = 0;
  absl::flat_hash_set<const Node*> loose_uniques_;  // Of the region that is being lowered.
};

}  // namespace tensorweir

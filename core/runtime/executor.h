// The interpreter of plans.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/ir/environment.h"
#include "core/device/evaluator.h"
#include "core/runtime/device_leases.h"
#include "core/runtime/frame.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/trace.h"
#include "core/runtime/undo_log.h"
#include "core/runtime/variable_locks.h"

namespace tensorweir {

class Iterations;

// Runs the plans of one request on the calling thread. The caller holds the locks of the
// variables, and has seen that the plan's assumptions hold.
class Executor {
 public:
  // `inner_plans` keeps the plans of what is compiled during runs: nodes, functions and loops.
  // With a `trace`, each step on a device is waited for, so that it can be timed.
  Executor(const Environment& environment, PlanCache& inner_plans, VariableLocks& locks,
           DeviceLeases& leases, RunTrace* trace)
      : environment_(environment),
        inner_plans_(inner_plans),
        locks_(locks),
        leases_(leases),
        stop_(environment.stop),
        trace_(trace),
        context_{environment.evaluators[kHost]->thread_pool(), leases.threads(), &stop_},
        tallies_(environment.evaluators.size()) {}

  // Moves from the arguments, and returns when the devices have done their work.
  absl::Status Execute(const Plan& plan, std::span<Value> arguments, std::span<Value> results);

 private:
  class StepCall;
  struct Tally {
    int64_t steps = 0;
    int64_t float32_steps = 0;
  };

  absl::Status Run(const Plan& plan, std::span<Value> arguments, std::span<Value> results);
  absl::Status RunSteps(const Plan& plan, std::span<Value> arguments, std::span<Value> results);
  absl::Status AwaitLease(const Plan::Step& step);
  absl::Status RunStep(const Plan::Step& step, Frame& frame);
  absl::Status RunTraced(const Plan::Step& step, const Plan::Note& note, Frame& frame);
  absl::Status RunValues(const Plan::ValueStep& step, const Node& node, Frame& frame);
  absl::StatusOr<Tensor> Move(const Tensor& value, int device, const Node& node);
  // These check, lower and run one node, or a region.
  absl::Status Evaluate(const Node& node, const Placement& placement, std::span<Value> inputs,
                        std::span<Value> outputs);
  absl::Status Evaluate(const DynamicRegion& region, std::span<Value> inputs,
                        std::span<Value> outputs);
  absl::StatusOr<Tensor> FindOrCompute(const CachedValue& cached, std::span<Value> inputs);
  // Runs `work`, waits for the step's device, and sets the step's times.
  absl::Status Time(RunTrace::Step& step, absl::FunctionRef<absl::Status()> work);
  absl::StatusOr<std::shared_ptr<const Plan>> FindOrCompile(const PlanKey& key,
                                                            absl::FunctionRef<Plan()> compile);
  // Saves the old values of what the step writes, as far as they may be needed. Returns whether the
  // step begins an update that cannot be undone.
  bool SaveOldValues(const Plan::Step& step);
  void SetUpdating(bool is_updating);

  Environment environment_;
  PlanCache& inner_plans_;
  VariableLocks& locks_;
  DeviceLeases& leases_;
  const StopToken stop_;
  RunTrace* const trace_;
  ir::KernelContext context_;
  absl::FixedArray<Tally, 4> tallies_;  // There is one for each device.
  // The run has copied these buffers to devices. If it fails, it gives that memory back.
  std::vector<std::pair<std::weak_ptr<const Buffer>, const DeviceMemory*>> copied_;
  UndoLog undo_log_;
  int64_t writes_ = 0;
  // This is the greatest hazard after the current step, in its own plan and in those around it.
  Plan::Hazard hazard_ahead_ = Plan::Hazard::kNone;
  // This is set from a write that cannot be undone to the end of the run, or of a loop's iteration.
  // Meanwhile the run is not stopped, and its memory is refused only past the overdraft.
  std::optional<Account::Overdraft> updating_;
  bool checks_updates_ = false;
  int rollbacks_ = 0;  // While any Rollback is open, the run does not yield its variables' locks.
  // Nor does it while it holds an iterator, for which the next holder of a variable might wait.
  int held_iterators_ = 0;
  // An iterator brings variables from earlier runs, so the locks of later plans are checked.
  bool has_iterated_ = false;
  int depth_ = 0;
  Iterations* iterations_ = nullptr;  // This belongs to the innermost running function or loop.
};

}  // namespace tensorweir

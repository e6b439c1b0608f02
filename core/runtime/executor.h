#pragma once

#include <span>
#include <vector>

#include "core/device/evaluator.h"
#include "core/runtime/device_leases.h"
#include "core/runtime/frame.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/plan_locks.h"
#include "core/runtime/trace.h"

namespace tensorweir {

class Iterations;

// Runs the plans of one request on the calling thread. The caller holds the locks of the
// variables, and has seen that the plan's assumptions hold.
class Executor {
 public:
  // `inner_plans` keeps the plans of what is compiled during runs: nodes, functions and loops.
  // With a `trace`, each step on a device is waited for, so that it can be timed.
  Executor(Environment& environment, const Evaluators& evaluators, PlanCache& inner_plans,
           PlanLocks& locks, DeviceLeases& leases, const StopToken& stop, RunTrace* trace = nullptr)
      : environment_(environment),
        evaluators_(evaluators),
        inner_plans_(inner_plans),
        locks_(locks),
        leases_(leases),
        stop_(stop),
        trace_(trace),
        tallies_(evaluators.size()) {}

  // Moves from the arguments, and returns when the devices have done their work.
  absl::Status Execute(const Plan& plan, std::span<Value> arguments, std::span<Value> results);

 private:
  class Call;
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
  // Checks, lowers and runs one node.
  absl::Status Evaluate(const Node& node, const Placement& placement, std::span<Value> inputs,
                        std::span<Value> outputs);
  // Runs `work`, waits for the step's device, and sets the step's times.
  absl::Status Time(RunTrace::Step& step, absl::FunctionRef<absl::Status()> work);
  std::shared_ptr<const Plan> FindOrCompile(const PlanKey& key, absl::FunctionRef<Plan()> compile);

  Environment& environment_;
  const Evaluators& evaluators_;
  PlanCache& inner_plans_;
  PlanLocks& locks_;
  DeviceLeases& leases_;
  const StopToken stop_;
  RunTrace* const trace_;
  absl::FixedArray<Tally, 4> tallies_;  // For each device.
  // What this run has copied to devices. A run that fails gives that memory back.
  std::vector<std::pair<std::weak_ptr<const Buffer>, const DeviceMemory*>> copied_;
  bool is_writing_ = false;  // Once it is, only a loop or a call can interrupt the run.
  bool checks_updates_ = false;
  int rollbacks_ = 0;  // While any is open, the run keeps its variables to itself.
  int depth_ = 0;
  Iterations* iterations_ = nullptr;  // Of the innermost function or loop that is running.
};

}  // namespace tensorweir

#pragma once

#include <span>
#include <vector>

#include "core/compiler/environment.h"
#include "core/runtime/frame.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/plan_locks.h"

namespace tensorweir {

// Runs the plans of one request on the calling thread. The caller holds the locks of the
// variables, and has seen that the plan's assumptions hold.
class Executor {
 public:
  // Calls and loops may nest this deep.
  static constexpr int kMaxDepth = 500;

  // `inner_plans` keeps the plans of what is compiled during runs: nodes, functions and loops.
  Executor(Environment& environment, PlanCache& inner_plans, PlanLocks& locks,
           const StopToken& stop)
      : environment_(environment), inner_plans_(inner_plans), locks_(locks), stop_(stop) {}

  // Moves from the arguments.
  absl::Status Run(const Plan& plan, std::span<Value> arguments, std::span<Value> results);

 private:
  class Call;

  absl::Status RunValues(const Plan::ValueStep& step, const Node& node, Frame& frame);
  // Checks, lowers and runs one node.
  absl::Status Evaluate(const Node& node, std::span<Value> inputs, std::span<Value> outputs);
  std::shared_ptr<const Plan> FindOrCompile(const PlanKey& key, absl::FunctionRef<Plan()> compile);

  Environment& environment_;
  PlanCache& inner_plans_;
  PlanLocks& locks_;
  const StopToken stop_;
  bool is_writing_ = false;  // Once it is, only a loop or a call can interrupt the run.
  int depth_ = 0;
};

}  // namespace tensorweir

#pragma once

#include <span>
#include <vector>

#include "core/compiler/environment.h"
#include "core/runtime/plan_cache.h"

namespace tensorweir {

// Runs the plans of one request on the calling thread. The caller holds the locks of the
// variables, and has seen that the plan's assumptions hold.
class Executor {
 public:
  // `node_plans` keeps the plans of nodes that are lowered at run time.
  Executor(Environment& environment, PlanCache& node_plans, const StopToken& stop)
      : environment_(environment), node_plans_(node_plans), stop_(stop) {}

  absl::Status Run(const Plan& plan, std::span<const Value> arguments, std::span<Value> results);

 private:
  class Frame;

  absl::Status RunValues(const Plan::ValueStep& step, const Node& node, Frame& frame);
  // Checks, lowers and runs one node.
  absl::Status Evaluate(const Node& node, std::span<const Value> inputs, std::span<Value> outputs);

  Environment& environment_;
  PlanCache& node_plans_;
  StopToken stop_;
};

}  // namespace tensorweir

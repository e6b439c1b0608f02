// The text of a plan, as ExplainPlan returns it.
#pragma once

#include <span>
#include <string>

#include "core/compiler/ir/plan.h"

namespace tensorweir {

// Says what the plan needs, and then has a line for each step.
std::string PlanText(const Plan& plan, std::span<const DeviceInfo> devices);

}  // namespace tensorweir

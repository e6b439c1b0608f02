#pragma once

#include <span>
#include <string>

#include "core/compiler/ir/plan.h"

namespace tensorweir {

// For people to read: what the plan needs, and then a line for each step.
std::string PlanText(const Plan& plan, std::span<const DeviceInfo> devices);

}  // namespace tensorweir

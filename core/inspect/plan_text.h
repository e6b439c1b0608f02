// The text of a plan, as ExplainPlan returns it.
#pragma once

#include <span>
#include <string>

#include "core/compiler/ir/plan.h"
#include "core/runtime/session.h"

namespace tensorweir {

// Says what the plan needs, and then has a line for each step.
std::string PlanText(const Plan& plan, std::span<const DeviceInfo> devices);

// Has a line for each product of the request whose next elementwise step is not in its epilogue,
// with the reason. The caller must hold the request's PreparedRun.
absl::StatusOr<std::string> UnfusedText(Session& session, const RunRequest& request,
                                        const StopToken& stop);

}  // namespace tensorweir

// The last part of binding, which makes the kernels of the steps that run off the host.
#pragma once

#include <optional>
#include <vector>

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/plan.h"
#include "core/compiler/schedule/memory.h"

namespace tensorweir {

// `plan` has a step for each instruction of `program`, and `calls` the call of each that still
// lacks its kernel. Each wave becomes one step. All the programs are then built side by side.
absl::Status BindDeviceSteps(const Program& program, std::span<const Bond> bonds,
                             const MemoryPlan& memory, std::vector<std::optional<ir::Call>> calls,
                             const Environment& environment, Plan& plan);

}  // namespace tensorweir

// The passes that turn an optimized program into the steps of a plan.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/plan.h"

namespace tensorweir {

// Fuses, inserts transfers, plans memory and binds kernels.
absl::Status Schedule(Program& program, const Environment& environment, Plan& plan);

}  // namespace tensorweir

// The last pass, which turns a program into a plan.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/plan.h"
#include "core/compiler/schedule/memory.h"

namespace tensorweir {

// Makes the kernels, and turns buffers into addresses and slots.
absl::Status Bind(const Program& program, std::span<const Bond> bonds, const MemoryPlan& memory,
                  const Environment& environment, Plan& plan);

}  // namespace tensorweir

// Finds out, for ExplainPlan, which steps epilogue fusion leaves outside their products.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/optimize/matmul_epilogue.h"

namespace tensorweir {

// Compiles a request as Compile does, and returns what it did not fuse. It does not look into loops
// and branches, which have plans of their own.
absl::StatusOr<std::vector<Unfused>> FindUnfused(const Region& region,
                                                 std::span<const Value> arguments,
                                                 const Environment& environment);

}  // namespace tensorweir

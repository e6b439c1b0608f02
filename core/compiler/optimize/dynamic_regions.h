// Merges the steps that follow a shape that depends on data, so that they are optimized together.
#pragma once

#include "core/compiler/ir/program.h"

namespace tensorweir {

// Replaces runs of Dynamic instructions with one for a DynamicRegion each. The program's own
// `region_depth` must be below DynamicRegion::kMaxDepth. Returns whether it may have left dead
// code.
bool MergeDynamicSteps(Program& program);

}  // namespace tensorweir

// Placement: the pass that chooses a device for each primitive.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Settles the device of each primitive, and returns the claims that its plan must hold.
std::vector<std::unique_ptr<DeviceClaim>> Place(Program& program, const Environment& environment);
// Returns where each node runs, in the order of the graph. A node whose steps run on two devices
// comes twice.
std::vector<NodePlacement> ListPlacements(const Program& program);

}  // namespace tensorweir

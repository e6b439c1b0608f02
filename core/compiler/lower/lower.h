// Lowering: the pass that turns nodes into primitives.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Propagates shapes and constants through the nodes, and lowers them. After an error, `program`
// still lists the variables that it depends on.
absl::Status Lower(const Region& region, std::span<const Value> arguments,
                   const Placement& inherited, const Environment& environment, Program& program);
// Does the same for one node, whose inputs become the program's arguments.
absl::Status LowerNode(const Node& node, std::span<const Value> inputs, const Placement& placement,
                       const Environment& environment, Program& program);
// Does the same for the members of a region.
absl::Status LowerDynamicRegion(const DynamicRegion& region, std::span<const Value> arguments,
                                const Environment& environment, Program& program);

}  // namespace tensorweir

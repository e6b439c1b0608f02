// Nodes whose shapes depend on data, and which are compiled together once the run has those shapes.
#pragma once

#include <cstdint>
#include <vector>

#include "core/compiler/ir/placement.h"
#include "core/graph/node.h"
#include "core/tensor/value.h"

namespace tensorweir {

// A region's values are numbered: first the arguments of its step, and then each member's outputs.
struct DynamicRegion {
  // A region's plan may have regions of its own, up to this depth. Each level multiplies the
  // combinations of shapes that need a plan.
  static constexpr int kMaxDepth = 2;

  struct Input {
    int value = -1;
    // If there is no such number, this is a constant, or a variable whose value the member reads.
    Value bound = {};
  };
  struct Member {
    const Node* node;
    Placement placement;
    std::vector<Input> inputs;
  };

  // Returns whether the node may be a member. It then changes nothing and takes no references.
  static bool Admits(const Node& node);

  int64_t id;  // No two regions ever have the same id.
  int depth;   // It is 1 in the plan of a request or a function.
  std::vector<Member> members = {};
  std::vector<int> results = {};
};

}  // namespace tensorweir

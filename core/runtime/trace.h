// The record of a traced run, from which profiles and timelines are made.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/compiler/ir/plan.h"

namespace tensorweir {

// Records what one run did, and where. Its nodes are the session's.
struct RunTrace {
  // A loop can take any number of steps, so those past this are only counted.
  static constexpr size_t kMaxSteps = 100'000;

  // A step is a kernel, a host function, or a transfer that moved something.
  struct Step {
    const Node* node;  // This is one of the nodes that were fused into it.
    std::string_view kind;
    DType dtype;
    int device;
    int source = kAnyDevice;  // Only a transfer has a source and bytes.
    int64_t bytes = 0;
    std::chrono::nanoseconds start{};  // This counts from `began`.
    std::chrono::nanoseconds duration{};
    Plan::Note note{};
  };

  void Add(const NodePlacement& entry) {
    if (placed.emplace(entry.node, entry.placement.device).second) placements.push_back(entry);
  }
  void Add(const Step& step) {
    if (steps.size() < kMaxSteps) return steps.push_back(step);
    ++dropped_steps;
  }

  std::chrono::system_clock::time_point began = std::chrono::system_clock::now();
  std::vector<NodePlacement> placements;
  absl::flat_hash_set<std::pair<const Node*, int>> placed;
  std::vector<Step> steps;
  int64_t dropped_steps = 0;
};

}  // namespace tensorweir

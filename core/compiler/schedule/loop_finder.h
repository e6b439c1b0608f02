// Finds the nodes that may run a loop, in themselves or in a function that they call.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/compiler/ir/function_bodies.h"

namespace tensorweir {

class LoopFinder {
 public:
  explicit LoopFinder(FunctionBodies& functions) : functions_(functions) {}

  bool MayLoop(const Node& node) {
    return IsLoop(node) ||
           std::ranges::any_of(node.callees(), [&](std::string_view f) { return HasLoop(f); });
  }

 private:
  static bool IsLoop(const Node& node) {
    if (node.op == nullptr) return false;
    // Even one element of a dataset may take any number of others to make.
    const bool reads_dataset =
        node.op->waits && std::ranges::count(node.input_types, DType::kVariant) > 0;
    return node.op->flow == Flow::kEnter || node.op->FindAttr("body") >= 0 || reads_dataset ||
           node.op->advances_iterator;
  }

  bool HasLoop(std::string_view function) {
    absl::flat_hash_set<std::string_view> seen = {function};
    bool found = false;
    for (std::vector<std::string_view> left = {function}; !left.empty() && !found;) {
      const std::string_view name = left.back();
      left.pop_back();
      if (const auto known = has_loop_.find(name); known != has_loop_.end()) {
        found = known->second;
      } else if (const auto body = functions_.Find(name); body.ok()) {
        ForEachNode(*body->second, [&](const Node& node) {
          found |= IsLoop(node);
          for (const std::string_view callee : node.callees()) {
            if (seen.insert(callee).second) left.push_back(callee);
          }
        });
      }
    }
    if (found) return has_loop_[function] = true;
    for (const std::string_view name : seen) has_loop_[name] = false;
    return false;
  }

  FunctionBodies& functions_;
  absl::flat_hash_map<std::string_view, bool> has_loop_;
};

}  // namespace tensorweir

// The use lists of a graph: for each node, the nodes that have an edge from it.
#pragma once

#include <algorithm>
#include <vector>

#include "core/graph/node.h"

namespace tensorweir {

// All the lists share one array, so that adding an edge seldom allocates.
class UseIndex {
 public:
  // Nodes must be added in order of id. An input may be a node that has yet to be added.
  void Add(const Node& node) {
    for (const Edge& input : node.inputs) Link(*input.node, node);
    for (const Node* control : node.controls) Link(*control, node);
  }

  // Returns each consumer once, in order of id.
  std::vector<const Node*> ConsumersOf(const Node& node) const {
    std::vector<const Node*> consumers;
    for (int64_t at = node.id < std::ssize(latest_) ? latest_[node.id] : -1; at >= 0;
         at = uses_[at].previous)
      consumers.push_back(uses_[at].consumer);
    std::ranges::reverse(consumers);
    return consumers;
  }

 private:
  struct Use {
    const Node* consumer;
    int64_t previous;
  };

  void Link(const Node& source, const Node& consumer) {
    if (source.id >= std::ssize(latest_)) latest_.resize(source.id + 1, -1);
    int64_t& latest = latest_[source.id];
    if (latest >= 0 && uses_[latest].consumer == &consumer) return;
    uses_.push_back({&consumer, latest});
    latest = std::ssize(uses_) - 1;
  }

  std::vector<int64_t> latest_;  // This is each node's last use, or -1, by the node's id.
  std::vector<Use> uses_;
};

}  // namespace tensorweir

// Pruning: the first pass, which finds the nodes that a request needs and puts them in order.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/graph/node.h"

namespace tensorweir {

// A region lists nodes in the order in which they run. The body of an Enter/Exit loop is a region
// of its own, and one item of its parent.
struct Region {
  using Item = std::variant<const Node*, std::shared_ptr<const Region>>;

  int64_t id = 0;  // No two regions ever have the same id.
  // A loop's arguments are the outputs of its Enters, and then of its NextIterations.
  std::vector<Edge> arguments;
  std::vector<Item> items;
  // Each key does not run, because the node that it maps to extends it and has run before.
  absl::flat_hash_map<const Node*, const Node*> substitutes;
  // A loop's results are the outputs of its NextIterations, and then of its Exits.
  std::vector<Edge> results;
  bool is_loop = false;
  size_t carried = 0;  // This counts a loop's NextIterations.
  // These two are as in Request.
  bool checks_updates = false;
  std::optional<Edge> loss = {};
};

struct Request {
  std::vector<Edge> feeds;
  std::vector<Edge> fetches;
  std::vector<const Node*> targets;
  // These nodes have run already, so nothing has to wait for them.
  absl::flat_hash_set<const Node*> done;
  // If set, the run is refused, and changes nothing, if it would put NaN or an infinity into a
  // variable.
  bool checks_updates = false;
  // The run is refused likewise if this fetch is not finite.
  std::optional<Edge> loss = {};
};

// Returns the nodes that a request needs, stopping at its feeds, in topological order. Nodes that
// write come as late as their edges allow, so that unordered reads see the old values.
absl::StatusOr<Region> Prune(const Request& request);

// Calls `visit` for each node of the region and of the loops in it.
void ForEachNode(const Region& region, const auto& visit) {
  for (const Region::Item& item : region.items) {
    if (const auto* node = std::get_if<const Node*>(&item)) {
      visit(**node);
    } else {
      ForEachNode(*std::get<1>(item), visit);
    }
  }
}

}  // namespace tensorweir

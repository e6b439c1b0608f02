// The pruned bodies of a graph's functions, which all of a session's plans share.
#pragma once

#include "base/mutex.h"
#include "core/compiler/ir/region.h"
#include "core/graph/graph.h"

namespace tensorweir {

// Any thread may use it. The graph must outlive it.
class FunctionBodies {
 public:
  explicit FunctionBodies(const Graph& graph) : graph_(graph) {}

  // Returns the function and its body, or NOT_FOUND if the graph has none of this name.
  absl::StatusOr<std::pair<const Function*, std::shared_ptr<const Region>>> Find(
      std::string_view name);

 private:
  const Graph& graph_;
  Mutex mutex_;
  absl::flat_hash_map<const Function*, std::shared_ptr<const Region>> bodies_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir

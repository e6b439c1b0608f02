#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "core/tensor/variable.h"

namespace tensorweir {

// Variables by container and name. One session may own a store, or many may share it.
class VariableStore {
 public:
  struct Usage {
    int64_t count = 0;
    int64_t bytes = 0;
  };

  // Creates an uninitialised variable if there is none. An empty container is the default one.
  std::shared_ptr<Variable> Find(std::string_view container, std::string_view name);
  // Forgets a container's variables. Plans that were compiled before keep theirs.
  void Drop(std::string_view container);
  // Of the variables that have a value.
  Usage usage() const;

 private:
  using Container = absl::flat_hash_map<std::string, std::shared_ptr<Variable>>;

  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, Container> containers_;  // Guarded by mutex_.
};

}  // namespace tensorweir

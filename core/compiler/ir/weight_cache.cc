#include "core/compiler/ir/weight_cache.h"

#include <unordered_map>

#include "absl/status/status_macros.h"

namespace tensorweir {
namespace {

// Variables' ids are unique in the process, so only those who share variables share what is here.
struct Directory {
  struct Entry {
    const WeightCache* cache;  // Valid while it is listed, even if its last holder has gone.
    std::weak_ptr<WeightCache> holder;
  };
  std::mutex mutex;
  std::unordered_multimap<std::string_view, Entry> by_leaves;
};

Directory& TheDirectory() {
  static auto* const directory = new Directory;
  return *directory;
}

}  // namespace

std::shared_ptr<WeightCache> WeightCache::For(CacheKey key, std::vector<Tensor> constants) {
  Directory& directory = TheDirectory();
  const std::lock_guard lock(directory.mutex);
  for (auto [entry, end] = directory.by_leaves.equal_range(key.leaves); entry != end; ++entry) {
    if (entry->second.cache->key_ != key) continue;
    if (auto shared = entry->second.holder.lock()) return shared;
  }
  auto made = std::make_shared<WeightCache>(std::move(key), std::move(constants));
  directory.by_leaves.insert({made->key_.leaves, {made.get(), made}});
  return made;
}

WeightCache::~WeightCache() {
  Directory& directory = TheDirectory();
  const std::lock_guard lock(directory.mutex);
  const auto [first, end] = directory.by_leaves.equal_range(key_.leaves);
  const auto own =
      std::find_if(first, end, [&](const auto& entry) { return entry.second.cache == this; });
  if (own != end) directory.by_leaves.erase(own);
}

absl::StatusOr<Tensor> WeightCache::Get(std::span<const Value> variables,
                                        absl::FunctionRef<absl::StatusOr<Tensor>()> compute) {
  const std::lock_guard lock(mutex_);
  return latest_.Get(variables, compute);
}

absl::StatusOr<Tensor> LatestValue::Get(std::span<const Value> inputs,
                                        absl::FunctionRef<absl::StatusOr<Tensor>()> compute) {
  decltype(versions_) versions;
  for (const Value& input : inputs) versions.push_back(input.tensor.buffer()->version());
  if (!value_ || versions != versions_) {
    value_ = {};  // So that the new value can have its memory.
    ASSIGN_OR_RETURN(value_, compute());
    versions_ = std::move(versions);
  }
  return value_;
}

}  // namespace tensorweir

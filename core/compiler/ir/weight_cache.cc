#include "core/compiler/ir/weight_cache.h"

#include <condition_variable>
#include <unordered_map>

#include "absl/cleanup/cleanup.h"
#include "absl/hash/hash.h"
#include "absl/status/status_macros.h"

namespace tensorweir {
namespace {

// Cancellation is a flag that nobody signals.
constexpr std::chrono::milliseconds kPollInterval(10);

// Finds the objects that somebody still holds. It keeps none alive.
template <typename T>
class Directory {
 public:
  static Directory& Global() {
    static auto* const directory = new Directory;
    return *directory;
  }

  // Returns a listed object that `matches`, or else lists and returns the result of `make`.
  std::shared_ptr<T> FindOrAdd(size_t hash, const auto& matches, const auto& make) {
    std::vector<std::shared_ptr<T>> seen;  // These may be freed, and so must outlast the lock.
    const MutexLock lock(mutex_);
    for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
      if (seen.emplace_back(entry->second.lock()) != nullptr && matches(*seen.back()))
        return seen.back();
    }
    if (by_hash_.size() >= sweep_at_) {
      std::erase_if(by_hash_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = 2 * by_hash_.size() + 64;
    }
    std::shared_ptr<T> made = make();
    by_hash_.emplace(hash, made);
    return made;
  }

 private:
  Mutex mutex_;
  std::unordered_multimap<size_t, std::weak_ptr<T>> by_hash_ ABSL_GUARDED_BY(mutex_);
  size_t sweep_at_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

// Holds the value of one key for one version of each input. No two buffers ever have the same
// version, so only those who share the inputs share this.
struct WeightCache::Entry {
  const std::shared_ptr<const CacheKey> key;
  const BufferVersions versions;
  Mutex mutex = {};
  std::condition_variable changed = {};
  bool is_being_computed ABSL_GUARDED_BY(mutex) = false;
  // The thread that computes the value writes it once, and any may read it once this flag is set.
  std::atomic<bool> is_computed = false;
  Tensor value = {};
};

BufferVersions VersionsOf(std::span<const Value> inputs) {
  BufferVersions versions;
  for (const Value& input : inputs) versions.push_back(input.tensor.buffer()->version());
  return versions;
}

std::shared_ptr<WeightCache> WeightCache::For(CacheKey key, std::span<const int64_t> variable_ids) {
  struct Listed {
    std::vector<int64_t> variable_ids;
    WeightCache cache;
  };
  const std::vector<int64_t> ids(variable_ids.begin(), variable_ids.end());
  const auto listed = Directory<Listed>::Global().FindOrAdd(
      absl::HashOf(key.leaves, ids),
      [&](const Listed& other) { return other.variable_ids == ids && *other.cache.key_ == key; },
      [&] { return std::shared_ptr<Listed>(new Listed{ids, WeightCache(std::move(key))}); });
  return {listed, &listed->cache};
}

absl::StatusOr<Tensor> WeightCache::Get(std::span<const Value> variables,
                                        absl::FunctionRef<absl::StatusOr<Tensor>()> compute,
                                        const StopToken& stop) {
  const BufferVersions versions = VersionsOf(variables);
  MutexLock lock(mutex_);
  if (latest_ == nullptr || latest_->versions != versions) {
    // The old value goes here, so that the new one can have its memory.
    latest_ = Directory<Entry>::Global().FindOrAdd(
        absl::HashOf(key_->leaves, versions),
        [&](const Entry& other) { return other.versions == versions && *other.key == *key_; },
        [&] { return std::make_shared<Entry>(key_, versions); });
  }
  if (latest_->is_computed) return latest_->value;
  const std::shared_ptr<Entry> entry = latest_;
  lock.unlock();
  for (MutexLock waiting(entry->mutex);; entry->changed.wait_for(waiting, kPollInterval)) {
    if (entry->is_computed) return entry->value;
    if (!std::exchange(entry->is_being_computed, true)) break;
    RETURN_IF_ERROR(stop.Check());
  }
  const absl::Cleanup finish = [&] {
    const MutexLock finishing(entry->mutex);
    entry->is_being_computed = false;
    entry->changed.notify_all();
  };
  ASSIGN_OR_RETURN(entry->value, compute());
  entry->is_computed = true;
  return entry->value;
}

}  // namespace tensorweir

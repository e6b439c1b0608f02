#include "core/compiler/ir/weight_cache.h"

#include <algorithm>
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
  Tensor value ABSL_GUARDED_BY(mutex) = {};
  // While this is set, one thread is computing or compressing the value, and holds it alone.
  bool is_busy ABSL_GUARDED_BY(mutex) = false;
  int votes ABSL_GUARDED_BY(mutex) = 0;
  bool is_compressed ABSL_GUARDED_BY(mutex) = false;

  // Counts a caller's vote, and returns whether that caller should compress the value now.
  bool Vote(bool is_for) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    votes = std::clamp(votes + (is_for ? 1 : -1), 0, kVotesToCompress);
    return !is_compressed && votes == kVotesToCompress && value.buffer().use_count() == 1;
  }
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

absl::StatusOr<Tensor> WeightCache::Get(std::span<const Value> variables, Compute compute,
                                        const StopToken& stop, std::optional<Compress> compress) {
  const BufferVersions versions = VersionsOf(variables);
  MutexLock lock(mutex_);
  if (latest_ == nullptr || latest_->versions != versions) {
    // The old value goes here, so that the new one can have its memory.
    latest_ = Directory<Entry>::Global().FindOrAdd(
        absl::HashOf(key_->leaves, versions),
        [&](const Entry& other) { return other.versions == versions && *other.key == *key_; },
        [&] { return std::make_shared<Entry>(key_, versions); });
  }
  const std::shared_ptr<Entry> entry = latest_;
  lock.unlock();
  Tensor value;
  {
    MutexLock waiting(entry->mutex);
    for (; entry->is_busy; entry->changed.wait_for(waiting, kPollInterval))
      RETURN_IF_ERROR(stop.Check());
    if (entry->value && !entry->Vote(compress.has_value())) return entry->value;
    entry->is_busy = true;
    // Taking a reference also orders this thread after those that have dropped theirs.
    value = entry->value;
  }
  bool is_compressed = false;
  const absl::Cleanup finish = [&] {
    const MutexLock finishing(entry->mutex);
    entry->value = value;
    entry->is_busy = false;
    entry->votes = 0;
    entry->is_compressed = is_compressed;
    entry->changed.notify_all();
  };
  if (value) {
    // The run needs no compression, so a failure only puts that off.
    is_compressed = (*compress)(value).ok();
  } else {
    ASSIGN_OR_RETURN(value, compute());
  }
  return Tensor(value);
}

}  // namespace tensorweir

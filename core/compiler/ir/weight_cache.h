// Caches values that are made of weights alone, such as prepacked matmul operands.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/mutex.h"
#include "base/stop_token.h"
#include "core/tensor/value.h"
#include "kernels/ir/primitive.h"

namespace tensorweir {

// Stands for the contents of some buffers, by their versions.
using BufferVersions = absl::InlinedVector<uint64_t, 6>;
BufferVersions VersionsOf(std::span<const Value> inputs);

// Holds the latest value of one computation on some variables and constants. All plans that need it
// share one, whatever their session, and it lives as long as any of them.
//
// Caches for other variables that hold the same buffers, as a snapshot's do, share the value too.
class WeightCache {
 public:
  // Equal keys make equal values of equal inputs.
  struct CacheKey {
    std::string leaves;  // It spells out the constants, and the types of the variables.
    std::vector<ir::Call> calls;
    // Each call has the number of each input's leaf or call here, and then its device.
    std::vector<int> sources;
    // The large constants are kept alive, so that `leaves` can name them by address.
    std::vector<Tensor> constants;

    bool operator==(const CacheKey& other) const {
      return leaves == other.leaves && calls == other.calls && sources == other.sources;
    }
  };

  // Returns the cache for this computation on these variables, and makes it if there is none.
  static std::shared_ptr<WeightCache> For(CacheKey key, std::span<const int64_t> variable_ids);

  explicit WeightCache(CacheKey key) : key_(std::make_shared<const CacheKey>(std::move(key))) {}

  using Compute = absl::FunctionRef<absl::StatusOr<Tensor>()>;
  // Rewrites a value in place, to one that means the same even if that fails.
  using Compress = absl::FunctionRef<absl::Status(Tensor&)>;

  // A value is compressed once this many more callers have asked for that than have not. So neither
  // a warm-up nor weights that keep changing pay for it.
  static constexpr int kVotesToCompress = 16;

  // Returns the value for these values of the variables. Any thread may call it. One that finds
  // another computing or compressing the value waits for that, unless it is stopped. No value is
  // compressed while anybody holds it.
  absl::StatusOr<Tensor> Get(std::span<const Value> variables, Compute compute,
                             const StopToken& stop,
                             std::optional<Compress> compress = std::nullopt);

 private:
  struct Entry;

  const std::shared_ptr<const CacheKey> key_;
  Mutex mutex_;
  std::shared_ptr<Entry> latest_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir

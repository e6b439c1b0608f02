#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/tensor/value.h"
#include "kernels/ir/primitive.h"

namespace tensorweir {

// The value of a computation for the inputs that it was last asked about.
class LatestValue {
 public:
  absl::StatusOr<Tensor> Get(std::span<const Value> inputs,
                             absl::FunctionRef<absl::StatusOr<Tensor>()> compute);

 private:
  absl::InlinedVector<uint64_t, 6> versions_;
  Tensor value_;
};

// The latest value of a computation on variables and constants, such as packed weights. All plans
// that need it share one, whatever their session, and it lives as long as any of them.
class WeightCache {
 public:
  // Equal recipes give equal values.
  struct CacheKey {
    std::string leaves;  // Spells out the variables and the constants.
    std::vector<ir::Call> calls;
    // For each call: the number of each input's leaf or call, and then the device.
    std::vector<int> sources;
    bool operator==(const CacheKey&) const = default;
  };

  // `constants` are kept alive, so that the key can name them by address.
  static std::shared_ptr<WeightCache> For(CacheKey key, std::vector<Tensor> constants);

  WeightCache(CacheKey key, std::vector<Tensor> constants)
      : key_(std::move(key)), constants_(std::move(constants)) {}
  ~WeightCache();

  // The value for these values of the variables. It can be called from any thread.
  absl::StatusOr<Tensor> Get(std::span<const Value> variables,
                             absl::FunctionRef<absl::StatusOr<Tensor>()> compute);

 private:
  const CacheKey key_;
  const std::vector<Tensor> constants_;
  std::mutex mutex_;
  LatestValue latest_;  // Guarded by mutex_.
};

}  // namespace tensorweir

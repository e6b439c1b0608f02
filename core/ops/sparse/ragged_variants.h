// Ragged tensors as variants, which is how tf.map_fn and tf.data pass their rows around.
#pragma once

#include "core/ops/support/containers.h"

namespace tensorweir {

// The values are its one item. The splits are not items, since a gradient's are never added up.
struct RaggedVariant final : ContainerOf<RaggedVariant> {
  static constexpr std::string_view kNoun = "a ragged tensor";
  absl::Status Recharge() override {
    int64_t bytes = sizeof(*this);
    for (const Dims& level : splits) bytes += static_cast<int64_t>(sizeof(Dims) + 8 * level.size());
    return charge.Set(bytes);
  }
  const Tensor& values() const { return items[0].tensor; }
  int64_t rows() const { return splits.empty() ? values().shape()[0] : std::ssize(splits[0]) - 1; }

  std::vector<Dims> splits;  // The outermost come first.
};

// Checks the row splits, which are followed by the values, and returns their variant.
absl::StatusOr<Value> MakeRaggedVariant(std::span<const Value> parts);

}  // namespace tensorweir

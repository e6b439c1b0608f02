// The state of a random op, which belongs to its node and outlives plans.
#pragma once

#include <random>

#include "base/mutex.h"
#include "core/graph/node.h"
#include "core/tensor/value.h"

namespace tensorweir {

// Holds a random node's position in its Philox stream. It can be used from any thread.
class RandomStream final : public Object {
 public:
  struct Position {
    uint64_t key;
    uint64_t low;
    uint64_t high;
  };

  static bool IsUsedBy(const Node& node) {
    return node.op != nullptr && node.op->FindAttr("seed2") >= 0;
  }

  explicit RandomStream(const Node& node)
      : position_(node.attr<int64_t>("seed"), 0, node.attr<int64_t>("seed2")) {
    if (position_.key != 0 || position_.high != 0) return;
    std::random_device entropy;
    std::uniform_int_distribution<uint64_t> any;
    position_ = {any(entropy), 0, any(entropy)};
  }

  // Advances by `blocks` blocks, and returns the state from which to draw them.
  Tensor Reserve(int64_t blocks) {
    const MutexLock lock(mutex_);
    const uint64_t low = std::exchange(position_.low, position_.low + blocks);
    return Tensor::Of<uint64_t>({3}, {position_.key, low, position_.high});
  }

  Position position() {
    const MutexLock lock(mutex_);
    return position_;
  }
  void MoveTo(const Position& position) {
    const MutexLock lock(mutex_);
    position_ = position;
  }

 private:
  Mutex mutex_;
  Position position_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir

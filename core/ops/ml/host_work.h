// Helpers for host functions that build a table from their attributes, or that may take long. Work
// is counted in steps of a few nanoseconds, such as one comparison in a tree.
#pragma once

#include <memory>

#include "base/mutex.h"
#include "core/ops/support/op.h"

namespace tensorweir {

// Returns the node's table, which Table::Build(node) fills once for all of a session's plans. A
// failure is not kept, since it may come from a lack of memory.
template <typename Table>
absl::StatusOr<std::shared_ptr<const Table>> Prepared(Lowering& l) {
  struct Slot : Object {
    Mutex mutex;
    std::shared_ptr<const Table> table ABSL_GUARDED_BY(mutex);
  };
  const auto slot =
      std::static_pointer_cast<Slot>(l.State([] { return std::make_shared<Slot>(); }));
  const MutexLock lock(slot->mutex);
  if (slot->table == nullptr) {
    auto table = std::make_shared<Table>();
    RETURN_IF_ERROR(table->Build(l.node()));
    slot->table = std::move(table);
  }
  return slot->table;
}

// A Pacer looks at the run's stop token every ten milliseconds or so.
class Pacer {
 public:
  explicit Pacer(HostCall& call) : call_(call) {}

  // Counts work that has been done, and fails if the run should stop.
  absl::Status Count(int64_t steps) {
    steps_ += steps;
    if (steps_ < kStepsBetweenStops) return absl::OkStatus();
    steps_ = 0;
    return call_.Pause(/*yield=*/false);
  }

 private:
  static constexpr int64_t kStepsBetweenStops = 1 << 22;

  HostCall& call_;
  int64_t steps_ = 0;
};

}  // namespace tensorweir

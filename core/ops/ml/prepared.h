// The table that a host function builds from its attributes.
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

}  // namespace tensorweir

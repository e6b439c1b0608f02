// Keeps one large arena for all the runs of a loop.
#pragma once

#include <memory>

#include "core/tensor/buffer.h"

namespace tensorweir {

// While a KeptArena lives, its thread's runs share the largest arena that any of them has needed.
// The pool of idle blocks has no room for that of a large training step, which would otherwise
// fault in all its pages each time. The account goes on paying for the arena between the runs.
class KeptArena {
 public:
  KeptArena();
  KeptArena(const KeptArena&) = delete;
  KeptArena& operator=(const KeptArena&) = delete;
  ~KeptArena();

  // Returns at least so many bytes for a run on this thread, with or without a KeptArena.
  static absl::StatusOr<std::shared_ptr<Buffer>> Take(int64_t bytes);

 private:
  KeptArena* const outer_;
  std::shared_ptr<Buffer> arena_;
  int64_t bytes_ = 0;
};

}  // namespace tensorweir

#include "core/runtime/kept_arena.h"

#include "base/errors.h"

namespace tensorweir {
namespace {

// The pool recycles smaller ones well.
constexpr int64_t kMinKeptBytes = 32 << 20;

thread_local KeptArena* current = nullptr;

}  // namespace

KeptArena::KeptArena() : outer_(std::exchange(current, this)) {}
KeptArena::~KeptArena() { current = outer_; }

absl::StatusOr<std::shared_ptr<Buffer>> KeptArena::Take(int64_t bytes) {
  // A plan that runs inside another finds the arena in use.
  if (bytes < kMinKeptBytes || current == nullptr || current->arena_.use_count() > 1)
    return Buffer::Allocate(bytes);
  if (current->arena_ == nullptr || current->bytes_ < bytes) {
    current->arena_.reset();
    ASSIGN_OR_RETURN(current->arena_, Buffer::Allocate(bytes));
    current->bytes_ = bytes;
  }
  return current->arena_;
}

}  // namespace tensorweir

// Variables: the tensors that outlive runs.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "base/account.h"
#include "base/errors.h"
#include "base/fair_lock.h"
#include "base/mutex.h"
#include "core/tensor/value.h"

namespace tensorweir {

// A run holds lock() while it uses the variable, and takes the locks of several in order of id().
class Variable final : public Object {
 public:
  explicit Variable(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  int64_t id() const { return id_; }
  FairLock& lock() { return lock_; }

  // A frozen variable never changes again, so its readers need not take lock(). Nobody may be
  // writing to it when it is frozen.
  void Freeze() { is_frozen_ = true; }
  bool is_frozen() const { return is_frozen_; }
  // Freezes a variable whose value is a served model's, for which `lender` pays. It does not count
  // as its session's, and is not saved with it.
  void BorrowFrom(Account& lender) {
    lender_ = &lender;
    Freeze();
  }
  // Returns null unless the value is borrowed.
  Account* lender() const { return lender_; }

  // Returns a null tensor until one is assigned. The caller must hold lock(), unless the variable
  // is frozen.
  const Tensor& value() const { return value_; }
  // Replaces the value. The caller must hold lock() exclusively.
  void Assign(Tensor value) {
    const MutexLock guard(type_mutex_);
    std::swap(value_, value);
  }

  // These need no lock, and so may be out of date at once.
  std::optional<TensorType> type() const {
    const MutexLock guard(type_mutex_);
    return value_ ? std::optional(value_.type()) : std::nullopt;
  }
  const DeviceMemory* memory() const {
    const MutexLock guard(type_mutex_);
    return value_.memory();
  }
  // Returns whether the value, a copy of it, or its packed form is in `memory`.
  bool IsIn(const DeviceMemory* memory) const {
    const MutexLock guard(type_mutex_);
    return value_ && (value_.memory() == memory || value_.buffer()->HasAnyFormIn(memory));
  }

  // Returns the device that the last node to name it requested, or -1. Its updates run there.
  int pinned_to() const { return pinned_to_; }
  void PinTo(int device) { pinned_to_ = device; }

  absl::Status UninitializedError() const {
    return FailedPrecondition("variable ", Quote(name_), " is uninitialized: assign it first");
  }

 private:
  static inline std::atomic<int64_t> next_id_ = 0;

  const std::string name_;
  const int64_t id_ = next_id_++;
  FairLock lock_;
  std::atomic<bool> is_frozen_ = false;
  std::atomic<Account*> lender_ = nullptr;
  std::atomic<int> pinned_to_ = -1;
  // A write to `value_` needs both locks, so a reader needs either. No annotation can say that.
  mutable Mutex type_mutex_;
  Tensor value_;
};

}  // namespace tensorweir

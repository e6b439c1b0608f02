// Why a device is out of use.
#pragma once

#include <atomic>
#include <mutex>

#include "absl/status/status.h"

namespace tensorweir {

// A device that gave wrong results at the start, or that was lost later, stays out of use until the
// server restarts. Any thread may call this.
class DeviceFault {
 public:
  enum class Kind : uint8_t { kNone, kFailedProbe, kLost };

  Kind kind() const { return kind_.load(std::memory_order_acquire); }
  bool ok() const { return kind() == Kind::kNone; }
  // Returns the error that all work on the device gets, which is OK while there is no fault.
  absl::Status status() const { return ok() ? absl::OkStatus() : status_; }

  // Keeps the first fault, and returns whether this was it.
  bool Set(Kind kind, absl::Status status) {
    bool is_first = false;
    std::call_once(once_, [&] {
      is_first = true;
      status_ = std::move(status);
      kind_.store(kind, std::memory_order_release);
    });
    return is_first;
  }

 private:
  std::once_flag once_;
  absl::Status status_;
  std::atomic<Kind> kind_ = Kind::kNone;
};

}  // namespace tensorweir

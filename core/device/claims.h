// What plans expect of a device: that it works, and has room for their runs.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <set>

#include "base/mutex.h"
#include "core/device/device_fault.h"

namespace tensorweir {

// Lists the claims on one device. A run takes its working memory only while it lasts, so placement
// reads here how much it must leave free. Any thread may call it.
class DeviceClaims {
 public:
  // Returns the most that a run of any plan needs.
  int64_t largest_bytes() const {
    const MutexLock lock(mutex_);
    return bytes_.empty() ? 0 : *bytes_.rbegin();
  }
  // Returns what the runs that are under way have claimed.
  int64_t running_bytes() const { return running_bytes_; }

  // Notes that the driver would not let the server have more than this, as happens when other
  // programs use the device. That is believed for a minute.
  void NoteCeiling(int64_t bytes) {
    const MutexLock lock(mutex_);
    ceiling_bytes_ = bytes;
    ceiling_until_ = Clock::now() + std::chrono::minutes(1);
  }
  int64_t ceiling_bytes() const {
    const MutexLock lock(mutex_);
    return Clock::now() < ceiling_until_ ? ceiling_bytes_ : INT64_MAX;
  }

 private:
  using Clock = std::chrono::steady_clock;
  friend class DeviceClaim;

  mutable Mutex mutex_;
  std::multiset<int64_t> bytes_ ABSL_GUARDED_BY(mutex_);
  std::atomic<int64_t> running_bytes_ = 0;
  int64_t ceiling_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  Clock::time_point ceiling_until_ ABSL_GUARDED_BY(mutex_);
};

// A plan holds one for each device that it uses. The device must outlive it.
class DeviceClaim {
 public:
  DeviceClaim(DeviceClaims& claims, const DeviceFault& fault, int64_t bytes)
      : claims_(claims), fault_(fault), bytes_(bytes) {
    const MutexLock lock(claims_.mutex_);
    claims_.bytes_.insert(bytes_);
  }
  DeviceClaim(const DeviceClaim&) = delete;
  DeviceClaim& operator=(const DeviceClaim&) = delete;
  ~DeviceClaim() {
    const MutexLock lock(claims_.mutex_);
    claims_.bytes_.extract(bytes_);
  }

  // Once this is false, the plan has to be placed again.
  bool holds() const { return fault_.ok() && !was_refused_; }

  void BeginRun() { claims_.running_bytes_ += bytes_; }
  void EndRun() { claims_.running_bytes_ -= bytes_; }
  // Notes that a run found no room.
  void MarkRefused() { was_refused_ = true; }

 private:
  DeviceClaims& claims_;
  const DeviceFault& fault_;
  const int64_t bytes_;
  std::atomic<bool> was_refused_ = false;
};

}  // namespace tensorweir

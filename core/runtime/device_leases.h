// A run's claims on cores and devices, which each device's FairShare grants.
#pragma once

#include "absl/cleanup/cleanup.h"
#include "absl/container/fixed_array.h"
#include "core/device/evaluator.h"

namespace tensorweir {

// Holds one run's leases on the devices, for the thread's account. It waits for a lease only while
// it has none, so runs cannot deadlock. For the same reason a run must call Leave before it waits
// for anything else.
class DeviceLeases {
 public:
  // A run asks for as many of a device's slots as its `cost` can use. The host has one for each
  // core.
  DeviceLeases(const Evaluators& evaluators, std::span<const DeviceInfo> devices, double cost);
  DeviceLeases(const DeviceLeases&) = delete;
  DeviceLeases& operator=(const DeviceLeases&) = delete;
  ~DeviceLeases() { Release(/*waits=*/!runs_ahead_); }

  // Returns the device of the last lease that it took, or kAnyDevice if it has none.
  int latest() const { return latest_; }
  bool holds_any() const { return held_ > 0; }
  // Returns how many threads its kernels may use. A run with one slot may borrow an idle helper.
  int threads() const {
    return std::min(std::max(wanted_slots_, 2), evaluators_[kHost]->share.slots());
  }

  // Takes a lease on the host only if there is no need to wait. It is then kept to the end.
  bool TryKeepHost();
  // Going to another device gives up the host, which only enqueues from then on.
  absl::Status Take(int device, const StopToken& stop);
  // Runs `work`, which holds a lock that runs with leases may be waiting for. Meanwhile Take goes
  // on without a lease where it would have to wait.
  auto WithoutWaiting(const auto& work) {
    const absl::Cleanup restore = [this, was = std::exchange(is_kept_, true)] { is_kept_ = was; };
    return work();
  }
  // Gives up the leases if other runs are due. The next step has to take one again.
  void Offer();
  // Waits for what the run has asked of the devices, which counts as its time, and gives up the
  // leases.
  void Leave() { Release(/*waits=*/true); }
  // Lets the run end without that wait. The next run on the device pays for what is left.
  void RunAhead() { runs_ahead_ = true; }
  bool runs_ahead() const { return runs_ahead_; }
  // Returns the first failure that such a wait has met.
  const absl::Status& status() const { return status_; }

 private:
  bool holds(int device) const { return leases_[device].queue != nullptr; }
  void Release(bool waits);
  bool TryTake(int device);
  int SlotsOn(int device) const {
    return std::min(wanted_slots_, evaluators_[device]->share.slots());
  }

  const Evaluators& evaluators_;
  const std::span<const DeviceInfo> devices_;
  const int wanted_slots_;
  Account& account_ = Account::Current();
  absl::FixedArray<DeviceLease, 4> leases_;
  int held_ = 0;
  int latest_ = kAnyDevice;
  bool is_kept_ = false;
  bool runs_ahead_ = false;
  absl::Status status_;
};

}  // namespace tensorweir

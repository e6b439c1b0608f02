#pragma once

#include "absl/cleanup/cleanup.h"
#include "absl/container/fixed_array.h"
#include "core/device/evaluator.h"

namespace tensorweir {

// One run's turns on the devices, for the thread's account. It waits for a turn only while it has
// none, so runs cannot deadlock; for the same reason it must leave before it waits for anything
// else.
class Turns {
 public:
  // A run that costs little takes one of the host's slots, and any other all of them.
  Turns(const Evaluators& evaluators, std::span<const DeviceInfo> devices, double cost);
  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;
  ~Turns() { Leave(); }

  // The device of the last turn that it took, or kAnyDevice if it has none.
  int latest() const { return latest_; }
  bool holds_any() const { return held_ > 0; }

  // Succeeds only if there is no need to wait. The turn is then kept to the end.
  bool TryKeepHost();
  // Going to another device gives up the host, which only enqueues from then on.
  absl::Status Take(int device, const StopToken& stop);
  // For work under a lock that runs with turns may be waiting for. It goes without a turn where it
  // would have to wait.
  auto WithoutWaiting(const auto& work) {
    const absl::Cleanup restore = [this, was = std::exchange(is_kept_, true)] { is_kept_ = was; };
    return work();
  }
  // Leaves if other runs are due. The next step has to take a turn again.
  void Offer();
  // Waits for what the run has asked of the devices, which counts as its time.
  void Leave();
  // The first failure that such a wait has met.
  const absl::Status& status() const { return status_; }

 private:
  bool holds(int device) const { return turns_[device].party != nullptr; }
  bool TryTake(int device);
  int SlotsOn(int device) const { return is_small_ ? 1 : evaluators_[device]->share.slots(); }

  const Evaluators& evaluators_;
  const std::span<const DeviceInfo> devices_;
  const bool is_small_;
  Account& account_ = Account::Current();
  absl::FixedArray<FairShare::Turn, 4> turns_;
  int held_ = 0;
  int latest_ = kAnyDevice;
  bool is_kept_ = false;
  absl::Status status_;
};

}  // namespace tensorweir

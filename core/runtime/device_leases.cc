#include "core/runtime/device_leases.h"

namespace tensorweir {
namespace {

// A run wants one more core for each this much work, in the units of ir::EstimateCost. With less,
// it would be over before that core could help.
constexpr double kCostPerCore = 1e6;
constexpr double kMaxCores = 1 << 16;

}  // namespace

DeviceLeases::DeviceLeases(const Evaluators& evaluators, std::span<const DeviceInfo> devices,
                           double cost)
    : evaluators_(evaluators),
      devices_(devices),
      wanted_slots_(1 + static_cast<int>(std::min(cost / kCostPerCore, kMaxCores))),
      leases_(evaluators.size()) {}

bool DeviceLeases::TryTake(int device) {
  if (!evaluators_[device]->share.TryEnter(account_, SlotsOn(device), leases_[device]))
    return false;
  ++held_;
  latest_ = device;
  return true;
}

bool DeviceLeases::TryKeepHost() { return is_kept_ = TryTake(kHost); }

absl::Status DeviceLeases::Take(int device, const StopToken& stop) {
  if (device != kHost && holds(kHost)) {
    evaluators_[kHost]->share.Leave(leases_[kHost]);
    --held_;
  }
  latest_ = holds(device) ? device : kAnyDevice;
  if (holds(device) || TryTake(device) || is_kept_) return absl::OkStatus();
  Leave();
  RETURN_IF_ERROR(
      evaluators_[device]->share.Enter(account_, SlotsOn(device), stop, leases_[device]));
  ++held_;
  latest_ = device;
  return absl::OkStatus();
}

void DeviceLeases::Offer() {
  for (int device = 0; !is_kept_ && device < std::ssize(leases_); ++device) {
    if (holds(device) && evaluators_[device]->share.IsWanted(leases_[device])) return Leave();
  }
}

void DeviceLeases::Release(bool waits) {
  latest_ = kAnyDevice;
  for (int device = 0; held_ > 0; ++device) {
    if (!holds(device)) continue;
    if (device != kHost && waits) status_.Update(devices_[device].memory->Wait());
    evaluators_[device]->share.Leave(leases_[device]);
    --held_;
  }
}

}  // namespace tensorweir

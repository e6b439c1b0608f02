#include "core/compiler/optimize/place_choice.h"

#include <algorithm>

namespace tensorweir {
namespace {

// Devices whose times are within this factor count as equally fast, since rates are rough.
constexpr double kTimeTolerance = 1.25;
// A group with fewer weights is not worth spreading.
constexpr int64_t kMinSpreadBytes = 1 << 20;

}  // namespace

DeviceChooser::DeviceChooser(const Environment& environment) : environment_(environment) {
  for (size_t i = 0; i < environment.devices.size(); ++i) {
    const Evaluator& evaluator = *environment.evaluators[i];
    const int64_t resident =
        std::max<int64_t>(evaluator.counters.used_bytes - evaluator.claims.running_bytes(), 0);
    const int64_t total =
        std::min(environment.devices[i].memory_bytes, evaluator.claims.ceiling_bytes());
    ledgers_.push_back(
        {evaluator.fault.ok(), resident, total - resident, evaluator.claims.largest_bytes()});
  }
}

bool DeviceChooser::HasRoom(const Demand& demand, int device) const {
  if (device == kHost) return true;
  const Ledger& ledger = ledgers_[device];
  const int64_t missing = demand.missing_bytes[device];
  // What moves in for good must leave room for the runs of the plans that are there already.
  const int64_t working =
      std::max(ledger.working_bytes + demand.working_bytes, missing > 0 ? ledger.claimed_bytes : 0);
  return demand.largest_bytes <= environment_.devices[device].max_block_bytes &&
         missing + working <= ledger.free_bytes;
}

int DeviceChooser::Best(const Demand& demand, std::string_view evaluator, Filter filter) const {
  std::vector<int> passed;
  for (int i = 0; i < std::ssize(ledgers_); ++i) {
    if ((evaluator.empty() || environment_.devices[i].evaluator == evaluator) &&
        (filter == Filter::kAny || ledgers_[i].is_usable) &&
        (filter != Filter::kUsableWithRoom || HasRoom(demand, i)))
      passed.push_back(i);
  }
  if (passed.empty()) return kAnyDevice;
  const int fastest = std::ranges::min(passed, {}, [&](int i) { return demand.ns[i]; });
  if (fastest == kHost || demand.is_anchored) return fastest;
  std::erase_if(passed, [&](int i) {
    return i == kHost || demand.ns[i] > kTimeTolerance * demand.ns[fastest];
  });
  // A model stays with its weights and with the rest of its plan. A new one takes the emptiest
  // card.
  return std::ranges::min(passed, {}, [&](int i) {
    const int64_t missing = demand.missing_bytes[i];
    return std::tuple(missing, !ledgers_[i].is_assigned,
                      missing >= kMinSpreadBytes ? ledgers_[i].resident_bytes : 0);
  });
}

Placement DeviceChooser::Choose(const Demand& demand) const {
  const std::vector<std::string>& order = environment_.options.placement.evaluators;
  // Alone, an initializer cannot tell whether the variable's users will fit, or pay, on a device.
  if (order.empty() && demand.initializes) return {kHost, Reason::kInitialValue};
  const std::string_view first = order.empty() ? std::string_view() : order[0];
  int chosen = Best(demand, first, Filter::kUsableWithRoom);
  for (size_t i = 1; chosen == kAnyDevice && i < order.size(); ++i)
    chosen = Best(demand, order[i], Filter::kUsableWithRoom);
  // With nowhere else to go, the run itself succeeds or says what is wrong.
  if (chosen == kAnyDevice) chosen = Best(demand, first, Filter::kUsable);
  const int preferred = Best(demand, first, Filter::kAny);
  if (chosen == kAnyDevice || chosen == preferred)
    return {preferred, order.empty() ? Reason::kCost : Reason::kEvaluatorOrder};
  return {chosen, ledgers_[preferred].is_usable ? Reason::kNoRoom : Reason::kDeviceFault};
}

void DeviceChooser::Assign(const Demand& demand, int device) {
  Ledger& ledger = ledgers_[device];
  ledger.is_assigned = true;
  ledger.free_bytes -= demand.missing_bytes[device];
  ledger.working_bytes += demand.working_bytes;
}

std::vector<std::unique_ptr<DeviceClaim>> DeviceChooser::MakeClaims() const {
  std::vector<std::unique_ptr<DeviceClaim>> claims;
  for (size_t i = kHost + 1; i < ledgers_.size(); ++i) {
    const Ledger& ledger = ledgers_[i];
    if (!ledger.is_assigned || !ledger.is_usable) continue;
    Evaluator& evaluator = *environment_.evaluators[i];
    // A plan that cannot fit must not keep others off the device.
    const int64_t bytes = ledger.working_bytes <= ledger.free_bytes ? ledger.working_bytes : 0;
    claims.push_back(std::make_unique<DeviceClaim>(evaluator.claims, evaluator.fault, bytes));
  }
  return claims;
}

}  // namespace tensorweir

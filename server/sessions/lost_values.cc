#include "server/sessions/lost_values.h"

#include <algorithm>

#include "server/sessions/publication.h"

namespace tensorweir {

bool HasLostDevice(const Evaluators& evaluators) {
  return std::ranges::any_of(evaluators, [](const auto& evaluator) {
    return evaluator->fault.kind() == DeviceFault::Kind::kLost;
  });
}

int64_t CountFaultyDevices(const OpenSession& open) {
  return std::ranges::count(open.session.devices(), false, &DeviceInfo::is_usable);
}

bool HasLostValues(OpenSession& open) {
  if (CountFaultyDevices(open) == 0) return false;
  const std::span<const DeviceInfo> devices = open.session.devices();
  for (const auto& [name, variable] : open.session.state().variables().variables()) {
    if (!devices[DeviceWith(variable->memory(), devices)].is_usable()) return true;
  }
  return std::ranges::any_of(open.published.List(), [](const auto& entry) {
    return entry.second->snapshot != nullptr && HasLostValues(*entry.second->snapshot);
  });
}

}  // namespace tensorweir

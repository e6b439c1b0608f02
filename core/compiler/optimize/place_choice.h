// The second half of placement: which device a group of instructions goes to.
#pragma once

#include <memory>
#include <vector>

#include "core/compiler/ir/environment.h"

namespace tensorweir {

// Says what a group would take of each device. The vectors have an element for each.
struct Demand {
  explicit Demand(size_t devices) : ns(devices), missing_bytes(devices) {}

  std::vector<double> ns;              // This is the estimated time of a run.
  std::vector<int64_t> missing_bytes;  // These of its variables and constants would move there.
  int64_t working_bytes = 0;           // Its other values take this much at their peak.
  int64_t largest_bytes = 0;
  bool is_anchored = false;  // It trades values with a device other than the host in each run.
  bool initializes = false;  // It gives a variable its first value.
};

// Chooses the devices of one program's groups, and adds up what they take.
class DeviceChooser {
 public:
  explicit DeviceChooser(const Environment& environment);

  Placement Choose(const Demand& demand) const;
  void Assign(const Demand& demand, int device);
  // Returns a claim on each device that was assigned anything, and that was usable at the start.
  std::vector<std::unique_ptr<DeviceClaim>> MakeClaims() const;

 private:
  // Holds a device's state when placement began, and what has been assigned to it since.
  struct Ledger {
    bool is_usable;
    int64_t resident_bytes;  // They stay between runs.
    int64_t free_bytes;
    int64_t claimed_bytes;  // Other plans need this much for a run.
    int64_t working_bytes = 0;
    bool is_assigned = false;
  };
  enum class Filter : uint8_t { kAny, kUsable, kUsableWithRoom };

  bool HasRoom(const Demand& demand, int device) const;
  // Returns kAnyDevice if none passes. An empty `evaluator` stands for all.
  int Best(const Demand& demand, std::string_view evaluator, Filter filter) const;

  const Environment& environment_;
  std::vector<Ledger> ledgers_;
};

}  // namespace tensorweir

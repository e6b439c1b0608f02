// The interface that a back end implements.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/device/claims.h"
#include "core/device/device_info.h"
#include "core/device/fair_share.h"
#include "kernels/ir/chain.h"

namespace tensorweir {

// The counters say what a device has done since the server started, and what it holds.
struct DeviceCounters {
  // The executor counts kernels and host functions here, and the evaluator keeps the rest.
  std::atomic<int64_t> steps = 0;
  std::atomic<int64_t> float32_steps = 0;
  std::atomic<int64_t> launches = 0;
  std::atomic<int64_t> bytes_in = 0;
  std::atomic<int64_t> bytes_out = 0;
  std::atomic<int64_t> used_bytes = 0;
  std::atomic<int64_t> programs_built = 0;
  std::atomic<int64_t> programs_loaded = 0;
};

// The rates say how fast a device is. Work is in the units of ir::EstimateCost.
struct DeviceRates {
  double product_work_per_ns = 5;  // This holds for large matmuls and convolutions.
  double other_work_per_ns = 5;    // This holds for other large steps, which memory holds back.
  // These two are not used for the host.
  double launch_ns = 5000;
  double copied_bytes_per_ns = 8;
};

// An evaluator runs primitives on one device. It is called from many threads at once.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  virtual DeviceInfo device() const = 0;
  // Returns whether it has a kernel for the call, and for any that fusion makes of such calls.
  virtual bool Supports(const ir::Call&) const { return true; }
  // Returns the dense array into which it would Pack the second operand of this MatMul, or nothing
  // if that would gain nothing. The answer must not depend on the first operand's rows, so that the
  // plans for all sizes of batch share one copy.
  //
  // If the call gives that operand as int8 or bfloat16, the type holds its values exactly, though
  // Pack will read them as float32. A narrow answer then promises that the MatMul rounds no operand
  // that its precision holds exactly. int8 holds a first operand of 256 consecutive integers.
  virtual std::optional<View> PackedView(const ir::Call&) const { return std::nullopt; }
  // Returns a kernel that compresses the packed second operand of this MatMul, in place and without
  // loss, or null unless that helps the MatMul when the operand is too large for the caches. The
  // operand is the kernel's only argument, and stays valid if it fails. Any MatMul still gives the
  // same bits with it, but one that would have got null may take a little longer.
  virtual std::unique_ptr<ir::Kernel> BindCompression(const ir::Call&) const { return nullptr; }
  // Off the host, this returns how much of its temporaries an ir::Tiled keeps at once. Smaller
  // values are not tiled, and none are on a device without a kernel for that.
  virtual int64_t TileBytes() const { return INT64_MAX; }
  // The kernel may refer to the evaluator, but not to `call`. Off the host its arguments are blocks
  // of DeviceInfo::memory, and it may return before its work is done.
  virtual absl::StatusOr<std::unique_ptr<ir::Kernel>> Bind(const ir::Call& call) = 0;
  // Returns whether each launch has such a cost that it takes many calls at once, in BindWave.
  virtual bool TakesWaves() const { return false; }
  // Makes one kernel of a wave: chains that may run in any order, or at the same time. Its
  // arguments are those of all their calls, one call after the other.
  virtual absl::StatusOr<std::unique_ptr<ir::Kernel>> BindWave(std::span<const ir::Chain>) {
    return absl::UnimplementedError("the device takes one call at a time");
  }
  // Binding may leave a kernel's programs to be built in the background, side by side with others.
  // This waits for them, as the kernel's first run would.
  virtual absl::Status AwaitBuild(const ir::Kernel&) { return absl::OkStatus(); }
  // Returns the pool for its kernels' contexts, or null if they need none.
  virtual ir::ThreadPool* thread_pool() const { return nullptr; }

  DeviceCounters counters;
  FairShare share;
  DeviceRates rates;  // They are set before the first plan is compiled.
  DeviceFault fault;
  DeviceClaims claims;
  // On the host, these tell of drivers and cards that the server found but could not open.
  std::vector<std::string> notes;
};

// The host's CPU comes first.
using Evaluators = std::vector<std::shared_ptr<Evaluator>>;

inline std::vector<DeviceInfo> DevicesOf(const Evaluators& evaluators) {
  std::vector<DeviceInfo> devices;
  for (const auto& evaluator : evaluators) devices.push_back(evaluator->device());
  return devices;
}

}  // namespace tensorweir

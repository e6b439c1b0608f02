// The command queue of an OpenCL device.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <string>
#include <thread>

#include "absl/functional/function_ref.h"
#include "base/mutex.h"
#include "core/device/device_fault.h"
#include "evaluators/opencl/driver.h"

namespace tensorweir::opencl {

// Owns a device's one queue, which runs commands in order, and a worker thread. Any thread may call
// it.
//
// Runs enqueue their own commands, which saves waking a thread for each. The worker does the
// waiting that no run should: it tells other devices when a command of this one has completed.
class Queue {
 public:
  // `name` and `fault` are the device's.
  Queue(cl::CommandQueue commands, std::string name, DeviceFault& fault);
  ~Queue();

  const cl::CommandQueue& commands() const { return commands_; }

  // Runs `work` unless the device is out of use. If that fails, this finds out whether the device
  // is lost, and then sets its fault. The error names the device.
  absl::Status Attempt(absl::FunctionRef<absl::Status()> work);

  // Must be called after each command that the caller does not wait for, unless Pace is.
  void Count() { ++count_; }
  // Returns the number of such commands so far.
  int64_t count() const { return count_; }
  // Waits for `event`, whose command was enqueued after count() had returned `count`.
  absl::Status Await(const cl::Event& event, int64_t count);

  // Applies backpressure, and must be called after each launch. It waits if the device has fallen
  // far behind, so that a loop cannot pile up work without end.
  absl::Status Pace();
  // Waits for `marker`, unless it is null, and replaces it with one that follows all commands so
  // far.
  absl::Status MarkAndAwait(cl::Event& marker);
  // Waits for all commands so far, but not for later ones of other runs.
  absl::Status Wait();
  // Completes `gate`, an event of another device, once `event` of this one is over.
  absl::Status Relay(cl::Event event, cl::UserEvent gate);

 private:
  struct Milestone {
    cl::Event marker;
    int64_t count = 0;  // So many commands came before it.
  };

  bool Responds() const;
  void Work();

  const cl::CommandQueue commands_;
  const std::string name_;
  DeviceFault& fault_;
  std::atomic<int64_t> count_ = 0;
  std::atomic<int64_t> completed_ = 0;  // At least this many of the counted commands are over.
  std::atomic<int64_t> launches_ = 0;
  Mutex mutex_;
  Milestone milestone_ ABSL_GUARDED_BY(mutex_);  // Pace enqueued this marker last.
  std::deque<std::pair<cl::Event, cl::UserEvent>> relays_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::condition_variable wake_;
  std::thread worker_;
};

}  // namespace tensorweir::opencl

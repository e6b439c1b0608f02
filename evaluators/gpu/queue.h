// The command queue of a device.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <string>
#include <thread>

#include "absl/functional/function_ref.h"
#include "base/mutex.h"
#include "core/device/device_fault.h"
#include "evaluators/gpu/driver.h"

namespace tensorweir::gpu {

// Paces a device's one queue, which runs commands in order, and owns a worker thread. Any thread
// may call it.
//
// Runs enqueue their own commands, which saves waking a thread for each. The worker does the
// waiting that no run should: it tells other devices when a command of this one has completed.
class Queue {
 public:
  // `name` and `fault` are the device's.
  Queue(Driver& driver, std::string name, DeviceFault& fault);
  ~Queue();

  Driver& driver() const { return driver_; }

  // Runs `work` unless the device is out of use. If that fails, this finds out whether the device
  // is lost, and then sets its fault. The error names the device.
  absl::Status Attempt(absl::FunctionRef<absl::Status()> work);

  // Must be called after each command that the caller does not wait for, unless Pace is.
  void Count() { ++count_; }
  // Returns the number of such commands so far.
  int64_t count() const { return count_; }
  // Waits for `event`, whose command was enqueued after count() had returned `count`.
  absl::Status Await(Event& event, int64_t count);

  // Applies backpressure, and must be called after each launch. It waits if the device has fallen
  // far behind, so that a loop cannot pile up work without end.
  absl::Status Pace();
  // Waits for `marker`, unless it is null, and replaces it with one that follows all commands so
  // far.
  absl::Status MarkAndAwait(std::shared_ptr<Event>& marker);
  // Waits for all commands so far, but not for later ones of other runs.
  absl::Status Wait();
  // Opens `gate`, which is another device's, once `event` of this one is over.
  absl::Status Relay(std::shared_ptr<Event> event, std::shared_ptr<Gate> gate);

 private:
  struct Milestone {
    std::shared_ptr<Event> marker;
    int64_t count = 0;  // So many commands came before it.
  };

  void Work();

  Driver& driver_;
  const std::string name_;
  DeviceFault& fault_;
  std::atomic<int64_t> count_ = 0;
  std::atomic<int64_t> completed_ = 0;  // At least this many of the counted commands are over.
  std::atomic<int64_t> launches_ = 0;
  Mutex mutex_;
  Milestone milestone_ ABSL_GUARDED_BY(mutex_);  // Pace enqueued this marker last.
  std::deque<std::pair<std::shared_ptr<Event>, std::shared_ptr<Gate>>> relays_
      ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::condition_variable wake_;
  std::thread worker_;
};

}  // namespace tensorweir::gpu

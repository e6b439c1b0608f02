// The command queue of an OpenCL device.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "absl/functional/function_ref.h"
#include "base/mutex.h"
#include "evaluators/opencl/driver.h"

namespace tensorweir::opencl {

// Owns a device's one queue, which runs commands in order, and a worker thread. Any thread may call
// it.
//
// Runs enqueue their own commands, which saves waking a thread for each. The worker does the
// waiting that no run should: it tells other devices when a command of this one has completed.
class Queue {
 public:
  explicit Queue(cl::CommandQueue commands);
  ~Queue();

  const cl::CommandQueue& commands() const { return commands_; }

  // Applies backpressure, and must be called after each command. It waits if the device has fallen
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
  void Work();

  const cl::CommandQueue commands_;
  std::atomic<int64_t> count_ = 0;
  Mutex mutex_;
  cl::Event milestone_ ABSL_GUARDED_BY(mutex_);  // Pace enqueued this marker last.
  std::deque<std::pair<cl::Event, cl::UserEvent>> relays_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::condition_variable wake_;
  std::thread worker_;
};

}  // namespace tensorweir::opencl

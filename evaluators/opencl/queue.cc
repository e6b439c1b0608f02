#include "evaluators/opencl/queue.h"

#include <utility>

namespace tensorweir::opencl {
namespace {

// Some drivers start nothing until they are told to.
constexpr int64_t kCommandsPerFlush = 8;
// Pace waits for the previous marker, so the queue holds at most twice this many commands.
constexpr int64_t kCommandsPerMilestone = 512;

}  // namespace

Queue::Queue(cl::CommandQueue commands)
    : commands_(std::move(commands)), worker_([this] { Work(); }) {}

Queue::~Queue() {
  commands_.finish();
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  worker_.join();
}

absl::Status Queue::Pace() {
  const int64_t count = ++count_;
  if (count % kCommandsPerFlush != 0) return absl::OkStatus();
  cl::Event milestone;
  if (count % kCommandsPerMilestone == 0) {
    RETURN_IF_ERROR(
        Check(commands_.enqueueMarkerWithWaitList(nullptr, &milestone), "mark a queue"));
    const MutexLock lock(mutex_);
    std::swap(milestone, milestone_);
  }
  RETURN_IF_ERROR(Check(commands_.flush(), "start its commands"));
  return milestone() == nullptr ? absl::OkStatus() : Check(milestone.wait(), "run its commands");
}

absl::Status Queue::MarkAndAwait(cl::Event& marker) {
  const cl::Event earlier = std::exchange(marker, {});
  RETURN_IF_ERROR(Check(commands_.enqueueMarkerWithWaitList(nullptr, &marker), "mark a queue"));
  RETURN_IF_ERROR(Check(commands_.flush(), "start its commands"));
  return earlier() == nullptr ? absl::OkStatus() : Check(earlier.wait(), "run its commands");
}

absl::Status Queue::Wait() {
  cl::Event end;
  RETURN_IF_ERROR(Check(commands_.enqueueMarkerWithWaitList(nullptr, &end), "mark a queue"));
  return Check(end.wait(), "run its commands");
}

absl::Status Queue::Relay(cl::Event event, cl::UserEvent gate) {
  {
    const MutexLock lock(mutex_);
    relays_.emplace_back(std::move(event), std::move(gate));
  }
  wake_.notify_one();
  return Check(commands_.flush(), "start its commands");
}

void Queue::Work() {
  while (true) {
    MutexLock lock(mutex_);
    while (!stopping_ && relays_.empty()) wake_.wait(lock);
    if (relays_.empty()) return;
    auto [event, gate] = std::move(relays_.front());
    relays_.pop_front();
    lock.unlock();
    // Success is CL_COMPLETE, and an error fails the commands behind the gate.
    gate.setStatus(event.wait());
  }
}

}  // namespace tensorweir::opencl

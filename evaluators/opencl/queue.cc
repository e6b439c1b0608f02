#include "evaluators/opencl/queue.h"

#include <utility>

#include "spdlog/spdlog.h"

namespace tensorweir::opencl {
namespace {

// Some drivers start nothing until they are told to.
constexpr int64_t kCommandsPerFlush = 8;
// Pace waits for the previous marker, so the queue holds at most twice this many commands.
constexpr int64_t kCommandsPerMilestone = 512;

}  // namespace

Queue::Queue(cl::CommandQueue commands, std::string name, DeviceFault& fault)
    : commands_(std::move(commands)),
      name_(std::move(name)),
      fault_(fault),
      worker_([this] { Work(); }) {}

Queue::~Queue() {
  commands_.finish();
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  worker_.join();
}

absl::Status Queue::Attempt(absl::FunctionRef<absl::Status()> work) {
  RETURN_IF_ERROR(fault_.status());
  absl::Status status = work();
  if (status.ok() || absl::IsCancelled(status) || absl::IsDeadlineExceeded(status)) return status;
  // A marker may inherit the failure of the command before it, so it gets a second try.
  if (fault_.ok() && (Responds() || Responds())) return WithContext(status, name_);
  const absl::Status lost = absl::UnavailableError(absl::StrCat(
      name_, " is lost, with the values that only it held: its driver no longer runs commands"));
  if (fault_.Set(DeviceFault::Kind::kLost, lost))
    spdlog::error("{}. New work goes elsewhere until the server restarts", lost.message());
  return fault_.status();
}

// Drivers have no one code for a fault or a reset, and NVIDIA's is the same as for want of memory.
bool Queue::Responds() const {
  cl::Event marker;
  cl_int code = commands_.enqueueMarkerWithWaitList(nullptr, &marker);
  if (code == CL_SUCCESS) code = marker.wait();
  return code == CL_SUCCESS || code == CL_OUT_OF_HOST_MEMORY;
}

absl::Status Queue::Await(const cl::Event& event, int64_t count) {
  RETURN_IF_ERROR(Check(event.wait(), "run its commands"));
  completed_ = count;  // If this replaces a later count, that only costs a wait.
  return absl::OkStatus();
}

absl::Status Queue::Pace() {
  const int64_t count = ++count_;
  const int64_t launches = ++launches_;
  if (launches % kCommandsPerFlush != 0) return absl::OkStatus();
  Milestone milestone;
  if (launches % kCommandsPerMilestone == 0) {
    milestone.count = count;
    RETURN_IF_ERROR(
        Check(commands_.enqueueMarkerWithWaitList(nullptr, &milestone.marker), "mark a queue"));
    const MutexLock lock(mutex_);
    std::swap(milestone, milestone_);
  }
  RETURN_IF_ERROR(Check(commands_.flush(), "start its commands"));
  return completed_ >= milestone.count ? absl::OkStatus()
                                       : Await(milestone.marker, milestone.count);
}

absl::Status Queue::MarkAndAwait(cl::Event& marker) {
  const cl::Event earlier = std::exchange(marker, {});
  RETURN_IF_ERROR(Check(commands_.enqueueMarkerWithWaitList(nullptr, &marker), "mark a queue"));
  RETURN_IF_ERROR(Check(commands_.flush(), "start its commands"));
  return earlier() == nullptr ? absl::OkStatus() : Check(earlier.wait(), "run its commands");
}

absl::Status Queue::Wait() {
  const int64_t count = count_;
  if (completed_ >= count) return absl::OkStatus();
  cl::Event end;
  RETURN_IF_ERROR(Check(commands_.enqueueMarkerWithWaitList(nullptr, &end), "mark a queue"));
  return Await(end, count);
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

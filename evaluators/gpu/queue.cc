#include "evaluators/gpu/queue.h"

#include <utility>

#include "base/errors.h"
#include "spdlog/spdlog.h"

namespace tensorweir::gpu {
namespace {

// Some drivers start nothing until they are told to.
constexpr int64_t kCommandsPerFlush = 8;
// Pace waits for the previous marker, so the queue holds at most twice this many commands.
constexpr int64_t kCommandsPerMilestone = 512;

}  // namespace

Queue::Queue(Driver& driver, std::string name, DeviceFault& fault)
    : driver_(driver), name_(std::move(name)), fault_(fault), worker_([this] { Work(); }) {}

Queue::~Queue() {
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
  if (fault_.ok() && (driver_.Responds() || driver_.Responds())) return WithContext(status, name_);
  const absl::Status lost = absl::UnavailableError(absl::StrCat(
      name_, " is lost, with the values that only it held: its driver no longer runs commands"));
  if (fault_.Set(DeviceFault::Kind::kLost, lost))
    spdlog::error("{}. New work goes elsewhere until the server restarts", lost.message());
  return fault_.status();
}

absl::Status Queue::Await(Event& event, int64_t count) {
  RETURN_IF_ERROR(event.Wait());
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
    ASSIGN_OR_RETURN(milestone.marker, driver_.Mark());
    const MutexLock lock(mutex_);
    std::swap(milestone, milestone_);
  }
  RETURN_IF_ERROR(driver_.Flush());
  return completed_ >= milestone.count ? absl::OkStatus()
                                       : Await(*milestone.marker, milestone.count);
}

absl::Status Queue::MarkAndAwait(std::shared_ptr<Event>& marker) {
  const std::shared_ptr<Event> earlier = std::move(marker);
  ASSIGN_OR_RETURN(marker, driver_.Mark());
  RETURN_IF_ERROR(driver_.Flush());
  return earlier == nullptr ? absl::OkStatus() : earlier->Wait();
}

absl::Status Queue::Wait() {
  const int64_t count = count_;
  if (completed_ >= count) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::shared_ptr<Event> end, driver_.Mark());
  return Await(*end, count);
}

absl::Status Queue::Relay(std::shared_ptr<Event> event, std::shared_ptr<Gate> gate) {
  {
    const MutexLock lock(mutex_);
    relays_.emplace_back(std::move(event), std::move(gate));
  }
  wake_.notify_one();
  return driver_.Flush();
}

void Queue::Work() {
  while (true) {
    MutexLock lock(mutex_);
    while (!stopping_ && relays_.empty()) wake_.wait(lock);
    if (relays_.empty()) return;
    auto [event, gate] = std::move(relays_.front());
    relays_.pop_front();
    lock.unlock();
    gate->Open(event->Wait());
  }
}

}  // namespace tensorweir::gpu

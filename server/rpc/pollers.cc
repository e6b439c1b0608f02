#include "server/rpc/pollers.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/machine.h"

namespace tensorweir {
namespace {

// If the leader works for this share of a window, the others join it for a while.
constexpr double kCrowdedShare = 0.75;
constexpr std::chrono::milliseconds kWindow(5);
constexpr std::chrono::milliseconds kAssistance(200);
constexpr int kMaxThreads = 16;

std::chrono::nanoseconds ThreadTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Pollers::Pollers(grpc::CompletionQueue& queue, std::chrono::microseconds busy_poll,
                 absl::AnyInvocable<bool()> is_idle)
    : queue_(queue), busy_poll_(busy_poll), is_idle_(std::move(is_idle)) {
  threads_.emplace_back([this] { Lead(); });
  while (std::ssize(threads_) < std::min(UsableCores(), kMaxThreads))
    threads_.emplace_back([this] { Assist(); });
}

Pollers::~Pollers() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  queue_.Shutdown();
  for (std::thread& thread : threads_) thread.join();
}

bool Pollers::Await(void*& tag, bool& ok) {
  if (!is_idle_()) return queue_.Next(&tag, &ok);
  const auto start = std::chrono::steady_clock::now();
  for (auto before = start; came_soon_ && before - start < busy_poll_ && is_idle_();) {
    const auto found = queue_.AsyncNext(&tag, &ok, gpr_inf_past(GPR_CLOCK_MONOTONIC));
    if (found != grpc::CompletionQueue::TIMEOUT) return found == grpc::CompletionQueue::GOT_EVENT;
    std::this_thread::yield();  // The client may be waiting for this very processor.
    const auto after = std::chrono::steady_clock::now();
    watched_ += after - std::exchange(before, after);
  }
  const bool is_open = queue_.Next(&tag, &ok);
  came_soon_ = std::chrono::steady_clock::now() - start < busy_poll_;
  return is_open;
}

void Pollers::Lead() {
  Clock::time_point window_start = Clock::now();
  std::chrono::nanoseconds worked_before = ThreadTime();
  void* tag = nullptr;
  for (bool ok = false; Await(tag, ok);) {
    (*static_cast<Event*>(tag))(ok);
    const Clock::time_point now = Clock::now();
    if (std::chrono::abs(now - window_start) < kWindow) continue;
    const std::chrono::nanoseconds worked = ThreadTime() - watched_;
    if (worked - worked_before > kCrowdedShare * (now - window_start)) {
      const MutexLock lock(mutex_);
      crowded_until_ = now + kAssistance;
      changed_.notify_all();
    }
    window_start = now;
    worked_before = worked;
  }
}

void Pollers::Assist() {
  for (;;) {
    MutexLock lock(mutex_);
    while (!stopping_ && Clock::now() >= crowded_until_) changed_.wait(lock);
    if (stopping_) return;
    const Clock::time_point until = crowded_until_;
    lock.unlock();
    void* tag = nullptr;
    bool ok = false;
    while (Clock::now() < until &&
           queue_.AsyncNext(&tag, &ok, until) == grpc::CompletionQueue::GOT_EVENT)
      (*static_cast<Event*>(tag))(ok);
  }
}

}  // namespace tensorweir

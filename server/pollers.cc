#include "server/pollers.h"

#include <algorithm>
#include <ctime>

namespace tensorweir {
namespace {

// If the leader works for this share of a window, the others join it for a while.
constexpr double kCrowdedShare = 0.75;
constexpr std::chrono::milliseconds kWindow(5);
constexpr std::chrono::milliseconds kAssistance(200);
constexpr unsigned kMaxThreads = 16;

std::chrono::nanoseconds ThreadTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Pollers::Pollers(grpc::CompletionQueue& queue) : queue_(queue) {
  threads_.emplace_back([this] { Lead(); });
  while (threads_.size() < std::min(std::thread::hardware_concurrency(), kMaxThreads))
    threads_.emplace_back([this] { Assist(); });
}

Pollers::~Pollers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  queue_.Shutdown();
  for (std::thread& thread : threads_) thread.join();
}

void Pollers::Lead() {
  Clock::time_point window_start = Clock::now();
  std::chrono::nanoseconds worked_before = ThreadTime();
  void* tag = nullptr;
  for (bool ok = false; queue_.Next(&tag, &ok);) {
    (*static_cast<Event*>(tag))(ok);
    const Clock::time_point now = Clock::now();
    if (std::chrono::abs(now - window_start) < kWindow) continue;
    const std::chrono::nanoseconds worked = ThreadTime();
    if (worked - worked_before > kCrowdedShare * (now - window_start)) {
      const std::lock_guard lock(mutex_);
      crowded_until_ = now + kAssistance;
      changed_.notify_all();
    }
    window_start = now;
    worked_before = worked;
  }
}

void Pollers::Assist() {
  for (std::unique_lock lock(mutex_);; lock.lock()) {
    changed_.wait(lock, [&] { return stopping_ || Clock::now() < crowded_until_; });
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

#include "server/support/request_threads.h"

#include <utility>

namespace tensorweir {

RequestThreads::~RequestThreads() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    for (std::condition_variable* wake : idle_) wake->notify_one();
  }
  for (std::thread& thread : threads_) thread.join();
}

void RequestThreads::Post(absl::AnyInvocable<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  if (!idle_.empty()) {
    idle_.back()->notify_one();
    idle_.pop_back();
  } else if (threads_.size() < max_threads_) {
    threads_.emplace_back([this] { Work(); });
  }
}

void RequestThreads::Work() {
  std::condition_variable wake;
  std::unique_lock lock(mutex_);
  while (!tasks_.empty() || !stopping_) {
    if (tasks_.empty()) {
      idle_.push_back(&wake);
      wake.wait(lock);
      std::erase(idle_, &wake);  // Still listed if it was not Post that woke it.
      continue;
    }
    absl::AnyInvocable<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
}

}  // namespace tensorweir

#include "server/support/request_threads.h"

#include <malloc.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/errors.h"

namespace tensorweir {

RequestThreads::~RequestThreads() {
  MutexLock lock(mutex_);
  stopping_ = true;
  for (std::condition_variable* wake : idle_) wake->notify_one();
  while (!threads_.empty()) ended_.wait(lock);
  std::thread last = std::move(last_ended_);
  lock.unlock();
  if (last.joinable()) last.join();
}

absl::Status RequestThreads::Post(Task task, const void* tag) try {
  const MutexLock lock(mutex_);
  if (idle_.empty()) {
    absl::Status started = StartThread();
    if (!started.ok() && (!options_.queues || threads_.empty())) return started;
  } else {
    idle_.back()->notify_one();
    idle_.pop_back();
  }
  tasks_.push_back({std::move(task), tag});
  return absl::OkStatus();
} catch (const std::bad_alloc&) {
  return ResourceExhausted("the server has no memory for another call");
}

absl::Status RequestThreads::StartThread() {
  if (threads_.size() == options_.max_threads)
    return ResourceExhausted("only ", options_.max_threads, " such calls may be open at once");
  // Going idle must not need memory.
  if (idle_.capacity() <= threads_.size()) idle_.reserve(2 * threads_.size() + 1);
  Threads added(1);
  try {
    added.front() = options_.start([this, self = added.begin()] { Work(self); });
  } catch (const std::system_error& error) {
    return ResourceExhausted("the server cannot start a thread for the call: ", error.what());
  }
  threads_.splice(threads_.end(), added);
  return absl::OkStatus();
}

RequestThreads::Task RequestThreads::Withdraw(const void* tag) {
  const MutexLock lock(mutex_);
  const auto found = std::ranges::find(tasks_, tag, &Posted::tag);
  if (found == tasks_.end()) return nullptr;
  Task task = std::move(found->task);
  tasks_.erase(found);
  return task;
}

size_t RequestThreads::thread_count() const {
  const MutexLock lock(mutex_);
  return threads_.size();
}

void RequestThreads::Work(Threads::iterator self) {
  std::condition_variable wake;
  MutexLock lock(mutex_);
  for (bool has_waited_long = false; !tasks_.empty() || !(stopping_ || has_waited_long);) {
    if (tasks_.empty()) {
      idle_.push_back(&wake);
      has_waited_long = wake.wait_for(lock, options_.max_idle) == std::cv_status::timeout;
      std::erase(idle_, &wake);  // It is still listed unless Post woke it.
      continue;
    }
    Task task = std::move(tasks_.front().task);
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
    has_waited_long = false;
  }
  std::thread earlier = std::exchange(last_ended_, std::move(*self));
  threads_.erase(self);
  // A burst of calls leaves the heap full of holes. Its threads end together, so only a few trim
  // it.
  const bool trims = !stopping_ && std::has_single_bit(threads_.size() + 1);
  ended_.notify_all();
  lock.unlock();
  if (trims) malloc_trim(0);
  if (earlier.joinable()) earlier.join();
}

}  // namespace tensorweir

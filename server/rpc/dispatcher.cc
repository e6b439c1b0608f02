#include "server/rpc/dispatcher.h"

#include "absl/cleanup/cleanup.h"

namespace tensorweir {

void Dispatcher::Start(std::unique_ptr<grpc::ServerCompletionQueue> queue,
                       std::chrono::microseconds busy_poll) {
  queue_ = std::move(queue);
  pollers_.emplace(*queue_, busy_poll, [this] {
    const MutexLock lock(mutex_);
    return open_calls_ == 0;
  });
}

absl::Status Dispatcher::Admit() const {
  return draining_ ? absl::UnavailableError("the server is shutting down") : absl::OkStatus();
}

absl::Status Dispatcher::AsOpenCall(absl::FunctionRef<absl::Status()> work) {
  CountOpen(1);
  const absl::Cleanup close = [&] { CountOpen(-1); };
  const absl::Status admitted = Admit();
  return admitted.ok() ? work() : admitted;
}

bool Dispatcher::AdmitQuery() {
  const MutexLock lock(mutex_);
  if (queries_ == Queries::kNone) queries_ = Queries::kAnswered;
  if (!draining_) ++open_calls_;
  return !draining_;
}

bool Dispatcher::AdmitLate(std::function<void()> refuse) {
  MutexLock lock(mutex_);
  if (queries_ == Queries::kAnswered) {
    ++late_calls_;
    return true;
  }
  if (queries_ == Queries::kHeld) {
    held_.push_back(std::move(refuse));
  } else {
    lock.unlock();
    refuse();
  }
  return false;
}

void Dispatcher::CountOpen(int change) {
  const MutexLock lock(mutex_);
  Count(open_calls_, change);
}

void Dispatcher::CountQueueUser(int change) {
  const MutexLock lock(mutex_);
  Count(queue_users_, change);
}

void Dispatcher::EndLate() {
  const MutexLock lock(mutex_);
  Count(late_calls_, -1);
}

void Dispatcher::Count(int& counter, int change) {
  counter += change;
  if (counter == 0 && draining_) changed_.notify_all();
}

void Dispatcher::GiveNotice() {
  const MutexLock lock(mutex_);
  has_given_notice_ = true;
  changed_.notify_all();
}

void Dispatcher::AwaitNotice(std::chrono::seconds timeout) {
  MutexLock lock(mutex_);
  changed_.wait_for(lock, timeout, [&] { return has_given_notice(); });
}

bool Dispatcher::Drain(std::chrono::seconds timeout) {
  MutexLock lock(mutex_);
  draining_ = true;
  return changed_.wait_for(lock, timeout, [&] {
    mutex_.AssertHeld();
    return open_calls_ == 0;
  });
}

void Dispatcher::EndQueries(std::chrono::steady_clock::time_point deadline,
                            absl::FunctionRef<void()> hang_up) {
  MutexLock lock(mutex_);
  if (queries_ != Queries::kNone) {
    queries_ = Queries::kHeld;
    changed_.wait_until(lock, deadline, [&] {
      mutex_.AssertHeld();
      return late_calls_ == 0;
    });
    lock.unlock();
    hang_up();
    lock.lock();
  }
  queries_ = Queries::kRefused;
  const std::vector<std::function<void()>> held = std::move(held_);
  lock.unlock();
  for (const auto& refuse : held) refuse();
}

void Dispatcher::Stop() {
  {
    MutexLock lock(mutex_);
    while (queue_users_ != 0) changed_.wait(lock);
  }
  pollers_.reset();
}

}  // namespace tensorweir

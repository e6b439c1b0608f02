#include "server/dispatcher.h"

#include "absl/cleanup/cleanup.h"

namespace tensorweir {

void Dispatcher::Start(std::unique_ptr<grpc::ServerCompletionQueue> queue) {
  queue_ = std::move(queue);
  pollers_.emplace(*queue_);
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

void Dispatcher::Count(int& counter, int change) {
  const std::lock_guard lock(mutex_);
  counter += change;
  if (counter == 0 && draining_) changed_.notify_all();
}

void Dispatcher::AwaitDraining(std::chrono::seconds timeout) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, timeout, [&] { return draining_.load(); });
}

bool Dispatcher::Drain(std::chrono::seconds timeout) {
  std::unique_lock lock(mutex_);
  draining_ = true;
  changed_.notify_all();
  return changed_.wait_for(lock, timeout, [&] { return open_calls_ == 0; });
}

void Dispatcher::Stop() {
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return queue_users_ == 0; });
  }
  pollers_.reset();
}

}  // namespace tensorweir

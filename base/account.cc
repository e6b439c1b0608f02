#include "base/account.h"

#include <deque>
#include <mutex>

#include "base/errors.h"

namespace tensorweir {
namespace {

thread_local Account* current = nullptr;
thread_local bool may_overdraw = false;

}  // namespace

Account& Account::Open(const Limits& limits) {
  static std::mutex mutex;
  static auto* const accounts = new std::deque<Account>;
  const std::lock_guard lock(mutex);
  return accounts->emplace_back(limits);
}

Account& Account::OfServer() {
  static Account& account = Open({});
  return account;
}

Account& Account::Current() { return current != nullptr ? *current : OfServer(); }

std::chrono::nanoseconds& Account::TimeQueued() {
  thread_local std::chrono::nanoseconds time{};
  return time;
}

Account::Scope::Scope(Account& account) : outer_(std::exchange(current, &account)) {}
Account::Scope::~Scope() { current = outer_; }

Account::Overdraft::Overdraft() : outer_(std::exchange(may_overdraw, true)) {}
Account::Overdraft::~Overdraft() { may_overdraw = outer_; }

absl::Status Charge::Add(int64_t bytes) {
  const bool is_host = quota_ == Quota::kHost;
  const int64_t limit = is_host ? account_->limits.host_bytes : account_->limits.device_bytes;
  std::atomic<int64_t>& used = account_->used_[static_cast<int>(quota_)];
  // Adding first and taking back would refuse the tenant's other requests meanwhile.
  int64_t before = used.load(std::memory_order_relaxed);
  do {
    if (bytes > limit - before && !may_overdraw) {
      return ResourceExhausted("cannot take ", bytes, " more bytes: the tenant holds ", before,
                               ", and its quota is ", limit, " (",
                               is_host ? "host_memory_mb" : "device_memory_mb", ")");
    }
  } while (!used.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
  bytes_ += bytes;
  return absl::OkStatus();
}

void Charge::Remove(int64_t bytes) {
  if (bytes == 0) return;
  account_->used_[static_cast<int>(quota_)].fetch_sub(bytes, std::memory_order_relaxed);
  bytes_ -= bytes;
}

absl::Status Charge::Set(int64_t bytes) {
  if (bytes > bytes_) return Add(bytes - bytes_);
  Remove(bytes_ - bytes);
  return absl::OkStatus();
}

void Charge::Absorb(Charge& other) {
  const int64_t bytes = other.bytes_;
  other.Remove(bytes);
  const Account::Overdraft overdraft;
  Add(bytes).IgnoreError();
}

}  // namespace tensorweir

#include "base/account.h"

#include <deque>

#include "base/errors.h"
#include "base/machine.h"
#include "base/mutex.h"

namespace tensorweir {
namespace {

constexpr int64_t kSmallBytes = 4096;

thread_local Account* current = nullptr;
using OverdraftSize = Account::Overdraft::Size;

thread_local OverdraftSize overdraft_size = OverdraftSize::kNone;
std::atomic<const Account*> opened_last = nullptr;

// Returns whether the thread may pass a limit by `excess`, where a bounded overdraft allows
// `bound`.
bool Covers(int64_t excess, int64_t bound) {
  return overdraft_size == OverdraftSize::kUnbounded ||
         (overdraft_size == OverdraftSize::kBounded && excess <= bound);
}

}  // namespace

Account& Account::Open(const Limits& limits) {
  static Mutex mutex;
  static auto* const accounts = new std::deque<Account>;
  const MutexLock lock(mutex);
  Account& account = accounts->emplace_back(limits);
  account.opened_before_ = opened_last;
  opened_last = &account;
  return account;
}

int64_t Account::UsedByAll() {
  int64_t bytes = 0;
  for (const Account* each = opened_last; each != nullptr; each = each->opened_before_)
    bytes += each->used(Quota::kHost);
  return bytes;
}

int64_t Account::host_limit() const {
  return std::min<int64_t>(limits.host_bytes, HostMemoryLimit());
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

OverdraftSize Account::Overdraft::Current() { return overdraft_size; }
Account::Overdraft::Overdraft(Size size)
    : outer_(std::exchange(overdraft_size, std::max(overdraft_size, size))) {}
Account::Overdraft::~Overdraft() { overdraft_size = outer_; }

absl::Status Charge::Add(int64_t bytes) {
  const bool is_host = quota_ == Quota::kHost;
  const int64_t limit = is_host ? account_->limits.host_bytes : account_->limits.device_bytes;
  std::atomic<int64_t>& used = account_->used_[static_cast<int>(quota_)];
  // Adding first and taking back would refuse the tenant's other requests meanwhile.
  int64_t before = used.load(std::memory_order_relaxed);
  do {
    if (bytes > limit - before && !Covers(bytes - (limit - before), limit)) {
      const std::string message = absl::StrCat(
          "cannot take ", bytes, " more bytes: the tenant holds ", before, ", and its quota is ",
          limit, " (", is_host ? "host_memory_mb" : "device_memory_mb", ")");
      return is_host ? OutOfMemoryError(message) : absl::ResourceExhaustedError(message);
    }
  } while (!used.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
  bytes_ += bytes;
  // The accounts are added up only when one enters another MiB, which keeps small charges cheap.
  if (!is_host || (before ^ (before + bytes)) >> 20 == 0) return absl::OkStatus();
  const int64_t total = Account::UsedByAll();
  const int64_t most = HostMemoryLimit();
  // Small charges have a little more room, so that a full server still answers small calls.
  const int64_t excess = total - most - (bytes <= kSmallBytes ? most / 64 : 0);
  if (excess <= 0 || Covers(excess, most / 32)) return absl::OkStatus();
  Remove(bytes);
  return OutOfMemory("cannot take ", bytes, " more bytes: the server holds ", total - bytes,
                     ", and its limit is ", most, " (--max_memory_mb)");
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

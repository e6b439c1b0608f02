// Accounts, which hold each tenant to its quotas of memory, and the charges against them.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"

namespace tensorweir {

enum class Quota : uint8_t { kHost, kDevices };

// An account records what one tenant may use, and has used. A thread works for one account at a
// time, which pays for what it allocates until that is freed, by any thread.
class Account {
 public:
  struct Limits {
    double weight = 1;  // A busy device's time is divided in proportion to this.
    int64_t host_bytes = INT64_MAX;
    int64_t device_bytes = INT64_MAX;  // This covers all devices together.
    int64_t disk_bytes = INT64_MAX;
  };
  class Scope;
  class Overdraft;

  // Makes an account that lasts as long as the process, since caches may hold its buffers for that
  // long.
  static Account& Open(const Limits& limits);
  // Returns the account of the thread's innermost Scope, or else the server's, which has no quotas.
  static Account& Current();
  static Account& OfServer();
  // Returns the time that this thread has spent in queues. Whoever waits in one adds to it.
  static std::chrono::nanoseconds& TimeQueued();

  explicit Account(const Limits& given) { Amend(given); }

  // A quota that is lowered takes nothing away, and refuses more until the account is below it.
  void Amend(const Limits& given) {
    limits.weight = given.weight;
    limits.host_bytes = given.host_bytes;
    limits.device_bytes = given.device_bytes;
    limits.disk_bytes = given.disk_bytes;
  }

  int64_t used(Quota quota) const { return used_[static_cast<int>(quota)]; }
  // Returns its quota of the host's memory, or the server's limit if that is less.
  int64_t host_limit() const;

  struct {
    std::atomic<double> weight;
    std::atomic<int64_t> host_bytes;
    std::atomic<int64_t> device_bytes;
    std::atomic<int64_t> disk_bytes;
  } limits;
  // These count the runs that found their plan in a cache, and those that had to compile one.
  std::atomic<int64_t> cache_hits = 0;
  std::atomic<int64_t> cache_misses = 0;

 private:
  friend class Charge;

  // Returns what all open accounts hold of the host's memory.
  static int64_t UsedByAll();

  std::atomic<int64_t> used_[2] = {0, 0};
  const Account* opened_before_ = nullptr;
};

// While a Scope lives, its account is the thread's current one.
class Account::Scope {
 public:
  explicit Scope(Account& account);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Account* const outer_;
};

// While an Overdraft lives, the thread's charges may pass the limits. They are still counted.
class Account::Overdraft {
 public:
  // kBounded allows twice an account's quota, and a thirty-second more than the server's limit.
  enum class Size : uint8_t { kNone, kBounded, kUnbounded };

  static Size Current();

  explicit Overdraft(Size size = Size::kUnbounded);
  Overdraft(const Overdraft&) = delete;
  Overdraft& operator=(const Overdraft&) = delete;
  ~Overdraft();

 private:
  const Size outer_;
};

// A Charge counts bytes against an account for as long as it lives. By default the account is the
// one that was current when the charge was made.
class Charge {
 public:
  Charge() = default;
  explicit Charge(Quota quota) : quota_(quota) {}
  explicit Charge(Account& account) : account_(&account) {}
  Charge(Charge&& other) noexcept
      : account_(other.account_), quota_(other.quota_), bytes_(std::exchange(other.bytes_, 0)) {}
  Charge& operator=(Charge&& other) noexcept {
    std::swap(account_, other.account_);
    std::swap(quota_, other.quota_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Charge() { Remove(bytes_); }

  Account& account() const { return *account_; }
  int64_t bytes() const { return bytes_; }

  // Returns RESOURCE_EXHAUSTED, and changes nothing, if the account would then be over its quota,
  // or the server over HostMemoryLimit.
  absl::Status Add(int64_t bytes);
  void Remove(int64_t bytes);
  absl::Status Set(int64_t bytes);
  // Takes over all of `other`, whatever the quota.
  void Absorb(Charge& other);

 private:
  Account* account_ = &Account::Current();
  Quota quota_ = Quota::kHost;
  int64_t bytes_ = 0;
};

}  // namespace tensorweir

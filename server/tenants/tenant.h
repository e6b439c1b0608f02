#pragma once

#include <atomic>
#include <string>

#include "server/sessions/meter.h"
#include "server/sessions/sessions.h"
#include "server/support/request_threads.h"

namespace tensorweir {

// Those who share sessions, files, quotas and queues.
class Tenant {
 public:
  class CallScope;

  // A reload changes all but the name.
  struct Settings {
    const std::string name;
    std::atomic<bool> is_admin = false;
    std::atomic<int64_t> max_requests = INT64_MAX;
  };

  Tenant(std::string name, Account& payer, Evaluators evaluators, SessionDefaults defaults)
      : settings{std::move(name)},
        account(payer),
        meter(settings.name),
        sessions(std::move(evaluators), std::move(defaults), meter) {}

  // These run `task` on a thread of its own. The second refuses it if too many streams are open.
  void Post(absl::AnyInvocable<void()> task) { threads_.Post(std::move(task)); }
  absl::Status PostStream(absl::AnyInvocable<void()> task);

  v1::TenantUsage Usage();

  Settings settings;
  Account& account;
  Meter meter;
  Sessions sessions;

 private:
  static constexpr int kMaxUnaryThreads = 256;
  static constexpr int kMaxStreams = 4096;

  std::atomic<int64_t> open_requests_ = 0;
  std::atomic<int> streams_ = 0;
  RequestThreads threads_{kMaxUnaryThreads};
  RequestThreads stream_threads_{kMaxStreams};
};

// One call of a tenant, from its arrival to its reply.
class Tenant::CallScope {
 public:
  // `method` is as Meter::RecordCall takes it.
  CallScope(Tenant& tenant, std::string_view method)
      : tenant_(tenant), method_(method), position_(++tenant.open_requests_) {}
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() { --tenant_.open_requests_; }

  Tenant& tenant() const { return tenant_; }
  // UNAVAILABLE if too many of the tenant's calls were open when it arrived.
  absl::Status Admit() const;
  // Counts the time since it arrived as spent in a queue.
  void Dequeue() { queued_ = StopToken::Clock::now() - arrived_; }
  // Does a part of the call at the tenant's expense.
  absl::Status Work(absl::FunctionRef<absl::Status()> work);
  void Record(const absl::Status& outcome) const;

 private:
  Tenant& tenant_;
  const std::string_view method_;
  const int64_t position_;
  const StopToken::Clock::time_point arrived_ = StopToken::Clock::now();
  std::chrono::nanoseconds queued_{};
};

}  // namespace tensorweir

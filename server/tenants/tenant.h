// One tenant of the server, and the scope in which each of its calls is admitted and accounted for.
#pragma once

#include <atomic>
#include <string>

#include "server/sessions/meter.h"
#include "server/sessions/sessions.h"
#include "server/support/request_threads.h"

namespace tensorweir {

// A tenant is a group of callers who share sessions, files, quotas and queues.
class Tenant {
 public:
  class CallScope;

  // A reload changes all but the name.
  struct Settings {
    const std::string name;
    std::atomic<bool> is_admin = false;
    std::atomic<int64_t> max_requests = INT64_MAX;
    std::atomic<int64_t> max_jobs = 0;  // Zero means the server's default.
  };

  Tenant(std::string name, Account& payer, Evaluators evaluators, SessionDefaults defaults)
      : settings{std::move(name)},
        account(payer),
        meter(settings.name),
        sessions(std::move(evaluators), std::move(defaults), meter) {}

  // A unary call is queued while all of the first pool's threads are busy. Each open stream holds a
  // thread of the second pool.
  RequestThreads& unary_threads() { return unary_threads_; }
  RequestThreads& stream_threads() { return stream_threads_; }

  v1::TenantUsage Usage();

  Settings settings;
  Account& account;
  Meter meter;
  Sessions sessions;

 private:
  static constexpr int kMaxUnaryThreads = 256;
  static constexpr int kMaxStreams = 4096;

  std::atomic<int64_t> open_requests_ = 0;
  std::atomic<int64_t> open_request_bytes_ = 0;
  RequestThreads unary_threads_{{.max_threads = kMaxUnaryThreads, .queues = true}};
  RequestThreads stream_threads_{{.max_threads = kMaxStreams}};
};

// A CallScope spans one call of a tenant, from its arrival to its reply.
class Tenant::CallScope {
 public:
  // `method` must be a name that Meter::RecordCall accepts.
  CallScope(Tenant& tenant, std::string_view method)
      : tenant_(tenant), method_(method), position_(++tenant.open_requests_) {}
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() {
    --tenant_.open_requests_;
    if (request_bytes_ > 0) tenant_.open_request_bytes_ -= request_bytes_;
  }

  Tenant& tenant() const { return tenant_; }
  // Fails with UNAVAILABLE if too many of the tenant's calls were open when this one arrived.
  absl::Status Admit() const;
  // Counts the request's size until the call ends. Fails with UNAVAILABLE if the tenant's other
  // open calls have reached the limit, so one request of any size can always get in.
  absl::Status AdmitBytes(int64_t bytes);
  // Counts the time since the call arrived as spent in a queue.
  void Dequeue() { queued_ = StopToken::Clock::now() - arrived_; }
  // Does a part of the call at the tenant's expense. A refusal for lack of memory then names the
  // tenant's largest idle sessions.
  absl::Status Work(absl::FunctionRef<absl::Status()> work);
  // Returns the charge that pays for the reply. A caller that sends the reply after the scope has
  // ended must move the charge out first.
  Charge& reply_charge() { return reply_charge_; }
  void Record(const absl::Status& outcome) const;

 private:
  Tenant& tenant_;
  const std::string_view method_;
  const int64_t position_;
  const StopToken::Clock::time_point arrived_ = StopToken::Clock::now();
  std::chrono::nanoseconds queued_{};
  const int64_t earlier_lookups_ = tenant_.sessions.lookups();
  int64_t request_bytes_ = 0;
  Charge reply_charge_{tenant_.account};
};

}  // namespace tensorweir

#include "server/tenants/tenant.h"

#include <new>

#include "absl/cleanup/cleanup.h"
#include "base/machine.h"
#include "server/sessions/reply_charge.h"
#include "tensorweir/v1/tenants.pb.h"

namespace tensorweir {

v1::TenantUsage Tenant::Usage() {
  const auto quota = [](int64_t bytes) { return bytes == INT64_MAX ? -1 : bytes; };
  v1::TenantUsage usage;
  usage.set_tenant(settings.name);
  usage.set_weight(account.limits.weight);
  usage.set_sessions(sessions.size());
  usage.set_open_requests(open_requests_);
  usage.set_cache_hits(account.cache_hits);
  usage.set_cache_misses(account.cache_misses);
  usage.set_host_bytes(account.used(Quota::kHost));
  usage.set_host_quota(quota(account.limits.host_bytes));
  usage.set_device_bytes(account.used(Quota::kDevices));
  usage.set_device_quota(quota(account.limits.device_bytes));
  for (const auto& evaluator : sessions.evaluators())
    (*usage.mutable_device_seconds())[evaluator->device().name()] =
        evaluator->share.SecondsOf(account);
  meter.AddTo(usage);
  return usage;
}

absl::Status Tenant::CallScope::Admit() const {
  const int64_t limit = tenant_.settings.max_requests;
  if (position_ <= limit) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("tenant ", Quote(tenant_.settings.name), " has ", limit,
                   " calls running or waiting, which is its limit (max_requests); try again"));
}

absl::Status Tenant::CallScope::AdmitBytes(int64_t bytes) {
  const int64_t limit = std::min(limits.queue_bytes, HostMemoryLimit() / 4);
  request_bytes_ += bytes;
  const int64_t others = tenant_.open_request_bytes_.fetch_add(bytes);
  if (others < limit) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(
      "tenant ", Quote(tenant_.settings.name), " has requests of ", others,
      " bytes running or waiting, and its limit is ", limit, " (--max_queue_mb); try again"));
}

absl::Status Tenant::CallScope::Work(absl::FunctionRef<absl::Status()> work) {
  const Account::Scope payer(tenant_.account);
  const absl::Cleanup count = [this, before = Account::TimeQueued()] {
    queued_ += Account::TimeQueued() - before;
  };
  const ReplyScope reply(reply_charge_);
  absl::Status status;
  try {
    status = work();
  } catch (const std::bad_alloc&) {  // This is how the standard containers report exhausted memory.
    return ResourceExhausted("the server is out of memory");
  }
  if (status.ok() || !IsOutOfMemory(status)) return status;
  // The new status is not marked as out of memory, so an enclosing scope adds no second list.
  const std::string idle = tenant_.sessions.DescribeLargestIdle(earlier_lookups_);
  return ResourceExhausted(status.message(), idle.empty() ? "" : "; the largest idle sessions are ",
                           idle);
}

void Tenant::CallScope::Record(const absl::Status& outcome) const {
  tenant_.meter.RecordCall(method_, outcome.code(), StopToken::Clock::now() - arrived_, queued_);
}

}  // namespace tensorweir

#include "server/tenants/tenant.h"

#include <new>

#include "absl/cleanup/cleanup.h"
#include "tensorweir/v1/tenants.pb.h"

namespace tensorweir {

absl::Status Tenant::PostStream(absl::AnyInvocable<void()> task) {
  if (++streams_ > kMaxStreams) {
    --streams_;
    return ResourceExhausted("only ", kMaxStreams, " streams may be open at once");
  }
  stream_threads_.Post([this, task = std::move(task)]() mutable {
    task();
    --streams_;
  });
  return absl::OkStatus();
}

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

absl::Status Tenant::CallScope::Work(absl::FunctionRef<absl::Status()> work) {
  const Account::Scope payer(tenant_.account);
  const absl::Cleanup count = [this, before = Account::TimeQueued()] {
    queued_ += Account::TimeQueued() - before;
  };
  try {
    return work();
  } catch (const std::bad_alloc&) {  // How the standard containers report exhausted memory.
    return ResourceExhausted("the server is out of memory");
  }
}

void Tenant::CallScope::Record(const absl::Status& outcome) const {
  tenant_.meter.RecordCall(method_, outcome.code(), StopToken::Clock::now() - arrived_, queued_);
}

}  // namespace tensorweir

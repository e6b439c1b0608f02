#include "server/sessions/meter.h"

#include <map>

#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "prometheus/text_serializer.h"
#include "server/sessions/time_buckets.h"
#include "tensorweir/v1/tenants.pb.h"

namespace tensorweir {
namespace {

using prometheus::BuildCounter;
using prometheus::BuildGauge;
using prometheus::BuildHistogram;
using prometheus::Histogram;
using prometheus::Labels;
using prometheus::Registry;

template <typename Builder>
auto& FamilyOf(Builder builder, const std::string& name, const char* help, Registry& registry) {
  return builder.Name("tensorweir_" + name).Help(help).Register(registry);
}

Histogram::BucketBoundaries TimeBuckets() { return {kTimeBuckets.begin(), kTimeBuckets.end()}; }

// Adds the present values of the figures that are kept outside the meter.
void AddUsage(const v1::TenantUsage& usage, Registry& registry) {
  const auto add = [&](auto builder, const char* name, const char* help, auto value,
                       Labels labels = {}) {
    labels["tenant"] = usage.tenant();
    FamilyOf(std::move(builder), name, help, registry)
        .Add(labels)
        .Increment(static_cast<double>(value));
  };
  add(BuildGauge(), "sessions", "Open sessions.", usage.sessions());
  add(BuildGauge(), "open_requests", "Calls that are running or waiting.", usage.open_requests());
  add(BuildCounter(), "plan_cache_hits_total", "Runs that found their plan.", usage.cache_hits());
  add(BuildCounter(), "plan_cache_misses_total", "Runs that compiled one.", usage.cache_misses());
  for (const auto& [memory, bytes, quota] :
       {std::tuple("host", usage.host_bytes(), usage.host_quota()),
        {"device", usage.device_bytes(), usage.device_quota()}}) {
    add(BuildGauge(), "memory_bytes", "Memory that is held.", bytes, {{"memory", memory}});
    if (quota >= 0)
      add(BuildGauge(), "memory_quota_bytes", "The most that may be.", quota, {{"memory", memory}});
  }
  for (const auto& [device, seconds] : usage.device_seconds())
    add(BuildCounter(), "device_seconds_total", "Time on a device.", seconds, {{"device", device}});
}

}  // namespace

Meter::Meter(std::string tenant)
    : tenant_(std::move(tenant)),
      registry_(std::make_unique<Registry>()),
      batches_(
          FamilyOf(BuildHistogram(), "batch_requests", "Requests that one run served.", *registry_)
              .Add({{"tenant", tenant_}},
                   Histogram::BucketBoundaries{1, 2, 4, 8, 16, 32, 64, 128, 256})) {}

Meter::~Meter() = default;

Meter::Series Meter::SeriesOf(std::string_view method, absl::StatusCode code) {
  const MutexLock lock(mutex_);
  if (const auto found = series_.find({method, code}); found != series_.end()) return found->second;
  Labels labels = {{"tenant", tenant_}, {"method", std::string(method)}};
  const auto times = [&](const char* name, const char* help) {
    return &FamilyOf(BuildHistogram(), name, help, *registry_).Add(labels, TimeBuckets());
  };
  Series series{.total = times("request_seconds", "From a call's arrival to its reply."),
                .queued = times("queue_seconds", "Waiting for a thread, a batch or a device.")};
  labels["code"] = absl::StatusCodeToString(code);
  series.calls =
      &FamilyOf(BuildCounter(), "requests_total", "Calls that have ended.", *registry_).Add(labels);
  return series_[{method, code}] = series;
}

void Meter::RecordCall(std::string_view method, absl::StatusCode code, Seconds total,
                       Seconds queued) {
  const Series series = SeriesOf(method, code);
  series.calls->Increment();
  series.total->Observe(total.count());
  series.queued->Observe(queued.count());
}

void Meter::RecordBatch(int64_t requests) { batches_.Observe(static_cast<double>(requests)); }

void Meter::AddTo(v1::TenantUsage& usage) {
  const auto batches = batches_.Collect().histogram;
  usage.set_batches(static_cast<int64_t>(batches.sample_count));
  usage.set_batched_requests(static_cast<int64_t>(batches.sample_sum));
  const MutexLock lock(mutex_);
  absl::flat_hash_set<std::string_view> methods;  // A method's codes share their histograms.
  for (const auto& [key, series] : series_) {
    const auto calls = static_cast<int64_t>(series.calls->Value());
    usage.set_requests(usage.requests() + calls);
    if (key.second != absl::StatusCode::kOk)
      usage.set_failed_requests(usage.failed_requests() + calls);
    if (!methods.insert(key.first).second) continue;
    usage.set_request_seconds(usage.request_seconds() +
                              series.total->Collect().histogram.sample_sum);
    usage.set_queued_seconds(usage.queued_seconds() +
                             series.queued->Collect().histogram.sample_sum);
  }
}

std::string Meter::Expose(std::span<Meter* const> meters, std::span<const v1::TenantUsage> usages) {
  Registry present;
  for (const v1::TenantUsage& usage : usages) AddUsage(usage, present);
  std::vector<prometheus::MetricFamily> families = present.Collect();
  for (const Meter* meter : meters) {
    for (prometheus::MetricFamily& family : meter->registry_->Collect()) {
      const auto same = std::ranges::find(families, family.name, &prometheus::MetricFamily::name);
      if (same == families.end()) {
        families.push_back(std::move(family));
      } else {
        std::ranges::move(family.metric, std::back_inserter(same->metric));
      }
    }
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace tensorweir

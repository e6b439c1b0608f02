#include "server/api/rest/metrics.h"

#include <cmath>

#include "prometheus/metric_family.h"
#include "prometheus/text_serializer.h"
#include "tensorweir/v1/tenants.pb.h"

namespace tensorweir {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using Labels = std::vector<ClientMetric::Label>;

double SecondsOf(ModelUsage::Duration duration) { return Meter::Seconds(duration).count(); }

class ModelMetrics {
 public:
  void Add(const Labels& labels, const ModelUsage::Totals& totals) {
    if (totals.calls.empty()) return;
    for (const auto& [code, count] : totals.calls) {
      ClientMetric& series = SeriesOf(requests_, labels);
      series.label.push_back({"code", absl::StatusCodeToString(code)});
      series.counter.value = static_cast<double>(count);
    }
    ClientMetric::Histogram& times = SeriesOf(seconds_, labels).histogram;
    times.sample_sum = SecondsOf(totals.succeeding() + totals.failing);
    for (size_t i = 0; i < totals.buckets.size(); ++i) {
      times.sample_count += totals.buckets[i];
      times.bucket.push_back(
          {times.sample_count, i < kTimeBuckets.size() ? kTimeBuckets[i] : HUGE_VAL});
    }
    SeriesOf(queued_, labels).counter.value = SecondsOf(totals.queued);
    SeriesOf(rows_, labels).counter.value = static_cast<double>(totals.rows);
    SeriesOf(runs_, labels).counter.value = static_cast<double>(totals.runs);
  }

  std::string Expose() const {
    if (requests_.metric.empty()) return "";
    return prometheus::TextSerializer().Serialize({requests_, seconds_, queued_, rows_, runs_});
  }

 private:
  static MetricFamily Family(const std::string& name, const char* help,
                             MetricType type = MetricType::Counter) {
    return {"tensorweir_model_" + name, help, type, {}};
  }
  static ClientMetric& SeriesOf(MetricFamily& family, const Labels& labels) {
    ClientMetric& series = family.metric.emplace_back();
    series.label = labels;
    return series;
  }

  MetricFamily requests_ = Family("requests_total", "Calls of a model that have ended.");
  MetricFamily seconds_ =
      Family("request_seconds", "From decoding their inputs to encoding their outputs.",
             MetricType::Histogram);
  MetricFamily queued_ =
      Family("queue_seconds_total", "Waiting for a thread, a batch or a device.");
  MetricFamily rows_ = Family("rows_total", "Rows that were answered.");
  MetricFamily runs_ = Family("runs_total", "Runs that answered them. A batch is one.");
};

}  // namespace

std::string MetricsFor(Serving& serving, const Tenant& viewer) {
  std::vector<Meter*> meters;
  std::vector<v1::TenantUsage> usages;
  ModelMetrics models;
  for (Tenant* tenant : serving.tenants.VisibleTo(viewer)) {
    meters.push_back(&tenant->meter);
    usages.push_back(tenant->Usage());
    for (const auto& [name, model] : serving.models.List(tenant->settings.name)) {
      for (const auto& [number, version] : model->versions) {
        if (version.servable == nullptr) continue;
        models.Add(
            {{"tenant", tenant->settings.name}, {"model", name}, {"version", absl::StrCat(number)}},
            version.servable->usage->Of(tenant->account));
      }
    }
  }
  return Meter::Expose(meters, usages) + models.Expose();
}

}  // namespace tensorweir

#include "server/api/console/usage.h"

#include <numeric>

#include "server/support/json.h"

namespace tensorweir::console {
namespace {

void WriteNumber(const char* key, auto number, json::Writer& writer) {
  writer.Key(key);
  writer.Double(static_cast<double>(number));
}

void WriteNumbers(const char* key, const auto& numbers, json::Writer& writer) {
  writer.Key(key);
  writer.StartArray();
  for (const auto number : numbers) writer.Double(static_cast<double>(number));
  writer.EndArray();
}

void WriteTotals(const ModelUsage::Totals& totals, json::Writer& writer) {
  uint64_t failed = 0;
  for (const auto& [code, count] : totals.calls)
    failed += code == absl::StatusCode::kOk ? 0 : count;
  WriteNumber("calls", std::reduce(totals.buckets.begin(), totals.buckets.end()), writer);
  WriteNumber("failed", failed, writer);
  WriteNumber("seconds", Meter::Seconds(totals.succeeding() + totals.failing).count(), writer);
  WriteNumber("rows", totals.rows, writer);
  WriteNumber("runs", totals.runs, writer);
  WriteNumbers("latencies", totals.buckets, writer);
  WriteNumbers("batches", totals.batches, writer);
}

}  // namespace

std::string ModelUsageJson(Serving& serving, const Tenant& viewer) {
  const std::vector<Tenant*> tenants = serving.tenants.VisibleTo(viewer);
  return json::Render([&](json::Writer& writer) {
    writer.StartObject();
    WriteNumbers("latency_bounds", kTimeBuckets, writer);
    WriteNumbers("batch_bounds", ModelUsage::kBatchBuckets, writer);
    writer.Key("entries");
    writer.StartArray();
    for (const auto& [name, model] : serving.models.List(viewer.settings.name)) {
      for (const auto& [number, version] : model->versions) {
        if (version.servable == nullptr) continue;
        for (const Tenant* tenant : tenants) {
          const ModelUsage::Totals totals = version.servable->usage->Of(tenant->account);
          if (totals.calls.empty()) continue;
          writer.StartObject();
          writer.Key("model");
          json::WriteText(AsText(name), writer);
          WriteTotals(totals, writer);
          writer.EndObject();
        }
      }
    }
    writer.EndArray();
    writer.EndObject();
  });
}

}  // namespace tensorweir::console

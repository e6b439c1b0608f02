// The command `top`: what each tenant does, from the change in the server's totals.
#include <unistd.h>

#include <iostream>
#include <thread>

#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/printing.h"
#include "client/cpp/client.h"

namespace tensorweir::cli {
namespace {

using Usage = v1::TenantUsage;

constexpr char kClearScreen[] = "\x1b[H\x1b[2J";

std::string Ratio(double part, double whole, int decimals, std::string_view unit = "") {
  return whole > 0 ? absl::StrFormat("%.*f%s", decimals, part / whole, unit) : "-";
}

std::string MemoryText(int64_t bytes, int64_t quota) {
  return BytesText(bytes) + (quota < 0 ? "" : " of " + BytesText(quota));
}

Strings RowOf(const Usage& before, const Usage& now, double seconds, const Strings& devices) {
  const auto gain = [&](auto field) {
    return static_cast<double>((now.*field)() - (before.*field)());
  };
  const double calls = gain(&Usage::requests);
  const double hits = gain(&Usage::cache_hits);
  Strings row = {now.tenant(),
                 absl::StrCat(now.sessions()),
                 absl::StrCat(now.open_requests()),
                 Ratio(calls, seconds, 0),
                 Ratio(gain(&Usage::failed_requests), seconds, 0),
                 Ratio(1e3 * gain(&Usage::request_seconds), calls, 2, " ms"),
                 Ratio(1e3 * gain(&Usage::queued_seconds), calls, 2, " ms"),
                 Ratio(gain(&Usage::batched_requests), gain(&Usage::batches), 1),
                 Ratio(100 * hits, hits + gain(&Usage::cache_misses), 0, "%"),
                 MemoryText(now.host_bytes(), now.host_quota()),
                 MemoryText(now.device_bytes(), now.device_quota())};
  for (const std::string& device : devices) {
    const auto time = [&](const Usage& usage) {
      return usage.device_seconds().contains(device) ? usage.device_seconds().at(device) : 0;
    };
    row.push_back(Ratio(100 * (time(now) - time(before)), seconds, 0, "%"));
  }
  return row;
}

void Show(const v1::GetUsageResponse& before, const v1::GetUsageResponse& now) {
  Table table = {{"TENANT", "SESSIONS", "OPEN", "CALLS/S", "FAILED/S", "LATENCY", "QUEUED", "BATCH",
                  "HITS", "HOST MEMORY", "DEVICE MEMORY"}};
  Strings devices;
  for (const Usage& usage : now.tenants() | std::views::take(1)) {
    for (const auto& [device, seconds] : usage.device_seconds()) devices.push_back(device);
  }
  std::ranges::sort(devices);
  for (const std::string& device : devices)
    table[0].emplace_back(absl::StripPrefix(device, "/device:"));
  for (const Usage& usage : now.tenants()) {
    const auto earlier = std::ranges::find(before.tenants(), usage.tenant(), &Usage::tenant);
    table.push_back(RowOf(earlier == before.tenants().end() ? Usage() : *earlier, usage,
                          now.seconds() - before.seconds(), devices));
  }
  PrintTable(std::move(table));
}

}  // namespace

absl::Status Top(const CommonOptions& common, const TopOptions& options) {
  const client::Client client = common.Connect(std::chrono::seconds(30));
  ASSIGN_OR_RETURN(auto before, client.Call(&client::Client::Stub::GetUsage, {}));
  if (common.json) return PrintJson(before);
  const bool is_live = isatty(STDOUT_FILENO) != 0;
  const int64_t count = options.count > 0 ? options.count : is_live ? INT64_MAX : 1;
  for (int64_t shown = 0; shown < count && std::cout.flush(); ++shown) {
    std::this_thread::sleep_for(std::chrono::duration<double>(options.interval));
    ASSIGN_OR_RETURN(auto now, client.Call(&client::Client::Stub::GetUsage, {}));
    if (is_live && count > 1) std::cout << kClearScreen;
    Show(before, now);
    before = std::move(now);
  }
  return absl::OkStatus();
}

}  // namespace tensorweir::cli

#include <algorithm>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cpp/client.h"

namespace tensorweir::cli {
namespace {

using client::Client;
using Table = std::vector<std::vector<std::string>>;

// A server that takes longer than this over a listing is as good as absent.
constexpr std::chrono::seconds kTimeout(10);

void Print(Table table) {
  std::vector<size_t> widths(table[0].size());
  for (auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = absl::Utf8SafeCEscape(row[i]);  // Other clients chose the names.
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (const auto& row : table) {
    for (size_t i = 0; i + 1 < row.size(); ++i)
      absl::PrintF("%-*s  ", static_cast<int>(widths[i]), row[i]);
    absl::PrintF("%s\n", row.back());
  }
}

std::string Bytes(int64_t count) {
  if (count < 1024) return absl::StrCat(count, " B");
  auto size = static_cast<double>(count) / 1024;
  const char* prefix = "KMGTPE";
  for (; size >= 1024; size /= 1024) ++prefix;
  return absl::StrFormat("%.1f %ciB", size, *prefix);
}

}  // namespace

absl::Status ListDevices(const std::string& target) {
  ASSIGN_OR_RETURN(const auto response,
                   Client(target, kTimeout).Call(&Client::Stub::ListDevices, {}));
  Table table = {{"DEVICE", "TYPE", "MEMORY", "DESCRIPTION"}};
  for (const v1::Device& device : response.devices())
    table.push_back(
        {device.name(), device.type(), Bytes(device.memory_bytes()), device.description()});
  Print(std::move(table));
  return absl::OkStatus();
}

absl::Status ListSessions(const std::string& target) {
  ASSIGN_OR_RETURN(const auto response,
                   Client(target, kTimeout).Call(&Client::Stub::ListSessions, {}));
  Table table = {{"SESSION", "NODES", "VARIABLES", "MEMORY", "RUNS", "PLANS"}};
  for (const v1::SessionInfo& info : response.sessions()) {
    table.push_back({info.session(), absl::StrCat(info.node_count()),
                     absl::StrCat(info.variable_count()), Bytes(info.variable_bytes()),
                     absl::StrCat(info.run_count()), absl::StrCat(info.cached_plans())});
  }
  Print(std::move(table));
  return absl::OkStatus();
}

}  // namespace tensorweir::cli

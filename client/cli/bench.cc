// The command `bench`: clients that each send a request as soon as their last is answered.
#include <algorithm>
#include <cmath>
#include <thread>

#include "absl/strings/str_format.h"
#include "client/cli/formats/difference.h"
#include "client/cli/printable.h"
#include "client/cli/printing.h"
#include "client/cli/progress_bar.h"
#include "client/cli/signatures.h"
#include "client/cli/workspace.h"
#include "google/protobuf/struct.pb.h"

namespace tensorweir::cli {
namespace {

using client::Client;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Request = std::function<absl::Status(const Client&)>;

template <typename Message>
Request Sending(auto method, Message message) {
  message.set_raw(true);
  return [method, message = std::move(message)](const Client& client) {
    return client.Call(method, message).status();
  };
}

absl::StatusOr<Request> ForServed(const WorkspaceOptions& where, const RunOptions& run,
                                  const CallOptions& call) {
  ASSIGN_OR_RETURN(v1::PredictRequest request,
                   PredictRequestOf(where, run, call, /*makes_up=*/true));
  return Sending(&Client::Stub::Predict, std::move(request));
}

absl::StatusOr<v1::RunRequest> RunRequestOf(Workspace& workspace, const WorkspaceOptions& where,
                                            const RunOptions& run, const CallOptions& call) {
  v1::RunRequest request;
  request.set_session(workspace.session().name());
  request.mutable_fetches()->Assign(run.fetches.begin(), run.fetches.end());
  request.mutable_targets()->Assign(run.targets.begin(), run.targets.end());
  if (!run.fetches.empty() || !run.targets.empty()) {
    ASSIGN_OR_RETURN(const client::Feeds feeds, workspace.ReadFeeds(run.feeds));
    for (const auto& [tensor, value] : feeds)
      (*request.mutable_feeds())[tensor.node] = value.proto();
    return request;
  }
  ASSIGN_OR_RETURN(const Signatures signatures, SignaturesOf(workspace.session()));
  ASSIGN_OR_RETURN(const v1::Signature signature, ChooseSignature(signatures, call.signature));
  ASSIGN_OR_RETURN(Inputs inputs, ReadInputs(signature, run.feeds, where.csv, &call.sizes));
  for (auto& [key, value] : inputs)
    (*request.mutable_feeds())[signature.inputs().at(key).name()] = std::move(value);
  for (const auto& [key, tensor] : signature.outputs()) request.add_fetches(tensor.name());
  return request;
}

struct Tally {
  std::vector<double> milliseconds;  // Each answered request has an entry.
  int64_t failures = 0;
  absl::Status first_failure;
};

// Counts the requests that end between `start` and `end`.
void Drive(const Client& client, const Request& request, Clock::time_point start,
           Clock::time_point end, double pause_ms, Tally& tally) {
  for (Clock::time_point sent = Clock::now(); sent < end; sent = Clock::now()) {
    const absl::Status status = request(client);
    const Clock::time_point now = Clock::now();
    if (absl::IsCancelled(status)) return;
    if (now >= start && now < end) {
      if (status.ok()) tally.milliseconds.push_back(1e3 * Seconds(now - sent).count());
      tally.failures += status.ok() ? 0 : 1;
      tally.first_failure.Update(status);
    }
    if (pause_ms > 0) std::this_thread::sleep_for(Seconds(pause_ms / 1e3));
  }
}

// The figures of one measurement, by name, in the order in which they are printed.
using Figures = std::vector<std::pair<std::string, double>>;

// Returns what all the clients saw, with the times in order. Fails if no request was answered.
absl::StatusOr<Tally> Measure(const WorkspaceOptions& where, const Request& request,
                              const std::stop_token& stop, const BenchOptions& options) {
  RETURN_IF_ERROR(request(where.Connect().StoppedBy(stop)));
  const auto after = [now = Clock::now()](double seconds) {
    return now + std::chrono::duration_cast<Clock::duration>(Seconds(seconds));
  };
  std::vector<Tally> tallies(options.clients);
  {
    const Stopwatch stopwatch("Measuring");
    std::vector<std::jthread> threads;
    for (Tally& tally : tallies) {
      threads.emplace_back([&] {
        Drive(where.Connect().StoppedBy(stop), request, after(options.warmup_seconds),
              after(options.warmup_seconds + options.seconds), options.pause_ms, tally);
      });
    }
  }
  if (stop.stop_requested()) return absl::CancelledError();
  Tally all;
  for (const Tally& tally : tallies) {
    std::ranges::copy(tally.milliseconds, std::back_inserter(all.milliseconds));
    all.failures += tally.failures;
    all.first_failure.Update(tally.first_failure);
  }
  std::ranges::sort(all.milliseconds);
  if (!all.milliseconds.empty()) return all;
  return all.failures > 0 ? all.first_failure
                          : Invalid("no request ended in time; raise --seconds");
}

Figures FiguresOf(const Tally& all, const BenchOptions& options) {
  const auto count = static_cast<double>(all.milliseconds.size());
  const auto quantile = [&](double share) {
    return all.milliseconds[static_cast<size_t>(std::ceil(share * count)) - 1];
  };
  return {{"clients", options.clients}, {"requests", count},
          {"failures", all.failures},   {"per_second", count / options.seconds},
          {"p50_ms", quantile(0.5)},    {"p90_ms", quantile(0.9)},
          {"p99_ms", quantile(0.99)},   {"max_ms", quantile(1)}};
}

absl::Status CheckNoneFailed(const Tally& all) {
  if (all.failures == 0) return absl::OkStatus();
  return absl::UnknownError(absl::StrCat(
      all.failures, " requests failed, the first with: ", all.first_failure.message()));
}

// Appends the figures to the table's last row and to `object`, and their names to its first row.
void AddFigures(const Figures& figures, Table& table, google::protobuf::Struct& object) {
  for (const auto& [name, value] : figures) {
    auto& field = (*object.mutable_fields())[name];
    // JSON has no such numbers.
    std::isfinite(value) ? field.set_number_value(value)
                         : field.set_string_value(absl::StrCat(value));
    if (table.size() == 2) table[0].push_back(absl::AsciiStrToUpper(name));
    const int digits = name.ends_with("_ms") || name == "speed" ? 3
                       : name.ends_with("_mib")                 ? 1
                                                                : 0;
    table.back().push_back(name.ends_with("_error") ? absl::StrFormat("%.2g", value)
                                                    : absl::StrFormat("%.*f", digits, value));
  }
}

absl::StatusOr<int64_t> BytesHeld(const Client& client) {
  ASSIGN_OR_RETURN(const v1::GetUsageResponse usage, client.Call(&Client::Stub::GetUsage, {}));
  int64_t bytes = 0;
  for (const v1::TenantUsage& tenant : usage.tenants())
    bytes += tenant.host_bytes() + tenant.device_bytes();
  return bytes;
}

// Returns the largest errors among the outputs.
absl::StatusOr<Figures> ErrorsOf(const v1::RunResponse& got, const v1::RunResponse& wanted) {
  Difference worst;
  for (const auto& [name, reference] : wanted.outputs()) {
    ASSIGN_OR_RETURN(const Difference difference,
                     DifferenceOf(Tensor(got.outputs().at(name)), Tensor(reference)));
    worst.relative = std::max(worst.relative, difference.relative);
    worst.largest = std::max(worst.largest, difference.largest);
  }
  return Figures{{"relative_error", worst.relative}, {"max_error", worst.largest}};
}

// Loads the model in one precision after another, and sends each the same request.
absl::Status ComparePrecisions(WorkspaceOptions where, const RunOptions& run,
                               const CallOptions& call, const BenchOptions& options) {
  Strings precisions = {"float32"};
  for (const std::string& given : options.precisions) {
    const std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(given));
    if (!name.empty() && std::ranges::count(precisions, name) == 0) precisions.push_back(name);
  }
  std::optional<v1::RunRequest> request;
  v1::RunResponse reference;
  double reference_rate = 0;
  Table table = {{"PRECISION"}};
  google::protobuf::Struct object;
  for (const std::string& precision : precisions) {
    where.model.precision = precision;
    ASSIGN_OR_RETURN(const std::unique_ptr<Workspace> workspace, Workspace::Open(where));
    const Client client = where.Connect().StoppedBy(workspace->stop());
    if (!request) {
      ASSIGN_OR_RETURN(request, RunRequestOf(*workspace, where, run, call));
    }
    request->set_session(workspace->session().name());
    request->set_raw(true);
    ASSIGN_OR_RETURN(const v1::RunResponse response, client.Call(&Client::Stub::Run, *request));
    ASSIGN_OR_RETURN(const Tally all, Measure(where, Sending(&Client::Stub::Run, *request),
                                              workspace->stop(), options));
    RETURN_IF_ERROR(CheckNoneFailed(all));
    // What the session holds is what closing it gives back.
    ASSIGN_OR_RETURN(const int64_t open_bytes, BytesHeld(client));
    RETURN_IF_ERROR(workspace->session().Close());
    ASSIGN_OR_RETURN(const int64_t closed_bytes, BytesHeld(client));
    // The median is steadier than the count of a short measurement.
    const double rate = 1 / all.milliseconds[(all.milliseconds.size() - 1) / 2];
    if (precision == precisions[0]) {
      reference = response;
      reference_rate = rate;
    }
    Figures figures = FiguresOf(all, options);
    std::erase_if(figures, [](const auto& figure) {
      return figure.first != "per_second" && figure.first != "p50_ms" && figure.first != "p99_ms";
    });
    figures.emplace_back("speed", rate / reference_rate);
    figures.emplace_back("memory_mib", static_cast<double>(open_bytes - closed_bytes) / (1 << 20));
    ASSIGN_OR_RETURN(const Figures errors, ErrorsOf(response, reference));
    figures.insert(figures.end(), errors.begin(), errors.end());
    table.push_back({precision});
    AddFigures(figures, table, *(*object.mutable_fields())[precision].mutable_struct_value());
  }
  if (where.json) return PrintJson(object);
  PrintTable(std::move(table), /*align_right=*/true);
  return absl::OkStatus();
}

}  // namespace

absl::Status Bench(const WorkspaceOptions& where, const RunOptions& run, const CallOptions& call,
                   const BenchOptions& options) {
  if (!options.precisions.empty()) return ComparePrecisions(where, run, call, options);
  std::unique_ptr<Workspace> workspace;
  Request request;
  if (call.served.empty()) {
    if (where.session.empty() && where.graph.empty() && where.model.path.empty())
      return Invalid("pass --served NAME, --model PATH, --session NAME or --graph FILE");
    ASSIGN_OR_RETURN(workspace, Workspace::Open(where));
    ASSIGN_OR_RETURN(v1::RunRequest message, RunRequestOf(*workspace, where, run, call));
    request = Sending(&Client::Stub::Run, std::move(message));
  } else {
    ASSIGN_OR_RETURN(request, ForServed(where, run, call));
  }
  ASSIGN_OR_RETURN(
      const Tally all,
      Measure(where, request, workspace ? workspace->stop() : std::stop_token(), options));
  Table table(2);
  google::protobuf::Struct object;
  AddFigures(FiguresOf(all, options), table, object);
  if (where.json) RETURN_IF_ERROR(PrintJson(object));
  if (!where.json) PrintTable(std::move(table), /*align_right=*/true);
  return CheckNoneFailed(all);
}

}  // namespace tensorweir::cli

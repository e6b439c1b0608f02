// The command `bench`: clients that each send a request as soon as their last is answered.
#include <algorithm>
#include <cmath>
#include <thread>

#include "absl/strings/str_format.h"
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

absl::StatusOr<Request> ForSession(Workspace& workspace, const WorkspaceOptions& where,
                                   const RunOptions& run, const CallOptions& call) {
  v1::RunRequest request;
  request.set_session(workspace.session().name());
  request.mutable_fetches()->Assign(run.fetches.begin(), run.fetches.end());
  request.mutable_targets()->Assign(run.targets.begin(), run.targets.end());
  if (!run.fetches.empty() || !run.targets.empty()) {
    ASSIGN_OR_RETURN(const client::Feeds feeds, workspace.ReadFeeds(run.feeds));
    for (const auto& [tensor, value] : feeds)
      (*request.mutable_feeds())[tensor.node] = value.proto();
    return Sending(&Client::Stub::Run, std::move(request));
  }
  ASSIGN_OR_RETURN(const Signatures signatures, SignaturesOf(workspace.session()));
  ASSIGN_OR_RETURN(const v1::Signature signature, ChooseSignature(signatures, call.signature));
  ASSIGN_OR_RETURN(Inputs inputs, ReadInputs(signature, run.feeds, where.csv, &call.sizes));
  for (auto& [key, value] : inputs)
    (*request.mutable_feeds())[signature.inputs().at(key).name()] = std::move(value);
  for (const auto& [key, tensor] : signature.outputs()) request.add_fetches(tensor.name());
  return Sending(&Client::Stub::Run, std::move(request));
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

absl::Status Report(const std::vector<Tally>& tallies, const BenchOptions& options, bool json) {
  Tally all;
  for (const Tally& tally : tallies) {
    std::ranges::copy(tally.milliseconds, std::back_inserter(all.milliseconds));
    all.failures += tally.failures;
    all.first_failure.Update(tally.first_failure);
  }
  std::ranges::sort(all.milliseconds);
  const auto count = static_cast<double>(all.milliseconds.size());
  if (count == 0)
    return all.failures > 0 ? all.first_failure
                            : Invalid("no request ended in time; raise --seconds");
  const auto quantile = [&](double share) {
    return all.milliseconds[static_cast<size_t>(std::ceil(share * count)) - 1];
  };
  const std::pair<const char*, double> figures[] = {
      {"clients", options.clients}, {"requests", count},
      {"failures", all.failures},   {"per_second", count / options.seconds},
      {"p50_ms", quantile(0.5)},    {"p90_ms", quantile(0.9)},
      {"p99_ms", quantile(0.99)},   {"max_ms", quantile(1)}};
  google::protobuf::Struct object;
  Table table(2);
  for (const auto& [name, value] : figures) {
    (*object.mutable_fields())[name].set_number_value(value);
    table[0].push_back(absl::AsciiStrToUpper(name));
    table[1].push_back(absl::StrFormat("%.*f", absl::EndsWith(name, "_ms") ? 3 : 0, value));
  }
  if (json) RETURN_IF_ERROR(PrintJson(object));
  if (!json) PrintTable(std::move(table), /*align_right=*/true);
  if (all.failures == 0) return absl::OkStatus();
  return absl::UnknownError(absl::StrCat(
      all.failures, " requests failed, the first with: ", all.first_failure.message()));
}

}  // namespace

absl::Status Bench(const WorkspaceOptions& where, const RunOptions& run, const CallOptions& call,
                   const BenchOptions& options) {
  std::unique_ptr<Workspace> workspace;
  if (call.served.empty()) {
    if (where.session.empty() && where.graph.empty() && where.model.path.empty())
      return Invalid("pass --served NAME, --model PATH, --session NAME or --graph FILE");
    ASSIGN_OR_RETURN(workspace, Workspace::Open(where));
  }
  ASSIGN_OR_RETURN(const Request request, workspace ? ForSession(*workspace, where, run, call)
                                                    : ForServed(where, run, call));
  const std::stop_token stop = workspace ? workspace->stop() : std::stop_token();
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
  return Report(tallies, options, where.json);
}

}  // namespace tensorweir::cli

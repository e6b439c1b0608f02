// The command `bench`: clients that each send a request as soon as their last is answered.
#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/cli/printable.h"
#include "client/cli/printing.h"
#include "client/cli/progress_bar.h"
#include "client/cli/workspace.h"
#include "google/protobuf/struct.pb.h"

namespace tensorweir::cli {
namespace {

using client::Client;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Inputs = std::map<std::string, Tensor>;
using Request = std::function<absl::Status(const Client&)>;

constexpr double kMaxMadeUpElements = 1 << 26;

// Makes up an input: random numbers from 0 to 1 for float32, and else zeros, which are valid as
// indices.
absl::StatusOr<Tensor> MakeUp(const std::string& key, const Needed& needed, int64_t rows) {
  if (!needed.shape || client::ElementSize(needed.dtype) == 0 ||
      std::ranges::count(*needed.shape | std::views::drop(1), -1) > 0)
    return Invalid("input ", Quote(key), " is text or has no fixed shape; pass --feed ", key,
                   "=SOURCE");
  v1::Tensor proto;
  proto.set_dtype(needed.dtype);
  double size = 1;
  for (int64_t dim : *needed.shape) {
    proto.add_shape(dim < 0 ? rows : dim);
    size *= static_cast<double>(dim < 0 ? rows : dim);
  }
  if (size > kMaxMadeUpElements)
    return Invalid("input ", Quote(key), " would have ", size, " elements");
  const auto count = static_cast<size_t>(size);
  if (needed.dtype != v1::DT_FLOAT) {
    proto.mutable_data()->resize(count * client::ElementSize(needed.dtype));
    return Tensor(std::move(proto));
  }
  std::vector<float> elements(count);
  std::ranges::generate(elements, [random = std::mt19937()]() mutable {
    return std::uniform_real_distribution<float>()(random);
  });
  return Tensor({proto.shape().begin(), proto.shape().end()}, elements);
}

absl::StatusOr<Inputs> InputsOf(const v1::Signature& signature, const WorkspaceOptions& where,
                                const RunOptions& run, int64_t rows) {
  std::map<std::string, std::string> given;
  for (const std::string& feed : run.feeds) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(feed, absl::MaxSplits('=', 1));
    if (!signature.inputs().contains(parts.first))
      return Invalid("--feed needs KEY=SOURCE, and the signature has no input ",
                     Quote(parts.first));
    given.insert(parts);
  }
  Sources sources(where.csv);
  Inputs inputs;
  for (const auto& [key, tensor] : signature.inputs()) {
    const Needed needed{tensor.dtype(), ShapeOf(tensor.shape())};
    ASSIGN_OR_RETURN(Tensor value, given.contains(key) ? sources.Read(given[key], needed)
                                                       : MakeUp(key, needed, rows));
    inputs.emplace(key, std::move(value));
  }
  return inputs;
}

absl::StatusOr<v1::Signature> Choose(const auto& signatures, const std::string& name) {
  if (signatures.contains(name)) return signatures.at(name);
  return Invalid("the model has no signature ", Quote(name),
                 "; pass --signature, or for a session name the tensors to compute");
}

template <typename Message>
Request Sending(auto method, Message message) {
  message.set_raw(true);
  return [method, message = std::move(message)](const Client& client) {
    return client.Call(method, message).status();
  };
}

absl::StatusOr<Request> ForServed(const WorkspaceOptions& where, const RunOptions& run,
                                  const BenchOptions& options) {
  ASSIGN_OR_RETURN(const auto listed, where.Connect().Call(&Client::Stub::ListModels, {}));
  const auto model = std::ranges::find(listed.models(), options.served, &v1::ServedModel::model);
  if (model == listed.models().end()) return Invalid("there is no model ", Quote(options.served));
  ASSIGN_OR_RETURN(const v1::Signature signature, Choose(model->signatures(), options.signature));
  ASSIGN_OR_RETURN(const Inputs inputs, InputsOf(signature, where, run, options.rows));
  v1::PredictRequest request;
  request.set_model(options.served);
  request.set_signature(options.signature);
  request.mutable_outputs()->Assign(run.fetches.begin(), run.fetches.end());
  for (const auto& [key, value] : inputs) (*request.mutable_inputs())[key] = value.proto();
  return Sending(&Client::Stub::Predict, std::move(request));
}

absl::StatusOr<Request> ForSession(Workspace& workspace, const WorkspaceOptions& where,
                                   const RunOptions& run, const BenchOptions& options) {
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
  v1::LoadRequest asked;
  asked.set_session(request.session());
  ASSIGN_OR_RETURN(const v1::ModelInfo info,
                   workspace.session().client().Inspect(asked, client::Where::kOnServer));
  ASSIGN_OR_RETURN(const v1::Signature signature, Choose(info.signatures(), options.signature));
  ASSIGN_OR_RETURN(const Inputs inputs, InputsOf(signature, where, run, options.rows));
  for (const auto& [key, value] : inputs)
    (*request.mutable_feeds())[signature.inputs().at(key).name()] = value.proto();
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

absl::Status Bench(const WorkspaceOptions& where, const RunOptions& run,
                   const BenchOptions& options) {
  std::unique_ptr<Workspace> workspace;
  if (options.served.empty()) {
    if (where.session.empty() && where.graph.empty() && where.model.path.empty())
      return Invalid("pass --served NAME, --model PATH, --session NAME or --graph FILE");
    ASSIGN_OR_RETURN(workspace, Workspace::Open(where));
  }
  ASSIGN_OR_RETURN(const Request request, workspace ? ForSession(*workspace, where, run, options)
                                                    : ForServed(where, run, options));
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

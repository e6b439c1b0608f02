#include "client/cli/workspace.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/printing.h"
#include "client/cli/progress_bar.h"

namespace tensorweir::cli {
namespace {

using Stub = client::Client::Stub;

// A thread waits for the signals, because a handler may not cancel a call. Later threads inherit
// the mask.
std::stop_token CatchInterrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A reader that leaves early, such as `head`, must not keep the session from being closed.
  std::signal(SIGPIPE, SIG_IGN);
  std::stop_source source;
  std::thread([signals, source]() mutable {
    int number = 0;
    sigwait(&signals, &number);
    source.request_stop();
    sigwait(&signals, &number);
    std::_Exit(128 + number);
  }).detach();
  return source.get_token();
}

absl::StatusOr<Strings> PlaceholdersOf(const client::Session& session) {
  ASSIGN_OR_RETURN(const auto response, session.Call(&Stub::GetNodes));
  Strings placeholders;
  for (const v1::NodeInfo& info : response.nodes()) {
    if (info.node().op().starts_with("Placeholder")) placeholders.push_back(info.node().name());
  }
  return placeholders;
}

// Returns the assignments that a file stands for.
absl::StatusOr<Pairs> MatchColumns(const std::string& path, Sources& sources, const char* kind,
                                   absl::FunctionRef<absl::StatusOr<Strings>()> list_names) {
  ASSIGN_OR_RETURN(const Strings columns, sources.Names(path));
  if (columns.empty())
    return Invalid(path, " has no named columns; say what it is for, as in x=", path);
  ASSIGN_OR_RETURN(const Strings names, list_names());
  Pairs pairs;
  for (const std::string& name : names) {
    // Where names differ only in letter case, a column is for the one that it spells.
    const auto matches = [&](const std::string& column) {
      return column == name ||
             (absl::EqualsIgnoreCase(column, name) && std::ranges::count(names, column) == 0);
    };
    if (std::ranges::any_of(columns, matches)) pairs.emplace_back(name, path + ":" + name);
  }
  if (pairs.empty()) {
    return Invalid("the columns of ", path, ", such as ", Quote(columns[0]),
                   ", are not named after the ", kind, " (", absl::StrJoin(names, ", "),
                   "); pair them as in NAME=", path, ":COLUMNS");
  }
  return pairs;
}

}  // namespace

std::stop_token InterruptToken() {
  static const std::stop_token stop = CatchInterrupts();
  return stop;
}

client::Client CommonOptions::Connect(std::optional<std::chrono::milliseconds> timeout) const {
  return {target, credentials, timeout};
}

client::Output Named(const std::string& name) { return {.node = name}; }

std::vector<client::Output> Named(const Strings& names) {
  std::vector<client::Output> outputs;
  for (const std::string& name : names) outputs.push_back(Named(name));
  return outputs;
}

absl::StatusOr<Pairs> ParseFeeds(const Strings& assignments, Sources& sources, const char* kind,
                                 absl::FunctionRef<absl::StatusOr<Strings>()> names) {
  Pairs pairs;
  for (const std::string& assignment : assignments) {
    std::error_code error;
    if (absl::StrContains(assignment, '=') && !std::filesystem::exists(assignment, error)) {
      pairs.push_back(absl::StrSplit(assignment, absl::MaxSplits('=', 1)));
    } else {
      ASSIGN_OR_RETURN(const Pairs matched, MatchColumns(assignment, sources, kind, names));
      pairs.insert(pairs.end(), matched.begin(), matched.end());
    }
  }
  for (const auto& [name, source] : pairs) {
    if (std::ranges::count(pairs, name, &Pairs::value_type::first) > 1)
      return Invalid(Quote(name), " is given more than one value");
  }
  return pairs;
}

absl::StatusOr<DescribedTensor> DescribeTensor(const client::Session& session,
                                               const std::string& tensor) {
  v1::GetNodesRequest request;
  request.add_names(tensor);
  ASSIGN_OR_RETURN(const auto response, session.Call(&Stub::GetNodes, std::move(request)));
  const int outputs = response.nodes().empty() ? 0 : response.nodes(0).outputs_size();
  // In a graph of tensor_stream's or of ONNX's, a colon can be a part of the node's name.
  std::string_view rest = tensor;
  int port = 0;
  if (outputs == 0 || (absl::ConsumePrefix(&rest, response.nodes(0).node().name() + ":") &&
                       (!absl::SimpleAtoi(rest, &port) || port < 0 || port >= outputs)))
    return Invalid("there is no tensor ", Quote(tensor), ": its node has ", outputs, " outputs");
  const v1::OutputInfo& output = response.nodes(0).outputs(port);
  return DescribedTensor{{.node = response.nodes(0).node().name(), .port = port},
                         {output.dtype(), ShapeOf(output.shape())}};
}

absl::StatusOr<Pairs> ParseSaves(const Strings& saves) {
  Pairs pairs;
  for (const std::string& save : saves) {
    if (!absl::StrContains(save, '=')) return Invalid("--save needs NAME=FILE, not ", Quote(save));
    pairs.push_back(absl::StrSplit(save, absl::MaxSplits('=', 1)));
    RETURN_IF_ERROR(CheckSavePath(pairs.back().second));
  }
  return pairs;
}

Workspace::Workspace(const client::Client& client, const std::string& name, std::stop_token stop,
                     const WorkspaceOptions& options)
    : stop_(std::move(stop)),
      session_(client.StoppedBy(stop_), name),
      uninterrupted_(client, name),
      is_temporary_(options.session.empty()),
      sources_(options.csv) {}

Workspace::~Workspace() {
  if (is_temporary_) uninterrupted_.Close().IgnoreError();
}

absl::StatusOr<std::unique_ptr<Workspace>> Workspace::Open(const WorkspaceOptions& options,
                                                           bool initialize) {
  if (options.session.empty() && options.graph.empty() && options.model.path.empty())
    return Invalid("pass --session NAME, --graph FILE or --model PATH");
  if (!options.model.precision.empty() && options.graph.empty() && options.model.path.empty())
    return Invalid("--precision is for a new session, so it needs --graph FILE or --model PATH");
  v1::CreateSessionRequest request;
  if (!options.graph.empty()) {
    ASSIGN_OR_RETURN(request, ReadGraph(options.graph));
  }
  const std::stop_token stop = InterruptToken();
  const client::Client client = options.Connect();
  if (!options.model.path.empty()) {
    ASSIGN_OR_RETURN(const v1::LoadResponse loaded, LoadModel(client, options));
    return absl::WrapUnique(new Workspace(client, loaded.session(), stop, options));
  }
  if (options.graph.empty())
    return absl::WrapUnique(new Workspace(client, options.session, stop, options));

  request.set_session(options.session.empty() ? client::NewSessionName() : options.session);
  if (options.model.data_parallel) request.set_data_parallel(true);
  if (!options.model.precision.empty()) request.set_precision(options.model.precision);
  if (options.seed != 0) request.set_seed(options.seed);
  // This call cannot be interrupted, since the session could then be left open.
  ASSIGN_OR_RETURN(const auto response, client.Call(&Stub::CreateSession, request));
  auto workspace = absl::WrapUnique(new Workspace(client, response.session(), stop, options));
  if (initialize || !workspace->is_temporary_) {
    const Stopwatch stopwatch("Initializing");
    RETURN_IF_ERROR(workspace->session().InitializeVariables());
  }
  return workspace;
}

absl::StatusOr<client::Feeds> Workspace::ReadFeeds(const Strings& assignments) {
  const Stopwatch stopwatch("Reading");
  ASSIGN_OR_RETURN(const Pairs pairs, ParseFeeds(assignments, sources_, "placeholders",
                                                 [&] { return PlaceholdersOf(session_); }));
  client::Feeds feeds;
  for (const auto& [name, source] : pairs) {
    ASSIGN_OR_RETURN(const DescribedTensor found, DescribeTensor(session_, name));
    ASSIGN_OR_RETURN(Tensor value, sources_.Read(source, found.type),
                     _.SetPrepend() << "for " << Quote(name) << ", ");
    feeds.emplace_back(Named(name), std::move(value));
  }
  return feeds;
}

}  // namespace tensorweir::cli

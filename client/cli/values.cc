// The commands that compute, show and set values: `run` and `vars`.
#include <algorithm>

#include "absl/strings/str_split.h"
#include "base/spelling.h"
#include "client/cli/printable.h"
#include "client/cli/printing.h"
#include "client/cli/progress_bar.h"
#include "client/cli/signatures.h"
#include "client/cli/workspace.h"

namespace tensorweir::cli {
namespace {

using Stub = client::Client::Stub;

absl::StatusOr<Tensor> Download(const client::Session& session, const std::string& variable) {
  ProgressBar bar(kTransferDelay);
  return session.ReadVariable(Named(variable), [&](int64_t done, int64_t total) {
    bar.Show(done, total, "reading " + Printable(variable));
  });
}

absl::Status Assign(Workspace& workspace, const Strings& assignments) {
  if (assignments.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto listing, workspace.session().Call(&Stub::ListVariables));
  client::Feeds values;  // All are read first, so that a bad file changes nothing.
  for (const std::string& assignment : assignments) {
    const Strings parts = absl::StrSplit(assignment, absl::MaxSplits('=', 1));
    if (parts.size() != 2) return Invalid("--set needs NAME=SOURCE, not ", Quote(assignment));
    const auto info = std::ranges::find(listing.variables(), parts[0], &v1::VariableInfo::name);
    if (info == listing.variables().end()) {
      return absl::NotFoundError(
          "the session has no variable " + Quote(parts[0]) +
          DidYouMean(parts[0], listing.variables(), &v1::VariableInfo::name));
    }
    const Stopwatch stopwatch("Reading");
    ASSIGN_OR_RETURN(Tensor value,
                     workspace.sources().Read(parts[1], {info->dtype(), ShapeOf(info->shape())}),
                     _.SetPrepend() << "for " << Quote(parts[0]) << ", ");
    values.emplace_back(Named(parts[0]), std::move(value));
  }
  for (const auto& [variable, value] : values) {
    ProgressBar bar(kTransferDelay);
    RETURN_IF_ERROR(
        workspace.session().WriteVariable(variable, value, [&](int64_t done, int64_t total) {
          bar.Show(done, total, "writing " + Printable(variable.node));
        }));
  }
  return absl::OkStatus();
}

absl::Status ListVariables(const client::Session& session, bool json) {
  ASSIGN_OR_RETURN(const auto listing, session.Call(&Stub::ListVariables));
  if (json) return PrintJson(listing);
  Table table = {{"VARIABLE", "TYPE", "SHAPE", "INITIALIZED", "TRAINABLE"}};
  for (const v1::VariableInfo& info : listing.variables()) {
    table.push_back({info.name(), TypeName(info.dtype()), ShapeText(info.shape()),
                     info.initialized() ? "yes" : "no", info.trainable() ? "yes" : "no"});
  }
  PrintTable(std::move(table));
  return absl::OkStatus();
}

}  // namespace

absl::Status Run(const WorkspaceOptions& where, const RunOptions& options) {
  ASSIGN_OR_RETURN(const auto saves, ParseSaves(options.saves));
  const bool names_nothing = options.fetches.empty() && saves.empty() && options.targets.empty();
  const auto refusal = [] { return Invalid("name a tensor to fetch, or pass --do or --save"); };
  if (names_nothing && where.model.path.empty()) return refusal();
  ASSIGN_OR_RETURN(const auto workspace, Workspace::Open(where));
  Strings printed = options.fetches;
  if (names_nothing) {
    ASSIGN_OR_RETURN(printed, DefaultOutputs(workspace->session()));
    if (printed.empty()) return refusal();
  }
  Strings fetches = printed;
  for (const auto& [name, path] : saves) fetches.push_back(name);
  ASSIGN_OR_RETURN(client::Feeds feeds, workspace->ReadFeeds(options.feeds));
  std::vector<Tensor> results;
  {
    const Stopwatch stopwatch("Running");
    ASSIGN_OR_RETURN(results, workspace->session().Run(std::move(feeds), Named(fetches),
                                                       Named(options.targets)));
  }
  std::vector<std::pair<std::string, Tensor>> shown;
  for (const std::string& name : printed)
    shown.emplace_back(name, std::move(results[shown.size()]));
  for (size_t i = 0; i < saves.size(); ++i)
    RETURN_IF_ERROR(SaveTensor(results[shown.size() + i], saves[i].second));
  return PrintTensors(shown, where.json);
}

absl::Status Vars(const WorkspaceOptions& where, const VarsOptions& options) {
  ASSIGN_OR_RETURN(const auto saves, ParseSaves(options.saves));
  ASSIGN_OR_RETURN(const auto workspace, Workspace::Open(where));
  const client::Session& session = workspace->session();
  if (options.init) RETURN_IF_ERROR(session.InitializeVariables(Named(options.names)));
  RETURN_IF_ERROR(Assign(*workspace, options.assignments));
  for (const auto& [name, path] : saves) {
    ASSIGN_OR_RETURN(const Tensor value, Download(session, name));
    RETURN_IF_ERROR(SaveTensor(value, path));
  }
  if (options.names.empty()) return ListVariables(session, where.json);
  std::vector<std::pair<std::string, Tensor>> shown;
  for (const std::string& name : options.names) {
    ASSIGN_OR_RETURN(Tensor value, Download(session, name));
    shown.emplace_back(name, std::move(value));
  }
  return PrintTensors(shown, where.json);
}

}  // namespace tensorweir::cli

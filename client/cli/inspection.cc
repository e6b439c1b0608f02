// The commands that look inside a run: `profile`, `debug`, `plan`, `formula` and `draw`.
#include <unistd.h>

#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/formats/files.h"
#include "client/cli/printable.h"
#include "client/cli/printing.h"
#include "client/cli/progress_bar.h"
#include "client/cli/signatures.h"
#include "client/cli/workspace.h"

namespace tensorweir::cli {
namespace {

using Stub = client::Client::Stub;

absl::Status AddFeeds(Workspace& workspace, const Strings& assignments, auto& request) {
  ASSIGN_OR_RETURN(client::Feeds feeds, workspace.ReadFeeds(assignments));
  for (auto& [tensor, value] : feeds)
    (*request.mutable_feeds())[tensor.name()] = std::move(value).proto();
  return absl::OkStatus();
}

// Opens the session, and fills in the request.
absl::StatusOr<std::unique_ptr<Workspace>> Prepare(const WorkspaceOptions& where,
                                                   const RunOptions& options,
                                                   v1::RunRequest& request) {
  const bool names_nothing = options.fetches.empty() && options.targets.empty();
  const auto refusal = [] { return Invalid("name a tensor to fetch, or pass --do"); };
  if (names_nothing && where.model.path.empty()) return refusal();
  ASSIGN_OR_RETURN(auto workspace, Workspace::Open(where));
  Strings fetches = options.fetches;
  if (names_nothing) {
    ASSIGN_OR_RETURN(fetches, DefaultOutputs(workspace->session()));
    if (fetches.empty()) return refusal();
  }
  request.set_session(workspace->session().name());
  request.mutable_fetches()->Assign(fetches.begin(), fetches.end());
  request.mutable_targets()->Assign(options.targets.begin(), options.targets.end());
  RETURN_IF_ERROR(AddFeeds(*workspace, options.feeds, request));
  return workspace;
}

void PrintLines(std::string_view text) {
  for (std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty()))
    std::cout << Printable(line) << '\n';
}

std::string Micros(int64_t nanos) {
  return absl::StrFormat("%.1f", static_cast<double>(nanos) / 1000);
}

// Formats a value, as in "float32 [2, 3] 1 2 3 ...".
std::string ShortText(const v1::DebugValue& value) {
  if (value.dtype() == v1::DT_INVALID) return "(not a tensor)";
  const Tensor elements(value.elements());
  const Shape shape(value.shape().begin(), value.shape().end());
  std::string text = absl::StrCat(TypeName(value.dtype()), " ", client::ShapeText(shape));
  for (int64_t i = 0, size = elements.Size().value_or(0); i < size; ++i)
    absl::StrAppend(&text, " ", ValueText(ReadableElementAt(elements, i)));
  return elements.shape() == shape ? text : text + " ...";
}

void PrintEvent(const v1::DebugEvent& event) {
  const bool has_formula = !event.formula().empty() && event.formula() != event.node();
  Table table = {{absl::StrCat(event.node(), " (", event.op(), ")",
                               has_formula ? " = " + event.formula() : "")}};
  for (int i = 0; i < event.inputs_size(); ++i)
    table.push_back({absl::StrCat("  input ", i, ": ", ShortText(event.inputs(i)))});
  for (int i = 0; i < event.outputs_size(); ++i)
    table.push_back({absl::StrCat("  output ", i, ": ", ShortText(event.outputs(i)))});
  PrintTable(std::move(table));
}

}  // namespace

absl::Status Profile(const WorkspaceOptions& where, const RunOptions& run, const CallOptions& call,
                     const ProfileOptions& options) {
  v1::ProfileRequest request;
  std::unique_ptr<Workspace> workspace;
  if (call.served.empty()) {
    ASSIGN_OR_RETURN(workspace, Prepare(where, run, *request.mutable_run()));
  } else {
    ASSIGN_OR_RETURN(*request.mutable_predict(),
                     PredictRequestOf(where, run, call, /*makes_up=*/true));
  }
  request.set_warmup_runs(options.warmup_runs);
  request.set_chrome_trace(!options.chrome_trace.empty());
  request.set_step_stats(!options.step_stats.empty());
  ASSIGN_OR_RETURN(auto response, [&] {
    const Stopwatch stopwatch("Running");
    return (workspace ? workspace->session().client() : where.Connect())
        .Call(&Stub::Profile, request);
  }());
  if (request.chrome_trace())
    RETURN_IF_ERROR(WriteFile(options.chrome_trace, {response.chrome_trace()}));
  if (request.step_stats()) RETURN_IF_ERROR(WriteFile(options.step_stats, {response.step_stats()}));
  response.clear_chrome_trace();
  response.clear_step_stats();
  if (where.json) return PrintJson(response);
  Table table = {{"MICROS", "STEPS", "NODE", "OP", "DEVICE", "BYTES", "RESULTS", "FUSED WITH"}};
  for (const v1::NodeProfile& node : response.nodes() | std::views::take(options.top)) {
    table.push_back({Micros(node.nanos()), absl::StrCat(node.steps()), node.node(),
                     node.kind() == "Transfer" ? "(transfer)" : node.op(), node.device(),
                     BytesText(node.bytes()), absl::StrJoin(node.results(), " "),
                     absl::StrJoin(node.fused_nodes(), ", ")});
  }
  PrintTable(std::move(table));
  std::cout << Micros(response.total_nanos()) << " microseconds in all, over "
            << response.nodes_size() << (response.nodes_size() == 1 ? " node\n" : " nodes\n");
  if (response.dropped_steps() > 0)
    std::cout << "The last " << response.dropped_steps() << " steps are left out\n";
  return absl::OkStatus();
}

absl::Status Debug(const WorkspaceOptions& where, const RunOptions& run,
                   const DebugOptions& options) {
  v1::DebugRequest request;
  ASSIGN_OR_RETURN(const auto workspace, Prepare(where, run, *request.mutable_run()));
  const bool chose_none = options.watch.empty() && options.breakpoints.empty() &&
                          !options.internal && !options.check_numerics;
  request.mutable_run()->set_check_numerics(options.check_numerics);
  request.mutable_run()->set_raw(!where.json);
  request.mutable_watch()->Assign(options.watch.begin(), options.watch.end());
  request.mutable_breakpoints()->Assign(options.breakpoints.begin(), options.breakpoints.end());
  request.set_watch_user_nodes(options.user || chose_none);
  request.set_watch_internal_nodes(options.internal);
  request.set_max_elements(options.max_elements);
  absl::Status printed;
  const auto show = [&](const v1::DebugEvent& event) {
    where.json ? printed.Update(PrintJson(event, /*with_defaults=*/false)) : PrintEvent(event);
    if (!event.paused() || isatty(STDIN_FILENO) == 0) return;
    std::cerr << "Paused. Press Enter to go on. ";
    std::cin.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  };
  ASSIGN_OR_RETURN(std::vector<Tensor> results, workspace->session().Debug(request, show));
  RETURN_IF_ERROR(printed);
  std::vector<std::pair<std::string, Tensor>> shown;
  for (const std::string& name : request.run().fetches())
    shown.emplace_back(name, std::move(results[shown.size()]));
  return PrintTensors(shown, where.json);
}

absl::Status ShowPlan(const WorkspaceOptions& where, const RunOptions& run) {
  v1::RunRequest request;
  ASSIGN_OR_RETURN(const auto workspace, Prepare(where, run, request));
  ASSIGN_OR_RETURN(const auto response,
                   workspace->session().Call(&Stub::ExplainPlan, std::move(request)));
  if (where.json) return PrintJson(response);
  PrintLines(response.text());
  return absl::OkStatus();
}

absl::Status ShowFormula(const WorkspaceOptions& where, const FormulaOptions& options) {
  ASSIGN_OR_RETURN(const auto workspace, Workspace::Open(where, /*initialize=*/false));
  v1::GetFormulaRequest request;
  request.set_tensor(options.tensor);
  request.set_depth(options.depth);
  request.set_names_only(options.names_only);
  ASSIGN_OR_RETURN(const auto response, workspace->session().Call(&Stub::GetFormula, request));
  if (where.json) return PrintJson(response);
  PrintTable({{response.formula()}});
  return absl::OkStatus();
}

absl::Status Draw(const WorkspaceOptions& where, const DrawOptions& options) {
  ASSIGN_OR_RETURN(const auto workspace, Workspace::Open(where, /*initialize=*/options.values));
  v1::DrawGraphRequest request;
  request.mutable_nodes()->Assign(options.nodes.begin(), options.nodes.end());
  if (options.graphml || absl::EndsWithIgnoreCase(options.output, ".graphml"))
    request.set_format(v1::DrawGraphRequest::GRAPHML);
  request.set_values(options.values);
  RETURN_IF_ERROR(AddFeeds(*workspace, options.feeds, request));
  ASSIGN_OR_RETURN(const auto response,
                   workspace->session().Call(&Stub::DrawGraph, std::move(request)));
  if (!options.output.empty()) return WriteFile(options.output, {response.text()});
  if (where.json) return PrintJson(response);
  PrintLines(response.text());
  return absl::OkStatus();
}

}  // namespace tensorweir::cli

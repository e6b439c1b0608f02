// The handlers for formulas, drawings and plans.
#include "core/batching/joining.h"
#include "core/graph/subgraph.h"
#include "core/inspect/drawing.h"
#include "core/inspect/formula.h"
#include "core/inspect/plan_text.h"
#include "core/inspect/watched_run.h"
#include "core/ops/support/host_tensor.h"
#include "server/api/native/methods.h"
#include "tensorweir/v1/inspection.pb.h"

namespace tensorweir::native {
namespace {

constexpr int kDefaultFormulaDepth = 8;
constexpr int64_t kDrawnElements = 6;

absl::Status ComputeValues(Session& session, v1::DrawGraphRequest& request,
                           std::span<const Node* const> roots, Drawing& drawing,
                           const StopToken& stop) {
  if (roots.empty()) return InvalidArgument("`values` needs the `nodes` to run");
  RunRequest run;
  RETURN_IF_ERROR(TakeFeeds(session.graph(), *request.mutable_feeds(), run));
  for (const auto& [name, value] : run.feeds)
    drawing.values[*session.graph().FindTarget(name)] = Summarize(value, kDrawnElements);
  for (const Node* root : roots) {
    const bool is_tensor = !root->outputs.empty() && kTensorTypes.contains(root->outputs[0].dtype);
    (is_tensor ? run.fetches : run.targets).push_back(root->name);
  }
  const auto note = [&](HostCall& call) {
    const size_t first = call.node.inputs.size();
    if (first < call.inputs.size() && call.tensor(first))
      drawing.values[&call.node] = Summarize(call.tensor(first), kDrawnElements);
    return absl::OkStatus();
  };
  return RunWatched(session, run, [&](const Node&) { return note; }, stop).status();
}

absl::Status GetFormula(const CallContext& call, const v1::GetFormulaRequest& request,
                        v1::GetFormulaResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  if (request.depth() < 0 || request.depth() > kMaxFormulaDepth)
    return InvalidArgument("`depth` is ", request.depth(), ", but must be from 0 to ",
                           kMaxFormulaDepth);
  ASSIGN_OR_RETURN(const Edge edge, open->session.graph().FindTensor(request.tensor()));
  response.set_formula(FormulaOf(
      edge, request.depth() == 0 ? kDefaultFormulaDepth : request.depth(), !request.names_only()));
  return absl::OkStatus();
}

absl::Status DrawGraph(const CallContext& call, v1::DrawGraphRequest& request,
                       v1::DrawGraphResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const Graph& graph = open->session.graph();
  std::vector<const Node*> roots;
  for (const std::string& name : request.nodes()) {
    ASSIGN_OR_RETURN(roots.emplace_back(), graph.FindTarget(name));
  }
  Drawing drawing{graph.nodes()};
  if (!roots.empty()) {
    const NodeSet needed = Upstream(roots, /*control_edges=*/true);
    std::erase_if(drawing.nodes, [&](const Node* node) { return !needed.contains(node); });
  }
  if (request.values())
    RETURN_IF_ERROR(ComputeValues(open->session, request, roots, drawing, call.stop));
  response.set_text(request.format() == v1::DrawGraphRequest::GRAPHML ? DrawGraphMl(drawing)
                                                                      : DrawDot(drawing));
  return absl::OkStatus();
}

absl::Status ExplainPlan(const CallContext& call, v1::RunRequest& request,
                         v1::ExplainPlanResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  ASSIGN_OR_RETURN(const RunRequest run, TakeRun(open->session.graph(), request));
  ASSIGN_OR_RETURN(const PreparedRun prepared, open->session.Prepare(run, call.stop));
  ASSIGN_OR_RETURN(const std::string unfused, UnfusedText(open->session, run, call.stop));
  std::string batching =
      "Like requests cannot be batched: the server has --enable_batching=false\n";
  if (open->batches) {
    ASSIGN_OR_RETURN(batching, BatchingText(open->session, run, call.stop));
  }
  response.set_text(PlanText(prepared.plan(), open->session.devices()) + unfused + batching);
  return absl::OkStatus();
}

}  // namespace

void AddReportMethods(Methods& methods) {
  methods.Add("GetFormula", GetFormula);
  methods.Add("DrawGraph", DrawGraph);
  methods.Add("ExplainPlan", ExplainPlan);
}

}  // namespace tensorweir::native

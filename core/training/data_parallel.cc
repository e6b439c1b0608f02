#include "core/training/data_parallel.h"

#include "core/autodiff/gradients.h"
#include "core/graph/subgraph.h"
#include "core/ops/collective/group.h"
#include "core/training/row_scaling.h"

namespace tensorweir {
namespace {

absl::Status CheckWritesAreShared(const Graph& graph, std::span<const Node* const> roots) {
  const NodeSet upstream = Upstream(roots, /*control_edges=*/true);
  std::vector<const Node*> nodes(upstream.begin(), upstream.end());
  std::ranges::sort(nodes, {}, &Node::id);
  nodes = WithCallees(graph, std::move(nodes));
  const auto writer = std::ranges::find_if(nodes, [](const Node* node) {
    return node->op != nullptr && node->op->effect == Effect::kWrites;
  });
  if (writer == nodes.end() ||
      std::ranges::any_of(nodes, [](const Node* node) { return Group::IsUsedBy(*node); }))
    return absl::OkStatus();
  return (*writer)->WithNodeContext(FailedPrecondition(
      "each rank would write what it made of its own rows: in a data-parallel session, make the "
      "step with Minimize or ApplyGradients, or add a collective op"));
}

// Finds the losses of the gradients that the server's own optimizers average.
std::vector<Edge> AveragedLosses(std::span<const Node* const> roots) {
  std::vector<const Node*> starts;
  std::ranges::copy_if(
      Upstream(roots, /*control_edges=*/true), std::back_inserter(starts),
      [](const Node* node) { return node->is_internal && node->op_name == "CollectiveStart"; });
  return FindLosses(starts);
}

// Says how each fetch depends on the number of rows in the first `column_feeds` feeds, for batches
// of about `rows`. It runs nothing.
absl::StatusOr<std::vector<RowScaling>> ScalingOfFetches(Session& session,
                                                         const RunRequest& request,
                                                         size_t column_feeds, int64_t rows) {
  ASSIGN_OR_RETURN(const Request resolved, session.Resolve(request, /*checks_shapes=*/false));
  ASSIGN_OR_RETURN(const Region region, Prune(resolved));
  std::vector<TensorType> feeds;
  for (const RunRequest::Feed& feed : request.feeds) feeds.push_back(feed.value.type());
  return FindRowScaling(region, feeds, column_feeds, rows, session.environment());
}

// A gradient is that of the sum of a loss's elements, and a report is the mean of a metric's.
absl::Status CheckIsMean(RowScaling scaling, bool is_differentiated) {
  if (scaling == RowScaling::kSum || (is_differentiated && scaling == RowScaling::kEach) ||
      (!is_differentiated && scaling == RowScaling::kMeanOfEach)) {
    return FailedPrecondition(
        "changes with the number of rows, as a sum over them does, but the ranks average their "
        "results: take the Mean over the rows");
  }
  if (is_differentiated && scaling == RowScaling::kNonlinear) {
    return FailedPrecondition(
        "is not a mean over the rows, so the average of the ranks' gradients would not be that of "
        "the batch: make it of means, and pass each through CollectiveAllReduce with the "
        "reduction 'mean'");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> CanSplitRows(Session& session, const StepSpec& step, int64_t batch_size,
                                  int ranks) {
  const Graph& graph = session.graph();
  std::vector<const Node*> roots;
  ASSIGN_OR_RETURN(const std::vector<Edge> reported, graph.FindTensors(step.request.fetches));
  for (const Edge& fetch : reported) roots.push_back(fetch.node);
  for (std::string_view name : step.request.targets) {
    ASSIGN_OR_RETURN(roots.emplace_back(), graph.FindTarget(name));
  }
  RETURN_IF_ERROR(CheckWritesAreShared(graph, roots));
  if (ranks == 1) return true;
  // The other ranks are sent whole columns, and have no iterators.
  if (step.columns.empty() ||
      std::ranges::any_of(step.columns, [](const Column& column) { return !column.value(); }))
    return false;

  std::vector<Edge> edges = AveragedLosses(roots);
  const size_t losses = edges.size();
  edges.insert(edges.end(), reported.begin(), reported.end());
  if (edges.empty()) return true;
  std::vector<std::string> names;
  std::ranges::transform(edges, std::back_inserter(names), &Edge::name);
  const int64_t rows = std::min(batch_size, step.columns[0].rows()) / ranks;
  ASSIGN_OR_RETURN(const std::vector<RowScaling> scalings,
                   ScalingOfFetches(session, {step.request.feeds, {names.begin(), names.end()}},
                                    step.columns.size(), std::max<int64_t>(rows, 2)));
  for (size_t i = 0; i < edges.size(); ++i)
    RETURN_IF_ERROR(edges[i].node->WithNodeContext(CheckIsMean(scalings[i], i < losses)));
  return std::ranges::count(scalings, RowScaling::kUnknown) == 0;
}

}  // namespace tensorweir

// The methods of Session that differentiate its graph.
#include "core/autodiff/gradients.h"

#include "core/runtime/executor.h"

#include "core/runtime/session.h"

namespace tensorweir {

absl::StatusOr<std::vector<std::string>> Session::AddGradients(
    std::span<const std::string_view> ys, std::span<const std::string_view> xs) {
  if (ys.empty() || xs.empty()) return InvalidArgument("gradients need at least one y and one x");
  ASSIGN_OR_RETURN(const std::vector<Edge> y_edges, FindTensors(ys));
  ASSIGN_OR_RETURN(const std::vector<Edge> x_edges, FindTensors(xs));
  GraphEdit edit(graph_);
  GraphBuilder builder(edit, "gradients");
  ASSIGN_OR_RETURN(const std::vector<Expr> gradients, BuildGradients(builder, y_edges, x_edges));
  std::vector<const Node*> roots;
  std::vector<std::string> names;
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (!gradients[i])
      return x_edges[i].node->Blame(InvalidArgument("no y has a gradient with respect to it"));
    roots.push_back(gradients[i].edge.node);
    names.push_back(gradients[i].edge.name());
  }
  edit.KeepOnly(roots);
  edit.Commit();
  return names;
}

absl::StatusOr<TrainingNodes> Session::Minimize(std::string_view loss, const Optimizer& optimizer) {
  ASSIGN_OR_RETURN(const Edge loss_edge, graph_.FindTensor(loss));
  const auto shape_of = [&](const Node& handle) -> std::optional<Dims> {
    const std::optional<TensorType> type = FindVariable(handle)->type();
    return type ? std::optional(type->shape) : std::nullopt;
  };
  GraphEdit edit(graph_);
  GraphBuilder builder(edit, "train");
  ASSIGN_OR_RETURN(TrainingNodes nodes, BuildMinimize(builder, loss_edge, optimizer, shape_of));
  edit.KeepOnly({{nodes.step, nodes.reset}});

  // The reset runs before the commit, so that a failure leaves no half-made optimizer.
  ASSIGN_OR_RETURN(const Region region, Prune({.targets = {nodes.reset}}));
  const auto reset = std::make_shared<const Plan>(Compile(region, {}, *this));
  PlanLocks locks;
  RETURN_IF_ERROR(locks.Acquire(reset, {}));
  RETURN_IF_ERROR(Executor(*this, inner_plans_, locks, {}).Run(*reset, {}, {}));
  edit.Commit();
  return nodes;
}

}  // namespace tensorweir

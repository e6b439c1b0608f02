#include "core/training/training.h"

#include "core/autodiff/optimizer_state.h"
#include "core/graph/variables.h"
#include "re2/re2.h"

namespace tensorweir {

namespace {

// A declared variable's own node stands for all of its reads.
Edge AsSource(const Edge& x) {
  const Node* handle = HandleOf(x);
  return handle != nullptr && DeclaredName(*handle) == x.node->name ? Edge{handle, 0} : x;
}

// Takes out the variables that a pattern matches.
absl::Status Freeze(const std::vector<std::string>& patterns, std::vector<Edge>& handles) {
  absl::flat_hash_set<Edge> frozen;
  for (const std::string& text : patterns) {
    const RE2 pattern(text, RE2::Quiet);
    if (!pattern.ok())
      return InvalidArgument("`freeze` has ", Quote(text),
                             ", which is no regular expression: ", AsText(pattern.error()));
    bool matches = false;
    for (const Edge& handle : handles) {
      if (!RE2::PartialMatch(DeclaredName(*handle.node), pattern) &&
          !RE2::PartialMatch(StoredName(*handle.node), pattern))
        continue;
      frozen.insert(handle);
      matches = true;
    }
    if (!matches && !handles.empty())
      return InvalidArgument("`freeze` has ", Quote(text), ", which matches no variable to train; ",
                             "they have names such as ", Quote(StoredName(*handles[0].node)));
  }
  std::erase_if(handles, [&](const Edge& handle) { return frozen.contains(handle); });
  if (handles.empty() && !frozen.empty())
    return InvalidArgument("`freeze` matches every variable, which leaves none to train");
  return absl::OkStatus();
}

absl::StatusOr<TrainingNodes> FinishStep(Session& session, GraphBuilder& builder,
                                         StepRequest request, const StepOptions& options) {
  if (options.resumes) {
    request.resumed =
        FindEarlierSlots(session.graph(), options.scope, options.optimizer, request.updates);
  }
  const auto shape_of = [&](const Node& handle) -> std::optional<Dims> {
    const std::optional<TensorType> type = session.state().FindVariable(handle)->type();
    return type ? std::optional(type->shape) : std::nullopt;
  };
  request.accumulated_over = options.accumulated_over;
  ASSIGN_OR_RETURN(TrainingNodes nodes,
                   BuildStep(builder, std::move(request), options.optimizer, shape_of));
  builder.edit().KeepOnly({{nodes.step, nodes.reset, nodes.learning_rate.node, nodes.accumulate}});
  std::vector<const Node*> initializers;
  for (const TrainingNodes::Slot& slot : nodes.slots) {
    const bool is_new = slot.handle->id >= session.graph().size();
    if (options.is_for_job) {
      builder.edit().AddToCollection(kJobVariables, *slot.handle);
    } else if (is_new || !session.state().FindVariable(*slot.handle)->type()) {
      initializers.push_back(slot.initializer);
    }
  }
  // They run before the commit, so that a failure leaves no half-made optimizer.
  RETURN_IF_ERROR(RunOnce(session, std::move(initializers), {}));
  builder.edit().Commit();
  return nodes;
}

}  // namespace

absl::StatusOr<std::vector<std::pair<Edge, Edge>>> AddGradients(Session& session,
                                                                const GradientOptions& options) {
  if (options.ys.empty() || options.xs.empty())
    return InvalidArgument("gradients need at least one y and one x");
  if (!options.weights.empty() && options.weights.size() != options.ys.size())
    return InvalidArgument("there are ", options.weights.size(), " `grad_ys` for ",
                           options.ys.size(), " `ys`");
  GraphEdit edit(session.graph());
  GraphBuilder builder(edit, options.scope);
  GradientRequest request{.ys = options.ys, .stops = {options.stops.begin(), options.stops.end()}};
  std::ranges::transform(options.xs, std::back_inserter(request.xs), AsSource);
  for (size_t i = 0; i < options.weights.size(); ++i) {
    Expr& weight = request.weights.emplace_back(builder.Wrap(options.weights[i]));
    // Rules would broadcast a weight of the wrong shape without a word. AddN refuses it.
    if (weight && weight.dtype() == options.ys[i].info().dtype)
      weight = Op("AddN", {weight, ZerosLike(builder.Wrap(options.ys[i]))});
  }
  RETURN_IF_ERROR(WithContext(builder.status(), "`grad_ys` must have the shapes of `ys`"));
  GradientBudget budget;
  ASSIGN_OR_RETURN(const std::vector<Gradient> gradients, BuildGradients(builder, request, budget));
  std::vector<std::pair<Edge, Edge>> results;
  std::vector<const Node*> roots;
  for (size_t i = 0; i < gradients.size(); ++i) {
    const Expr x = builder.Wrap(request.xs[i]);
    if (!gradients[i] && !options.zeros_if_unconnected)
      return options.xs[i].node->WithNodeContext(
          InvalidArgument("no y has a gradient with respect to it"));
    const Gradient gradient = !gradients[i]    ? Gradient{ZeroGradient(x)}
                              : options.sparse ? gradients[i]
                                               : Gradient{Dense(gradients[i], x)};
    results.emplace_back(gradient.values.edge, gradient.indices.edge);
    roots.insert(roots.end(), {gradient.values.edge.node, gradient.indices.edge.node});
  }
  RETURN_IF_ERROR(builder.status());
  edit.KeepOnly(roots);
  edit.Commit();
  return results;
}

absl::StatusOr<TrainingNodes> Minimize(Session& session, const Edge& loss,
                                       const StepOptions& options,
                                       const std::vector<const Node*>& handles) {
  if (loss.info().shape.rank() > 0) {
    return loss.node->WithNodeContext(InvalidArgument("a loss must be a scalar, but has shape ",
                                                      loss.info().shape,
                                                      "; reduce it with Mean or Sum"));
  }
  GraphEdit edit(session.graph());
  GraphBuilder builder(edit, options.scope);
  GradientRequest request{.ys = {loss}};
  for (const Node* handle : handles) request.xs.push_back({handle, 0});
  if (handles.empty()) {
    const auto frozen = FrozenHandles(session.graph());
    for (const Node* node : DifferentiableAncestors(request.ys)) {
      if (node->op != nullptr && node->op->names_variable && !frozen.contains(node))
        request.xs.push_back({node, 0});
    }
  }
  RETURN_IF_ERROR(Freeze(options.freeze, request.xs));
  // A shape that is unknown here must still turn out to be a scalar's.
  if (!loss.info().shape.has_rank() && kFloatTypes.contains(loss.info().dtype)) {
    builder.WorkFor(loss.node);
    request.weights = {
        Op("EnsureShape", {GradientSeed(builder.Wrap(loss))}, {{"shape", PartialShape(Dims{})}})};
  }
  GradientBudget budget;
  ASSIGN_OR_RETURN(const std::vector<Gradient> gradients, BuildGradients(builder, request, budget));
  std::vector<VariableUpdate> updates;
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (gradients[i]) updates.push_back({request.xs[i].node, gradients[i]});
    if (!gradients[i] && !handles.empty())
      return request.xs[i].node->WithNodeContext(
          InvalidArgument("the loss has no gradient with respect to it"));
  }
  if (updates.empty())
    return loss.node->WithNodeContext(InvalidArgument(
        "the loss has no gradient for any floating-point variable that is trainable"));
  return FinishStep(session, builder, {std::move(updates), loss}, options);
}

absl::StatusOr<TrainingNodes> ApplyGradients(Session& session,
                                             std::span<const GivenGradient> gradients,
                                             const StepOptions& options) {
  GraphEdit edit(session.graph());
  GraphBuilder builder(edit, options.scope);
  std::vector<VariableUpdate> updates;
  for (const GivenGradient& given : gradients)
    updates.push_back({given.handle, {builder.Wrap(given.values), builder.Wrap(given.indices)}});
  return FinishStep(session, builder, {std::move(updates)}, options);
}

}  // namespace tensorweir

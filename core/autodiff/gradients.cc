#include "core/autodiff/gradients.h"

#include <algorithm>
#include <ranges>

#include "core/autodiff/calls.h"
#include "core/autodiff/window_gradients.h"
#include "core/graph/codec/gradient_override_codec.h"
#include "core/graph/step_checks.h"
#include "core/graph/subgraph.h"

namespace tensorweir {

namespace {

// Nothing is known of an unsupported node's outputs, so they may carry a gradient.
bool MayCarryGradient(const Edge& edge) {
  return edge.node->op == nullptr || IsDifferentiable(edge);
}

std::string_view OverrideOf(const Node& node) {
  return node.source == nullptr ? std::string_view() : GradientOverrideOf(*node.source);
}

// Holds one term of an edge's gradient.
struct Part {
  Gradient gradient;
  std::vector<WindowGradient> windows = {};  // If there are any, `gradient` is their sum.
};

class ReversePass {
 public:
  ReversePass(GraphBuilder& builder, const GradientRequest& request, GradientBudget& budget)
      : builder_(builder),
        request_(request),
        budget_(budget),
        xs_(request.xs.begin(), request.xs.end()) {}

  absl::StatusOr<std::vector<Gradient>> Run() {
    const std::vector<const Node*> nodes = DifferentiableAncestors(request_.ys, request_.stops);
    for (const Node* node : nodes) {
      if (!StopsGradient(*node) &&
          std::ranges::any_of(node->inputs, [&](const Edge& input) { return LeadsToX(input); }))
        downstream_.insert(node);
    }
    for (size_t i = 0; i < request_.ys.size(); ++i) {
      const bool weighted = !request_.weights.empty() && request_.weights[i];
      Accumulate(request_.ys[i],
                 {{weighted ? request_.weights[i] : GradientSeed(builder_.Wrap(request_.ys[i]))}});
    }
    for (const Node* node : std::views::reverse(nodes)) {
      if (!downstream_.contains(node) || !reached_.contains(node)) continue;
      ASSIGN_OR_RETURN(std::vector<Part> parts, Differentiate(*node));
      for (size_t i = 0; i < parts.size(); ++i) {
        if (parts[i].gradient && LeadsToX(node->inputs[i]))
          Accumulate(node->inputs[i], std::move(parts[i]));
      }
    }
    std::vector<Gradient> results;
    for (const Edge& x : request_.xs) results.push_back(Total(x).gradient);
    RETURN_IF_ERROR(builder_.status());
    return results;
  }

 private:
  bool LeadsToX(const Edge& edge) const {
    return xs_.contains(edge) || (downstream_.contains(edge.node) && MayCarryGradient(edge) &&
                                  !request_.stops.contains(edge));
  }

  void Accumulate(const Edge& edge, Part part) {
    parts_[edge].push_back(std::move(part));
    if (!request_.stops.contains(edge)) reached_.insert(edge.node);
  }

  // Adds up what the consumers of `edge` contributed. The total is sparse if all the parts are.
  Part Total(const Edge& edge) {
    std::vector<Part>& parts = parts_[edge];
    builder_.WorkFor(edge.node);
    std::vector<WindowGradient> windows;
    for (const Part& part : parts)
      windows.insert(windows.end(), part.windows.begin(), part.windows.end());
    const auto has_windows = [](const Part& part) { return !part.windows.empty(); };
    // Nothing uses the padded gradients that the scatter replaces, so they never run.
    if (windows.size() >= kMinScatteredWindows) {
      std::erase_if(parts, has_windows);
      parts.push_back({{ScatterWindows(windows)}});
    }
    if (parts.size() <= 1) return parts.empty() ? Part() : parts[0];
    const bool sparse = std::ranges::all_of(
        parts, [](const Part& part) { return static_cast<bool>(part.gradient.indices); });
    std::vector<Expr> values;
    std::vector<Expr> indices;
    for (const Part& part : parts) {
      values.push_back(sparse ? part.gradient.values : Dense(part.gradient, builder_.Wrap(edge)));
      indices.push_back(part.gradient.indices);
    }
    if (sparse) values.push_back(builder_.Scalar(DType::kInt32, 0));
    Part total{sparse ? Gradient{Op("ConcatV2", values), Join(indices)}
                      : Gradient{Op("AddN", values)}};
    // The windows go on through an Identity or a read, since each slice of a variable may have a
    // read of its own.
    if (std::ranges::all_of(parts, has_windows)) total.windows = std::move(windows);
    parts = {total};
    return total;
  }

  // Returns the node's contribution to the gradient of each of its first inputs.
  absl::StatusOr<std::vector<Part>> Differentiate(const Node& node) {
    RETURN_IF_ERROR(node.import_error);
    if (const std::string_view name = OverrideOf(node); !name.empty()) {
      return node.WithNodeContext(
          Unimplemented("has the custom gradient ", Quote(name),
                        ", which did not come with the graph in a form that the server can call"));
    }
    if (!node.op->has_gradient())
      return node.WithNodeContext(Unimplemented("this op has no gradient"));
    if (node.op->passes_gradient) return std::vector{Total({&node, 0})};
    std::vector<Expr> incoming;
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      const Edge output{&node, port};
      incoming.push_back(request_.stops.contains(output)
                             ? Expr()
                             : Dense(Total(output).gradient, builder_.Wrap(output)));
    }
    builder_.WorkFor(&node);
    Backprop backprop(builder_, node, std::move(incoming));
    if (node.op->has_bodies()) {
      std::vector<bool> wanted;
      for (const Edge& input : node.inputs) wanted.push_back(LeadsToX(input));
      RETURN_IF_ERROR(node.WithNodeContext(DifferentiateCall(backprop, wanted, budget_)));
    } else {
      node.op->gradient(backprop);
    }
    RETURN_IF_ERROR(builder_.status());
    std::vector<Part> parts;
    for (const Gradient& gradient : backprop.results()) parts.push_back({gradient});
    if (backprop.window()) parts[0].windows = {*backprop.window()};
    return parts;
  }

  GraphBuilder& builder_;
  const GradientRequest& request_;
  GradientBudget& budget_;
  const absl::flat_hash_set<Edge> xs_;
  absl::flat_hash_set<const Node*> downstream_;         // These nodes depend on some x.
  absl::flat_hash_set<const Node*> reached_;            // Some gradient has reached these.
  absl::flat_hash_map<Edge, std::vector<Part>> parts_;  // Each consumer contributes one.
};

}  // namespace

bool IsDifferentiable(const Edge& edge) {
  return kRealOrComplexTypes.contains(GradientType(edge)) || edge.info().dtype == DType::kVariant;
}

bool StopsGradient(const Node& node) {
  return node.op != nullptr && node.op->stops_gradient && OverrideOf(node).empty();
}

std::vector<const Node*> DifferentiableAncestors(std::span<const Edge> ys,
                                                 const absl::flat_hash_set<Edge>& stops) {
  absl::flat_hash_set<const Node*> seen;
  std::vector<const Node*> nodes;
  const auto visit = [&](const Edge& edge) {
    if (MayCarryGradient(edge) && !stops.contains(edge) && seen.insert(edge.node).second)
      nodes.push_back(edge.node);
  };
  std::ranges::for_each(ys, visit);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows during the loop.
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!StopsGradient(*nodes[i])) std::ranges::for_each(nodes[i]->inputs, visit);
  }
  std::ranges::sort(nodes, {}, &Node::id);
  return nodes;
}

absl::StatusOr<std::vector<Gradient>> BuildGradients(GraphBuilder& builder,
                                                     const GradientRequest& request,
                                                     GradientBudget& budget) {
  for (size_t i = 0; i < request.ys.size(); ++i) {
    const Edge& y = request.ys[i];
    RETURN_IF_ERROR(y.node->import_error);
    const Expr weight = request.weights.empty() ? Expr() : request.weights[i];
    if (!(weight ? IsDifferentiable(y) : kRealOrComplexTypes.contains(y.info().dtype))) {
      return y.node->WithNodeContext(InvalidArgument(
          "is ", y.info().dtype, ", but only floating-point tensors have gradients"));
    }
    if (weight && weight.dtype() != GradientType(y))
      return y.node->WithNodeContext(
          InvalidArgument("is ", GradientType(y), ", but its gradient is ", weight.dtype()));
  }
  for (const Edge& x : request.xs) {
    if (!IsDifferentiable(x))
      return x.node->WithNodeContext(
          InvalidArgument("is not a floating-point tensor or variable, so it has no gradient"));
  }
  return ReversePass(builder, request, budget).Run();
}

absl::StatusOr<std::vector<Expr>> BuildGradients(GraphBuilder& builder, std::span<const Edge> ys,
                                                 std::span<const Edge> xs) {
  GradientBudget budget;
  ASSIGN_OR_RETURN(
      const std::vector<Gradient> gradients,
      BuildGradients(builder, {{ys.begin(), ys.end()}, {xs.begin(), xs.end()}}, budget));
  std::vector<Expr> dense;
  for (size_t i = 0; i < xs.size(); ++i) dense.push_back(Dense(gradients[i], builder.Wrap(xs[i])));
  RETURN_IF_ERROR(builder.status());
  return dense;
}

Expr GradientSeed(const Expr& y) { return Op("OnesLike", {Op("StopGradient", {y})}); }

std::vector<Edge> FindLosses(std::span<const Node* const> roots) {
  const auto is_seed = [](const Node* node) { return DifferentiatedBy(*node).node != nullptr; };
  std::vector<const Node*> seeds;
  std::ranges::copy_if(Upstream(roots, /*control_edges=*/true), std::back_inserter(seeds), is_seed);
  std::ranges::sort(seeds, {}, &Node::id);
  std::vector<const Node*> ys;
  for (const Node* seed : seeds) ys.push_back(seed->inputs[0].node);
  const NodeSet inner = Upstream(ys, /*control_edges=*/false);
  std::vector<Edge> losses;
  for (const Node* seed : seeds) {
    if (!inner.contains(seed)) losses.push_back(DifferentiatedBy(*seed));
  }
  return losses;
}

Expr Dense(const Gradient& gradient, const Expr& x) {
  if (!gradient.indices) return gradient.values;
  const Expr zero = x.builder->Scalar(DType::kInt32, 0);
  return Op("UnsortedSegmentSum",
            {gradient.values, gradient.indices, Op("GatherV2", {ValueShapeOf(x), zero, zero})});
}

}  // namespace tensorweir

#include "core/graph/subgraph.h"

#include <algorithm>

namespace tensorweir {

namespace {

void ForEachSource(const Node& node, bool control_edges,
                   absl::FunctionRef<void(const Node*)> visit) {
  for (const Edge& input : node.inputs) visit(input.node);
  if (control_edges) std::ranges::for_each(node.controls, visit);
}

NodeSet Closure(
    std::span<const Node* const> roots,
    absl::FunctionRef<void(const Node&, absl::FunctionRef<void(const Node*)>)> neighbours) {
  NodeSet seen(roots.begin(), roots.end());
  for (std::vector<const Node*> open(roots.begin(), roots.end()); !open.empty();) {
    const Node* node = open.back();
    open.pop_back();
    neighbours(*node, [&](const Node* next) {
      if (seen.insert(next).second) open.push_back(next);
    });
  }
  return seen;
}

}  // namespace

NodeSet Upstream(std::span<const Node* const> roots, bool control_edges) {
  return Closure(roots,
                 [&](const Node& node, auto visit) { ForEachSource(node, control_edges, visit); });
}

NodeSet Downstream(std::span<const Node* const> nodes, std::span<const Node* const> roots,
                   bool control_edges) {
  absl::flat_hash_map<const Node*, std::vector<const Node*>> consumers;
  for (const Node* node : nodes)
    ForEachSource(*node, control_edges,
                  [&](const Node* source) { consumers[source].push_back(node); });
  return Closure(
      roots, [&](const Node& node, auto visit) { std::ranges::for_each(consumers[&node], visit); });
}

std::vector<const Function*> CalledFunctions(const Graph& graph, std::vector<const Node*> nodes,
                                             bool with_gradients) {
  const Graph::Gradients gradients = with_gradients ? graph.gradients() : Graph::Gradients();
  std::vector<const Function*> called;
  absl::flat_hash_set<const Function*> seen;
  while (!nodes.empty()) {
    std::vector<std::string_view> names = nodes.back()->callees();
    nodes.pop_back();
    for (size_t i = 0; i < names.size(); ++i) {
      const Function* function = graph.FindFunction(names[i]);
      if (function == nullptr || !seen.insert(function).second) continue;
      std::ranges::copy(called.emplace_back(function)->body.nodes(), std::back_inserter(nodes));
      if (const auto found = gradients.find(names[i]); found != gradients.end())
        names.push_back(found->second);
    }
  }
  return called;
}

std::vector<std::pair<std::string, const Node*>> QualifiedNodes(const Graph& graph) {
  std::vector<std::pair<std::string, const Node*>> named;
  for (const Node* node : graph.nodes()) named.emplace_back(node->name, node);
  for (const Function* function : graph.functions()) {
    for (const Node* node : function->body.nodes())
      named.emplace_back(absl::StrCat(function->name, ":", node->name), node);
  }
  return named;
}

Subgraph FindSubgraph(std::span<const Edge> arguments, std::span<const Edge> results,
                      std::span<const Node* const> effects,
                      absl::FunctionRef<bool(const Node&)> inside) {
  Subgraph found;
  absl::flat_hash_set<Edge> given(arguments.begin(), arguments.end());
  NodeSet seen;
  NodeSet argument_nodes;
  for (const Edge& argument : arguments) argument_nodes.insert(argument.node);
  const auto read = [&](const Edge& edge) {
    if (given.contains(edge)) return;
    if (!inside(*edge.node)) {
      given.insert(found.captures.emplace_back(edge));
    } else if (seen.insert(edge.node).second) {
      found.nodes.push_back(edge.node);
    }
  };
  const auto await = [&](const Node* node) {
    if (!argument_nodes.contains(node) && seen.insert(node).second)
      (inside(*node) ? found.nodes : found.controls).push_back(node);
  };
  std::ranges::for_each(results, read);
  std::ranges::for_each(effects, await);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows during the loop.
  for (size_t i = 0; i < found.nodes.size(); ++i) {
    const Node& node = *found.nodes[i];
    std::ranges::for_each(node.inputs, read);
    std::ranges::for_each(node.controls, await);
  }
  std::ranges::sort(found.nodes, {}, &Node::id);
  return found;
}

Edge NodeCopier::Of(const Edge& original) const {
  const auto found = bound_.find(original);
  return found != bound_.end() ? found->second : Edge{Of(original.node), original.port};
}

const Node* NodeCopier::Of(const Node* original) const {
  const auto found = copies_.find(original);
  return found == copies_.end() ? nullptr : found->second;
}

absl::Status NodeCopier::Copy(std::span<const Node* const> nodes) {
  std::vector<std::pair<const Node*, int>> back_edges;
  for (const Node* node : nodes) {
    Node copy{.name = node->name,
              .op_name = node->op != nullptr ? node->op->name : node->op_name,
              .device = node->device};
    copy.source = node->source;
    copy.is_internal = node->is_internal;
    copy.extends = Of(node->extends);
    if (node->op == nullptr) copy.import_error = node->import_error;
    for (const Node* control : node->controls) {
      if (Of(control) != nullptr) copy.controls.push_back(Of(control));
    }
    for (const Edge& input : node->inputs) copy.inputs.push_back(Of(input));
    // As in an import, a Merge starts with an earlier input in the place of one that closes its
    // loop.
    for (int i = 0; i < std::ssize(copy.inputs); ++i) {
      if (copy.inputs[i].node != nullptr) continue;
      back_edges.emplace_back(node, i);
      copy.inputs[i] = Of(*std::ranges::min_element(
          node->inputs, {}, [](const Edge& edge) { return edge.node->id; }));
    }
    NamedAttrs attrs = node->named_attrs();
    if (rewrite_) RETURN_IF_ERROR(node->WithNodeContext(rewrite_(*node, copy, attrs, target_)));
    ASSIGN_OR_RETURN(copies_[node], target_.Add(std::move(copy), std::move(attrs)));
  }
  for (const auto& [merge, input] : back_edges)
    RETURN_IF_ERROR(target_.CloseLoop(*Of(merge), input, Of(merge->inputs[input])));
  return absl::OkStatus();
}

absl::StatusOr<const Function*> AddFunction(GraphEdit& edit, const FunctionParts& parts) {
  const auto function = std::make_shared<Function>();
  function->name = parts.name;
  GraphEdit body(function->body, Unsupported::kFailWhenRun, &edit);
  NodeCopier copier(body, parts.rewrite);
  absl::flat_hash_set<std::string_view> taken;
  for (const Node* node : parts.nodes) taken.insert(node->name);
  for (const Edge& argument : parts.arguments) {
    if (argument.node->op == nullptr) return argument.node->import_error;
    std::string name = body.UniqueName("argument");
    while (taken.contains(name)) name = body.UniqueName("argument");
    const DType dtype = parts.argument_types.empty()
                            ? argument.info().dtype
                            : parts.argument_types[function->arguments.size()];
    ASSIGN_OR_RETURN(const Node* node,
                     body.Add({.name = name, .op_name = "Placeholder"}, {{"dtype", dtype}}));
    copier.Bind(argument, function->arguments.emplace_back(node, 0));
    function->argument_types.push_back(dtype);
  }
  RETURN_IF_ERROR(copier.Copy(parts.nodes));
  function->result_names = parts.result_names;
  for (const Edge& result : parts.results) {
    if (result.node->op == nullptr) return result.node->import_error;
    if (parts.result_names.empty())
      function->result_names.push_back(absl::StrCat("result_", function->results.size()));
    function->results.push_back(copier.Of(result));
    function->result_types.push_back(function->results.back().info().dtype);
  }
  for (const Node* effect : parts.effects) {
    if (copier.Of(effect) != nullptr) function->effects.push_back(copier.Of(effect));
  }
  body.Commit();
  function->AddImplicitEffects();
  edit.AddFunction(function);
  return function.get();
}

std::vector<const Node*> WithCallees(const Graph& graph, std::vector<const Node*> nodes) {
  for (const Function* function : CalledFunctions(graph, nodes))
    std::ranges::copy(function->body.nodes(), std::back_inserter(nodes));
  return nodes;
}

}  // namespace tensorweir

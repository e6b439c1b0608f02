#include "core/adapters/rewrite.h"

#include <algorithm>

#include "core/adapters/branches.h"

namespace tensorweir::lora {
namespace {

// The product keeps its work under its name and this, and a function's copy has the other mark.
constexpr char kPlainProduct[] = "/lora/base";
constexpr char kWithFactors[] = "_with_lora";

// Returns the attributes' functions, in the order of Node::callees.
std::vector<FunctionRef*> FunctionsIn(NamedAttrs& attrs) {
  std::vector<FunctionRef*> functions;
  for (auto& [name, attr] : attrs) {
    if (auto* one = std::get_if<FunctionRef>(&attr)) functions.push_back(one);
    if (auto* list = std::get_if<std::vector<FunctionRef>>(&attr)) {
      for (FunctionRef& function : *list) functions.push_back(&function);
    }
  }
  return functions;
}

// Drops what follows from the inputs of a call, once those have changed.
void ForgetInputTypes(Node& copy, NamedAttrs& attrs) {
  std::erase_if(attrs, [](const auto& attr) {
    return attr.first == "Tin" || attr.first == "T" || attr.first == "output_shapes";
  });
  copy.source = nullptr;
}

void Become(Node& copy, NamedAttrs& attrs, std::string_view op, std::vector<Edge> inputs) {
  copy.op_name = op;
  copy.inputs = std::move(inputs);
  copy.source = nullptr;
  attrs.clear();
}

class Rewriter {
 public:
  explicit Rewriter(const Graph& graph) : graph_(graph) {}

  // Holds what is known within one graph or function.
  struct Scope {
    WeightViews views;
    Branches branches;
  };

  absl::Status Rewrite(Scope& scope, const Node& node, Node& copy, NamedAttrs& attrs,
                       GraphEdit& edit) {
    if (FollowViews(node, scope.views)) return absl::OkStatus();
    const std::optional<Product> product = FindProduct(node, scope.views);
    if (!product) return RewriteCall(scope, node, copy, attrs, edit);
    const auto found = scope.branches.find(product->view.weight);
    if (found == scope.branches.end()) return absl::OkStatus();
    const auto& [target, factors] = found->second;
    if (!AreSameAxes(product->view.stored,
                     {target->output_axes().begin(), target->output_axes().end()},
                     product->OutputAxes()))
      return absl::OkStatus();

    GraphBuilder builder(edit, node.name + "/lora");
    builder.AcceptShapeDefects();
    Node plain = copy;
    plain.name = node.name + kPlainProduct;
    plain.is_internal = true;
    const Edge y = builder.Add(std::move(plain), attrs).edge;
    const Edge x = copy.inputs[1 - product->operand];
    if (factors.size() == 1) {
      Become(copy, attrs, "AddLowRank", {y, x, factors[0]});
    } else {
      const Expr update = LowRankUpdate(node, *product, *target, builder.Wrap(x),
                                        builder.Wrap(factors[0]), builder.Wrap(factors[1]));
      Become(copy, attrs, "AddV2", {y, update.edge});
    }
    return builder.status();
  }

 private:
  absl::Status RewriteCall(const Scope& scope, const Node& node, Node& copy, NamedAttrs& attrs,
                           GraphEdit& edit) {
    const std::vector<Callee> callees = FindCallees(graph_, node, scope.views);
    if (callees.empty()) return absl::OkStatus();
    Branches passed;
    for (const auto& [argument, view] : callees[0].views) {
      if (const auto found = scope.branches.find(view.weight); found != scope.branches.end())
        passed.insert(*found);
    }
    if (passed.empty()) return absl::OkStatus();
    const std::vector<FunctionRef*> functions = FunctionsIn(attrs);
    for (size_t i = 0; i < callees.size(); ++i) {
      ASSIGN_OR_RETURN(functions[i]->name, Specialize(callees[i], passed, edit));
    }
    for (const auto& [weight, branch] : passed)
      std::ranges::copy(branch.factors, std::back_inserter(copy.inputs));
    ForgetInputTypes(copy, attrs);
    copy.extends = nullptr;
    return absl::OkStatus();
  }

  // Returns the name of a copy of the function that takes the factors of `passed` last.
  absl::StatusOr<std::string> Specialize(const Callee& callee, const Branches& passed,
                                         GraphEdit& edit) {
    if (const auto found = copies_.find(callee.key); found != copies_.end()) return found->second;
    const Function& function = *callee.function;
    RETURN_IF_ERROR(budget_.Enter(function));
    const std::vector<const Node*> body = function.body.nodes();
    FunctionParts parts{edit.UniqueFunctionName(function.name + kWithFactors),
                        function.arguments,
                        {body.begin() + std::ssize(function.arguments), body.end()},
                        function.results,
                        function.effects,
                        function.result_names};
    for (const auto& [weight, branch] : passed) {
      for (const Edge& factor : branch.factors) {
        parts.arguments.push_back(factor);
        if (!callee.is_loop_body) continue;
        parts.results.push_back(factor);
        parts.result_names.push_back(absl::StrCat("lora_factor_", parts.results.size()));
      }
    }
    Scope scope{callee.views};
    parts.rewrite = [&](const Node& node, Node& copy, NamedAttrs& attrs, GraphEdit& inner) {
      if (scope.branches.empty()) {
        // The copy's first nodes are its arguments.
        const std::vector<const Node*> arguments = inner.added();
        auto next = arguments.begin() + std::ssize(function.arguments);
        for (auto& [weight, branch] : scope.branches = passed) {
          for (Edge& factor : branch.factors) factor = {*next++, 0};
        }
      }
      return Rewrite(scope, node, copy, attrs, inner);
    };
    RETURN_IF_ERROR(AddFunction(edit, parts).status());
    budget_.Leave();
    return copies_[callee.key] = parts.name;
  }

  const Graph& graph_;
  CallBudget budget_;
  std::map<std::string, std::string> copies_;
};

// Has a call take the functions that its own are copies of, if they all are.
void RestoreCall(const Graph& graph, const Node& node, int ports_in_use, Node& copy,
                 NamedAttrs& attrs) {
  std::vector<const Function*> plain;
  size_t factors = 0;
  for (const std::string_view name : node.callees()) {
    const size_t mark = name.rfind(kWithFactors);
    const Function* own = graph.FindFunction(name);
    const Function* original = graph.FindFunction(name.substr(0, mark));
    // The gradient's copies have further results, and stay as they are.
    if (mark == std::string_view::npos || own == nullptr || original == nullptr ||
        name.find_first_not_of("_0123456789", mark + strlen(kWithFactors)) != name.npos ||
        own->arguments.size() <= original->arguments.size())
      return;
    factors = own->arguments.size() - original->arguments.size();
    plain.push_back(original);
  }
  const bool is_loop = node.op->FindAttr("body") >= 0;
  if (factors == 0 || factors > node.inputs.size() ||
      (is_loop && ports_in_use + factors > node.inputs.size()))
    return;
  const std::vector<FunctionRef*> functions = FunctionsIn(attrs);
  for (size_t i = 0; i < plain.size(); ++i) functions[i]->name = plain[i]->name;
  copy.inputs.resize(copy.inputs.size() - factors);
  ForgetInputTypes(copy, attrs);
}

// Copies what SetShape has said of the nodes, and the other names that they have.
void CopyNotes(const Graph& graph, std::span<const Node* const> nodes, const NodeCopier& copier,
               GraphEdit& edit) {
  for (const Node* node : nodes) {
    const Node* copy = copier.Of(node);
    if (node->refinement.outputs == nullptr) continue;
    for (int port = 0; port < std::ssize(node->outputs) && port < std::ssize(copy->outputs); ++port)
      edit.Refine({copy, port}, Edge{node, port}.info());
  }
  for (const auto& [alias, node] : graph.aliases()) {
    if (const Node* copy = copier.Of(node)) edit.AddAlias(alias, *copy);
  }
}

}  // namespace

absl::Status CopyWithBranches(const Graph& graph, std::span<const Node* const> nodes,
                              const NamedTensors& values, const Branches& branches,
                              GraphEdit& edit) {
  edit.ShareFunctions(graph);
  Rewriter rewriter(graph);
  Rewriter::Scope scope{ViewsOfHandles(nodes, values), branches};
  NodeCopier copier(edit, std::bind_front(&Rewriter::Rewrite, &rewriter, std::ref(scope)));
  RETURN_IF_ERROR(copier.Copy(nodes));
  CopyNotes(graph, nodes, copier, edit);
  return absl::OkStatus();
}

absl::Status CopyWithoutBranches(const Graph& graph, std::span<const Node* const> nodes,
                                 GraphEdit& edit) {
  edit.ShareFunctions(graph);
  absl::flat_hash_map<const Node*, int> ports_in_use;
  for (const Node* node : nodes) {
    for (const Edge& input : node->inputs)
      ports_in_use[input.node] = std::max(ports_in_use[input.node], input.port + 1);
  }
  const auto restore = [&](const Node& node, Node& copy, NamedAttrs& attrs, GraphEdit&) {
    copy.extends = nullptr;
    if (node.op_name == "AddV2" && node.inputs.size() == 2 &&
        node.inputs[0].node->name == node.name + kPlainProduct) {
      Become(copy, attrs, "Identity", {copy.inputs[0]});
    } else if (node.op != nullptr && node.op->has_bodies()) {
      RestoreCall(graph, node, ports_in_use[&node], copy, attrs);
    }
    return absl::OkStatus();
  };
  return NodeCopier(edit, restore).Copy(nodes);
}

}  // namespace tensorweir::lora

// Conditionals and loops whose bodies are ordinary nodes, marked by their names. Each becomes an If
// or a While, so a client needs neither functions nor types.

#include "core/graph/subgraph.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using Edges = std::vector<Edge>;
using Exprs = std::vector<Expr>;

// Builds the functions of one If or While. They all take the same arguments: those given, and then
// everything that any of them reads from outside.
class Bodies {
 public:
  Bodies(GraphBuilder& builder, Edges arguments)
      : builder_(builder), arguments_(std::move(arguments)), given_(arguments_.size()) {}

  void Add(const std::string& scope, Edges results) {
    // A variable is passed in, wherever it was declared, so that gradients reach it.
    const auto inside = [&](const Node& node) {
      return node.name.starts_with(scope) &&
             (node.op == nullptr || (!node.op->names_variable && !node.op->checks_feeds));
    };
    const Subgraph body = FindSubgraph(arguments_, results, {}, inside);
    arguments_.insert(arguments_.end(), body.captures.begin(), body.captures.end());
    controls_.insert(controls_.end(), body.controls.begin(), body.controls.end());
    parts_.push_back({.nodes = body.nodes, .results = std::move(results)});
  }

  // With `returns_captures`, it passes what it captured on to the next iteration.
  FunctionRef Finish(int number, std::string_view name, bool returns_captures = false) {
    FunctionParts parts = parts_[number];
    parts.name = builder_.edit().UniqueFunctionName(name);
    parts.arguments = arguments_;
    if (returns_captures)
      parts.results.insert(parts.results.end(), arguments_.begin() + given_, arguments_.end());
    const absl::StatusOr<const Function*> function = AddFunction(builder_.edit(), parts);
    builder_.Fail(function.status());
    is_stateful_ |= function.ok() && !(*function)->effects.empty();
    return {parts.name};
  }

  // Adds the If or While, and returns its first `count` results.
  Exprs Call(const std::string& op, Exprs inputs, NamedAttrs attrs, size_t count) {
    for (const Edge& capture : std::span(arguments_).subspan(given_))
      inputs.push_back(builder_.Wrap(capture));
    const std::vector<const Node*> own = builder_.RunAfter({});
    controls_.insert(controls_.end(), own.begin(), own.end());
    builder_.RunAfter(controls_);
    const Expr call = builder_.Op((is_stateful_ ? "" : "Stateless") + op, inputs, std::move(attrs));
    builder_.RunAfter({});
    Exprs results;
    for (size_t i = 0; i < count; ++i) results.push_back(call.output(static_cast<int>(i)));
    return results;
  }

 private:
  GraphBuilder& builder_;
  Edges arguments_;
  const size_t given_;
  std::vector<const Node*> controls_;
  std::vector<FunctionParts> parts_;
  bool is_stateful_ = false;
};

// Returns one of the two lists, of the same length, that come after the first input.
Edges Half(const Node& node, int half) {
  const auto count = std::ssize(node.inputs) / 2;
  return {node.inputs.begin() + 1 + half * count, node.inputs.begin() + 1 + (half + 1) * count};
}

Exprs ExpandCond(GraphBuilder& builder, const Node& node, const Exprs& inputs) {
  Bodies bodies(builder, {});
  bodies.Add(node.name + "/then/", Half(node, 0));
  bodies.Add(node.name + "/else/", Half(node, 1));
  const auto& types = node.attr<std::vector<DType>>("T");
  return bodies.Call("If", {inputs[0]},
                     {{"then_branch", bodies.Finish(0, "then")},
                      {"else_branch", bodies.Finish(1, "else")},
                      {"Tout", types}},
                     types.size());
}

Exprs ExpandLoop(GraphBuilder& builder, const Node& node, const Exprs&) {
  const Edges variables = Half(node, 0);
  Exprs initial_values;
  for (const Edge& variable : variables) {
    if (variable.node->op_name != "LoopVariable" || variable.node->op == nullptr) {
      builder.Fail(
          InvalidArgument("its variable ", Quote(variable.node->name), " must be a LoopVariable"));
      return {};
    }
    initial_values.push_back(builder.Wrap(variable.node->inputs[0]));
  }
  Bodies bodies(builder, variables);
  bodies.Add(node.name + "/", {node.inputs[0]});
  bodies.Add(node.name + "/", Half(node, 1));
  return bodies.Call("While", initial_values,
                     {{"cond", bodies.Finish(0, "condition")},
                      {"body", bodies.Finish(1, "body", /*returns_captures=*/true)}},
                     variables.size());
}

void Declare(OpRegistry& ops) {
  ops.Add("Cond(predicate: bool, then_values: T, else_values: T) -> (output: T)")
      .Summary("One of two lists of values, computing only that one.")
      .TypeList("T", kAllTypes)
      .Expands(ExpandCond);
  ops.Add("Loop(condition: bool, variables: T, next_values: T) -> (output: T)")
      .Summary("The variables' values once the condition fails.")
      .TypeList("T", kAllTypes)
      .Expands(ExpandLoop);
  ops.Add("LoopVariable(first_value: T) -> (output: T)")
      .Summary("A value that a Loop carries from one iteration to the next.")
      .Type("T", kAllTypes)
      .Shape([](ShapeContext& c) {
        c.output(0).held = c.input(0).held;
        return absl::OkStatus();
      })
      .Lower([](Lowering&) {
        return InvalidArgument(
            "has a value only inside its Loop, whose nodes are all named 'LOOP/...'");
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

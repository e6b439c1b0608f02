// Conditionals and loops whose bodies are ordinary nodes, marked by their names. Each becomes an If
// or a While, so a client needs neither functions nor types.

#include "core/ops/control/body_functions.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using Edges = std::vector<Edge>;
using Exprs = std::vector<Expr>;

// A variable is passed in, wherever it was declared, so that gradients reach it.
auto InScope(std::string scope) {
  return [scope = std::move(scope)](const Node& node) {
    return node.name.starts_with(scope) &&
           (node.op == nullptr || (!node.op->names_variable && !node.op->checks_feeds));
  };
}

// Returns one of the two lists, of the same length, that come after the first input.
Edges Half(const Node& node, int half) {
  const auto count = std::ssize(node.inputs) / 2;
  return {node.inputs.begin() + 1 + half * count, node.inputs.begin() + 1 + (half + 1) * count};
}

Exprs ExpandCond(GraphBuilder& builder, const Node& node, const Exprs& inputs) {
  BodyFunctions bodies(builder, {});
  bodies.Add(Half(node, 0), InScope(node.name + "/then/"));
  bodies.Add(Half(node, 1), InScope(node.name + "/else/"));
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
  BodyFunctions bodies(builder, variables);
  bodies.Add({node.inputs[0]}, InScope(node.name + "/"));
  bodies.Add(Half(node, 1), InScope(node.name + "/"));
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

// Turns nodes that were built in a graph into the functions of an If or a While.
#pragma once

#include <string>
#include <vector>

#include "core/graph/builder.h"
#include "core/graph/subgraph.h"

namespace tensorweir {

// Builds the functions of one If or While. They all take the same arguments: those given, and then
// everything that any of them reads from outside.
class BodyFunctions {
 public:
  BodyFunctions(GraphBuilder& builder, std::vector<Edge> arguments)
      : builder_(builder), arguments_(std::move(arguments)), given_(arguments_.size()) {}

  // Starts the next function, which computes `results` with the nodes that are `inside`.
  void Add(std::vector<Edge> results, absl::FunctionRef<bool(const Node&)> inside);

  // Puts a function in the library, once all have been added. With `returns_captures`, it passes
  // what it captured on to the next iteration.
  FunctionRef Finish(int number, std::string_view name, bool returns_captures = false);

  // Adds the If or While, whose last inputs are the captures, and returns its first `count`
  // results. `shapes` is empty, or says what is known of each of those.
  std::vector<Expr> Call(const std::string& op, std::vector<Expr> inputs, NamedAttrs attrs,
                         size_t count, std::vector<PartialShape> shapes = {});

 private:
  GraphBuilder& builder_;
  std::vector<Edge> arguments_;
  const size_t given_;
  std::vector<const Node*> controls_;
  std::vector<FunctionParts> parts_;
  size_t result_count_ = 0;  // No finished function has more results.
  bool is_stateful_ = false;
};

}  // namespace tensorweir

#pragma once

#include "core/autodiff/gradients.h"
#include "core/graph/subgraph.h"

namespace tensorweir {

using Mask = std::vector<bool>;

// A graph of its own, in which functions for the library of an edit are put together.
class FunctionBuilder {
 public:
  explicit FunctionBuilder(GraphEdit& library)
      : edit_(graph_, Unsupported::kFailWhenRun, &library), builder_(edit_, "draft") {}

  GraphBuilder& builder() { return builder_; }
  // Appends to `arguments`.
  Expr AddArgument(DType dtype);
  // Makes the draft a copy of `function`, with arguments of the same kind as `inputs`.
  absl::Status Copy(const Function& function, std::span<const Edge> inputs, GradientBudget& effort);

  // Of a copy: which of its results depend on the marked arguments in a differentiable way, and the
  // other way round.
  Mask ResultsOf(const Mask& marked_arguments) const;
  Mask ArgumentsOf(const Mask& marked_results) const;

  // The reverse pass of a copy, as a function. That takes a gradient for each marked result and
  // then the values of `tape`, and returns a gradient for each marked argument.
  struct Backward {
    const Function* function;
    std::vector<Expr> tape;
  };
  absl::StatusOr<Backward> Differentiate(const Mask& marked_arguments, const Mask& marked_results,
                                         GradientBudget& effort);

  // Adds the draft as a function, without the nodes of a reverse pass.
  absl::StatusOr<FunctionRef> Finish(std::string_view name);

  std::vector<Edge> arguments;
  std::vector<Edge> results;

 private:
  Graph graph_;
  GraphEdit edit_;
  GraphBuilder builder_;
  std::vector<const Node*> effects_;
  NodeSet backward_;
};

}  // namespace tensorweir

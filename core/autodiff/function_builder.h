// Builds the forward and backward functions that the gradient of a call, conditional or loop needs.
#pragma once

#include "core/autodiff/gradients.h"
#include "core/graph/subgraph.h"

namespace tensorweir {

using Mask = std::vector<bool>;

// Puts functions together in a scratch graph, and adds them to the library of an edit.
class FunctionBuilder {
 public:
  explicit FunctionBuilder(GraphEdit& library)
      : edit_(graph_, Unsupported::kFailWhenRun, &library), builder_(edit_, "draft") {}

  GraphBuilder& builder() { return builder_; }
  // Adds a placeholder, and appends it to `arguments`.
  Expr AddArgument(DType dtype);
  // Makes the function being built a copy of `function`, with arguments of the same kind as
  // `inputs`.
  absl::Status Copy(const Function& function, std::span<const Edge> inputs, GradientBudget& budget);

  // Returns which results depend on the marked arguments in a differentiable way. Call Copy first.
  Mask ResultsOf(const Mask& marked_arguments) const;
  // Returns the arguments on which the marked results depend in a differentiable way.
  Mask ArgumentsOf(const Mask& marked_results) const;

  // Holds the reverse pass of a copied function. `function` takes a gradient for each marked result
  // and then the values of `tape`, and returns a gradient for each marked argument.
  struct Backward {
    const Function* function;
    std::vector<Expr> tape;
  };
  absl::StatusOr<Backward> Differentiate(const Mask& marked_arguments, const Mask& marked_results,
                                         GradientBudget& budget);

  // Adds the function to the library, without the nodes of a reverse pass.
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

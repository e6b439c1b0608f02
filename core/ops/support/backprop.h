#pragma once

#include <vector>

#include "core/graph/builder.h"

namespace tensorweir {

// What an op's gradient rule sees and sets. A rule sets every gradient that it knows how to; the
// nodes of those that nobody wants are dropped.
class Backprop {
 public:
  Backprop(GraphBuilder& builder, const Node& node, std::vector<Expr> incoming)
      : builder_(builder),
        node_(node),
        incoming_(std::move(incoming)),
        results_(node.inputs.size()) {}

  GraphBuilder& builder() { return builder_; }
  const Node& node() const { return node_; }
  template <typename T>
  const T& attr(std::string_view name) const {
    return node_.attr<T>(name);
  }
  int num_inputs() const { return static_cast<int>(node_.inputs.size()); }

  Expr input(int i = 0) const { return builder_.Wrap(node_.inputs[i]); }
  Expr output(int i = 0) const { return builder_.Wrap({&node_, i}); }
  // The gradient with respect to an output. Only a node with several outputs can lack one.
  bool has_grad(int i) const { return static_cast<bool>(incoming_[i]); }
  Expr grad(int i = 0) const { return has_grad(i) ? incoming_[i] : Op("ZerosLike", {output(i)}); }

  void Set(int input, Expr gradient) { results_[input] = gradient; }
  // For a gradient that has the shape to which the input was broadcast.
  void SetUnbroadcast(int input, const Expr& gradient) {
    const Expr shape = ShapeOf(this->input(input));
    const Expr axes = Op("BroadcastGradientArgs", {shape, ShapeOf(gradient)});
    Set(input, Op("Reshape", {Op("Sum", {gradient, axes}), shape}));
  }
  const std::vector<Expr>& results() const { return results_; }

 private:
  GraphBuilder& builder_;
  const Node& node_;
  std::vector<Expr> incoming_;
  std::vector<Expr> results_;
};

}  // namespace tensorweir

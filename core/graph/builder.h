// Builds nodes from C++, for gradients and optimizers: `dy * (1 - y * y)` adds three.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/graph/graph.h"

namespace tensorweir {

class GraphBuilder;

// An edge that expressions can be built on. A default one stands for no value.
struct Expr {
  GraphBuilder* builder = nullptr;
  Edge edge;

  explicit operator bool() const { return edge.node != nullptr; }
  DType dtype() const { return edge.node == nullptr ? DType::kInvalid : edge.info().dtype; }
  PartialShape shape() const { return edge.node == nullptr ? PartialShape() : edge.info().shape; }
  // Another output of the same node.
  Expr output(int port) const { return {builder, {edge.node, port}}; }
};

// The first failure is kept in status(), and makes all later calls do nothing, so that callers
// need check only once.
class GraphBuilder {
 public:
  // New nodes are named "scope/Op", made unique.
  GraphBuilder(GraphEdit& edit, std::string_view scope)
      : edit_(edit), scope_(edit.UniqueName(scope)) {}

  // Returns the node's first output, or just the node if it has none.
  Expr Op(std::string_view op, const std::vector<Expr>& inputs, NamedAttrs attrs = {});
  // A NoOp called "scope/NAME" that runs all of `members`.
  const Node* Group(std::string_view name, const std::vector<Expr>& members);
  // A handle to a new variable.
  Expr Variable(DType dtype, const Dims& shape);
  Expr Constant(Tensor value);
  Expr Scalar(DType dtype, double value) { return Constant(Tensor::Scalar(dtype, value)); }
  Expr Ints(const Dims& values) { return Constant(Tensor::Vector(DType::kInt32, values)); }
  Expr Wrap(Edge edge) { return {this, edge}; }

  // What the next nodes are named after, within the scope, and the device that they ask for.
  void WorkFor(const Node* node) { subject_ = node; }

  void Fail(const absl::Status& status) { status_.Update(status); }
  const absl::Status& status() const { return status_; }

 private:
  Node NewNode(std::string_view op, std::string_view name);
  Expr Add(Node node, NamedAttrs attrs);

  GraphEdit& edit_;
  const std::string scope_;
  const Node* subject_ = nullptr;
  absl::Status status_;
};

// The builder of the first input adds the node.
inline Expr Op(std::string_view op, const std::vector<Expr>& inputs, NamedAttrs attrs = {}) {
  return inputs[0].builder->Op(op, inputs, std::move(attrs));
}

inline Expr ScalarLike(const Expr& x, double value) { return x.builder->Scalar(x.dtype(), value); }
inline Expr ShapeOf(const Expr& x) { return Op("Shape", {x}); }

inline Expr operator-(const Expr& x) { return Op("Neg", {x}); }
inline Expr operator+(const Expr& x, const Expr& y) { return Op("AddV2", {x, y}); }
inline Expr operator-(const Expr& x, const Expr& y) { return Op("Sub", {x, y}); }
inline Expr operator*(const Expr& x, const Expr& y) { return Op("Mul", {x, y}); }
inline Expr operator/(const Expr& x, const Expr& y) { return Op("RealDiv", {x, y}); }
inline Expr operator+(double x, const Expr& y) { return ScalarLike(y, x) + y; }
inline Expr operator-(double x, const Expr& y) { return ScalarLike(y, x) - y; }
inline Expr operator*(double x, const Expr& y) { return ScalarLike(y, x) * y; }
inline Expr operator/(double x, const Expr& y) { return ScalarLike(y, x) / y; }

}  // namespace tensorweir

// Builds nodes from C++, for gradients and optimizers: `dy * (1 - y * y)` adds three.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/graph/graph.h"

namespace tensorweir {

class GraphBuilder;

// An Expr is an edge that expressions can be built on. A default one stands for no value.
struct Expr {
  GraphBuilder* builder = nullptr;
  Edge edge;

  explicit operator bool() const { return edge.node != nullptr; }
  DType dtype() const { return edge.node == nullptr ? DType::kInvalid : edge.info().dtype; }
  PartialShape shape() const { return edge.node == nullptr ? PartialShape() : edge.info().shape; }
  // Returns another output of the same node.
  Expr output(int port) const { return {builder, {edge.node, port}}; }
};

// Adds nodes to a GraphEdit. The first failure is kept in status(), and makes all later calls do
// nothing, so that callers need check only once.
class GraphBuilder {
 public:
  // New nodes are named "scope/Op", made unique.
  GraphBuilder(GraphEdit& edit, std::string_view scope)
      : edit_(edit), scope_(edit.UniqueName(scope)) {}
  // Builds the nodes that a composite node expands to. They get its device and its control inputs.
  GraphBuilder(GraphEdit& edit, const Node& composite)
      : edit_(edit),
        scope_(composite.name + kParts),
        device_(composite.device),
        controls_(composite.controls) {}

  GraphEdit& edit() { return edit_; }

  // Adds a node. Returns its first output, or just the node if it has none.
  Expr Op(std::string_view op, const std::vector<Expr>& inputs, NamedAttrs attrs = {});
  // Adds a node as Op does, under exactly this name.
  Expr NamedOp(std::string name, std::string_view op, const std::vector<Expr>& inputs,
               NamedAttrs attrs = {});
  // Adds a node that the caller has put together.
  Expr Add(Node node, NamedAttrs attrs);
  // Adds a NoOp called "scope/NAME" that runs all of `members`.
  const Node* Group(std::string_view name, const std::vector<Expr>& members);
  // Adds a handle to a new variable.
  Expr Variable(DType dtype, const Dims& shape, std::string_view name = "state",
                std::string_view op = "VarHandleOp");
  Expr Constant(Tensor value);
  Expr Scalar(DType dtype, double value) { return Constant(Tensor::Scalar(dtype, value)); }
  Expr Ints(const Dims& values) { return Constant(Tensor::Vector(DType::kInt32, values)); }
  Expr Wrap(Edge edge) { return {this, edge}; }

  // Names the next nodes after `node`, within the scope, and makes them request its device. Null
  // ends that.
  void WorkFor(const Node* node) { subject_ = node; }
  // Sets the control inputs of the next nodes, and returns those that were set.
  std::vector<const Node*> RunAfter(std::vector<const Node*> controls) {
    return std::exchange(controls_, std::move(controls));
  }

  // Makes nodes whose shapes are wrong fail only the runs that need them, as a client's do.
  void AcceptShapeDefects() { accepts_defects_ = true; }

  // Names the next nodes "scope/Op", and makes them count as a client's own, as those of an
  // imported model do.
  void BuildForClient(std::string scope) {
    scope_ = std::move(scope);
    is_internal_ = false;
  }

  void Fail(const absl::Status& status) { status_.Update(status); }
  const absl::Status& status() const { return status_; }

 private:
  static constexpr char kParts[] = "/_parts";

  Node NewNode(std::string_view op, std::string_view name);

  GraphEdit& edit_;
  std::string scope_;
  const std::string device_;
  std::vector<const Node*> controls_;
  const Node* subject_ = nullptr;
  bool accepts_defects_ = false;
  bool is_internal_ = true;
  absl::Status status_;
};

// Adds what a node of a composite op stands for, and returns the node that takes its name.
absl::StatusOr<const Node*> ExpandComposite(GraphEdit& edit, const Node& composite);

// Adds a node with the builder of the first input.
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

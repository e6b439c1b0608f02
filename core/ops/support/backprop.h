#pragma once

#include <vector>

#include "core/graph/builder.h"

namespace tensorweir {

// The gradient of a tensor, of the value of a variable, or of a list.
struct Gradient {
  Expr values;
  // If set, `values` has a row for each of these. Repeated rows add up, and absent ones are zeros.
  Expr indices = {};

  explicit operator bool() const { return static_cast<bool>(values); }
};

// The shape of x, or of its variable if it is a handle.
inline Expr ValueShapeOf(const Expr& x) {
  return Op(x.dtype() == DType::kResource ? "VariableShape" : "Shape", {x});
}

// The type that a gradient of `edge` has.
inline DType GradientType(const Edge& edge) {
  return edge.info().held != nullptr ? edge.info().held->dtype : edge.info().dtype;
}

inline Expr ZeroGradient(const Expr& x) {
  return x.dtype() == DType::kResource
             ? Op("Fill", {ValueShapeOf(x), x.builder->Scalar(GradientType(x.edge), 0)})
             : Op("ZerosLike", {x});
}

// Sums `x` over the axes along which `like` was broadcast to its shape.
inline Expr Unbroadcast(const Expr& x, const Expr& like) {
  const Expr shape = ShapeOf(like);
  return Op("Reshape", {Op("Sum", {x, Op("BroadcastGradientArgs", {shape, ShapeOf(x)})}), shape});
}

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
  // The node's attributes other than types, for a node of a related op.
  NamedAttrs options() const {
    NamedAttrs attrs;
    for (size_t i = 0; i < node_.attrs.size(); ++i) {
      if (!std::holds_alternative<DType>(node_.attrs[i]))
        attrs.emplace_back(node_.op->attrs[i].name, node_.attrs[i]);
    }
    return attrs;
  }
  Expr Int(int64_t value) const {
    return builder_.Scalar(DType::kInt32, static_cast<double>(value));
  }
  Expr Ints(const Dims& values) const { return builder_.Ints(values); }

  // The gradient with respect to an output. Only a node with several outputs can lack one.
  bool has_grad(int i) const { return static_cast<bool>(incoming_[i]); }
  Expr grad(int i = 0) const { return has_grad(i) ? incoming_[i] : ZeroGradient(output(i)); }

  void Set(int input, Expr gradient, Expr indices = {}) { results_[input] = {gradient, indices}; }
  // For a gradient that has the shape to which the input was broadcast.
  void SetUnbroadcast(int input, const Expr& gradient) {
    Set(input, Unbroadcast(gradient, this->input(input)));
  }

  const std::vector<Gradient>& results() const { return results_; }

 private:
  GraphBuilder& builder_;
  const Node& node_;
  std::vector<Expr> incoming_;
  std::vector<Gradient> results_;
};

// Shorthands for gradient rules. Shapes and axes are int32.
inline Expr Cast(const Expr& x, DType dtype) {
  return x.dtype() == dtype ? x : Op("Cast", {x}, {{"DstT", dtype}});
}
inline Expr AsInts(const Expr& x) { return Cast(x, DType::kInt32); }
inline Expr ZerosLike(const Expr& x) { return Op("ZerosLike", {x}); }
inline Expr Reshape(const Expr& x, const Expr& shape) { return Op("Reshape", {x, shape}); }
inline Expr Flatten(const Expr& x) { return Reshape(x, x.builder->Ints({-1})); }
inline Expr Select(const Expr& condition, const Expr& yes, const Expr& no) {
  return Op("SelectV2", {condition, yes, no});
}
inline Expr ZeroUnless(const Expr& condition, const Expr& x) {
  return Select(condition, x, ScalarLike(x, 0));
}
inline Expr ZeroIf(const Expr& condition, const Expr& x) {
  return Select(condition, ScalarLike(x, 0), x);
}
inline Expr IsPositive(const Expr& x) { return Op("Greater", {x, ScalarLike(x, 0)}); }
inline Expr IsZero(const Expr& x) { return Op("Equal", {x, ScalarLike(x, 0)}); }
inline Expr KeptSum(const Expr& x, const Expr& axes) {
  return Op("Sum", {x, axes}, {{"keep_dims", true}});
}
// [begin, end)
inline Expr Range(const Expr& begin, const Expr& end) {
  return Op("Range", {begin, end, ScalarLike(end, 1)});
}
// Vectors and scalars, one after another.
inline Expr Join(std::vector<Expr> parts) {
  for (Expr& part : parts) part = Flatten(part);
  parts.push_back(ScalarLike(AsInts(parts[0]), 0));
  return Op("ConcatV2", parts);
}
// Of a vector. A negative position counts from the end.
inline Expr Head(const Expr& x, const Expr& end) {
  return Op("StridedSlice", {x, x.builder->Ints({0}), Flatten(end), x.builder->Ints({1})});
}
inline Expr Tail(const Expr& x, const Expr& begin) {
  return Op("StridedSlice", {x, Flatten(begin), x.builder->Ints({0}), x.builder->Ints({1})},
            {{"end_mask", int64_t{1}}});
}
inline Expr PositiveAxis(const Expr& axis, const Expr& x) {
  return Op("FloorMod", {AsInts(axis), Op("Rank", {x})});
}
inline Expr SizeAlong(const Expr& x, const Expr& axis) {
  return Op("GatherV2", {ShapeOf(x), PositiveAxis(axis, x), x.builder->Scalar(DType::kInt32, 0)});
}
inline Expr TransposeMatrices(const Expr& x) {
  return Op("Einsum", {x}, {{"equation", "...ij->...ji"}});
}

}  // namespace tensorweir

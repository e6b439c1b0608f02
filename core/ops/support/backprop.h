// The interface of an op's gradient rule, and the shorthands that such rules are written in.
#pragma once

#include <optional>
#include <vector>

#include "core/graph/builder.h"

namespace tensorweir {

// Holds the gradient of a tensor, of the value of a variable, or of a list.
struct Gradient {
  Expr values;
  // If set, the gradient is sparse: `values` has a row for each of these. Repeated rows add up, and
  // absent ones are zeros.
  Expr indices = {};

  explicit operator bool() const { return static_cast<bool>(values); }
};

// Describes a gradient that is zero outside the window which a slice took, so that the reverse pass
// can add up many of them without making each at the full size.
struct WindowGradient {
  // This node sliced its first input, whose type is its attribute `T`.
  const Node* slice;
  // This is the gradient of the slice's result.
  Expr values;
  // The slice takes the whole of each axis from this one on, and would do so at any size of those
  // axes. The number may be greater than the rank.
  int cut_axes;
};

// Returns the shape of x, or of its variable if it is a handle.
inline Expr ValueShapeOf(const Expr& x) {
  return Op(x.dtype() == DType::kResource ? "VariableShape" : "Shape", {x});
}

// Returns the type that a gradient of `edge` has.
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

// Holds what an op's gradient rule sees and sets. A rule sets every gradient that it knows how to;
// the nodes of those that nobody wants are dropped.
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
  // Returns the node's attributes other than types, for a node of a related op.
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

  // has_grad says whether an output has a gradient, which only a node with several outputs can
  // lack. grad returns that gradient, or else zeros.
  bool has_grad(int i) const { return static_cast<bool>(incoming_[i]); }
  Expr grad(int i = 0) const { return has_grad(i) ? incoming_[i] : ZeroGradient(output(i)); }

  void Set(int input, Expr gradient, Expr indices = {}) { results_[input] = {gradient, indices}; }
  // Sets an input's gradient from one that has the shape to which the input was broadcast.
  void SetUnbroadcast(int input, const Expr& gradient) {
    Set(input, Unbroadcast(gradient, this->input(input)));
  }
  // Declares that the node is a slice, so that the gradient which was set for its first input is
  // grad() padded with zeros. See WindowGradient.
  void SetWindow(int cut_axes) { window_ = WindowGradient{&node_, grad(), cut_axes}; }

  const std::vector<Gradient>& results() const { return results_; }
  const std::optional<WindowGradient>& window() const { return window_; }

 private:
  GraphBuilder& builder_;
  const Node& node_;
  std::vector<Expr> incoming_;
  std::vector<Gradient> results_;
  std::optional<WindowGradient> window_;
};

// The rest are shorthands for gradient rules. Shapes and axes are int32.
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
// Returns the integers in [begin, end).
inline Expr Range(const Expr& begin, const Expr& end) {
  return Op("Range", {begin, end, ScalarLike(end, 1)});
}
// Concatenates vectors and scalars into one vector.
inline Expr Join(std::vector<Expr> parts) {
  for (Expr& part : parts) part = Flatten(part);
  parts.push_back(ScalarLike(AsInts(parts[0]), 0));
  return Op("ConcatV2", parts);
}
// These return a vector's elements before `end`, or from `begin` on. A negative position counts
// from the end.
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

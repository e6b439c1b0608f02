// The rules that translate each of tensor_stream's ops into TensorFlow's.
#pragma once

#include <functional>

#include "core/formats/tensor_stream/graph_file.h"
#include "core/graph/builder.h"

namespace tensorweir {

using Exprs = std::vector<Expr>;

// Gives a rule one of tensor_stream's nodes, and adds the nodes that it translates to. After a
// failure, the methods do nothing.
class TensorStreamCall {
 public:
  // `name` is one that a GraphDef may have.
  TensorStreamCall(GraphEdit& edit, const TensorStreamNode& node, std::string name,
                   std::vector<const Node*> inputs);

  const TensorStreamNode& node() const { return node_; }
  const Tree& attr(std::string_view name) const { return node_.attrs[name]; }
  double number(std::string_view name, double fallback) const {
    return attr(name).number().value_or(fallback);
  }
  int64_t integer(std::string_view name, int64_t fallback) const {
    return attr(name).integer().value_or(fallback);
  }
  DType type(std::string_view name, DType fallback) const;
  Dims integers(std::string_view name);

  GraphBuilder& builder() { return builder_; }
  void Fail(const auto&... cause) { builder_.Fail(InvalidArgument(cause...)); }

  int size() const { return static_cast<int>(inputs_.size()); }
  const std::vector<const Node*>& input_nodes() const { return inputs_; }
  Expr in(int i);
  // Returns the inputs from `begin` up to `end`, cast to one type, since tensor_stream mixes types
  // freely.
  Exprs Alike(int begin = 0, int end = INT32_MAX);
  Expr Floats(int i);
  Expr Ints(int i) { return As(DType::kInt32, in(i)); }
  Expr As(DType dtype, const Expr& x);
  // Returns the value of an input that is a constant integer.
  std::optional<int64_t> Known(int i);

  // Adds the node that takes the translated node's name.
  Expr Result(std::string_view op, const Exprs& inputs, NamedAttrs attrs = {},
              std::vector<const Node*> controls = {});
  Expr Result(const Expr& x) { return Result("Identity", {x}); }

  // An initializer that is given no shape finds its variable's here, if that is known.
  Expr variable_shape;
  // For an op with several results, this is one more than the highest that an `index` picks.
  int64_t results_picked = 0;

 private:
  const TensorStreamNode& node_;
  const std::string name_;
  const std::vector<const Node*> inputs_;
  GraphBuilder builder_;
};

using TensorStreamRule = std::function<Expr(TensorStreamCall&)>;

// Returns the rule of an op that needs to know nothing but its inputs, or null for any other.
const TensorStreamRule* FindTensorStreamRule(std::string_view op);
// Returns whether `index` picks one of the op's results, rather than a row.
bool HasSeveralResults(std::string_view op);
// Computes the position of the first true predicate, or the number of predicates if none is true.
Expr FirstTrue(TensorStreamCall& c, const Expr& predicates);

}  // namespace tensorweir

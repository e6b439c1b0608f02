// Translating the nodes of an ONNX graph one by one, through their rules or their functions.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "core/formats/onnx/definitions.h"
#include "core/formats/onnx/support/loop_history.h"
#include "core/formats/onnx/tensors.h"

namespace tensorweir::onnx_import {

// A Scope holds the names of one graph, or of one call of a function.
struct Scope {
  // A graph that is an attribute reads the names of the scope in which it was written.
  struct Attribute {
    const onnx::AttributeProto* proto;
    const Scope* scope;
  };
  using Attributes = absl::flat_hash_map<std::string_view, Attribute>;

  // Returns INVALID_ARGUMENT if neither this scope nor one around it has the value.
  absl::StatusOr<Expr> Find(std::string_view name) const;

  const Opsets* opsets;
  const Attributes* arguments = nullptr;  // These are the attributes of the call that it is in.
  const Scope* outer = nullptr;
  std::string prefix;  // The names of its nodes start with this.
  int depth = 0;
  size_t site = 0;  // This is a hash of the nodes whose calls and graphs lead to the scope.
  absl::flat_hash_map<std::string_view, Expr> values;
};

class Translator {
 public:
  Translator(GraphBuilder& builder, const Definitions& definitions, TensorReader& reader)
      : builder_(builder), definitions_(definitions), reader_(reader) {}

  // Tells the translator that `read` is the value of a variable that starts as `value`.
  void AddVariable(const Expr& read, Tensor value) {
    initial_values_[read.edge] = std::move(value);
  }
  // Returns whether a rule has used the variable as something that is not trained.
  bool IsFrozen(const Expr& read) const { return frozen_.contains(read.edge); }
  // Returns whether a rule has used a constant with the variable's first value in its place.
  bool IsSetting(const Expr& read) const { return settings_.contains(read.edge); }
  // Adds a constant for an initializer of this type.
  Expr AddConstant(Tensor value, int onnx_type);

  // Adds the nodes, and gives their outputs their names in the scope.
  absl::Status Translate(const NodeProtos& nodes, Scope& scope);

 private:
  class Call;

  absl::Status Translate(const onnx::NodeProto& node, Scope& scope);
  absl::StatusOr<Exprs> Inline(const onnx::GraphProto& graph, Scope scope, const Exprs& arguments);

  GraphBuilder& builder_;
  const Definitions& definitions_;
  TensorReader& reader_;
  int64_t translated_ = 0;
  absl::flat_hash_map<Edge, Tensor> initial_values_;
  absl::flat_hash_set<Edge> frozen_;
  absl::flat_hash_set<Edge> settings_;
  absl::flat_hash_set<Edge> narrow_;  // These constants were 2-bit or 4-bit integers in the file.
  absl::flat_hash_map<Edge, ValueType> variants_;
  absl::node_hash_map<size_t, LoopHistory> loop_histories_;  // The key is the site of a node.
};

}  // namespace tensorweir::onnx_import

#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.h"
#include "core/graph/op_def.h"

namespace tensorweir {

namespace v1 {
class NodeDef;
}

// What is known of an edge's value before it is computed.
struct TensorInfo {
  DType dtype = DType::kInvalid;
  PartialShape shape;
  Tensor constant;                         // Its value, if that is known.
  std::shared_ptr<const TensorInfo> held;  // For a handle: what the variable holds, if known.
};

// Later knowledge of a node's outputs, which any thread may read while it is being set. A copy of
// the node starts without.
struct Refinement {
  Refinement() = default;
  Refinement(const Refinement&) {}
  Refinement& operator=(const Refinement&) = delete;
  std::atomic<const std::vector<TensorInfo>*> outputs = nullptr;
};

struct Node;

// One output of a node.
struct Edge {
  const Node* node = nullptr;
  int port = 0;

  // Knows nothing if the node is not supported.
  const TensorInfo& info() const;
  // "node:0"
  std::string name() const;

  bool operator==(const Edge&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Edge& edge) {
    return H::combine(std::move(hash), edge.node, edge.port);
  }
};

// A node never changes once it is in a graph, but for its refinement, and lives as long as the
// graph.
struct Node {
  // The name and T must be those that the op declares.
  template <typename T>
  const T& attr(std::string_view attr_name) const {
    return std::get<T>(attrs[op->FindAttr(attr_name)]);
  }
  // The declaration that covers input or output number `index`.
  const ArgDef& input_arg(int index) const { return FindArg(op->inputs, index); }
  const ArgDef& output_arg(int index) const { return FindArg(op->outputs, index); }
  // All of them, as GraphEdit::Add takes them.
  NamedAttrs named_attrs() const;
  // The functions that its attributes name.
  std::vector<std::string_view> callees() const;
  // How many tensors `arg` stands for.
  int64_t CountOf(const ArgDef& arg) const;

  // `status`, naming this node.
  absl::Status WithNodeContext(const absl::Status& status) const {
    return tensorweir::WithNodeContext(status, name, op_name);
  }

  int id = 0;  // Greater than the ids of its inputs, but for those that close a loop.
  std::string name;
  std::string op_name;
  std::string device;
  std::vector<Edge> inputs;
  std::vector<DType> input_types;  // What the op needs, even of an unsupported source.
  std::vector<const Node*> controls;
  // Null if the node is not supported; `attrs` and `outputs` are then empty, and `defect` says why.
  const OpDef* op = nullptr;
  std::vector<Attr> attrs;  // In the order of op->attrs.
  std::vector<TensorInfo> outputs;
  // Why the node is unsupported or why its shapes are wrong. Only the former is final: a run may
  // feed other shapes.
  absl::Status import_error;
  // What the client sent, if a client did.
  std::shared_ptr<const v1::NodeDef> source;
  // An earlier call, conditional or loop whose outputs are the first of this one's. A gradient adds
  // such a node to get at values inside, and a run that needs both runs only this one.
  const Node* extends = nullptr;
  // Whether the server made it, as a part of a gradient, an optimizer or a composite node.
  bool is_internal = false;
  mutable Refinement refinement;

 private:
  const ArgDef& FindArg(const std::vector<ArgDef>& args, int64_t index) const;
};

}  // namespace tensorweir

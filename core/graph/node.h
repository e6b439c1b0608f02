// The nodes and edges of a graph, and what is known of each edge's value before a run.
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

// Holds what is known of an edge's value before it is computed.
struct TensorInfo {
  DType dtype = DType::kInvalid;
  PartialShape shape;
  Tensor constant;  // This is the value, if that is known.
  // For a handle, this describes what the variable holds, if that is known.
  std::shared_ptr<const TensorInfo> held;
};

// Holds later knowledge of a node's outputs, which any thread may read while it is being set. A
// copy of the node starts without it.
struct Refinement {
  Refinement() = default;
  Refinement(const Refinement&) {}
  Refinement& operator=(const Refinement&) = delete;
  std::atomic<const std::vector<TensorInfo>*> outputs = nullptr;
};

struct Node;

// An Edge is one output of a node.
struct Edge {
  const Node* node = nullptr;
  int port = 0;

  // Returns what is known of the value, which is nothing if the node is not supported.
  const TensorInfo& info() const;
  // Returns a name such as "node:0".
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
  // Returns an attribute's value. The name and T must be those that the op declares.
  template <typename T>
  const T& attr(std::string_view attr_name) const {
    return std::get<T>(attrs[op->FindAttr(attr_name)]);
  }
  // These return the declaration that covers input or output number `index`.
  const ArgDef& input_arg(int index) const { return FindArg(op->inputs, index); }
  const ArgDef& output_arg(int index) const { return FindArg(op->outputs, index); }
  // Returns all the attributes, as GraphEdit::Add takes them.
  NamedAttrs named_attrs() const;
  // Returns the functions that its attributes name.
  std::vector<std::string_view> callees() const;
  // Returns how many tensors `arg` stands for.
  int64_t CountOf(const ArgDef& arg) const;

  // Returns `status` with this node's name and op in its message.
  absl::Status WithNodeContext(const absl::Status& status) const {
    return tensorweir::WithNodeContext(status, name, op_name);
  }

  int id = 0;  // It is greater than the ids of its inputs, but for those that close a loop.
  std::string name;
  std::string op_name;
  std::string device;
  std::vector<Edge> inputs;
  std::vector<DType> input_types;  // The op needs these, even of an unsupported source.
  std::vector<const Node*> controls;
  // This is null if the node is not supported. `attrs` and `outputs` are then empty, and
  // `import_error` says why.
  const OpDef* op = nullptr;
  std::vector<Attr> attrs;  // They are in the order of op->attrs.
  std::vector<TensorInfo> outputs;
  // This says why the node is unsupported or why its shapes are wrong. Only the former is final: a
  // run may feed other shapes.
  absl::Status import_error;
  // This is what a client sent, if one did.
  std::shared_ptr<const v1::NodeDef> source;
  // If set, this is an earlier call, conditional or loop whose outputs are the first of this one's.
  // A gradient adds such a node to get at values inside, and a run that needs both runs only this
  // one.
  const Node* extends = nullptr;
  // This says whether the server made the node, as a part of a gradient, an optimizer or a
  // composite node.
  bool is_internal = false;
  mutable Refinement refinement;

 private:
  const ArgDef& FindArg(const std::vector<ArgDef>& args, int64_t index) const;
};

}  // namespace tensorweir

// Converts nodes to and from NodeDefs, in a graph or in a function's body.
#pragma once

#include "absl/functional/function_ref.h"
#include "core/graph/graph.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

// This attribute stores Node::extends. TensorFlow ignores it, and runs both nodes.
inline constexpr char kExtendsAttr[] = "_extends";

// Adds the nodes, which may come in any order, to `edit`.
absl::Status ImportNodes(google::protobuf::RepeatedPtrField<v1::NodeDef> defs, GraphEdit& edit);

// Finds the tensor called "node", "node:1" or, as function bodies spell it, "node:output_name:1".
absl::StatusOr<Edge> ResolveTensor(std::string_view name, const GraphEdit& edit);

// Writes the node to `def`. `spell` names each data input.
absl::Status ExportNode(const Node& node, absl::FunctionRef<std::string(const Edge&)> spell,
                        v1::NodeDef& def);
absl::Status ExportNode(const Node& node, v1::NodeDef& def);

}  // namespace tensorweir

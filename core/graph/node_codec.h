// Turns NodeDefs into nodes, in a graph or in a function's body.
#pragma once

#include "core/graph/graph.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

// Adds the nodes, which may come in any order, to `edit`. They may call the functions of `library`.
absl::Status ImportNodes(google::protobuf::RepeatedPtrField<v1::NodeDef> defs,
                         const GraphEdit& library, GraphEdit& edit);

// Takes "node", "node:1" or, as function bodies spell it, "node:output_name:1".
absl::StatusOr<Edge> ResolveTensor(std::string_view name, const GraphEdit& library,
                                   const GraphEdit& edit);

}  // namespace tensorweir

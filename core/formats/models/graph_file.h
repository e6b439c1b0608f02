// Graphs as the contents of files.
#pragma once

#include "core/graph/graph.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

enum class GraphEncoding : uint8_t { kBinary, kText, kJson };

// RESOURCE_EXHAUSTED if the result is more than protobuf reads back.
absl::StatusOr<std::string> Serialize(const google::protobuf::Message& message,
                                      GraphEncoding encoding);

// ExportGraph, without the functions that no node calls.
absl::Status ExportUsedGraph(const Graph& graph, v1::GraphDef& def);

}  // namespace tensorweir

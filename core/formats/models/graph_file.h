// Serializes graphs for writing to files.
#pragma once

#include "core/graph/graph.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

enum class GraphEncoding : uint8_t { kBinary, kText, kJson };

// Returns RESOURCE_EXHAUSTED if the result is more than protobuf reads back.
absl::StatusOr<std::string> Serialize(const google::protobuf::Message& message,
                                      GraphEncoding encoding);

// Exports as ExportGraph does, but without the functions that no node calls.
absl::Status ExportUsedGraph(const Graph& graph, v1::GraphDef& def);

}  // namespace tensorweir

#include "core/formats/models/graph_file.h"

#include "base/files/files.h"
#include "core/graph/codec/graph_codec.h"
#include "core/graph/subgraph.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/json_util.h"

namespace tensorweir {

absl::StatusOr<std::string> Serialize(const google::protobuf::Message& message,
                                      GraphEncoding encoding) {
  const auto too_large = [](size_t bytes) {
    return ResourceExhausted("the graph takes ", bytes, " bytes, and a file of it may have ",
                             Files::kMaxWholeFile, "; a SavedModel keeps its variables apart");
  };
  if (message.ByteSizeLong() > Files::kMaxWholeFile) return too_large(message.ByteSizeLong());
  std::string bytes;
  if (encoding == GraphEncoding::kBinary) bytes = message.SerializeAsString();
  if (encoding == GraphEncoding::kText)
    std::ignore = google::protobuf::TextFormat::PrintToString(message, &bytes);
  if (encoding == GraphEncoding::kJson)
    RETURN_IF_ERROR(
        google::protobuf::util::MessageToJsonString(message, &bytes, {.add_whitespace = true}));
  if (bytes.size() > Files::kMaxWholeFile) return too_large(bytes.size());
  return bytes;
}

absl::Status ExportUsedGraph(const Graph& graph, v1::GraphDef& def) {
  RETURN_IF_ERROR(ExportGraph(graph, def));
  std::vector<const Node*> nodes = graph.nodes();
  absl::flat_hash_set<std::string_view> used;
  for (const Function* function : CalledFunctions(graph, nodes)) {
    used.insert(function->name);
    if (!function->import_error.ok()) return absl::OkStatus();
    std::ranges::copy(function->body.nodes(), std::back_inserter(nodes));
  }
  // Nobody knows what a node calls if its op is unknown.
  if (!std::ranges::all_of(nodes, &Node::op)) return absl::OkStatus();
  google::protobuf::erase_if(
      *def.mutable_library()->mutable_function(),
      [&](const v1::FunctionDef& function) { return !used.contains(function.signature().name()); });
  google::protobuf::erase_if(
      *def.mutable_library()->mutable_gradient(),
      [&](const v1::GradientDef& gradient) { return !used.contains(gradient.function_name()); });
  return absl::OkStatus();
}

}  // namespace tensorweir

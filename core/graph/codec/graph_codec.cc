#include "core/graph/codec/graph_codec.h"

#include "core/graph/codec/function_codec.h"
#include "core/graph/codec/node_codec.h"

namespace tensorweir {
namespace {

// Until version 22, a shape with no dimensions stood for any shape.
void UpgradeLegacyShapes(v1::GraphDef& def) {
  constexpr int kLastLegacyVersion = 21;
  if (def.versions().producer() <= 0 || def.versions().producer() > kLastLegacyVersion) return;
  for (v1::NodeDef& node : *def.mutable_node()) {
    const auto shape = node.mutable_attr()->find("shape");
    if (node.op() != "Placeholder" || shape == node.mutable_attr()->end()) continue;
    if (shape->second.shape().dim().empty()) shape->second.mutable_shape()->set_unknown_rank(true);
  }
}

// Renames what the new nodes define and read, as `options` say.
absl::Status Relocate(v1::GraphDef& def, const ImportOptions& options, const GraphEdit& edit) {
  const std::string prefix = options.prefix.empty() ? "" : options.prefix + "/";
  std::map<std::pair<std::string_view, int>, std::string_view> mapped;
  absl::flat_hash_set<std::string> names;
  for (const v1::NodeDef& node : def.node()) names.insert(node.name());
  for (const auto& [from, to] : options.input_map) {
    const TensorName source = ParseTensorName(from);
    if (!names.contains(source.node))
      return InvalidArgument("`input_map` has ", Quote(from), ", which is not in the new graph");
    RETURN_IF_ERROR(WithContext(ResolveTensor(to, edit).status(), "`input_map`"));
    mapped[{source.node, source.port}] = to;
  }
  for (v1::NodeDef& node : *def.mutable_node()) {
    node.set_name(prefix + node.name());
    for (std::string& input : *node.mutable_input()) {
      const TensorName source = ParseTensorName(input);
      const auto found = mapped.find({source.node, source.port});
      input = found != mapped.end() ? std::string(found->second)
                                    : input.insert(input.starts_with('^') ? 1 : 0, prefix);
    }
    for (const char* key : {"shared_name", "frame_name", kExtendsAttr}) {
      const auto found = node.mutable_attr()->find(key);
      if (found == node.mutable_attr()->end()) continue;
      const std::string name = found->second.has_text() ? found->second.text() : found->second.s();
      if (!name.empty()) found->second.set_s(prefix + name);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ImportGraph(v1::GraphDef def, Unsupported unsupported, Graph& graph,
                         const ImportOptions& options) {
  UpgradeLegacyShapes(def);
  GraphEdit edit(graph, unsupported);
  int64_t nodes = def.node_size();
  for (const v1::FunctionDef& function : def.library().function()) {
    if (edit.FindFunction(function.signature().name()) == nullptr)
      nodes += function.node_def_size() + function.signature().input_arg_size();
  }
  RETURN_IF_ERROR(edit.CheckRoom(nodes));
  if (!options.prefix.empty() || !options.input_map.empty())
    RETURN_IF_ERROR(Relocate(def, options, edit));
  RETURN_IF_ERROR(ImportFunctions(*def.mutable_library(), unsupported, edit));
  RETURN_IF_ERROR(ImportNodes(std::move(*def.mutable_node()), edit));
  for (const auto& [collection, name] : options.memberships) {
    const Node* node = edit.Find(absl::StrCat(options.prefix, options.prefix.empty() ? "" : "/",
                                              ParseTensorName(name).node));
    if (node == nullptr)
      return InvalidArgument("collection ", Quote(collection), " lists ", Quote(name),
                             ", which is not in the graph");
    constexpr int64_t kEntryBytes = 64;
    RETURN_IF_ERROR(edit.Hold(std::ssize(collection) + kEntryBytes));
    edit.AddToCollection(collection, *node);
  }
  edit.Commit();
  return absl::OkStatus();
}

absl::Status ExportGraph(const Graph& graph, v1::GraphDef& def) {
  // TensorFlow reads some attributes differently in graphs that claim an old version or none.
  constexpr int kTensorFlowGraphVersion = 2129;
  def.mutable_versions()->set_producer(kTensorFlowGraphVersion);
  // The nodes are listed first, since a function is there before any node that calls it.
  const std::vector<const Node*> nodes = graph.nodes();
  for (const Function* function : graph.functions())
    RETURN_IF_ERROR(ExportFunction(*function, *def.mutable_library()->add_function()));
  for (const auto& [function, gradient] : graph.gradients()) {
    v1::GradientDef& entry = *def.mutable_library()->add_gradient();
    entry.set_function_name(function);
    entry.set_gradient_func(gradient);
  }
  for (const Node* node : nodes) RETURN_IF_ERROR(ExportNode(*node, *def.add_node()));
  return absl::OkStatus();
}

}  // namespace tensorweir

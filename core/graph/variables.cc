#include "core/graph/variables.h"

namespace tensorweir {

std::string_view DeclaredName(const Node& handle) {
  const auto& shared = handle.attr<std::string>("shared_name");
  return handle.name == shared + "/handle" || handle.name == LegalName(shared) + "/handle"
             ? shared
             : handle.name;
}

const TensorInfo& DeclaredValue(const Node& handle) {
  const TensorInfo& info = Edge{&handle, 0}.info();
  return info.held != nullptr ? *info.held : info;
}

const Node* HandleOf(Edge edge) {
  while (edge.node->op != nullptr &&
         (edge.node->op->passes_references || edge.node->op_name == "ReadVariableOp"))
    edge = edge.node->inputs[0];
  return edge.node->op != nullptr && edge.node->op->names_variable ? edge.node : nullptr;
}

absl::StatusOr<const Node*> FindHandle(const Graph& graph, std::string_view name) {
  ASSIGN_OR_RETURN(const Edge edge, graph.FindTensor(name));
  const Node* handle = HandleOf(edge);
  // In tensor_stream's graphs, a variable may share its name with an unrelated node.
  if (const auto part = graph.TryTensor(absl::StrCat(name, "/handle")); !handle && part)
    handle = HandleOf(*part);
  if (handle == nullptr) return edge.node->WithNodeContext(InvalidArgument("is not a variable"));
  RETURN_IF_ERROR(handle->import_error);
  return handle;
}

std::vector<const Node*> AllHandles(const Graph& graph) {
  std::vector<const Node*> handles = graph.nodes();
  std::erase_if(handles, [](const Node* node) {
    return node->op == nullptr || !node->op->names_variable || !node->import_error.ok();
  });
  return handles;
}

const std::string& StoredName(const Node& handle) {
  const auto& shared = handle.attr<std::string>("shared_name");
  return shared.empty() ? handle.name : shared;
}

const Node* FindInitializer(const Graph& graph, const Node& handle) {
  for (const char* suffix : {"/Assign", "/init"}) {
    const Node* node = graph.TryNode(absl::StrCat(DeclaredName(handle), suffix));
    if (node != nullptr && node->op_name.starts_with("Assign") && !node->inputs.empty() &&
        HandleOf(node->inputs[0]) == &handle)
      return node;
  }
  return nullptr;
}

absl::flat_hash_set<const Node*> HandlesIn(const Graph& graph, std::string_view collection) {
  Graph::Collections collections = graph.collections();
  absl::flat_hash_set<const Node*> handles;
  for (const Node* node : collections[std::string(collection)]) handles.insert(HandleOf({node, 0}));
  handles.erase(nullptr);
  return handles;
}

absl::flat_hash_set<const Node*> FrozenHandles(const Graph& graph) {
  absl::flat_hash_set<const Node*> frozen = HandlesIn(graph, kAllVariables);
  frozen.merge(HandlesIn(graph, kOptimizerVariables));
  for (const Node* handle : HandlesIn(graph, kTrainableVariables)) frozen.erase(handle);
  return frozen;
}

}  // namespace tensorweir

#include "core/graph/graph_codec.h"

#include "absl/strings/strip.h"
#include "core/graph/attr_codec.h"
#include "core/graph/op_registry.h"

namespace tensorweir {
namespace {

absl::Status Blame(const v1::NodeDef& def, const absl::Status& status) {
  return BlameNode(status, def.name(), def.op());
}

std::string_view SourceName(std::string_view input) {
  return absl::ConsumePrefix(&input, "^") ? input : ParseTensorName(input).node;
}

// The positions of the nodes, with inputs first and otherwise in the order given.
absl::StatusOr<std::vector<int>> SortNodes(const v1::GraphDef& def) {
  absl::flat_hash_map<std::string_view, int> positions;
  positions.reserve(def.node_size());
  for (int i = 0; i < def.node_size(); ++i) positions.emplace(def.node(i).name(), i);

  enum Mark : uint8_t { kNew, kOnPath, kDone };
  struct Visit {
    int node;
    int next_input = 0;
  };
  std::vector<Mark> marks(def.node_size(), kNew);
  std::vector<Visit> path;
  std::vector<int> order;
  for (int root = 0; root < def.node_size(); ++root) {
    if (marks[root] == kNew) path.push_back({root});
    while (!path.empty()) {
      Visit& visit = path.back();
      const v1::NodeDef& node = def.node(visit.node);
      marks[visit.node] = kOnPath;
      if (visit.next_input == node.input_size()) {
        marks[visit.node] = kDone;
        order.push_back(visit.node);
        path.pop_back();
        continue;
      }
      const auto source = positions.find(SourceName(node.input(visit.next_input++)));
      if (source == positions.end() || marks[source->second] == kDone) continue;
      if (marks[source->second] == kOnPath) {
        return Blame(node, InvalidArgument("is on a cycle: its input ", Quote(source->first),
                                           " depends on it"));
      }
      path.push_back({source->second});
    }
  }
  return order;
}

absl::Status ResolveInputs(const GraphEdit& edit, Node& node) {
  for (const std::string& input : node.source->input()) {
    const Node* source = edit.Find(SourceName(input));
    if (source == nullptr)
      return InvalidArgument("its input ", Quote(input), " is not in the graph");
    if (input.starts_with('^')) {
      node.controls.push_back(source);
      continue;
    }
    const absl::StatusOr<Edge> edge = OutputOf(*source, ParseTensorName(input).port);
    if (!edge.ok())
      return InvalidArgument("its input ", Quote(input), ": ", edge.status().message());
    node.inputs.push_back(*edge);
  }
  return absl::OkStatus();
}

absl::Status DecodeAttrs(const Node& node, NamedAttrs& attrs) {
  const OpDef* op = OpRegistry::Global().Find(node.op_name);
  if (op == nullptr) return absl::OkStatus();
  for (const AttrDef& def : op->attrs) {
    const auto found = node.source->attr().find(def.name);
    if (found == node.source->attr().end()) continue;
    absl::StatusOr<Attr> attr = DecodeAttr(found->second, def, node.source);
    if (!attr.ok()) return WithContext(attr.status(), absl::StrCat("attribute '", def.name, "'"));
    attrs.emplace_back(def.name, *std::move(attr));
  }
  return absl::OkStatus();
}

absl::StatusOr<const Node*> ImportNode(v1::NodeDef def, GraphEdit& edit) {
  Node node;
  node.name = def.name();
  node.op_name = def.op();
  node.device = def.device();
  node.source = std::make_shared<const v1::NodeDef>(std::move(def));
  RETURN_IF_ERROR(node.Blame(ResolveInputs(edit, node)));
  NamedAttrs attrs;
  node.defect = DecodeAttrs(node, attrs);
  return edit.Add(std::move(node), std::move(attrs));
}

absl::Status ExportNode(const Node& node, v1::NodeDef& def) {
  if (node.source != nullptr) def = *node.source;
  def.set_name(node.name);
  def.set_op(node.op_name);
  def.set_device(node.device);
  def.clear_input();
  for (const Edge& input : node.inputs)
    def.add_input(input.port == 0 ? input.node->name : input.name());
  for (const Node* control : node.controls) def.add_input("^" + control->name);
  for (size_t i = 0; i < node.attrs.size(); ++i) {
    v1::AttrValue& attr = (*def.mutable_attr())[node.op->attrs[i].name];
    if (attr.has_tensor()) continue;  // The client's spelling may be far shorter than ours.
    attr.Clear();
    RETURN_IF_ERROR(EncodeAttr(node.attrs[i], attr));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ImportGraph(v1::GraphDef def, Unsupported unsupported, Graph& graph) {
  ASSIGN_OR_RETURN(const std::vector<int> order, SortNodes(def));
  GraphEdit edit(graph);
  for (int position : order) {
    ASSIGN_OR_RETURN(const Node* node, ImportNode(std::move(*def.mutable_node(position)), edit));
    if (node->op == nullptr && unsupported == Unsupported::kRefuse) return node->defect;
  }
  edit.Commit();
  return absl::OkStatus();
}

absl::Status ExportGraph(const Graph& graph, v1::GraphDef& def) {
  // TensorFlow reads some attributes differently in graphs that claim an old version or none.
  constexpr int kTensorFlowGraphVersion = 2129;
  def.mutable_versions()->set_producer(kTensorFlowGraphVersion);
  for (const Node* node : graph.nodes()) RETURN_IF_ERROR(ExportNode(*node, *def.add_node()));
  return absl::OkStatus();
}

}  // namespace tensorweir

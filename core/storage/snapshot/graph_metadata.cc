#include "core/storage/snapshot/graph_metadata.h"

#include "core/tensor/codec/proto_codec.h"

namespace tensorweir {

state::GraphNotes TakeGraphMetadata(const Graph& graph, const GraphEdit& edit) {
  state::GraphNotes metadata;
  for (const auto& [name, members] : graph.collections()) {
    state::GraphNotes::Collection& collection = *metadata.add_collections();
    collection.set_name(name);
    for (const Node* node : members) collection.add_nodes(node->name);
  }
  for (const auto& [alias, node] : graph.aliases())
    (*metadata.mutable_aliases())[alias] = node->name;
  const Graph::Counters& counters = edit.counters();
  metadata.set_seed(counters.seed);
  metadata.set_seeded_nodes(counters.seeded_nodes);
  metadata.mutable_suffixes()->insert(counters.suffixes.begin(), counters.suffixes.end());

  // An import infers shapes without the refinements, so it knows less of all that follows one.
  absl::flat_hash_set<const Node*> refined;
  const auto is_refined = [&](const Edge& input) { return refined.contains(input.node); };
  for (const Node* node : graph.nodes()) {
    if (node->is_internal) metadata.add_internal_nodes(node->id);
    if (node->refinement.outputs == nullptr && std::ranges::none_of(node->inputs, is_refined))
      continue;
    refined.insert(node);
    for (Edge edge{node, 0}; edge.port < std::ssize(node->outputs); ++edge.port) {
      state::GraphNotes::Shape& shape = *metadata.add_shapes();
      shape.set_tensor(edge.name());
      EncodeShape(edge.info().shape, *shape.mutable_shape());
    }
  }
  return metadata;
}

// Nodes and functions are only ever added, but a function's gradient can be replaced.
std::string FingerprintOf(const Graph& graph) {
  std::string fingerprint = absl::StrCat(graph.size(), " ", graph.functions().size());
  for (const auto& [function, gradient] : graph.gradients())
    absl::StrAppend(&fingerprint, " ", function, " ", gradient);
  return fingerprint;
}

absl::Status ApplyGraphMetadata(const state::GraphNotes& metadata, Graph& graph) {
  GraphEdit edit(graph);
  edit.SetCounters({metadata.seed(),
                    metadata.seeded_nodes(),
                    {metadata.suffixes().begin(), metadata.suffixes().end()}});
  for (const state::GraphNotes::Collection& collection : metadata.collections()) {
    for (const std::string& name : collection.nodes()) {
      ASSIGN_OR_RETURN(const Node* node, graph.FindNode(name));
      edit.AddToCollection(collection.name(), *node);
    }
  }
  for (const auto& [alias, name] : metadata.aliases()) {
    ASSIGN_OR_RETURN(const Node* node, graph.FindNode(name));
    edit.AddAlias(alias, *node);
  }
  const std::vector<const Node*> nodes = graph.nodes();
  for (const int64_t id : metadata.internal_nodes()) {
    if (id < 0 || id >= std::ssize(nodes)) return NotFound("the graph has no node number ", id);
    edit.MarkInternal(*nodes[id]);
  }
  for (const state::GraphNotes::Shape& listed : metadata.shapes()) {
    ASSIGN_OR_RETURN(const Edge edge, graph.FindTensor(listed.tensor()));
    ASSIGN_OR_RETURN(const PartialShape shape, DecodeShape(listed.shape()));
    TensorInfo info = edge.info();
    const absl::StatusOr<PartialShape> merged = MergeShapes(info.shape, shape);
    // They disagree only where a refinement gave a later node an import error.
    if (edge.node->op == nullptr || !merged.ok() || *merged == info.shape) continue;
    info.shape = *merged;
    edit.Refine(edge, std::move(info));
  }
  edit.Commit();
  return absl::OkStatus();
}

}  // namespace tensorweir

#include "core/adapters/base.h"

#include "core/formats/models/extract.h"
#include "core/formats/models/huggingface_model.h"
#include "core/graph/subgraph.h"
#include "core/graph/variables.h"
#include "core/storage/checkpoints.h"

namespace tensorweir::lora {
namespace {

using Nodes = std::vector<const Node*>;

// Returns the nodes of a graph that no signature describes, less its training and its initializers.
Nodes ClientsNodes(const Graph& graph) {
  Nodes nodes = graph.nodes();
  Nodes writers;
  std::ranges::copy_if(nodes, std::back_inserter(writers), [](const Node* node) {
    return node->op != nullptr && node->op->effect == Effect::kWrites;
  });
  const NodeSet later = Downstream(nodes, writers, /*control_edges=*/true);
  std::erase_if(nodes, [&](const Node* node) { return node->is_internal || later.contains(node); });
  return nodes;
}

absl::StatusOr<Nodes> FindRoots(const Graph& graph, const Model& model,
                                std::span<const std::string_view> outputs) {
  if (outputs.empty() && model.signatures.empty()) return ClientsNodes(graph);
  Nodes roots;
  for (const std::string_view name : outputs) {
    ASSIGN_OR_RETURN(roots.emplace_back(), graph.FindTarget(name));
  }
  for (const auto& [name, signature] : model.signatures) {
    for (const auto* side : {&signature.inputs(), &signature.outputs()}) {
      for (const auto& [key, info] : *side) {
        for (const std::string& tensor : TensorsOf(info)) {
          // A Hugging Face model has a second network, with dropout.
          for (const char* scope : {"", "training/"}) {
            if (const Node* node = graph.TryTarget(scope + tensor)) roots.push_back(node);
          }
        }
      }
    }
  }
  // An export in the model's own format needs all its weights, also those that nothing reads.
  const std::set<std::string_view> listed(model.weight_names.begin(), model.weight_names.end());
  const auto loaded = HandlesIn(graph, kLoadedVariables);
  for (const Node* handle : AllHandles(graph)) {
    if (listed.contains(StoredName(*handle)) || (!model.onnx.empty() && loaded.contains(handle)))
      roots.push_back(handle);
  }
  return roots;
}

absl::StatusOr<Base> Finish(Base base) {
  BaseWeights& weights = base.weights;
  ASSIGN_OR_RETURN(weights.survey, SurveyWeights(base.graph(), base.nodes, weights.values));
  weights.head = base.model.format == kHuggingFaceFormat ? base.model.head_variables
                                                         : weights.survey.last_layer;
  for (const Node* handle : FrozenHandles(base.graph()))
    std::erase(weights.head, StoredName(*handle));
  // The tables are copied as they are, and the variables need no restoring.
  base.model.init_op.clear();
  base.model.assets.clear();
  base.model.saver.Clear();
  base.model.checkpoint.clear();
  return base;
}

}  // namespace

absl::StatusOr<Base> TakeBase(Session& session, const Model& model,
                              std::span<const std::string_view> outputs, const StopToken& stop) {
  Base base{.session = &session, .model = model};
  ASSIGN_OR_RETURN(const Nodes roots, FindRoots(session.graph(), model, outputs));
  base.nodes = NeededFor(roots, {});
  ASSIGN_OR_RETURN(base.weights.values, Snapshot(session, VariablesOf(session, base.nodes), stop));
  return Finish(std::move(base));
}

absl::StatusOr<Base> RebuildBase(Session& session, const Model& model,
                                 const huggingface::ImportOptions& options, const StopToken& stop) {
  if (options.head) RETURN_IF_ERROR(options.head->Check());
  Handles handles = AllHandles(session.graph());
  const std::set<std::string_view> listed(model.weight_names.begin(), model.weight_names.end());
  std::erase_if(handles, [&](const Node* handle) { return !listed.contains(StoredName(*handle)); });
  ASSIGN_OR_RETURN(const NamedTensors values, Snapshot(session, handles, stop));
  Base base{.session = &session, .rebuilt = std::make_unique<Graph>()};
  ASSIGN_OR_RETURN(huggingface::Imported imported,
                   huggingface::Rebuild(model.settings, values, options, *base.rebuilt));
  TakeImported(imported, base.model);
  base.weights.values = std::exchange(base.model.weights, {});
  base.weights.new_variables = std::move(imported.new_variables);
  base.prefix = std::move(imported.prefix);
  ASSIGN_OR_RETURN(const Nodes roots, FindRoots(*base.rebuilt, base.model, {}));
  base.nodes = NeededFor(roots, {});
  return Finish(std::move(base));
}

}  // namespace tensorweir::lora

#include "absl/strings/strip.h"
#include "core/formats/models/extract.h"
#include "core/formats/models/saved_model.h"
#include "core/graph/graph_codec.h"
#include "core/graph/subgraph.h"
#include "core/graph/variables.h"
#include "core/runtime/models.h"
#include "core/tensor/proto_codec.h"

namespace tensorweir {
namespace {

using Nodes = std::vector<const Node*>;

// Spells the tensor's name as TensorFlow needs it, and adds what the graph knows of it.
absl::Status Complete(const Graph& graph, compat::TensorInfo& info, Nodes& roots) {
  if (TensorsOf(info).empty()) return Unimplemented("it is a composite tensor, or has no name");
  for (const std::string& name : TensorsOf(info)) {
    ASSIGN_OR_RETURN(const Edge edge, graph.FindTensor(name));
    roots.push_back(edge.node);
    if (!info.has_name()) continue;
    info.set_name(edge.name());
    if (info.dtype() != v1::DT_INVALID) continue;
    info.set_dtype(static_cast<v1::DataType>(edge.info().dtype));
    EncodeShape(edge.info().shape, *info.mutable_tensor_shape());
  }
  return absl::OkStatus();
}

absl::Status Complete(const Graph& graph, Signatures& signatures, Nodes& roots) {
  for (auto& [name, signature] : signatures) {
    if (signature.method_name().empty()) signature.set_method_name("tensorflow/serving/predict");
    if (signature.outputs().empty())
      return InvalidArgument("signature ", Quote(name), " has no outputs");
    for (auto* side : {signature.mutable_inputs(), signature.mutable_outputs()}) {
      for (auto& [key, info] : *side)
        RETURN_IF_ERROR(WithContext(Complete(graph, info, roots),
                                    absl::StrCat(Quote(key), " of signature ", Quote(name))));
    }
  }
  return absl::OkStatus();
}

compat::SignatureDef DefaultSignature(const std::vector<std::string_view>& outputs,
                                      const Nodes& roots, const std::vector<Edge>& inputs) {
  compat::SignatureDef signature;
  for (std::string_view name : outputs)
    (*signature.mutable_outputs())[absl::StripSuffix(name, ":0")].set_name(name);
  for (const Edge& input : inputs)
    (*signature.mutable_inputs())[input.node->name].set_name(input.name());
  for (const Node* node : NeededFor(roots, inputs)) {
    if (node->op_name == "Placeholder")
      (*signature.mutable_inputs())[node->name].set_name(node->name);
  }
  return signature;
}

absl::Status WriteGraph(const Files& files, const ExportOptions& options, const v1::GraphDef& def) {
  ASSIGN_OR_RETURN(const std::string bytes, Serialize(def, *options.encoding));
  return files.Write(options.path, bytes);
}

}  // namespace

absl::StatusOr<Signatures> ChooseSignatures(const Graph& graph, const Model& loaded,
                                            const ExportOptions& options, Nodes& roots) {
  ASSIGN_OR_RETURN(const std::vector<Edge> inputs, graph.FindTensors(options.inputs));
  for (std::string_view name : options.outputs) {
    ASSIGN_OR_RETURN(roots.emplace_back(), graph.FindTarget(name));
  }
  Signatures signatures = options.signatures;
  if (signatures.empty() && roots.empty()) signatures = loaded.signatures;
  if (signatures.empty() && roots.empty())
    return InvalidArgument("name the `outputs` to keep, or give `signatures`");
  if (signatures.empty() && !options.encoding)
    signatures["serving_default"] = DefaultSignature(options.outputs, roots, inputs);
  RETURN_IF_ERROR(Complete(graph, signatures, roots));
  return signatures;
}

absl::Status CopyModel(Session& from, std::span<const Node* const> roots, Session& to,
                       const StopToken& stop) {
  const Nodes nodes = NeededFor(roots, {});
  Graph part;
  RETURN_IF_ERROR(Extract(from.graph(), nodes, {}, nullptr, part));
  // By way of a message, since `part` refers to the graph that it was taken from.
  v1::GraphDef def;
  RETURN_IF_ERROR(ExportUsedGraph(part, def));
  RETURN_IF_ERROR(ImportGraph(std::move(def), Unsupported::kFailWhenRun, to.graph()));
  Handles handles;
  std::ranges::copy_if(nodes, std::back_inserter(handles), [](const Node* node) {
    return node->op != nullptr && node->op->names_variable;
  });
  ASSIGN_OR_RETURN(NamedTensors values, Snapshot(from, handles, stop));
  for (const Node* handle : handles) to.FindVariable(*handle)->Assign(values[StoredName(*handle)]);
  to.variables().ShareObjectsOf(from.variables());
  return absl::OkStatus();
}

absl::Status Export(Session& session, const Model& loaded, const Files& files,
                    const ExportOptions& options, const StopToken& stop) {
  const Graph& graph = session.graph();
  const bool is_saved_model = !options.encoding;
  v1::GraphDef def;
  if (!is_saved_model && !options.freeze && options.outputs.empty() && options.inputs.empty() &&
      options.signatures.empty()) {
    RETURN_IF_ERROR(ExportGraph(graph, def));
    return WriteGraph(files, options, def);
  }

  ASSIGN_OR_RETURN(const std::vector<Edge> inputs, graph.FindTensors(options.inputs));
  Nodes roots;
  Model model{.tags = options.tags};
  ASSIGN_OR_RETURN(model.signatures, ChooseSignatures(graph, loaded, options, roots));
  // A frozen variable needs no initializing, but a table does.
  const auto is_table = [](const Node* node) {
    return absl::StrContains(node->op_name, "HashTable");
  };
  if (is_saved_model && !loaded.init_op.empty() &&
      (!options.freeze || std::ranges::any_of(NeededFor(roots, inputs), is_table))) {
    ASSIGN_OR_RETURN(roots.emplace_back(), graph.FindTarget(model.init_op = loaded.init_op));
  }
  for (const Model::Asset& asset : is_saved_model ? loaded.assets : std::vector<Model::Asset>()) {
    ASSIGN_OR_RETURN(roots.emplace_back(),
                     graph.FindTarget(model.assets.emplace_back(asset).tensor));
  }

  const Nodes nodes = NeededFor(roots, inputs);
  Handles handles;
  std::ranges::copy_if(nodes, std::back_inserter(handles), [&](const Node* node) {
    return node->op != nullptr && node->op->names_variable && (is_saved_model || options.freeze);
  });
  ASSIGN_OR_RETURN(NamedTensors values, Snapshot(session, handles, stop));
  Graph part;
  RETURN_IF_ERROR(Extract(graph, nodes, inputs, options.freeze ? &values : nullptr, part));
  if (options.freeze) values.clear();
  if (is_saved_model)
    return WriteSavedModel(files, options.path, part, model, values, session.files(), stop);
  RETURN_IF_ERROR(ExportUsedGraph(part, def));
  return WriteGraph(files, options, def);
}

}  // namespace tensorweir

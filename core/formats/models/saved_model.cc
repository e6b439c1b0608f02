#include "core/formats/models/saved_model.h"

#include "base/files/staged_folder.h"
#include "core/formats/checkpoints/bundle.h"
#include "core/formats/models/custom_gradients.h"
#include "core/formats/models/graph_file.h"
#include "core/formats/models/keras_variables.h"
#include "core/graph/builder.h"
#include "core/graph/codec/graph_codec.h"
#include "core/graph/variables.h"

namespace tensorweir {
namespace {

constexpr char kInitSignature[] = "__saved_model_init_op";
constexpr char kInitCollection[] = "saved_model_main_op";
constexpr char kTrainSignature[] = "__saved_model_train_op";
constexpr char kAssetsCollection[] = "saved_model_assets";
constexpr char kVariablesPrefix[] = "variables/variables";
constexpr char kServingTag[] = "serve";

constexpr FolderLayout kLayout = {.mark = "saved_model.pb",
                                  .is_outdated =
                                      [](std::string_view file) {
                                        return file == "saved_model.pbtxt" ||
                                               file == "fingerprint.pb" ||
                                               file == "keras_metadata.pb" ||
                                               BundleOf(file) == kVariablesPrefix;
                                      },
                                  .is_own_folder =
                                      [](std::string_view folder) {
                                        return folder == "variables" || folder == "assets" ||
                                               folder == "assets.extra" || folder == "debug";
                                      }};

void ImportCollections(const compat::MetaGraphDef& meta, Graph& graph) {
  GraphEdit edit(graph);
  for (const auto& [name, collection] : meta.collection_def()) {
    std::vector<std::string> members(collection.node_list().value().begin(),
                                     collection.node_list().value().end());
    for (const std::string& bytes : collection.bytes_list().value()) {
      if (compat::VariableDef variable;
          name.ends_with(kAllVariables) && variable.ParseFromString(bytes))
        members.push_back(variable.variable_name());
    }
    for (const std::string& member : members) {
      if (const Node* node = edit.Find(ParseTensorName(member).node))
        edit.AddToCollection(name, *node);
    }
  }
  edit.Commit();
}

absl::StatusOr<compat::MetaGraphDef*> Choose(const std::string& file, compat::SavedModel& saved,
                                             const std::vector<std::string>& tags) {
  if (saved.meta_graphs().empty()) return Corrupt(file, "it has no graph");
  if (tags.empty() && saved.meta_graphs_size() == 1) return saved.mutable_meta_graphs(0);
  std::set<std::string> wanted(tags.begin(), tags.end());
  if (wanted.empty()) wanted = {kServingTag};
  std::vector<std::string> offered;
  for (compat::MetaGraphDef& meta : *saved.mutable_meta_graphs()) {
    const auto& own = meta.meta_info_def().tags();
    if (std::set<std::string>(own.begin(), own.end()) == wanted) return &meta;
    offered.push_back(absl::StrJoin(own, ","));
  }
  return NotFound("file ", Quote(file), " has no graph with the tags ",
                  Quote(absl::StrJoin(wanted, ",")), ", but only ",
                  Quote(absl::StrJoin(offered, "; ")));
}

std::string FindInitOp(compat::MetaGraphDef& meta) {
  if (meta.signature_def().contains(kInitSignature))
    return (*(*meta.mutable_signature_def())[kInitSignature].mutable_outputs())[kInitSignature]
        .name();
  for (const char* name : {kInitCollection, "legacy_init_op"}) {
    const auto& nodes = (*meta.mutable_collection_def())[name].node_list().value();
    if (!nodes.empty()) return nodes[0];
  }
  return "";
}

// Adds the nodes with which TensorFlow restores and saves the variables and tables, and describes
// both.
absl::Status AddSaver(Graph& graph, const NamedTensors& variables,
                      std::span<const DeclaredTable> tables, compat::MetaGraphDef& meta) {
  const std::vector<const Node*> handles = AllHandles(graph);
  const auto frozen = FrozenHandles(graph);
  GraphEdit edit(graph);
  GraphBuilder b(edit, "save");
  const auto strings = [&](const std::vector<std::string>& list) {
    return b.Constant(Tensor::Of<std::string>({std::ssize(list)}, list));
  };
  const Expr filename =
      b.Op("PlaceholderWithDefault", {b.Constant(Tensor::Of<std::string>({}, {"model"}))},
           {{"shape", PartialShape(Dims{})}});
  std::vector<std::string> keys;
  std::vector<const Node*> distinct;
  std::vector<DType> types;
  absl::flat_hash_set<std::string_view> seen;
  for (const Node* handle : handles) {
    if (!variables.contains(StoredName(*handle)) || !seen.insert(StoredName(*handle)).second)
      continue;
    keys.push_back(StoredName(*distinct.emplace_back(handle)));
    types.push_back(DeclaredValue(*handle).dtype);
  }
  for (const DeclaredTable& table : tables) {
    for (std::string_view suffix : {kKeysSuffix, kValuesSuffix})
      types.push_back(variables.at(keys.emplace_back(absl::StrCat(table.key, suffix))).dtype());
  }
  std::vector<Expr> saved = {filename, strings(keys),
                             strings(std::vector<std::string>(keys.size()))};
  const Expr restored = Op("RestoreV2", saved, {{"dtypes", types}});
  std::vector<Expr> assignments;
  for (const Node* node : distinct) {
    const Expr handle = b.Wrap({node, 0});
    const bool is_resource = handle.dtype() == DType::kResource;
    const Expr value = restored.output(static_cast<int>(assignments.size()));
    assignments.push_back(Op(is_resource ? "AssignVariableOp" : "Assign", {handle, value},
                             {{"validate_shape", false}}));
    saved.push_back(Op(is_resource ? "ReadVariableOp" : "Identity", {handle}));
    RETURN_IF_ERROR(b.status());
    compat::VariableDef def;
    def.set_variable_name(handle.edge.name());
    def.set_initializer_name(assignments.back().edge.node->name);
    def.set_snapshot_name(saved.back().edge.name());
    def.set_is_resource(is_resource);
    def.set_trainable(kFloatTypes.contains(value.dtype()) && !frozen.contains(node));
    for (const char* name : {kAllVariables, kTrainableVariables}) {
      if (def.trainable() || name == std::string_view(kAllVariables))
        (*meta.mutable_collection_def())[name].mutable_bytes_list()->add_value(
            def.SerializeAsString());
    }
  }
  for (int port = static_cast<int>(distinct.size()); const DeclaredTable& table : tables) {
    const Expr handle = AddHandle(b, table);
    assignments.push_back(
        Op("LookupTableImportV2", {handle, restored.output(port), restored.output(port + 1)}));
    const Expr entries =
        Op("LookupTableExportV2", {handle}, {{"Tkeys", types[port]}, {"Tvalues", types[port + 1]}});
    saved.insert(saved.end(), {entries, entries.output(1)});
    port += 2;
  }
  const Node* restore = b.Group("restore_all", assignments);
  b.RunAfter({Op("SaveV2", saved).edge.node});
  const Expr done = Op("Identity", {filename});
  RETURN_IF_ERROR(b.status());
  edit.Commit();
  compat::SaverDef& saver = *meta.mutable_saver_def();
  saver.set_filename_tensor_name(filename.edge.name());
  saver.set_save_tensor_name(done.edge.name());
  saver.set_restore_op_name(restore->name);
  saver.set_version(compat::SaverDef::V2);
  return absl::OkStatus();
}

}  // namespace

absl::Status ImportMetaGraph(const std::string& file, compat::MetaGraphDef& meta, Graph& graph,
                             Model& model) {
  CapturedObjects captured;
  if (meta.has_object_graph_def()) {
    MergeKerasVariables(*meta.mutable_graph_def());
    captured = FindCapturedObjects(meta.graph_def(), meta.object_graph_def());
    BindCustomGradients(meta.object_graph_def(), captured,
                        *meta.mutable_graph_def()->mutable_library());
  }
  RETURN_IF_ERROR(WithContext(
      ImportGraph(std::move(*meta.mutable_graph_def()), Unsupported::kFailWhenRun, graph),
      "file " + Quote(file)));
  ImportCollections(meta, graph);
  if (meta.has_object_graph_def()) CollectVariables(meta.object_graph_def(), captured[""], graph);
  model.saver = meta.saver_def();
  model.tags.assign(meta.meta_info_def().tags().begin(), meta.meta_info_def().tags().end());
  model.signatures.insert(meta.signature_def().begin(), meta.signature_def().end());
  model.signatures.erase(kInitSignature);
  model.signatures.erase(kTrainSignature);
  return absl::OkStatus();
}

absl::Status ImportSavedModel(const Files& files, const std::string& file, compat::SavedModel saved,
                              const std::vector<std::string>& tags, Graph& graph, Model& model) {
  ASSIGN_OR_RETURN(compat::MetaGraphDef * meta, Choose(file, saved, tags));
  RETURN_IF_ERROR(ImportMetaGraph(file, *meta, graph, model));
  model.format = "SavedModel";
  model.needs = Model::Needs::kSignatures;
  model.init_op = FindInitOp(*meta);
  const std::string folder = FolderOf(file);
  if (const std::string prefix = JoinPath(folder, kVariablesPrefix); IsBundle(files, prefix)) {
    model.checkpoint = prefix;
  } else if (std::exchange(model.saver, {}).ByteSizeLong() > 0 &&
             (!AllHandles(graph).empty() ||
              std::ranges::any_of(DeclaredTables(graph), &DeclaredTable::has_saver))) {
    model.import_error =
        NotFound("the model has ", AllHandles(graph).empty() ? "tables" : "variables",
                 ", but no file ", Quote(absl::StrCat(prefix, kIndexSuffix)));
  }
  if (meta->asset_file_def().empty()) {
    for (const auto& any :
         (*meta->mutable_collection_def())[kAssetsCollection].any_list().value()) {
      if (!meta->add_asset_file_def()->ParseFromString(any.value()))
        return Corrupt(file, "an asset is damaged");
    }
  }
  absl::flat_hash_set<std::string> fed;
  for (const compat::AssetFileDef& asset : meta->asset_file_def()) {
    if (absl::StrContains(absl::StrCat("/", asset.filename(), "/"), "/../"))
      return Corrupt(file, "the asset ", Quote(asset.filename()), " is outside the model's folder");
    if (!fed.insert(asset.tensor_info().name()).second) continue;
    model.assets.push_back({asset.tensor_info().name(), asset.filename(),
                            JoinPath(folder, "assets/" + asset.filename())});
  }
  return absl::OkStatus();
}

absl::Status WriteSavedModel(const Files& files, const std::string& folder, Graph& graph,
                             const Model& model, const NamedTensors& variables,
                             std::span<const DeclaredTable> tables, const Files& sources,
                             const StopToken& stop) {
  compat::SavedModel saved;
  saved.set_saved_model_schema_version(1);
  compat::MetaGraphDef& meta = *saved.add_meta_graphs();
  meta.mutable_meta_info_def()->mutable_tags()->Assign(model.tags.begin(), model.tags.end());
  if (model.tags.empty()) meta.mutable_meta_info_def()->add_tags(kServingTag);
  meta.mutable_signature_def()->insert(model.signatures.begin(), model.signatures.end());
  // As a signature, TensorFlow 2 would refuse an init op that reads assets.
  if (!model.init_op.empty())
    (*meta.mutable_collection_def())[kInitCollection].mutable_node_list()->add_value(model.init_op);
  if (!variables.empty()) RETURN_IF_ERROR(AddSaver(graph, variables, tables, meta));
  RETURN_IF_ERROR(ExportUsedGraph(graph, *meta.mutable_graph_def()));
  for (const Model::Asset& asset : model.assets) {
    compat::AssetFileDef& def = *meta.add_asset_file_def();
    def.mutable_tensor_info()->set_name(asset.tensor);
    def.set_filename(asset.name);
  }
  ASSIGN_OR_RETURN(const std::string bytes, Serialize(saved, GraphEncoding::kBinary));

  ASSIGN_OR_RETURN(StagedFolder stage, StagedFolder::Begin(files, folder));
  const Files& staged = stage.staged();
  for (const Model::Asset& asset : model.assets)
    RETURN_IF_ERROR(
        staged.Copy(sources, asset.path, JoinPath(stage.base(), "assets/" + asset.name)));
  if (!variables.empty()) {
    ASSIGN_OR_RETURN(BundleWriter bundle,
                     BundleWriter::Create(staged, JoinPath(stage.base(), kVariablesPrefix)));
    for (const auto& [key, value] : variables) RETURN_IF_ERROR(bundle.Add(key, value, stop));
    RETURN_IF_ERROR(bundle.Commit());
  }
  RETURN_IF_ERROR(staged.Write(JoinPath(stage.base(), kLayout.mark), bytes));
  RETURN_IF_ERROR(stop.Check());
  return stage.Commit(kLayout);
}

}  // namespace tensorweir

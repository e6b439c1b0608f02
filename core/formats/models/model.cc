#include "core/formats/models/model.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/formats/checkpoints/bundle_index.h"
#include "core/formats/checkpoints/checkpoint.h"
#include "core/formats/checkpoints/foreign_format.h"
#include "core/formats/checkpoints/safetensors.h"
#include "core/formats/checkpoints/series.h"
#include "core/formats/checkpoints/tensor_stream_checkpoint.h"
#include "core/formats/huggingface/import.h"
#include "core/formats/models/extract.h"
#include "core/formats/models/huggingface_model.h"
#include "core/formats/models/onnx_model.h"
#include "core/formats/models/saved_model.h"
#include "core/formats/onnx/import.h"
#include "core/formats/tensor_stream/graph.h"
#include "core/formats/tensor_stream/graph_outline.h"
#include "core/formats/text_proto.h"
#include "core/graph/codec/graph_codec.h"
#include "core/graph/op_registry.h"
#include "core/graph/subgraph.h"
#include "google/protobuf/util/json_util.h"
#include "re2/re2.h"
#include "tensorweir/v1/session.pb.h"

namespace tensorweir {
namespace {

constexpr char kTensorStreamGraphFile[] = "model.yaml";

// Whether the first word, after space, comments and a YAML document's marker, fits `pattern`.
bool StartsWith(std::string_view text, std::string_view pattern) {
  return RE2::PartialMatch(
      text, RE2(absl::StrCat(R"(\A(?:\s|---|#.*\n)*(?:)", pattern, ")"), RE2::Latin1));
}

// A binary graph always has a control character, since one is the tag of a node's op.
bool IsText(std::string_view bytes) {
  return std::ranges::none_of(
      bytes, [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); });
}

bool HasNodes(const v1::GraphDef& def) {
  const auto is_whole = [](const v1::NodeDef& node) {
    return !node.name().empty() && !node.op().empty();
  };
  return !def.node().empty() && std::ranges::all_of(def.node(), is_whole);
}

class ModelReader {
 public:
  ModelReader(const Files& files, const ModelSource& source, Graph& graph)
      : files_(files), source_(source), graph_(graph) {}

  absl::StatusOr<Model> Read() && {
    const std::string& path = source_.path;
    RETURN_IF_ERROR(files_.Check(path));
    const std::string_view base = BaseName(path);
    if (files_.IsFolder(path) && !IsBundle(files_, path)) {
      RETURN_IF_ERROR(ReadFolder(path));
    } else if (!files_.IsFile(path) || BundleOf(path) != path || base == kStateFile ||
               absl::EndsWithIgnoreCase(path, kSafetensorsSuffix)) {
      const absl::Status status = ReadVariables(path);
      if (absl::IsNotFound(status) && !files_.IsFile(path) && !IsBundle(files_, path))
        return NotFound("there is no model ", Quote(path));
      RETURN_IF_ERROR(status);
    } else if (base == kTensorStreamMeta &&
               files_.IsFile(JoinPath(FolderOf(path), kTensorStreamGraphFile))) {
      RETURN_IF_ERROR(ReadFolder(FolderOf(path)));
    } else {
      RETURN_IF_ERROR(ReadFile(path));
    }
    return std::move(model_);
  }

 private:
  std::string FindModel(const std::string& folder) const {
    for (const char* name : {"saved_model.pb", "saved_model.pbtxt", kOnnxFile}) {
      if (files_.IsFile(JoinPath(folder, name))) return JoinPath(folder, name);
    }
    // A download from Hugging Face may have an export too, which serves for other architectures.
    std::string exported = JoinPath(folder, "onnx/model.onnx");
    if (files_.IsFile(exported) && !huggingface::IsKnownModel(files_, folder)) return exported;
    return huggingface::IsModelFolder(files_, folder) ? JoinPath(folder, huggingface::kConfigFile)
                                                      : "";
  }

  absl::Status ReadFolder(const std::string& folder) {
    if (const std::string file = FindModel(folder); !file.empty()) return ReadFile(file);
    if (const std::string file = JoinPath(folder, kTensorStreamGraphFile); files_.IsFile(file)) {
      if (files_.IsFile(JoinPath(folder, kTensorStreamMeta))) model_.checkpoint = folder;
      return ReadFile(file);
    }
    // A folder of versions means the highest.
    ASSIGN_OR_RETURN(const std::vector<std::string> names, files_.List(folder));
    std::map<uint64_t, std::string> versions;
    for (const std::string& name : names) {
      const std::string file = FindModel(JoinPath(folder, name));
      if (uint64_t number = 0; !file.empty() && absl::SimpleAtoi(name, &number))
        versions[number] = file;
    }
    if (!versions.empty()) return ReadFile(versions.rbegin()->second);
    const auto checkpoint = OpenCheckpoint(files_, folder);
    if (absl::IsNotFound(checkpoint.status()) &&
        files_.IsFile(JoinPath(folder, huggingface::kConfigFile)))
      return NotFound("the folder ", Quote(folder),
                      " has config.json, but no model.safetensors or ", "index of shards; ",
                      huggingface::kSaveAsSafetensors);
    if (absl::IsNotFound(checkpoint.status()))
      return NotFound(
          "the folder ", Quote(folder),
          " has no saved_model.pb, model.onnx, model.safetensors, model.yaml or checkpoint");
    RETURN_IF_ERROR(checkpoint.status());
    const std::string meta = (*checkpoint)->path + ".meta";
    return files_.IsFile(meta) ? ReadFile(meta) : ReadVariables(folder);
  }

  absl::Status ReadFile(const std::string& file) {
    if (BaseName(file) == huggingface::kConfigFile &&
        huggingface::IsModelFolder(files_, FolderOf(file)))
      return ImportHuggingFaceModel(files_, FolderOf(file), source_, graph_, model_);
    const bool is_onnx = absl::EndsWithIgnoreCase(file, ".onnx");
    if (!is_onnx) RETURN_IF_ERROR(RefuseForeignFormat(files_, file));
    ASSIGN_OR_RETURN(const InputFile opened, files_.Open(file));
    model_.graph_identity = opened.identity();
    ASSIGN_OR_RETURN(std::string bytes, files_.Read(file));
    model_.graph_file = file;
    // A SavedModel starts with the same byte, which is the tag of a version in both.
    if (is_onnx ||
        (bytes.starts_with('\x08') && BaseName(file) != "saved_model.pb" && IsOnnxModel(bytes)))
      return ImportOnnxModel(files_, file, std::move(bytes), source_, graph_, model_);
    const std::string_view text = SkipByteOrderMark(bytes);
    if (absl::StripAsciiWhitespace(text).empty()) return Corrupt(file, "it is empty");
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
      return Corrupt(file, "it is UTF-16; save it as UTF-8");
    if (!IsText(text)) return ReadBinary(file, bytes);
    if (StartsWith(text, R"((?:\{\s*")?variables"?\s*:)")) return ReadVariables(file);
    if (IsTensorStreamYaml(text))
      return ReadTensorStream(file, ParseTensorStreamYaml(file, bytes), "tensor_stream YAML");
    if (IsTensorStreamText(text))
      return ReadTensorStream(file, ParseTensorStreamText(file, text), "tensor_stream pbtext");
    if (StartsWith(text, R"(\{)")) return ReadJson(file, text);
    if (StartsWith(text, "saved_model_schema_version|meta_graphs")) {
      compat::SavedModel saved;
      RETURN_IF_ERROR(ParseTextProto(file, text, /*skip_unknown=*/true, saved));
      return ImportSavedModel(files_, file, std::move(saved), source_.tags, graph_, model_);
    }
    if (StartsWith(text, "meta_info_def|graph_def")) {
      compat::MetaGraphDef meta;
      RETURN_IF_ERROR(ParseTextProto(file, text, /*skip_unknown=*/true, meta));
      return ReadMeta(file, std::move(meta));
    }
    v1::GraphDef def;
    RETURN_IF_ERROR(ParseTextProto(file, text, /*skip_unknown=*/false, def));
    return Import(file, std::move(def), "GraphDef text");
  }

  absl::Status ReadBinary(const std::string& file, const std::string& bytes) {
    // The byte is its version's tag.
    if (bytes[0] == '\x08' || BaseName(file) == "saved_model.pb") {
      compat::SavedModel saved;
      if (!saved.ParseFromString(bytes))
        return Corrupt(file, "it is cut short, or is not a SavedModel");
      return ImportSavedModel(files_, file, std::move(saved), source_.tags, graph_, model_);
    }
    if (v1::GraphDef def; !file.ends_with(".meta") && def.ParseFromString(bytes) && HasNodes(def))
      return Import(file, std::move(def), "GraphDef");
    if (compat::MetaGraphDef meta; meta.ParseFromString(bytes) && HasNodes(meta.graph_def()))
      return ReadMeta(file, std::move(meta));
    return Corrupt(file, "it is cut short, or is not a GraphDef, a MetaGraphDef or a SavedModel");
  }

  absl::Status ReadMeta(const std::string& file, compat::MetaGraphDef meta) {
    model_.format = "MetaGraphDef";
    if (const std::string_view prefix = absl::StripSuffix(file, ".meta"); IsBundle(files_, prefix))
      model_.checkpoint = prefix;
    return ImportMetaGraph(file, meta, graph_, model_);
  }

  // Reads either a GraphDef, or an object that has one as its `graph`, as GetGraph returns.
  absl::Status ReadJson(const std::string& file, std::string_view text) {
    v1::CreateSessionRequest whole;
    const bool is_wrapped = StartsWith(text, R"re(\{\s*"(?:graph|collections|session)")re");
    google::protobuf::Message* message = &whole;
    if (!is_wrapped) message = whole.mutable_graph();
    if (const absl::Status status = google::protobuf::util::JsonStringToMessage(text, message);
        !status.ok())
      return Corrupt(file, "it is not the JSON of a GraphDef: ", Quote(status.message()));
    ImportOptions options;
    for (const v1::Collection& collection : whole.collections()) {
      for (const std::string& node : collection.nodes())
        options.memberships.emplace_back(collection.name(), node);
    }
    return Import(file, std::move(*whole.mutable_graph()), "GraphDef JSON", options);
  }

  absl::Status Import(const std::string& file, v1::GraphDef def, const char* format,
                      const ImportOptions& options = {}) {
    model_.format = format;
    // TensorFlow's first releases wrote no version. A graph in text may have been typed instead.
    if (!def.has_versions() && model_.format == "GraphDef") def.mutable_versions()->set_producer(1);
    return WithContext(ImportGraph(std::move(def), Unsupported::kFailWhenRun, graph_, options),
                       "file " + Quote(file));
  }

  absl::Status ReadTensorStream(const std::string& file,
                                const absl::StatusOr<std::vector<TensorStreamNode>>& nodes,
                                const char* format) {
    RETURN_IF_ERROR(nodes.status());
    model_.format = format;
    model_.needs = Model::Needs::kNone;
    decltype(Checkpoint::entries) stored;
    if (const std::string& path =
            source_.checkpoint.empty() ? model_.checkpoint : source_.checkpoint;
        !path.empty()) {
      ASSIGN_OR_RETURN(const auto checkpoint, OpenCheckpoint(files_, path));
      stored = std::move(checkpoint->entries);
    }
    ASSIGN_OR_RETURN(model_.warnings, ImportTensorStreamGraph(file, *nodes, stored, graph_));
    return absl::OkStatus();
  }

  // Makes a graph that has a variable for each of a checkpoint's tensors, and nothing else.
  absl::Status ReadVariables(const std::string& path) {
    ASSIGN_OR_RETURN(const auto checkpoint, OpenCheckpoint(files_, path));
    model_.format = checkpoint->format;
    model_.checkpoint = checkpoint->path;
    GraphEdit edit(graph_);
    for (const auto& [key, type] : checkpoint->entries) {
      if (type.dtype == DType::kInvalid) {
        model_.import_error = InvalidArgument(
            Quote(path), " does not store its element types; restore it into a graph");
        break;
      }
      if (!kTensorTypes.contains(type.dtype) || key.empty()) {
        model_.warnings.push_back(absl::StrCat(Quote(key), " is left out: it is ", type.dtype));
        continue;
      }
      const bool is_legal = key[0] != '^' && !absl::StrContains(key, ':') && AsText(key) == key;
      const std::string name = edit.UniqueName(is_legal ? key : LegalName(key));
      ASSIGN_OR_RETURN(
          const Node* handle,
          edit.Add(
              {.name = edit.UniqueName(name + "/handle"), .op_name = "VarHandleOp"},
              {{"dtype", type.dtype}, {"shape", PartialShape(type.shape)}, {"shared_name", key}}));
      ASSIGN_OR_RETURN(
          const Node* value,
          edit.Add({.name = name, .op_name = "ReadVariableOp", .inputs = {{handle, 0}}}, {}));
      if (name != key) edit.AddAlias(key, *value);
    }
    edit.Commit();
    return absl::OkStatus();
  }

  const Files& files_;
  const ModelSource& source_;
  Graph& graph_;
  Model model_;
};

absl::StatusOr<std::vector<const Node*>> NeededNodes(const Model& model, const Graph& graph) {
  if (model.needs == Model::Needs::kAll) return graph.nodes();
  std::vector<Edge> fed;
  std::vector<const Node*> roots;
  std::vector<std::string> names = {model.init_op, model.saver.restore_op_name()};
  std::erase(names, "");
  for (const auto& [name, signature] : model.signatures) {
    for (const auto& [key, info] : signature.outputs())
      std::ranges::copy(TensorsOf(info), std::back_inserter(names));
    for (const auto& [key, info] : signature.inputs()) {
      if (const auto edge = graph.TryTensor(info.name())) fed.push_back(*edge);
    }
  }
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(roots.emplace_back(), graph.FindTarget(name));
  }
  return NeededFor(roots, fed);
}

}  // namespace

absl::StatusOr<Model> ReadModel(const Files& files, const ModelSource& source, Graph& graph) {
  if (source.path.empty()) return InvalidArgument("a model needs a `path`");
  if (source.head) RETURN_IF_ERROR(source.head->Check());
  return ModelReader(files, source, graph).Read();
}

absl::Status CheckUnchanged(const Files& files, const Model& model) {
  if (model.graph_file.empty()) return absl::OkStatus();
  const absl::StatusOr<InputFile> file = files.Open(model.graph_file);
  if (file.ok() && file->identity() == model.graph_identity) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat("file ", Quote(model.graph_file),
                                         " was replaced while it was being loaded; try again"));
}

std::vector<std::string> TensorsOf(const compat::TensorInfo& info) {
  if (info.has_name()) return {info.name()};
  if (!info.has_coo_sparse()) return {};
  const compat::TensorInfo::CooSparse& parts = info.coo_sparse();
  return {parts.values_tensor_name(), parts.indices_tensor_name(), parts.dense_shape_tensor_name()};
}

absl::Status CheckRunnable(const Model& model, const Graph& graph) {
  RETURN_IF_ERROR(model.import_error);
  if (model.needs == Model::Needs::kNone) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::vector<const Node*> nodes, NeededNodes(model, graph));
  for (const Function* function : CalledFunctions(graph, nodes, /*with_gradients=*/false)) {
    RETURN_IF_ERROR(function->import_error);
    std::ranges::copy(function->body.nodes(), std::back_inserter(nodes));
  }
  std::erase_if(nodes, [](const Node* node) { return node->op != nullptr; });
  if (nodes.empty()) return absl::OkStatus();
  // An op that the server has is not to blame for a type that it lacks.
  const auto others = std::ranges::stable_partition(
      nodes, [](const Node* node) { return OpRegistry::Global().Find(node->op_name) == nullptr; });
  std::set<std::string> ops;
  for (const Node* node : std::span(nodes.begin(), others.begin())) {
    if (ops.size() < 20) ops.insert(Quote(node->op_name));
  }
  if (ops.empty()) return others[0]->import_error;
  return Unimplemented(
      "the model needs ", absl::StrJoin(ops, ", "), ": ", nodes[0]->import_error.message(),
      others.empty() ? "" : absl::StrCat("; and ", others[0]->import_error.message()));
}

}  // namespace tensorweir

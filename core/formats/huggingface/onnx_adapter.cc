#include "core/formats/huggingface/onnx_adapter.h"

#include "core/formats/huggingface/heads.h"
#include "core/formats/huggingface/preprocessing.h"
#include "core/formats/huggingface/settings.h"

namespace tensorweir::huggingface {
namespace {

// The model may have values of its own that are called "text" or "image".
constexpr char kPrefix[] = "preprocessing/";

std::string FolderOfSettings(const Files& files, const std::string& model) {
  std::string own = FolderOf(model);
  const bool is_whole = files.IsFile(JoinPath(own, kTokenizerFile));
  return BaseName(own) == "onnx" && !is_whole ? FolderOf(own) : own;
}

// Returns which of kTokenInputs the port is, or -1.
int TokenInputOf(const OnnxModel::Port& port) {
  const auto* found = std::ranges::find(kTokenInputs, port.name);
  const bool fits = kIndexTypes.contains(port.dtype) && port.shape == Dims{kUnknown, kUnknown};
  return fits && found != std::end(kTokenInputs) ? static_cast<int>(found - kTokenInputs) : -1;
}

}  // namespace

OnnxAdapter::OnnxAdapter(const Files& files, const std::string& model, int64_t max_length)
    : files_(files), path_(FolderOfSettings(files, model)), max_length_(max_length) {}

absl::StatusOr<std::string> OnnxAdapter::PictureSettings() const {
  const Folder folder(files_, path_);
  if (folder.Has(kPreprocessorFile)) return folder.Read(kPreprocessorFile);
  return R"({"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]})";
}

absl::StatusOr<OnnxDefaults> OnnxAdapter::Preprocess(GraphBuilder& builder,
                                                     const OnnxModel& model) {
  if (!model.picture_settings.empty()) return PreprocessPictures(builder, model);
  const auto is_tokens = [](const OnnxModel::Port& port) { return TokenInputOf(port) >= 0; };
  if (model.inputs.empty() || !std::ranges::all_of(model.inputs, is_tokens) ||
      !files_.IsFile(JoinPath(path_, kTokenizerFile)))
    return OnnxDefaults();
  absl::StatusOr<OnnxDefaults> defaults = PreprocessText(builder, model);
  if (defaults.ok() || absl::IsResourceExhausted(defaults.status())) return defaults;
  warnings_ = {absl::StrCat("the model takes no text: ", defaults.status().message())};
  return OnnxDefaults();
}

absl::StatusOr<OnnxDefaults> OnnxAdapter::PreprocessText(GraphBuilder& builder,
                                                         const OnnxModel& model) {
  constexpr int32_t kUsualPositions = 512;
  Folder::Texts edited;
  if (Folder unedited(files_, path_); max_length_ > 0)
    RETURN_IF_ERROR(EditForLength(unedited, max_length_, edited));
  Folder& folder = folder_.emplace(files_, path_, std::move(edited));
  const JsonField config = folder.Settings(kConfigFile);
  // Models that pad with 1, as RoBERTa does, count their positions from 2.
  const int64_t positions = config["max_position_embeddings"].Count(kUsualPositions) -
                            (config["pad_token_id"].Count(0) == 1 ? 2 : 0);
  if (positions < 1) config["max_position_embeddings"].MustBe("positive");
  RETURN_IF_ERROR(folder.status());
  ASSIGN_OR_RETURN(const Preprocessed text, Tokenize(folder, kPrefix, positions, 0, builder));
  RETURN_IF_ERROR(folder.status());
  RETURN_IF_ERROR(builder.status());
  const Expr tensors[] = {text.tensors.ids, text.tensors.mask, text.tensors.type_ids};
  OnnxDefaults defaults;
  for (const OnnxModel::Port& port : model.inputs)
    defaults[port.name] = Cast(tensors[TokenInputOf(port)], port.dtype);
  mask_ = text.tensors.mask.edge.name();
  return defaults;
}

absl::StatusOr<OnnxDefaults> OnnxAdapter::PreprocessPictures(GraphBuilder& builder,
                                                             const OnnxModel& model) {
  constexpr int64_t kUsualSide = 224;
  const PartialShape shape = model.inputs.size() == 1 ? model.inputs[0].shape : PartialShape();
  if (shape.rank() != 4 || (shape.dim(1) != 3 && shape.dim(3) != 3) ||
      !kFloatTypes.contains(model.inputs[0].dtype))
    return InvalidArgument("a model for pictures needs one input, of floats in three channels");
  const bool is_channels_first = shape.dim(1) == 3;
  Dims sides;
  for (const int axis : {1, 2}) {
    const int64_t side = shape.dim(axis + (is_channels_first ? 1 : 0));
    sides.push_back(side == kUnknown ? kUsualSide : side);
  }
  JsonFile settings(kPreprocessorFile, model.picture_settings);
  const Expr files =
      Placeholder(builder, absl::StrCat(kPrefix, "image"), DType::kString, {kUnknown});
  const Expr pixels = Cast(DecodePictures(settings.root(), files, sides), model.inputs[0].dtype);
  RETURN_IF_ERROR(settings.status());
  return OnnxDefaults{
      {model.inputs[0].name, is_channels_first ? Transposed(pixels, {0, 3, 1, 2}) : pixels}};
}

Imported::Ports OnnxAdapter::Sources(const Graph& graph, bool with_pair) const {
  Imported::Ports ports;
  for (const std::string key : {"text", "text_pair", "image"}) {
    const absl::StatusOr<Edge> edge = graph.FindTensor(kPrefix + key);
    if (edge.ok() && (with_pair || key != "text_pair")) ports[key] = *edge;
  }
  return ports;
}

Imported::Ports OnnxAdapter::AddResults(GraphBuilder& builder, const Graph& graph,
                                        const OnnxModel& model) {
  const auto output = [&](std::string_view name, int rank) {
    const auto port = std::ranges::find(model.outputs, name, &OnnxModel::Port::name);
    if (port == model.outputs.end() || port->dtype != DType::kFloat32 || port->shape.rank() != rank)
      return Expr();
    return Shaped(builder.Wrap(*graph.FindTensor(port->tensor)), port->shape.dims());
  };
  const JsonField config = folder_->Settings(kConfigFile);
  if (const Expr logits = output("logits", 2); logits && Classifies(config)) {
    Imported::Ports results = {{"scores", Scores(*folder_, logits).edge}};
    if (const Expr label = Label(config, logits)) results["label"] = label.edge;
    return results;
  }
  if (const Expr pooled = output("sentence_embedding", 2)) return {{"embedding", pooled.edge}};
  for (const char* name : {"last_hidden_state", "token_embeddings"}) {
    if (const Expr hidden = output(name, 3)) {
      const Expr mask = builder.Wrap(*graph.FindTensor(mask_));
      return {{"embedding", Embed(*folder_, /*layers=*/nullptr, hidden, mask).edge}};
    }
  }
  Imported::Ports own;
  for (const OnnxModel::Port& port : model.outputs) own[port.name] = *graph.FindTensor(port.tensor);
  return own;
}

std::map<std::string, Imported::Signature> OnnxAdapter::AddTextSignatures(Graph& graph,
                                                                          const OnnxModel& model,
                                                                          Imported::Ports results) {
  if (mask_.empty() || !graph.FindTensor(mask_).ok()) return {};
  GraphEdit edit(graph);
  GraphBuilder builder(edit, "postprocessing");
  builder.BuildForClient("postprocessing");
  if (results.empty()) results = AddResults(builder, graph, model);
  std::map<std::string, Imported::Signature> signatures = {{"texts", {Sources(graph), results}}};
  if (results.contains("embedding")) {
    const Expr mask = builder.Wrap(*graph.FindTensor(mask_));
    results["token_count"] = Op("Sum", {mask, Int(mask, 1)}).edge;
    signatures["counted"] = {Sources(graph), results};
  } else {
    signatures["pairs"] = {Sources(graph, /*with_pair=*/true), results};
  }
  builder.Fail(folder_->status());
  if (!builder.status().ok()) {
    warnings_ = {absl::StrCat("the model takes no text: ", builder.status().message())};
    return {};
  }
  edit.Commit();
  return signatures;
}

}  // namespace tensorweir::huggingface

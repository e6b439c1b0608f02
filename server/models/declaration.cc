#include "server/models/declaration.h"

#include <filesystem>

#include "absl/hash/hash.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/formats/text_proto.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "kernels/ir/precision.h"
#include "server/support/config_file.h"

namespace tensorweir {
namespace {

constexpr char kConfigFile[] = "config.pbtxt";
constexpr char kPrecisionParameter[] = "precision";
constexpr char kPaddingParameter[] = "pad_sequences";

// Protobuf can pass over an unknown list of messages only if a colon comes before it, and Triton's
// files seldom have one: `instance_group [ {...} ]`. This adds the colons, and keeps each token on
// its line. Text that does not split into tokens is left for the parser to refuse.
std::string WithColonsBeforeLists(const std::string& text) {
  namespace io = google::protobuf::io;
  struct Errors final : io::ErrorCollector {
    void RecordError(int, io::ColumnNumber, std::string_view) override { any = true; }
    bool any = false;
  } errors;
  io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  io::Tokenizer tokens(&input, &errors);
  tokens.set_comment_style(io::Tokenizer::SH_COMMENT_STYLE);
  tokens.set_allow_f_after_float(true);
  std::string result;
  while (tokens.Next() && !errors.any) {
    const io::Tokenizer::Token& token = tokens.current();
    if (token.text == "[" && tokens.previous().type == io::Tokenizer::TYPE_IDENTIFIER)
      result += ':';
    result.append(token.line - tokens.previous().line, '\n').append(" ").append(token.text);
  }
  return errors.any ? text : result;
}

std::string ParameterOf(const inference::ModelConfig& config, std::string_view key) {
  const auto found = config.parameters().find(key);
  return found == config.parameters().end() ? "" : found->second.string_value();
}

absl::StatusOr<bool> PadsSequences(const inference::ModelConfig& config) {
  const std::string text = ParameterOf(config, kPaddingParameter);
  if (bool pads = false; text.empty() || absl::SimpleAtob(text, &pads)) return pads;
  return InvalidArgument("the parameter `", kPaddingParameter, "` is ", Quote(text),
                         ", but must be true or false");
}

absl::Status CheckSupported(const inference::ModelConfig& config) {
  if (config.has_ensemble_scheduling()) return Unimplemented("ensembles are not supported");
  if (config.has_sequence_batching()) return Unimplemented("`sequence_batching` is not supported");
  RETURN_IF_ERROR(CheckPlatform(config.platform()));
  RETURN_IF_ERROR(CheckPlatform(config.backend()));
  RETURN_IF_ERROR(ParsePrecision(ParameterOf(config, kPrecisionParameter)).status());
  RETURN_IF_ERROR(PadsSequences(config).status());
  if (config.max_batch_size() < 0) return InvalidArgument("`max_batch_size` must not be negative");
  const std::string& file = config.default_model_filename();
  if (file == "." || file == ".." || file.find('/') != std::string::npos)
    return InvalidArgument("`default_model_filename` is ", Quote(file),
                           ", but must be a name in a version's folder");
  return absl::OkStatus();
}

absl::StatusOr<Dims> ShapeOf(const google::protobuf::RepeatedField<int64_t>& dims, bool has_batch) {
  Dims shape(has_batch ? 1 : 0, kUnknown);
  shape.insert(shape.end(), dims.begin(), dims.end());
  RETURN_IF_ERROR(CheckPartialShape(DType::kBool, shape));
  return shape;
}

// Returns the number of free sizes, and the product of the others.
std::pair<size_t, int64_t> Measure(const Dims& shape) {
  Dims fixed;
  std::ranges::remove_copy(shape, std::back_inserter(fixed), kUnknown);
  return {shape.size() - fixed.size(), NumElements(fixed)};
}

absl::Status AddPort(const auto& declared, bool has_batch, Declaration::Ports& ports) {
  const auto [entry, is_new] = ports.try_emplace(declared.name());
  if (!is_new) return InvalidArgument("it is listed twice");
  Declaration::Port& port = entry->second;
  ASSIGN_OR_RETURN(port.shape, ShapeOf(declared.dims(), has_batch));
  if (!declared.has_reshape()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Dims model_shape, ShapeOf(declared.reshape().shape(), has_batch));
  if (Measure(port.shape) != Measure(model_shape))
    return InvalidArgument("its `dims` and its `reshape` differ in their elements or free sizes");
  port.model_shape = model_shape;
  return absl::OkStatus();
}

// Callers are given the labels, so the file must really lie in the model's folder.
absl::StatusOr<std::vector<std::string>> ReadLabels(const std::string& folder,
                                                    const std::string& name) {
  std::error_code unreadable_below;
  const Files files(std::filesystem::canonical(folder, unreadable_below).native());
  ASSIGN_OR_RETURN(const std::string text, files.Read(name));
  std::vector<std::string> labels;
  for (const std::string_view line : absl::StrSplit(SkipByteOrderMark(text), '\n'))
    labels.emplace_back(absl::StripSuffix(line, "\r"));
  return labels;
}

absl::Status Interpret(const std::string& folder, Declaration& declaration) {
  const inference::ModelConfig& config = declaration.config;
  RETURN_IF_ERROR(CheckSupported(config));
  declaration.tags = absl::StrSplit(ParameterOf(config, "TF_GRAPH_TAG"), ',', absl::SkipEmpty());
  declaration.signature = ParameterOf(config, "TF_SIGNATURE_DEF");
  const bool has_batch = config.max_batch_size() > 0;
  for (const inference::ModelInput& input : config.input()) {
    RETURN_IF_ERROR(
        WithContext(AddPort(input, has_batch, declaration.inputs), "input " + Quote(input.name())));
  }
  for (const inference::ModelOutput& output : config.output()) {
    RETURN_IF_ERROR(WithContext(AddPort(output, has_batch, declaration.outputs),
                                "output " + Quote(output.name())));
    if (output.label_filename().empty()) continue;
    std::vector<std::string>& labels = declaration.outputs[output.name()].labels;
    ASSIGN_OR_RETURN(labels, ReadLabels(folder, output.label_filename()));
    declaration.fingerprint = absl::HashOf(declaration.fingerprint, labels);
  }
  return absl::OkStatus();
}

absl::Status CheckNames(std::string_view side, const Declaration::Ports& ports, const auto& known) {
  for (const auto& [name, port] : ports) {
    if (!known.contains(name))
      return InvalidArgument(kConfigFile, " has the ", side, " ", Quote(name),
                             ", which the model lacks");
  }
  return absl::OkStatus();
}

}  // namespace

bool IsOnnxPlatform(std::string_view name) {
  return name == "onnx" || name == "onnxruntime" || name == "onnxruntime_onnx" ||
         name == "onnx_onnxv1";
}

absl::Status CheckPlatform(std::string_view name) {
  if (name.empty() || name == "tensorflow" || name == "tensorflow_savedmodel" ||
      name == "huggingface" || IsOnnxPlatform(name))
    return absl::OkStatus();
  return InvalidArgument("its platform is ", Quote(name),
                         ", but must be 'tensorflow', 'onnx' or 'huggingface'");
}

absl::StatusOr<Declaration> Declaration::Read(const std::string& folder) {
  Declaration declaration;
  const std::string path = JoinPath(folder, kConfigFile);
  if (std::error_code absent;
      !std::filesystem::exists(std::filesystem::symlink_status(path, absent)))
    return declaration;
  ASSIGN_OR_RETURN(const std::string text, ReadOperatorsFile(path));
  const absl::Status parsed = ParseTextProto(kConfigFile, WithColonsBeforeLists(text),
                                             /*skip_unknown=*/true, declaration.config);
  if (!parsed.ok()) return InvalidArgument(parsed.message());
  declaration.fingerprint = absl::HashOf(text);
  RETURN_IF_ERROR(WithContext(Interpret(folder, declaration), kConfigFile));
  return declaration;
}

void Declaration::ApplyTo(compat::ModelConfig& served) const {
  served.set_model_platform(config.platform().empty() ? config.backend() : config.platform());
  served.set_precision(ParameterOf(config, kPrecisionParameter));
  served.set_pad_sequences(PadsSequences(config).value_or(false));
  const inference::ModelVersionPolicy& declared = config.version_policy();
  compat::VersionPolicy& policy = *served.mutable_model_version_policy();
  if (declared.has_all()) {
    policy.mutable_all();
  } else if (declared.has_specific()) {
    *policy.mutable_specific()->mutable_versions() = declared.specific().versions();
  } else {
    policy.mutable_latest()->set_num_versions(declared.latest().num_versions());
  }
}

absl::Status Declaration::CheckAgainst(const Signatures& signatures) const {
  if (signature.empty() && inputs.empty() && outputs.empty()) return absl::OkStatus();
  const std::string name = DefaultSignature(signatures, this);
  const auto found = signatures.find(name);
  if (found == signatures.end())
    return InvalidArgument("the model has no signature ", Quote(name), "; choose one with the ",
                           "parameter TF_SIGNATURE_DEF in ", kConfigFile);
  RETURN_IF_ERROR(CheckNames("input", inputs, found->second.inputs()));
  return CheckNames("output", outputs, found->second.outputs());
}

std::string DefaultSignature(const Signatures& signatures, const Declaration* declaration) {
  if (declaration != nullptr && !declaration->signature.empty()) return declaration->signature;
  return signatures.size() == 1 ? signatures.begin()->first : "serving_default";
}

}  // namespace tensorweir

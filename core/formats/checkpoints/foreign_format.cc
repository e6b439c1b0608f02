#include "core/formats/checkpoints/foreign_format.h"

#include "absl/strings/match.h"

namespace tensorweir {
namespace {

constexpr std::string_view kExportWithKeras =
    "convert it to a SavedModel with keras.models.load_model(FILE).export(FOLDER)";

// Says what the file is and what to do about it, or nothing if it may be of a format that is read.
std::string Describe(std::string_view name, std::string_view head) {
  if (head.starts_with("\x89HDF\r\n\x1a\n")) {
    if (!absl::EndsWithIgnoreCase(name, ".weights.h5"))
      return absl::StrCat("an HDF5 file, as Keras writes for .h5; ", kExportWithKeras);
    return "an HDF5 file of Keras weights; build the model, and convert it to a SavedModel with "
           "model.load_weights(FILE) and model.export(FOLDER)";
  }
  if (head.starts_with("PK\x03\x04")) {
    // An archive starts with the name of its first member.
    if (absl::EndsWithIgnoreCase(name, ".keras") || absl::StrContains(head, "metadata.json"))
      return absl::StrCat("a Keras archive (.keras); ", kExportWithKeras);
    if (absl::StrContains(head, "data.pkl"))
      return "a PyTorch file; convert its weights with safetensors.torch.save_file";
    return "a zip archive; unpack it first";
  }
  if (head.starts_with("\x1f\x8b\x08")) return "compressed with gzip; unpack it first";
  if (head.size() >= 8 && head.substr(4, 4) == "TFL3")
    return "a TensorFlow Lite model; load the SavedModel that it was made from";
  if (absl::EndsWithIgnoreCase(name, ".onnx")) return "an ONNX model, and no checkpoint; load it";
  return "";
}

}  // namespace

absl::Status RefuseForeignFormat(const Files& files, const std::string& path) {
  constexpr int64_t kHeadBytes = 256;
  std::string description;
  if (files.IsFile(path)) {
    ASSIGN_OR_RETURN(const InputFile file, files.Open(path));
    ASSIGN_OR_RETURN(const std::string head, file.Read(0, std::min(file.size(), kHeadBytes)));
    description = Describe(path, head);
  } else if (files.IsFile(JoinPath(path, "model.weights.h5"))) {
    description = absl::StrCat("an unpacked Keras archive (.keras); ", kExportWithKeras);
  }
  if (description.empty()) return absl::OkStatus();
  return Unimplemented(Quote(path), " cannot be read here: it is ", description);
}

}  // namespace tensorweir

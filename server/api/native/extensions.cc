#include "server/api/native/extensions.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"

namespace tensorweir {
namespace {

// This lists each format with its extensions. Any other, as in "model.v2", is only a part of a
// name.
constexpr std::pair<std::string_view, std::string_view> kFormats[] = {
    {kBundleFormat, "ckpt"},
    {kSavedModelFormat, "savedmodel saved_model"},
    {"the index of a checkpoint", "index"},
    {"a GraphDef", "pb pbtxt graphdef"},
    {"a MetaGraphDef", "meta"},
    {"a protocol buffer", "proto protobuf binpb txtpb textproto pbtext prototxt"},
    {"safetensors", "safetensors safetensor sft"},
    {"an ONNX model", "onnx ort"},
    {"a TensorFlow Lite model", "tflite lite litertlm"},
    {"a TensorFlow.js model", "tfjs"},
    {"a Keras model", "keras"},
    {"HDF5", "h5 hdf5 hdf he5"},
    {"a PyTorch file", "pt pth pt2 pte ptl torchscript t7"},
    {"a Core ML model", "mlmodel mlpackage mlmodelc"},
    {"a TensorRT engine", "engine plan trt uff"},
    {"a GGML model", "gguf ggml"},
    {"another framework's model",
     "caffemodel pdmodel pdparams params nemo mar mnn rknn dlc nnef pmml mlir stablehlo vmfb ubj"},
    {"a file of raw bytes", "bin"},
    {"a Python pickle", "pkl pickle joblib"},
    {"a NumPy file", "npy npz"},
    {"a file of data", "mat msgpack parquet arrow csv tsv tfrecord tfrecords"},
    {"JSON", "json jsonl"},
    {"a text file", "txt yaml yml xml toml html"},
    {"a drawing", "dot gv svg png jpg jpeg pdf"},
    {"an archive", "zip tar tgz gz bz2 xz zst 7z"}};

}  // namespace

absl::Status CheckExtension(std::string_view path, std::string_view written) {
  const std::string_view name = path.substr(0, path.find_last_not_of("/ ") + 1);
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return absl::OkStatus();
  const std::string extension = absl::AsciiStrToLower(name.substr(dot + 1));
  for (const auto& [format, extensions] : kFormats) {
    const std::vector<std::string_view> each = absl::StrSplit(extensions, ' ');
    if (format == written || std::ranges::count(each, extension) == 0) continue;
    return InvalidArgument(
        Quote(path), " is named as ", format, " would be, but what would be written is ", written,
        "; leave out '.", extension, "', or give the `format`. Names that end in ",
        written == kSavedModelFormat ? "'.pb', '.pbtxt', '.json', '.onnx' or " : "",
        "'.safetensors' get that format");
  }
  return absl::OkStatus();
}

}  // namespace tensorweir

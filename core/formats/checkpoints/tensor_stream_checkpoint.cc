#include "core/formats/checkpoints/tensor_stream_checkpoint.h"

#include <zlib.h>

#include "absl/strings/escaping.h"
#include "core/formats/tensor_stream/values.h"

namespace tensorweir {
namespace {

// No shape bounds the text of a string tensor.
constexpr int64_t kMaxStringBytes = 64 << 20;

std::string FileName(std::optional<int64_t> step) {
  return step ? absl::StrCat("model-", *step, "-.ckpt") : "model-.ckpt";
}

// Whether base64 is long enough for a zlib stream, and starts with one of its four headers.
bool LooksCompressed(std::string_view base64) {
  std::string start;
  if (base64.size() < 12 || !absl::Base64Unescape(base64.substr(0, 4), &start)) return false;
  return start.size() == 3 && start[0] == '\x78' && absl::StrContains("\x01\x5e\x9c\xda", start[1]);
}

// Returns nullopt unless `stream` is a zlib stream that ends within `limit` bytes.
std::optional<std::string> Inflate(const std::string& stream, int64_t limit) {
  constexpr int64_t kBestRatio = 1032;  // Deflate compresses no better than this.
  uLongf size = std::min(limit, kBestRatio * std::ssize(stream));
  const auto bytes = std::make_unique_for_overwrite<char[]>(size);
  if (uncompress(reinterpret_cast<Bytef*>(bytes.get()), &size,
                 reinterpret_cast<const Bytef*>(stream.data()), stream.size()) != Z_OK)
    return std::nullopt;
  return std::string(bytes.get(), size);
}

absl::StatusOr<std::string> Deflate(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string stream(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(stream.data()), &size,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), Z_BEST_SPEED) != Z_OK)
    return ResourceExhausted("cannot compress ", bytes.size(), " bytes");
  stream.resize(size);
  return stream;
}

class TensorStreamCheckpoint final : public Checkpoint {
 public:
  absl::Status Index(const Tree& root) {
    const Tree& variables = root["variables"];
    if (variables.kind != Tree::Kind::kMap)
      return Corrupt(path, "it is not a checkpoint of any known format");
    step = root["global_step"].integer();
    size_t streams = 0;
    for (size_t i = 0; i < variables.keys.size(); ++i) {
      const std::string& key = variables.keys[i];
      const Tree& value = *(values_[key] = variables.items[i]);
      const bool is_packed = value.kind == Tree::Kind::kMap;
      const PartialShape shape =
          is_packed ? TensorStreamShape(value["shape"]) : ShapeOfLists(value);
      if (!shape.is_known() || !CheckShape(DType::kUint8, shape.dims()).ok() ||
          (is_packed && !value["data"]))
        return Corrupt(path, Quote(key), " has no valid shape and data");
      entries[key] = {DType::kInvalid, shape.dims()};
      streams += LooksCompressed(value["data"].text) ? 1 : 0;
    }
    is_compressed_ = 2 * streams > entries.size();
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Read(const std::string& key, DType dtype,
                              const StopToken& stop) const override {
    RETURN_IF_ERROR(stop.Check());
    absl::StatusOr<Tensor> value = Decode(*values_.at(key), {dtype, entries.at(key).shape});
    if (value.ok() || absl::IsResourceExhausted(value.status())) return value;
    return Corrupt(path, Quote(key), ": ", value.status().message());
  }

 private:
  absl::StatusOr<Tensor> Decode(const Tree& value, const TensorType& type) const {
    if (value.kind != Tree::Kind::kMap) return TensorOfLists(value, type.dtype);
    std::string bytes;
    if (!absl::Base64Unescape(value["data"].text, &bytes))
      return InvalidArgument("its data is not base64");
    if (!is_compressed_) return Unpack(bytes, type);
    const int64_t limit =
        type.dtype == DType::kString ? kMaxStringBytes : 8 * NumElements(type.shape);
    if (const std::optional<std::string> inflated = Inflate(bytes, limit))
      return Unpack(*inflated, type);
    return InvalidArgument("its compressed data is damaged, or holds more than a ", type);
  }

  // The file does not say whether it is compressed. By chance, plain bytes start as zlib's do once
  // in some 16,000 variables, so it is taken to be compressed if most variables start so.
  bool is_compressed_ = false;
  std::map<std::string, TreePtr> values_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Checkpoint>> OpenTensorStreamCheckpoint(const Files& files,
                                                                       const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, files.Read(path));
  ASSIGN_OR_RETURN(const TreePtr root, ParseYaml(path, text));
  auto checkpoint = std::make_unique<TensorStreamCheckpoint>();
  checkpoint->path = path;
  checkpoint->format = "tensor_stream checkpoint";
  checkpoint->is_partial = true;
  RETURN_IF_ERROR(checkpoint->Index(*root));
  return checkpoint;
}

absl::StatusOr<std::unique_ptr<Checkpoint>> OpenTensorStreamFolder(const Files& files,
                                                                   const std::string& folder) {
  const std::string file = JoinPath(folder, kTensorStreamMeta);
  ASSIGN_OR_RETURN(const std::string text, files.Read(file));
  ASSIGN_OR_RETURN(const TreePtr meta, ParseYaml(file, text));
  if (meta->kind != Tree::Kind::kMap) return Corrupt(file, "it is not a JSON object");
  const std::optional<int64_t> step = (*meta)["gs"].integer();
  ASSIGN_OR_RETURN(auto checkpoint,
                   OpenTensorStreamCheckpoint(files, JoinPath(folder, FileName(step))));
  checkpoint->step = step;
  return checkpoint;
}

absl::Status WriteTensorStreamFolder(const Files& files, const std::string& folder,
                                     const NamedTensors& tensors, std::optional<int64_t> step,
                                     const StopToken& stop) {
  ASSIGN_OR_RETURN(OutputFile file, files.Create(JoinPath(folder, FileName(step))));
  RETURN_IF_ERROR(file.Append(tensors.empty() ? "---\nvariables: {}\n" : "---\nvariables:\n"));
  for (const auto& [key, value] : tensors) {
    RETURN_IF_ERROR(stop.Check());
    ASSIGN_OR_RETURN(const Tensor here, FetchOnce(value));
    ASSIGN_OR_RETURN(const std::string bytes, Pack(here));
    if (value.dtype() == DType::kString && std::ssize(bytes) > kMaxStringBytes)
      return ResourceExhausted("the strings of ", Quote(key), " take over ", kMaxStringBytes,
                               " bytes");
    ASSIGN_OR_RETURN(const std::string stream, Deflate(bytes));
    RETURN_IF_ERROR(file.Append(absl::StrCat("  ", YamlString(key),
                                             ":\n    shape: ", ShapeString(value.shape()),
                                             "\n    data: ", absl::Base64Escape(stream), "\n")));
  }
  if (file.size() > Files::kMaxWholeFile)
    return ResourceExhausted("a tensor_stream checkpoint may take ", Files::kMaxWholeFile,
                             " bytes, not ", file.size());
  // Both are on the disk before either takes its name, so that a full disk changes nothing.
  ASSIGN_OR_RETURN(OutputFile meta, files.Create(JoinPath(folder, kTensorStreamMeta)));
  RETURN_IF_ERROR(meta.Append(absl::StrCat("{\"gs\":", step ? absl::StrCat(*step) : "null", "}")));
  RETURN_IF_ERROR(meta.Sync());
  RETURN_IF_ERROR(file.Commit());
  return meta.Commit();
}

}  // namespace tensorweir

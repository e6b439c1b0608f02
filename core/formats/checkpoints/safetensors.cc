#include "core/formats/checkpoints/safetensors.h"

#include <cmath>

#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"

namespace tensorweir {
namespace {

namespace pb = google::protobuf;

constexpr uint64_t kMaxHeaderBytes = 32 << 20;
constexpr std::string_view kMetadataKey = "__metadata__";

using Spelling = std::pair<std::string_view, DType>;
// The last three have the numbers that TensorFlow gives them, so that a refusal can name them.
constexpr Spelling kTypes[] = {
    {"F64", DType::kFloat64},   {"F32", DType::kFloat32}, {"F16", DType::kFloat16},
    {"BF16", DType::kBfloat16}, {"I64", DType::kInt64},   {"I32", DType::kInt32},
    {"I16", DType::kInt16},     {"I8", DType::kInt8},     {"U64", DType::kUint64},
    {"U32", DType::kUint32},    {"U16", DType::kUint16},  {"U8", DType::kUint8},
    {"BOOL", DType::kBool},     {"C64", DType{8}},        {"F8_E5M2", DType{24}},
    {"F8_E4M3", DType{25}}};

std::optional<Dims> CountsIn(const pb::Value& list) {
  Dims counts;
  for (const pb::Value& item : list.list_value().values()) {
    const double number = item.has_number_value() ? item.number_value() : -1;
    if (!(number >= 0 && number < 0x1p53 && number == std::floor(number))) return std::nullopt;
    counts.push_back(static_cast<int64_t>(number));
  }
  return list.has_list_value() ? std::optional(counts) : std::nullopt;
}

class Safetensors final : public Checkpoint {
 public:
  explicit Safetensors(InputFile file) : file_(std::move(file)) {
    path = file_.name();
    format = "safetensors";
  }

  absl::Status ReadHeader() {
    uint64_t length = 0;
    RETURN_IF_ERROR(file_.Read(0, sizeof(length), &length));
    if (std::string_view(reinterpret_cast<const char*>(&length), sizeof(length)) == "version ")
      return Corrupt(path, "it is a pointer of Git LFS, and not the weights; run `git lfs pull`");
    if (length > kMaxHeaderBytes)
      return Corrupt(path, "its header claims ", length, " bytes, and the limit is ",
                     kMaxHeaderBytes);
    ASSIGN_OR_RETURN(const std::string json, file_.Read(sizeof(length), length));
    pb::Struct header;
    if (const absl::Status status = pb::util::JsonStringToMessage(json, &header); !status.ok())
      return Corrupt(path, "its header is not JSON: ", Quote(status.message()));
    std::vector<std::pair<int64_t, int64_t>> ranges;
    const auto data_start = static_cast<int64_t>(sizeof(length) + length);
    for (auto& [key, value] : *header.mutable_fields()) {
      if (key == kMetadataKey) continue;
      auto& fields = *value.mutable_struct_value()->mutable_fields();
      const std::string dtype = fields["dtype"].string_value();
      const auto* known = std::ranges::find(kTypes, dtype, &Spelling::first);
      const std::optional<Dims> shape = CountsIn(fields["shape"]);
      const Dims range = CountsIn(fields["data_offsets"]).value_or(Dims());
      if (!shape || range.size() != 2 || range[0] > range[1] || known == std::end(kTypes))
        return Corrupt(path, Quote(key), " has no valid dtype, shape and data_offsets");
      const TensorType& type = entries[key] = {known->second, *shape};
      RETURN_IF_ERROR(file_.CheckRange(data_start + range[0], range[1] - range[0]));
      if (kPlainTypes.contains(type.dtype) &&
          (!CheckShape(type.dtype, type.shape).ok() ||
           NumElements(type.shape) * SizeOf(type.dtype) != range[1] - range[0]))
        return Corrupt(path, Quote(key), " is ", type, ", but has ", range[1] - range[0], " bytes");
      offsets_[key] = data_start + range[0];
      ranges.emplace_back(range[0], range[1]);
    }
    std::ranges::sort(ranges);
    for (size_t i = 1; i < ranges.size(); ++i) {
      if (ranges[i].first < ranges[i - 1].second) return Corrupt(path, "its tensors overlap");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Read(const std::string& key, DType, const StopToken& stop) const override {
    RETURN_IF_ERROR(stop.Check());
    ASSIGN_OR_RETURN(Tensor value, Tensor::Allocate(entries.at(key)));
    RETURN_IF_ERROR(file_.Read(offsets_.at(key), value.byte_size(), value.data()));
    RETURN_IF_ERROR(CheckElements(value, path, key));
    return value;
  }

  // The format has no checksums.
  absl::StatusOr<std::optional<Bytes>> Verify(const std::string& key,
                                              const StopToken&) const override {
    if (!kNumberTypes.contains(entries.at(key).dtype)) return std::nullopt;
    return Bytes{&file_, offsets_.at(key)};
  }

 private:
  const InputFile file_;
  std::map<std::string, int64_t> offsets_;
};

pb::Value ListOf(const Dims& numbers) {
  pb::Value value;
  pb::ListValue& list = *value.mutable_list_value();
  for (int64_t number : numbers) list.add_values()->set_number_value(static_cast<double>(number));
  return value;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Checkpoint>> OpenSafetensors(const Files& files,
                                                            const std::string& path) {
  ASSIGN_OR_RETURN(InputFile file, files.Open(path));
  auto checkpoint = std::make_unique<Safetensors>(std::move(file));
  RETURN_IF_ERROR(checkpoint->ReadHeader());
  return checkpoint;
}

absl::Status WriteSafetensors(const Files& files, const std::string& path,
                              const NamedTensors& tensors, const StopToken& stop) {
  // With the widest elements first, every tensor is aligned.
  std::vector<std::pair<std::string, Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& entry) { return SizeOf(entry.second.dtype()); });
  pb::Struct header;
  int64_t offset = 0;
  for (const auto& [key, value] : ordered) {
    if (!kPlainTypes.contains(value.dtype()) || key == kMetadataKey)
      return InvalidArgument("safetensors cannot hold ", Quote(key), ", which is ", value.type());
    auto& fields = *(*header.mutable_fields())[key].mutable_struct_value()->mutable_fields();
    fields["dtype"].set_string_value(
        std::ranges::find(kTypes, value.dtype(), &Spelling::second)->first);
    fields["shape"] = ListOf(value.shape());
    fields["data_offsets"] = ListOf({offset, offset + value.byte_size()});
    offset += value.byte_size();
  }
  std::string json;
  RETURN_IF_ERROR(pb::util::MessageToJsonString(header, &json));
  const uint64_t length = (json.size() + 7) / 8 * 8;
  if (length > kMaxHeaderBytes)
    return ResourceExhausted("a header may take ", kMaxHeaderBytes, " bytes, not ", length);
  json.resize(length, ' ');
  ASSIGN_OR_RETURN(OutputFile file, files.Create(path));
  RETURN_IF_ERROR(file.Append({reinterpret_cast<const char*>(&length), sizeof(length)}));
  RETURN_IF_ERROR(file.Append(json));
  for (const auto& [key, value] : ordered) {
    RETURN_IF_ERROR(stop.Check());
    ASSIGN_OR_RETURN(const Tensor here, FetchOnce(value));
    RETURN_IF_ERROR(file.Append(here.bytes()));
  }
  return file.Commit();
}

}  // namespace tensorweir

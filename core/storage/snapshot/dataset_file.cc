#include "core/storage/snapshot/dataset_file.h"

#include "core/formats/checkpoints/checkpoint.h"
#include "core/formats/checkpoints/checksum.h"
#include "core/tensor/codec/proto_codec.h"

namespace tensorweir {
namespace {

using Column = state::Dataset::Column;

constexpr size_t kPieceBytes = 1 << 20;
constexpr int64_t kLengthBytes = sizeof(uint64_t);

absl::Status WriteColumn(const Tensor& value, OutputFile& file, Column& listed,
                         const StopToken& stop) {
  const auto append = [&](std::string_view bytes) -> absl::Status {
    for (size_t done = 0; done < bytes.size(); done += kPieceBytes) {
      RETURN_IF_ERROR(stop.Check());
      listed.set_crc32c(Checksum(bytes.substr(done, kPieceBytes), listed.crc32c()));
      RETURN_IF_ERROR(file.Append(bytes.substr(done, kPieceBytes)));
    }
    listed.set_bytes(listed.bytes() + std::ssize(bytes));
    return absl::OkStatus();
  };
  listed.set_dtype(static_cast<v1::DataType>(value.dtype()));
  EncodeShape(value.shape(), *listed.mutable_shape());
  if (value.dtype() != DType::kString) return append(value.bytes());
  std::string pending;
  for (const std::string& text : value.elements<std::string>()) {
    const uint64_t length = text.size();
    pending.append(reinterpret_cast<const char*>(&length), kLengthBytes);
  }
  for (const std::string& text : value.elements<std::string>()) {
    pending += text;
    if (pending.size() >= kPieceBytes) RETURN_IF_ERROR(append(std::exchange(pending, {})));
  }
  return append(pending);
}

// Returns false if the lengths do not add up to the bytes.
bool SplitStrings(std::string_view bytes, std::span<std::string> strings) {
  std::string_view rest = bytes.substr(strings.size() * kLengthBytes);
  for (size_t i = 0; i < strings.size(); ++i) {
    uint64_t length = 0;
    bytes.copy(reinterpret_cast<char*>(&length), kLengthBytes, i * kLengthBytes);
    if (length > rest.size()) return false;
    strings[i] = rest.substr(0, length);
    rest.remove_prefix(length);
  }
  return rest.empty();
}

absl::StatusOr<Tensor> ReadColumn(const Column& listed, const InputFile& file, int64_t offset) {
  absl::Status damaged = Corrupt(file.name(), "column ", Quote(listed.name()), " is damaged");
  RETURN_IF_ERROR(file.CheckRange(offset, listed.bytes()));
  const auto dtype = static_cast<DType>(listed.dtype());
  ASSIGN_OR_RETURN(const PartialShape shape, DecodeShape(listed.shape()));
  if (!kTensorTypes.contains(dtype) || !shape.is_known() || shape.rank() == 0) return damaged;
  RETURN_IF_ERROR(CheckShape(dtype, shape.dims()));
  if (dtype == DType::kString ? listed.bytes() / kLengthBytes < shape.size()
                              : listed.bytes() != shape.size() * SizeOf(dtype))
    return damaged;
  ASSIGN_OR_RETURN(Tensor value, Tensor::Allocate({dtype, shape.dims()}));
  if (dtype != DType::kString) {
    RETURN_IF_ERROR(file.Read(offset, listed.bytes(), value.data()));
    if (Checksum(value.bytes()) != listed.crc32c()) return damaged;
    RETURN_IF_ERROR(CheckElements(value, file.name(), listed.name()));
    return value;
  }
  ASSIGN_OR_RETURN(const std::string bytes, file.Read(offset, listed.bytes()));
  if (Checksum(bytes) != listed.crc32c() ||
      !SplitStrings(bytes, value.mutable_elements<std::string>()))
    return damaged;
  RETURN_IF_ERROR(value.ChargeForText());
  return value;
}

}  // namespace

absl::Status WriteDataset(const Dataset& dataset, const Files& files, const std::string& file,
                          state::Dataset& listing, const StopToken& stop) {
  ASSIGN_OR_RETURN(OutputFile output, files.Create(file));
  for (const auto& [name, column] : dataset.columns) {
    Column& listed = *listing.add_columns();
    listed.set_name(name);
    RETURN_IF_ERROR(WriteColumn(column, output, listed, stop));
  }
  return output.Commit();
}

absl::StatusOr<Dataset> ReadDataset(const state::Dataset& listing, const Files& files,
                                    const std::string& file) {
  ASSIGN_OR_RETURN(const InputFile input, files.Open(file));
  DatasetBuilder builder;
  int64_t offset = 0;
  for (const Column& listed : listing.columns()) {
    ASSIGN_OR_RETURN(Tensor column, ReadColumn(listed, input, offset));
    RETURN_IF_ERROR(builder.Append(listed.name(), std::move(column)));
    offset += listed.bytes();
  }
  return builder.Finish();
}

}  // namespace tensorweir

#include "core/storage/snapshot/dataset_file.h"

#include "core/formats/checkpoints/checkpoint.h"
#include "core/formats/checkpoints/checksum.h"
#include "core/ops/support/dims.h"
#include "core/tensor/codec/proto_codec.h"

namespace tensorweir {
namespace {

using Listed = state::Dataset::Column;

constexpr size_t kPieceBytes = 1 << 20;
constexpr int64_t kLengthBytes = sizeof(uint64_t);

absl::Status WriteColumn(const Column& column, OutputFile& file, Listed& listed,
                         const StopToken& stop) {
  const auto write = [&](std::string_view bytes) -> absl::Status {
    for (size_t done = 0; done < bytes.size(); done += kPieceBytes) {
      RETURN_IF_ERROR(stop.Check());
      listed.set_crc32c(Checksum(bytes.substr(done, kPieceBytes), listed.crc32c()));
      RETURN_IF_ERROR(file.Append(bytes.substr(done, kPieceBytes)));
    }
    listed.set_bytes(listed.bytes() + std::ssize(bytes));
    return absl::OkStatus();
  };
  std::string pending;
  const auto append = [&](std::string_view bytes) -> absl::Status {
    if (pending.size() + bytes.size() > kPieceBytes)
      RETURN_IF_ERROR(write(std::exchange(pending, {})));
    if (bytes.size() > kPieceBytes) return write(bytes);
    pending += bytes;
    return absl::OkStatus();
  };
  const auto& [dtype, shape] = column.type();
  listed.set_dtype(static_cast<v1::DataType>(dtype));
  EncodeShape(shape, *listed.mutable_shape());
  listed.set_on_disk(!column.value());
  for (int64_t i = 0, size = dtype == DType::kString ? NumElements(shape) : 0; i < size; ++i) {
    const int64_t length = column.LengthOf(i);
    RETURN_IF_ERROR(append({reinterpret_cast<const char*>(&length), kLengthBytes}));
  }
  RETURN_IF_ERROR(column.ReadBytes(append));
  return write(pending);
}

absl::Status Damaged(const Listed& listed, const InputFile& file) {
  return Corrupt(file.name(), "column ", Quote(listed.name()), " is damaged");
}

// Checks the column's bytes, and leaves them in the file.
absl::StatusOr<Column> OpenColumn(const Listed& listed, TensorType type, Column::Stored stored) {
  const InputFile& file = stored.file;
  uint32_t crc = 0;
  for (int64_t done = 0; done < listed.bytes(); done += kPieceBytes) {
    ASSIGN_OR_RETURN(
        const std::string piece,
        file.Read(stored.offset + done, std::min<int64_t>(kPieceBytes, listed.bytes() - done)));
    crc = Checksum(piece, crc);
  }
  // Only some bytes are valid bools, and none of those is ever kept on the disk.
  if (crc != listed.crc32c() || type.dtype == DType::kBool) return Damaged(listed, file);
  if (type.dtype != DType::kString) return Column(std::move(type), std::move(stored));
  ASSIGN_OR_RETURN(stored.ends, Tensor::Allocate({DType::kInt64, {NumElements(type.shape)}}));
  RETURN_IF_ERROR(file.Read(stored.offset, stored.ends.byte_size(), stored.ends.data()));
  stored.offset += stored.ends.byte_size();
  const int64_t total = listed.bytes() - stored.ends.byte_size();
  int64_t sum = 0;
  for (int64_t& length : stored.ends.mutable_elements<int64_t>()) {
    if (length < 0 || length > total - sum) return Damaged(listed, file);
    length = sum += length;
  }
  if (sum != total) return Damaged(listed, file);
  return Column(std::move(type), std::move(stored));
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

absl::StatusOr<Column> ReadColumn(const Listed& listed, InputFile file, int64_t offset) {
  absl::Status damaged = Damaged(listed, file);
  RETURN_IF_ERROR(file.CheckRange(offset, listed.bytes()));
  const auto dtype = static_cast<DType>(listed.dtype());
  ASSIGN_OR_RETURN(const PartialShape shape, DecodeShape(listed.shape()));
  if (!kTensorTypes.contains(dtype) || !shape.is_known() || shape.rank() == 0 || shape.dim(0) == 0)
    return damaged;
  // The limit on a tensor's size is not for what stays on the disk.
  RETURN_IF_ERROR(CheckShape(dtype, listed.on_disk() ? Tail(shape.dims(), 1) : shape.dims()));
  RETURN_IF_ERROR(CheckShape(DType::kInt64, {{shape.dim(0)}}));
  if (MultiplySizes(shape.dim(0), NumElements(Tail(shape.dims(), 1))) > listed.bytes())
    return damaged;
  if (dtype == DType::kString ? listed.bytes() / kLengthBytes < shape.size()
                              : listed.bytes() != shape.size() * SizeOf(dtype))
    return damaged;
  if (listed.on_disk()) return OpenColumn(listed, {dtype, shape.dims()}, {std::move(file), offset});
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
    Listed& listed = *listing.add_columns();
    listed.set_name(name);
    RETURN_IF_ERROR(WriteColumn(column, output, listed, stop));
  }
  return output.Commit();
}

absl::StatusOr<Dataset> ReadDataset(const state::Dataset& listing, const Files& files,
                                    const std::string& file) {
  Dataset dataset;
  int64_t offset = 0;
  for (const Listed& listed : listing.columns()) {
    ASSIGN_OR_RETURN(InputFile input, files.Open(file));
    ASSIGN_OR_RETURN(const Column column, ReadColumn(listed, std::move(input), offset));
    if ((dataset.rows > 0 && column.rows() != dataset.rows) ||
        !dataset.columns.try_emplace(listed.name(), column).second)
      return Corrupt(file, "column ", Quote(listed.name()), " does not fit the others");
    dataset.rows = column.rows();
    offset += listed.bytes();
  }
  if (dataset.rows == 0) return Corrupt(file, "it has no columns");
  return dataset;
}

}  // namespace tensorweir

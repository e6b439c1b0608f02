#include "core/data/column_writer.h"

#include <cstring>

#include "base/files/files.h"
#include "base/limits.h"

namespace tensorweir {
namespace {

constexpr char kFileName[] = "rows";
constexpr int64_t kPieceBytes = 1 << 20;

// Returns how much of a column may stay in memory. The rest of that is for the model.
int64_t MaxBytesInMemory() {
  return std::min({int64_t{128} << 20, Account::Current().host_limit() / 16, limits.tensor_bytes});
}

}  // namespace

absl::Status ColumnWriter::Add(std::string_view row) {
  pending_ += row;
  bytes_ += std::ssize(row);
  ++rows_;
  if (dtype_ == DType::kString) ends_.push_back(bytes_);
  // A string in memory takes more than its letters.
  const int64_t overhead = file_ ? 0 : std::ssize(ends_) * SizeOf(DType::kString);
  if (std::ssize(pending_) + overhead > (file_ ? kPieceBytes : MaxBytesInMemory()))
    RETURN_IF_ERROR(Flush());
  return charge_.Set(
      static_cast<int64_t>(pending_.capacity() + ends_.capacity() * sizeof(int64_t)));
}

absl::Status ColumnWriter::Flush() {
  if (!file_) {
    ASSIGN_OR_RETURN(folder_, TemporaryFolder::Make());
    ASSIGN_OR_RETURN(OutputFile file, Files(folder_->path()).Create(kFileName, /*tidies=*/false));
    file_.emplace(std::move(file));
  }
  return file_->Append(std::exchange(pending_, {}));
}

absl::StatusOr<Column> ColumnWriter::Finish() && {
  TensorType type{dtype_, row_shape_};
  type.shape.insert(type.shape.begin(), rows_);
  if (file_) {
    RETURN_IF_ERROR(Flush());
    RETURN_IF_ERROR(file_->Publish());
    ASSIGN_OR_RETURN(InputFile file, Files(folder_->path()).Open(kFileName));
    const Tensor ends = dtype_ == DType::kString ? Tensor::Of<int64_t>({rows_}, ends_) : Tensor();
    return Column(std::move(type), {std::move(file), 0, ends, folder_});
  }
  ASSIGN_OR_RETURN(Tensor value, Tensor::Allocate(type));
  if (dtype_ != DType::kString) std::memcpy(value.data(), pending_.data(), pending_.size());
  for (int64_t i = 0, start = 0; i < std::ssize(ends_); start = ends_[i++])
    value.mutable_elements<std::string>()[i] = pending_.substr(start, ends_[i] - start);
  RETURN_IF_ERROR(value.ChargeForText());
  return Column(std::move(value));
}

}  // namespace tensorweir

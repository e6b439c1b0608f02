#include "core/training/column.h"

#include "core/ops/support/dims.h"
#include "core/ops/support/host_tensor.h"

namespace tensorweir {

Column Column::WithRowShape(const Dims& shape) const {
  Column column = *this;
  column.type_.shape = shape;
  column.type_.shape.insert(column.type_.shape.begin(), rows());
  if (value_) column.value_ = value_.Reshaped(column.type_.shape);
  return column;
}

int64_t Column::StartOf(int64_t index) const {
  if (!stored_->ends) return index * SizeOf(type_.dtype);
  return index == 0 ? 0 : stored_->ends.elements<int64_t>()[index - 1];
}

int64_t Column::LengthOf(int64_t index) const {
  return value_ ? std::ssize(value_.elements<std::string>()[index])
                : StartOf(index + 1) - StartOf(index);
}

absl::StatusOr<Tensor> Column::Pick(std::span<const int64_t> rows) const {
  ASSIGN_OR_RETURN(Tensor batch,
                   Tensor::Allocate({type_.dtype, WithSize(type_.shape, 0, std::ssize(rows))}));
  const int64_t width = NumElements(type_.shape) / this->rows();
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    const int64_t first = rows[i] * width;
    if (value_) {
      CopyElements(value_, first, batch, i * width, width);
    } else if (type_.dtype != DType::kString) {
      RETURN_IF_ERROR(stored_->file.Read(stored_->offset + StartOf(first), StartOf(width),
                                         static_cast<char*>(batch.data()) + StartOf(i * width)));
    } else {
      for (int64_t k = 0; k < width; ++k) {
        ASSIGN_OR_RETURN(
            batch.mutable_elements<std::string>()[i * width + k],
            stored_->file.Read(stored_->offset + StartOf(first + k), LengthOf(first + k)));
      }
    }
  }
  RETURN_IF_ERROR(batch.ChargeForText());
  return batch;
}

absl::Status Column::ReadBytes(absl::FunctionRef<absl::Status(std::string_view)> take) const {
  if (value_ && type_.dtype != DType::kString) return take(value_.bytes());
  if (value_) {
    for (const std::string& text : value_.elements<std::string>()) RETURN_IF_ERROR(take(text));
    return absl::OkStatus();
  }
  constexpr int64_t kPieceBytes = 1 << 20;
  const int64_t total = StartOf(NumElements(type_.shape));
  for (int64_t done = 0; done < total; done += kPieceBytes) {
    ASSIGN_OR_RETURN(
        const std::string piece,
        stored_->file.Read(stored_->offset + done, std::min(kPieceBytes, total - done)));
    RETURN_IF_ERROR(take(piece));
  }
  return absl::OkStatus();
}

}  // namespace tensorweir

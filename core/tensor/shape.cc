#include "core/tensor/shape.h"

#include <algorithm>

#include "absl/numeric/int128.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/limits.h"
#include "core/tensor/buffer.h"

namespace tensorweir {

std::string ShapeString(std::span<const int64_t> shape) {
  return absl::StrCat("[", absl::StrJoin(shape, ", "), "]");
}

absl::Status CheckShape(DType dtype, std::span<const int64_t> shape) {
  if (std::ssize(shape) > limits.rank) {
    return InvalidArgument("a tensor may have ", limits.rank, " dimensions, not ", shape.size(),
                           " (--max_rank)");
  }
  int64_t product = 1;  // Zeros are skipped: an empty tensor still has strides.
  for (int64_t size : shape) {
    if (size < 0) return InvalidArgument("shape ", ShapeString(shape), " has a negative size");
    if (size > 0 && __builtin_mul_overflow(product, size, &product)) {
      return InvalidArgument("shape ", ShapeString(shape), " has more than 2^63 elements");
    }
  }
  const auto bytes = absl::int128(NumElements(shape)) * std::max(SizeOf(dtype), 1);
  if (bytes > limits.tensor_bytes) {
    return ResourceExhausted("a ", dtype, " tensor of shape ", ShapeString(shape),
                             " is larger than ", limits.tensor_bytes, " bytes (--max_tensor_mb)");
  }
  if (bytes > HostMemoryLimit()) {
    return ResourceExhausted("a ", dtype, " tensor of shape ", ShapeString(shape),
                             " is larger than the server's memory, ", HostMemoryLimit(),
                             " bytes (--max_memory_mb)");
  }
  return absl::OkStatus();
}

absl::Status CheckPartialShape(DType dtype, const PartialShape& shape) {
  if (shape.is_known()) return CheckShape(dtype, shape.dims());
  Dims least = shape.dims();
  std::ranges::replace(least, kUnknown, 0);
  return CheckShape(dtype, least);
}

PartialShape PartialShape::OfRank(int64_t rank) {
  return rank < 0 || rank > kMaxRank ? PartialShape() : PartialShape(Dims(rank, kUnknown));
}

bool PartialShape::is_known() const {
  return has_rank_ && std::ranges::find(dims_, kUnknown) == dims_.end();
}

bool PartialShape::IsCompatible(const PartialShape& other) const {
  return !has_rank_ || !other.has_rank_ || std::ranges::equal(dims_, other.dims_, DimsAgree);
}

std::string PartialShape::ToString() const {
  if (!has_rank_) return "[any shape]";
  const auto format = [](std::string* out, int64_t size) {
    out->append(size == kUnknown ? "?" : absl::StrCat(size));
  };
  return absl::StrCat("[", absl::StrJoin(dims_, ", ", format), "]");
}

absl::StatusOr<PartialShape> MergeShapes(const PartialShape& a, const PartialShape& b) {
  if (!a.IsCompatible(b)) return InvalidArgument("shapes ", a, " and ", b, " must be the same");
  if (!a.has_rank() || !b.has_rank()) return a.has_rank() ? a : b;
  Dims dims = a.dims();
  for (int i = 0; i < a.rank(); ++i) dims[i] = std::max(dims[i], b.dim(i));
  return PartialShape(dims);
}

absl::StatusOr<PartialShape> BroadcastShapes(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank()) return PartialShape();
  Dims dims(std::max(a.rank(), b.rank()));
  for (int i = 1; i <= static_cast<int>(dims.size()); ++i) {
    const int64_t x = i <= a.rank() ? a.dim(-i) : 1;
    const int64_t y = i <= b.rank() ? b.dim(-i) : 1;
    if (x != 1 && y != 1 && !DimsAgree(x, y)) {
      return InvalidArgument("shapes ", a, " and ", b, " cannot be broadcast together");
    }
    dims.end()[-i] = x == 1 ? y : y == 1 ? x : std::max(x, y);
  }
  return PartialShape(dims);
}

}  // namespace tensorweir

#include "core/ops/support/host_tensor.h"

#include <cstring>

#include "base/errors.h"
#include "core/ops/support/dims.h"
#include "kernels/ir/text_allowance.h"

namespace tensorweir {

absl::StatusOr<Tensor> Zeros(TensorType type) {
  ASSIGN_OR_RETURN(Tensor zeros, Tensor::Allocate(std::move(type)));
  if (zeros.dtype() != DType::kString && zeros.size() > 0)
    std::memset(zeros.data(), 0, zeros.byte_size());
  return zeros;
}

absl::StatusOr<Tensor> AddTensors(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type() || !kArithmeticTypes.contains(a.dtype()))
    return InvalidArgument("cannot add ", a.type(), " and ", b.type());
  ASSIGN_OR_RETURN(Tensor sum, Tensor::Allocate(a.type()));
  VisitElement(a.dtype(), [&]<typename T>(const T&) {
    using Wide = std::conditional_t<HalfType<T>, float, T>;
    std::ranges::transform(
        a.elements<T>(), b.elements<T>(), sum.mutable_elements<T>().begin(),
        [](const T& x, const T& y) { return Convert<T>(Convert<Wide>(x) + Convert<Wide>(y)); });
  });
  return sum;
}

void CopyElements(const Tensor& from, int64_t from_start, Tensor& to, int64_t to_start,
                  int64_t count) {
  if (from.dtype() == DType::kString) {
    std::string* out = to.mutable_elements<std::string>().data() + to_start;
    for (const std::string& text : from.elements<std::string>().subspan(from_start, count))
      ir::AssignText(text, *out++);
  } else if (count > 0) {
    const int size = SizeOf(from.dtype());
    std::memcpy(static_cast<char*>(to.data()) + to_start * size,
                static_cast<const char*>(from.data()) + from_start * size, count * size);
  }
}

Tensor Piece(const Tensor& whole, int64_t start, Dims shape) {
  if (NumElements(shape) == whole.size()) return whole.Reshaped(std::move(shape));
  return {{whole.dtype(), std::move(shape)},
          Buffer::Borrow(static_cast<const char*>(whole.data()) + start * SizeOf(whole.dtype()),
                         whole.buffer())};
}

Tensor Row(const Tensor& whole, int64_t index) {
  Dims shape = Tail(whole.shape(), 1);
  const int64_t start = index * NumElements(shape);
  return Piece(whole, start, std::move(shape));
}

absl::StatusOr<Tensor> JoinElements(TensorType type, std::span<const Tensor> parts) {
  ASSIGN_OR_RETURN(Tensor whole, Tensor::Allocate(std::move(type)));
  int64_t start = 0;
  for (const Tensor& part : parts) {
    CopyElements(part, 0, whole, start, part.size());
    start += part.size();
  }
  RETURN_IF_ERROR(whole.ChargeForText());
  return whole;
}

absl::StatusOr<std::vector<Tensor>> SplitRows(const Tensor& whole, const Tensor& lengths) {
  const auto mismatch = [&] {
    return InvalidArgument("the lengths must be a vector that adds up to the rows of ",
                           whole.type());
  };
  if (whole.shape().empty() || lengths.shape().size() != 1) return mismatch();
  const int64_t width = NumElements(Tail(whole.shape(), 1));
  std::vector<Tensor> parts;
  int64_t row = 0;
  for (int64_t length : lengths.ToInts()) {
    if (length < 0 || length > whole.shape()[0] - row) return mismatch();
    parts.push_back(Piece(whole, row * width, WithSize(whole.shape(), 0, length)));
    row += length;
  }
  if (row != whole.shape()[0]) return mismatch();
  return parts;
}

std::string Summarize(const Tensor& tensor, int64_t limit) {
  if (tensor.size() == 0) return "[]";
  const int64_t shown =
      limit < 0 || tensor.shape().empty() ? tensor.size() : std::min(limit, tensor.size());
  const auto edges_at = [&](int64_t position) {
    size_t count = 0;
    for (; count < tensor.shape().size() && position % tensor.shape().end()[-1 - count] == 0;
         ++count)
      position /= tensor.shape().end()[-1 - count];
    return count;
  };
  std::string text;
  for (int64_t i = 0; i < shown; ++i) {
    text.append(i > 0 ? " " : "").append(edges_at(i), '[');
    VisitElement(tensor.dtype(), [&]<typename T>(const T&) {
      const T& element = tensor.elements<T>()[i];
      if constexpr (std::is_same_v<T, std::string>) {
        ir::AppendText(element, text);
      } else if constexpr (ComplexType<T>) {
        absl::StrAppend(&text, "(", element.real(), ",", element.imag(), ")");
      } else if constexpr (HalfType<T>) {
        absl::StrAppend(&text, static_cast<float>(element));
      } else {
        absl::StrAppend(&text, +element);
      }
    });
    text.append(edges_at(i + 1), ']');
  }
  if (shown < tensor.size())
    text.append("...").append(tensor.shape().size() - edges_at(shown), ']');
  return text;
}

}  // namespace tensorweir

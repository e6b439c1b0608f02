#include "core/tensor/literal.h"

#include "base/errors.h"
#include "core/tensor/text_limit.h"

namespace tensorweir {

absl::StatusOr<Tensor> Literal::Expand() const {
  if (listed.size() == NumElements(shape)) return listed.Reshaped(shape);
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate({listed.dtype(), shape}));
  // Long strings live outside the buffer, where the allocation above did not count them.
  if (listed.dtype() == DType::kString) {
    int64_t bytes = 0;
    if (__builtin_mul_overflow(listed.elements<std::string>().back().size(),
                               tensor.size() - listed.size(), &bytes))
      bytes = INT64_MAX;
    RETURN_IF_ERROR(CheckTextSize(bytes));
  }
  VisitElement(listed.dtype(), [&]<typename T>(const T&) {
    const std::span<T> all = tensor.mutable_elements<T>();
    std::fill(std::ranges::copy(listed.elements<T>(), all.begin()).out, all.end(),
              listed.elements<T>().back());
  });
  return tensor;
}

}  // namespace tensorweir

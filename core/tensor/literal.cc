#include "core/tensor/literal.h"

#include "core/tensor/errors.h"

namespace tensorweir {

absl::StatusOr<Tensor> Literal::Expand() const {
  if (listed.size() == NumElements(shape)) return listed.Reshaped(shape);
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate({listed.dtype(), shape}));
  // Long strings live outside the buffer, where the allocation above did not count them.
  if (listed.dtype() == DType::kString) {
    const auto length = static_cast<int64_t>(listed.elements<std::string>().back().size());
    if (length > HostMemoryLimit() / tensor.size()) {
      return ResourceExhausted(tensor.size(), " strings of ", length,
                               " bytes do not fit in memory");
    }
  }
  VisitElement(listed.dtype(), [&]<typename T>(const T&) {
    const std::span<T> all = tensor.mutable_elements<T>();
    std::fill(std::ranges::copy(listed.elements<T>(), all.begin()).out, all.end(),
              listed.elements<T>().back());
  });
  return tensor;
}

}  // namespace tensorweir

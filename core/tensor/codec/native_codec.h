// Tensors to and from v1::Tensor, the form that people type and read.
#pragma once

#include "core/tensor/tensor.h"
#include "tensorweir/v1/tensor.pb.h"

namespace tensorweir {

// A reply with more elements than this is packed even if the client did not ask for that.
inline constexpr int64_t kMaxReadableElements = 65536;

// Reads `proto` as a tensor of `dtype`. Large content is taken out of it, not copied.
absl::StatusOr<Tensor> TakeNativeTensor(v1::Tensor& proto, DType dtype);

// Returns whether EncodeNativeTensor puts the elements in `data`.
bool IsSentPacked(const Tensor& tensor, bool raw);
// Encodes all but the elements.
void EncodeNativeType(const Tensor& tensor, v1::Tensor& proto);
void EncodeNativeTensor(const Tensor& tensor, bool raw, v1::Tensor& proto);

}  // namespace tensorweir

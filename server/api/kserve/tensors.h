// Converts tensors and their types to and from the forms that KServe's protocol has for them.
#pragma once

#include <string>
#include <string_view>

#include "absl/strings/cord.h"
#include "core/tensor/tensor.h"
#include "tensorweir/compat/inference.pb.h"

namespace tensorweir::kserve {

// Returns "FP32", "BYTES" and so on, or "INVALID" for a type that the protocol lacks.
std::string_view DatatypeOf(DType dtype);
// Returns the type as a model's configuration has it.
inference::DataType ConfigTypeOf(DType dtype);

// Returns the type and shape that `tensor` claims to have, if a tensor can have them.
absl::StatusOr<TensorType> DecodeType(const inference::InferTensor& tensor);

// These two take a type that DecodeType has returned. They take large plain content out of their
// argument, and do not copy it.
absl::StatusOr<Tensor> TakeRaw(const TensorType& type, std::string& raw);
// Returns the elements of a gRPC request's input number `index`, whichever form they have.
absl::StatusOr<Tensor> TakeInput(inference::ModelInferRequest& request, int index,
                                 const TensorType& type);

// Returns the raw form of the elements. Large plain content is shared with `tensor`, not copied.
absl::Cord EncodeRaw(const Tensor& tensor);

}  // namespace tensorweir::kserve

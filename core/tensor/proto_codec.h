// Tensors and shapes to and from the messages that TensorFlow uses.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/tensor/literal.h"
#include "tensorweir/v1/tensor.pb.h"

namespace tensorweir {

absl::StatusOr<PartialShape> DecodeShape(const v1::TensorShapeProto& proto);
void EncodeShape(const PartialShape& shape, v1::TensorShapeProto& proto);

// The result may point into `proto`, which `owner` must keep alive.
absl::StatusOr<Literal> DecodeLiteral(const v1::TensorProto& proto,
                                      std::shared_ptr<const void> owner);

// Takes large content out of `proto` instead of copying it.
absl::StatusOr<Tensor> TakeTensor(v1::TensorProto& proto);
void EncodeTensor(const Tensor& tensor, v1::TensorProto& proto);

// A plain tensor from its packed little-endian elements. Large content is taken, not copied.
absl::StatusOr<Tensor> TakePacked(TensorType type, std::string& content);

}  // namespace tensorweir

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

// These leave `proto` with the same value, but its packed content may now be the result's memory.
absl::StatusOr<Literal> DecodeLiteral(v1::TensorProto& proto);
absl::StatusOr<Tensor> TakeTensor(v1::TensorProto& proto);

// Large content is shared with `tensor`, not copied.
void EncodeTensor(const Tensor& tensor, v1::TensorProto& proto);

// With the elements in the list for their type.
void EncodeListed(const Tensor& tensor, v1::TensorProto& proto);

// A plain tensor from its packed little-endian elements. Large content is taken, not copied.
absl::StatusOr<Tensor> TakePacked(TensorType type, std::string& content);

}  // namespace tensorweir

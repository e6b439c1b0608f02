// Tensors and shapes to and from the messages that TensorFlow uses.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/cord.h"
#include "core/tensor/literal.h"
#include "tensorweir/v1/tensor.pb.h"

namespace tensorweir {

absl::StatusOr<PartialShape> DecodeShape(const v1::TensorShapeProto& proto);
void EncodeShape(const PartialShape& shape, v1::TensorShapeProto& proto);

// These leave `proto` with the same value, but its packed content may now be the result's memory.
absl::StatusOr<Literal> DecodeLiteral(v1::TensorProto& proto);
absl::StatusOr<Tensor> TakeTensor(v1::TensorProto& proto);

// Encodes plain elements as packed content. Large content is shared with `tensor`, not copied.
void EncodeTensor(const Tensor& tensor, v1::TensorProto& proto);

// Encodes the elements in the repeated field for their type, such as `float_val`.
void EncodeListed(const Tensor& tensor, v1::TensorProto& proto);

// Makes a plain tensor from its packed little-endian elements. Large content is taken, not copied.
absl::StatusOr<Tensor> TakePacked(TensorType type, std::string& content);
// Returns a plain tensor's packed elements. Large content is shared with `tensor`, not copied.
absl::Cord SharePacked(const Tensor& tensor);

}  // namespace tensorweir

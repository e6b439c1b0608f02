// Element types and tensors as tensor_stream spells them.
#pragma once

#include "core/formats/tensor_stream/tree.h"
#include "core/tensor/tensor.h"

namespace tensorweir {

// Parses a name such as ":float32" or "DT_FLOAT", and returns kInvalid for anything else.
DType TensorStreamType(const Tree& name);

// Parses a list of sizes, where a null is unknown. Anything but a list is a shape of unknown rank.
PartialShape TensorStreamShape(const Tree& sizes);

// These take a scalar, or lists that nest evenly.
Dims ShapeOfLists(const Tree& value);
absl::StatusOr<Tensor> TensorOfLists(const Tree& value, DType dtype);

// Decodes packed elements. tensor_stream writes neither the type nor its width, and some versions
// write every number in 4 bytes. So elements are taken to be of the kind of `type`, as wide as
// `bytes` makes them.
absl::StatusOr<Tensor> Unpack(const std::string& bytes, const TensorType& type);
absl::StatusOr<std::string> Pack(const Tensor& value);

}  // namespace tensorweir

// What host functions do with whole tensors.
#pragma once

#include <span>

#include "core/tensor/tensor.h"

namespace tensorweir {

absl::StatusOr<Tensor> Zeros(TensorType type);
// Returns the sum, or INVALID_ARGUMENT unless the two are numbers of one type and shape.
absl::StatusOr<Tensor> AddTensors(const Tensor& a, const Tensor& b);
// Copies `count` elements. The tensors must have one dtype, and the ranges must be inside them.
void CopyElements(const Tensor& from, int64_t from_start, Tensor& to, int64_t to_start,
                  int64_t count);
// Returns the elements from `start` on that fill `shape`, without a copy.
Tensor Piece(const Tensor& whole, int64_t start, Dims shape);
// Returns row `index` of a tensor of rank 1 or more, without a copy.
Tensor Row(const Tensor& whole, int64_t index);
// Concatenates the elements of all the parts, which have the type's dtype and together fill its
// shape.
absl::StatusOr<Tensor> JoinElements(TensorType type, std::span<const Tensor> parts);
// Cuts the first dimension into pieces of these lengths, which are checked.
absl::StatusOr<std::vector<Tensor>> SplitRows(const Tensor& whole, const Tensor& lengths);
// Returns text such as "[[1 2] [3 4]]", with "..." after `limit` elements unless that is negative.
std::string Summarize(const Tensor& tensor, int64_t limit);

}  // namespace tensorweir

// The parts in which a bundle keeps a partitioned variable.
#pragma once

#include <string>
#include <string_view>

#include "core/tensor/tensor.h"
#include "tensorweir/compat/checkpoint.pb.h"

namespace tensorweir {

// Describes a box inside a tensor.
struct TensorSlice {
  Dims whole;
  Dims start;
  Dims size;
  compat::TensorSliceProto proto;  // This keeps the spelling, on which the key depends.

  static TensorSlice All(const Dims& shape) { return {shape, Dims(shape.size(), 0), shape}; }
  static absl::StatusOr<TensorSlice> Of(const Dims& whole, const compat::TensorSliceProto& proto);
  // Parses the text of SaveV2 and RestoreV2: "4 5 0,2:-" is the first two rows of a [4, 5].
  static absl::StatusOr<TensorSlice> Parse(std::string_view text);

  // Returns the key of the slice's entry in an index.
  std::string Key(std::string_view name) const;
  // Returns the shape of what this slice has in common with another of the same tensor.
  Dims Overlap(const TensorSlice& other) const;
};

// Copies the elements that two slices of one tensor have in common.
void CopyOverlap(const TensorSlice& from_slice, const Tensor& from, const TensorSlice& to_slice,
                 Tensor& to);

}  // namespace tensorweir

// Strided layouts, with which a transpose, slice or broadcast needs no copy.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "kernels/ir/dtype.h"

namespace tensorweir {

using Dims = absl::InlinedVector<int64_t, 5>;

int64_t NumElements(std::span<const int64_t> shape);

inline int64_t CeilDiv(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }

// A layout says where a tensor's elements lie in a buffer. Counted in elements, (i, j, ...) is at
// offset + i * strides[0] + j * strides[1] + ... A stride may be zero (a broadcast) or negative (a
// reversal). The methods assume valid arguments.
struct Layout {
  Dims shape;
  Dims strides;
  int64_t offset = 0;

  // Returns the row-major layout without gaps.
  static Layout Dense(Dims shape);

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size() const { return NumElements(shape); }
  // Returns whether the elements are consecutive and in order, from `offset`.
  bool IsDense() const;
  // Returns whether all elements are the same one.
  bool IsUniform() const;

  // Broadcasts by NumPy's rule.
  Layout Broadcast(const Dims& to) const;
  // Dimension i of the result is dimension order[i] of this.
  Layout Permute(std::span<const int64_t> order) const;
  // Takes `count` elements along `axis`, from `start`, `step` apart.
  Layout Slice(int axis, int64_t start, int64_t count, int64_t step = 1) const;
  // Returns the same elements in the same order under another shape, if strides can express that.
  std::optional<Layout> Reshape(const Dims& to) const;

  bool operator==(const Layout&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Layout& layout) {
    return H::combine(std::move(hash), layout.shape, layout.strides, layout.offset);
  }
};

// Given layouts of one shape, drops dimensions of size 1 and merges the neighbours that are
// consecutive in all of them. At least one dimension is left.
void Coalesce(std::span<Layout> layouts);

// A view is a typed layout, which is all that a kernel knows of an argument until it runs.
struct View {
  DType dtype = DType::kInvalid;
  Layout layout;

  bool operator==(const View&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const View& view) {
    return H::combine(std::move(hash), view.dtype, view.layout);
  }
};

}  // namespace tensorweir

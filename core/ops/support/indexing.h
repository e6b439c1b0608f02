// Ways to pick and place the elements of arrays. Axes are not negative, and as in array.h nothing
// here checks its arguments. Indices may be of any integer type.
#pragma once

#include <optional>

#include "core/ops/support/array.h"
#include "core/ops/support/dims.h"

namespace tensorweir {

inline Array Flatten(const Array& x) { return Reshape(x, {x.size()}); }
inline Array Slice(const Array& x, int axis, int64_t start, int64_t count, int64_t step = 1) {
  return x.WithLayout(x.layout.Slice(axis, start, count, step));
}
inline Array Reverse(const Array& x, int axis) {
  return Slice(x, axis, x.dim(axis) - 1, x.dim(axis), -1);
}
// Takes dimension `from` out, and puts it back so that it is dimension `to`.
Array MoveAxis(const Array& x, int from, int to);
// Returns each element's position along `axis`, as int64, in a shape that broadcasts to `shape`.
Array Positions(Emitter& emitter, const Dims& shape, int axis);
// Returns a view of every run of `length` elements along `axis`, `gap` apart. `count` of them start
// `step` apart along that axis, and a new last axis runs over each.
Array SlidingWindows(const Array& x, int axis, int64_t count, int64_t step, int64_t length,
                     int64_t gap = 1);

Array Concat(const std::vector<Array>& parts, int axis);
// Pads each axis with `value`, which is a scalar.
Array Pad(const Array& x, const Dims& before, const Dims& after, const Array& value);
// Returns `base` with `value` in a window of its dense layout.
Array Overwrite(const Array& base, const Layout& window, const Array& value);

// Picks slices of x. Dimension `axis` is replaced by those of `indices`, which must be in range.
Array Gather(const Array& x, int axis, const Array& indices);
// Returns `base`, with updates[i...] applied to base[indices[i...]] in turn, or to nothing if that
// index is negative. The updates are broadcast. Without `combine` they replace.
Array Scatter(const Array& base, const Array& indices, const Array& updates,
              std::optional<ir::Fn> combine);
// Turns the coordinates in the last dimension into int64 positions among `dims`. One that is out of
// range fails the run, or with `forgive` becomes -1.
Array FlatIndices(const Array& coordinates, const Dims& dims, bool forgive = false);

// Returns the running combination (prefix scan) along an axis.
Array Scan(ir::Fn combine, const Array& x, int axis);
// Returns, along the last axis, the int64 positions of the first `count` elements in sorted order.
Array ArgSort(const Array& x, int64_t count, bool descending);
// Returns, for each of a list of indices, the int64 position of the first that equals it.
Array FirstOccurrence(const Array& x);
// Returns the int64 position of the first true element along `axis`, or the axis's length if there
// is none. The axis stays, with size 1.
Array FirstTrue(const Array& condition, int axis);
// Returns, for sorted rows [b, n] and values [b, m], how many elements of its row are less than
// each value, or with `inclusive` not greater, as int64.
Array SearchSorted(const Array& rows, const Array& values, bool inclusive);

}  // namespace tensorweir

#include "kernels/cpu/elementwise/strided.h"

#include <algorithm>
#include <array>

namespace tensorweir::cpu {

StridedCopy::StridedCopy(DType dtype, const Layout& from, const Layout& to)
    : element_size_(SizeOf(dtype)), loop_(FindBlockLoop(dtype)) {
  std::array layouts = {from, to};
  Coalesce(layouts);
  for (Layout& layout : layouts) {
    if (layout.rank() == 1) layout = layout.Broadcast({1, layout.shape[0]});
  }
  from_ = layouts[0];
  to_ = layouts[1];
}

void StridedCopy::Run(const void* from, void* to, int64_t begin, int64_t end,
                      int64_t to_shift) const {
  const int last = from_.rank() - 1;
  const int64_t* shape = from_.shape.data();
  const int64_t* from_strides = from_.strides.data();
  const int64_t* to_strides = to_.strides.data();
  // No tensor has 2^64 elements, so fewer than 64 dimensions are left after coalescing.
  int64_t index[64];
  int64_t source = from_.offset;
  int64_t target = to_.offset - to_shift;
  const auto advance = [&](int axis, int64_t by) {
    index[axis] += by;
    source += by * from_strides[axis];
    target += by * to_strides[axis];
  };
  int64_t rest = begin;
  for (int axis = last; axis >= 0; --axis) {
    index[axis] = 0;
    advance(axis, axis == 0 ? rest : rest % shape[axis]);
    if (axis > 0) rest /= shape[axis];
  }
  for (int64_t left = end - begin; left > 0;) {
    const int64_t columns = std::min(left, shape[last] - index[last]);
    const int64_t rows =
        columns < shape[last] ? 1 : std::min(left / columns, shape[last - 1] - index[last - 1]);
    loop_(static_cast<const char*>(from) + source * element_size_,
          static_cast<char*>(to) + target * element_size_,
          {rows, columns, from_strides[last - 1], from_strides[last], to_strides[last - 1],
           to_strides[last]});
    left -= rows * columns;
    advance(last, -index[last]);
    advance(last - 1, rows);
    for (int axis = last - 1; axis > 0 && index[axis] == shape[axis]; --axis) {
      advance(axis, -shape[axis]);
      advance(axis - 1, 1);
    }
  }
}

}  // namespace tensorweir::cpu

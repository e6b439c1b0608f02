#include "kernels/cpu/strided.h"

#include <algorithm>
#include <array>
#include <string>

namespace tensorweir::cpu {
namespace {

template <typename T>
void CopyRun(const void* from, int64_t from_stride, void* to, int64_t to_stride, int64_t n) {
  const auto* in = static_cast<const T*>(from);
  auto* out = static_cast<T*>(to);
  if (to_stride == 1 && from_stride == 1) {
    std::copy_n(in, n, out);
  } else if (to_stride == 1 && from_stride == 0) {
    std::fill_n(out, n, *in);
  } else {
    for (int64_t i = 0; i < n; ++i) out[i * to_stride] = in[i * from_stride];
  }
}

}  // namespace

StridedCopy::StridedCopy(DType dtype, const Layout& from, const Layout& to)
    : element_size_(SizeOf(dtype)) {
  std::array layouts = {from, to};
  Coalesce(layouts);
  from_ = layouts[0];
  to_ = layouts[1];
  loop_ = dtype == DType::kString ? &CopyRun<std::string>
          : element_size_ == 1    ? &CopyRun<uint8_t>
          : element_size_ == 2    ? &CopyRun<uint16_t>
          : element_size_ == 4    ? &CopyRun<uint32_t>
                                  : &CopyRun<uint64_t>;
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
  int64_t rest = begin;
  for (int axis = last; axis >= 0; --axis) {
    index[axis] = axis == 0 ? rest : rest % shape[axis];
    if (axis > 0) rest /= shape[axis];
    source += index[axis] * from_strides[axis];
    target += index[axis] * to_strides[axis];
  }
  for (int64_t left = end - begin; left > 0;) {
    const int64_t n = std::min(left, shape[last] - index[last]);
    loop_(static_cast<const char*>(from) + source * element_size_, from_strides[last],
          static_cast<char*>(to) + target * element_size_, to_strides[last], n);
    left -= n;
    for (int axis = last; axis > 0; --axis) {
      source += from_strides[axis - 1] - index[axis] * from_strides[axis];
      target += to_strides[axis - 1] - index[axis] * to_strides[axis];
      index[axis] = 0;
      if (++index[axis - 1] < shape[axis - 1]) break;
    }
  }
}

}  // namespace tensorweir::cpu

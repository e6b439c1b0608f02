// The inner two dimensions of a strided copy.
#include <algorithm>
#include <string>

#include "kernels/cpu/elementwise/loops.h"
#include "kernels/cpu/support/targets.h"
#include "kernels/ir/text_allowance.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/elementwise/block_loops.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
void CopyEach(const void* from, void* to, const Block& given) {
  const Block block = given;  // No store can alias this.
  for (int64_t r = 0; r < block.rows; ++r) {
    const T* in = static_cast<const T*>(from) + r * block.from_row_stride;
    T* out = static_cast<T*>(to) + r * block.to_row_stride;
    for (int64_t c = 0; c < block.columns; ++c) {
      if constexpr (std::is_same_v<T, std::string>) {
        ir::AssignText(in[c * block.from_column_stride], out[c * block.to_column_stride]);
      } else {
        out[c * block.to_column_stride] = in[c * block.from_column_stride];
      }
    }
  }
}

template <typename T>
void CopyVectors(const void* from, void* to, const Block& given) {
  const Block block = given;
  const bool repeats = block.from_column_stride == 0;
  if (block.to_column_stride != 1 || (!repeats && block.from_column_stride != 1))
    return CopyEach<T>(from, to, block);
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t whole = block.columns / lanes * lanes;
  const size_t rest = block.columns - whole;
  for (int64_t r = 0; r < block.rows; ++r) {
    const T* in = static_cast<const T*>(from) + r * block.from_row_stride;
    T* out = static_cast<T*>(to) + r * block.to_row_stride;
    if (repeats) {
      const auto value = hn::Set(d, *in);
      for (int64_t c = 0; c < whole; c += lanes) hn::StoreU(value, d, out + c);
      if (rest > 0) hn::StoreN(value, d, out + whole, rest);
    } else {
      for (int64_t c = 0; c < whole; c += lanes) hn::StoreU(hn::LoadU(d, in + c), d, out + c);
      if (rest > 0) hn::StoreN(hn::LoadN(d, in + whole, rest), d, out + whole, rest);
    }
  }
}

}  // namespace

BlockLoop BlockLoopOf(DType dtype) {
  if (dtype == DType::kString) return &CopyEach<std::string>;
  const int size = SizeOf(dtype);
  return size == 1   ? &CopyVectors<uint8_t>
         : size == 2 ? &CopyVectors<uint16_t>
         : size == 4 ? &CopyVectors<uint32_t>
                     : &CopyVectors<uint64_t>;
}

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(BlockLoopOf);

BlockLoop FindBlockLoop(DType dtype) { return HWY_DYNAMIC_DISPATCH(BlockLoopOf)(dtype); }

}  // namespace tensorweir::cpu
#endif

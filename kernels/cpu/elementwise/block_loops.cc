// The inner two dimensions of a strided copy.
#include <algorithm>
#include <cstring>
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

// A loop over so few elements, such as a pixel's colours, would cost more than they do.
constexpr int64_t kMaxShortRow = 4;

template <typename T, int64_t kColumns = kMaxShortRow>
void CopyShortRows(const void* from, void* to, const Block& given) {
  const Block block = given;
  if constexpr (kColumns > 1) {
    if (block.columns < kColumns) return CopyShortRows<T, kColumns - 1>(from, to, block);
  }
  const T* in = static_cast<const T*>(from);
  T* out = static_cast<T*>(to);
  for (int64_t r = 0; r < block.rows; ++r) {
    HWY_UNROLL(4)
    for (int64_t c = 0; c < kColumns; ++c) {
      out[r * block.to_row_stride + c * block.to_column_stride] =
          in[r * block.from_row_stride + c * block.from_column_stride];
    }
  }
}

// Copies a matrix that is stored by columns into rows, one square at a time. Each cache line is
// then used up at once, where lines that are a power of two apart would evict each other.
template <typename T>
void CopyTransposed(const void* from, void* to, const Block& block) {
  constexpr int64_t kSide = 8;
  for (int64_t left = 0; left < block.columns; left += kSide) {
    for (int64_t top = 0; top < block.rows; top += kSide) {
      const T* in = static_cast<const T*>(from) + left * block.from_column_stride + top;
      T* out = static_cast<T*>(to) + top * block.to_row_stride + left;
      Block square = block;
      square.rows = std::min(kSide, block.rows - top);
      square.columns = std::min(kSide, block.columns - left);
      if (square.rows < kSide || square.columns < kSide) {
        CopyEach<T>(in, out, square);
        continue;
      }
      T held[kSide][kSide];
      for (int64_t c = 0; c < kSide; ++c) {
        HWY_UNROLL(8)
        for (int64_t r = 0; r < kSide; ++r) held[r][c] = in[c * square.from_column_stride + r];
      }
      for (int64_t r = 0; r < kSide; ++r)
        std::memcpy(out + r * square.to_row_stride, held[r], sizeof(held[r]));
    }
  }
}

template <typename T>
void CopyVectors(const void* from, void* to, const Block& given) {
  const Block block = given;
  const bool repeats = block.from_column_stride == 0;
  if (block.to_column_stride == 1 && block.from_row_stride == 1 &&
      block.from_column_stride >= kMinTransposedStride && block.rows >= 8)
    return CopyTransposed<T>(from, to, block);
  if (block.to_column_stride != 1 || (!repeats && block.from_column_stride != 1))
    return block.columns <= kMaxShortRow ? CopyShortRows<T>(from, to, block)
                                         : CopyEach<T>(from, to, block);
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
  if (dtype == DType::kComplex128) return &CopyEach<std::complex<double>>;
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

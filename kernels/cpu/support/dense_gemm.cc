#include "kernels/cpu/support/dense_gemm.h"

#include <algorithm>

#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/support/dense_gemm.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
class Loops {
 public:
  static void Run(const DenseGemm<T>& given, ir::KernelTask& task) {
    const auto& [scale, a, b, out] = given;
    // A tile needs a result that is stored by rows, and a thin result is taken as a few long rows.
    const bool is_thin = std::min(out.rows, out.columns) < kMinTiledSide;
    const DenseGemm<T> gemm =
        (is_thin ? out.columns < out.rows : out.column_stride != 1)
            ? DenseGemm<T>{scale, b.Transposed(), a.Transposed(), out.Transposed()}
            : given;
    if (!is_thin) return ByTiles(gemm, task);
    for (int64_t row = 0; row < gemm.out.rows; ++row) {
      const bool by_columns =
          gemm.b.row_stride == 1 && (gemm.b.column_stride != 1 || gemm.b.columns == 1);
      by_columns ? ByDotProducts(gemm, row, task) : ByScaledRows(gemm, row, task);
    }
  }

 private:
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr Tag kTag{};
  static constexpr int64_t kLanes = hn::MaxLanes(kTag);

  static constexpr int64_t kMinTiledSide = 3;
  // A tile's sums stay in registers, of which AVX-512 has 32 and the others 16.
  static constexpr int kRows = 6;
  static constexpr int kVectors = kLanes * sizeof(T) == 64 ? 4 : 2;
  static constexpr int64_t kWidth = kVectors * kLanes;
  // A strip of the second operand stays in the L1 cache, and a block of the first in the L2 cache.
  static constexpr int64_t kDepth = 128;
  static constexpr int64_t kBandRows = 32 * kRows;
  static constexpr int64_t kChunk = 1024;

  static void ByTiles(const DenseGemm<T>& gemm, ir::KernelTask& task) {
    const auto& [scale, a, b, out] = gemm;
    HWY_ALIGN T strip[kDepth * kWidth];
    for (int64_t top = 0; top < out.rows; top += kBandRows) {
      const int64_t bottom = std::min(top + kBandRows, out.rows);
      for (int64_t k = 0; k < a.columns; k += kDepth) {
        const int64_t depth = std::min(kDepth, a.columns - k);
        for (int64_t left = 0; left < out.columns; left += kWidth) {
          const int64_t columns = std::min(kWidth, out.columns - left);
          PackStrip({b.At(k, left), depth, columns, b.row_stride, b.column_stride}, strip);
          for (int64_t row = top; row < bottom; row += kRows) {
            const int64_t rows = std::min<int64_t>(kRows, bottom - row);
            AddTile(scale, {a.At(row, k), rows, depth, a.row_stride, a.column_stride}, strip,
                    {out.At(row, left), rows, columns, out.row_stride, 1});
          }
          task.Poll(static_cast<double>((bottom - top) * depth * kWidth));
        }
      }
    }
  }

  static void PackStrip(const StridedMatrix<const T> from, T* HWY_RESTRICT strip) {
    if (from.columns < kWidth) std::fill_n(strip, from.rows * kWidth, T{});
    if (from.column_stride == 1 && from.columns == kWidth) {
      for (int64_t k = 0; k < from.rows; ++k) {
        for (int64_t c = 0; c < kWidth; c += kLanes)
          hn::Store(hn::LoadU(kTag, from.At(k, 0) + c), kTag, strip + k * kWidth + c);
      }
      return;
    }
    for (int64_t c = 0; c < from.columns; ++c) {
      for (int64_t k = 0; k < from.rows; ++k) strip[k * kWidth + c] = *from.At(k, c);
    }
  }

  static HWY_NOINLINE void AddTile(T scale, const StridedMatrix<const T> a, const T* strip,
                                   const StridedMatrix<T> out) {
    Vector sums[kRows][kVectors];
    const T* rows[kRows];
    HWY_UNROLL(6)
    for (int r = 0; r < kRows; ++r) {
      // A tile at the edge repeats its last row, and drops those sums.
      const int64_t row = std::min<int64_t>(r, a.rows - 1);
      rows[r] = a.At(row, 0);
      __builtin_prefetch(out.At(row, 0));
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(kTag);
    }
    const T* const end = strip + a.columns * kWidth;
    int64_t offset = 0;
    do {
      Vector columns[kVectors];
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) columns[v] = hn::Load(kTag, strip + v * kLanes);
      HWY_UNROLL(6)
      for (int r = 0; r < kRows; ++r) {
        const Vector x = hn::Set(kTag, rows[r][offset]);
        HWY_UNROLL(4)
        for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(x, columns[v], sums[r][v]);
      }
      offset += a.column_stride;
      strip += kWidth;
    } while (strip != end);
    HWY_ALIGN T tile[kRows * kWidth];
    HWY_UNROLL(6)
    for (int r = 0; r < kRows; ++r) {
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v)
        hn::Store(sums[r][v], kTag, tile + r * kWidth + v * kLanes);
    }
    for (int64_t r = 0; r < out.rows; ++r)
      AddScaled(scale, tile + r * kWidth, out.columns, out.At(r, 0));
  }

  static HWY_INLINE void AddScaled(T scale, const T* from, int64_t count, T* to) {
    const Vector factor = hn::Set(kTag, scale);
    int64_t i = 0;
    for (; i + kLanes <= count; i += kLanes) {
      hn::StoreU(hn::MulAdd(factor, hn::LoadU(kTag, from + i), hn::LoadU(kTag, to + i)), kTag,
                 to + i);
    }
    for (; i < count; ++i) to[i] += scale * from[i];
  }

  // Computes one row of the result from a second operand that is stored by rows.
  static void ByScaledRows(const DenseGemm<T>& gemm, int64_t row, ir::KernelTask& task) {
    const auto& [scale, a, b, out] = gemm;
    HWY_ALIGN T sums[kChunk];
    for (int64_t left = 0; left < out.columns; left += kChunk) {
      const int64_t count = std::min(kChunk, out.columns - left);
      std::fill_n(sums, count, T{});
      for (int64_t k = 0; k < a.columns; ++k) {
        AddScaled(*a.At(row, k), b.At(k, left), count, sums);
        task.Poll(static_cast<double>(count));
      }
      for (int64_t c = 0; c < count; ++c) *out.At(row, left + c) += scale * sums[c];
    }
  }

  // Computes one row of the result from a second operand that is stored by columns.
  static void ByDotProducts(const DenseGemm<T>& gemm, int64_t row, ir::KernelTask& task) {
    const auto& [scale, a, b, out] = gemm;
    HWY_ALIGN T line[kChunk];
    for (int64_t k = 0; k < a.columns; k += kChunk) {
      const int64_t count = std::min(kChunk, a.columns - k);
      for (int64_t i = 0; i < count; ++i) line[i] = *a.At(row, k + i);
      for (int64_t c = 0; c < out.columns; ++c) {
        *out.At(row, c) += scale * Dot(line, b.At(k, c), count);
        task.Poll(static_cast<double>(count));
      }
    }
  }

  static HWY_INLINE T Dot(const T* x, const T* y, int64_t count) {
    constexpr int kChains = 4;
    Vector sums[kChains] = {hn::Zero(kTag), hn::Zero(kTag), hn::Zero(kTag), hn::Zero(kTag)};
    int64_t i = 0;
    for (; i + kChains * kLanes <= count; i += kChains * kLanes) {
      HWY_UNROLL(4)
      for (int v = 0; v < kChains; ++v) {
        const int64_t at = i + v * kLanes;
        sums[v] = hn::MulAdd(hn::LoadU(kTag, x + at), hn::LoadU(kTag, y + at), sums[v]);
      }
    }
    Vector sum = hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
    for (; i + kLanes <= count; i += kLanes)
      sum = hn::MulAdd(hn::LoadU(kTag, x + i), hn::LoadU(kTag, y + i), sum);
    T total = hn::ReduceSum(kTag, sum);
    for (; i < count; ++i) total += x[i] * y[i];
    return total;
  }
};

}  // namespace

void AddFloat64(const DenseGemm<double>& gemm, ir::KernelTask& task) {
  Loops<double>::Run(gemm, task);
}
void AddInt32(const DenseGemm<int32_t>& gemm, ir::KernelTask& task) {
  Loops<int32_t>::Run(gemm, task);
}
void AddInt64(const DenseGemm<int64_t>& gemm, ir::KernelTask& task) {
  Loops<int64_t>::Run(gemm, task);
}

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(AddFloat64);
HWY_EXPORT(AddInt32);
HWY_EXPORT(AddInt64);

void AddProduct(const DenseGemm<double>& gemm, ir::KernelTask& task) {
  HWY_DYNAMIC_DISPATCH(AddFloat64)(gemm, task);
}
void AddProduct(const DenseGemm<int32_t>& gemm, ir::KernelTask& task) {
  HWY_DYNAMIC_DISPATCH(AddInt32)(gemm, task);
}
void AddProduct(const DenseGemm<int64_t>& gemm, ir::KernelTask& task) {
  HWY_DYNAMIC_DISPATCH(AddInt64)(gemm, task);
}

}  // namespace tensorweir::cpu
#endif

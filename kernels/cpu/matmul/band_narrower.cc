#include "kernels/cpu/matmul/band_narrower.h"

#include <algorithm>
#include <array>
#include <span>

#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {
namespace {

// A cache line holds one step of this many rows.
constexpr int64_t kGroupRows = 16;
// A larger span would not stay in the L2 cache.
constexpr int64_t kMaxSpan = 384 << 10;

int64_t RowBytes(int64_t depth, int64_t element_bytes) {
  return kRowHeader + CeilDiv(depth * element_bytes, kCacheLine) * kCacheLine;
}

// The spare line keeps groups from lying a power of two apart.
int64_t GroupBytes(int64_t depth) { return (CeilDiv(depth, 2) + 1) * kCacheLine; }

// Returns how far the last row of a band may lie from its first.
int64_t LongestBand(const Axes& rows, int64_t bands) {
  int64_t longest = 0;
  for (int64_t band = 0; band < bands; ++band) {
    longest = std::max(longest, rows.Offset((band + 1) * rows.size() / bands - 1) -
                                    rows.Offset(band * rows.size() / bands));
  }
  return longest;
}

}  // namespace

BandNarrower::BandNarrower(const Axes& rows, const Axes& depth, int64_t bands, int64_t block,
                           DType type, const NarrowLoops& loops)
    : loops_(loops),
      element_bytes_(SizeOf(type)),
      band_rows_(CeilDiv(rows.size(), bands)),
      block_(block),
      row_span_(depth.Offset(depth.size() - 1) + 1),
      narrowed_bytes_(band_rows_ * RowBytes(block, element_bytes_)) {
  if (type != DType::kBfloat16) return;
  if (depth.inner_stride() != 1) {
    if (rows.inner_stride() != 1 || rows.inner_size() < kGroupRows / 2) return;
    form_ = Form::kColumns;
    // Each run of consecutive rows may end in a group that is not full.
    const int64_t runs = band_rows_ / rows.inner_size() + 2;
    narrowed_bytes_ = (band_rows_ / kGroupRows + runs) * GroupBytes(block);
  } else if (depth.inner_size() % 2 == 0 && rows.is_ascending() && depth.is_ascending()) {
    const int64_t span = LongestBand(rows, bands) + row_span_;
    if (span > std::min(kMaxSpan, band_rows_ * depth.size() / 2)) return;
    form_ = Form::kSpan;
    narrowed_bytes_ = RowBytes(span, element_bytes_);
  }
}

void BandNarrower::Narrow(const PanelGemm& gemm, bool is_first_block, char* scratch,
                          NarrowOperands& operands) const {
  auto* tables = reinterpret_cast<int64_t*>(scratch + narrowed_bytes_);
  const Target to{scratch, tables, tables + band_rows_};
  operands.rows = to.data;
  operands.row_offsets = to.row_offsets;
  operands.step_offsets = to.step_offsets;
  switch (form_) {
    case Form::kRows:
      return MakeRows(gemm, operands.panel, to);
    case Form::kColumns:
      return MakeColumns(gemm, to);
    case Form::kSpan:
      return MakeSpan(gemm, is_first_block, to);
  }
}

void BandNarrower::MakeRows(const PanelGemm& gemm, float* staging, const Target& to) const {
  const int64_t row_bytes = RowBytes(gemm.depth, element_bytes_);
  const int64_t header = element_bytes_ == 1 ? kRowHeader : 0;
  for (int64_t r = 0; r < gemm.rows; ++r) to.row_offsets[r] = r * row_bytes;
  for (int64_t s = 0; 4 * s < gemm.depth * element_bytes_; ++s) to.step_offsets[s] = header + 4 * s;

  // The depth falls into runs whose elements are evenly spaced, such as the rows of a patch.
  struct Run {
    int64_t first;
    int64_t length;
    int64_t stride;
  };
  std::array<Run, kMaxNarrowDepth / 2> runs;
  size_t count = 0;
  const int64_t* offsets = gemm.depth_offsets;
  for (int64_t first = 0, end = 1; first < gemm.depth; first = end++) {
    const int64_t stride = end < gemm.depth ? offsets[end] - offsets[first] : 1;
    while (end < gemm.depth && offsets[end] - offsets[end - 1] == stride) ++end;
    runs[count++] = {first, end - first, stride};
  }
  if (count == 1 && runs[0].stride == 1) {
    const float* start = gemm.a + offsets[0];
    for (int64_t r = 0; r < gemm.rows; ++r)
      loops_.narrow_row(start + gemm.row_offsets[r], gemm.depth, to.data + r * row_bytes);
    return;
  }
  // bfloat16 has no range to find first, so whole cache lines of it can be written run by run.
  const auto fills_lines = [](const Run& run) { return run.stride == 1 && run.length % 32 == 0; };
  if (header == 0 && std::ranges::all_of(std::span(runs).first(count), fills_lines)) {
    for (const auto& [first, length, stride] : std::span(runs).first(count)) {
      const float* start = gemm.a + offsets[first];
      for (int64_t r = 0; r < gemm.rows; ++r)
        loops_.narrow_row(start + gemm.row_offsets[r], length, to.data + r * row_bytes + 2 * first);
    }
    return;
  }
  const int64_t width = CeilDiv(gemm.depth, 16) * 16 + 16;
  for (int64_t top = 0; top < gemm.rows; top += kGroupRows) {
    const int64_t rows = std::min(kGroupRows, gemm.rows - top);
    for (const auto& [first, length, stride] : std::span(runs).first(count)) {
      panel_.gather({rows, length, gemm.a + offsets[first], gemm.row_offsets + top, stride,
                     staging + first, width});
    }
    for (int64_t r = 0; r < rows; ++r)
      loops_.narrow_row(staging + r * width, gemm.depth, to.data + (top + r) * row_bytes);
  }
}

void BandNarrower::MakeColumns(const PanelGemm& gemm, const Target& to) const {
  const int64_t group_bytes = GroupBytes(gemm.depth);
  for (int64_t s = 0; 2 * s < gemm.depth; ++s) to.step_offsets[s] = s * kCacheLine;
  for (int64_t top = 0, used = 0; top < gemm.rows;) {
    const int64_t* offsets = gemm.row_offsets + top;
    int64_t run = 0;
    for (; top + run < gemm.rows && offsets[run] == offsets[0] + run; ++run)
      to.row_offsets[top + run] = used + run / kGroupRows * group_bytes + run % kGroupRows * 4;
    loops_.pair({gemm.depth, run, gemm.a + offsets[0], gemm.depth_offsets,
                 reinterpret_cast<uint32_t*>(to.data + used), group_bytes / 4, kGroupRows});
    used += CeilDiv(run, kGroupRows) * group_bytes;
    top += run;
  }
}

void BandNarrower::MakeSpan(const PanelGemm& gemm, bool is_first_block, const Target& to) const {
  for (int64_t s = 0; 2 * s < gemm.depth; ++s) to.step_offsets[s] = 2 * gemm.depth_offsets[2 * s];
  if (!is_first_block) return;
  const int64_t first = gemm.row_offsets[0];
  for (int64_t r = 0; r < gemm.rows; ++r) to.row_offsets[r] = 2 * (gemm.row_offsets[r] - first);
  loops_.narrow_row(gemm.a + first, gemm.row_offsets[gemm.rows - 1] - first + row_span_, to.data);
}

}  // namespace tensorweir::cpu

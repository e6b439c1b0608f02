#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/loops.h"

namespace tensorweir::cpu {
namespace {

// The columns that one task covers, and the rows that it adds up in sequence.
constexpr int64_t kStripBytes = 1024;
constexpr int64_t kRowsPerRun = 32;

// Halves the rows until few are left, so rounding errors grow with the logarithm of their number.
void ReduceStrip(MapLoop combine, const char* in, int64_t rows, int64_t row_bytes, int64_t columns,
                 int element_size, char* out) {
  if (rows <= kRowsPerRun) {
    std::memcpy(out, in, columns * element_size);
    for (int64_t r = 1; r < rows; ++r) combine(out, in + r * row_bytes, nullptr, out, columns);
    return;
  }
  alignas(64) char rest[kStripBytes];
  const int64_t half = rows / 2;
  ReduceStrip(combine, in, half, row_bytes, columns, element_size, out);
  ReduceStrip(combine, in + half * row_bytes, rows - half, row_bytes, columns, element_size, rest);
  combine(out, rest, nullptr, out, columns);
}

}  // namespace

KernelOr MakeKernel(const ir::ReduceColumns& reduce, const ir::Call& call, Workers& workers) {
  const auto& [dtype, layout] = call.inputs[0];
  const MapLoop combine = FindMapLoop(CombinerOf(reduce.reduction), dtype, dtype);
  if (combine == nullptr) return absl::UnimplementedError(absl::StrCat("cannot reduce ", dtype));
  const int size = SizeOf(dtype);
  const double cost = ir::EstimateCost(call);
  return KernelFrom([combine, size, cost, layout, &workers](void* const* args) {
    const int64_t rows = layout.shape[1];
    const int64_t columns = layout.shape[2];
    const int64_t width = kStripBytes / size;
    const int64_t strips = CeilDiv(columns, width);
    workers.Split(layout.shape[0] * strips, cost, [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) {
        const int64_t outer = task / strips;
        const int64_t column = task % strips * width;
        const int64_t start = layout.offset + outer * rows * columns + column;
        ReduceStrip(combine, static_cast<const char*>(args[0]) + start * size, rows, columns * size,
                    std::min(width, columns - column), size,
                    static_cast<char*>(args[1]) + (outer * columns + column) * size);
      }
    });
  });
}

}  // namespace tensorweir::cpu

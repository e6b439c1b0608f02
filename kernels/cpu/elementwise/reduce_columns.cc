#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/elementwise/loops.h"
#include "kernels/cpu/support/kernel.h"
#include "kernels/cpu/support/scratch.h"

namespace tensorweir::cpu {
namespace {

// A task covers a strip of columns in a band of rows. These are fixed sizes, so the result does not
// depend on the number of threads.
constexpr int64_t kStripBytes = 4096;
constexpr int64_t kRowsPerRun = 16;
constexpr int64_t kRowsPerBand = kRowsPerRun * kRowsPerRun;

// Reduces runs of rows, then runs of their totals, and so on, so rounding errors grow slowly.
class ColumnReducer {
 public:
  ColumnReducer(ColumnLoop loop, int element_size, Workers& workers)
      : loop_(loop), size_(element_size), workers_(workers) {}

  void Reduce(const char* in, int64_t outer, int64_t rows, int64_t columns, char* out) const {
    const int64_t bands = CeilDiv(rows, kRowsPerBand);
    if (bands == 1) return ReduceBands(in, outer, rows, columns, out);
    const auto totals = std::make_unique_for_overwrite<char[]>(outer * bands * columns * size_);
    ReduceBands(in, outer, rows, columns, totals.get());
    Reduce(totals.get(), outer, bands, columns, out);
  }

 private:
  // To [outer, bands, columns].
  void ReduceBands(const char* in, int64_t outer, int64_t rows, int64_t columns, char* out) const {
    const int64_t bands = CeilDiv(rows, kRowsPerBand);
    const int64_t width = kStripBytes / size_;
    const int64_t strips = CeilDiv(columns, width);
    const auto cost = 2 * static_cast<double>(outer * rows * columns);
    workers_.Split(outer * bands * strips, cost, [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) {
        const int64_t band = task / strips;
        const int64_t column = task % strips * width;
        const int64_t top = band % bands * kRowsPerBand;
        ReduceStrip(in + ((band / bands * rows + top) * columns + column) * size_,
                    std::min(kRowsPerBand, rows - top), columns, std::min(width, columns - column),
                    out + (band * columns + column) * size_);
      }
    });
  }

  void ReduceStrip(const char* in, int64_t rows, int64_t stride, int64_t width, char* out) const {
    if (rows <= kRowsPerRun) return loop_(in, rows, stride, width, out);
    char* totals = ThreadScratch(kRowsPerRun * kStripBytes);
    const int64_t runs = CeilDiv(rows, kRowsPerRun);
    for (int64_t run = 0; run < runs; ++run) {
      loop_(in + run * kRowsPerRun * stride * size_,
            std::min(kRowsPerRun, rows - run * kRowsPerRun), stride, width,
            totals + run * width * size_);
    }
    loop_(totals, runs, width, width, out);
  }

  ColumnLoop loop_;
  int size_;
  Workers& workers_;
};

}  // namespace

KernelOr MakeKernel(const ir::ReduceColumns& reduce, const ir::Call& call, Workers& workers) {
  const auto& [dtype, layout] = call.inputs[0];
  const ColumnLoop loop = FindColumnLoop(reduce.reduction, dtype);
  if (loop == nullptr) return absl::UnimplementedError(absl::StrCat("cannot reduce ", dtype));
  return KernelFrom([reducer = ColumnReducer(loop, SizeOf(dtype), workers), shape = layout.shape,
                     start = layout.offset * SizeOf(dtype)](void* const* args) {
    reducer.Reduce(static_cast<const char*>(args[0]) + start, shape[0], shape[1], shape[2],
                   static_cast<char*>(args[1]));
  });
}

}  // namespace tensorweir::cpu

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/host_block.h"
#include "kernels/cpu/elementwise/kernels.h"
#include "kernels/cpu/elementwise/loops.h"
#include "kernels/cpu/support/kernel.h"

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
  ColumnReducer(ColumnLoop loop, int element_size) : loop_(loop), size_(element_size) {}

  absl::Status Reduce(const char* in, int64_t outer, int64_t rows, int64_t columns, char* out,
                      const ir::KernelContext& context) const {
    const int64_t bands = CeilDiv(rows, kRowsPerBand);
    if (bands == 1) return ReduceBands(in, outer, rows, columns, out, context);
    ASSIGN_OR_RETURN(const HostBlock totals, HostBlock::Allocate(outer * bands * columns * size_));
    RETURN_IF_ERROR(ReduceBands(in, outer, rows, columns, totals.data(), context));
    return Reduce(totals.data(), outer, bands, columns, out, context);
  }

 private:
  // The result has the shape [outer, bands, columns].
  absl::Status ReduceBands(const char* in, int64_t outer, int64_t rows, int64_t columns, char* out,
                           const ir::KernelContext& context) const {
    const int64_t bands = CeilDiv(rows, kRowsPerBand);
    const int64_t width = kStripBytes / size_;
    const int64_t strips = CeilDiv(columns, width);
    const auto cost = 2 * static_cast<double>(outer * rows * columns);
    const int64_t count = outer * bands * strips;
    return context.RunTasks(count, cost, kRowsPerRun * kStripBytes, [&](ir::KernelTask& task) {
      for (int64_t i = task.first; i < task.last; ++i) {
        const int64_t band = i / strips;
        const int64_t column = i % strips * width;
        const int64_t top = band % bands * kRowsPerBand;
        ReduceStrip(in + ((band / bands * rows + top) * columns + column) * size_,
                    std::min(kRowsPerBand, rows - top), columns, std::min(width, columns - column),
                    task.scratch, out + (band * columns + column) * size_);
        task.Poll(cost / static_cast<double>(count));
      }
    });
  }

  void ReduceStrip(const char* in, int64_t rows, int64_t stride, int64_t width, char* totals,
                   char* out) const {
    if (rows <= kRowsPerRun) return loop_(in, rows, stride, width, out);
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
};

}  // namespace

KernelOr MakeKernel(const ir::ReduceColumns& reduce, const ir::Call& call, int /*threads*/) {
  const auto& [dtype, layout] = call.inputs[0];
  const ColumnLoop loop = FindColumnLoop(reduce.reduction, dtype);
  if (loop == nullptr) return absl::UnimplementedError(absl::StrCat("cannot reduce ", dtype));
  return KernelFrom(
      [reducer = ColumnReducer(loop, SizeOf(dtype)), shape = layout.shape,
       start = layout.offset * SizeOf(dtype)](void* const* args, const ir::KernelContext& context) {
        return reducer.Reduce(static_cast<const char*>(args[0]) + start, shape[0], shape[1],
                              shape[2], static_cast<char*>(args[1]), context);
      });
}

}  // namespace tensorweir::cpu

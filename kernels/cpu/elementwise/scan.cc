#include <cstring>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/elementwise/kernels.h"
#include "kernels/cpu/elementwise/loops.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Scan& scan, const ir::Call& call, int /*threads*/) {
  const auto& [dtype, layout] = call.inputs[0];
  // On a short row, a vector loop's set-up would be all of its time.
  const MapLoop combine =
      (layout.shape[2] < 8 ? ScalarMapLoop : FindMapLoop)(scan.combine, dtype, dtype);
  if (combine == nullptr) return absl::UnimplementedError(absl::StrCat("cannot scan ", dtype));
  return KernelFrom([combine, layout, size = SizeOf(dtype), cost = ir::EstimateCost(call)](
                        void* const* args, const ir::KernelContext& context) {
    const int64_t row_bytes = layout.shape[2] * size;
    return context.RunTasks(layout.shape[0], cost, 0, [&](ir::KernelTask& task) {
      for (int64_t row = task.first * layout.shape[1]; row < task.last * layout.shape[1]; ++row) {
        task.Poll(static_cast<double>(layout.shape[2]));
        const char* in = static_cast<const char*>(args[0]) + layout.offset * size + row * row_bytes;
        char* out = static_cast<char*>(args[1]) + row * row_bytes;
        if (row % layout.shape[1] == 0) {
          std::memcpy(out, in, row_bytes);
        } else {
          combine(out - row_bytes, in, nullptr, out, layout.shape[2]);
        }
      }
    });
  });
}

}  // namespace tensorweir::cpu

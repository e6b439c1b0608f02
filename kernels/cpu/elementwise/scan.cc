#include <cstring>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/elementwise/loops.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Scan& scan, const ir::Call& call, Workers& workers) {
  const auto& [dtype, layout] = call.inputs[0];
  // On a short row, a vector loop's set-up would be all of its time.
  const MapLoop combine =
      (layout.shape[2] < 8 ? ScalarMapLoop : FindMapLoop)(scan.combine, dtype, dtype);
  if (combine == nullptr) return absl::UnimplementedError(absl::StrCat("cannot scan ", dtype));
  return KernelFrom([combine, layout, size = SizeOf(dtype), cost = ir::EstimateCost(call),
                     &workers](void* const* args) {
    const int64_t row_bytes = layout.shape[2] * size;
    workers.Split(layout.shape[0], cost, [&](int64_t first, int64_t last) {
      for (int64_t row = first * layout.shape[1]; row < last * layout.shape[1]; ++row) {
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

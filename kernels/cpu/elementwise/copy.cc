#include <vector>

#include "kernels/cpu/elementwise/kernels.h"
#include "kernels/cpu/elementwise/strided.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Copy& copy, const ir::Call& call, int /*threads*/) {
  struct Part {
    StridedCopy copy;
    int64_t size;
  };
  std::vector<Part> parts;
  parts.reserve(call.inputs.size());
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const View& input = call.inputs[i];
    parts.push_back({{input.dtype, input.layout, copy.windows[i]}, input.layout.size()});
  }
  return KernelFrom([parts = std::move(parts)](void* const* args,
                                               const ir::KernelContext& context) -> absl::Status {
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].size == 0) continue;
      RETURN_IF_ERROR(context.ParallelFor(
          parts[i].size, 2.0 * static_cast<double>(parts[i].size), [&](int64_t begin, int64_t end) {
            parts[i].copy.Run(args[i], args[parts.size()], begin, end);
          }));
    }
    return absl::OkStatus();
  });
}

}  // namespace tensorweir::cpu

#include "kernels/cpu/elementwise/kernels.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Iota&, const ir::Call& call, int /*threads*/) {
  return VisitPlain(call.outputs[0].dtype, [&]<typename T>(T) {
    return KernelFrom([size = call.outputs[0].layout.size()](void* const* args,
                                                             const ir::KernelContext& context) {
      return context.ParallelFor(size, static_cast<double>(size), [&](int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i) static_cast<T*>(args[0])[i] = Convert<T>(i);
      });
    });
  });
}

}  // namespace tensorweir::cpu

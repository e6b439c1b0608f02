#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Iota&, const ir::Call& call, Workers&) {
  return VisitPlain(call.outputs[0].dtype, [&]<typename T>(T) {
    return KernelFrom([size = call.outputs[0].layout.size()](void* const* args) {
      for (int64_t i = 0; i < size; ++i) static_cast<T*>(args[0])[i] = Convert<T>(i);
    });
  });
}

}  // namespace tensorweir::cpu

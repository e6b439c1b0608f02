// The CPU's kernel for each primitive. `workers` must outlive the kernel.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "kernels/cpu/support/workers.h"
#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

using KernelOr = absl::StatusOr<std::unique_ptr<ir::Kernel>>;

KernelOr MakeKernel(const ir::Map& map, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::ReduceColumns& reduce, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Copy& copy, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::MatMul& matmul, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Gather& gather, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Scatter& scatter, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Scan& scan, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Sort& sort, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::FirstOccurrence& firsts, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Convolution& convolution, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Depthwise& depthwise, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::MaxPool& pool, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::MaxUnpool& unpool, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Decompose& decompose, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Iota& iota, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Check& check, const ir::Call& call, Workers& workers);
KernelOr MakeKernel(const ir::Random& random, const ir::Call& call, Workers& workers);

inline KernelOr MakeKernel(const ir::Call& call, Workers& workers) {
  return std::visit([&](const auto& primitive) { return MakeKernel(primitive, call, workers); },
                    call.primitive);
}

// The first element of a float32 argument.
inline float* FloatsAt(void* buffer, int64_t offset) {
  return static_cast<float*>(buffer) + offset;
}

// A kernel that calls run(args), which returns a status or nothing.
template <typename Function>
KernelOr KernelFrom(Function run) {
  class FunctionKernel final : public ir::Kernel {
   public:
    explicit FunctionKernel(Function run) : run_(std::move(run)) {}
    absl::Status Run(void* const* args) const override {
      if constexpr (std::is_void_v<decltype(run_(args))>) {
        run_(args);
        return absl::OkStatus();
      } else {
        return run_(args);
      }
    }

   private:
    Function run_;
  };
  return std::make_unique<FunctionKernel>(std::move(run));
}

}  // namespace tensorweir::cpu

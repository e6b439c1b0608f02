// What all the CPU's kernels are written with.
#pragma once

#include <memory>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

using KernelOr = absl::StatusOr<std::unique_ptr<ir::Kernel>>;

inline constexpr int64_t kCacheLine = 64;

// Returns the first element of a float32 argument.
inline float* FloatsAt(void* buffer, int64_t offset) {
  return static_cast<float*>(buffer) + offset;
}

// Makes a kernel that returns run(args, context).
template <typename Function>
KernelOr KernelFrom(Function run) {
  class FunctionKernel final : public ir::Kernel {
   public:
    explicit FunctionKernel(Function run) : run_(std::move(run)) {}
    absl::Status Run(void* const* args, const ir::KernelContext& context) const override {
      return run_(args, context);
    }

   private:
    Function run_;
  };
  return std::make_unique<FunctionKernel>(std::move(run));
}

}  // namespace tensorweir::cpu

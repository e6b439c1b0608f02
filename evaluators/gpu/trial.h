// Single calls on made-up inputs, with which a device is checked, measured and tuned.
#pragma once

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/device/evaluator.h"
#include "core/tensor/tensor.h"

namespace tensorweir::gpu {

// Returns the product of dense float32 [m, k] and [k, n].
ir::Call Product(int64_t m, int64_t n, int64_t k);

// Holds a float32 call's kernel and arguments on one device. The same call always gets the same
// inputs.
class Trial {
 public:
  // Without a `kernel`, the evaluator binds the call.
  static absl::StatusOr<Trial> Of(const ir::Call& call, Evaluator& evaluator,
                                  std::unique_ptr<ir::Kernel> kernel = nullptr);

  // Runs the kernel so many times, and waits for the device.
  absl::Status Run(int times = 1) const;
  // Runs it, and returns the first output on the host.
  absl::StatusOr<Tensor> Result() const;

 private:
  explicit Trial(Evaluator& evaluator)
      : evaluator_(&evaluator), memory_(evaluator.device().memory) {}

  absl::Status AddArgument(const View& view, absl::FunctionRef<float()> next);

  Evaluator* evaluator_;
  DeviceMemory* memory_;
  std::unique_ptr<ir::Kernel> kernel_;
  std::vector<Tensor> arguments_;
  std::vector<void*> addresses_;
};

// Fails, and names the first difference, unless the results agree up to rounding.
absl::Status Compare(const Tensor& actual, const Tensor& expected);

// Returns the nanoseconds of the quickest of a few runs, since other programs may share the device.
absl::StatusOr<double> Time(absl::FunctionRef<absl::Status()> work);

}  // namespace tensorweir::gpu

#include "evaluators/gpu/trial.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

#include "base/errors.h"
#include "kernels/ir/denormals.h"

namespace tensorweir::gpu {

ir::Call Product(int64_t m, int64_t n, int64_t k) {
  const auto dense = [](int64_t rows, int64_t columns) {
    return View{DType::kFloat32, Layout::Dense({rows, columns})};
  };
  return {ir::MatMul(), {dense(m, k), dense(k, n)}, {dense(m, n)}};
}

absl::StatusOr<Trial> Trial::Of(const ir::Call& call, Evaluator& evaluator,
                                std::unique_ptr<ir::Kernel> kernel) {
  Trial trial(evaluator);
  ASSIGN_OR_RETURN(trial.kernel_, kernel != nullptr ? std::move(kernel) : evaluator.Bind(call));
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the seed is meant to be fixed.
  std::uniform_real_distribution<float> draw(-0.2F, 0.2F);
  for (const View& view : call.inputs)
    RETURN_IF_ERROR(trial.AddArgument(view, [&] { return draw(random); }));
  // An element that the kernel leaves out then shows.
  RETURN_IF_ERROR(trial.AddArgument(call.outputs[0], [] { return NAN; }));
  return trial;
}

absl::Status Trial::Run(int times) const {
  const ir::FlushDenormals flush;
  const ir::KernelContext context{evaluator_->thread_pool(), evaluator_->share.slots()};
  for (int i = 0; i < times; ++i) RETURN_IF_ERROR(kernel_->Run(addresses_.data(), context));
  return memory_ == nullptr ? absl::OkStatus() : memory_->Wait();
}

absl::StatusOr<Tensor> Trial::Result() const {
  RETURN_IF_ERROR(Run());
  return arguments_.back().In(nullptr);
}

absl::Status Trial::AddArgument(const View& view, absl::FunctionRef<float()> next) {
  ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate({DType::kFloat32, view.layout.shape}));
  std::ranges::generate(values.mutable_elements<float>(), next);
  ASSIGN_OR_RETURN(arguments_.emplace_back(), values.In(memory_));
  addresses_.push_back(arguments_.back().data());
  return absl::OkStatus();
}

absl::Status Compare(const Tensor& actual, const Tensor& expected) {
  constexpr float kTolerance = 1e-4F;
  const auto [came, needed] = std::ranges::mismatch(
      actual.elements<float>(), expected.elements<float>(),
      [](float a, float b) { return std::abs(a - b) <= kTolerance * (1 + std::abs(b)); });
  if (came == actual.elements<float>().end()) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("it gave ", *came, " in place of ", *needed));
}

absl::StatusOr<double> Time(absl::FunctionRef<absl::Status()> work) {
  constexpr int kRuns = 4;
  std::chrono::duration<double, std::nano> least = std::chrono::hours(1);
  for (int i = 0; i < kRuns; ++i) {
    const auto start = std::chrono::steady_clock::now();
    RETURN_IF_ERROR(work());
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return std::max(least.count(), 1.0);
}

}  // namespace tensorweir::gpu

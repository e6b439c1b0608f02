#include "evaluators/cpu/cpu_evaluator.h"

#include "base/machine.h"
#include "core/tensor/text_limit.h"
#include "evaluators/cpu/thread_pool.h"
#include "hwy/timer.h"
#include "kernels/cpu/kernels.h"

namespace tensorweir {
namespace {

std::string ProcessorName() {
  char name[100];
  return hwy::platform::GetCpuString(name) ? name : "CPU";
}

// The kernel stays on the caller's thread, whose allowance of text it spends.
cpu::KernelOr BindText(const ir::Call& call) {
  ASSIGN_OR_RETURN(std::unique_ptr<ir::Kernel> kernel, cpu::MakeKernel(call, /*threads=*/1));
  return cpu::KernelFrom(
      [kernel = std::move(kernel)](void* const* args, const ir::KernelContext& context) {
        return WithinTextLimit([&] { return kernel->Run(args, {.stop = context.stop}); });
      });
}

class CpuEvaluator final : public Evaluator {
 public:
  explicit CpuEvaluator(int threads)
      : pool_(MakeThreadPool(threads)),
        device_{"CPU", 0,
                absl::StrCat(ProcessorName(), ", ", threads, threads == 1 ? " thread" : " threads"),
                HostMemoryLimit()} {
    device_.hardware_name = ProcessorName();
    share.set_slots(threads);
    // This stands until it is measured. A few threads use up the bandwidth of the memory.
    rates.product_work_per_ns *= threads;
    rates.other_work_per_ns *= std::min(threads, 4);
  }

  DeviceInfo device() const override { return device_; }
  std::optional<View> PackedView(const ir::Call& matmul) const override {
    return cpu::PackedView(matmul, cpu::DotProducts::Native());
  }
  std::unique_ptr<ir::Kernel> BindCompression(const ir::Call& matmul) const override {
    return cpu::MakeCompressionFor(matmul);
  }
  cpu::KernelOr Bind(const ir::Call& call) override {
    const bool makes_text = std::ranges::count(call.outputs, DType::kString, &View::dtype) > 0;
    return makes_text ? BindText(call) : cpu::MakeKernel(call, share.slots());
  }
  ir::ThreadPool* thread_pool() const override { return pool_.get(); }

 private:
  const std::unique_ptr<ir::ThreadPool> pool_;
  DeviceInfo device_;
};

}  // namespace

std::shared_ptr<Evaluator> MakeCpuEvaluator(int threads) {
  return std::make_shared<CpuEvaluator>(threads > 0 ? threads : UsableCores());
}

}  // namespace tensorweir

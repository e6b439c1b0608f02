#include "evaluators/cpu/cpu_evaluator.h"

#include <sched.h>

#include "core/tensor/text_limit.h"
#include "evaluators/cpu/thread_pool.h"
#include "hwy/timer.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir {
namespace {

std::string ProcessorName() {
  char name[100];
  return hwy::platform::GetCpuString(name) ? name : "CPU";
}

class CallingThread final : public cpu::Workers {
  int count() const override { return 1; }
  void Run(int tasks, absl::FunctionRef<void(int)> task) override {
    for (int i = 0; i < tasks; ++i) task(i);
  }
};

// It stays on the caller's thread, whose allowance it spends, and where running out of memory is
// caught.
cpu::KernelOr BindText(const ir::Call& call) {
  static CallingThread workers;
  ASSIGN_OR_RETURN(std::unique_ptr<ir::Kernel> kernel, cpu::MakeKernel(call, workers));
  return cpu::KernelFrom([kernel = std::move(kernel)](void* const* args) {
    return WithinTextLimit([&] { return kernel->Run(args); });
  });
}

class CpuEvaluator final : public Evaluator {
 public:
  explicit CpuEvaluator(int threads)
      : workers_(MakeThreadPool(threads)),
        device_{"CPU", 0,
                absl::StrCat(ProcessorName(), ", ", threads, threads == 1 ? " thread" : " threads"),
                HostMemoryLimit()} {
    device_.hardware_name = ProcessorName();
    share.set_slots(threads);
  }

  DeviceInfo device() const override { return device_; }
  cpu::KernelOr Bind(const ir::Call& call) override {
    const bool makes_text = std::ranges::count(call.outputs, DType::kString, &View::dtype) > 0;
    return makes_text ? BindText(call) : cpu::MakeKernel(call, *workers_);
  }

 private:
  const std::unique_ptr<cpu::Workers> workers_;
  DeviceInfo device_;
};

}  // namespace

int UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::shared_ptr<Evaluator> MakeCpuEvaluator(int threads) {
  return std::make_shared<CpuEvaluator>(threads > 0 ? threads : UsableCores());
}

}  // namespace tensorweir

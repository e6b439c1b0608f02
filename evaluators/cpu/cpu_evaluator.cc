#include "evaluators/cpu/cpu_evaluator.h"

#include <sched.h>

#include "evaluators/cpu/thread_pool.h"
#include "hwy/timer.h"
#include "kernels/cpu/kernels.h"

namespace tensorweir {
namespace {

int UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::string ProcessorName() {
  char name[100];
  return hwy::platform::GetCpuString(name) ? name : "CPU";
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
  cpu::KernelOr Bind(const ir::Call& call) override { return cpu::MakeKernel(call, *workers_); }

 private:
  const std::unique_ptr<cpu::Workers> workers_;
  DeviceInfo device_;
};

}  // namespace

std::shared_ptr<Evaluator> MakeCpuEvaluator(int threads) {
  return std::make_shared<CpuEvaluator>(threads > 0 ? threads : UsableCores());
}

}  // namespace tensorweir

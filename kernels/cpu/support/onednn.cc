#include "kernels/cpu/support/onednn.h"

#include <cmath>
#include <memory>
#include <unordered_map>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/host_block.h"
#include "base/mutex.h"
#include "kernels/cpu/support/kernel.h"
#include "oneapi/dnnl/dnnl_threadpool.hpp"

namespace tensorweir::cpu {
namespace {

// oneDNN splits its work evenly and in advance, so it needs more of it than our own loops do.
constexpr double kMinSharedCost = 4 * ir::KernelContext::kMinSharedCost;
// A run can stop only between pieces, so a long primitive is split as if for more threads. Its
// scratchpad may grow with their number.
constexpr double kMaxPieceCost = 3e8;
constexpr double kMaxPieces = 256;

const dnnl::engine& Engine() {
  static const auto* const engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

// Runs the parallel loops of one execution on that run's threads. Once a loop has failed, the later
// ones do nothing.
class Threads final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  explicit Threads(int count) : count_(count) {}

  void Begin(const ir::KernelContext& context) { context_ = &context; }
  const absl::Status& status() const { return status_; }

  int get_num_threads() const override { return count_; }
  bool get_in_parallel() const override { return in_parallel_; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}
  void parallel_for(int n, const std::function<void(int, int)>& piece) override {
    if (!status_.ok()) return;
    status_ = context_->RunPieces(n, n, 0, [&](ir::KernelTask& task) {
      task.Poll(ir::KernelTask::kCostBetweenPolls);
      in_parallel_ = true;
      const absl::Cleanup leave = [] { in_parallel_ = false; };
      piece(static_cast<int>(task.first), n);
    });
  }

 private:
  static inline thread_local bool in_parallel_ = false;
  const int count_;
  const ir::KernelContext* context_ = nullptr;
  absl::Status status_;
};

absl::Status ToStatus(const dnnl::error& error) {
  return {error.status == dnnl_out_of_memory ? absl::StatusCode::kResourceExhausted
                                             : absl::StatusCode::kUnimplemented,
          absl::StrCat("oneDNN: ", error.what())};
}

class DnnlKernel final : public ir::Kernel {
 public:
  DnnlKernel(const dnnl::primitive_desc& desc, const std::vector<DnnlArgument>& arguments,
             int pieces)
      : primitive_(desc), scratch_(desc.scratchpad_desc()), pieces_(pieces) {
    Reserve(scratch_);
    for (const DnnlArgument& argument : arguments) {
      Argument& added =
          arguments_.emplace_back(argument, desc.query_md(dnnl::query::exec_arg_md, argument.role));
      if (added.wanted == argument.desc) continue;
      added.scratch_offset = Reserve(added.wanted);
      added.reorder = dnnl::reorder(dnnl::reorder::primitive_desc(
          Engine(), argument.is_output ? added.wanted : argument.desc, Engine(),
          argument.is_output ? argument.desc : added.wanted));
    }
  }

  absl::Status Run(void* const* args, const ir::KernelContext& context) const override try {
    std::unique_ptr<Binding> binding = TakeBinding();
    binding->threads.Begin(context);
    ASSIGN_OR_RETURN(const HostBlock block,
                     HostBlock::Allocate(static_cast<int64_t>(scratch_bytes_)));
    char* scratch = block.data();
    binding->memories[DNNL_ARG_SCRATCHPAD].set_data_handle(scratch);
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const auto& [given, wanted, reorder, scratch_offset] = arguments_[i];
      binding->given[i].set_data_handle(static_cast<char*>(args[given.arg]) + given.byte_offset);
      if (!reorder) continue;
      binding->memories[given.role].set_data_handle(scratch + scratch_offset);
      if (!given.is_output)
        reorder.execute(binding->stream, binding->given[i], binding->memories[given.role]);
    }
    primitive_.execute(binding->stream, binding->memories);
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const Argument& argument = arguments_[i];
      if (argument.reorder && argument.given.is_output)
        argument.reorder.execute(binding->stream, binding->memories[argument.given.role],
                                 binding->given[i]);
    }
    RETURN_IF_ERROR(binding->threads.status());
    const MutexLock lock(mutex_);
    idle_.push_back(std::move(binding));
    return absl::OkStatus();
  } catch (const dnnl::error& error) {
    return ToStatus(error);
  }

 private:
  struct Argument {
    DnnlArgument given;
    dnnl::memory::desc wanted;
    dnnl::reorder reorder;  // It converts between the two layouts, if they differ.
    size_t scratch_offset = 0;
  };
  // These are the objects that one execution needs. Making them costs more than a small convolution
  // does.
  struct Binding {
    Threads threads;
    dnnl::stream stream;
    std::vector<dnnl::memory> given;
    std::unordered_map<int, dnnl::memory> memories;
  };

  size_t Reserve(const dnnl::memory::desc& desc) {
    return std::exchange(scratch_bytes_,
                         scratch_bytes_ + (desc.get_size() / kCacheLine + 1) * kCacheLine);
  }

  std::unique_ptr<Binding> TakeBinding() const {
    if (const MutexLock lock(mutex_); !idle_.empty()) {
      std::unique_ptr<Binding> binding = std::move(idle_.back());
      idle_.pop_back();
      return binding;
    }
    auto binding = std::make_unique<Binding>(Threads(pieces_));
    binding->stream = dnnl::threadpool_interop::make_stream(Engine(), &binding->threads);
    for (const Argument& argument : arguments_) {
      const dnnl::memory& given =
          binding->given.emplace_back(argument.given.desc, Engine(), nullptr);
      binding->memories[argument.given.role] =
          argument.reorder ? dnnl::memory(argument.wanted, Engine(), nullptr) : given;
    }
    binding->memories[DNNL_ARG_SCRATCHPAD] = dnnl::memory(scratch_, Engine(), nullptr);
    return binding;
  }

  const dnnl::primitive primitive_;
  const dnnl::memory::desc scratch_;
  size_t scratch_bytes_ = 0;
  std::vector<Argument> arguments_;
  const int pieces_;
  mutable Mutex mutex_;
  mutable std::vector<std::unique_ptr<Binding>> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

KernelOr MakeDnnlKernel(DnnlFactory describe, const std::vector<DnnlArgument>& arguments,
                        double cost, int threads) try {
  const double rounds = std::ceil(std::min(cost / kMaxPieceCost, kMaxPieces) / threads);
  const int pieces = cost < kMinSharedCost ? 1 : threads * static_cast<int>(rounds);
  dnnl_threadpool_interop_set_max_concurrency(pieces);  // For this thread's next primitive.
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return std::make_unique<DnnlKernel>(describe(Engine(), attributes), arguments, pieces);
} catch (const dnnl::error& error) {
  return ToStatus(error);
}

}  // namespace tensorweir::cpu

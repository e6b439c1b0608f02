#include "kernels/cpu/onednn.h"

#include <memory>
#include <mutex>
#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "oneapi/dnnl/dnnl_threadpool.hpp"

namespace tensorweir::cpu {
namespace {

// oneDNN splits its work evenly and in advance, so it needs more of it than Workers::Split does.
constexpr double kMinSharedCost = 4 * Workers::kMinSharedCost;

const dnnl::engine& Engine() {
  static const auto* const engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

class Threads final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  Threads(Workers& workers, int count) : workers_(workers), count_(count) {}
  int get_num_threads() const override { return count_; }
  bool get_in_parallel() const override { return in_parallel_; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}
  void parallel_for(int n, const std::function<void(int, int)>& task) override {
    workers_.Run(n, [&](int i) {
      in_parallel_ = true;
      task(i, n);
      in_parallel_ = false;
    });
  }

 private:
  static inline thread_local bool in_parallel_ = false;
  Workers& workers_;
  const int count_;
};

// Scratch space belongs to the calling thread, so one primitive can serve many runs at once.
void* ThreadScratch(size_t bytes) {
  thread_local std::unique_ptr<char[]> scratch;
  thread_local size_t capacity = 0;
  if (capacity < bytes) {
    scratch = std::make_unique_for_overwrite<char[]>(bytes);
    capacity = bytes;
  }
  return scratch.get();
}

absl::Status ToStatus(const dnnl::error& error) {
  return {error.status == dnnl_out_of_memory ? absl::StatusCode::kResourceExhausted
                                             : absl::StatusCode::kUnimplemented,
          absl::StrCat("oneDNN: ", error.what())};
}

class DnnlKernel final : public ir::Kernel {
 public:
  DnnlKernel(const dnnl::primitive_desc& desc, std::vector<DnnlArgument> arguments,
             Workers& workers, int threads)
      : primitive_(desc),
        scratch_(desc.scratchpad_desc()),
        scratch_bytes_(scratch_.get_size()),
        arguments_(std::move(arguments)),
        threads_(workers, threads) {}

  absl::Status Run(void* const* args) const override try {
    std::unique_ptr<Binding> binding = TakeBinding();
    for (const DnnlArgument& argument : arguments_) {
      binding->memories[argument.role].set_data_handle(static_cast<char*>(args[argument.arg]) +
                                                       argument.byte_offset);
    }
    if (scratch_bytes_ > 0) {
      binding->memories[DNNL_ARG_SCRATCHPAD].set_data_handle(ThreadScratch(scratch_bytes_));
    }
    primitive_.execute(binding->stream, binding->memories);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(binding));
    return absl::OkStatus();
  } catch (const dnnl::error& error) {
    return ToStatus(error);
  }

 private:
  // The objects that one execution needs. Making them costs more than a small product does.
  struct Binding {
    dnnl::stream stream;
    std::unordered_map<int, dnnl::memory> memories;
  };

  std::unique_ptr<Binding> TakeBinding() const {
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      std::unique_ptr<Binding> binding = std::move(idle_.back());
      idle_.pop_back();
      return binding;
    }
    auto binding = std::make_unique<Binding>();
    binding->stream = dnnl::threadpool_interop::make_stream(Engine(), &threads_);
    for (const DnnlArgument& argument : arguments_) {
      binding->memories[argument.role] = dnnl::memory(argument.desc, Engine(), nullptr);
    }
    if (scratch_bytes_ > 0) {
      binding->memories[DNNL_ARG_SCRATCHPAD] = dnnl::memory(scratch_, Engine(), nullptr);
    }
    return binding;
  }

  const dnnl::primitive primitive_;
  const dnnl::memory::desc scratch_;
  const size_t scratch_bytes_;
  const std::vector<DnnlArgument> arguments_;
  mutable Threads threads_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Binding>> idle_;  // Guarded by mutex_.
};

}  // namespace

KernelOr MakeDnnlKernel(DnnlFactory describe, std::vector<DnnlArgument> arguments, double cost,
                        Workers& workers) try {
  const int threads = cost < kMinSharedCost ? 1 : workers.count();
  dnnl_threadpool_interop_set_max_concurrency(threads);  // For this thread's next primitive.
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return std::make_unique<DnnlKernel>(describe(Engine(), attributes), std::move(arguments), workers,
                                      threads);
} catch (const dnnl::error& error) {
  return ToStatus(error);
}

}  // namespace tensorweir::cpu

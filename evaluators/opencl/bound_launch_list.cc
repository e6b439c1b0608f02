#include "evaluators/opencl/bound_launch_list.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/tensor/buffer.h"

namespace tensorweir::opencl {
namespace {

using Blocks = absl::InlinedVector<cl_mem, 8>;

class BoundLaunchList final : public ir::Kernel {
 public:
  BoundLaunchList(const ir::Call& call, const Machine& machine)
      : machine_(machine),
        launch_list_(MakeLaunchList(call, machine.limits)),
        arguments_(call.inputs.size() + call.outputs.size()),
        pieces_(static_cast<int64_t>(
                    ir::EstimateCost(call) / machine.limits.piece_cost /
                    static_cast<double>(std::max<size_t>(launch_list_.launches.size(), 1))) +
                1),
        is_long_(ir::EstimateCost(call) > machine.limits.piece_cost) {}

  absl::Status Prepare() {
    for (Launch& launch : launch_list_.launches) {
      ASSIGN_OR_RETURN(programs_.emplace_back(),
                       machine_.programs.Get(std::exchange(launch.source, {}), launch.kernel));
    }
    return absl::OkStatus();
  }

  absl::Status Run(void* const* args, const ir::KernelContext& context) const override {
    Blocks blocks;
    for (size_t i = 0; i < arguments_; ++i) blocks.push_back(static_cast<cl_mem>(args[i]));
    absl::InlinedVector<std::shared_ptr<Buffer>, 2> scratch;
    for (int64_t bytes : launch_list_.scratch_bytes) {
      ASSIGN_OR_RETURN(scratch.emplace_back(), Buffer::Allocate(bytes, &machine_.memory));
      blocks.push_back(static_cast<cl_mem>(scratch.back()->data()));
    }
    cl::Event previous;
    for (size_t i = 0; i < launch_list_.launches.size(); ++i) {
      const Launch& launch = launch_list_.launches[i];
      if (launch.only_copies &&
          blocks[launch.arguments[0].buffer] == blocks[launch.arguments[1].buffer])
        continue;
      const int64_t each = GroupsInPiece(launch);
      for (int64_t first = 0; first < launch.groups; first += each) {
        RETURN_IF_ERROR(
            Enqueue(launch, *programs_[i], blocks, first, std::min(each, launch.groups - first)));
        RETURN_IF_ERROR(EndPiece(previous, context));
      }
    }
    return absl::OkStatus();
  }

 private:
  // A piece has enough work-groups to keep all of the device busy.
  int64_t GroupsInPiece(const Launch& launch) const {
    constexpr int64_t kMinGroupsPerUnit = 16;
    return std::max(CeilDiv(launch.groups, pieces_),
                    kMinGroupsPerUnit * machine_.limits.compute_units);
  }

  // A long call stays one piece ahead of the device. So the device never waits, and little is left
  // in its queue when the run is stopped.
  absl::Status EndPiece(cl::Event& previous, const ir::KernelContext& context) const {
    machine_.counters.launches.fetch_add(1, std::memory_order_relaxed);
    RETURN_IF_ERROR(machine_.queue.Pace());
    if (!is_long_ || context.stop == nullptr) return absl::OkStatus();
    RETURN_IF_ERROR(machine_.queue.MarkAndAwait(previous));
    return context.stop->Check();
  }

  absl::Status Enqueue(const Launch& launch, Program& program, const Blocks& blocks,
                       int64_t first_group, int64_t groups) const {
    const MutexLock lock(program.mutex);
    for (cl_uint i = 0; i < launch.arguments.size(); ++i) {
      const auto& [buffer, bytes] = launch.arguments[i];
      RETURN_IF_ERROR(Check(
          buffer >= 0
              ? program.kernel.setArg(i, sizeof(cl_mem), static_cast<const void*>(&blocks[buffer]))
              : program.kernel.setArg(i, bytes.size(), bytes.data()),
          "set a kernel's argument"));
    }
    const size_t group = machine_.limits.group_size;
    return Check(machine_.queue.commands().enqueueNDRangeKernel(program.kernel, first_group * group,
                                                                groups * group, group),
                 "launch a kernel");
  }

  const Machine machine_;
  LaunchList launch_list_;
  const size_t arguments_;
  const int64_t pieces_;  // Each launch is cut into about so many.
  const bool is_long_;
  // There is an entry for each launch.
  std::vector<std::shared_ptr<Program>> programs_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ir::Kernel>> BindLaunchList(const ir::Call& call,
                                                           const Machine& machine) {
  auto bound = std::make_unique<BoundLaunchList>(call, machine);
  RETURN_IF_ERROR(bound->Prepare());
  return bound;
}

}  // namespace tensorweir::opencl

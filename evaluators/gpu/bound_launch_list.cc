#include "evaluators/gpu/bound_launch_list.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "base/errors.h"
#include "core/tensor/buffer.h"

namespace tensorweir::gpu {

BoundLaunchList::BoundLaunchList(std::span<const ir::Chain> wave, LaunchList launch_list,
                                 const Machine& machine)
    : machine_(machine), launch_list_(std::move(launch_list)) {
  double cost = 0;
  for (const ir::Chain& chain : wave) {
    for (const ir::Call& call : chain.calls) {
      cost += ir::EstimateCost(call);
      arguments_ += call.inputs.size() + call.outputs.size();
    }
  }
  const auto launches = static_cast<double>(std::max<size_t>(launch_list_.launches.size(), 1));
  pieces_ = static_cast<int64_t>(cost / machine.limits.piece_cost / launches) + 1;
  is_long_ = cost > machine.limits.piece_cost;
  for (Launch& launch : launch_list_.launches) {
    programs_.push_back(machine_.programs.Get(SourceOf(launch), launch.kernel));
    // Plans last long, and need only the arguments from here on.
    std::exchange(launch.prelude, {});
    std::exchange(launch.helpers, {});
    std::exchange(launch.text, {});
    std::exchange(launch.parameters, {});
  }
}

absl::Status BoundLaunchList::AwaitBuild() const {
  return machine_.queue.Attempt([&]() -> absl::Status {
    for (const auto& program : programs_) RETURN_IF_ERROR(program->built.get());
    return absl::OkStatus();
  });
}

absl::Status BoundLaunchList::Run(void* const* args, const ir::KernelContext& context) const {
  RETURN_IF_ERROR(AwaitBuild());
  absl::InlinedVector<void*, 8> blocks(args, args + arguments_);
  absl::InlinedVector<std::shared_ptr<Buffer>, 2> scratch;
  for (int64_t bytes : launch_list_.scratch_bytes) {
    ASSIGN_OR_RETURN(scratch.emplace_back(), Buffer::Allocate(bytes, &machine_.memory));
    blocks.push_back(scratch.back()->data());
  }
  return machine_.queue.Attempt([&] { return EnqueueAll(blocks, context); });
}

absl::Status BoundLaunchList::EnqueueAll(std::span<void* const> blocks,
                                         const ir::KernelContext& context) const {
  std::shared_ptr<Event> previous;
  for (size_t i = 0; i < launch_list_.launches.size(); ++i) {
    const Launch& launch = launch_list_.launches[i];
    if (launch.only_copies &&
        blocks[launch.arguments[0].buffer] == blocks[launch.arguments[1].buffer])
      continue;
    const int64_t each = GroupsInPiece(launch);
    for (int64_t first = 0; first < launch.groups; first += each) {
      RETURN_IF_ERROR(programs_[i]->kernel->Launch(launch.arguments, blocks, first,
                                                   std::min(each, launch.groups - first),
                                                   machine_.limits.group_size));
      RETURN_IF_ERROR(EndPiece(previous, context));
    }
  }
  return absl::OkStatus();
}

// A piece has enough work-groups to keep all of the device busy.
int64_t BoundLaunchList::GroupsInPiece(const Launch& launch) const {
  constexpr int64_t kMinGroupsPerUnit = 16;
  return std::max(CeilDiv(launch.groups, pieces_),
                  kMinGroupsPerUnit * machine_.limits.compute_units);
}

// A long call stays one piece ahead of the device. So the device never waits, and little is left
// in its queue when the run is stopped.
absl::Status BoundLaunchList::EndPiece(std::shared_ptr<Event>& previous,
                                       const ir::KernelContext& context) const {
  machine_.counters.launches.fetch_add(1, std::memory_order_relaxed);
  RETURN_IF_ERROR(machine_.queue.Pace());
  if (!is_long_ || context.stop == nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(machine_.queue.MarkAndAwait(previous));
  return context.stop->Check();
}

}  // namespace tensorweir::gpu

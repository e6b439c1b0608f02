// A Map waits until something needs it to have run. It then takes along the waiting Maps of the
// same program, such as the updates of other variables, and their step stands where the last one
// stood.
#include "core/compiler/schedule/device_steps.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"

namespace tensorweir {
namespace {

template <typename T>
void Append(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

// Sorts the instructions that need a kernel into groups, each of which may run at once.
class Grouper {
 public:
  Grouper(const Program& program, const MemoryPlan& memory) : program_(program), memory_(memory) {}

  // Takes each instruction in turn. It may wait if fewer than `most_waiting` do, once room is made.
  void Visit(int position, bool needs_kernel, size_t most_waiting) {
    const Access access = AccessOf(position);
    if (IsBarrier(program_.instructions[position]) ||
        (most_waiting > 0 && waiting_.size() >= most_waiting))
      ReleaseAll();
    const auto is_in_the_way = [&](const Access& earlier) { return Conflict(earlier, access); };
    while (std::ranges::any_of(waiting_, is_in_the_way))
      Release(std::ranges::find_if(waiting_, is_in_the_way)->position);
    if (most_waiting > 0) {
      waiting_.push_back(access);
    } else if (needs_kernel) {
      groups_.push_back({position});
    }
  }

  // Returns the positions of each group's members, in order.
  std::vector<std::vector<int>> Finish() && {
    ReleaseAll();
    return std::move(groups_);
  }

 private:
  // Buffers that share a block have one place, which is negative. Any other has its own number.
  using Places = absl::InlinedVector<int, 8>;
  struct Access {
    int position;
    Places read;
    Places written;
    Places released;
  };

  // Only kernels that cannot fail, and steps that bring values to a device, may be waited past.
  static bool IsBarrier(const Instruction& instruction) {
    if (std::holds_alternative<Transfer>(instruction.action))
      return instruction.placement.device == kHost;
    return instruction.CanFail() || std::holds_alternative<Store>(instruction.action);
  }

  Access AccessOf(int position) const {
    const auto place_of = [&](int buffer) {
      const int block = memory_.storage[buffer].block;
      return block >= 0 ? -1 - block : buffer;
    };
    const Instruction& instruction = program_.instructions[position];
    Access access{position};
    for (const Operand& input : instruction.inputs) {
      access.read.push_back(place_of(input.buffer));
      // A block is not let go before the run ends.
      if (memory_.storage[input.buffer].last_use == position)
        access.released.push_back(input.buffer);
    }
    for (int output : instruction.outputs) {
      access.written.push_back(place_of(output));
      if (const int input = memory_.storage[output].overwrites; input >= 0)
        access.written.push_back(place_of(instruction.inputs[input].buffer));
    }
    return access;
  }

  // Returns whether the two would run as one step, if at the same time.
  bool AreAlike(int first, int second) const {
    const Instruction& a = program_.instructions[first];
    const Instruction& b = program_.instructions[second];
    return b.map() != nullptr && a.map()->program == b.map()->program &&
           a.placement.device == b.placement.device && a.guard == b.guard;
  }

  bool Conflict(const Access& earlier, const Access& later) const {
    const auto meet = [](const Places& a, const Places& b) {
      return std::ranges::find_first_of(a, b) != a.end();
    };
    if (meet(earlier.written, later.read) || meet(earlier.written, later.written) ||
        meet(earlier.read, later.written))
      return true;
    if (meet(earlier.read, later.released) && !AreAlike(earlier.position, later.position))
      return true;
    const auto* load = std::get_if<Load>(&program_.instructions[later.position].action);
    return load != nullptr &&
           std::ranges::any_of(program_.instructions[earlier.position].outputs, [&](int output) {
             return memory_.storage[output].variable == load->variable.get();
           });
  }

  void Release(int position) {
    std::vector<int>& group = groups_.emplace_back();
    std::erase_if(waiting_, [&](const Access& access) {
      const bool joins = AreAlike(position, access.position);
      if (joins) group.push_back(access.position);
      return joins;
    });
  }

  void ReleaseAll() {
    while (!waiting_.empty()) Release(waiting_[0].position);
  }

  const Program& program_;
  const MemoryPlan& memory_;
  std::vector<Access> waiting_;  // No two of these conflict.
  std::vector<std::vector<int>> groups_;
};

// Leaves all the members' work in the last of them.
void Merge(const std::vector<int>& members, Plan& plan) {
  Plan::Step joined = std::move(plan.steps[members[0]]);
  Plan::Note note = std::move(plan.notes[members[0]]);
  auto& kernel = std::get<Plan::KernelStep>(joined.work);
  for (int position : std::span(members).subspan(1)) {
    Plan::Step& step = plan.steps[position];
    Append(std::get<Plan::KernelStep>(step.work).args, kernel.args);
    Append(std::get<Plan::KernelStep>(step.work).allocations, kernel.allocations);
    Append(step.releases, joined.releases);
    Append(step.writes, joined.writes);
    joined.may_stop |= step.may_stop;
    joined.hazard_ahead = step.hazard_ahead;
    if (step.dtype == DType::kFloat32) joined.dtype = step.dtype;
    plan.notes[position].fused.push_back(step.node);
    for (const Node* node : plan.notes[position].fused) {
      if (node != joined.node && std::ranges::count(note.fused, node) == 0)
        note.fused.push_back(node);
    }
    Append(plan.notes[position].outputs, note.outputs);
  }
  plan.max_kernel_args = std::max(plan.max_kernel_args, kernel.args.size());
  plan.steps[members.back()] = std::move(joined);
  plan.notes[members.back()] = std::move(note);
}

template <typename T>
void Drop(const std::vector<bool>& is_dropped, std::vector<T>& items) {
  std::vector<T> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!is_dropped[i]) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
}

}  // namespace

absl::Status BindDeviceSteps(const Program& program, const MemoryPlan& memory,
                             std::vector<std::optional<ir::Call>> calls,
                             const Environment& environment, Plan& plan) {
  if (calls.empty()) return absl::OkStatus();
  Grouper grouper(program, memory);
  for (int i = 0; i < std::ssize(calls); ++i) {
    const Instruction& instruction = program.instructions[i];
    const bool may_wait =
        calls[i] && instruction.map() != nullptr && environment.options.optimizations.fuse;
    grouper.Visit(
        i, calls[i].has_value(),
        may_wait ? environment.evaluators[instruction.placement.device]->max_together() : 0);
  }
  const std::vector<std::vector<int>> groups = std::move(grouper).Finish();
  std::vector<bool> is_merged(plan.steps.size());
  for (const std::vector<int>& members : groups) {
    std::vector<ir::Call> together;
    for (int position : members) {
      together.push_back(*std::move(calls[position]));
      is_merged[position] = position != members.back();
    }
    Merge(members, plan);
    Plan::Step& step = plan.steps[members.back()];
    Evaluator& evaluator = *environment.evaluators[step.device];
    auto kernel =
        together.size() == 1 ? evaluator.Bind(together[0]) : evaluator.BindTogether(together);
    RETURN_IF_ERROR(step.node->WithNodeContext(kernel.status()));
    std::get<Plan::KernelStep>(step.work).kernel = *std::move(kernel);
    RETURN_IF_ERROR(environment.stop.Check());
  }
  for (const std::vector<int>& members : groups) {
    const Plan::Step& step = plan.steps[members.back()];
    RETURN_IF_ERROR(step.node->WithNodeContext(environment.evaluators[step.device]->AwaitBuild(
        *std::get<Plan::KernelStep>(step.work).kernel)));
    RETURN_IF_ERROR(environment.stop.Check());
  }
  Drop(is_merged, plan.steps);
  Drop(is_merged, plan.notes);
  return absl::OkStatus();
}

}  // namespace tensorweir

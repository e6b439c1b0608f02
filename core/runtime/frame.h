// The memory in which the executor runs a plan's steps.
#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "absl/container/fixed_array.h"
#include "core/compiler/ir/plan.h"
#include "core/runtime/kept_arena.h"

namespace tensorweir {

// Holds the slots and the arena of one run of one plan.
class Frame {
 public:
  explicit Frame(const Plan& plan)
      : values_(plan.slot_count),
        addresses_(plan.slot_count, 0),
        args_(plan.max_kernel_args),
        guards_(plan.guard_count, false) {
    guards_[kAlways] = true;
  }

  bool& guard(int number) { return guards_[number]; }

  absl::Status AllocateArena(int64_t bytes) {
    void* start = small_arena_;
    if (std::cmp_greater(bytes, sizeof(small_arena_))) {
      ASSIGN_OR_RETURN(arena_, KeptArena::Take(bytes));
      start = arena_->data();
    }
    addresses_[Plan::kArenaSlot] = reinterpret_cast<intptr_t>(start);
    return absl::OkStatus();
  }

  // All blocks are allocated before the first step, so that a run that cannot fit does nothing.
  absl::Status AllocateBlocks(std::span<const Plan::Block> blocks) {
    for (const auto& [slot, memory, bytes] : blocks) {
      ASSIGN_OR_RETURN(auto buffer, Buffer::Allocate(bytes, memory));
      Set(slot, {Tensor({}, std::move(buffer))});
    }
    return absl::OkStatus();
  }

  void Set(int slot, Value value) {
    if (value.tensor) addresses_[slot] = reinterpret_cast<intptr_t>(value.tensor.data());
    values_[slot] = std::move(value);
  }

  Value Get(const Plan::Source& source) {
    if (!guards_[source.guard]) return {};
    Value value = source.slot < 0 ? source.constant
                  : source.take   ? std::move(values_[source.slot])
                                  : values_[source.slot];
    if (source.shape) value.tensor = value.tensor.Reshaped(*source.shape);
    return value;
  }

  absl::Status AllocateOutputs(const Plan::KernelStep& step) {
    for (const Plan::Allocation& allocation : step.reservations) {
      if (allocation.variable != nullptr && WillReuse(allocation)) continue;
      ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(allocation.type, allocation.memory));
      Set(allocation.slot, {std::move(tensor)});
    }
    for (const Plan::Allocation& allocation : step.allocations) {
      if (values_[allocation.slot].tensor) continue;  // It was reserved.
      ASSIGN_OR_RETURN(Tensor tensor, Allocate(allocation));
      Set(allocation.slot, {std::move(tensor)});
    }
    return absl::OkStatus();
  }

  // This is enough for a step that has no allocations.
  absl::Status CallKernel(const Plan::KernelStep& step, const ir::KernelContext& context) {
    void** arg = args_.data();
    for (const auto& [slot, offset] : step.args) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): one addition finds any argument.
      *arg++ = reinterpret_cast<void*>(addresses_[slot] + offset);
    }
    return step.kernel->Run(args_.data(), context);
  }

  absl::Status RunKernel(const Plan::KernelStep& step, const ir::KernelContext& context) {
    RETURN_IF_ERROR(CallKernel(step, context));
    for (const Plan::Allocation& allocation : step.allocations)
      RETURN_IF_ERROR(values_[allocation.slot].tensor.ChargeForText());
    return absl::OkStatus();
  }

 private:
  // Returns whether only the variable and this run hold its buffer. The run may not have loaded it
  // yet.
  bool WillReuse(const Plan::Allocation& allocation) const {
    const std::shared_ptr<Buffer>& held = allocation.variable->value().buffer();
    if (held == nullptr || held->memory() != allocation.memory || held.use_count() > 2)
      return false;
    const auto holds = [&](const Value& value) { return value.tensor.buffer() == held; };
    return held.use_count() == 1 || holds(values_[allocation.aliased_input]) ||
           std::ranges::any_of(values_, holds);
  }

  absl::StatusOr<Tensor> Allocate(const Plan::Allocation& allocation) const {
    if (allocation.variable != nullptr) {
      const std::shared_ptr<Buffer>& buffer = values_[allocation.aliased_input].tensor.buffer();
      // The two holders are the variable and the aliased input's slot. A third, such as a reply
      // that is still being sent, must go on seeing the old value.
      if (buffer == allocation.variable->value().buffer() && buffer.use_count() == 2) {
        std::atomic_thread_fence(std::memory_order_acquire);  // Earlier holders' reads come first.
        buffer->MarkChanged();
        return Tensor(allocation.type, buffer);
      }
    }
    return Tensor::Allocate(allocation.type, allocation.memory);
  }

  absl::FixedArray<Value, 16> values_;
  absl::FixedArray<intptr_t, 16> addresses_;
  absl::FixedArray<void*, 16> args_;
  absl::FixedArray<bool, 16> guards_;
  std::shared_ptr<Buffer> arena_;
  alignas(Buffer::kAlignment) char small_arena_[1024];
};

}  // namespace tensorweir

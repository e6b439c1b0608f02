#include "core/runtime/executor.h"

#include <atomic>

#include "absl/container/fixed_array.h"
#include "absl/functional/overload.h"
#include "core/compiler/compile.h"

namespace tensorweir {

// The slots and the arena of one run of one plan.
class Executor::Frame {
 public:
  explicit Frame(const Plan& plan)
      : values_(plan.slot_count), addresses_(plan.slot_count, 0), args_(plan.max_kernel_args) {}

  absl::Status AllocateArena(int64_t bytes) {
    void* start = small_arena_;
    if (std::cmp_greater(bytes, sizeof(small_arena_))) {
      ASSIGN_OR_RETURN(arena_, Buffer::Allocate(bytes));
      start = arena_->data();
    }
    addresses_[Plan::kArenaSlot] = reinterpret_cast<intptr_t>(start);
    return absl::OkStatus();
  }

  void Set(int slot, Value value) {
    if (value.tensor) addresses_[slot] = reinterpret_cast<intptr_t>(value.tensor.data());
    values_[slot] = std::move(value);
  }

  Value Get(const Plan::Source& source) const {
    const Value& value = source.slot < 0 ? source.constant : values_[source.slot];
    return source.shape ? Value{value.tensor.Reshaped(*source.shape)} : value;
  }

  absl::Status RunKernel(const Plan::KernelStep& step) {
    for (const Plan::Allocation& allocation : step.allocations) {
      ASSIGN_OR_RETURN(Tensor tensor, Allocate(allocation));
      Set(allocation.slot, {std::move(tensor)});
    }
    void** arg = args_.data();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): one addition finds any argument.
    for (const auto& [slot, offset] : step.args)
      *arg++ = reinterpret_cast<void*>(addresses_[slot] + offset);
    return step.kernel->Run(args_.data());
  }

 private:
  absl::StatusOr<Tensor> Allocate(const Plan::Allocation& allocation) const {
    if (allocation.variable != nullptr) {
      const std::shared_ptr<Buffer>& buffer = values_[allocation.donor].tensor.buffer();
      // The two holders are the variable and the donor's slot. A third, such as a reply that is
      // still being sent, must go on seeing the old value.
      if (buffer == allocation.variable->value().buffer() && buffer.use_count() == 2) {
        std::atomic_thread_fence(std::memory_order_acquire);  // After the reads of earlier holders.
        return Tensor(allocation.type, buffer);
      }
    }
    return Tensor::Allocate(allocation.type);
  }

  absl::FixedArray<Value, 16> values_;
  absl::FixedArray<intptr_t, 16> addresses_;
  absl::FixedArray<void*, 16> args_;
  std::shared_ptr<Buffer> arena_;
  alignas(Buffer::kAlignment) char small_arena_[1024];
};

absl::Status Executor::Run(const Plan& plan, std::span<const Value> arguments,
                           std::span<Value> results) {
  RETURN_IF_ERROR(plan.refusal);
  Frame frame(plan);
  RETURN_IF_ERROR(frame.AllocateArena(plan.arena_bytes));
  for (size_t i = 0; i < arguments.size(); ++i) frame.Set(plan.argument_slots[i], arguments[i]);
  for (const Plan::Step& step : plan.steps) {
    if (step.may_stop) RETURN_IF_ERROR(stop_.Check());
    const auto* kernel = std::get_if<Plan::KernelStep>(&step.work);
    const absl::Status status =
        kernel != nullptr ? frame.RunKernel(*kernel)
                          : RunValues(std::get<Plan::ValueStep>(step.work), *step.node, frame);
    if (!status.ok()) return step.node->Blame(status);
    for (int slot : step.releases) frame.Set(slot, {});
  }
  for (size_t i = 0; i < results.size(); ++i) results[i] = frame.Get(plan.results[i]);
  return absl::OkStatus();
}

absl::Status Executor::RunValues(const Plan::ValueStep& step, const Node& node, Frame& frame) {
  absl::InlinedVector<Value, 2> inputs;
  for (const Plan::Source& source : step.inputs) inputs.push_back(frame.Get(source));
  absl::InlinedVector<Value, 2> outputs(step.outputs.size());
  const auto run = absl::Overload{
      [&](const Load& load) {
        outputs[0].tensor = load.variable->value();
        return absl::OkStatus();
      },
      [&](const Store& store) -> absl::Status {
        stop_ = {};  // A run that has begun to write is not interrupted.
        Tensor& value = inputs[0].tensor;
        if (value.buffer()->borrowed()) {  // It could not be updated in place, and is ill aligned.
          ASSIGN_OR_RETURN(value, value.Clone());
        }
        store.variable->Assign(std::move(value));
        return absl::OkStatus();
      },
      [&](const Host& host) { return host.function(inputs, outputs); },
      [&](const Dynamic&) { return Evaluate(node, inputs, outputs); },
  };
  RETURN_IF_ERROR(std::visit(run, step.action));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [slot, type] = step.outputs[i];
    if (type && outputs[i].tensor.type() != *type) {
      return absl::InternalError(absl::StrCat("output ", i, " is ", outputs[i].tensor.type(),
                                              ", but was planned as ", *type));
    }
    frame.Set(slot, std::move(outputs[i]));
  }
  return absl::OkStatus();
}

absl::Status Executor::Evaluate(const Node& node, std::span<const Value> inputs,
                                std::span<Value> outputs) {
  PlanKey key;
  key.Add(&node);
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const auto& [tensor, object] = inputs[i];
    key.Add(tensor.type());
    key.Add(object.get());
    if (node.input_arg(i).is_constant) key.Add(tensor.bytes());
  }
  std::shared_ptr<const Plan> plan = node_plans_.Find(key);
  if (plan == nullptr || !plan->AssumptionsHold())
    plan = node_plans_.Insert(key, CompileNode(node, inputs, environment_));
  return Run(*plan, inputs, outputs);
}

}  // namespace tensorweir

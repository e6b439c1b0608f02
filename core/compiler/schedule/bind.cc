#include "core/compiler/schedule/bind.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/overload.h"
#include "core/compiler/ir/program_builder.h"
#include "core/compiler/schedule/device_steps.h"
#include "core/compiler/schedule/loop_finder.h"

namespace tensorweir {
namespace {

// These are in the units of ir::EstimateCost: what any step costs, what an element costs a host
// function, what each of the steps that it states costs, and the work between checks of the stop
// token.
constexpr double kStepCost = 500;
constexpr double kHostElementCost = 50;
constexpr double kHostStepCost = 12.5;
constexpr double kCostBetweenStops = 1e6;
// This much work takes some 10 ms or more, and so must be able to stop.
constexpr double kInterruptibleCost = 5e7;
constexpr size_t kStepsBetweenStops = 256;

bool IsDynamicUpdate(const Instruction& instruction) {
  return std::holds_alternative<Dynamic>(instruction.action) &&
         instruction.node->op->effect == Effect::kWrites;
}

// Kernels do not tell their sizes. These figures are close for the CPU's, and oneDNN's primitives
// have generated code.
int64_t EstimateBytes(const Instruction& instruction) {
  constexpr int64_t kKernelBytes = 256;
  constexpr int64_t kOperandBytes = 256;
  constexpr int64_t kFunctionBytes = 128;
  constexpr int64_t kTiledStepBytes = 8 << 10;
  constexpr int64_t kDnnlBytes = 64 << 10;
  int64_t bytes =
      int64_t{sizeof(Plan::Step) + sizeof(Plan::Note)} + kKernelBytes +
      kOperandBytes * (std::ssize(instruction.inputs) + std::ssize(instruction.outputs));
  if (const ir::Map* map = instruction.map()) bytes += kFunctionBytes * std::ssize(map->program);
  if (const auto* cached = std::get_if<CachedValue>(&instruction.action))
    bytes += cached->plan->bytes;
  if (const auto* tiled = instruction.As<ir::Tiled>())
    bytes += kTiledStepBytes * std::ssize(tiled->steps);
  if (const auto* dynamic = std::get_if<Dynamic>(&instruction.action); dynamic && dynamic->region)
    bytes += kOperandBytes * std::ssize(dynamic->region->members);
  if (instruction.Is<ir::Convolution>()) bytes += kDnnlBytes;
  return bytes;
}

class Binder {
 public:
  Binder(const Program& program, const MemoryPlan& memory, const Environment& environment,
         Plan& plan)
      : program_(program),
        memory_(memory),
        storage_(memory.storage),
        environment_(environment),
        plan_(plan),
        writes_(std::ranges::any_of(program.variables, &VariableUse::writes)),
        loops_(environment.functions),
        slots_(program.buffers.size(), -1) {
    plan_.arena_bytes = memory.arena_bytes;
    plan_.guard_count = program.guard_count;
    for (const auto& [device, bytes] : memory.blocks)
      plan_.blocks.push_back({plan_.slot_count++, MemoryOf(device), bytes});
  }

  absl::Status Run(std::span<const Bond> bonds) {
    for (int argument : program_.arguments) plan_.argument_slots.push_back(NewSlot(argument));
    plan_.steps.reserve(program_.instructions.size());
    for (const Instruction& instruction : program_.instructions)
      RETURN_IF_ERROR(AddStep(instruction));
    for (const Operand& result : program_.results) {
      plan_.results.push_back(SourceOf(result));
      plan_.cost += static_cast<double>(result.view.layout.size());  // The reply has to encode it.
      if (program_.buffers[result.buffer].type)
        plan_.result_bytes += result.view.layout.size() * SizeOf(result.view.dtype);
    }
    for (size_t buffer = 0; buffer < slots_.size(); ++buffer) {
      const int last_use = storage_[buffer].last_use;
      if (slots_[buffer] >= 0 && last_use >= 0 && last_use < std::ssize(plan_.steps))
        plan_.steps[last_use].releases.push_back(slots_[buffer]);
    }
    FindArgumentDevices();
    NoteHazardsAhead();
    RETURN_IF_ERROR(
        BindDeviceSteps(program_, bonds, memory_, std::move(device_calls_), environment_, plan_));
    Reserve();
    plan_.bytes +=
        int64_t{sizeof(Plan)} + int64_t{sizeof(NodePlacement)} * std::ssize(plan_.placements);
    return absl::OkStatus();
  }

 private:
  DeviceMemory* MemoryOf(int device) const { return environment_.devices[device].memory; }

  void FindArgumentDevices() {
    plan_.argument_devices.assign(program_.arguments.size(), kHost);
    if (environment_.devices.size() == 1) return;
    std::vector<int> feed_devices(program_.buffers.size(), kAnyDevice);
    for (const Instruction& instruction : program_.instructions) {
      const int device = std::holds_alternative<Transfer>(instruction.action)
                             ? instruction.placement.device
                             : kHost;
      for (const Operand& input : instruction.inputs) {
        int& feed_device = feed_devices[input.buffer];
        feed_device = feed_device == kAnyDevice || feed_device == device ? device : kHost;
      }
    }
    for (size_t i = 0; i < program_.arguments.size(); ++i)
      plan_.argument_devices[i] = std::max(feed_devices[program_.arguments[i]], kHost);
  }

  void Reserve() {
    // Without a quota the host hardly ever refuses, and memory that is taken late is reused more.
    const bool host_may_refuse = environment_.options.owner->limits.host_bytes < INT64_MAX;
    Plan::KernelStep* first = nullptr;
    Plan::KernelStep* latest = nullptr;
    for (Plan::Step& step : plan_.steps) {
      auto* kernel = std::get_if<Plan::KernelStep>(&step.work);
      // A write that is not in place cannot be undone either.
      if (first == nullptr && kernel == nullptr &&
          std::holds_alternative<Store>(std::get<Plan::ValueStep>(step.work).action))
        first = latest;
      if (kernel == nullptr || (step.device == kHost && !host_may_refuse) || step.guard != kAlways)
        continue;
      latest = kernel;
      if (first == nullptr && std::ranges::any_of(kernel->allocations, &Plan::Allocation::variable))
        first = kernel;
      if (first != nullptr)
        std::ranges::copy(kernel->allocations, std::back_inserter(first->reservations));
    }
  }

  // A step that touches float32 counts as of that type.
  void Label(const Instruction& instruction, Plan::Step& step) const {
    const auto note = [&](DType dtype) {
      if (step.dtype != DType::kFloat32) step.dtype = dtype;
    };
    for (const Operand& input : instruction.inputs) {
      if (instruction.primitive() != nullptr || instruction.ReadsOnHost(input))
        note(input.view.dtype);
    }
    if (instruction.primitive() != nullptr) {
      step.kind = ir::NameOf(*instruction.primitive());
      step.device = instruction.placement.device;
      for (int output : instruction.outputs) note(program_.buffers[output].type->dtype);
    } else if (std::holds_alternative<Host>(instruction.action) && step.dtype != DType::kInvalid) {
      step.kind = "Host";
    }
  }

  Plan::Note Describe(const Instruction& instruction) const {
    Plan::Note note;
    for (const Node* node : instruction.absorbed) {
      if (node != instruction.node && std::ranges::count(note.fused, node) == 0)
        note.fused.push_back(node);
    }
    for (int buffer : instruction.outputs) {
      const BufferDef& def = program_.buffers[buffer];
      if (def.type)
        note.outputs.push_back({def.type->dtype, def.node_shape.value_or(def.type->shape)});
    }
    return note;
  }

  absl::Status AddStep(const Instruction& instruction) {
    Plan::Step& step = plan_.steps.emplace_back();
    step.node = instruction.node;
    step.guard = instruction.guard;
    Label(instruction, step);
    plan_.notes.push_back(Describe(instruction));
    double cost = kStepCost;
    if (instruction.primitive() != nullptr) {
      RETURN_IF_ERROR(instruction.node->WithNodeContext(
          BindKernel(instruction, std::get<Plan::KernelStep>(step.work), cost)));
    } else {
      step.work = BindValues(instruction, cost);
    }
    unwatched_cost_ += cost;
    step.may_stop = unwatched_cost_ >= kCostBetweenStops;
    if (step.may_stop) unwatched_cost_ = 0;
    NoteWrites(instruction, step);
    hazards_.push_back(HazardOf(instruction, step, cost));
    plan_.bytes += EstimateBytes(instruction);
    if (plan_.steps.size() % kStepsBetweenStops == 0) RETURN_IF_ERROR(environment_.stop.Check());
    plan_.cost += cost;
    if (step.device != kHost || (std::holds_alternative<Transfer>(instruction.action) &&
                                 instruction.placement.device != kHost))
      plan_.cost = std::numeric_limits<double>::infinity();
    return absl::OkStatus();
  }

  void NoteWrites(const Instruction& instruction, Plan::Step& step) const {
    if (const auto* store = std::get_if<Store>(&instruction.action))
      step.writes.push_back(store->variable.get());
    for (int buffer : instruction.outputs) {
      if (storage_[buffer].variable != nullptr) step.writes.push_back(storage_[buffer].variable);
    }
    // To undo an update of some rows, the whole variable has to be copied. So that is done only
    // where the alternative is a run that cannot stop.
    if (instruction.Is<ir::Scatter>()) step.undone_for = Plan::Hazard::kTime;
  }

  Plan::Hazard HazardOf(const Instruction& instruction, const Plan::Step& step, double cost) {
    if (!step.writes.empty() || IsDynamicUpdate(instruction)) {
      cost_since_write_ = 0;
      return Plan::Hazard::kNone;
    }
    if (std::isinf(cost)) {
      return writes_ && loops_.MayLoop(*instruction.node) ? Plan::Hazard::kTime
                                                          : Plan::Hazard::kMemory;
    }
    cost_since_write_ += cost;
    return cost_since_write_ >= kInterruptibleCost ? Plan::Hazard::kTime : Plan::Hazard::kNone;
  }

  void NoteHazardsAhead() {
    for (int i = static_cast<int>(plan_.steps.size()) - 2; i >= 0; --i)
      plan_.steps[i].hazard_ahead = std::max(hazards_[i + 1], plan_.steps[i + 1].hazard_ahead);
  }

  absl::Status BindKernel(const Instruction& instruction, Plan::KernelStep& step, double& cost) {
    for (const Operand& input : instruction.inputs) step.args.push_back(AddressOf(input.buffer));
    std::vector<TensorType> types;
    std::vector<int> overwrites;
    for (int buffer : instruction.outputs) {
      const MemoryPlan::Storage& storage = storage_[buffer];
      types.push_back(*program_.buffers[buffer].type);
      overwrites.push_back(storage.overwrites);
      if (!storage.is_planned()) {
        const int aliased_input = storage.variable == nullptr
                                      ? -1
                                      : slots_[instruction.inputs[storage.overwrites].buffer];
        step.allocations.push_back({NewSlot(buffer), types.back(),
                                    MemoryOf(instruction.placement.device), storage.variable,
                                    aliased_input});
      }
      step.args.push_back(AddressOf(buffer));
    }
    ir::Call call = MakeCall(*instruction.primitive(), instruction.inputs, types);
    call.overwrites = std::move(overwrites);
    cost += ir::EstimateCost(call);
    plan_.max_kernel_args = std::max(plan_.max_kernel_args, step.args.size());
    if (instruction.placement.device == kHost) {
      ASSIGN_OR_RETURN(step.kernel, environment_.evaluators[kHost]->Bind(call));
    } else {
      device_calls_.resize(program_.instructions.size());
      device_calls_[plan_.steps.size() - 1] = std::move(call);
    }
    return absl::OkStatus();
  }

  Plan::ValueStep BindValues(const Instruction& instruction, double& cost) {
    Plan::ValueStep step{.placement = instruction.placement};
    std::visit(absl::Overload{[](const ir::Primitive&) {},
                              [&](const auto& action) { step.action = action; }},
               instruction.action);
    absl::flat_hash_map<int, int> reads;
    for (const Operand& input : instruction.inputs) ++reads[input.buffer];
    for (const Operand& input : instruction.inputs) {
      Plan::Source& source = step.inputs.emplace_back(SourceOf(input));
      source.take = source.slot >= 0 && --reads[input.buffer] == 0 &&
                    storage_[input.buffer].last_use + 1 == std::ssize(plan_.steps);
      cost += static_cast<double>(input.view.layout.size()) * kHostElementCost;
    }
    for (int buffer : instruction.outputs)
      step.outputs.push_back({NewSlot(buffer), program_.buffers[buffer].type});
    const auto* host = std::get_if<Host>(&instruction.action);
    if (host != nullptr) cost += host->steps * kHostStepCost;
    if (std::holds_alternative<Store>(instruction.action) ||
        std::holds_alternative<CachedValue>(instruction.action) ||
        std::holds_alternative<Transfer>(instruction.action))
      cost = kStepCost;
    if (std::holds_alternative<Dynamic>(instruction.action) || (host != nullptr && host->is_long))
      cost = std::numeric_limits<double>::infinity();
    return step;
  }

  int NewSlot(int buffer) { return slots_[buffer] = plan_.slot_count++; }

  Plan::Address AddressOf(int buffer) {
    if (slots_[buffer] >= 0) return {slots_[buffer], 0};
    if (storage_[buffer].block >= 0) return {plan_.blocks[storage_[buffer].block].slot, 0};
    const Tensor& constant = program_.buffers[buffer].constant.tensor;
    if (!constant) return {Plan::kArenaSlot, storage_[buffer].arena_offset};
    plan_.constants.push_back(constant);
    return {Plan::kAbsoluteSlot, reinterpret_cast<intptr_t>(constant.data())};
  }

  Plan::Source SourceOf(const Operand& operand) const {
    const BufferDef& buffer = program_.buffers[operand.buffer];
    Plan::Source source{slots_[operand.buffer], buffer.constant, {}, operand.guard};
    if (buffer.type && buffer.type->shape != operand.view.layout.shape)
      source.shape = operand.view.layout.shape;
    return source;
  }

  const Program& program_;
  const MemoryPlan& memory_;
  const std::vector<MemoryPlan::Storage>& storage_;
  const Environment& environment_;
  Plan& plan_;
  const bool writes_;
  LoopFinder loops_;
  std::vector<int> slots_;                             // This has each buffer's slot, or -1.
  std::vector<Plan::Hazard> hazards_;                  // There is one for each step.
  std::vector<std::optional<ir::Call>> device_calls_;  // It is empty if all steps are the host's.
  double unwatched_cost_ = 0;
  double cost_since_write_ = 0;
};

}  // namespace

absl::Status Bind(const Program& program, std::span<const Bond> bonds, const MemoryPlan& memory,
                  const Environment& environment, Plan& plan) {
  return Binder(program, memory, environment, plan).Run(bonds);
}

}  // namespace tensorweir

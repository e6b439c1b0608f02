// The compiler's output: the steps that the executor runs, and the memory that they use.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "core/compiler/ir/program.h"
#include "core/device/claims.h"

namespace tensorweir {

// A plan is a compiled request. It never changes, so any number of runs can use it at once.
//
// A run has numbered slots, each holding a value and the address of its elements. What only
// kernels touch needs no slot of its own: it has a place in the run's arena, or on a device in one
// of the run's blocks.
struct Plan {
  // Two slots hold no value. Their addresses are the arena's start, and zero.
  static constexpr int kArenaSlot = 0;
  static constexpr int kAbsoluteSlot = 1;

  struct Address {
    int slot;
    intptr_t offset;
  };
  struct Source {
    int slot = -1;  // If this is negative, the value is `constant`.
    Value constant;
    std::optional<Dims> shape;  // If set, the tensor is reshaped to this.
    int guard = kAlways;
    bool take = false;  // Nothing else reads the slot, so a list in it can be updated in place.
  };
  struct Destination {
    int slot;
    std::optional<TensorType> type;  // Later steps take this type for granted.
  };
  // Describes a kernel's output that leaves the plan, and so cannot be in the arena.
  struct Allocation {
    int slot;
    TensorType type;
    DeviceMemory* memory = nullptr;
    // If set, the output is the next value of `variable`. It takes over the buffer in slot
    // `aliased_input` if that is the variable's present value and nobody else has it.
    Variable* variable = nullptr;
    int aliased_input = -1;
  };

  struct Block {
    int slot;
    DeviceMemory* memory;
    int64_t bytes;
  };

  struct KernelStep {
    std::unique_ptr<ir::Kernel> kernel;
    std::vector<Address> args;
    std::vector<Allocation> allocations;
    // Where memory may be refused, the kernel with which writing begins makes the later steps'
    // allocations too, since a write cannot be undone if they fail.
    std::vector<Allocation> reservations;
  };
  struct ValueStep {
    std::variant<Load, Store, Host, Decide, Dynamic, CachedValue, Transfer> action;
    Placement placement;  // This is as in Instruction.
    std::vector<Source> inputs;
    std::vector<Destination> outputs;
  };
  // How a step that updates no variable may cut a run short, after an earlier write.
  enum class Hazard : uint8_t {
    kNone,
    kMemory,  // It may need any amount of memory, or call anything.
    kTime,    // It is a loop, or takes so long that it must be able to stop.
  };
  struct Step {
    std::variant<KernelStep, ValueStep> work;
    const Node* node = nullptr;
    // Traces and counters show these. A step that computes nothing has no kind.
    std::string_view kind;
    DType dtype = DType::kInvalid;
    int device = kHost;
    int guard = kAlways;
    bool may_stop = false;  // If set, the executor checks the stop token before the step.
    Hazard hazard_ahead = Hazard::kNone;  // This is the greatest of the later steps'.
    // A write is kept undoable if what follows has at least this hazard.
    Hazard undone_for = Hazard::kMemory;
    std::vector<int> releases;      // No later step reads these slots.
    std::vector<Variable*> writes;  // It stores to these, or may update them in place.
  };
  // Holds what traces and ExplainPlan say of a step. Other runs do not look at it.
  struct Note {
    std::vector<const Node*> fused;   // The step also does the work of these nodes.
    std::vector<TensorType> outputs;  // This lists the outputs whose types are known in advance.
  };

  // If not OK, this answers the request while the variables are as assumed, and there are no steps.
  absl::Status compile_error;
  std::vector<VariableUse> variables;  // They are in order of id.
  bool rolls_back = false;             // This is set if any of them has `rolls_back`.
  bool checks_updates = false;         // This is as in Request, and holds for inner plans too.
  Unrolling unrolling = Unrolling::kNoLoop;
  // If unrolling was deferred, this counts the plan's runs.
  std::unique_ptr<std::atomic<int64_t>> runs;
  std::vector<int> argument_slots;
  std::vector<Step> steps;
  std::vector<Note> notes;  // There is one for each step.
  std::vector<Source> results;
  std::vector<Tensor> constants;  // Kernels refer to these by address.
  int slot_count = kAbsoluteSlot + 1;
  int guard_count = kNever + 1;
  size_t max_kernel_args = 0;
  int64_t arena_bytes = 0;
  std::vector<Block> blocks;
  std::vector<NodePlacement> placements;
  std::vector<std::unique_ptr<DeviceClaim>> claims;  // There is one for each device but the host.
  // This has, for each argument, the only device that reads it, or else the host.
  std::vector<int> argument_devices;
  // The cost is in the units of ir::EstimateCost. It is infinite if some shapes are not known in
  // advance, or if the run may have to wait for a device.
  double cost = 0;
  // This estimates the memory that its steps and kernels take, apart from tensors.
  int64_t bytes = 0;
  int64_t result_bytes = 0;  // This counts the results whose types are known in advance.

  int64_t WorkingBytes() const {
    int64_t bytes = arena_bytes;
    for (const Block& block : blocks) bytes += block.bytes;
    return bytes;
  }

  // Returns whether the variables have the types that the plan was compiled for, and its devices
  // can still run it. The caller must hold the variables' locks.
  bool AssumptionsHold() const {
    for (const VariableUse& use : variables) {
      const Tensor& value = use.variable->value();
      if (value ? value.type() != use.assumed : use.assumed.has_value()) return false;
    }
    return std::ranges::all_of(claims, &DeviceClaim::holds);
  }
};

}  // namespace tensorweir

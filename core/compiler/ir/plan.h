#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "core/compiler/ir/program.h"

namespace tensorweir {

// A compiled request. It never changes, so any number of runs can use it at once.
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
    int slot = -1;  // Or else `constant`.
    Value constant;
    std::optional<Dims> shape;  // To give the tensor, if not its own.
    int guard = kAlways;
    bool take = false;  // Nothing else reads the slot, so a list in it can be updated in place.
  };
  struct Destination {
    int slot;
    std::optional<TensorType> type;  // What later steps take for granted.
  };
  // A kernel's output that leaves the plan, and so cannot be in the arena.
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
    Placement placement;  // As in Instruction.
    std::vector<Source> inputs;
    std::vector<Destination> outputs;
  };
  struct Step {
    std::variant<KernelStep, ValueStep> work;
    const Node* node = nullptr;
    // For traces and counters. A step that computes nothing has no kind.
    std::string_view kind;
    DType dtype = DType::kInvalid;
    int device = kHost;
    int guard = kAlways;
    bool may_stop = false;  // Whether to look at the deadline first.
    // An update of some rows in place cannot be undone at a cost in proportion to it.
    bool writes_rows = false;
    std::vector<int> releases;      // No later step reads these slots.
    std::vector<Variable*> writes;  // It stores to these, or may update them in place.
  };
  // What people are told of a step. A run that nobody traces does not look at it.
  struct Note {
    std::vector<const Node*> fused;   // The other nodes whose work it does.
    std::vector<TensorType> outputs;  // Those whose types are known in advance.
  };

  // If not OK, the answer to the request while the variables are as assumed. There are no steps.
  absl::Status compile_error;
  std::vector<VariableUse> variables;  // In order of id.
  bool rolls_back = false;             // Whether one of those does.
  bool checks_updates = false;  // As in Request. It holds for the plans that this one runs, too.
  std::vector<int> argument_slots;
  std::vector<Step> steps;
  std::vector<Note> notes;  // One for each step.
  std::vector<Source> results;
  std::vector<Tensor> constants;  // Those that kernels address.
  int slot_count = kAbsoluteSlot + 1;
  int guard_count = kNever + 1;
  size_t max_kernel_args = 0;
  int64_t arena_bytes = 0;
  std::vector<Block> blocks;
  std::vector<NodePlacement> placements;
  std::vector<int> argument_devices;  // For each, the only device that takes it, or else the host.
  // In the units of ir::EstimateCost; infinite if some shapes are not known in advance, or if it
  // may have to wait for a device.
  double cost = 0;
  // This is the last step that may take long, or need any amount of memory, and that updates no
  // variable itself. A write before it must be undone if the run is cut short.
  int last_interruptible_step = -1;
  // This estimates the memory that its steps and kernels take, apart from tensors.
  int64_t bytes = 0;
  int64_t result_bytes = 0;  // This counts the results whose types are known in advance.

  int64_t WorkingBytes() const {
    int64_t bytes = arena_bytes;
    for (const Block& block : blocks) bytes += block.bytes;
    return bytes;
  }

  // Needs the variables' locks.
  bool AssumptionsHold() const {
    for (const VariableUse& use : variables) {
      const Tensor& value = use.variable->value();
      if (value ? value.type() != use.assumed : use.assumed.has_value()) return false;
    }
    return true;
  }
};

}  // namespace tensorweir

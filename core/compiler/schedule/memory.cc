#include "core/compiler/schedule/memory.h"

#include <algorithm>
#include <set>

#include "core/compiler/schedule/arena_allocator.h"

namespace tensorweir {
namespace {

// Returns the range of a primitive's inputs that it can write an output of the same size over.
std::pair<int, int> Overwritable(const Instruction& instruction) {
  const int count = static_cast<int>(instruction.inputs.size());
  if (instruction.map() != nullptr) return {0, count};
  if (instruction.Is<ir::Scatter>()) return {0, 1};
  const auto* matmul = instruction.As<ir::MatMul>();
  if (matmul == nullptr || !matmul->epilogue.addend) return {count, count};
  // A matmul keeps partial sums in its output, so an addend that is there would be scaled too.
  const bool scales = matmul->epilogue.bias && instruction.inputs[2].view.layout.shape[0] > 1;
  return {scales ? count : count - 1, count};
}

class MemoryPlanner {
 public:
  MemoryPlanner(const Program& program, std::span<const Bond> bonds, bool in_place)
      : program_(program), bonds_(bonds), in_place_(in_place), facts_(program.buffers.size()) {
    plan_.storage.resize(program.buffers.size());
  }

  absl::StatusOr<MemoryPlan> Run() {
    Survey();
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      const Instruction& instruction = program_.instructions[i];
      if (instruction.primitive() == nullptr) continue;
      if (bonds_[i] == Bond::kNone) wave_start_ = i;
      for (size_t output = 0; output < instruction.outputs.size(); ++output) PlaceOutput(i, output);
      for (const Operand& input : instruction.inputs) facts_[input.buffer].latest_reader = i;
      if (i + 1 == std::ssize(bonds_) || bonds_[i + 1] == Bond::kNone) FreeAfterWave(i);
      if (arena_.size() > HostMemoryLimit()) {
        return instruction.node->WithNodeContext(ResourceExhausted(
            "the run needs ", arena_.size(), " bytes at once, and the server has ",
            HostMemoryLimit(), " (--max_memory_mb)"));
      }
    }
    plan_.arena_bytes = arena_.size();
    return std::move(plan_);
  }

 private:
  struct Facts {
    bool escapes = false;          // Something other than a kernel takes it.
    bool released = false;         // Its space has been freed or handed on.
    Variable* variable = nullptr;  // It is first loaded from or stored in this one.
    int latest_reader = -1;        // This is the last of the primitives that have been planned.
    bool stored_safely = false;    // Nothing can fail between its definition and that store.
  };

  void Survey() {
    std::vector<int> defined_at(program_.buffers.size(), -1);
    int last_failure = -1;
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      const Instruction& instruction = program_.instructions[i];
      for (int output : instruction.outputs)
        defined_at[output] = plan_.storage[output].last_use = i;
      for (const Operand& input : instruction.inputs) {
        plan_.storage[input.buffer].last_use = i;
        facts_[input.buffer].escapes |= instruction.primitive() == nullptr;
      }
      if (const auto* load = std::get_if<Load>(&instruction.action)) {
        facts_[instruction.outputs[0]].variable = load->variable.get();
      } else if (std::holds_alternative<Transfer>(instruction.action)) {
        facts_[instruction.outputs[0]].variable = facts_[instruction.inputs[0].buffer].variable;
      } else if (const auto* store = std::get_if<Store>(&instruction.action)) {
        if (instruction.inputs.empty()) continue;
        const int buffer = instruction.inputs[0].buffer;
        if (facts_[buffer].variable != nullptr) continue;
        facts_[buffer].variable = store->variable.get();
        facts_[buffer].stored_safely =
            defined_at[buffer] > last_failure &&
            program_.instructions[defined_at[buffer]].guard == instruction.guard;
      }
      // A primitive that can fail does so before it writes.
      if (instruction.CanFail()) last_failure = instruction.primitive() != nullptr ? i - 1 : i;
    }
    for (const Operand& result : program_.results) {
      plan_.storage[result.buffer].last_use = static_cast<int>(program_.instructions.size());
      facts_[result.buffer].escapes = true;
    }
  }

  int64_t BytesOf(int buffer) const {
    const TensorType& type = *program_.buffers[buffer].type;
    const int64_t bytes = std::max<int64_t>(NumElements(type.shape) * SizeOf(type.dtype), 1);
    return CeilDiv(bytes, Buffer::kAlignment) * Buffer::kAlignment;
  }

  // Returns the number of an input that the primitive at `position` reads for the last time, once
  // and in order, and that `suits`. Returns -1 if there is none.
  int FindAliasedInput(int position, size_t output, const auto& suits) const {
    const Instruction& instruction = program_.instructions[position];
    const auto [first, end] = Overwritable(instruction);
    const TensorType& type = *program_.buffers[instruction.outputs[output]].type;
    for (int i = first; i < end && in_place_; ++i) {
      const Operand& input = instruction.inputs[i];
      if (plan_.storage[input.buffer].last_use == position && !facts_[input.buffer].released &&
          facts_[input.buffer].latest_reader < wave_start_ && input.view.dtype == type.dtype &&
          input.view.layout.size() == NumElements(type.shape) && suits(input.buffer) &&
          program_.IsWhole(input) &&
          std::ranges::count(instruction.inputs, input.buffer, &Operand::buffer) == 1) {
        return i;
      }
    }
    return -1;
  }

  void PlaceOutput(int position, size_t output) {
    const Instruction& instruction = program_.instructions[position];
    const int buffer = instruction.outputs[output];
    const Facts& facts = facts_[buffer];
    MemoryPlan::Storage& storage = plan_.storage[buffer];
    // Text is charged by the buffer, and making it can fail half-way.
    if (program_.buffers[buffer].type->dtype == DType::kString) return;
    if (facts.stored_safely) {
      storage.overwrites = FindAliasedInput(position, output, [&](int input) {
        return facts_[input].variable == facts.variable && !program_.buffers[input].is_constant();
      });
      if (storage.overwrites >= 0) storage.variable = facts.variable;
    } else if (!facts.escapes) {
      storage.overwrites = FindAliasedInput(
          position, output, [&](int input) { return plan_.storage[input].is_planned(); });
      if (storage.overwrites >= 0) {
        const MemoryPlan::Storage& aliased_input =
            plan_.storage[instruction.inputs[storage.overwrites].buffer];
        storage.arena_offset = aliased_input.arena_offset;
        storage.block = aliased_input.block;
      } else if (instruction.placement.device == kHost) {
        storage.arena_offset = arena_.Take(BytesOf(buffer));
      } else {
        storage.block = TakeBlock(instruction.placement.device, BytesOf(buffer));
      }
    }
    if (storage.overwrites >= 0)
      facts_[instruction.inputs[storage.overwrites].buffer].released = true;
  }

  // Returns the smallest free block that fits, or a new one if most of that would go to waste.
  int TakeBlock(int device, int64_t bytes) {
    if (const auto fit = free_blocks_.lower_bound({device, bytes, 0}); fit != free_blocks_.end()) {
      const auto [owner, size, block] = *fit;
      if (owner == device && size / 4 <= bytes) {
        free_blocks_.erase(fit);
        return block;
      }
    }
    plan_.blocks.push_back({device, bytes});
    return static_cast<int>(plan_.blocks.size()) - 1;
  }

  void FreeAfterWave(int last) {
    for (int i = wave_start_; i <= last; ++i) {
      for (const Operand& input : program_.instructions[i].inputs) FreeIfDead(input.buffer, i);
      for (int output : program_.instructions[i].outputs) FreeIfDead(output, i);
    }
  }

  void FreeIfDead(int buffer, int position) {
    const MemoryPlan::Storage& storage = plan_.storage[buffer];
    if (!storage.is_planned() || storage.last_use != position || facts_[buffer].released) return;
    if (storage.block >= 0) {
      free_blocks_.emplace(plan_.blocks[storage.block].device, plan_.blocks[storage.block].bytes,
                           storage.block);
    } else {
      arena_.Give(storage.arena_offset, BytesOf(buffer));
    }
    facts_[buffer].released = true;
  }

  const Program& program_;
  const std::span<const Bond> bonds_;
  const bool in_place_;
  int wave_start_ = 0;  // The step that is being planned begins at this instruction.
  std::vector<Facts> facts_;
  ArenaAllocator arena_;
  std::set<std::tuple<int, int64_t, int>> free_blocks_;  // Each is a device, a size and a number.
  MemoryPlan plan_;
};

}  // namespace

absl::StatusOr<MemoryPlan> PlanMemory(const Program& program, std::span<const Bond> bonds,
                                      bool in_place) {
  return MemoryPlanner(program, bonds, in_place).Run();
}

}  // namespace tensorweir

// The passes that follow Prune, in the order in which they run. Each takes time about linear in the
// graph, and none recurses on its depth.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/compile.h"

namespace tensorweir {

// Propagates shapes and constants through the nodes, and lowers them. After an error, `program`
// still lists the variables that it depends on.
absl::Status Lower(const Region& region, std::span<const Value> arguments,
                   const Placement& inherited, Environment& environment, Program& program);
absl::Status LowerNode(const Node& node, std::span<const Value> inputs, const Placement& placement,
                       Environment& environment, Program& program);

// Drops the instructions that have no effect, cannot fail, and feed nothing that stays.
void EliminateDeadCode(Program& program);

// Settles the device of each primitive.
void Place(Program& program, Environment& environment);
// Where each node runs, in the order of the graph. One whose steps run on two devices comes twice.
std::vector<NodePlacement> ListPlacements(const Program& program);

// For each buffer, whether it is made cheaply from constants and variables that the program does
// not write, and so is likely to be the same in the next run.
std::vector<bool> FindConstantAcrossRuns(const Program& program);

// For each buffer of a loop's body, whether every iteration is likely to give it the same value.
std::vector<bool> FindInvariant(const Program& program);

// Moves what follows a product into it, and packs weights that are steady or used often.
absl::Status FuseMatMulEpilogues(Program& program, bool will_hoist, Environment& environment);

// Turns the steady operands of products into CachedValue instructions.
absl::Status CacheWeights(Program& program, Environment& environment);

// In a loop, does the same for any costly value that each iteration would compute alike.
absl::Status HoistInvariants(Program& program, Environment& environment);

// Merges Maps that pass whole buffers, or a value for each row, to each other.
void Fuse(Program& program);

// Makes each move of a value between devices a step.
void InsertTransfers(Program& program);

// Runs the passes from Fuse on.
absl::Status Schedule(Program& program, Environment& environment, Plan& plan);

// Where each buffer lives, and when it dies.
struct MemoryPlan {
  struct Storage {
    // With neither of these it has a slot, or is a constant.
    int64_t arena_offset = -1;
    int block = -1;
    int last_use = -1;  // An instruction; past the last one for a result.
    // For an output of a primitive: the input that it may be written over, or -1.
    int overwrites = -1;
    const Variable* variable = nullptr;  // Whose present value that input must then be.

    bool is_planned() const { return arena_offset >= 0 || block >= 0; }
  };
  // A device limits the size of one allocation, so it has blocks in the place of an arena.
  struct Block {
    int device;
    int64_t bytes;
  };
  std::vector<Block> blocks;
  std::vector<Storage> storage;
  int64_t arena_bytes = 0;
};
absl::StatusOr<MemoryPlan> PlanMemory(const Program& program, bool in_place);

// Makes the kernels, and turns buffers into addresses and slots.
absl::Status Bind(const Program& program, const MemoryPlan& memory, Environment& environment,
                  Plan& plan);

}  // namespace tensorweir

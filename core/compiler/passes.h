// The passes that follow Prune, in the order in which they run. Each takes time about linear in the
// graph, and none recurses on its depth.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/compiler/compile.h"

namespace tensorweir {

// The position among `devices` of the one that a node's device string asks for.
absl::StatusOr<int> Place(std::string_view requested, std::span<const DeviceInfo> devices,
                          bool soft);

// Propagates shapes and constants through the nodes, and lowers them. After an error, `program`
// still lists the variables that it depends on.
absl::Status Lower(const Region& region, std::span<const Value> arguments, Environment& environment,
                   Program& program);
absl::Status LowerNode(const Node& node, std::span<const Value> inputs, Environment& environment,
                       Program& program);

// Drops the instructions that have no effect, cannot fail, and feed nothing that stays.
void EliminateDead(Program& program);

// For each buffer, whether it is made cheaply from constants and variables that the program does
// not write, and so is likely to be the same in the next run.
std::vector<bool> FindSteady(const Program& program);

// Moves what follows a product into it, and packs weights that are steady or used often.
absl::Status ArrangeProducts(Program& program, Environment& environment);

// Turns the steady operands of products into Derive instructions.
absl::Status DeriveSteady(Program& program, Environment& environment);

// Merges Maps that pass whole buffers, or a value for each row, to each other.
void Fuse(Program& program);

// Runs the passes from Fuse on.
absl::Status Schedule(Program& program, Environment& environment, Plan& plan);

// Where each buffer lives, and when it dies.
struct MemoryPlan {
  struct Home {
    int64_t arena_offset = -1;  // If negative it has a slot, or is a constant.
    int last_use = -1;          // An instruction; past the last one for a result.
    // For an output of a primitive: the input that it may be written over, or -1.
    int overwrites = -1;
    const Variable* variable = nullptr;  // Whose present value that input must then be.
  };
  std::vector<Home> homes;
  int64_t arena_bytes = 0;
};
absl::StatusOr<MemoryPlan> PlanMemory(const Program& program, bool in_place);

// Makes the kernels, and turns buffers into addresses and slots.
absl::Status Bind(const Program& program, const MemoryPlan& memory, Environment& environment,
                  Plan& plan);

}  // namespace tensorweir

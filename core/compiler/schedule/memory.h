// Memory planning: the pass that gives each buffer its storage.
#pragma once

#include "core/compiler/ir/program.h"
#include "core/compiler/schedule/waves.h"

namespace tensorweir {

// Says where each buffer lives, and when it dies.
struct MemoryPlan {
  struct Storage {
    // With neither of these it has a slot, or is a constant.
    int64_t arena_offset = -1;
    int block = -1;
    int last_use = -1;  // This is an instruction's position, or past the last one for a result.
    // A primitive's output may be written over the input with this number, unless it is -1.
    int overwrites = -1;
    Variable* variable = nullptr;  // If set, that input must be this variable's present value.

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
// The members of a wave run at once, so none is given memory that another of them reads.
absl::StatusOr<MemoryPlan> PlanMemory(const Program& program, std::span<const Bond> bonds,
                                      bool in_place);

}  // namespace tensorweir

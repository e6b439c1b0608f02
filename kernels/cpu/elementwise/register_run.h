// Register runs: consecutive float32 instructions of a Map, computed on a few vectors at a time.
// Each step hands its result to the next in registers.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/ir/elementwise.h"

namespace tensorweir::cpu {

// A step is one instruction of a run. Its numbers index the Map's values, and -1 means none.
struct RegisterStep {
  ir::Fn fn;
  // The registers are loaded from this value. Without one, they keep the previous step's result.
  int load = -1;
  // This is a binary function's other argument. Without one, the registers are both arguments.
  int other = -1;
  bool other_is_first = false;
  int store = -1;
  // The step prefetches the next tile of this value, at these positions of each block.
  int prefetch = -1;
  int prefetch_begin = 0;
  int prefetch_end = 0;
};

// The results are bit for bit those of a loop for each step, which would store and reload them.
struct RegisterRunLoop {
  // Covers as many of the `n` positions as fill whole blocks, and returns how many those are.
  int64_t (*run)(std::span<const RegisterStep> steps, char* const* values, int64_t n);
  int64_t block;
};
RegisterRunLoop FindRegisterRunLoop();

// Returns whether a step of a register run can apply `fn`.
bool CanRunInRegisters(ir::Fn fn);

}  // namespace tensorweir::cpu

// Consecutive float32 instructions of a Map, run on a few vectors at a time. Each hands its result
// to the next in registers, where a loop for each would store it and load it again. The results
// are those of the loops, bit for bit.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/ir/elementwise.h"

namespace tensorweir::cpu {

// Numbers are those of values. -1 is none.
struct Link {
  ir::Fn fn;
  // Where the registers' argument comes from. Without one, it is the result of the last link.
  int load = -1;
  // The other argument, if there are two. Without one, it is the registers' too.
  int other = -1;
  bool other_is_first = false;
  int store = -1;
  // It fetches some of the next tile of this value from memory: those positions of each block.
  int prefetch = -1;
  int prefetch_begin = 0;
  int prefetch_end = 0;
};

struct ChainLoop {
  // Covers as many of the `n` positions as fill whole blocks, and returns how many those are.
  int64_t (*run)(std::span<const Link> links, char* const* values, int64_t n);
  int64_t block;
};
ChainLoop FindRegisterRunLoop();

// Whether a link can apply it.
bool CanLink(ir::Fn fn);

}  // namespace tensorweir::cpu

// What placement has to know of the passes after it, which keep some values off a device.
#pragma once

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

struct MemorySavings {
  // This marks the buffers that are never whole, since attention runs by tiles.
  std::vector<bool> is_tiled;
  int64_t tile_bytes = 0;  // The tiles take at most this much in their place.
  // Weights that only matmuls read may stay narrow. The key is a buffer and a device.
  absl::flat_hash_map<std::pair<int, int>, int64_t> packed_bytes;
};

// The instructions that have no device yet are taken to run off the host.
MemorySavings ForeseeSavings(const Program& program, const Environment& environment);

}  // namespace tensorweir

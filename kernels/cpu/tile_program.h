#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/status/statusor.h"
#include "kernels/cpu/loops.h"
#include "kernels/cpu/strided.h"
#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

// A Map's program, arranged to run over one tile of elements at a time. Each instruction is a
// vector loop over the tile, and what passes between them stays in the L1 cache.
class TileProgram {
 public:
  static constexpr int64_t kTile = 512;

  static absl::StatusOr<TileProgram> Compile(const ir::Map& map, const ir::Call& call);

  // One thread's state while it runs tiles. A thread may have only one at a time.
  class Runner {
   public:
    Runner(const TileProgram& program, void* const* args);

    // Computes and stores positions [begin, begin + n), at most a tile. Returns the values that
    // the Map's reduction takes, if it has one.
    const void* Run(int64_t begin, int64_t n);

   private:
    const TileProgram& program_;
    void* const* args_;
    absl::FixedArray<char*, 64> values_;  // Where each instruction's tile is.
  };

 private:
  // The value of an instruction is in memory of the caller's, at `offset` bytes into argument
  // `arg`, or else at `offset` bytes into the scratch space.
  struct Place {
    int arg = -1;
    int element_size = 0;
    int64_t offset = 0;
  };
  struct Gather {
    int value;
    int arg;
    StridedCopy copy;
  };
  struct Compute {
    MapLoop loop;
    int value;
    std::array<int, 3> args;
  };
  struct Store {
    int value;
    int arg;
  };

  void PlaceOutputs(const ir::Map& map, const ir::Call& call);
  void PlaceScratch(const ir::Map& map);

  int64_t tile_ = 0;
  int64_t scratch_bytes_ = 0;
  int last_result_ = 0;
  std::vector<Place> places_;
  std::vector<int> direct_;      // Values in the caller's memory, which move with each tile.
  std::vector<Gather> splats_;   // Inputs that are one element, filled once.
  std::vector<Gather> gathers_;  // Strided inputs, packed for each tile.
  std::vector<Compute> computes_;
  std::vector<Store> stores_;  // Results that cannot be computed straight into their output.
};

}  // namespace tensorweir::cpu

// The interpreter of fused elementwise programs (ir::Map) on the CPU.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/status/statusor.h"
#include "kernels/cpu/elementwise/loops.h"
#include "kernels/cpu/elementwise/register_run.h"
#include "kernels/cpu/elementwise/strided.h"
#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

// A TileProgram runs a Map over one tile of positions at a time. Each instruction, or register run
// of them, is a vector loop over the tile, and what passes between them stays in the L1 cache.
class TileProgram {
 public:
  static constexpr int64_t kTile = 512;

  // The kReduceRow of long rows is left to the caller.
  static absl::StatusOr<TileProgram> Compile(const ir::Map& map, const ir::Call& call);

  // Returns the number of positions in a tile. It holds whole rows, unless they are long.
  int64_t tile() const { return tile_; }
  // Each Runner needs this much scratch memory.
  int64_t scratch_bytes() const { return scratch_bytes_; }

  // A Runner is one thread's state while it runs tiles. Each needs scratch memory of its own.
  class Runner {
   public:
    Runner(const TileProgram& program, void* const* args, char* scratch);

    // Computes and stores positions [begin, begin + n), at most a tile. Unless rows are long,
    // `begin` is a multiple of tile(). Returns the values that the kReduceRow of long rows takes.
    const void* Run(int64_t begin, int64_t n);

   private:
    const TileProgram& program_;
    void* const* args_;
    absl::FixedArray<char*, 64> values_;  // These point at each instruction's tile.
  };

 private:
  // The value of an instruction is in memory of the caller's, at `offset` bytes into argument
  // `arg`, or else at `offset` bytes into the scratch space.
  struct Place {
    int arg = -1;
    int element_size = 0;
    int64_t offset = 0;
    bool per_row = false;
  };
  struct Gather {
    int value;
    int arg;
    StridedCopy copy;
  };
  // This names a piece of the next tile of a value, by its distance from the present tile's start.
  struct Upcoming {
    int value;
    int64_t offset;
  };
  // Exactly one of its three loops is set.
  struct Compute {
    int value;
    std::array<int, 3> args;
    bool per_row;
    MapLoop map = nullptr;
    RowLoop reduce = nullptr;
    BlockLoop broadcast = nullptr;
    std::vector<Upcoming> prefetches;
    // The first member of a register run holds all of its steps. Each member's own loop then takes
    // the positions that fill no whole block.
    std::vector<RegisterStep> run_steps;
    bool is_in_run = false;
  };
  struct Store {
    int value;
    int arg;
  };

  void AddInput(int value, int arg, const View& view, bool tiles_are_aligned);
  absl::Status AddCompute(int value, const ir::Map& map);
  void PlaceOutputs(const ir::Map& map, const ir::Call& call, size_t count);
  void PlaceScratch(const ir::Map& map);
  void FormRegisterRuns(const ir::Map& map);
  void SpreadPrefetches(const ir::Call& call);
  bool PrefetchInRegisterRuns(std::span<const int> values);

  int64_t tile_ = 0;
  int64_t row_length_ = 0;  // It is zero unless rows are short.
  int64_t scratch_bytes_ = 0;
  int reduced_ = 0;
  RegisterRunLoop register_run_loop_ = FindRegisterRunLoop();
  std::vector<Place> places_;
  std::vector<int> direct_;  // These values are in the caller's memory, and move with each tile.
  std::vector<Gather> repeats_;  // These inputs are the same in every tile, and are packed once.
  std::vector<Gather> gathers_;  // The other strided inputs are packed for each tile.
  std::vector<Compute> computes_;
  std::vector<Store> stores_;  // These results cannot be computed straight into their output.
};

}  // namespace tensorweir::cpu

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

// A Map's program, arranged to run over one tile of positions at a time. Each instruction, or
// chain of them, is a vector loop over the tile, and what passes between them stays in the L1
// cache.
class TileProgram {
 public:
  static constexpr int64_t kTile = 512;

  // The kReduceRow of long rows is left to the caller.
  static absl::StatusOr<TileProgram> Compile(const ir::Map& map, const ir::Call& call);

  // The positions in a tile. It holds whole rows, unless they are long.
  int64_t tile() const { return tile_; }
  // Each Runner needs this much scratch memory.
  int64_t scratch_bytes() const { return scratch_bytes_; }

  // One thread's state while it runs tiles. A thread may have only one at a time.
  class Runner {
   public:
    Runner(const TileProgram& program, void* const* args, char* scratch);

    // Computes and stores positions [begin, begin + n), at most a tile. Unless rows are long,
    // `begin` is a multiple of tile(). Returns the values that the kReduceRow of long rows takes.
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
    bool per_row = false;
  };
  struct Gather {
    int value;
    int arg;
    StridedCopy copy;
  };
  // A piece of the next tile of a value, by its distance from the start of the present one.
  struct Upcoming {
    int value;
    int64_t offset;
  };
  // It has one of the three loops.
  struct Compute {
    int value;
    std::array<int, 3> args;
    bool per_row;
    MapLoop map = nullptr;
    RowLoop fold = nullptr;
    BlockLoop spread = nullptr;
    std::vector<Upcoming> prefetches;
    // The first of a chain has all of its links. The members' loops then take what is left over.
    std::vector<Link> chain;
    bool is_linked = false;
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
  int64_t row_length_ = 0;  // Zero unless rows are short.
  int64_t scratch_bytes_ = 0;
  int folded_ = 0;
  ChainLoop register_run_loop_ = FindRegisterRunLoop();
  std::vector<Place> places_;
  std::vector<int> direct_;      // Values in the caller's memory, which move with each tile.
  std::vector<Gather> repeats_;  // Inputs that are the same in every tile, packed once.
  std::vector<Gather> gathers_;  // Other strided inputs, packed for each tile.
  std::vector<Compute> computes_;
  std::vector<Store> stores_;  // Results that cannot be computed straight into their output.
};

}  // namespace tensorweir::cpu

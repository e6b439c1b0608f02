// Splits a Map into tiles and threads, and reduces long rows.
#include <algorithm>
#include <cstdint>

#include "absl/container/fixed_array.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/cpu/elementwise/tile_program.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {
namespace {

constexpr int64_t kTile = TileProgram::kTile;
// A long row is reduced by tile, then by block, then whole. Those are fixed sizes, so the result
// does not depend on the number of threads, and rounding errors grow slowly.
constexpr int64_t kTilesPerBlock = 32;

class MapKernel final : public ir::Kernel {
 public:
  MapKernel(TileProgram program, RowLoop reduce, const ir::Map& map, const ir::Call& call,
            Workers& workers)
      : program_(std::move(program)),
        reduce_(reduce),
        workers_(workers),
        size_(ir::PositionsOf(map, call.inputs[0])),
        length_(map.row_length),
        cost_(ir::EstimateCost(call)),
        last_arg_(call.inputs.size() + call.outputs.size() - 1),
        result_size_(SizeOf(call.outputs.back().dtype)) {}

  absl::Status Run(void* const* args) const override {
    if (reduce_ != nullptr) {
      RunLongRows(args);
    } else {
      RunTiles(args);
    }
    return absl::OkStatus();
  }

 private:
  void RunTiles(void* const* args) const {
    const int64_t tile = program_.tile();
    if (tile == size_) {
      TileProgram::Runner(program_, args).Run(0, size_);
      return;
    }
    workers_.Split(CeilDiv(size_, tile), cost_, [&](int64_t first, int64_t last) {
      TileProgram::Runner runner(program_, args);
      for (int64_t begin = first * tile; begin < last * tile; begin += tile)
        runner.Run(begin, std::min(tile, size_ - begin));
    });
  }

  void RunLongRows(void* const* args) const {
    const int64_t rows = size_ / length_;
    const int64_t blocks_per_row = CeilDiv(length_, kTilesPerBlock * kTile);
    absl::FixedArray<uint64_t> block_totals(rows * blocks_per_row);
    workers_.Split(rows * blocks_per_row, cost_, [&](int64_t first, int64_t last) {
      TileProgram::Runner runner(program_, args);
      for (int64_t block = first; block < last; ++block) {
        const int64_t row_start = block / blocks_per_row * length_;
        int64_t column = block % blocks_per_row * kTilesPerBlock * kTile;
        uint64_t tile_totals[kTilesPerBlock];
        int64_t tiles = 0;
        for (; tiles < kTilesPerBlock && column < length_; ++tiles, column += kTile) {
          const int64_t n = std::min(kTile, length_ - column);
          reduce_(runner.Run(row_start + column, n), 1, n, At(tile_totals, tiles));
        }
        reduce_(tile_totals, 1, tiles, At(block_totals.data(), block));
      }
    });
    reduce_(block_totals.data(), rows, blocks_per_row, args[last_arg_]);
  }

  void* At(void* results, int64_t index) const {
    return static_cast<char*>(results) + index * result_size_;
  }

  const TileProgram program_;
  const RowLoop reduce_;  // Only for long rows.
  Workers& workers_;
  const int64_t size_;
  const int64_t length_;
  const double cost_;
  const size_t last_arg_;
  const int result_size_;
};

}  // namespace

KernelOr MakeKernel(const ir::Map& map, const ir::Call& call, Workers& workers) {
  ASSIGN_OR_RETURN(TileProgram program, TileProgram::Compile(map, call));
  RowLoop reduce = nullptr;
  if (map.row_length > ir::Map::kMaxShortRow) {
    const DType dtype = call.outputs.back().dtype;
    reduce = FindRowLoop(map.program[map.results.back()].reduction, dtype);
    if (reduce == nullptr) return absl::UnimplementedError(absl::StrCat("cannot reduce ", dtype));
  }
  return std::make_unique<MapKernel>(std::move(program), reduce, map, call, workers);
}

}  // namespace tensorweir::cpu

// Splits a Map into tiles and threads, and reduces long rows.
#include <algorithm>
#include <cstdint>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/host_block.h"
#include "kernels/cpu/elementwise/kernels.h"
#include "kernels/cpu/elementwise/tile_program.h"

namespace tensorweir::cpu {
namespace {

constexpr int64_t kTile = TileProgram::kTile;
// A long row is reduced by tile, then by block, then whole. Those are fixed sizes, so the result
// does not depend on the number of threads, and rounding errors grow slowly.
constexpr int64_t kTilesPerBlock = 32;

class MapKernel final : public ir::Kernel {
 public:
  MapKernel(TileProgram program, RowLoop reduce, const ir::Map& map, const ir::Call& call)
      : program_(std::move(program)),
        reduce_(reduce),
        size_(ir::PositionsOf(map, call.inputs[0])),
        length_(map.row_length),
        cost_(ir::EstimateCost(call)),
        tiles_(CeilDiv(size_, program_.tile())),
        tile_cost_(cost_ / static_cast<double>(tiles_)),
        last_arg_(call.inputs.size() + call.outputs.size() - 1),
        result_size_(SizeOf(call.outputs.back().dtype)) {}

  absl::Status Run(void* const* args, const ir::KernelContext& context) const override {
    if (reduce_ != nullptr) return RunLongRows(args, context);
    if (tiles_ > 1) return RunTiles(args, context);
    // A graph of scalars spends its time here, so this path does nothing that it need not.
    return context.RunTasks(1, /*cost=*/0, program_.scratch_bytes(), [&](ir::KernelTask& task) {
      TileProgram::Runner(program_, args, task.scratch).Run(0, size_);
    });
  }

 private:
  [[gnu::noinline]] absl::Status RunTiles(void* const* args,
                                          const ir::KernelContext& context) const {
    return context.RunTasks(tiles_, cost_, program_.scratch_bytes(), [&](ir::KernelTask& task) {
      const int64_t tile = program_.tile();
      TileProgram::Runner runner(program_, args, task.scratch);
      for (int64_t begin = task.first * tile; begin < task.last * tile; begin += tile) {
        runner.Run(begin, std::min(tile, size_ - begin));
        task.Poll(tile_cost_);
      }
    });
  }

  [[gnu::noinline]] absl::Status RunLongRows(void* const* args,
                                             const ir::KernelContext& context) const {
    const int64_t rows = size_ / length_;
    const int64_t blocks_per_row = CeilDiv(length_, kTilesPerBlock * kTile);
    const int64_t blocks = rows * blocks_per_row;
    uint64_t few_totals[256];
    HostBlock many_totals;
    if (blocks > std::ssize(few_totals)) {
      ASSIGN_OR_RETURN(many_totals, HostBlock::Allocate(blocks * result_size_));
    }
    void* block_totals = blocks > std::ssize(few_totals) ? many_totals.data<void>() : few_totals;
    const auto reduce_blocks = [&](ir::KernelTask& task) {
      TileProgram::Runner runner(program_, args, task.scratch);
      for (int64_t block = task.first; block < task.last; ++block) {
        const int64_t row_start = block / blocks_per_row * length_;
        int64_t column = block % blocks_per_row * kTilesPerBlock * kTile;
        uint64_t tile_totals[kTilesPerBlock];
        int64_t tiles = 0;
        for (; tiles < kTilesPerBlock && column < length_; ++tiles, column += kTile) {
          const int64_t n = std::min(kTile, length_ - column);
          reduce_(runner.Run(row_start + column, n), 1, n, At(tile_totals, tiles));
        }
        reduce_(tile_totals, 1, tiles, At(block_totals, block));
        task.Poll(tile_cost_ * static_cast<double>(tiles));
      }
    };
    RETURN_IF_ERROR(context.RunTasks(blocks, cost_, program_.scratch_bytes(), reduce_blocks));
    reduce_(block_totals, rows, blocks_per_row, args[last_arg_]);
    return absl::OkStatus();
  }

  void* At(void* results, int64_t index) const {
    return static_cast<char*>(results) + index * result_size_;
  }

  const TileProgram program_;
  const RowLoop reduce_;  // It is null unless rows are long.
  const int64_t size_;
  const int64_t length_;
  const double cost_;
  const int64_t tiles_;
  const double tile_cost_;
  const size_t last_arg_;
  const int result_size_;
};

}  // namespace

KernelOr MakeKernel(const ir::Map& map, const ir::Call& call, int /*threads*/) {
  ASSIGN_OR_RETURN(TileProgram program, TileProgram::Compile(map, call));
  RowLoop reduce = nullptr;
  if (map.row_length > ir::Map::kMaxShortRow) {
    const DType dtype = call.outputs.back().dtype;
    reduce = FindRowLoop(map.program[map.results.back()].reduction, dtype);
    if (reduce == nullptr) return absl::UnimplementedError(absl::StrCat("cannot reduce ", dtype));
  }
  return std::make_unique<MapKernel>(std::move(program), reduce, map, call);
}

}  // namespace tensorweir::cpu

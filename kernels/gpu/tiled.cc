// Fused attention. As on the host, the steps' ordinary kernels run on one tile after another, and
// the temporaries hold only a tile. Here a tile is large enough to fill the device: it is some
// whole batches, or else some rows of one.
#include <algorithm>
#include <map>
#include <set>

#include "kernels/gpu/generators.h"

namespace tensorweir::gpu {
namespace {

using ir::Tiled;

// Each tile has launches of its own in the plan, so beyond this number the tiles grow instead.
constexpr int64_t kMaxTiles = 4096;
// Tiles of a multiple of this many rows leave no matmul's work-group partly idle.
constexpr int64_t kRowUnit = 128;

struct Tile {
  int64_t batch;  // This is the first.
  Dims batches;   // They have this shape, which each operand can take.
  int64_t top;
  int64_t rows;
};

int64_t OffsetOf(const Layout& layout, int64_t index) {
  int64_t offset = 0;
  for (int axis = layout.rank() - 1; axis >= 0; index /= layout.shape[axis--])
    offset += index % layout.shape[axis] * layout.strides[axis];
  return offset;
}

// Returns a shape that the batches of all operands can take, or nothing if there is none.
std::optional<Dims> CommonBatchShape(const Tiled& tiled) {
  std::set<int64_t> sizes = {1};  // An axis of some operand ends after each of these many batches.
  for (const Tiled::Step& step : tiled.steps) {
    for (const auto* side : {&step.inputs, &step.outputs}) {
      for (const Tiled::Operand& operand : *side) {
        const Dims shape = Coalesced(operand.batches).shape;
        for (size_t i = 1; i <= shape.size(); ++i)
          sizes.insert(NumElements(std::span(shape).last(i)));
      }
    }
  }
  Dims shape;
  for (auto outer = sizes.rbegin(); *outer > 1; ++outer) {
    if (*outer % *std::next(outer) != 0) return std::nullopt;
    shape.push_back(*outer / *std::next(outer));
  }
  return shape;
}

class TiledWriter {
 public:
  TiledWriter(const Tiled& tiled, LaunchListBuilder& builder)
      : tiled_(tiled),
        builder_(builder),
        arguments_(builder.inputs() + static_cast<int>(builder.OutputsOf(0).size())),
        batch_shape_(CommonBatchShape(tiled).value_or(Dims())) {}

  void Write() {
    std::map<int, int64_t> row_bytes;
    int64_t all_row_bytes = 0;
    for (const Tiled::Step& step : tiled_.steps) {
      for (const auto& [value, view, batches, row_axis] : step.outputs) {
        if (value < arguments_) continue;
        row_bytes[value] = view.layout.size() / tiled_.rows * SizeOf(view.dtype);
        all_row_bytes += row_bytes[value];
      }
    }
    const std::vector<Tile> tiles = Cut(std::max(builder_.limits.tile_bytes / all_row_bytes,
                                                 CeilDiv(tiled_.batches * tiled_.rows, kMaxTiles)));
    const int64_t most_rows = NumElements(tiles[0].batches) * tiles[0].rows;
    for (const auto& [value, bytes] : row_bytes)
      temporaries_[value] = builder_.Scratch(DType::kUint8, {most_rows * bytes}).buffer;
    for (const Tile& tile : tiles) {
      for (const Tiled::Step& step : tiled_.steps) WriteStep(step, tile);
    }
  }

 private:
  // Returns tiles of up to so many rows in all, the first of which is the largest.
  std::vector<Tile> Cut(int64_t rows) const {
    std::vector<Tile> tiles;
    if (rows < 2 * tiled_.rows || batch_shape_.empty()) {
      if (rows > kRowUnit && rows < tiled_.rows) rows -= rows % kRowUnit;
      for (int64_t batch = 0; batch < tiled_.batches; ++batch) {
        for (int64_t top = 0; top < tiled_.rows; top += rows)
          tiles.push_back({batch, {}, top, std::min(rows, tiled_.rows - top)});
      }
      return tiles;
    }
    // A tile has a part of one axis of the batches, and all of those after it.
    const int64_t most = rows / tiled_.rows;
    Dims shape = batch_shape_;
    while (NumElements(shape) / shape[0] > most) shape.erase(shape.begin());
    const int64_t length = shape[0];
    const int64_t inner = NumElements(shape) / length;
    for (int64_t batch = 0; batch < tiled_.batches; batch += NumElements(shape)) {
      shape[0] = std::min(most / inner, length - batch / inner % length);
      tiles.push_back({batch, shape, 0, tiled_.rows});
    }
    return tiles;
  }

  // Moves `view`, which is the operand's first rows in its first batch, to the tile.
  void MoveToTile(const Tiled::Operand& operand, const Tile& tile, View& view) const {
    Layout& layout = view.layout;
    if (operand.value < arguments_) {
      layout.offset += OffsetOf(operand.batches, tile.batch);
      if (operand.row_axis >= 0) layout.offset += tile.top * layout.strides[operand.row_axis];
    }
    if (tile.batches.empty()) return;
    const Dims strides = operand.batches.Reshape(batch_shape_)->strides;
    layout.shape.insert(layout.shape.begin(), tile.batches.begin(), tile.batches.end());
    layout.strides.insert(layout.strides.begin(), strides.end() - std::ssize(tile.batches),
                          strides.end());
  }

  void WriteStep(const Tiled::Step& step, const Tile& tile) {
    ir::Call call = ir::CallOf(step, tile.rows);
    auto* matmul = std::get_if<ir::MatMul>(&call.primitive);
    std::vector<int> buffers;
    const auto add = [&](const Tiled::Operand& operand) {
      buffers.push_back(operand.value < arguments_ ? operand.value : temporaries_[operand.value]);
    };
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const bool is_bias = matmul != nullptr && matmul->epilogue.bias && i == 2;
      if (!is_bias) MoveToTile(step.inputs[i], tile, call.inputs[i]);
      add(step.inputs[i]);
    }
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      MoveToTile(step.outputs[i], tile, call.outputs[i]);
      add(step.outputs[i]);
    }
    if (step.sums_tiles() && tile.top > 0) {
      matmul->epilogue.addend = true;
      call.inputs.push_back(call.outputs[0]);
      add(step.outputs[0]);
    }
    LaunchListBuilder own({&call, 1}, builder_.limits);
    matmul != nullptr ? Generate(*matmul, own) : Generate(std::get<ir::Map>(call.primitive), own);
    Adopt(own, std::move(buffers));
  }

  // Takes over a step's launches. `buffers` has the numbers that its arguments have here.
  void Adopt(LaunchListBuilder& step, std::vector<int> buffers) {
    for (size_t i = 0; i < step.scratch_bytes.size(); ++i) {
      if (i == step_scratch_.size())
        step_scratch_.push_back(builder_.Scratch(DType::kUint8, {0}).buffer);
      int64_t& bytes = builder_.scratch_bytes[step_scratch_[i] - arguments_];
      bytes = std::max(bytes, step.scratch_bytes[i]);
      buffers.push_back(step_scratch_[i]);
    }
    for (std::vector<Launch>& round : step.rounds) {
      for (Launch& launch : round) {
        for (Argument& argument : launch.arguments) {
          if (argument.buffer >= 0) argument.buffer = buffers[argument.buffer];
        }
        builder_.Add(std::move(launch));
      }
    }
  }

  const Tiled& tiled_;
  LaunchListBuilder& builder_;
  const int arguments_;
  const Dims batch_shape_;          // It is empty if a tile cannot have several batches.
  std::map<int, int> temporaries_;  // This has each one's buffer.
  std::vector<int> step_scratch_;   // The steps run one at a time, and so share these buffers.
};

}  // namespace

void Generate(const ir::Tiled& tiled, LaunchListBuilder& builder) {
  TiledWriter(tiled, builder).Write();
}

}  // namespace tensorweir::gpu

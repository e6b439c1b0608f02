// Both kernels work on one block of the filter at a time: some of its input channels times a
// panel of its output channels. A block's 16 planes stay in the L2 cache while the tiles pass by.
#include "kernels/cpu/matmul/winograd.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/host_block.h"
#include "kernels/cpu/elementwise/loops.h"
#include "kernels/cpu/matmul/winograd_loops.h"
#include "kernels/cpu/matmul/winograd_ranges.h"
#include "kernels/cpu/microkernels/panel.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {
namespace {

constexpr int64_t kTaps = 9;
constexpr int64_t kMaxBlock = 64;
// With fewer channels or tiles, the transforms cost more than they save.
constexpr int64_t kMinChannels = 16;
constexpr int64_t kMinTiles = 32;
// This many tiles are transformed at a time.
constexpr int64_t kTilesForResult = 36;
constexpr int64_t kTilesForFilter = 96;
constexpr int64_t kMaxTiles = std::max(kTilesForResult, kTilesForFilter);
// A task transforms its blocks of the filter for itself, which this many tiles pay for.
constexpr int64_t kTilesPerBand = 192;

// A convolution, as read off a view [n, height, width, 3, 3, channels] of its patches.
class Convolution {
 public:
  static bool IsWorthwhile(const Layout& patches, int64_t outputs) {
    const auto& [shape, strides, offset] = patches;
    if (shape[3] != 3 || shape[4] != 3 || strides[1] != strides[3] || strides[2] != strides[4] ||
        strides[5] != 1)
      return false;
    // Each image must be dense, so that its range is quick to find.
    if (strides[2] != shape[5] || strides[1] != (shape[2] + 2) * shape[5]) return false;
    const Convolution c(patches, outputs);
    // An odd size wastes part of the tiles at its edge.
    return std::min(c.inputs, outputs) >= kMinChannels && c.tiles >= kMinTiles &&
           3 * c.tiles <= shape[0] * shape[1] * shape[2];
  }

  Convolution(const Layout& patches, int64_t outputs)
      : inputs(patches.shape[5]),
        outputs(outputs),
        tiles(patches.shape[0] * CeilDiv(patches.shape[1], 2) * CeilDiv(patches.shape[2], 2)),
        block(CeilDiv(CeilDiv(inputs, CeilDiv(inputs, kMaxBlock)), 16) * 16),
        panels(CeilDiv(outputs, kPanel)),
        patches_(patches) {}

  Channels InImage(int64_t count) const {
    return {count, patches_.strides[1], patches_.strides[2]};
  }
  Channels InResult(int64_t count) const { return {count, patches_.shape[2] * outputs, outputs}; }

  Runs Images(const float* image) const {
    const auto& [shape, strides, offset] = patches_;
    return {image, shape[0], strides[0], (shape[1] + 2) * strides[1]};
  }
  Runs Results(const float* result) const {
    const int64_t size = patches_.shape[1] * patches_.shape[2] * outputs;
    return {result, patches_.shape[0], size, size};
  }

  // Calls visit(some tiles, whether they are the last) until it has seen a whole band.
  void VisitBand(int64_t band, int64_t bands, int64_t at_a_time,
                 absl::FunctionRef<void(std::span<const WinogradTile>, bool)> visit) const {
    const auto& [shape, strides, offset] = patches_;
    const int64_t first = band * tiles / bands;
    int64_t left = (band + 1) * tiles / bands - first;
    const int64_t across = CeilDiv(shape[2], 2);
    const int64_t down = CeilDiv(shape[1], 2);
    int64_t n = first / across / down;
    int64_t y = first / across % down * 2;
    int64_t x = first % across * 2;
    std::array<WinogradTile, kMaxTiles> storage;
    for (int64_t rounds = CeilDiv(left, at_a_time); rounds > 0; --rounds) {
      const std::span some(storage.data(), CeilDiv(left, rounds));
      for (WinogradTile& tile : some) {
        tile = {n * strides[0] + y * strides[1] + x * strides[2],
                ((n * shape[1] + y) * shape[2] + x) * outputs, y + 1 < shape[1], x + 1 < shape[2]};
        x = x + 2 < shape[2] ? x + 2 : 0;
        if (x == 0) y = y + 2 < shape[1] ? y + 2 : 0;
        if (x == 0 && y == 0) ++n;
      }
      left -= std::ssize(some);
      visit(some, left == 0);
    }
  }

  const int64_t inputs;
  const int64_t outputs;
  const int64_t tiles;
  const int64_t block;  // The input channels in a filter block.
  const int64_t panels;

 private:
  const Layout patches_;
};

// Holds the operands of one filter block's 16 GEMMs, in a task's scratch memory.
struct FilterBlock {
  // Without `scratch`, it only measures.
  FilterBlock(int64_t block, int64_t columns, int64_t tiles, char* scratch = nullptr) {
    const int64_t width = PanelWidth(columns);
    // The extra cache line keeps the planes from evicting each other.
    const auto shaped = [](int64_t rows, int64_t length) {
      return Planes{nullptr, rows * length + kCacheLine / 4, length};
    };
    image = shaped(tiles, block);
    filter = shaped(block, width);
    result = shaped(tiles, width);
    if (scratch == nullptr) return;
    image.data = reinterpret_cast<float*>(scratch);
    filter.data = image.Row(Planes::kCount, 0);
    result.data = filter.Row(Planes::kCount, 0);
  }

  int64_t bytes() const {
    return Planes::kCount * 4 * (image.plane_stride + filter.plane_stride + result.plane_stride);
  }

  Planes image;   // [tiles, block]
  Planes filter;  // [block, columns]
  Planes result;  // [tiles, columns]
};

std::vector<int64_t> Multiples(int64_t step) {
  std::vector<int64_t> multiples(std::max(kMaxBlock, kMaxTiles));
  for (int64_t i = 0; i < std::ssize(multiples); ++i) multiples[i] = i * step;
  return multiples;
}

class WinogradKernel : public ir::Kernel {
 public:
  absl::Status Run(void* const* args, const ir::KernelContext& context) const final {
    ASSIGN_OR_RETURN(bool suits, HaveNarrowRange(conv_.Images(Input(args, 0)), context));
    if (suits) {
      ASSIGN_OR_RETURN(suits, SuitsSecond(Input(args, 1), context));
    }
    return suits ? Multiply(args, context) : direct_->Run(args, context);
  }

 protected:
  WinogradKernel(std::unique_ptr<ir::Kernel> direct, Convolution convolution, const ir::Call& call)
      : direct_(std::move(direct)),
        conv_(std::move(convolution)),
        inputs_(call.inputs),
        cost_(ir::EstimateCost(call) / 2) {}

  // Returns whether the transforms would round the second operand about as well as a plain sum.
  virtual absl::StatusOr<bool> SuitsSecond(const float* operand,
                                           const ir::KernelContext& context) const = 0;
  virtual absl::Status Multiply(void* const* args, const ir::KernelContext& context) const = 0;

  const float* Input(void* const* args, size_t i) const {
    return FloatsAt(args[i], inputs_[i].layout.offset);
  }

  const std::unique_ptr<ir::Kernel> direct_;
  const Convolution conv_;
  const std::vector<View> inputs_;
  const double cost_;
  const PanelLoops panel_ = FindPanelLoops();
  const WinogradLoops loops_ = FindWinogradLoops();
  // These are the offsets of a tile and of a channel in the image's planes.
  const std::vector<int64_t> tile_offsets_ = Multiples(conv_.block);
  const std::vector<int64_t> channel_offsets_ = Multiples(1);
};

class ResultKernel final : public WinogradKernel {
 public:
  ResultKernel(std::unique_ptr<ir::Kernel> direct, Convolution convolution,
               const ir::MatMul& matmul, const ir::Call& call, int threads,
               std::optional<ActivationProgram> activation)
      : WinogradKernel(std::move(direct), std::move(convolution), call),
        epilogue_(matmul.epilogue),
        activation_(std::move(activation)),
        packed_(matmul.packed_columns > 0) {
    const int64_t even = threads / std::gcd<int64_t>(threads, conv_.panels);
    const int64_t wanted = std::min(conv_.tiles / kTilesPerBand, 4 * threads / conv_.panels);
    bands_ = std::min(std::max<int64_t>(wanted / even, 1) * even, conv_.tiles / kMinTiles);
  }

  // Whether each tap of the filter is a dense matrix, by rows or by columns.
  static bool HasDenseTaps(const ir::MatMul& matmul, const Layout& filter) {
    if (matmul.packed_columns > 0) return true;
    const auto& [shape, strides, offset] = filter;
    return (strides[3] == 1 && strides[2] == shape[3]) ||
           (strides[2] == 1 && strides[3] == shape[2]);
  }

 private:
  absl::StatusOr<bool> SuitsSecond(const float* filter,
                                   const ir::KernelContext& context) const override {
    if (!packed_) {
      const Dims& strides = inputs_[1].layout.strides;
      return HaveEvenTaps({filter, 1, 0, conv_.inputs * conv_.outputs}, strides[0], strides[1],
                          context);
    }
    const int64_t tap = conv_.inputs * PanelWidth(conv_.outputs);
    return HaveEvenTaps({filter, conv_.panels, kTaps * tap, tap}, 3 * tap, tap, context);
  }

  absl::Status Multiply(void* const* args, const ir::KernelContext& context) const override {
    const int64_t scratch = FilterBlock(conv_.block, conv_.outputs, kTilesForResult).bytes();
    RETURN_IF_ERROR(
        context.RunTasks(bands_ * conv_.panels, cost_, scratch, [&](ir::KernelTask& task) {
          for (int64_t i = task.first; i < task.last; ++i) {
            for (int64_t top = 0; top < conv_.inputs; top += conv_.block)
              AddFilterBlock(args, i / conv_.panels, top, i % conv_.panels * kPanel, task);
          }
        }));
    return activation_ ? activation_->ApplyToAll(FloatsAt(args[inputs_.size()], 0), context)
                       : absl::OkStatus();
  }

  void AddFilterBlock(void* const* args, int64_t band, int64_t top, int64_t left,
                      ir::KernelTask& task) const {
    const int64_t depth = std::min(conv_.block, conv_.inputs - top);
    const int64_t columns = std::min(kPanel, conv_.outputs - left);
    const FilterBlock operands(conv_.block, packed_ ? conv_.outputs : columns, kTilesForResult,
                               task.scratch);
    const int64_t width = operands.filter.row_stride;
    const int64_t tap_stride = conv_.inputs * width;
    const bool is_last = top + depth == conv_.inputs;
    const float* upcoming = nullptr;
    if (packed_) {
      const float* taps = Input(args, 1) + left / kPanel * kTaps * tap_stride + top * width;
      loops_.from_filter(taps, tap_stride, depth, operands.filter);
      if (!is_last) upcoming = taps + depth * width;
    } else {
      PackTaps(Input(args, 1), top, depth, left, columns, operands.filter);
      loops_.from_filter(operands.filter.data, operands.filter.plane_stride, depth,
                         operands.filter);
    }
    float* out = FloatsAt(args[inputs_.size()], left);
    const float* addend = epilogue_.addend ? Input(args, inputs_.size() - 1) + left : nullptr;
    // An addend that is being written over has to be taken in with the first block.
    const bool starts_from_addend = addend == out && conv_.block < conv_.inputs;
    TileEpilogue epilogue{.partial = top > 0 || starts_from_addend ? out : nullptr};
    if (is_last) {
      epilogue.bias = BiasRows::Of(epilogue_, inputs_, args).From(left);
      epilogue.addend = starts_from_addend ? nullptr : addend;
      epilogue.clamp = &epilogue_;
    }
    conv_.VisitBand(
        band, bands_, kTilesForResult, [&](std::span<const WinogradTile> tiles, bool ends) {
          loops_.from_image(tiles, Input(args, 0) + top, conv_.InImage(depth), operands.image);
          for (int plane = 0; plane < Planes::kCount; ++plane) {
            const bool fetches = ends && upcoming != nullptr && plane < kTaps;
            panel_.multiply({.rows = std::ssize(tiles),
                             .depth = depth,
                             .columns = PanelWidth(columns),
                             .a = operands.image.Row(plane, 0),
                             .row_offsets = tile_offsets_.data(),
                             .depth_offsets = channel_offsets_.data(),
                             .b = operands.filter.Row(plane, 0),
                             .b_stride = width,
                             .out = operands.result.Row(plane, 0),
                             .out_stride = width,
                             .upcoming = fetches ? upcoming + plane * tap_stride : nullptr});
          }
          loops_.to_result(tiles, operands.result, epilogue, conv_.InResult(columns), out);
          task.Poll(static_cast<double>(std::ssize(tiles) * depth * columns));
        });
  }

  // Copies a block of a filter that has any strides to the first nine planes.
  void PackTaps(const float* filter, int64_t top, int64_t depth, int64_t left, int64_t columns,
                const Planes& to) const {
    const Dims& strides = inputs_[1].layout.strides;
    for (int tap = 0; tap < kTaps; ++tap) {
      const float* from = filter + tap / 3 * strides[0] + tap % 3 * strides[1] + top * strides[2] +
                          left * strides[3];
      panel_.pack({depth, columns, from, filter_offsets_.data(), strides[3], to.Row(tap, 0)});
    }
  }

  const ir::Epilogue epilogue_;
  const std::optional<ActivationProgram> activation_;
  const bool packed_;
  // These are the offsets of the input channels in a filter that is not prepacked.
  const std::vector<int64_t> filter_offsets_ = Multiples(inputs_[1].layout.strides[2]);
  int64_t bands_;
};

// With too few filter blocks to share out, each band of tiles makes a whole filter, and those are
// summed. Their number depends on the shapes alone, so that the result does too.
class FilterKernel final : public WinogradKernel {
 public:
  FilterKernel(std::unique_ptr<ir::Kernel> direct, Convolution convolution, const ir::Call& call)
      : WinogradKernel(std::move(direct), std::move(convolution), call),
        filter_blocks_(CeilDiv(conv_.inputs, conv_.block) * conv_.panels),
        bands_(static_cast<int64_t>(std::bit_floor<uint64_t>(std::max<int64_t>(
            std::min(kMaxTasks / filter_blocks_, conv_.tiles / kTilesPerBand), 1)))) {}

 private:
  static constexpr int64_t kMaxTasks = 16;

  absl::StatusOr<bool> SuitsSecond(const float* result,
                                   const ir::KernelContext& context) const override {
    return HaveNarrowRange(conv_.Results(result), context);
  }

  absl::Status Multiply(void* const* args, const ir::KernelContext& context) const override {
    const int64_t size = kTaps * conv_.inputs * conv_.outputs;
    ASSIGN_OR_RETURN(const HostBlock block, HostBlock::Allocate((bands_ - 1) * size * 4));
    auto* parts = block.data<float>();
    float* out = FloatsAt(args[2], 0);
    const int64_t scratch = FilterBlock(conv_.block, conv_.outputs, kTilesForFilter).bytes();
    RETURN_IF_ERROR(
        context.RunTasks(bands_ * filter_blocks_, cost_, scratch, [&](ir::KernelTask& task) {
          for (int64_t i = task.first; i < task.last; ++i) {
            const int64_t band = i / filter_blocks_;
            SumFilterBlock(args, band, i % filter_blocks_ / conv_.panels * conv_.block,
                           i % conv_.panels * kPanel, band == 0 ? out : &parts[(band - 1) * size],
                           task);
          }
        }));
    for (int64_t band = 1; band < bands_; ++band)
      add_(out, &parts[(band - 1) * size], nullptr, out, size);
    return absl::OkStatus();
  }

  void SumFilterBlock(void* const* args, int64_t band, int64_t top, int64_t left, float* out,
                      ir::KernelTask& task) const {
    const int64_t rows = std::min(conv_.block, conv_.inputs - top);
    const int64_t columns = std::min(kPanel, conv_.outputs - left);
    const FilterBlock operands(conv_.block, columns, kTilesForFilter, task.scratch);
    const int64_t width = operands.filter.row_stride;
    bool has_begun = false;
    conv_.VisitBand(band, bands_, kTilesForFilter, [&](std::span<const WinogradTile> tiles, bool) {
      loops_.from_image(tiles, Input(args, 0) + top, conv_.InImage(rows), operands.image);
      loops_.from_result(tiles, Input(args, 1) + left, conv_.InResult(columns), operands.result);
      for (int plane = 0; plane < Planes::kCount; ++plane) {
        panel_.multiply({.rows = rows,
                         .depth = std::ssize(tiles),
                         .columns = columns,
                         .a = operands.image.Row(plane, 0),
                         .row_offsets = channel_offsets_.data(),
                         .depth_offsets = tile_offsets_.data(),
                         .b = operands.result.Row(plane, 0),
                         .b_stride = width,
                         .out = operands.filter.Row(plane, 0),
                         .out_stride = width,
                         .partial = has_begun ? operands.filter.Row(plane, 0) : nullptr});
      }
      has_begun = true;
      task.Poll(static_cast<double>(std::ssize(tiles) * rows * columns));
    });
    const int64_t tap_stride = conv_.inputs * conv_.outputs;
    loops_.to_filter(operands.filter, rows, {columns, 3 * tap_stride, tap_stride},
                     out + top * conv_.outputs + left, conv_.outputs);
  }

  const MapLoop add_ = FindMapLoop(ir::Fn::kAdd, DType::kFloat32, DType::kFloat32);
  const int64_t filter_blocks_;
  const int64_t bands_;
};

}  // namespace

std::unique_ptr<ir::Kernel> WithWinograd(std::unique_ptr<ir::Kernel> direct,
                                         const ir::MatMul& matmul, const ir::Call& call,
                                         int threads, std::optional<ActivationProgram> activation) {
  const Layout& a = call.inputs[0].layout;
  if (matmul.row_axes != 3 || matmul.depth_axes != 3 || a.rank() != 6) return direct;
  const int64_t outputs = call.outputs[0].layout.shape.back();
  if (Convolution::IsWorthwhile(a, outputs) &&
      ResultKernel::HasDenseTaps(matmul, call.inputs[1].layout))
    return std::make_unique<ResultKernel>(std::move(direct), Convolution(a, outputs), matmul, call,
                                          threads, std::move(activation));
  const Layout patches = a.Permute(Dims{3, 4, 5, 0, 1, 2});
  if (matmul.packed_columns == 0 && matmul.epilogue == ir::Epilogue() &&
      call.inputs[1].layout.IsDense() && Convolution::IsWorthwhile(patches, outputs))
    return std::make_unique<FilterKernel>(std::move(direct), Convolution(patches, outputs), call);
  return direct;
}

}  // namespace tensorweir::cpu

// Splits a GEMM into tasks, each a band of rows times a panel of columns, and each task into blocks
// of depth that fit the cache. The first operand is read where it lies, and so is the second if it
// is prepacked or hardly reused. In a narrow type, operands are rounded one block at a time.
#include "kernels/cpu/matmul/gemm.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "kernels/cpu/matmul/activation.h"
#include "kernels/cpu/matmul/axes.h"
#include "kernels/cpu/matmul/band_narrower.h"
#include "kernels/cpu/matmul/compressed_weights.h"
#include "kernels/cpu/matmul/packing.h"
#include "kernels/cpu/matmul/slices.h"
#include "kernels/cpu/matmul/winograd.h"
#include "kernels/cpu/microkernels/panel.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {
namespace {

// A band stays in the L2 cache while it meets one panel after another, unless that would leave it
// too few rows to pay for packing them.
constexpr int64_t kBandFloats = 48 << 10;
constexpr int64_t kMinBandRows = 256;
constexpr int64_t kMinNarrowedBandRows = 768;  // Only one narrowed block of these is in the cache.
constexpr int64_t kMaxBandRows = 2048;
// If the first operand is stored by columns, each step along the depth takes a cache line.
constexpr int64_t kMaxDepthByRows = kMaxNarrowDepth;
constexpr int64_t kMaxDepthByColumns = 192;
constexpr int64_t kMaxNarrowedDepthByColumns = 256;
// Up to this many rows, a panel is read too few times for a copy to pay.
constexpr int64_t kMaxRowsUnpacked = 12;
// All threads may read prepacked weights of up to this size. Each then keeps its own rows from
// layer to layer, and narrows no others.
constexpr int64_t kMaxSharedWeightBytes = 2560 << 10;
// From this many rows on, it pays to narrow a second operand that is not prepacked.
constexpr int64_t kMinRowsToNarrow = 32;

class Gemm final : public ir::Kernel {
 public:
  Gemm(const ir::MatMul& matmul, const ir::Call& call, int threads, DotProducts dots,
       std::optional<ActivationProgram> activation)
      : Gemm(matmul, call, call.inputs[0].layout, call.inputs[1].layout,
             call.inputs[0].layout.rank() - matmul.row_axes - matmul.depth_axes) {
    activation_ = std::move(activation);
    if (!packed_ && matmul.precision != Precision::kFloat32 && dots.bfloat16 &&
        IsWorthNarrowing(k_, n_) && m_ >= kMinRowsToNarrow)
      type_ = DType::kBfloat16;
    if (is_narrow()) narrow_ = packed_ ? LoopsOfPacked(call.inputs[1]) : FindDotLoops(type_);
    // Prepacking has settled the blocks of a narrow operand.
    const bool by_rows = std::abs(a_depth_.inner_stride()) < 16 || (packed_ && is_narrow());
    const int64_t by_columns = is_narrow() ? kMaxNarrowedDepthByColumns : kMaxDepthByColumns;
    block_ = BlockDepth(k_, by_rows ? kMaxDepthByRows : by_columns);
    bands_ = CountBands(threads);
    tasks_ = a_batch_.size() * bands_ * panels_;
    block_bytes_ = (block_ + (type_ == DType::kInt8 ? kScaleRows : 0)) * kPanel * SizeOf(type_);
    if (has_headers_) narrow_bytes_ = block_bytes_;
    if (narrow_.narrow_row == nullptr) return;
    narrower_.emplace(a_rows_, a_depth_, bands_, block_, type_, narrow_);
    narrow_bytes_ = block_bytes_ + narrower_->scratch_bytes();
  }

  bool is_narrow() const { return type_ != DType::kFloat32; }

  absl::Status Run(void* const* args, const ir::KernelContext& context) const override {
    const int64_t scratch = activation_bytes() + block_ * kPanel * 4 + narrow_bytes_ +
                            (2 * block_ + CeilDiv(m_, bands_)) * 8;
    const auto body = [&](ir::KernelTask& piece) { RunPiece(args, context.threads, piece); };
    // Each piece of a band narrows all its rows, so there should be no more pieces than needed.
    if (narrower_ && tasks_ < 4 * panels_ * context.threads &&
        cost_ >= ir::KernelContext::kMinSharedCost * context.threads) {
      const auto pieces = static_cast<int>(std::min<int64_t>(tasks_, context.threads));
      return context.RunPieces(tasks_, pieces, scratch, body);
    }
    return context.RunTasks(tasks_, cost_, scratch, body);
  }

 private:
  Gemm(const ir::MatMul& matmul, const ir::Call& call, const Layout& a, const Layout& b,
       int batch_axes)
      : epilogue_(matmul.epilogue),
        packed_(matmul.packed_columns > 0),
        a_batch_(a, 0, batch_axes),
        a_rows_(a, batch_axes, matmul.row_axes),
        a_depth_(a, batch_axes + matmul.row_axes, matmul.depth_axes),
        b_batch_(b, 0, batch_axes),
        b_depth_(packed_ ? Axes(b, 1, 1) : Axes(b, batch_axes, matmul.depth_axes)),
        column_stride_(b.shape.back() == 1 ? 1 : b.strides.back()),
        m_(a_rows_.size()),
        k_(a_depth_.size()),
        n_(packed_ ? matmul.packed_columns : b.shape.back()),
        panels_(CeilDiv(n_, kPanel)),
        has_headers_(packed_ && HasHeaders(call.inputs[1], k_)),
        streams_(has_headers_ && m_ <= kMaxDecodingRows && a_depth_.is_even()),
        cost_(ir::EstimateCost(call)),
        inputs_(call.inputs),
        type_(call.inputs[1].dtype) {}

  int64_t activation_bytes() const { return activation_ ? activation_->scratch_bytes() : 0; }

  int64_t CountBands(int64_t threads) const {
    const int64_t least = narrow_.narrow_row != nullptr ? kMinNarrowedBandRows : kMinBandRows;
    const int64_t bands = CeilDiv(m_, std::clamp(kBandFloats / k_, least, kMaxBandRows));
    const int64_t others = a_batch_.size() * panels_;
    if (cost_ < ir::KernelContext::kMinSharedCost || a_batch_.size() >= 4 * threads) return bands;
    // Threads that share out rows each read all of the second operand, and the other way round.
    const bool is_small = packed_ && k_ * n_ * SizeOf(type_) <= kMaxSharedWeightBytes;
    const bool by_panels = m_ < n_ && (others % threads == 0 || others >= 8 * threads) &&
                           !(is_small && m_ >= 24 * threads);
    return by_panels ? bands : std::max(bands, std::min(CeilDiv(bands, threads) * threads, m_ / 4));
  }

  void RunPiece(void* const* args, int threads, ir::KernelTask& piece) const {
    std::optional<ActivationProgram::Runner> activation;
    if (activation_) activation.emplace(*activation_, piece.scratch, piece);
    auto* panel = reinterpret_cast<float*>(piece.scratch + activation_bytes());
    char* narrowed = reinterpret_cast<char*>(panel + block_ * kPanel);
    auto* a_offsets = reinterpret_cast<int64_t*>(narrowed + narrow_bytes_);
    int64_t* b_offsets = a_offsets + block_;
    int64_t* row_offsets = b_offsets + block_;
    const auto input = [&](size_t i) { return FloatsAt(args[i], inputs_[i].layout.offset); };
    const BiasRows bias = BiasRows::Of(epilogue_, inputs_, args);
    const float* addend = epilogue_.addend ? input(inputs_.size() - 1) : nullptr;
    float* out = FloatsAt(args[inputs_.size()], 0);
    // An addend that is being written over has to be taken in with the first block.
    const bool starts_from_addend = addend == out && block_ < k_;
    const bool clamps =
        epilogue_.low != ir::Epilogue().low || epilogue_.high != ir::Epilogue().high;

    NarrowOperands operands{.block = narrowed, .panel = panel};
    int64_t tabled_depth = -1;
    for (int64_t task = piece.first; task < piece.last;) {
      const int64_t batch = task / panels_ / bands_;
      const int64_t band = task / panels_ % bands_;
      const int64_t top = band * m_ / bands_;
      const int64_t rows = (band + 1) * m_ / bands_ - top;
      const int64_t first_panel = task % panels_;
      const int64_t end_panel = std::min(panels_, first_panel + (streams_ ? 1 : piece.last - task));
      task += end_panel - first_panel;
      // A thread goes on to the next piece, unless another thread starts there.
      const bool goes_on = task < tasks_ && (task < piece.last || task * threads % tasks_ != 0);
      const Place after = goes_on ? Place{task % panels_, 0} : Place{0, k_};
      a_rows_.Offsets(top, rows, row_offsets);
      const float* a = input(0) + a_batch_.Offset(batch);
      const float* b = input(1) + b_batch_.Offset(batch);
      const CompressedWeights weights(b, panels_, k_, compressed_, loops_);

      for (int64_t k = 0; k < k_; k += block_) {
        const int64_t depth = std::min(block_, k_ - k);
        const bool is_last = k + depth == k_;
        // Even offsets repeat from block to block, and need no new table.
        const int64_t shift = streams_ ? k : 0;
        if (std::exchange(tabled_depth, k - shift) != k - shift) {
          a_depth_.Offsets(k - shift, depth, a_offsets);
          if (!packed_) b_depth_.Offsets(k, depth, b_offsets);
        }
        for (int64_t p = first_panel; p < end_panel; ++p) {
          const int64_t left = p * kPanel;
          const int64_t start = (batch * m_ + top) * n_ + left;
          PanelGemm gemm{.rows = rows,
                         .depth = depth,
                         .columns = std::min(kPanel, n_ - left),
                         .a = a + shift * a_depth_.inner_stride(),
                         .row_offsets = row_offsets,
                         .depth_offsets = a_offsets,
                         .b_stride = packed_ ? PanelWidth(n_) : b_depth_.inner_stride(),
                         .out = out + start,
                         .out_stride = n_,
                         .partial = k > 0 || starts_from_addend ? out + start : nullptr,
                         .bias = is_last ? bias.From(left) : BiasRows(),
                         .addend = is_last && addend != nullptr && !starts_from_addend
                                       ? addend + start
                                       : nullptr,
                         .clamp = is_last && clamps ? &epilogue_ : nullptr};
          const Place next = p + 1 < end_panel ? Place{p + 1, k}
                             : is_last         ? after
                                               : Place{first_panel, k + depth};
          const PanelPacking packing{depth,     gemm.columns,   b + left * column_stride_,
                                     b_offsets, column_stride_, panel};
          piece.Poll(static_cast<double>(rows * depth * kPanel) / 16);
          if (has_headers_ && weights.IsCompressed(p)) {
            weights.Multiply(gemm, {p, k}, next, panel, reinterpret_cast<float*>(narrowed));
            continue;
          }
          if (!is_narrow()) {
            LocateFloats(b, {p, k}, next, packing, gemm);
          } else {
            if (p == first_panel && narrower_)
              narrower_->Narrow(gemm, k == 0, narrowed + block_bytes_, operands);
            LocateNarrow(b, {p, k}, next, packing, narrowed, operands);
          }
          Multiply(gemm, operands);
        }
      }
      // Smaller parts would still be in the cache, but their short rows cost more than that saves.
      if (activation) {
        const int64_t left = first_panel * kPanel;
        activation->Apply(out + (batch * m_ + top) * n_ + left, rows,
                          std::min(end_panel * kPanel, n_) - left, n_);
      }
    }
  }

  // Points `gemm` at the block at `place` of the second operand, `b`. If that is not prepacked,
  // `packing` would copy the block.
  void LocateFloats(const float* b, Place place, Place next, const PanelPacking& packing,
                    PanelGemm& gemm) const {
    if (packed_) {
      const auto at = [&](Place block) { return b + (block.panel * k_ + block.k) * gemm.b_stride; };
      gemm.b = at(place);
      gemm.upcoming = next.k < k_ ? at(next) : nullptr;
    } else if (CanReadInPlace(gemm)) {
      gemm.b = packing.from + packing.depth_offsets[0];
    } else {
      loops_.pack(packing);
      gemm.b = packing.to;
      gemm.b_stride = packing.width;
    }
  }

  // Does the same for a narrow type. `narrowed` has room for one block.
  void LocateNarrow(const float* b, Place place, Place next, const PanelPacking& packing,
                    char* narrowed, NarrowOperands& operands) const {
    if (!packed_) return narrow_.narrow_panel(packing, loops_, narrowed);
    const auto at = [&](Place block) {
      return reinterpret_cast<const char*>(b) +
             (block.k / block_ * panels_ + block.panel) * block_bytes_;
    };
    operands.block = at(place);
    operands.upcoming = next.k < k_ ? at(next) : nullptr;
  }

  void Multiply(const PanelGemm& gemm, const NarrowOperands& operands) const {
    if (!is_narrow() && !packed_) return loops_.multiply(gemm);
    if (!is_narrow()) {
      return ForEachSlice(gemm, operands.panel, [&](PanelGemm part, int64_t k) {
        part.b += k * gemm.b_stride;
        if (k + part.depth < gemm.depth) part.upcoming = part.b + part.depth * gemm.b_stride;
        loops_.multiply(part);
      });
    }
    if (!packed_ || !narrower_ || type_ != DType::kBfloat16)
      return narrow_.multiply(gemm, operands, loops_);
    ForEachSlice(gemm, operands.panel, [&](const PanelGemm& part, int64_t k) {
      constexpr int64_t kRowBytes = kPanel * 2;
      NarrowOperands slice = operands;
      slice.block += k * kRowBytes;
      slice.step_offsets += k / 2;
      if (k + part.depth < gemm.depth) slice.upcoming = slice.block + part.depth * kRowBytes;
      narrow_.multiply(part, slice, loops_);
    });
  }

  bool CanReadInPlace(const PanelGemm& gemm) const {
    return column_stride_ == 1 && b_depth_.is_even() && gemm.columns == PanelWidth(gemm.columns) &&
           (gemm.rows <= kMaxRowsUnpacked || gemm.b_stride <= kPanel);
  }

  const PanelLoops loops_ = FindPanelLoops();
  const CompressedLoops compressed_ = FindCompressedLoops();
  const ir::Epilogue epilogue_;
  const bool packed_;
  const Axes a_batch_;
  const Axes a_rows_;
  const Axes a_depth_;
  const Axes b_batch_;
  const Axes b_depth_;
  const int64_t column_stride_;
  const int64_t m_;
  const int64_t k_;
  const int64_t n_;
  const int64_t panels_;
  const bool has_headers_;
  // So few rows take each panel to its end before the next, which reads the weights in order.
  const bool streams_;
  const double cost_;
  const std::vector<View> inputs_;
  DType type_;  // The second operand is multiplied in this type.
  NarrowLoops narrow_ = {};
  std::optional<ActivationProgram> activation_;
  std::optional<BandNarrower> narrower_;  // It is absent if the first operand stays float32.
  int64_t block_ = 0;
  int64_t block_bytes_ = 0;
  int64_t bands_ = 0;
  int64_t tasks_ = 0;
  // The scratch memory holds the activation's, a float32 panel, this many bytes of narrow or
  // expanded operands, and three tables of offsets.
  int64_t narrow_bytes_ = 0;
};

}  // namespace

KernelOr MakeGemm(const ir::MatMul& matmul, const ir::Call& call, int threads, DotProducts dots) {
  std::optional<ActivationProgram> activation;
  if (matmul.epilogue.activation) {
    ASSIGN_OR_RETURN(activation, ActivationProgram::Compile(*matmul.epilogue.activation,
                                                            call.outputs[0].layout.size()));
  }
  auto gemm = std::make_unique<Gemm>(matmul, call, threads, dots, activation);
  if (gemm->is_narrow()) return gemm;
  return WithWinograd(std::move(gemm), matmul, call, threads, std::move(activation));
}

}  // namespace tensorweir::cpu

// Splits a GEMM into tasks, each a band of rows times a panel of columns, and each task into blocks
// of depth that fit the cache. The first operand is read where it lies, and so is the second if it
// is prepacked or hardly reused.
#include "kernels/cpu/matmul/gemm.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "kernels/cpu/matmul/panel.h"
#include "kernels/cpu/matmul/winograd.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {
namespace {

constexpr int64_t kPanel = ir::MatMul::kPanel;
// A band stays in the L2 cache while it meets one panel after another, unless that would leave it
// too few rows to pay for packing them.
constexpr int64_t kBandFloats = 48 << 10;
constexpr int64_t kMinBandRows = 256;
constexpr int64_t kMaxBandRows = 2048;
// If the first operand is stored by columns, each step along the depth takes a cache line.
constexpr int64_t kMaxDepthByRows = 512;
constexpr int64_t kMaxDepthByColumns = 192;
// Up to this many rows, a panel is read too few times for a copy to pay.
constexpr int64_t kMaxRowsUnpacked = 12;

// Some consecutive axes of a layout, seen as one.
class Axes {
 public:
  Axes(const Layout& layout, int first, int count)
      : layout_{{layout.shape.begin() + first, layout.shape.begin() + first + count},
                {layout.strides.begin() + first, layout.strides.begin() + first + count}} {
    Coalesce({&layout_, 1});
  }

  int64_t size() const { return layout_.size(); }
  bool is_even() const { return layout_.rank() == 1; }
  int64_t inner_stride() const { return layout_.strides.back(); }

  int64_t Offset(int64_t index) const {
    int64_t offset = 0;
    for (int axis = layout_.rank() - 1; axis > 0; index /= layout_.shape[axis--])
      offset += index % layout_.shape[axis] * layout_.strides[axis];
    return offset + index * layout_.strides[0];
  }

  void Offsets(int64_t first, int64_t count, int64_t* out) const {
    const int64_t length = layout_.shape.back();
    const int64_t stride = inner_stride();
    for (int64_t done = 0, skipped = first % length; done < count; skipped = 0) {
      const int64_t end = std::min(count, done + length - skipped);
      for (int64_t offset = Offset(first + done); done < end; offset += stride)
        out[done++] = offset;
    }
  }

 private:
  Layout layout_;
};

class Gemm final : public ir::Kernel {
 public:
  Gemm(const ir::MatMul& matmul, const ir::Call& call, int threads)
      : Gemm(matmul, call, call.inputs[0].layout, call.inputs[1].layout,
             call.inputs[0].layout.rank() - matmul.row_axes - matmul.depth_axes, threads) {}

  absl::Status Run(void* const* args, const ir::KernelContext& context) const override {
    return context.RunTasks(a_batch_.size() * bands_ * panels_, cost_, scratch_bytes_,
                            [&](ir::KernelTask& piece) { RunPiece(args, piece); });
  }

 private:
  Gemm(const ir::MatMul& matmul, const ir::Call& call, const Layout& a, const Layout& b,
       int batch_axes, int threads)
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
        cost_(ir::EstimateCost(call)),
        inputs_(call.inputs) {
    const bool by_rows = std::abs(a_depth_.inner_stride()) < 16;
    block_ = CeilDiv(k_, CeilDiv(k_, by_rows ? kMaxDepthByRows : kMaxDepthByColumns));
    if (block_ > 16) block_ = CeilDiv(block_, 16) * 16;
    bands_ = CountBands(threads);
    scratch_bytes_ = block_ * kPanel * 4 + (2 * block_ + CeilDiv(m_, bands_)) * 8;
  }

  int64_t CountBands(int64_t threads) const {
    const int64_t bands = CeilDiv(m_, std::clamp(kBandFloats / k_, kMinBandRows, kMaxBandRows));
    const int64_t others = a_batch_.size() * panels_;
    if (cost_ < ir::KernelContext::kMinSharedCost || a_batch_.size() >= 4 * threads) return bands;
    // Threads that share out rows each read all of the second operand, and the other way round.
    const bool by_panels = m_ < n_ && (others % threads == 0 || others >= 8 * threads) &&
                           !(packed_ && k_ * n_ <= 2 * kBandFloats && m_ >= 24 * threads);
    return by_panels ? bands : std::max(bands, std::min(CeilDiv(bands, threads) * threads, m_ / 4));
  }

  void RunPiece(void* const* args, ir::KernelTask& piece) const {
    auto* panel = reinterpret_cast<float*>(piece.scratch);
    auto* a_offsets = reinterpret_cast<int64_t*>(panel + block_ * kPanel);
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

    int64_t tabled_depth = -1;
    for (int64_t task = piece.first; task < piece.last;) {
      const int64_t batch = task / panels_ / bands_;
      const int64_t band = task / panels_ % bands_;
      const int64_t top = band * m_ / bands_;
      const int64_t rows = (band + 1) * m_ / bands_ - top;
      const int64_t first_panel = task % panels_;
      const int64_t end_panel = std::min(panels_, first_panel + piece.last - task);
      task += end_panel - first_panel;
      a_rows_.Offsets(top, rows, row_offsets);
      const float* a = input(0) + a_batch_.Offset(batch);
      const float* b = input(1) + b_batch_.Offset(batch);

      for (int64_t k = 0; k < k_; k += block_) {
        const int64_t depth = std::min(block_, k_ - k);
        const bool is_last = k + depth == k_;
        if (std::exchange(tabled_depth, k) != k) {
          a_depth_.Offsets(k, depth, a_offsets);
          if (!packed_) b_depth_.Offsets(k, depth, b_offsets);
        }
        for (int64_t p = first_panel; p < end_panel; ++p) {
          const int64_t left = p * kPanel;
          const int64_t start = (batch * m_ + top) * n_ + left;
          PanelGemm gemm{.rows = rows,
                         .depth = depth,
                         .columns = std::min(kPanel, n_ - left),
                         .a = a,
                         .row_offsets = row_offsets,
                         .depth_offsets = a_offsets,
                         .b_stride = packed_ ? ir::MatMul::PanelWidth(n_) : b_depth_.inner_stride(),
                         .out = out + start,
                         .out_stride = n_,
                         .partial = k > 0 || starts_from_addend ? out + start : nullptr,
                         .bias = is_last ? bias.From(left) : BiasRows(),
                         .addend = is_last && addend != nullptr && !starts_from_addend
                                       ? addend + start
                                       : nullptr,
                         .clamp = is_last && clamps ? &epilogue_ : nullptr};
          if (packed_) {
            const auto at = [&](int64_t panel_number, int64_t row) {
              return b + (panel_number * k_ + row) * gemm.b_stride;
            };
            gemm.b = at(p, k);
            gemm.upcoming = p + 1 < end_panel ? at(p + 1, k)
                            : !is_last        ? at(first_panel, k + depth)
                                              : nullptr;
          } else if (CanReadInPlace(gemm)) {
            gemm.b = b + b_offsets[0] + left;
          } else {
            loops_.pack(
                {depth, gemm.columns, b + left * column_stride_, b_offsets, column_stride_, panel});
            gemm.b = panel;
            gemm.b_stride = ir::MatMul::PanelWidth(gemm.columns);
          }
          loops_.multiply(gemm);
          piece.Poll(static_cast<double>(rows * depth * kPanel) / 16);
        }
      }
    }
  }

  bool CanReadInPlace(const PanelGemm& gemm) const {
    return column_stride_ == 1 && b_depth_.is_even() &&
           gemm.columns == ir::MatMul::PanelWidth(gemm.columns) &&
           (gemm.rows <= kMaxRowsUnpacked || gemm.b_stride <= kPanel);
  }

  const PanelLoops loops_ = FindPanelLoops();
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
  const double cost_;
  const std::vector<View> inputs_;
  int64_t block_;
  int64_t bands_;
  int64_t scratch_bytes_;  // It holds one packed panel, and three tables of offsets.
};

}  // namespace

KernelOr MakeGemm(const ir::MatMul& matmul, const ir::Call& call, int threads) {
  return WithWinograd(std::make_unique<Gemm>(matmul, call, threads), matmul, call, threads);
}

}  // namespace tensorweir::cpu

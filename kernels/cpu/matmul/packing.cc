#include "kernels/cpu/matmul/packing.h"

#include "kernels/cpu/matmul/axes.h"
#include "kernels/cpu/microkernels/compression.h"

namespace tensorweir::cpu {
namespace {

// Up to this many rows wait for their weights long enough to decode them meanwhile.
constexpr int64_t kMaxWaitingRows = 8;

class Pack final : public ir::Kernel {
 public:
  explicit Pack(const ir::Call& call)
      : from_(call.inputs[0].layout),
        to_(call.outputs[0]),
        depth_(from_, 0, from_.rank() - 1),
        block_(BlockDepth(depth_.size(), kMaxNarrowDepth)),
        panels_(CeilDiv(from_.shape.back(), kPanel)),
        cost_(ir::EstimateCost(call)) {
    if (to_.dtype != DType::kFloat32) narrow_ = LoopsOfPacked(to_);
  }

  absl::Status Run(void* const* args, const ir::KernelContext& context) const override {
    if (HasHeaders(to_, depth_.size()))
      std::fill_n(HeadersOf(FloatsAt(args[1], 0), panels_, depth_.size()), panels_, PanelHeader());
    const int64_t scratch = block_ * (kPanel * 4 + 8);
    return context.RunTasks(CeilDiv(depth_.size(), block_) * panels_, cost_, scratch,
                            [&](ir::KernelTask& task) {
                              for (int64_t i = task.first; i < task.last; ++i)
                                PackBlock(args, i, task);
                            });
  }

 private:
  void PackBlock(void* const* args, int64_t index, ir::KernelTask& task) const {
    auto* panel = reinterpret_cast<float*>(task.scratch);
    auto* offsets = reinterpret_cast<int64_t*>(panel + block_ * kPanel);
    const int64_t top = index / panels_ * block_;
    const int64_t left = index % panels_ * kPanel;
    PanelPacking packing{.depth = std::min(block_, depth_.size() - top),
                         .columns = std::min(kPanel, from_.shape.back() - left),
                         .from = FloatsAt(args[0], from_.offset + left * from_.strides.back()),
                         .depth_offsets = offsets,
                         .column_stride = from_.strides.back(),
                         .to = panel,
                         .width = to_.layout.shape.back()};
    depth_.Offsets(top, packing.depth, offsets);
    if (narrow_) {
      const int64_t block_bytes = to_.layout.strides[1] * SizeOf(to_.dtype);
      narrow_->narrow_panel(packing, loops_, static_cast<char*>(args[1]) + index * block_bytes);
    } else {
      packing.to = FloatsAt(args[1], (index % panels_ * depth_.size() + top) * packing.width);
      loops_.pack(packing);
    }
    task.Poll(static_cast<double>(4 * packing.depth * kPanel));
  }

  const PanelLoops loops_ = FindPanelLoops();
  std::optional<NarrowLoops> narrow_;
  const Layout from_;
  const View to_;
  const Axes depth_;
  const int64_t block_;
  const int64_t panels_;
  const double cost_;
};

}  // namespace

int64_t BlockDepth(int64_t depth, int64_t most) {
  const int64_t even = CeilDiv(depth, CeilDiv(depth, most));
  return even > 16 ? CeilDiv(even, 16) * 16 : even;
}

std::optional<View> PackedView(const ir::Call& matmul, DotProducts dots) {
  const Precision precision = std::get<ir::MatMul>(matmul.primitive).precision;
  const Layout& weights = matmul.inputs[1].layout;
  const int64_t columns = weights.shape.back();
  const int64_t depth = weights.size() / columns;
  const int64_t panels = CeilDiv(columns, kPanel);
  const DType allowed = precision == Precision::kInt8       ? DType::kInt8
                        : precision == Precision::kBfloat16 ? DType::kBfloat16
                                                            : DType::kFloat32;
  // Dot products round the first operand too, so they need the precision's leave.
  const bool has_dots = allowed != DType::kFloat32 && dots.Has(allowed);
  const DType exact = matmul.inputs[1].dtype;
  const DType narrow = has_dots || SizeOf(allowed) <= SizeOf(exact) ? allowed : exact;
  // A filter is read by many rows, so only dot products can make up for losing Winograd's method.
  const bool is_filter = depth > weights.shape.end()[-2];
  if (narrow != DType::kFloat32 && IsWorthNarrowing(depth, columns) && (has_dots || !is_filter)) {
    const int64_t block = BlockDepth(depth, kMaxNarrowDepth);
    const int64_t rows = block + (narrow == DType::kInt8 ? kScaleRows : 0);
    const int64_t group = has_dots ? 4 / SizeOf(narrow) : 1;
    Dims shape = {CeilDiv(depth, block), panels, rows / group, kPanel * group};
    // Integers must stay exact. A filter gains little, and each pixel would be rotated many times.
    if (has_dots && narrow == DType::kInt8 && exact != DType::kInt8 && !is_filter)
      shape = {shape[0], panels, shape[2], kPanel, group};
    return View{narrow, Layout::Dense(shape)};
  }
  // One dense panel is packed already.
  if (panels == 1 && (columns < 16 || weights.strides.back() == 1)) return std::nullopt;
  if (!is_filter && IsCompressible(depth, columns))
    return View{DType::kFloat32, Layout::Dense({panels, depth + 1, kPanel})};
  return View{DType::kFloat32, Layout::Dense({panels, depth, PanelWidth(columns)})};
}

NarrowLoops LoopsOfPacked(const View& packed) {
  if (packed.layout.rank() == 5) return FindRotatingLoops();
  return packed.layout.shape.back() > kPanel ? FindDotLoops(packed.dtype)
                                             : FindWideningLoops(packed.dtype);
}

KernelOr MakePack(const ir::Call& call) { return std::make_unique<Pack>(call); }

std::unique_ptr<ir::Kernel> MakeCompressionFor(const ir::Call& matmul) {
  const auto& primitive = std::get<ir::MatMul>(matmul.primitive);
  const int64_t depth =
      NumElements(std::span(matmul.inputs[0].layout.shape).last(primitive.depth_axes));
  const View& packed = matmul.inputs[1];
  if (!HasHeaders(packed, depth) || matmul.inputs[0].layout.size() > kMaxWaitingRows * depth)
    return nullptr;
  return MakeCompression(packed.layout.shape[0], depth);
}

}  // namespace tensorweir::cpu

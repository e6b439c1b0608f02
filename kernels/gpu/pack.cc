// Narrow weights. They save memory and the time to read it, and a matmul widens them as it reads.
#include "kernels/gpu/generators.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {

std::optional<View> PackedView(const ir::Call& matmul) {
  // Smaller products are no layers, and stay float32 on the host too.
  constexpr int64_t kMinSide = 32;
  const Precision precision = std::get<ir::MatMul>(matmul.primitive).precision;
  const auto& [exact, weights] = matmul.inputs[1];
  const DType allowed = precision == Precision::kInt8       ? DType::kInt8
                        : precision == Precision::kBfloat16 ? DType::kBfloat16
                                                            : DType::kFloat32;
  const DType narrow = SizeOf(allowed) <= SizeOf(exact) ? allowed : exact;
  const int64_t columns = weights.shape.back();
  const int64_t depth = weights.size() / columns;
  if (narrow == DType::kFloat32 || std::min(depth, columns) < kMinSide) return std::nullopt;
  return View{narrow, Layout::Dense({depth + (narrow == DType::kInt8 ? kScaleRows : 0), columns})};
}

void Generate(const ir::Pack& /*pack*/, LaunchListBuilder& builder) {
  const Array in = builder.input(0);
  const Array out = builder.output();
  Layout depth = in.layout;
  depth.shape.back() = 1;
  Source source(builder);
  source.Reads("in", in);
  source.Writes("out", out);
  source.Address("by_depth", depth);
  source.Index("column_stride", in.layout.strides.back());
  if (out.dtype == DType::kBfloat16) {
    source.Axis("n", out.dim(1));
    return builder.Add(source.ForEach(templates::pack, "pack_bfloat16", out.size()));
  }
  source.Define("SCALE_ROWS", kScaleRows);
  source.Index("depth", depth.size());
  builder.Add(source.ForEach(templates::pack, "pack_int8", out.dim(1)));
}

}  // namespace tensorweir::gpu

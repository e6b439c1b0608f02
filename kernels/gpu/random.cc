#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {

void Generate(const ir::Random& random, LaunchListBuilder& builder) {
  using enum ir::Random::Distribution;
  const Array out = builder.output();
  const DType real = out.dtype == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const int64_t per_block = SizeOf(out.dtype) == 8 ? 2 : 4;
  const bool is_integer = kIntegerTypes.contains(out.dtype);
  Source source(builder);
  source.ReadsDense("state", builder.input(0));
  source.Writes("out", out);
  source.Index("size", out.size());
  source.Define("REAL", TypeName(real));
  source.Define("PER_BLOCK", per_block);
  source.Define("BITS", is_integer ? 1 : 0);
  source.Define("NORMAL", !is_integer && random.distribution != kUniform ? 1 : 0);
  source.Define("TRUNCATED", !is_integer && random.distribution == kTruncatedNormal ? 1 : 0);
  // A uniform 16-bit float has only as many random bits as its mantissa.
  const bool is_coarse = kHalfTypes.contains(out.dtype) && random.distribution == kUniform;
  source.Define("STEPS", !is_coarse ? 0 : out.dtype == DType::kFloat16 ? 1024 : 128);
  source.Define("CONVERT(x)", is_integer ? "x" : Conversion("x", real, out.dtype));
  builder.Add(source.ForEach(templates::random, "draw", CeilDiv(out.size(), per_block)));
}

}  // namespace tensorweir::gpu

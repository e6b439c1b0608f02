// Matmuls. The kernels in templates/matmul.cl take any strides, and so convolutions too, and apply
// the epilogue to each result before they store it.
#include <algorithm>
#include <bit>

#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {
namespace {

struct Sizes {
  explicit Sizes(const StridedMatMul& matmul)
      : batch(matmul.a.batch.size()),
        m(matmul.a.lines.size()),
        n(matmul.b.lines.size()),
        k(matmul.a.depth.size()) {}
  int64_t batch, m, n, k;
};

// A group is a square of work-items, each of which has rows x columns results in registers.
struct Tiling {
  Tiling(const Sizes& sizes, DType dtype, const Limits& limits)
      : side(1 << std::countr_zero(static_cast<unsigned>(limits.group_size)) / 2) {
    const auto per_item = [&](int64_t length) {
      const bool fills = CeilDiv(length, 8 * side) * 8 * side <= length + length / 4;
      return fills && dtype == DType::kFloat32 ? 8 : length > 2 * side ? 4 : length > side ? 2 : 1;
    };
    rows = std::max(per_item(sizes.m), 2);  // All small batches then share a program.
    columns = per_item(sizes.n);
    const int64_t wanted = 2 * int64_t{limits.compute_units};
    if (rows == 8 && columns == 8 && Tiles(sizes) >= wanted) {
      const RegisterTile tuned = limits.tuned_tile();
      rows = tuned.rows;
      columns = tuned.columns;
    }
    // If the tiles are too few to fill the device, a very deep matmul keeps them and is cut along
    // its depth (split-K). Others get smaller tiles first, since a cut costs a second launch.
    const int64_t deep_parts = sizes.k >= 2048 ? sizes.k / 512 : 1;
    const int64_t most_parts = sizes.k >= 768 ? sizes.k / 128 : 1;
    while (Tiles(sizes) * deep_parts < wanted && std::max(rows, columns) > 2)
      (rows >= columns ? rows : columns) /= 2;
    // A very long sum is cut too, since it would lose its small terms.
    parts = std::max(std::min(wanted / Tiles(sizes), most_parts), CeilDiv(sizes.k, 1 << 16));
  }
  int64_t RowTiles(const Sizes& sizes) const { return CeilDiv(sizes.m, side * rows); }
  int64_t ColumnTiles(const Sizes& sizes) const { return CeilDiv(sizes.n, side * columns); }
  int64_t Tiles(const Sizes& sizes) const {
    return sizes.batch * RowTiles(sizes) * ColumnTiles(sizes);
  }

  int64_t side;
  int64_t rows;
  int64_t columns;
  int64_t parts;
};

// For a single matrix the answer does not depend on the rows, so that a layer keeps its program
// when the size of the batch changes.
bool IsTooSmallForTiles(const Sizes& sizes) {
  if (sizes.batch == 1) return sizes.n * sizes.k <= 256;
  const int64_t results = sizes.m * sizes.n;
  return sizes.k <= 256 && (results <= 64 || sizes.batch * results * sizes.k <= 2 * kLarge);
}

void DefineOperand(const std::string& name, const StridedMatMul::Operand& operand, Source& source) {
  source.Address(name + "_batch", operand.batch);
  source.Address(name + "_line", operand.lines);
  source.Address(name + "_depth", operand.depth);
}

// Returns 1 if neighbours in memory are neighbours along the depth, and else 0.
int RunsByDepth(const StridedMatMul::Operand& operand) {
  const auto step = [](const Layout& axes) {
    return axes.size() == 1 ? INT64_MAX : std::abs(Coalesced(axes).strides.back());
  };
  return step(operand.depth) < step(operand.lines) ? 1 : 0;
}

Source Describe(const StridedMatMul& matmul, const Array& out, const LaunchListBuilder& builder) {
  const Sizes sizes(matmul);
  const DType dtype = out.dtype;
  Source source(builder);
  // Unsigned integers wrap.
  source.Define(
      "T", kFloatTypes.contains(dtype) ? TypeName(dtype) : WordName(std::max(SizeOf(dtype), 4)));
  source.Reads("first", matmul.first);
  source.Reads("second", matmul.second);
  source.WritesDense("out", out);
  const bool is_scaled = matmul.is_packed && matmul.second.dtype == DType::kInt8;
  if (is_scaled) source.Reads("scales", matmul.second, "float");
  source.Define("B(spot)", matmul.second.dtype == DType::kBfloat16 ? "from_bfloat16" : "(T)",
                "(second[spot])");
  source.Define("SCALED(sum, column)", is_scaled ? "((sum) * scales[column])" : "(sum)");
  DefineOperand("a", matmul.a, source);
  DefineOperand("b", matmul.b, source);
  source.Axis("m", sizes.m);
  source.Axis("n", sizes.n);
  source.Index("depth", sizes.k);
  source.Index("out_batch_stride", matmul.out_batch_stride);
  source.Index("out_row_stride", matmul.out_row_stride);
  source.Define("PATCHES", matmul.patches ? 1 : 0);
  if (const auto& patches = matmul.patches) {
    source.Include(templates::patches);
    DefineOperand("y", patches->y, source);
    DefineOperand("x", patches->x, source);
    source.Axis("y_spacing", patches->spacing[0], patches->image[2] * patches->image[3]);
    source.Axis("x_spacing", patches->spacing[1], patches->image[3]);
    source.Index("height", patches->image[1]);
    source.Index("width", patches->image[2]);
  }
  return source;
}

// Adds up [parts, results], and applies the epilogue.
void SumParts(const Array& parts, const StridedMatMul& matmul, LaunchListBuilder& builder) {
  Source source(builder);
  source.Define("T", TypeName(parts.dtype));
  DefineEpilogue(matmul.epilogue, builder, source);
  source.Reads("partial", parts);
  source.WritesDense("out", matmul.out);
  source.Index("parts", parts.dim(0));
  source.Axis("n", matmul.out_row_stride);
  builder.Add(source.ForEach(templates::matmul, "sum_parts", matmul.out.size()));
}

}  // namespace

void DefineEpilogue(const ir::Epilogue& epilogue, const LaunchListBuilder& builder,
                    Source& source) {
  if (epilogue == ir::Epilogue())
    return source.Define("EPILOGUE(value, position, column)", "(value)");
  std::string biased = "(value)";
  if (epilogue.bias) {
    const Array bias = builder.input(2);
    source.ReadsDense("bias", bias);
    source.Index("bias_stride", bias.dim(1));
    for (int64_t row = 0; row < bias.dim(0); ++row) {
      biased = absl::StrCat("(", biased, row % 2 == 0 ? " + " : " * ", "bias[", row,
                            " * bias_stride + (column)])");
    }
  }
  if (epilogue.addend) source.ReadsDense("addend", builder.input(builder.inputs() - 1));
  source.Float("lowest", epilogue.low);
  source.Float("highest", epilogue.high);
  const std::string clamped = absl::StrCat(
      "limit(", biased, epilogue.addend ? " + addend[position]" : "", ", lowest, highest)");
  source.Define("EPILOGUE(value, position, column)",
                epilogue.activation ? Activate(*epilogue.activation, clamped, source) : clamped);
}

StridedMatMul::Operand StridedMatMul::Operand::Split(const Layout& layout, int line_axes,
                                                     int depth_axes, bool lines_first) {
  int next = 0;
  const auto take = [&](int count) {
    const int first = std::exchange(next, next + count);
    return Layout{{layout.shape.begin() + first, layout.shape.begin() + next},
                  {layout.strides.begin() + first, layout.strides.begin() + next}};
  };
  Operand operand{take(layout.rank() - line_axes - depth_axes)};
  operand.batch.offset = layout.offset;
  if (lines_first) operand.lines = take(line_axes);
  operand.depth = take(depth_axes);
  if (!lines_first) operand.lines = take(line_axes);
  return operand;
}

void Multiply(const StridedMatMul& matmul, LaunchListBuilder& builder) {
  const Sizes sizes(matmul);
  if (IsTooSmallForTiles(sizes)) {
    Source source = Describe(matmul, matmul.out, builder);
    DefineEpilogue(matmul.epilogue, builder, source);
    return builder.Add(source.ForEach(templates::matmul, "multiply_small", matmul.out.size()));
  }

  const Tiling tiling(sizes, matmul.out.dtype, builder.limits);
  const bool is_cut = tiling.parts > 1;
  const Array out =
      is_cut ? builder.Scratch(matmul.out.dtype, {tiling.parts, matmul.out.size()}) : matmul.out;
  Source source = Describe(matmul, out, builder);
  DefineEpilogue(is_cut ? ir::Epilogue() : matmul.epilogue, builder, source);
  source.Define("SIDE", tiling.side);
  source.Define("ROWS", tiling.rows);
  source.Define("COLUMNS", tiling.columns);
  source.Shares(tiling.side * (tiling.side * (tiling.rows + tiling.columns) + 8) *
                std::max(SizeOf(out.dtype), 4));
  source.Define("A_BY_DEPTH", RunsByDepth(matmul.a));
  source.Define("B_BY_DEPTH", RunsByDepth(matmul.b));
  source.Axis("row_tiles", tiling.RowTiles(sizes));
  source.Axis("column_tiles", tiling.ColumnTiles(sizes));
  source.Axis("parts", tiling.parts, matmul.out.size());
  source.Index("part_depth", CeilDiv(CeilDiv(sizes.k, tiling.parts), tiling.side) * tiling.side);
  builder.Add(source.InGroups(templates::matmul, "multiply", tiling.Tiles(sizes) * tiling.parts));
  if (is_cut) SumParts(out, matmul, builder);
}

void Generate(const ir::MatMul& primitive, LaunchListBuilder& builder) {
  StridedMatMul matmul{
      .first = builder.input(0), .second = builder.input(1), .out = builder.output()};
  matmul.a =
      StridedMatMul::Operand::Split(matmul.first.layout, primitive.row_axes, primitive.depth_axes,
                                    /*lines_first=*/true);
  matmul.is_packed = primitive.packed_columns > 0;
  Layout second = matmul.second.layout;
  if (matmul.is_packed && matmul.second.dtype == DType::kInt8)
    second = second.Slice(0, kScaleRows, second.shape[0] - kScaleRows);
  matmul.b = StridedMatMul::Operand::Split(second, 1, matmul.is_packed ? 1 : primitive.depth_axes,
                                           /*lines_first=*/false);
  matmul.out_row_stride = matmul.b.lines.size();
  matmul.out_batch_stride = matmul.a.lines.size() * matmul.out_row_stride;
  matmul.epilogue = primitive.epilogue;
  Multiply(matmul, builder);
}

}  // namespace tensorweir::gpu

// Diagonals and bands of matrices. Diagonal k is k places above the main one.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// Diagonals `low` to `high` of a matrix, and how they are packed: highest first, each padded to the
// longest.
struct Band {
  int64_t low;
  int64_t high;
  int64_t rows = 0;
  int64_t columns = 0;

  static absl::StatusOr<Band> Of(const Tensor& listed) {
    const Dims k = listed.ToInts();
    REQUIRE(listed.shape().size() <= 1 && !k.empty() && k.size() <= 2 && k.front() <= k.back(),
            "'k' must be one diagonal, or a lower and a higher one, but is ", ShapeString(k));
    return Band{k.front(), k.back()};
  }

  absl::Status FitTo(const Dims& shape) {
    rows = shape.end()[-2];
    columns = shape.back();
    for (int64_t k : {low, high})
      REQUIRE(k == 0 || (-rows < k && k < columns), "shape ", ShapeString(shape),
              " has no diagonal ", k);
    return absl::OkStatus();
  }

  int64_t count() const { return high - low + 1; }
  int64_t longest() const {
    return std::min(rows + std::min<int64_t>(high, 0), columns - std::max<int64_t>(low, 0));
  }
  Dims PackedShape(const Dims& matrices) const {
    return Join(Head(matrices, -2), count() == 1 ? Dims{} : Dims{count()}, {longest()});
  }

  Array Length(const Array& k) const { return Min(Min(k, 0) + rows, columns - Max(k, 0)); }
  // Returns how much padding comes before diagonal k when packed.
  Array Indent(const Array& k, std::string_view align) const {
    const Array slack = longest() - Length(k);
    const Array none = ScalarLike(k, 0);
    const bool above = align.starts_with("RIGHT");
    const bool below = align.ends_with("RIGHT");
    return Select(k > 0, above ? slack : none,
                  Select(k < 0, below ? slack : none, above && below ? slack : none));
  }
};

Band BandOf(const Lowering& l, int input, const Dims& matrices) {
  Band band = *Band::Of(l.constant(input));
  band.FitTo(matrices).IgnoreError();
  return band;
}

// Returns, where `wanted` holds, the element at `position` in the last `rank` dimensions of x, and
// elsewhere `otherwise`.
Array PickOr(const Array& x, int rank, const Array& wanted, const Array& position,
             const Array& otherwise) {
  const Dims batch = Head(x.shape(), -rank);
  const Array flat = Reshape(x, Join(batch, {NumElements(Tail(x.shape(), -rank))}));
  return Select(wanted, Gather(flat, flat.rank() - 1, Select(wanted, position, 0)), otherwise);
}

Array Unpacked(Lowering& l, const Band& band, const Array& packed, const Array& otherwise) {
  const Dims grid = {band.rows, band.columns};
  const Array column = Positions(l.emitter(), grid, 1);
  const Array k = column - Positions(l.emitter(), grid, 0);
  const Array position = (band.high - k) * band.longest() + column - Max(k, 0) +
                         band.Indent(k, l.attr<std::string>("align"));
  return PickOr(packed, band.count() == 1 ? 1 : 2, (k >= band.low) & (k <= band.high), position,
                otherwise);
}

// Returns the shape of the packed diagonals, which is unknown unless the matrices' shape and `k`
// are known.
absl::StatusOr<PartialShape> PackedShape(const ShapeContext& c, int k) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 2));
  const PartialShape& input = c.shape(0);
  if (c.constant(k) == nullptr || input.dim(-1) == kUnknown || input.dim(-2) == kUnknown)
    return PartialShape();
  ASSIGN_OR_RETURN(Band band, Band::Of(*c.constant(k)));
  RETURN_IF_ERROR(band.FitTo(input.dims()));
  return band.PackedShape(input.dims());
}

absl::Status LowerPart(Lowering& l) {
  const Band band = BandOf(l, 1, l.input(0).shape());
  const Dims grid = {band.count(), band.longest()};
  const Array k = band.high - Positions(l.emitter(), grid, 0);
  const Array step = Positions(l.emitter(), grid, 1) - band.Indent(k, l.attr<std::string>("align"));
  const Array position = (step - Min(k, 0)) * band.columns + step + Max(k, 0);
  return SetResult(
      l, PickOr(l.input(0), 2, (step >= 0) & (step < band.Length(k)), position, l.input(2)));
}

absl::Status FromDiagonalsShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 1));
  for (int i : {2, 3, 4}) RETURN_IF_ERROR(c.RequireRank(i, 0));
  const PartialShape& packed = c.shape(0);
  if (c.constant(1) == nullptr || c.constant(2) == nullptr || c.constant(3) == nullptr ||
      packed.dim(-1) == kUnknown)
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const Band band, Band::Of(*c.constant(1)));
  if (band.count() > 1 && (packed.rank() < 2 || !DimsAgree(packed.dim(-2), band.count())))
    return c.BadShape(0, absl::StrCat("hold ", band.count(), " diagonals"));
  const int64_t least_rows = packed.dim(-1) - std::min<int64_t>(band.high, 0);
  const int64_t least_columns = packed.dim(-1) + std::max<int64_t>(band.low, 0);
  int64_t rows = c.constant(2)->ToInts()[0];
  int64_t columns = c.constant(3)->ToInts()[0];
  if (rows == -1 && columns == -1) rows = columns = std::max(least_rows, least_columns);
  if (rows == -1) rows = least_rows;
  if (columns == -1) columns = least_columns;
  REQUIRE(rows >= least_rows && columns >= least_columns &&
              (rows == least_rows || columns == least_columns),
          "diagonals of length ", packed.dim(-1), " do not fit a ", rows, " by ", columns,
          " matrix");
  return c.SetShape(Join(Head(packed.dims(), band.count() == 1 ? -1 : -2), {rows, columns}));
}

Expr PartOf(const Backprop& g, const Expr& k) {
  return Op("MatrixDiagPartV3", {g.grad(), k, ScalarLike(g.grad(), 0)}, g.options());
}

OpDef& Banded(OpRegistry& ops, const std::string& signature) {
  return ops.Add(signature)
      .Type("T", kTensorTypes)
      .Optional("align", "RIGHT_LEFT")
      .OneOf({"LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"});
}

void DeclareBands(OpRegistry& ops) {
  Banded(ops,
         "MatrixDiagV3(diagonal: T, k: const int32, num_rows: const int32, num_cols: const int32, "
         "padding_value: T) -> (output: T)")
      .Summary("Matrices with the given diagonals.")
      .Shape(FromDiagonalsShape)
      .Lower([](Lowering& l) {
        return l.Set(Unpacked(l, BandOf(l, 1, l.output_shape()), l.input(0), l.input(4)));
      })
      .Gradient([](Backprop& g) {
        const Expr inside = PartOf(g, g.input(1));
        g.Set(0, inside);
        g.SetUnbroadcast(
            4, Op("MatrixSetDiagV3", {g.grad(), ZerosLike(inside), g.input(1)}, g.options()));
      });

  Banded(ops, "MatrixDiagPartV3(input: T, k: const int32, padding_value: T) -> (diagonal: T)")
      .Summary("Diagonals of matrices.")
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(c.output(0).shape, PackedShape(c, 1));
        return c.RequireRank(2, 0);
      })
      .Lower(LowerPart)
      .Gradient([](Backprop& g) {
        const Expr zeros = ZerosLike(g.input());
        g.Set(0, Op("MatrixSetDiagV3", {zeros, g.grad(), g.input(1)}, g.options()));
        g.SetUnbroadcast(2, g.grad() * Op("MatrixDiagPartV3",
                                          {zeros, g.input(1), ScalarLike(zeros, 1)}, g.options()));
      });

  Banded(ops, "MatrixSetDiagV3(input: T, diagonal: T, k: const int32) -> (output: T)")
      .Summary("Matrices with some diagonals replaced.")
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(const PartialShape packed, PackedShape(c, 2));
        return c.shape(1).IsCompatible(packed) ? SameAsInput(c)
                                               : c.BadShape(1, absl::StrCat("be ", packed));
      })
      .Lower([](Lowering& l) {
        return l.Set(Unpacked(l, BandOf(l, 2, l.output_shape()), l.input(1), l.input(0)));
      })
      .Gradient([](Backprop& g) {
        g.Set(0, Op("MatrixSetDiagV3", {g.grad(), ZerosLike(g.input(1)), g.input(2)}, g.options()));
        g.Set(1, PartOf(g, g.input(2)));
      });
}

absl::Status LowerBandPart(Lowering& l) {
  const Array x = l.input(0);
  const int64_t lower = l.constant(1).ToInts()[0];
  const int64_t upper = l.constant(2).ToInts()[0];
  REQUIRE(lower <= x.dim(-2) && upper <= x.dim(-1), "shape ", ShapeString(x.shape()),
          " has fewer than ", lower, " lower or ", upper, " upper diagonals");
  const Array k = Positions(l.emitter(), x.shape(), x.rank() - 1) -
                  Positions(l.emitter(), x.shape(), x.rank() - 2);
  return l.Set(Select(
      (k >= -(lower < 0 ? x.dim(-2) : lower)) & (k <= (upper < 0 ? x.dim(-1) : upper)), x, 0));
}

// Returns the elements [i..., i...] of a layout whose two halves have one shape.
Layout DiagonalOf(const Layout& layout) {
  const int half = layout.rank() / 2;
  Layout diagonal{Head(layout.shape, half), Head(layout.strides, half), layout.offset};
  for (int axis = 0; axis < half; ++axis) diagonal.strides[axis] += layout.strides[half + axis];
  return diagonal;
}

absl::Status DiagPartShape(ShapeContext& c) {
  if (!c.shape(0).has_rank()) return absl::OkStatus();
  const Dims& dims = c.shape(0).dims();
  const absl::StatusOr<PartialShape> half =
      MergeShapes(Head(dims, std::ssize(dims) / 2), Tail(dims, std::ssize(dims) / 2));
  return half.ok() && !dims.empty() ? c.SetShape(*half) : c.BadShape(0, "be some shape twice over");
}

void Declare(OpRegistry& ops) {
  DeclareBands(ops);

  ops.Add("MatrixBandPart(input: T, num_lower: const Tindex, num_upper: const Tindex) -> (band: T)")
      .Summary("Zeroes all but some diagonals. A negative count keeps a whole triangle.")
      .Type("T", kTensorTypes)
      .Type("Tindex", kIndexTypes, DType::kInt64)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRankAtLeast(0, 2));
        for (int i : {1, 2}) RETURN_IF_ERROR(c.RequireRank(i, 0));
        return SameAsInput(c);
      })
      .Lower(LowerBandPart)
      .Gradient(
          [](Backprop& g) { g.Set(0, Op("MatrixBandPart", {g.grad(), g.input(1), g.input(2)})); });

  ops.Add("Diag(diagonal: T) -> (output: T)")
      .Summary("output[i..., i...] = diagonal[i...], and zeros elsewhere.")
      .Type("T", kArithmeticTypes)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRankAtLeast(0, 1));
        return c.shape(0).has_rank() ? c.SetShape(Join(c.shape(0).dims(), c.shape(0).dims()))
                                     : absl::OkStatus();
      })
      .Lower([](Lowering& l) {
        return l.Set(Overwrite(Full(l.emitter(), l.input(0).dtype, l.output_shape(), 0),
                               DiagonalOf(Layout::Dense(l.output_shape())), l.input(0)));
      })
      .Gradient([](Backprop& g) { g.Set(0, Op("DiagPart", {g.grad()})); });

  ops.Add("DiagPart(input: T) -> (diagonal: T)")
      .Summary("diagonal[i...] = input[i..., i...]")
      .Type("T", kArithmeticTypes)
      .Shape(DiagPartShape)
      .Lower(
          [](Lowering& l) { return l.Set(l.input(0).WithLayout(DiagonalOf(l.input(0).layout))); })
      .Gradient([](Backprop& g) { g.Set(0, Op("Diag", {g.grad()})); });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

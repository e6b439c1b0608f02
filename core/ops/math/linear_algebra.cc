// Factoring, inverting and solving with matrices. All of it is done in float64.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using Kind = ir::Decompose::Kind;

absl::Status RequireSquare(const ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 2));
  return DimsAgree(c.shape(0).dim(-1), c.shape(0).dim(-2)) ? absl::OkStatus()
                                                           : c.BadShape(0, "hold square matrices");
}

absl::Status SquareShape(ShapeContext& c) {
  RETURN_IF_ERROR(RequireSquare(c));
  return SameAsInput(c);
}

absl::Status DeterminantShape(ShapeContext& c) {
  RETURN_IF_ERROR(RequireSquare(c));
  for (int i = 0; i < c.num_outputs() && c.shape(0).has_rank(); ++i)
    c.output(i).shape = Head(c.shape(0).dims(), -2);
  return absl::OkStatus();
}

absl::Status SolutionShape(ShapeContext& c) {
  RETURN_IF_ERROR(RequireSquare(c));
  RETURN_IF_ERROR(c.RequireRankAtLeast(1, 2));
  if (!DimsAgree(c.shape(0).dim(-1), c.shape(1).dim(-2)))
    return c.BadShape(1, absl::StrCat("have the rows of ", c.shape(0)));
  if (!c.shape(0).has_rank() || !c.shape(1).has_rank()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const PartialShape batch,
                   BroadcastShapes(Head(c.shape(0).dims(), -2), Head(c.shape(1).dims(), -2)));
  return c.SetShape(Join(batch.dims(), Tail(c.shape(1).dims(), -2)));
}

absl::Status QrShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 2));
  if (!c.shape(0).has_rank()) return absl::OkStatus();
  const Dims batch = Head(c.shape(0).dims(), -2);
  const int64_t rows = c.shape(0).dim(-2);
  const int64_t columns = c.shape(0).dim(-1);
  // kUnknown is less than any size.
  const int64_t inner = c.attr<bool>("full_matrices") ? rows : std::min(rows, columns);
  RETURN_IF_ERROR(c.SetShape(Join(batch, {rows, inner}), 0));
  return c.SetShape(Join(batch, {inner, columns}), 1);
}

std::vector<Array> Decompose(Kind kind, std::vector<Array> operands, const Dims& batch,
                             const std::vector<Dims>& results) {
  for (Array& x : operands) {
    const Dims matrix = Tail(x.shape(), -2);
    x = Reshape(Packed(BroadcastTo(Cast(x, DType::kFloat64), Join(batch, matrix))),
                Join({NumElements(batch)}, matrix));
  }
  std::vector<TensorType> types;
  for (const Dims& shape : results) types.push_back({DType::kFloat64, shape});
  Emitter& emitter = *operands[0].emitter;
  return emitter.Emit(ir::Decompose{kind}, std::move(operands), std::move(types));
}

// Returns an identity matrix for the last two dimensions of `shape`.
Array IdentityMatrix(Emitter& emitter, const Dims& shape) {
  const Dims grid = Tail(shape, -2);
  return Positions(emitter, grid, 0) == Positions(emitter, grid, 1);
}

absl::Status Solve(Lowering& l, Kind kind, const Array& right) {
  const Array left = l.attr<bool>("adjoint") ? TransposeMatrices(l.input(0)) : l.input(0);
  return SetResult(
      l, Decompose(kind, {left, right}, Head(l.output_shape(), -2), {l.output_shape()})[0]);
}

absl::Status LowerInverse(Lowering& l) {
  return Solve(l, Kind::kSolve, IdentityMatrix(l.emitter(), l.output_shape()));
}

absl::Status LowerQr(Lowering& l) {
  const Dims& q = l.output_shape(0);
  const Dims& r = l.output_shape(1);
  if (l.input(0).size() == 0) {
    RETURN_IF_ERROR(
        l.Set(BroadcastTo(Cast(IdentityMatrix(l.emitter(), q), l.input(0).dtype), q), 0));
    return l.Set(Full(l.emitter(), l.input(0).dtype, r, 0), 1);
  }
  const Dims batch = Head(q, -2);
  const auto flat = [&](const Dims& shape) { return Join({NumElements(batch)}, Tail(shape, -2)); };
  const std::vector<Array> factors = Decompose(Kind::kQr, {l.input(0)}, batch, {flat(q), flat(r)});
  RETURN_IF_ERROR(SetResult(l, Reshape(factors[0], q)));
  return SetResult(l, Reshape(factors[1], r), 1);
}

absl::Status LowerDeterminant(Lowering& l) {
  const Dims& batch = l.output_shape();
  const std::vector<Array> parts =
      l.input(0).dim(-1) == 0
          ? std::vector{Full(l.emitter(), DType::kFloat64, batch, 1),
                        Full(l.emitter(), DType::kFloat64, batch, 0)}
          : Decompose(Kind::kLogDeterminant, {l.input(0)}, batch, {batch, batch});
  if (l.num_outputs() == 1) return SetResult(l, parts[0] * Exp(parts[1]));
  RETURN_IF_ERROR(SetResult(l, parts[0]));
  return SetResult(l, parts[1], 1);
}

Expr BatchMatMul(const Expr& a, bool flip_a, const Expr& b, bool flip_b) {
  return Op("BatchMatMulV2", {a, b}, {{"adj_x", flip_a}, {"adj_y", flip_b}});
}
Expr Triangle(const Expr& x, bool lower) {
  return Op("MatrixBandPart", {x, x.builder->Scalar(DType::kInt32, lower ? -1 : 0),
                               x.builder->Scalar(DType::kInt32, lower ? 0 : -1)});
}
// Returns the symmetric matrix that has the lower triangle of x.
Expr MirrorLower(const Expr& x) {
  const Expr lower = Triangle(x, /*lower=*/true);
  return lower + TransposeMatrices(lower) - Triangle(lower, /*lower=*/false);
}

// Sets the gradient of the logarithm of a determinant, times `scale`.
void SetDeterminantGradient(Backprop& g, const Expr& scale) {
  g.Set(0, Reshape(scale, Join({ShapeOf(scale), g.Ints({1, 1})})) *
               Op("MatrixInverse", {g.input()}, {{"adjoint", true}}));
}

// The gradient is symmetric, as in TensorFlow, although only the lower triangle is read.
void CholeskyGradient(Backprop& g) {
  const auto unfactor = [&](const Expr& x) {
    return Op("MatrixTriangularSolve", {g.output(), TransposeMatrices(x)}, {{"adjoint", true}});
  };
  g.Set(0, unfactor(unfactor(0.5 * MirrorLower(BatchMatMul(g.output(), true, g.grad(), false)))));
}

// A wide matrix is a square one, and further columns that Q only rotates.
void QrGradient(Backprop& g) {
  if (g.attr<bool>("full_matrices"))
    return g.builder().Fail(absl::UnimplementedError("has no gradient with `full_matrices`"));
  const Expr q = g.output(0);
  const auto split = [&, sizes = Join({SizeAlong(q, g.Int(-1)), g.Int(-1)})](const Expr& x) {
    const Expr left = Op("SplitV", {x, sizes, g.Int(-1)}, {{"num_split", int64_t{2}}});
    return std::pair(left, left.output(1));
  };
  const Expr r = split(g.output(1)).first;
  const auto [r_grad, further_grad] = split(g.grad(1));
  const Expr q_grad = g.grad(0) + BatchMatMul(split(g.input()).second, false, further_grad, true);
  const Expr middle = BatchMatMul(r, false, r_grad, true) - BatchMatMul(q_grad, true, q, false);
  const Expr sum = q_grad + BatchMatMul(q, false, MirrorLower(middle), false);
  const Expr square_grad = TransposeMatrices(
      Op("MatrixTriangularSolve", {r, TransposeMatrices(sum)}, {{"lower", false}}));
  g.Set(0, Op("ConcatV2", {square_grad, BatchMatMul(q, false, further_grad, false), g.Int(-1)}));
}

void SolveGradient(Backprop& g) {
  const bool adjoint = g.attr<bool>("adjoint");
  const bool triangular = g.node().op->FindAttr("lower") >= 0;
  NamedAttrs options = {{"adjoint", !adjoint}};
  if (triangular) options.emplace_back("lower", g.attr<bool>("lower"));
  const Expr right = Op(g.node().op_name, {g.input(0), g.grad()}, options);
  const Expr left = adjoint ? -BatchMatMul(g.output(), false, right, true)
                            : -BatchMatMul(right, false, g.output(), true);
  g.SetUnbroadcast(0, triangular ? Triangle(left, g.attr<bool>("lower")) : left);
  g.SetUnbroadcast(1, right);
}

void Declare(OpRegistry& ops) {
  ops.Add("Cholesky(input: T) -> (output: T)")
      .Summary("The lower factor L of L * L', or NaN for a matrix that is not positive definite.")
      .Type("T", kFloatTypes)
      .Shape(SquareShape)
      .Lower([](Lowering& l) {
        return SetResult(l, Decompose(Kind::kCholesky, {l.input(0)}, Head(l.output_shape(), -2),
                                      {l.output_shape()})[0]);
      })
      .Gradient(CholeskyGradient);

  ops.Add("Qr(input: T) -> (q: T, r: T)")
      .Summary("Orthonormal columns and an upper triangle, whose product is the input.")
      .Optional("full_matrices", false)
      .Type("T", kFloatTypes)
      .Shape(QrShape)
      .Lower(LowerQr)
      .Gradient(QrGradient);

  ops.Add("MatrixDeterminant(input: T) -> (output: T)")
      .Summary("The determinant.")
      .Type("T", kFloatTypes)
      .Shape(DeterminantShape)
      .Lower(LowerDeterminant)
      .Gradient([](Backprop& g) { SetDeterminantGradient(g, g.grad() * g.output()); });

  ops.Add("LogMatrixDeterminant(input: T) -> (sign: T, log_abs_determinant: T)")
      .Summary("The determinant's sign, and the logarithm of its magnitude.")
      .Type("T", kFloatTypes)
      .Shape(DeterminantShape)
      .Lower(LowerDeterminant)
      .Gradient([](Backprop& g) { SetDeterminantGradient(g, g.grad(1)); });

  ops.Add("MatrixInverse(input: T) -> (output: T)")
      .Summary("The inverse, or with `adjoint` its transpose.")
      .Optional("adjoint", false)
      .Type("T", kFloatTypes)
      .Shape(SquareShape)
      .Lower(LowerInverse)
      .Gradient([](Backprop& g) {
        const Expr gradient =
            -BatchMatMul(g.output(), true, BatchMatMul(g.grad(), false, g.output(), true), false);
        g.Set(0, g.attr<bool>("adjoint") ? TransposeMatrices(gradient) : gradient);
      });

  ops.Add("MatrixSolve(matrix: T, rhs: T) -> (output: T)")
      .Summary("The x for which matrix * x = rhs.")
      .Optional("adjoint", false)
      .Type("T", kFloatTypes)
      .Shape(SolutionShape)
      .Lower([](Lowering& l) { return Solve(l, Kind::kSolve, l.input(1)); })
      .Gradient(SolveGradient);

  ops.Add("MatrixTriangularSolve(matrix: T, rhs: T) -> (output: T)")
      .Summary("MatrixSolve, reading only one triangle of the matrix.")
      .Optional("lower", true)
      .Optional("adjoint", false)
      .Type("T", kFloatTypes)
      .Shape(SolutionShape)
      .Lower([](Lowering& l) {
        return Solve(l,
                     l.attr<bool>("lower") != l.attr<bool>("adjoint") ? Kind::kSolveLower
                                                                      : Kind::kSolveUpper,
                     l.input(1));
      })
      .Gradient(SolveGradient);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

// Matrix multiplication (matmul), and the cross product.
#include "core/ops/math/complex_rules.h"

namespace tensorweir {
namespace {

// The forms differ in name, in their attributes' names and in the ranks that they take.
struct Form {
  const char* op;
  const char* flip_a;
  const char* flip_b;
  bool batched;  // A batched form conjugates the complex matrices that it transposes.
};

absl::Status MatMulShape(ShapeContext& c, const Form& form) {
  for (int i : {0, 1})
    RETURN_IF_ERROR(form.batched ? c.RequireRankAtLeast(i, 2) : c.RequireRank(i, 2));
  const bool flip_a = c.attr<bool>(form.flip_a);
  const bool flip_b = c.attr<bool>(form.flip_b);
  const PartialShape& a = c.shape(0);
  const PartialShape& b = c.shape(1);
  if (!DimsAgree(a.dim(flip_a ? -2 : -1), b.dim(flip_b ? -1 : -2))) {
    return InvalidArgument("cannot multiply ", a, flip_a ? " transposed" : "", " by ", b,
                           flip_b ? " transposed" : "", ": the inner sizes differ");
  }
  Dims shape;
  if (form.batched) {
    if (!a.has_rank() || !b.has_rank()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const PartialShape batch,
                     BroadcastShapes(Dims(a.dims().begin(), a.dims().end() - 2),
                                     Dims(b.dims().begin(), b.dims().end() - 2)));
    shape = batch.dims();
  }
  shape.insert(shape.end(), {a.dim(flip_a ? -1 : -2), b.dim(flip_b ? -2 : -1)});
  return c.SetShape(shape);
}

void MatMulGradient(Backprop& g, const Form& form) {
  const auto matmul = [&](const Expr& x, bool flip_x, const Expr& y, bool flip_y) {
    return Op(form.batched ? "BatchMatMulV2" : form.op, {x, y},
              {{form.flip_a, flip_x}, {form.flip_b, flip_y}});
  };
  const bool flip_a = g.attr<bool>(form.flip_a);
  const bool flip_b = g.attr<bool>(form.flip_b);
  const Expr a = Cast(g.input(0), g.grad().dtype());
  const Expr b = Cast(g.input(1), g.grad().dtype());
  const Expr gradients[] = {
      flip_a ? matmul(b, flip_b, g.grad(), true) : matmul(g.grad(), false, b, !flip_b),
      flip_b ? matmul(g.grad(), true, a, flip_a) : matmul(a, !flip_a, g.grad(), false)};
  for (int i : {0, 1}) {
    const Expr gradient = Cast(gradients[i], g.input(i).dtype());
    form.batched ? g.SetUnbroadcast(i, gradient) : g.Set(i, gradient);
  }
}

// The caller declares the types.
OpDef& MatMulOp(OpRegistry& ops, const Form& form, const std::string& args) {
  const OpDef::GradientRule gradient = [form](Backprop& g) { MatMulGradient(g, form); };
  return ops.Add(form.op + args)
      .Optional(form.flip_a, false)
      .Optional(form.flip_b, false)
      .Shape([form](ShapeContext& c) { return MatMulShape(c, form); })
      .Lower([form](Lowering& l) {
        const auto operand = [&](int i, const char* flip) {
          const Array x = Cast(l.input(i), l.inferred(0).dtype);
          return l.attr<bool>(flip) ? TransposeMatrices(form.batched ? Conjugate(x) : x) : x;
        };
        return l.Set(MatMul(operand(0, form.flip_a), operand(1, form.flip_b)));
      })
      .Batches(kAnyInputs)
      .Gradient(form.batched ? gradient : Holomorphic(gradient));
}

void Declare(OpRegistry& ops) {
  MatMulOp(ops, {"MatMul", "transpose_a", "transpose_b", false}, "(a: T, b: T) -> (product: T)")
      .Summary("The product of two matrices.")
      .Type("T", kArithmeticTypes);
  for (const char* name : {"BatchMatMul", "BatchMatMulV2"}) {
    MatMulOp(ops, {name, "adj_x", "adj_y", true}, "(x: T, y: T) -> (output: T)")
        .Summary("Multiplies the matrices in the last two dimensions, and broadcasts the others.")
        .Type("T", kArithmeticTypes);
  }
  MatMulOp(ops, {"BatchMatMulV3", "adj_x", "adj_y", true}, "(x: Ta, y: Tb) -> (output: Tout)")
      .Summary("BatchMatMulV2, after converting both operands to `Tout`.")
      .Type("Ta", kArithmeticTypes)
      .Type("Tb", kArithmeticTypes)
      .Type("Tout", kArithmeticTypes);

  ops.Add("Cross(a: T, b: T) -> (product: T)")
      .Summary("The cross products of the vectors in the last dimension.")
      .Type("T", kNumberTypes)
      .Shape([](ShapeContext& c) {
        return c.shape(0).rank() == 0 || !DimsAgree(c.shape(0).dim(-1), 3)
                   ? c.BadShape(0, "end in 3")
                   : AllInputsAlike(c);
      })
      .Lower(Formula([](const Array& a, const Array& b) {
        const int last = a.rank() - 1;
        const auto turned = [&](const Array& x, int by) {
          return Slice(Concat({x, x}, last), last, by, 3);
        };
        return turned(a, 1) * turned(b, 2) - turned(a, 2) * turned(b, 1);
      }))
      .Gradient([](Backprop& g) {
        g.Set(0, Op("Cross", {g.input(1), g.grad()}));
        g.Set(1, Op("Cross", {g.grad(), g.input(0)}));
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

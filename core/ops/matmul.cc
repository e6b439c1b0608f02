// Matrix products.
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// The two forms differ in name, in their attributes' names and in the ranks that they take.
struct Form {
  const char* op;
  const char* flip_a;
  const char* flip_b;
  bool batched;
};

absl::Status ProductShape(ShapeContext& c, const Form& form) {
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

void ProductGradient(Backprop& g, const Form& form) {
  const auto product = [&](const Expr& x, bool flip_x, const Expr& y, bool flip_y) {
    return Op(form.op, {x, y}, {{form.flip_a, flip_x}, {form.flip_b, flip_y}});
  };
  const bool flip_a = g.attr<bool>(form.flip_a);
  const bool flip_b = g.attr<bool>(form.flip_b);
  const Expr a = g.input(0);
  const Expr b = g.input(1);
  const Expr gradients[] = {
      flip_a ? product(b, flip_b, g.grad(), true) : product(g.grad(), false, b, !flip_b),
      flip_b ? product(g.grad(), true, a, flip_a) : product(a, !flip_a, g.grad(), false)};
  for (int i : {0, 1}) form.batched ? g.SetUnbroadcast(i, gradients[i]) : g.Set(i, gradients[i]);
}

OpDef& Product(OpRegistry& ops, const Form& form, const std::string& args) {
  return ops.Add(form.op + args)
      .Optional(form.flip_a, false)
      .Optional(form.flip_b, false)
      .Type("T", kNumberTypes)
      .Shape([form](ShapeContext& c) { return ProductShape(c, form); })
      .Lower([form](Lowering& l) {
        return l.Set(
            MatMul(l.attr<bool>(form.flip_a) ? TransposeMatrices(l.input(0)) : l.input(0),
                   l.attr<bool>(form.flip_b) ? TransposeMatrices(l.input(1)) : l.input(1)));
      })
      .Gradient([form](Backprop& g) { ProductGradient(g, form); });
}

void Declare(OpRegistry& ops) {
  Product(ops, {"MatMul", "transpose_a", "transpose_b", false}, "(a: T, b: T) -> (product: T)")
      .Summary("The product of two matrices.");
  Product(ops, {"BatchMatMulV2", "adj_x", "adj_y", true}, "(x: T, y: T) -> (output: T)")
      .Summary("Multiplies the matrices in the last two dimensions, and broadcasts the others.");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

// Local response normalization, across neighbouring channels.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status NormShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 4));
  return AllInputsAlike(c);
}

Array NeighbourSum(const Lowering& l, const Array& x) {
  const int64_t radius = std::min(l.attr<int64_t>("depth_radius"), x.dim(3));
  const Array padded = Pad(x, {0, 0, 0, radius}, {0, 0, 0, radius}, ScalarLike(x, 0));
  return Reshape(Sum(SlidingWindows(padded, 3, x.dim(3), 1, 2 * radius + 1), {4}), x.shape());
}

Array Norm(const Lowering& l, const Array& x) {
  return l.attr<float>("bias") + l.attr<float>("alpha") * NeighbourSum(l, x * x);
}
Array Shrink(const Lowering& l, const Array& x, const Array& norm) {
  return x * Pow(norm, ScalarLike(x, -l.attr<float>("beta")));
}

absl::Status LowerGrad(Lowering& l) {
  const Array dy = Widen(l.input(0));
  const Array x = Widen(l.input(1));
  const Array norm = Norm(l, x);
  return SetResult(l, Shrink(l, dy, norm) - 2.0 * l.attr<float>("alpha") * l.attr<float>("beta") *
                                                x * NeighbourSum(l, dy * Widen(l.input(2)) / norm));
}

// The sum is a matmul with a band matrix, which the gradient can build from ordinary ops.
void GradGradient(Backprop& g) {
  const Expr dy = g.input(0);
  const Expr x = g.input(1);
  const Expr y = g.input(2);
  const Expr channels = Range(g.Int(0), SizeAlong(x, g.Int(3)));
  const Expr distance = Op("Abs", {channels - Reshape(channels, g.Ints({-1, 1}))});
  const Expr band =
      Cast(Op("LessEqual",
              {distance, g.Int(std::min<int64_t>(g.attr<int64_t>("depth_radius"), INT32_MAX))}),
           x.dtype());
  const auto sum = [&](const Expr& v) { return Op("BatchMatMulV2", {v, band}); };
  const double alpha = g.attr<float>("alpha");
  const double beta = g.attr<float>("beta");
  const Expr norm = g.attr<float>("bias") + alpha * sum(x * x);
  const Expr direct = g.grad() * Op("Pow", {norm, ScalarLike(x, -beta)});
  const Expr crossed = -2 * alpha * beta * sum(g.grad() * x) / norm;
  g.Set(0, direct + crossed * y);
  g.Set(1, -2 * alpha *
               (beta * g.grad() * sum(dy * y / norm) +
                x * sum((beta * direct + crossed * y) * dy / norm)));
  g.Set(2, crossed * dy);
}

OpDef& WithOptions(OpDef& op) {
  return op.Optional("depth_radius", int64_t{5})
      .AtLeast(0)
      .Optional("bias", 1.0F)
      .Optional("alpha", 1.0F)
      .Optional("beta", 0.5F)
      .Type("T", kFloatTypes, DType::kFloat32)
      .Shape(NormShape);
}

void Declare(OpRegistry& ops) {
  WithOptions(ops.Add("LRN(input: T) -> (output: T)"))
      .Summary("input / (bias + alpha * the sum of squares over nearby channels) ^ beta")
      .Lower([](Lowering& l) {
        const Array x = Widen(l.input(0));
        return SetResult(l, Shrink(l, x, Norm(l, x)));
      })
      .Batches(kFirstInput)
      .Gradient([](Backprop& g) {
        g.Set(0, Op("LRNGrad", {g.grad(), g.input(), g.output()}, g.options()));
      });
  WithOptions(ops.Add("LRNGrad(input_grads: T, input_image: T, output_image: T) -> (output: T)"))
      .Summary("The gradient of LRN.")
      .Lower(LowerGrad)
      .Gradient(GradGradient);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

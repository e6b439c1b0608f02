// Reductions over a list of axes.
#include <algorithm>

#include "core/ops/math/complex_rules.h"

namespace tensorweir {
namespace {

using ir::Reduction;

// `type` is "T", which the caller declares, or a dtype.
OpDef& Reducer(OpRegistry& ops, const std::string& name, const std::string& type,
               std::function<Array(const Array&, const Dims&)> reduce) {
  return ops
      .Add(name + "(input: " + type + ", reduction_indices: const Tidx) -> (output: " + type + ")")
      .Optional("keep_dims", false)
      .Type("Tidx", kIndexTypes, DType::kInt32)
      .Shape(ReducedShape)
      .Lower([reduce = std::move(reduce)](Lowering& l) -> absl::Status {
        ASSIGN_OR_RETURN(const Dims axes, NormalizeAxes(l.constant(1).ToInts(), l.input(0).rank()));
        return l.Set(Reshape(reduce(l.input(0), axes), l.output_shape()));
      })
      .Batches(kFirstInput);
}

auto By(Reduction reduction) {
  return [reduction](const Array& x, const Dims& axes) { return Reduce(reduction, x, axes); };
}

Array Mean(const Array& x, const Dims& axes) {
  // Narrow integers would overflow in the sum although their mean fits.
  const DType wide = kSignedTypes.contains(x.dtype)     ? DType::kInt64
                     : kUnsignedTypes.contains(x.dtype) ? DType::kUint64
                                                        : Widen(x).dtype;
  const Array sum = Reduce(Reduction::kSum, Cast(x, wide), axes);
  int64_t count = 1;
  for (int64_t axis : axes) count *= x.dim(static_cast<int>(axis));
  if (count == 0 && kIntegerTypes.contains(x.dtype)) return Cast(sum, x.dtype);
  return Cast(sum / ScalarLike(sum, static_cast<double>(count)), x.dtype);
}

// Gives a tensor shaped like the output its reduced axes back, with size 1. Only the shape of the
// sum is used, so the compiler never computes it.
Expr WithAxes(const Backprop& g, const Expr& like_output) {
  return Op("Reshape", {like_output, ShapeOf(KeptSum(g.input(), g.input(1)))});
}

Expr Spread(const Backprop& g, const Expr& like_output) {
  return Op("BroadcastTo", {WithAxes(g, like_output), ShapeOf(g.input())});
}

void MeanGradient(Backprop& g) {
  // In float64, since a 16-bit float cannot hold most counts.
  const auto count = [](const Expr& x) {
    return Op("Cast", {Op("Size", {x}, {{"out_type", DType::kInt64}})},
              {{"DstT", DType::kFloat64}});
  };
  const Expr share =
      Op("Cast", {count(g.output()) / count(g.input())}, {{"DstT", g.input().dtype()}});
  g.Set(0, Spread(g, g.grad() * share));
}

// Elements that tie for the extreme share its gradient evenly.
void ExtremeGradient(Backprop& g) {
  const Expr chosen = Op("Cast", {Op("Equal", {g.input(), WithAxes(g, g.output())})},
                         {{"DstT", g.input().dtype()}});
  g.Set(0, chosen * (WithAxes(g, g.grad()) / KeptSum(chosen, g.input(1))));
}

// Each element's gradient is the product of the others. That takes no division, so zeros are fine.
void ProductGradient(Backprop& g) {
  const Expr x = g.input();
  const Expr reduced =
      Op("FloorMod", {Flatten(AsInts(g.input(1))), Op("Maximum", {Op("Rank", {x}), g.Int(1)})});
  const Expr order = Join({reduced, Op("ListDiff", {Range(g.Int(0), Op("Rank", {x})), reduced})});
  const Expr moved = Op("Transpose", {x, order});
  const Expr length = Op("Prod", {Op("GatherV2", {ShapeOf(x), reduced, g.Int(0)}), g.Int(0)});
  const Expr table = Reshape(moved, Join({length, Op("Size", {g.output()})}));
  const Expr others = Op("Cumprod", {table, g.Int(0)}, {{"exclusive", true}}) *
                      Op("Cumprod", {table, g.Int(0)}, {{"exclusive", true}, {"reverse", true}});
  g.Set(0, WithAxes(g, g.grad()) * Op("Transpose", {Reshape(others, ShapeOf(moved)),
                                                    Op("InvertPermutation", {order})}));
}

Array EuclideanNorm(const Array& x, const Dims& axes) {
  const Array sum = Sum(Square(IsComplex(x) ? Magnitude(x) : Widen(x)), axes);
  return Cast(Sqrt(kFloatTypes.contains(sum.dtype) ? sum : Cast(sum, DType::kFloat64)), x.dtype);
}

void Declare(OpRegistry& ops) {
  Reducer(ops, "Sum", "T", By(Reduction::kSum))
      .Summary("The sum along some axes.")
      .Type("T", kArithmeticTypes)
      .Gradient([](Backprop& g) { g.Set(0, Spread(g, g.grad())); });
  Reducer(ops, "Mean", "T", Mean)
      .Summary("The mean along some axes.")
      .Type("T", kArithmeticTypes)
      .Gradient(MeanGradient);
  Reducer(ops, "Prod", "T", By(Reduction::kProduct))
      .Summary("The product along some axes.")
      .Type("T", kArithmeticTypes)
      .Gradient(Holomorphic(ProductGradient));
  Reducer(ops, "Max", "T", By(Reduction::kMax))
      .Summary("The maximum along some axes.")
      .Type("T", kNumberTypes)
      .Gradient(ExtremeGradient);
  Reducer(ops, "Min", "T", By(Reduction::kMin))
      .Summary("The minimum along some axes.")
      .Type("T", kNumberTypes)
      .Gradient(ExtremeGradient);
  Reducer(ops, "All", "bool", By(Reduction::kMin)).Summary("Whether all are true along some axes.");
  Reducer(ops, "Any", "bool", By(Reduction::kMax)).Summary("Whether any is true along some axes.");

  Reducer(ops, "EuclideanNorm", "T", EuclideanNorm)
      .Summary("The root of the sum of squares along some axes.")
      .Type("T", kArithmeticTypes)
      .Gradient([](Backprop& g) {
        g.Set(0, g.input() * WithAxes(g, DropImaginary(g.grad()) / g.output()));
      });

  ops.Add("L2Loss(t: T) -> (output: T)")
      .Summary("Half the sum of squares.")
      .Type("T", kFloatTypes)
      .Shape(ScalarShape)
      .Lower(Formula([](const Array& x) { return Sum(x * x, AxisRange(0, x.rank())) * 0.5; }))
      .Gradient([](Backprop& g) { g.Set(0, g.input() * g.grad()); });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

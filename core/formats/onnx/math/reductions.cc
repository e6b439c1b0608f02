// Reductions and running sums along axes, and positions by the order of values.

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// A Reducer returns its result with the reduced axes kept if `keeps`.
using Reducer = std::function<Expr(const Expr& x, const Expr& axes, bool keeps)>;

// Returns the axes to reduce. An empty list means all of them, unless the node says otherwise.
Expr ReducedAxes(OnnxNode& n) {
  const Expr x = n.input();
  const Expr listed = n.IntsOrInput("axes", 1);
  if (n.Flag("noop_with_empty_axes")) return listed ? listed : Int64s(x, {});
  if (!listed || listed.shape().size() == 0) return AxesFrom(x, 0);
  if (listed.shape().is_known()) return listed;
  const Expr count = ZeroUnless(IsZero(Op("Size", {listed})), Rank64(x));
  return Concat({Flatten(listed), Range(Int64(x, 0), count)});
}

Rule Reducing(Reducer reduce) {
  return [reduce = std::move(reduce)](OnnxNode& n) {
    const Expr x = n.input();
    return n.Set(Cast(reduce(Widen(x), ReducedAxes(n), n.Flag("keepdims", true)), x.dtype()));
  };
}

// `for_bools` takes the place of `op` on bools.
Rule Plain(const char* op, const char* for_bools = nullptr) {
  return Reducing([=](const Expr& x, const Expr& axes, bool keeps) {
    return Reduce(for_bools != nullptr && x.dtype() == DType::kBool ? for_bools : op, x, axes,
                  keeps);
  });
}

Expr SumOfMagnitudes(const Expr& x, const Expr& axes, bool keeps) {
  return Reduce("Sum", kUnsignedTypes.contains(x.dtype()) ? x : Op("Abs", {x}), axes, keeps);
}

// Subtracting the maximum keeps exp finite. An infinite maximum would make NaN of itself.
Expr LogSumExp(const Expr& input, const Expr& axes, bool keeps) {
  const Expr x = AsReal(input);
  const Expr largest = Op("StopGradient", {Reduce("Max", x, axes)});
  const Expr shift = ZeroUnless(Op("IsFinite", {largest}), largest);
  const Expr result = Op("Log", {Reduce("Sum", Op("Exp", {x - shift}), axes)}) + shift;
  return keeps ? result : Reduce("Sum", result, axes, /*keep_dims=*/false);
}

Rule Position(const char* op) {
  return [op](OnnxNode& n) {
    const Expr x = n.input();
    const int64_t axis = n.Int("axis", 0);
    const Expr found =
        n.Flag("select_last_index")
            ? Dim(x, axis) - (1 + Op(op, {Op("ReverseV2", {x, Int64s(x, {axis})}), Int64(x, axis)}))
            : Op(op, {x, Int64(x, axis)});
    return n.Set(n.Flag("keepdims", true) ? Op("ExpandDims", {found, Int64(x, axis)}) : found);
  };
}

Rule Running(const char* op) {
  return [op](OnnxNode& n) {
    return n.Set(Op(op, {n.input(0), AsScalar(n.input(1))},
                    {{"exclusive", n.Flag("exclusive")}, {"reverse", n.Flag("reverse")}}));
  };
}

absl::Status TopK(OnnxNode& n) {
  const int64_t axis = n.Int("axis", -1);
  const Expr x = SwapAxes(n.input(), axis, -1);
  const Expr k = n.has_attr("k") ? Int64(x, n.Int("k", 0)) : AsScalar(n.input(1));
  // Inverting an integer's bits reverses the order, and unlike negating it cannot overflow.
  const char* reverse = kIntegerTypes.contains(x.dtype()) ? "Invert" : "Neg";
  const auto ordered = [&](const Expr& v) {
    return n.Flag("largest", true) ? v : Op(reverse, {v});
  };
  const Expr top = Op("TopKV2", {ordered(x), k}, {{"index_type", DType::kInt64}});
  RETURN_IF_ERROR(n.Set(SwapAxes(top.output(1), axis, -1), 1));
  return n.Set(SwapAxes(ordered(top), axis, -1));
}

void Declare(Rules& rules) {
  rules.Add("ReduceSum", Plain("Sum"));
  rules.Add("ReduceMean", Plain("Mean"));
  rules.Add("ReduceProd", Plain("Prod"));
  rules.Add("ReduceMax", Plain("Max", "Any"));
  rules.Add("ReduceMin", Plain("Min", "All"));
  rules.Add("ReduceL2", Plain("EuclideanNorm"));
  rules.Add("ReduceL1", Reducing(SumOfMagnitudes));
  rules.Add("ReduceLogSumExp", Reducing(LogSumExp));
  rules.Add("ReduceLogSum", Reducing([](const Expr& x, const Expr& axes, bool keeps) {
              return Op("Log", {Reduce("Sum", AsReal(x), axes, keeps)});
            }));
  rules.Add("ReduceSumSquare", Reducing([](const Expr& x, const Expr& axes, bool keeps) {
              return Reduce("Sum", Op("Square", {x}), axes, keeps);
            }));
  rules.Add("ArgMax", Position("ArgMax"));
  rules.Add("ArgMin", Position("ArgMin"));
  rules.Add("CumSum", Running("Cumsum"));
  rules.Add("CumProd", Running("Cumprod"));
  rules.Add("LogCumSumExp", [](OnnxNode& n) {
    return n.Set(Op("CumulativeLogsumexp", {n.input(), Int64(n.input(), n.Int("axis", 0))}));
  });
  rules.Add("TopK", TopK);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

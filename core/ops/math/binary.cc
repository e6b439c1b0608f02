// Elementwise arithmetic on tensors that broadcast together.
#include "core/ops/math/complex_rules.h"
#include "core/ops/support/containers.h"
#include "kernels/ir/text_allowance.h"

namespace tensorweir {
namespace {

using ir::Fn;

OpDef& Binary(OpRegistry& ops, const std::string& name, Array (*f)(const Array& x, const Array& y),
              DTypeSet types = kNumberTypes) {
  return ops.Add(name + "(x: T, y: T) -> (z: T)")
      .Type("T", types)
      .Shape(BroadcastInputs)
      .Lower([f](Lowering& l) { return l.Set(f(l.input(0), l.input(1))); })
      .Batches(kAnyInputs);
}

template <Fn kFn>
Array Row(const Array& x, const Array& y) {
  return Apply(kFn, {x, y});
}

absl::Status LowerAdd(Lowering& l) {
  if (l.input(0).dtype != DType::kString) return l.Set(l.input(0) + l.input(1));
  const auto join = [](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(Tensor joined, call.Allocate(call.tensor(0).shape()));
    for (int input : {0, 1}) {
      std::string* out = joined.mutable_elements<std::string>().data();
      for (const std::string& text : call.tensor(input).elements<std::string>())
        ir::AppendText(text, *out++);
    }
    return absl::OkStatus();
  };
  const Dims& shape = l.output_shape();
  return l.Set(l.RunOnHost(join, {BroadcastTo(l.input(0), shape), BroadcastTo(l.input(1), shape)},
                           {{DType::kString, shape}})[0]);
}

absl::Status LowerAddN(Lowering& l) {
  if (l.inferred(0).dtype == DType::kVariant) {
    return l.Rearrange([](HostCall& call) -> absl::Status {
      for (const Value& input : call.inputs) {
        ASSIGN_OR_RETURN(call.outputs[0], AddValues(call, call.outputs[0], input));
      }
      return absl::OkStatus();
    });
  }
  Array sum = Widen(l.input(0));
  for (int i = 1; i < l.num_inputs(); ++i) sum = sum + Widen(l.input(i));
  return SetResult(l, sum);
}

// Returns the remainder that has the sign of x.
Array Remainder(const Array& x, const Array& y) {
  if (kIntegerTypes.contains(y.dtype) && x.size() > 0)
    Check({.test = ir::Check::Test::kIsNonZero, .noun = "integer divisor"}, y);
  return Apply(Fn::kMod, {x, y});
}

// Returns whether rounding x / y down differs from rounding it toward zero.
Array FloorDiffers(const Array& remainder, const Array& y) {
  return (remainder != ScalarLike(y, 0)) & ((remainder < 0) != (y < 0));
}

Array FloorDiv(const Array& x, const Array& y) {
  if (kFloatTypes.contains(x.dtype)) return Floor(x / y);
  const Array quotient = x / y;
  return quotient - Cast(FloorDiffers(x - quotient * y, y), x.dtype);
}

Array FloorMod(const Array& x, const Array& y) {
  const Array remainder = Remainder(x, y);
  return Select(FloorDiffers(remainder, y), remainder + y, remainder);
}

Array Power(const Array& x, const Array& y) {
  if (kSignedTypes.contains(y.dtype) && x.size() > 0)
    Check({.test = ir::Check::Test::kIsNonNegative, .noun = "integer exponent"}, y);

  return Pow(x, y);
}

Array SquaredDistance(const Array& x, const Array& y) {
  const Array difference = x - y;
  return difference * Conjugate(difference);
}

absl::Status LowerPow(Lowering& l) {
  const std::optional<Tensor> exponent =
      l.input(1).size() == 1 && !IsComplex(l.input(1)) ? l.TryConstant(1) : std::nullopt;
  const Array x = Widen(l.input(0));
  // These are the commonest powers, and those in their gradients. Multiplying is a hundred times
  // quicker.
  if (exponent && exponent->AsDouble() == 1) return SetResult(l, x);
  if (exponent && exponent->AsDouble() == 2) return SetResult(l, x * x);
  if (exponent && exponent->AsDouble() == 3) return SetResult(l, x * x * x);
  return l.Set(Power(l.input(0), l.input(1)));
}

// Returns the gradient rule of a function whose two gradients, before broadcasting is undone, are
// `f(x, y, dz)`.
OpDef::GradientRule Partials(std::pair<Expr, Expr> (*f)(Expr x, Expr y, Expr dz)) {
  return Holomorphic([f](Backprop& g) {
    const auto [dx, dy] = f(g.input(0), g.input(1), g.grad());
    g.SetUnbroadcast(0, dx);
    g.SetUnbroadcast(1, dy);
  });
}

// All of the gradient goes to x where `x_wins`, and to y elsewhere.
std::pair<Expr, Expr> ToWinner(const Expr& x_wins, const Expr& dz) {
  const Expr zero = ScalarLike(dz, 0);
  return {Op("SelectV2", {x_wins, dz, zero}), Op("SelectV2", {x_wins, zero, dz})};
}

void DeclareDivisions(OpRegistry& ops) {
  for (const char* name : {"RealDiv", "Div"}) {
    Binary(ops, name, operator/, kArithmeticTypes)
        .Summary("x / y. Integers round toward zero.")
        .Gradient(
            Partials([](Expr x, Expr y, Expr dz) { return std::pair(dz / y, dz * (-x / y / y)); }));
  }
  Binary(ops, "FloorDiv", FloorDiv).Summary("x / y, rounded down.").NoGradient();
  Binary(ops, "TruncateDiv",
         [](const Array& x, const Array& y) { return Apply(Fn::kTrunc, {x / y}); })
      .Summary("x / y, rounded toward zero.")
      .NoGradient();
  Binary(ops, "FloorMod", FloorMod)
      .Summary("The remainder of FloorDiv, which has the sign of y.")
      .Gradient(Partials(
          [](Expr x, Expr y, Expr dz) { return std::pair(dz, -dz * Op("FloorDiv", {x, y})); }));
  for (const char* name : {"TruncateMod", "Mod"}) {
    Binary(ops, name, Remainder)
        .Summary("The remainder of TruncateDiv, which has the sign of x.")
        .Gradient(Partials([](Expr x, Expr y, Expr dz) {
          return std::pair(dz, -dz * Op("TruncateDiv", {x, y}));
        }));
  }
}

// Returns the gradients of Xlogy and Xlog1py, of which `argument` is what the logarithm is taken
// of.
std::pair<Expr, Expr> LogPartials(const Expr& x, const Expr& argument, const Expr& dz) {
  return {ZeroIf(Op("LogicalAnd", {IsZero(x), IsZero(argument)}), dz * Op("Log", {argument})),
          dz * Op("Xdivy", {x, argument})};
}

// Declares the products and quotients in which a zero wins over an infinity or a NaN.
void DeclareGuardedProducts(OpRegistry& ops) {
  const auto guarded = [&](const std::string& name,
                           Array (*f)(const Array&, const Array&)) -> OpDef& {
    return Binary(ops, name, f, kRealOrComplexTypes).Lower(Formula(f));
  };
  guarded("DivNoNan", [](const Array& x, const Array& y) { return Select(IsZero(y), 0, x / y); })
      .Summary("x / y, or 0 where y is 0.")
      .Gradient(Partials([](Expr x, Expr y, Expr dz) {
        return std::pair(Op("DivNoNan", {dz, y}),
                         -dz * Op("DivNoNan", {Op("DivNoNan", {x, y}), y}));
      }));
  guarded("MulNoNan", [](const Array& x, const Array& y) { return Select(IsZero(y), 0, x * y); })
      .Summary("x * y, or 0 where y is 0.")
      .Gradient(Partials([](Expr x, Expr y, Expr dz) {
        return std::pair(Op("MulNoNan", {dz, y}), Op("MulNoNan", {x, dz}));
      }));
  guarded("Xdivy", [](const Array& x, const Array& y) { return Select(IsZero(x), 0, x / y); })
      .Summary("x / y, or 0 where x is 0.")
      .Gradient(Partials([](Expr x, Expr y, Expr dz) {
        return std::pair(Op("DivNoNan", {dz, y}), -dz * Op("Xdivy", {x, y * y}));
      }));
  guarded("Xlogy", [](const Array& x, const Array& y) { return Select(IsZero(x), 0, x * Log(y)); })
      .Summary("x * log(y), or 0 where x is 0.")
      .Gradient(Partials([](Expr x, Expr y, Expr dz) { return LogPartials(x, y, dz); }));
  guarded("Xlog1py",
          [](const Array& x, const Array& y) {
            return Select(IsZero(x), 0, x * Apply(Fn::kLog1p, {y}));
          })
      .Summary("x * log(1 + y), or 0 where x is 0.")
      .Gradient(Partials([](Expr x, Expr y, Expr dz) { return LogPartials(x, 1 + y, dz); }));
}

void Declare(OpRegistry& ops) {
  for (const char* name : {"Add", "AddV2"}) {
    Binary(ops, name, operator+, kArithmeticTypes | DTypeSet{DType::kString})
        .Summary("x + y. Strings are joined.")
        .Lower(LowerAdd)
        .Gradient(Partials([](Expr, Expr, Expr dz) { return std::pair(dz, dz); }));
  }
  Binary(ops, "Sub", operator-, kArithmeticTypes)
      .Summary("x - y")
      .Gradient(Partials([](Expr, Expr, Expr dz) { return std::pair(dz, -dz); }));
  Binary(ops, "Mul", operator*, kArithmeticTypes)
      .Summary("x * y")
      .Gradient(Partials([](Expr x, Expr y, Expr dz) { return std::pair(dz * y, dz * x); }));
  DeclareDivisions(ops);
  DeclareGuardedProducts(ops);
  Binary(ops, "Pow", Power, kArithmeticTypes)
      .Summary("x to the power y. An integer power must not be negative.")
      .Lower(LowerPow)
      .Gradient(Holomorphic([](Backprop& g) {
        const Expr x = g.input(0);
        const Expr y = g.input(1);
        g.SetUnbroadcast(0, g.grad() * y * Op("Pow", {x, -1 + y}));
        const Expr has_log =
            kComplexTypes.contains(x.dtype()) ? Op("LogicalNot", {IsZero(x)}) : IsPositive(x);
        g.SetUnbroadcast(1,
                         g.grad() * g.output() * Op("Log", {Select(has_log, x, ScalarLike(x, 1))}));
      }));
  ops.Add("Atan2(y: T, x: T) -> (z: T)")
      .Summary("The angle of the point (x, y).")
      .Type("T", kFloatTypes)
      .Shape(BroadcastInputs)
      .Lower(Formula(Row<Fn::kAtan2>))
      .Batches(kAnyInputs)
      .Gradient(Partials([](Expr y, Expr x, Expr dz) {
        const Expr scaled = dz / (x * x + y * y);
        return std::pair(x * scaled, -y * scaled);
      }));
  Binary(ops, "SquaredDifference", SquaredDistance, kArithmeticTypes)
      .Summary("|x - y| squared.")
      .Gradient([](Backprop& g) {
        const Expr dx = 2 * DropImaginary(g.grad()) * (g.input(0) - g.input(1));
        g.SetUnbroadcast(0, dx);
        g.SetUnbroadcast(1, -dx);
      });
  Binary(ops, "Maximum", [](const Array& x, const Array& y) { return Apply(Fn::kMax, {x, y}); })
      .Summary("The larger of x and y, or NaN if either is.")
      .Gradient(Partials(
          [](Expr x, Expr y, Expr dz) { return ToWinner(Op("GreaterEqual", {x, y}), dz); }));
  Binary(ops, "Minimum", [](const Array& x, const Array& y) { return Apply(Fn::kMin, {x, y}); })
      .Summary("The smaller of x and y, or NaN if either is.")
      .Gradient(
          Partials([](Expr x, Expr y, Expr dz) { return ToWinner(Op("LessEqual", {x, y}), dz); }));

  ops.Add("AddN(inputs: N * T) -> (sum: T)")
      .Summary("The sum of tensors of one shape.")
      .Type("T", kArithmeticTypes | DTypeSet{DType::kVariant})
      .Shape(AllInputsAlike)
      .Lower(LowerAddN)
      .Batches(kAnyInputs)
      .Gradient([](Backprop& g) {
        for (int i = 0; i < g.num_inputs(); ++i) g.Set(i, g.grad());
      });

  ops.Add("ClipByValue(t: T, clip_value_min: T, clip_value_max: T) -> (output: T)")
      .Summary("t, raised or lowered to lie between the bounds.")
      .Type("T", kNumberTypes)
      .Shape([](ShapeContext& c) {
        for (int i : {1, 2}) {
          if (c.shape(i).rank() != 0 && !c.shape(i).IsCompatible(c.shape(0)))
            return c.BadShape(i, "be a scalar or have the shape of 't'");
        }
        return SameAsInput(c);
      })
      .Lower([](Lowering& l) { return l.Set(Max(Min(l.input(0), l.input(2)), l.input(1))); })
      .Batches(kAnyInputs)
      .Gradient([](Backprop& g) {
        const Expr low = Op("Less", {g.input(0), g.input(1)});
        const Expr high = Op("Greater", {g.input(0), g.input(2)});
        g.Set(0, ZeroIf(Op("LogicalOr", {low, high}), g.grad()));
        g.SetUnbroadcast(1, ZeroUnless(low, g.grad()));
        g.SetUnbroadcast(2, ZeroUnless(high, g.grad()));
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

// Elementwise arithmetic on tensors that broadcast together.
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ir::Fn;

OpDef& Binary(OpRegistry& ops, const std::string& name,
              Array (*f)(const Array& x, const Array& y)) {
  return ops.Add(name + "(x: T, y: T) -> (z: T)")
      .Type("T", kNumberTypes)
      .Shape(BroadcastInputs)
      .Lower([f](Lowering& l) { return l.Set(f(l.input(0), l.input(1))); });
}

// The rule of a function whose two gradients, before broadcasting is undone, are `f(x, y, dz)`.
OpDef::GradientRule Partials(std::pair<Expr, Expr> (*f)(Expr x, Expr y, Expr dz)) {
  return [f](Backprop& g) {
    const auto [dx, dy] = f(g.input(0), g.input(1), g.grad());
    g.SetUnbroadcast(0, dx);
    g.SetUnbroadcast(1, dy);
  };
}

// All of the gradient goes to x where `x_wins`, and to y elsewhere.
std::pair<Expr, Expr> ToWinner(const Expr& x_wins, const Expr& dz) {
  const Expr zero = ScalarLike(dz, 0);
  return {Op("SelectV2", {x_wins, dz, zero}), Op("SelectV2", {x_wins, zero, dz})};
}

void Declare(OpRegistry& ops) {
  for (const char* name : {"Add", "AddV2"}) {
    Binary(ops, name, operator+).Summary("x + y").Gradient(Partials([](Expr, Expr, Expr dz) {
      return std::pair(dz, dz);
    }));
  }
  Binary(ops, "Sub", operator-).Summary("x - y").Gradient(Partials([](Expr, Expr, Expr dz) {
    return std::pair(dz, -dz);
  }));
  Binary(ops, "Mul", operator*).Summary("x * y").Gradient(Partials([](Expr x, Expr y, Expr dz) {
    return std::pair(dz * y, dz * x);
  }));
  Binary(ops, "RealDiv", operator/)
      .Summary("x / y. Integers round toward zero.")
      .Gradient(
          Partials([](Expr x, Expr y, Expr dz) { return std::pair(dz / y, dz * (-x / y / y)); }));
  Binary(ops, "SquaredDifference", [](const Array& x, const Array& y) { return Square(x - y); })
      .Summary("(x - y) squared.")
      .Gradient(Partials([](Expr x, Expr y, Expr dz) {
        const Expr dx = 2 * dz * (x - y);
        return std::pair(dx, -dx);
      }));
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
      .Type("T", kNumberTypes)
      .Shape(AllInputsAlike)
      .Lower([](Lowering& l) {
        Array sum = Widen(l.input(0));
        for (int i = 1; i < l.num_inputs(); ++i) sum = sum + Widen(l.input(i));
        return l.Set(Cast(sum, l.input(0).dtype));
      })
      .Gradient([](Backprop& g) {
        for (int i = 0; i < g.num_inputs(); ++i) g.Set(i, g.grad());
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

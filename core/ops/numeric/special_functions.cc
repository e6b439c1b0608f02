// The incomplete gamma and beta functions, zeta and their kin. Eigen computes them in float64.

#include <cmath>
#include <numbers>

#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"
#include "unsupported/Eigen/SpecialFunctions"

namespace tensorweir {
namespace {

namespace math = Eigen::numext;

using Function = double (*)(const double* arguments);

// Eigen's series for zeta takes a term for each whole number between its argument and zero.
bool IsTooNegative(double x) { return x < -1000; }

OpDef& Special(OpRegistry& ops, const std::string& signature, const std::string& summary,
               Function function) {
  const auto map = [function](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(call.tensor(0).type()));
    std::array<double, 3> arguments;
    for (int64_t i = 0; double& value : result.mutable_elements<double>()) {
      for (size_t j = 0; j < call.inputs.size(); ++j)
        arguments[j] = call.inputs[j].tensor.elements<double>()[i];
      value = function(arguments.data());
      ++i;
      Pacer::Count(4096);  // A series may have thousands of terms.
    }
    return call.Set(result);
  };
  return ops.Add(signature)
      .Summary(summary)
      .Type("T", kFloatTypes)
      .Shape(BroadcastInputs)
      .Batches(kAnyInputs)
      .Lower([map](Lowering& l) {
        std::vector<Array> inputs = Inputs(l, 0, l.num_inputs());
        for (Array& input : inputs)
          input = BroadcastTo(Cast(input, DType::kFloat64), l.output_shape());
        return SetResult(l, l.RunOnHost(map, inputs, {{DType::kFloat64, l.output_shape()}})[0]);
      });
}

OpDef::GradientRule GammaGradient(double sign) {
  return [sign](Backprop& g) {
    const Expr a = g.input(0);
    const Expr x = g.input(1);
    g.SetUnbroadcast(0, sign * g.grad() * Op("IgammaGradA", {a, x}));
    g.SetUnbroadcast(
        1, sign * g.grad() * Op("Exp", {Op("Xlogy", {-1 + a, x}) - x - Op("Lgamma", {a})}));
  };
}

void BetaGradient(Backprop& g) {
  const Expr a = g.input(0);
  const Expr b = g.input(1);
  const Expr x = g.input(2);
  const Expr log_beta = Op("Lgamma", {a}) + Op("Lgamma", {b}) - Op("Lgamma", {a + b});
  g.SetUnbroadcast(
      2, g.grad() * Op("Exp", {Op("Xlog1py", {-1 + b, -x}) + Op("Xlogy", {-1 + a, x}) - log_beta}));
}

// The modified Bessel functions of the first kind, of which Kaiser's window is made.
void DeclareBessel(OpRegistry& ops) {
  const auto add = [&](const std::string& name, const std::string& summary, Function f) -> OpDef& {
    return Special(ops, name + "(x: T) -> (y: T)", summary, f);
  };
  // Returns y / x for either function of order 1, which at zero has the limit 1/2.
  const auto over_x = [](const Backprop& g) {
    const Expr is_zero = IsZero(g.input());
    return Select(is_zero, ScalarLike(g.input(), 0.5),
                  g.output() / Select(is_zero, ScalarLike(g.input(), 1), g.input()));
  };
  add("BesselI0", "The modified Bessel function of order 0.", [](const double* v) {
    return math::bessel_i0(v[0]);
  }).Gradient([](Backprop& g) { g.Set(0, g.grad() * Op("BesselI1", {g.input()})); });
  add("BesselI1", "The modified Bessel function of order 1.", [](const double* v) {
    return math::bessel_i1(v[0]);
  }).Gradient([=](Backprop& g) { g.Set(0, g.grad() * (Op("BesselI0", {g.input()}) - over_x(g))); });
  add("BesselI0e", "exp(-|x|) BesselI0(x)", [](const double* v) {
    return math::bessel_i0e(v[0]);
  }).Gradient([](Backprop& g) {
    g.Set(0, g.grad() * (Op("BesselI1e", {g.input()}) - Op("Sign", {g.input()}) * g.output()));
  });
  add("BesselI1e", "exp(-|x|) BesselI1(x)", [](const double* v) {
    return math::bessel_i1e(v[0]);
  }).Gradient([=](Backprop& g) {
    g.Set(0, g.grad() *
                 (Op("BesselI0e", {g.input()}) - over_x(g) - Op("Sign", {g.input()}) * g.output()));
  });
}

void Declare(OpRegistry& ops) {
  DeclareBessel(ops);
  const std::string pair = "(a: T, x: T) -> (z: T)";
  Special(ops, "Igamma" + pair, "The regularized lower incomplete gamma function.",
          [](const double* v) { return math::igamma(v[0], v[1]); })
      .Gradient(GammaGradient(1));
  Special(ops, "Igammac" + pair, "1 - Igamma(a, x)", [](const double* v) {
    return math::igammac(v[0], v[1]);
  }).Gradient(GammaGradient(-1));
  Special(ops, "IgammaGradA" + pair, "The derivative of Igamma by `a`.",
          [](const double* v) { return math::igamma_der_a(v[0], v[1]); });
  Special(ops, "RandomGammaGrad(alpha: T, sample: T) -> (output: T)",
          "The derivative of a sample of the gamma distribution by its shape.",
          [](const double* v) { return math::gamma_sample_der_alpha(v[0], v[1]); });
  Special(ops, "Betainc(a: T, b: T, x: T) -> (z: T)",
          "The regularized incomplete beta function. Only `x` has a gradient.",
          [](const double* v) { return math::betainc(v[0], v[1], v[2]); })
      .Gradient(BetaGradient);
  Special(ops, "Zeta(x: T, q: T) -> (z: T)",
          "Hurwitz's zeta function, or NaN below a `q` of -1000. Only `q` has a gradient.",
          [](const double* v) { return IsTooNegative(v[1]) ? NAN : math::zeta(v[0], v[1]); })
      .Gradient([](Backprop& g) {
        g.SetUnbroadcast(1, -g.grad() * g.input(0) * Op("Zeta", {1 + g.input(0), g.input(1)}));
      });
  Special(ops, "Polygamma" + pair,
          "Derivative number `a` of Digamma, or NaN below an `x` of -1000.",
          [](const double* v) { return IsTooNegative(v[1]) ? NAN : math::polygamma(v[0], v[1]); })
      .Gradient([](Backprop& g) {
        g.SetUnbroadcast(1, g.grad() * Op("Polygamma", {1 + g.input(0), g.input(1)}));
      });
  Special(ops, "Ndtri(x: T) -> (y: T)",
          "The quantile function of the standard normal distribution.",
          [](const double* v) { return math::ndtri(v[0]); })
      .Gradient([](Backprop& g) {
        g.Set(0, std::sqrt(2 * std::numbers::pi) * g.grad() *
                     Op("Exp", {0.5 * g.output() * g.output()}));
      });
  Special(ops, "Erfinv(x: T) -> (y: T)", "The inverse of Erf.", [](const double* v) {
    // Near zero, adding 1 would lose the argument's digits.
    if (std::abs(v[0]) < 1e-4)
      return (v[0] + std::numbers::pi / 12 * v[0] * v[0] * v[0]) / (2 * std::numbers::inv_sqrtpi);
    return math::ndtri((v[0] + 1) / 2) / std::numbers::sqrt2;
  }).Gradient([](Backprop& g) {
    g.Set(0, 0.5 / std::numbers::inv_sqrtpi * g.grad() * Op("Exp", {g.output() * g.output()}));
  });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

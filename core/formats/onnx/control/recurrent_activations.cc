#include "core/formats/onnx/control/recurrent_activations.h"

#include "absl/strings/match.h"
#include "core/formats/onnx/support/expressions.h"

namespace tensorweir::onnx_import {
namespace {

struct Formula {
  std::string_view name;
  Expr (*apply)(const Expr& x, double alpha, double beta);
  // These are the defaults of the parameters that it has.
  std::optional<float> alpha = {};
  std::optional<float> beta = {};
};

constexpr Formula kFormulas[] = {
    {"Relu", [](const Expr& x, double, double) { return Op("Relu", {x}); }},
    {"Tanh", [](const Expr& x, double, double) { return Op("Tanh", {x}); }},
    {"Sigmoid", [](const Expr& x, double, double) { return Op("Sigmoid", {x}); }},
    {"Softsign", [](const Expr& x, double, double) { return Op("Softsign", {x}); }},
    {"Softplus", [](const Expr& x, double, double) { return Op("Softplus", {x}); }},
    {"Affine", [](const Expr& x, double a, double b) { return b + a * x; }, 1, 0},
    {"ScaledTanh", [](const Expr& x, double a, double b) { return a * Op("Tanh", {b * x}); }, 1, 1},
    {"HardSigmoid", [](const Expr& x, double a, double b) { return Clamp(b + a * x, 0, 1); }, 0.2F,
     0.5F},
    {"LeakyRelu", [](const Expr& x, double a, double) { return Select(IsNegative(x), a * x, x); },
     0.01F},
    {"ThresholdedRelu",
     [](const Expr& x, double a, double) { return ZeroUnless(Less(ScalarLike(x, a), x), x); }, 1},
    {"Elu",
     [](const Expr& x, double a, double) {
       return Select(IsPositive(x), x, a * Op("Expm1", {ZeroIf(IsPositive(x), x)}));
     },
     1}};

// Hands out the listed values of a parameter, in order, to the functions that have it.
class Parameters {
 public:
  explicit Parameters(std::vector<float> values) : values_(std::move(values)) {}

  float Next(std::optional<float> fallback) {
    return fallback && used_ < values_.size() ? values_[used_++] : fallback.value_or(0);
  }

 private:
  const std::vector<float> values_;
  size_t used_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Activation>> ReadActivations(OnnxNode& n,
                                                        const std::vector<std::string>& defaults,
                                                        size_t directions) {
  std::vector<std::string> names = n.Strings("activations");
  const size_t count = defaults.size() * directions;
  if (names.empty()) {
    while (names.size() < count) names.insert(names.end(), defaults.begin(), defaults.end());
  }
  // RNN's own default lists two functions, however many directions there are.
  if (count == 1 && names.size() == 2) names.pop_back();
  REQUIRE(names.size() == count, "'activations' lists ", names.size(), " functions, but needs ",
          count);
  Parameters alphas(n.Floats("activation_alpha"));
  Parameters betas(n.Floats("activation_beta"));
  std::vector<Activation> functions;
  for (const std::string& name : names) {
    const Formula* formula = std::ranges::find_if(
        kFormulas, [&](const Formula& each) { return absl::EqualsIgnoreCase(each.name, name); });
    REQUIRE(formula != std::end(kFormulas), "there is no activation function ", Quote(name));
    functions.emplace_back([formula, alpha = alphas.Next(formula->alpha),
                            beta = betas.Next(formula->beta)](const Expr& x) {
      return formula->apply(x, alpha, beta);
    });
  }
  return functions;
}

}  // namespace tensorweir::onnx_import

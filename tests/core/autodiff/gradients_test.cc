#include "core/autodiff/gradients.h"

#include <set>

#include "core/graph/op_registry.h"
#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

struct Case {
  std::string op;
  std::vector<Dims> shapes;  // Of the float64 inputs.
  NamedAttrs attrs;
  std::optional<Dims> ints;  // One more input, unless `build` is set.
  double low = -2;
  Expr (*build)(Harness&, const std::vector<Expr>&) = nullptr;
};

std::vector<Case> Cases() {
  std::vector<Case> cases;
  for (const char* op :
       {"Identity", "PlaceholderWithDefault", "Neg", "Abs", "Square", "Exp", "Tanh", "Sigmoid",
        "Relu", "Softmax", "LogSoftmax", "BiasAddGrad", "Squeeze"}) {
    cases.push_back({op, {{2, 1, 3}}});
  }
  for (const char* op : {"Log", "Sqrt", "Rsqrt", "Reciprocal"})
    cases.push_back({.op = op, .shapes = {{4}}, .low = 0.5});
  for (const char* op :
       {"SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "TanhGrad", "SigmoidGrad", "ReluGrad", "AddN"}) {
    cases.push_back({.op = op, .shapes = {{4}, {4}}, .low = 0.5});
  }
  for (const char* op :
       {"Add", "AddV2", "Sub", "Mul", "RealDiv", "SquaredDifference", "Maximum", "Minimum"}) {
    cases.push_back({.op = op, .shapes = {{2, 1, 3}, {4, 1}}, .low = 0.5});
  }
  for (const char* op : {"Sum", "Mean", "Max", "Min"}) {
    for (bool keep : {false, true})
      cases.push_back({op, {{2, 3, 4}}, {{"keep_dims", keep}}, Dims{0, -1}});
  }
  for (bool a : {false, true}) {
    for (bool b : {false, true}) {
      const Dims left = a ? Dims{3, 2} : Dims{2, 3};
      const Dims right = b ? Dims{4, 3} : Dims{3, 4};
      cases.push_back({"MatMul", {left, right}, {{"transpose_a", a}, {"transpose_b", b}}});
      cases.push_back(
          {"BatchMatMulV2", {{2, left[0], left[1]}, right}, {{"adj_x", a}, {"adj_y", b}}});
    }
  }
  cases.insert(
      cases.end(),
      {
          {"Cast", {{3}}, {{"DstT", DType::kFloat64}}},
          {"BiasAdd", {{2, 3, 4}, {4}}},
          {"BiasAdd", {{2, 3, 4}, {3}}, {{"data_format", "NCHW"}}},
          {"Reshape", {{2, 3}}, {}, Dims{3, -1}},
          {"ExpandDims", {{2, 3}}, {}, Dims{1}},
          {"Transpose", {{2, 3, 4}}, {}, Dims{1, -1, 0}},
          {"BroadcastTo", {{3, 1}}, {}, Dims{2, 3, 2}},
          {"SparseSoftmaxCrossEntropyWithLogits", {{3, 4}}, {}, Dims{3, 0, 1}},
          {.op = "SoftmaxCrossEntropyWithLogits",
           .shapes = {{3, 4}, {3, 4}},
           .build =
               [](Harness&, const std::vector<Expr>& x) {
                 return Op("SoftmaxCrossEntropyWithLogits", {x[0], Op("Softmax", {x[1]})});
               }},
          {.op = "Fill",
           .shapes = {{}},
           .build = [](Harness& h,
                       const std::vector<Expr>& x) { return Op("Fill", {h.Ints({2, 3}), x[0]}); }},
          {.op = "SelectV2",
           .shapes = {{4, 1}, {3}},
           .build =
               [](Harness&, const std::vector<Expr>& x) {
                 return Op("SelectV2", {Op("Less", x), x[0], x[1]});
               }},
      });
  return cases;
}

// Compares the gradients of a weighted sum of `y` with central differences, and returns them.
std::vector<Expr> CheckGradients(Harness& h, std::mt19937& random, const Expr& y,
                                 const std::vector<Expr>& xs, const std::vector<Tensor>& values) {
  const Expr weighted =
      y * y * h.builder().Constant(RandomTensor(random, DType::kFloat64, h.Fetch(y).shape()));
  const Expr total = Op("Sum", {Op("Reshape", {weighted, h.Ints({-1})}), h.Ints({0})});
  std::vector<Edge> edges;
  for (const Expr& x : xs) edges.push_back(x.edge);
  std::vector<Expr> gradients = Must(BuildGradients(h.builder(), {{total.edge}}, edges));
  for (size_t i = 0; i < xs.size(); ++i) {
    const auto nudged = [&](int64_t element, double step) {
      Tensor moved = Must(values[i].Clone());
      moved.mutable_elements<double>()[element] += step;
      h.Feed(xs[i], moved);
      return h.Values(total)[0];
    };
    constexpr double kStep = 1e-6;
    Doubles expected;
    for (int64_t j = 0; j < values[i].size(); ++j)
      expected.push_back((nudged(j, kStep) - nudged(j, -kStep)) / (2 * kStep));
    h.Feed(xs[i], values[i]);
    if (!gradients[i]) gradients[i] = Op("ZerosLike", {xs[i]});
    EXPECT_EQ(h.Fetch(gradients[i]).shape(), values[i].shape());
    EXPECT_TRUE(AreClose(h.Values(gradients[i]), expected, 2e-5)) << "input " << i;
  }
  return gradients;
}

TEST(Gradients, FirstAndSecondMatchFiniteDifferences) {
  std::mt19937 random(9);
  for (const Case& test : Cases()) {
    SCOPED_TRACE(test.op);
    Harness h;
    std::vector<Tensor> values;
    std::vector<Expr> xs;
    for (const Dims& shape : test.shapes)
      xs.push_back(
          h.Input(values.emplace_back(RandomTensor(random, DType::kFloat64, shape, test.low))));
    std::vector<Expr> inputs = xs;
    if (test.ints) inputs.push_back(h.Ints(*test.ints));
    const Expr y = test.build != nullptr ? test.build(h, xs) : Op(test.op, inputs, test.attrs);
    CheckGradients(h, random, CheckGradients(h, random, y, xs, values)[0], xs, values);
  }
}

TEST(Gradients, EveryRuleIsChecked) {
  // The first is checked below. The others stop gradients.
  std::set<std::string> checked = {"ReadVariableOp", "Floor",        "OnesLike",
                                   "Sign",           "StopGradient", "ZerosLike"};
  for (const Case& test : Cases()) checked.insert(test.op);
  for (const auto& [name, op] : OpRegistry::Global().ops())
    EXPECT_TRUE(!op->gradient || checked.contains(op->name)) << name;
}

TEST(Gradients, AddUpOverReadsOfAVariableAndStopWhereTold) {
  Harness h;
  const Expr v = h.Variable(Floats({}, {3}));
  const Expr y = Read(v) * Read(v) + Op("StopGradient", {Read(v)});
  EXPECT_EQ(h.Values(Must(BuildGradients(h.builder(), {{y.edge}}, {{v.edge}}))[0]), Doubles{6});
}

TEST(Gradients, AnOpWithoutARuleIsNamed) {
  Harness h;
  const Expr x = h.Input(Floats({1}, {1}));
  EXPECT_THAT(BuildGradients(h.builder(), {{Op("Tile", {x, h.Ints({2})}).edge}}, {{x.edge}}),
              Fails(absl::StatusCode::kUnimplemented, "(Tile): this op has no gradient"));
}

}  // namespace
}  // namespace tensorweir::test

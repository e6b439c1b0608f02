#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

// Grows a random graph over views of one size, with variables written in between.
std::vector<Doubles> RunRandomGraph(Optimizations optimizations, DType dtype, unsigned seed) {
  std::mt19937 random(seed);
  Harness h(optimizations);
  const int64_t rows = seed % 8 == 0 ? 4200 : seed % 8 == 1 ? 60 : 3;
  const int64_t columns = seed % 8 == 1 ? 70 : 6;
  const Dims shape = {rows, columns};
  const auto fresh = [&](const Dims& of) { return RandomTensor(random, dtype, of, -1, 1); };
  const std::vector<Expr> variables = {h.Variable(fresh(shape)), h.Variable(fresh(shape))};
  std::vector<Expr> values = {h.Input(fresh(shape)), h.builder().Constant(fresh(shape)),
                              Read(variables[0]), Read(variables[1])};
  const Expr weights = h.Variable(fresh({columns, columns}));
  std::vector<Expr> writes;
  const auto pick = [&] {
    return values[random() % 2 == 0 ? values.size() - 1 : random() % values.size()];
  };
  const auto reshape = [&](const Expr& x, const Dims& to) {
    return Op("Reshape", {x, h.Ints(to)});
  };
  const auto grow = [&]() -> Expr {
    const Expr x = pick();
    const Expr y = pick();
    const Expr variable = variables[random() % 2];
    switch (random() % 17) {
      case 0:
        return x + y;
      case 1:
        return Op("Tanh", {x * y});
      case 2:
        return 1 * x - h.Input(fresh({columns}));
      case 3:
        return reshape(Op("Transpose", {x, h.Ints({1, 0})}), shape);
      case 4:
        return reshape(reshape(x, {3, -1}) * h.Input(fresh({3, 1})), shape);
      case 5:
        return x -
               Op("Mean", {y, h.Ints({static_cast<int64_t>(random() % 2)})}, {{"keep_dims", true}});
      case 6:
        return Op("Softmax", {x});
      case 7:
        return Op("MatMul", {Op("Sigmoid", {x}), h.Input(fresh({columns, columns}))});
      case 8:
        return Op("SelectV2", {Op("Less", {h.Input(fresh(shape)), h.Input(fresh({}))}), y, -x});
      case 9:
        return Op("Reshape", {x, h.Input(Tensor::Vector(DType::kInt32, shape))});
      case 10:
        return Op("Relu",
                  {Op("MatMul", {x, Read(weights)}) * h.builder().Constant(fresh({columns})) + y});
      case 11:
        return x * Op("Rsqrt", {1 + Op("Mean", {y * y, h.Ints({1})}, {{"keep_dims", true}})});
      case 12:
        return x - Op("Mean", {y, h.Ints({0, 1})});
      case 13:  // The rows' maxima, which are then spread over other rows than their own.
        return reshape(reshape(x, {columns, rows}) + Op("Max", {x, h.Ints({1})}), shape);
      case 14:
        return reshape(Op("LogSoftmax", {reshape(x, {-1, 3})}), shape);
      default:
        writes.push_back(Op(random() % 2 == 0 ? "AssignVariableOp" : "AssignSubVariableOp",
                            {h.After(writes, variable), x}));
        return Read(h.After(writes, variable));
    }
  };
  for (int i = 0; i < 25; ++i) values.push_back(grow());

  const std::vector<Expr> fetches = {values.back(), pick(), pick()};
  std::vector<Tensor> results;  // All are held to the end, to show if one is overwritten.
  const Expr halve = Op("AssignSubVariableOp", {weights, 0.5 * Read(weights)});
  for (int run = 0; run < 3; ++run) {
    std::ranges::copy(Must(h.Run(fetches, writes)), std::back_inserter(results));
    if (run == 1) Must(h.Run({}, {halve}));
  }
  for (const Expr& variable : variables) results.push_back(h.Fetch(Read(variable)));
  std::vector<Doubles> all;
  std::ranges::transform(results, std::back_inserter(all), ValuesOf);
  return all;
}

TEST(Passes, NeverChangeAResult) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    const DType dtype = seed < 200 ? DType::kFloat64 : DType::kFloat32;
    const std::vector<Doubles> optimized = RunRandomGraph({}, dtype, seed);
    const std::vector<Doubles> plain = RunRandomGraph(Optimizations::None(), dtype, seed);
    for (size_t i = 0; i < plain.size(); ++i) {
      // Sums that are made in another order differ by a share of their largest term.
      const double scale =
          std::abs(std::ranges::max(plain[i], {}, [](double x) { return std::abs(x); }));
      ASSERT_TRUE(
          AreClose(optimized[i], plain[i], dtype == DType::kFloat64 ? 1e-9 : 1e-4 * (1 + scale)))
          << "seed " << seed << ", result " << i;
    }
  }
}

TEST(Passes, ASoftmaxAndWhatFeedsItAreOneKernel) {
  Harness h;
  const Expr x = h.Input(Floats({2, 2}, {1, 1, 0, 3}));
  EXPECT_TRUE(AreClose(h.Values(Op("Softmax", {Op("Log", {1 + x})})), {0.5, 0.5, 0.2, 0.8}, 1e-6));
  EXPECT_EQ(h.calls().size(), 1);
}

TEST(Passes, AProductTakesItsBiasResidualAndActivation) {
  Harness h;
  const Expr x = h.Input(Floats({2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(h.Values(Op("Relu", {Op("MatMul", {x, x}) + h.Input(Floats({2}, {-10, 1})) + x})),
            (Doubles{0, 13, 8, 27}));
  EXPECT_EQ(h.calls().size(), 1);
}

TEST(Passes, PackedWeightsFollowEveryKindOfWrite) {
  Harness h;
  const auto filled = [](const Dims& shape, double value) {
    return Floats(shape, Doubles(NumElements(shape), value));
  };
  const Expr weights = h.Variable(filled({2, 100}, 1));
  const Expr scale = h.Variable(filled({100}, 1));
  const Expr x = h.Input(filled({1, 2}, 1));
  const Expr y = Op("MatMul", {x, Read(weights)}) * Read(scale);
  EXPECT_EQ(h.Values(y), Doubles(100, 2));
  const Expr in_place =
      Op("AssignAddVariableOp", {weights, h.builder().Constant(filled({2, 100}, 1))});
  for (double expected : {4, 6, 8}) {
    Must(h.Run({}, {in_place}));
    EXPECT_EQ(h.Values(y), Doubles(100, expected));
  }
  Must(h.Run({}, {Op("AssignVariableOp", {scale, h.builder().Constant(filled({100}, 3))})}));
  h.Feed(x, filled({3, 2}, 1));  // Another plan, which shares what the first has packed.
  EXPECT_EQ(h.Values(y), Doubles(300, 24));
  EXPECT_EQ(h.Values(Op("MatMul", {x, Read(weights)}) * (1 + Read(scale))), Doubles(300, 32));
}

// Returns the calls of one kind of primitive.
template <typename Kind>
std::vector<ir::Call> CallsOf(const Harness& h) {
  std::vector<ir::Call> calls = h.calls();
  std::erase_if(calls,
                [](const ir::Call& call) { return !std::holds_alternative<Kind>(call.primitive); });
  return calls;
}

TEST(Passes, ASumOfProductsIsOneProduct) {
  for (const Dims& axes : {Dims{0, 1}, Dims{0}, Dims{1}}) {
    const auto run = [&](Harness& h) {
      std::mt19937 random(1);
      const Expr x = h.Input(RandomTensor(random, DType::kFloat32, {2, 3, 5, 70}));
      const Expr dy = h.Input(RandomTensor(random, DType::kFloat32, {2, 3, 5, 66}));
      const Expr products = Op("BatchMatMulV2", {x, dy}, {{"adj_x", true}});
      return h.Values(Op("Relu", {Op("Sum", {products, h.Ints(axes)})}));
    };
    Harness plain(Optimizations::None());
    Harness h;
    EXPECT_TRUE(AreClose(run(h), run(plain), 1e-5));
    // Only a sum over the first axes is merged.
    EXPECT_EQ(CallsOf<ir::ReduceColumns>(h).size(), axes[0] == 0 ? 0 : 1);
    EXPECT_EQ(CallsOf<ir::MatMul>(h).size(), 1);
  }
}

TEST(Passes, OnlyWeightsThatARunLeavesAloneAreInt8) {
  const auto precision = [](Precision chosen, DType dtype, bool is_fed, bool is_written) {
    Harness h({}, {.precision = chosen});
    const Tensor ones = MakeTensor(dtype, {384, 384}, Doubles(384 * 384, 1));
    const Expr variable = h.Variable(ones);
    const Expr y = Op("MatMul", {h.Input(ones), is_fed ? h.Input(ones) : Read(variable)});
    std::vector<Expr> targets;
    if (is_written) targets.push_back(Op("AssignVariableOp", {variable, y}));
    EXPECT_TRUE(AreClose(ValuesOf(Must(h.Run({y}, targets))[0]), Doubles(384 * 384, 384), 1e-2));
    return std::get<ir::MatMul>(CallsOf<ir::MatMul>(h).at(0).primitive).precision;
  };
  using enum Precision;
  EXPECT_EQ(precision(kFloat32, DType::kFloat32, false, false), kFloat32);
  EXPECT_EQ(precision(kInt8, DType::kFloat32, false, false), kInt8);
  EXPECT_EQ(precision(kInt8, DType::kFloat32, true, false), kBfloat16);
  EXPECT_EQ(precision(kInt8, DType::kFloat32, false, true), kBfloat16);
  EXPECT_EQ(precision(kFloat32, DType::kBfloat16, false, false), kBfloat16);
  EXPECT_EQ(precision(kFloat32, DType::kFloat16, false, false), kFloat32);
}

TEST(Passes, AChainAndItsReductionAreOneKernel) {
  Harness h;
  const Expr x = h.Input(Floats({2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(h.Values(Op("Sum", {Op("Abs", {-x}) * Op("Square", {x}), h.Ints({1})})),
            (Doubles{9, 91}));
  EXPECT_EQ(h.calls().size(), 1);
}

TEST(Passes, EqualWorkIsDoneOnceAndUnusedWorkNever) {
  Harness h;
  const Expr x = h.Input(Floats({1, 1}, {3}));
  const Expr unused = Op("MatMul", {x, -x});
  EXPECT_EQ(h.Values(h.After({unused}, Op("MatMul", {x, x}) + Op("MatMul", {x, x}))), Doubles{18});
  EXPECT_EQ(h.calls().size(), 1);  // The sum is the one product's activation.
}

TEST(Passes, AdamIsOnePassInPlace) {
  Harness h;
  const Tensor ones = Floats({100}, Doubles(100, 1));
  std::vector<Expr> inputs = {h.Variable(ones), h.Variable(ones), h.Variable(ones)};
  for (double scalar : {0.9, 0.99, 0.1, 0.9, 0.99, 1e-8})
    inputs.push_back(h.builder().Scalar(DType::kFloat32, scalar));
  inputs.push_back(h.Input(ones));
  const Expr step = Op("ResourceApplyAdam", inputs);
  Must(h.Run({}, {step}));
  EXPECT_EQ(
      std::ranges::count_if(
          h.calls(), [](const ir::Call& call) { return call.outputs[0].layout.size() == 100; }),
      1);
  const void* before = h.Fetch(Read(inputs[0])).data();
  Must(h.Run({}, {step}));
  EXPECT_EQ(h.Fetch(Read(inputs[0])).data(), before);
  EXPECT_NEAR(h.Values(Read(inputs[0]))[0], 0.8, 1e-5);
}

}  // namespace
}  // namespace tensorweir::test

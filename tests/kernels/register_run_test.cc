#include <bit>
#include <cmath>

#include "tests/kernels/each_target.h"

namespace tensorweir::test {
namespace {

TENSORWEIR_ON_EACH_TARGET(RegisterRuns);

// A random program, in which Floor and Softmax end register runs. Any NaN stands as the same bits.
std::vector<uint32_t> BitsOfProgram(Optimizations optimizations, unsigned seed) {
  std::mt19937 random(seed);
  Harness h(optimizations);
  const auto choose = [&](const auto& choices) { return choices[random() % choices.size()]; };
  const Dims shape = {seed % 16 == 0 ? 600 : choose(Dims{1, 3, 8}), choose(Dims{127, 128, 200})};
  const auto fresh = [&](const Dims& of) { return RandomTensor(random, DType::kFloat32, of); };
  const Expr variable = h.Variable(fresh(shape));
  std::vector<Expr> values = {h.Input(fresh(shape)), Read(variable)};
  const std::vector<Expr> broadcasts = {h.Input(fresh({})), h.Input(fresh({shape[1]}))};
  for (int i = 0; i < 14; ++i) {
    Expr x = random() % 3 > 0 ? values.back() : choose(values);
    Expr y = random() % 3 > 0 ? choose(values) : choose(broadcasts);
    if (random() % 3 == 0) {
      values.push_back(Op(choose(Strings{"Neg", "Abs", "Sqrt", "Exp", "Tanh", "Sigmoid", "Erf",
                                         "Square", "Floor", "Softmax"}),
                          {x}));
    } else if (random() % 8 == 0) {
      values.push_back(Op("ReluGrad", {choose(values), x}));
    } else {
      if (random() % 2 == 0) std::swap(x, y);
      values.push_back(
          Op(choose(Strings{"AddV2", "Sub", "Mul", "RealDiv", "Maximum", "Minimum"}), {x, y}));
    }
  }
  const Expr write = Op("AssignSubVariableOp", {variable, choose(values)});
  std::vector<Tensor> results = Must(h.Run({values.back(), choose(values)}, {write}));
  results.push_back(h.Fetch(Read(variable)));
  std::vector<uint32_t> bits;
  for (const Tensor& result : results) {
    for (const float x : result.elements<float>())
      bits.push_back(std::bit_cast<uint32_t>(std::isnan(x) ? NAN : x));
  }
  return bits;
}

// So an element's value does not depend on whether it falls in a whole block.
TEST_P(RegisterRuns, GiveTheBitsOfSeparateLoops) {
  for (unsigned seed = 0; seed < 200; ++seed)
    ASSERT_TRUE(BitsOfProgram({}, seed) == BitsOfProgram(Optimizations::None(), seed)) << seed;
}

}  // namespace
}  // namespace tensorweir::test

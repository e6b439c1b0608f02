#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

Expr Draw(Harness& h, const std::string& op, DType dtype, int64_t seed) {
  return Op(op, {h.Ints({5})}, {{"dtype", dtype}, {"seed", seed}, {"seed2", 2 * seed}});
}

// The last element of the first two runs in TensorFlow 2.19, with seed 7 and seed2 14.
TEST(Random, ReproducesTensorFlowsStreams) {
  const std::vector<std::tuple<std::string, DType, Doubles>> cases = {
      {"RandomUniform", DType::kFloat32, {0.58422697, 0.66624069}},
      {"RandomUniform", DType::kFloat64, {0.3312461, 0.66560951}},
      {"RandomUniform", DType::kFloat16, {0.98730469, 0.84375}},
      {"RandomUniform", DType::kBfloat16, {0.8984375, 0.75}},
      {"RandomStandardNormal", DType::kFloat32, {-0.23790789, -0.8656109}},
      {"RandomStandardNormal", DType::kFloat64, {0.68151424, 0.19814714}},
      {"RandomStandardNormal", DType::kFloat16, {-0.23791504, -0.86572266}},
      {"RandomStandardNormal", DType::kBfloat16, {-0.23828125, -0.8671875}},
      {"TruncatedNormal", DType::kFloat32, {-1.3422297, -0.11056709}},
      {"TruncatedNormal", DType::kFloat64, {1.6328259, -0.05761404}},
      {"TruncatedNormal", DType::kFloat16, {-1.3417969, -0.1105957}},
      {"TruncatedNormal", DType::kBfloat16, {-1.34375, -0.11035156}},
  };
  for (const auto& [op, dtype, expected] : cases) {
    Harness h;
    const Expr x = Draw(h, op, dtype, 7);
    const double first = h.Values(x).back();
    h.session().ClearCache();  // The stream belongs to the node, not to a plan.
    EXPECT_TRUE(AreClose({first, h.Values(x).back()}, expected, 1e-6)) << op << DTypeName(dtype);
  }
}

TEST(Random, UnseededNodesDiffer) {
  Harness h;
  const std::vector<Tensor> draws = Must(h.Run({Draw(h, "RandomUniform", DType::kFloat64, 0),
                                                Draw(h, "RandomUniform", DType::kFloat64, 0)}));
  EXPECT_NE(ValuesOf(draws[0]), ValuesOf(draws[1]));
}

}  // namespace
}  // namespace tensorweir::test

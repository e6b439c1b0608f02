#include "kernels/cpu/loops.h"

#include <cmath>
#include <limits>

#include "hwy/targets.h"
#include "kernels/cpu/philox.h"
#include "kernels/ir/denormals.h"
#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Runs each test with dispatch limited to one instruction set.
class VectorLoops : public testing::TestWithParam<int64_t> {
  void SetUp() override {
    if ((hwy::SupportedTargets() & GetParam()) == 0) GTEST_SKIP() << "this processor lacks it";
    hwy::SetSupportedTargetsForTest(GetParam());
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  ir::FlushDenormals flush_;
};

TEST_P(VectorLoops, AgreeWithTheTable) {
  const Doubles edges = {0,    -0.0, 1,     -1,    1e-20, -1e-20, 20,    -20,  80,    -80, 88.7,
                         88.8, -110, 709.7, 709.9, -800,  1e30,   -1e30, kInf, -kInf, kNan};
  Doubles first;
  Doubles second;
  for (double a : edges) {
    first.insert(first.end(), edges.size(), a);
    second.insert(second.end(), edges.begin(), edges.end());
  }
  std::mt19937 random(3);
  for (Doubles* list : {&first, &second}) {
    for (int i = 0; i < 1000; ++i) list->push_back(std::normal_distribution(0.0, 5.0)(random));
  }
  const Dims shape = {std::ssize(first)};  // Odd, so that the last vector is partial.

  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    const Tensor a = MakeTensor(dtype, shape, first);
    const Tensor b = MakeTensor(dtype, shape, second);
    for (size_t row = 0; row < std::size(ir::kFnTable); ++row) {
      const auto fn = static_cast<ir::Fn>(row);
      const cpu::MapLoop scalar = cpu::ScalarMapLoop(fn, dtype, dtype);
      const cpu::MapLoop vector = cpu::FindMapLoop(fn, dtype, dtype);
      if (vector == scalar) continue;
      const Tensor expected = Must(a.Clone());
      const Tensor actual = Must(a.Clone());
      scalar(a.data(), b.data(), a.data(), expected.data(), shape[0]);
      vector(a.data(), b.data(), a.data(), actual.data(), shape[0]);
      const double epsilon = dtype == DType::kFloat32 ? 0x1p-23 : 0x1p-52;
      for (int64_t i = 0; i < shape[0]; ++i) {
        const double want = expected.AsDouble(i);
        ASSERT_THAT(actual.AsDouble(i),
                    testing::NanSensitiveDoubleNear(
                        want, std::isfinite(want) ? 4 * epsilon * std::abs(want) : 0))
            << ir::Info(fn).name << " of " << first[i] << ", " << second[i] << " in "
            << DTypeName(dtype);
      }
    }
  }
}

TEST_P(VectorLoops, ReduceRowsOfEveryLength) {
  std::mt19937 random(4);
  for (const auto reduction : {ir::Reduction::kSum, ir::Reduction::kMax, ir::Reduction::kMin}) {
    for (int64_t length = 1; length < 70; ++length) {
      Tensor rows = RandomTensor(random, DType::kFloat32, {3, length});
      rows.mutable_elements<float>()[length + random() % length] = NAN;
      const Tensor expected = Floats({3}, {0, 0, 0});
      const Tensor actual = Floats({3}, {0, 0, 0});
      cpu::ScalarRowLoop(reduction, DType::kFloat32)(rows.data(), 3, length, expected.data());
      cpu::FindRowLoop(reduction, DType::kFloat32)(rows.data(), 3, length, actual.data());
      ASSERT_TRUE(std::isnan(actual.AsDouble(1)));
      ASSERT_TRUE(AreClose(ValuesOf(actual), ValuesOf(expected), 1e-5)) << "length " << length;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, VectorLoops, testing::Values(HWY_AVX3, HWY_AVX2, HWY_SSE2),
                         [](const auto& info) { return hwy::TargetName(info.param); });

// The known answer published with the algorithm.
TEST(Philox, MatchesTheReferenceVector) {
  EXPECT_THAT(cpu::Philox(0, 0),
              testing::ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
}

}  // namespace
}  // namespace tensorweir::test

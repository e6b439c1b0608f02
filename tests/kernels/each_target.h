// A fixture that runs a kernel's tests once for each SIMD instruction set.
#pragma once

#include "hwy/targets.h"
#include "kernels/ir/denormals.h"
#include "tests/support/harness.h"

namespace tensorweir::test {

// Runs each test with dispatch limited to one instruction set.
class EachTarget : public testing::TestWithParam<int64_t> {
  void SetUp() override {
    if ((hwy::SupportedTargets() & GetParam()) != GetParam())
      GTEST_SKIP() << "this processor lacks it";
    hwy::SetSupportedTargetsForTest(GetParam());
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  ir::FlushDenormals flush_;
};

#define TENSORWEIR_ON_EACH_TARGET(Suite)                                           \
  class Suite : public EachTarget {}; /* NOLINT(bugprone-macro-parentheses) */     \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(HWY_AVX3, HWY_AVX2, HWY_SSE2), \
                           [](const auto& info) { return hwy::TargetName(info.param); })

}  // namespace tensorweir::test

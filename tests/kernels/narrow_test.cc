// The GEMM in bfloat16 and int8, against plain loops in float64. Each test runs with dot products
// and without them, and Highway emulates those that the processor lacks.
#include <cmath>

#include "tests/kernels/each_target.h"
#include "tests/kernels/product.h"

namespace tensorweir::test {
namespace {

using cpu::DotProducts;

// The last two of these have dot products of their own.
class NarrowGemm : public EachTarget {};
INSTANTIATE_TEST_SUITE_P(, NarrowGemm,
                         testing::Values(HWY_SSE2, HWY_AVX2, HWY_AVX3 | HWY_AVX3_DL,
                                         HWY_AVX3 | HWY_AVX3_DL | HWY_AVX3_ZEN4));

constexpr DotProducts kNone = {};
constexpr DotProducts kBoth = {.bfloat16 = true, .int8 = true};

// Returns the L2 norm of the difference, over that of `expected`.
double RelativeError(const Doubles& actual, const Doubles& expected) {
  double errors = 0;
  double squares = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    errors += (actual[i] - expected[i]) * (actual[i] - expected[i]);
    squares += expected[i] * expected[i];
  }
  return std::sqrt(errors / squares);
}

Product Gaussian(int64_t m, int64_t k, int64_t n) {
  Product product{Matrix(Layout::Dense({m, k})), Matrix(Layout::Dense({k, n}))};
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  // The scales of rows and of columns are far apart, so one scale for all would not do.
  product.b.Fill([&](int64_t, int64_t c) { return normal(random) * (c % 2 == 0 ? 1e-3F : 1); });
  product.a.Fill([&](int64_t r, int64_t) { return normal(random) * (r % 2 == 0 ? 1 : 1e3F); });
  return product;
}

// Both types hold these numbers exactly, since each block of the depth has the extremes. So any
// error beyond float32's is one of addressing.
TEST_P(NarrowGemm, IsExactOnNumbersThatItsTypesHold) {
  std::mt19937 random(0);
  const auto pick = [&](const Dims& choices) { return choices[random() % choices.size()]; };
  const auto whole = [&](int low, int high) {
    return static_cast<float>(std::uniform_int_distribution(low, high)(random));
  };
  for (int trial = 0; trial < 40; ++trial) {
    const int64_t m = pick({1, 2, 3, 4, 5, 11, 19, 37, 70});
    const int64_t windows = pick({1, 1, 3});
    const int64_t run = windows == 1 ? pick({32, 33, 46, 131, 515}) : pick({11, 21, 177});
    const int64_t n = pick({32, 33, 56, 64, 65, 135});
    const bool a_by_columns = pick({0, 0, 1}) == 1;
    const bool b_by_columns = pick({0, 1}) == 1;
    Product product{
        Matrix({{m, windows, run},
                a_by_columns ? Dims{1, (run + 1) * m, m} : Dims{windows * (run + 3), run + 2, 1},
                3}),
        Matrix({{windows, run, n},
                b_by_columns ? Dims{run, 1, windows * run + 1} : Dims{run * n + 5, n, 1},
                1},
               2)};
    product.a.Fill([&](int64_t r, int64_t k) {
      return (k % 16 == 0 ? 0 : k % 16 == 1 ? 255 : whole(0, 255)) - static_cast<float>(r % 3 * 64);
    });
    product.b.Fill([&](int64_t k, int64_t c) {
      return (k % 16 == 0 ? -127 : whole(-127, 127)) / static_cast<float>(1 << c % 3);
    });
    if (pick({0, 1}) == 1) {
      for (int64_t i = 0; i < 2 * n; ++i) product.bias.push_back(whole(-3, 3) * (i < n ? 1e4F : 1));
      for (int64_t i = 0; i < m * n; ++i) product.addend.push_back(whole(-9999, 9999));
    }
    const Doubles expected = product.Expected();
    for (const DotProducts dots : {kNone, kBoth}) {
      SCOPED_TRACE(
          absl::StrCat("trial ", trial, dots.int8 ? " with" : " without", " dot products"));
      const bool is_narrowed = dots.int8 || windows == 1;
      EXPECT_LT(RelativeError(product.Run(Precision::kBfloat16, dots), expected), 1e-6);
      EXPECT_TRUE(product.packed_type == DType::kBfloat16 || !is_narrowed);
      // Weights that are said to be integers are not rotated.
      product.exact_type = DType::kInt8;
      EXPECT_LT(RelativeError(product.Run(Precision::kInt8, dots), expected), 1e-6);
      product.exact_type = DType::kFloat32;
      EXPECT_LT(RelativeError(product.Run(Precision::kInt8, dots), expected), 3e-2);
      EXPECT_TRUE(product.packed_type == DType::kInt8 || !is_narrowed);
      EXPECT_LT(
          RelativeError(product.Run(Precision::kBfloat16, dots, /*prepacks=*/false), expected),
          1e-6);
    }
  }
}

TEST_P(NarrowGemm, IsExactOnAnImagesPatchesAndOnTheirTranspose) {
  std::mt19937 random(0);
  const auto whole = [&](int64_t, int64_t) { return static_cast<float>(random() % 15) - 7; };
  constexpr int64_t kSide = 13;
  constexpr int64_t kColumns = 50;
  for (const int64_t channels : {4, 5, 62}) {
    for (const int64_t stride : {1, 2, -1}) {
      SCOPED_TRACE(absl::StrCat(channels, " channels, stride ", stride));
      const int64_t count = (kSide - 3) / std::abs(stride) + 1;
      const int64_t line = kSide * channels;
      const int64_t first = stride < 0 ? (count - 1) * (line + channels) : 0;
      const Layout patches{
          {count, count, 3, 3 * channels}, {stride * line, stride * channels, line, 1}, first};
      const Layout transposed{
          {3, 3 * channels, count, count}, {line, 1, stride * line, stride * channels}, first};
      for (const Layout& a : {patches, transposed}) {
        const int64_t run = a.shape[3];
        // The second of these is stored neither by rows nor by columns.
        for (const Dims& strides : {Dims{run * kColumns, kColumns, 1}, Dims{2 * run, 2, 999 * 2}}) {
          Product product{Matrix(a, 2), Matrix({{a.shape[2], run, kColumns}, strides, 0}, 2)};
          product.a.Fill(whole);
          product.b.Fill(whole);
          const Doubles expected = product.Expected();
          for (const bool prepacks : {false, true})
            EXPECT_EQ(product.Run(Precision::kBfloat16, kBoth, prepacks), expected);
        }
      }
    }
  }
}

TEST_P(NarrowGemm, MultipliesQuantizedIntegersOfAnyRangeExactly) {
  std::mt19937 random(0);
  const auto whole = [&](int64_t low, int64_t high) {
    return static_cast<float>(std::uniform_int_distribution(low, high)(random));
  };
  for (const int64_t m : {1, 7, 40}) {
    Product product{Matrix(Layout::Dense({m, 601})), Matrix(Layout::Dense({601, 70}))};
    product.exact_type = DType::kInt8;
    product.a.Fill([&](int64_t r, int64_t) { return whole(-3 * r, 255 - 6 * r); });
    product.b.Fill([&](int64_t, int64_t c) { return whole(-128 + c, 127 - 2 * c); });
    for (const DotProducts dots : {kNone, kBoth}) {
      for (const Precision precision : {Precision::kInt8, Precision::kBfloat16}) {
        EXPECT_EQ(product.Run(precision, dots), product.Expected());
        const bool takes_bfloat16 = dots.bfloat16 && precision == Precision::kBfloat16;
        EXPECT_EQ(product.packed_type, takes_bfloat16 ? DType::kBfloat16 : DType::kInt8);
      }
    }
  }
}

TEST_P(NarrowGemm, LeavesFloatsAsTheyAreBesideWeightsThatAreStoredNarrow) {
  std::mt19937 random(0);
  std::normal_distribution<float> normal;
  for (const DType stored : {DType::kInt8, DType::kBfloat16}) {
    Product product{Matrix(Layout::Dense({33, 100})), Matrix(Layout::Dense({100, 70}))};
    product.exact_type = stored;
    product.a.Fill([&](int64_t, int64_t) { return normal(random); });
    product.b.Fill([&](int64_t, int64_t) { return std::round(20 * normal(random)); });
    EXPECT_LT(RelativeError(product.Run(Precision::kFloat32, kBoth), product.Expected()), 1e-6);
    EXPECT_EQ(product.packed_type, stored);
  }
}

TEST_P(NarrowGemm, RoundsEachRowAndColumnByItsOwnScale) {
  constexpr int64_t kRows = 34;
  constexpr int64_t kColumns = 70;
  Product product = Gaussian(kRows, 600, kColumns);
  const Doubles expected = product.Expected();
  // Only the results of small rows and small columns count.
  const auto smallest = [](const Doubles& all) {
    Doubles some;
    for (int64_t r = 0; r < kRows; r += 2) {
      for (int64_t c = 0; c < kColumns; c += 2) some.push_back(all[r * kColumns + c]);
    }
    return some;
  };
  const auto error = [&](Precision precision, DotProducts dots, bool prepacks = true) {
    return RelativeError(smallest(product.Run(precision, dots, prepacks)), smallest(expected));
  };
  const auto between = [](double low, double high) {
    return testing::AllOf(testing::Gt(low), testing::Lt(high));
  };
  for (const DotProducts dots : {kNone, kBoth}) {
    EXPECT_LT(error(Precision::kFloat32, dots), 1e-6);
    EXPECT_THAT(error(Precision::kBfloat16, dots), between(1e-3, 3e-3));
    EXPECT_THAT(error(Precision::kInt8, dots), between(4e-3, 1.2e-2));
  }
  EXPECT_LT(error(Precision::kBfloat16, kNone, /*prepacks=*/false), 1e-6);
  EXPECT_THAT(error(Precision::kBfloat16, kBoth, /*prepacks=*/false), between(1e-3, 3e-3));
}

// The depths have groups of each size, and elements that are left over.
TEST_P(NarrowGemm, SpreadsOutliersBeforeItRoundsToInt8) {
  for (const int64_t depth : {240, 391, 1000}) {
    Product product = Gaussian(9, depth, 70);
    // As in a transformer, a few activations are huge, and their weights are small.
    for (int64_t k = 5; k < depth; k += 250) {
      for (int64_t r = 0; r < 9; ++r) product.a.at(r, k) = r % 2 == 0 ? 60 : 6e4F;
      for (int64_t c = 0; c < 70; ++c) product.b.at(k, c) /= 60;
    }
    for (int64_t c = 1; c < 70; c += 2) product.b.at(c + 10, c) = 30;
    const double rotated = RelativeError(product.Run(Precision::kInt8, kBoth), product.Expected());
    product.exact_type = DType::kInt8;
    const double plain = RelativeError(product.Run(Precision::kInt8, kBoth), product.Expected());
    EXPECT_LT(rotated, plain / 2) << depth;
  }
}

TEST_P(NarrowGemm, GivesARowTheSameResultInAnyBatch) {
  Product alone = Gaussian(1, 530, 96);
  Product batch = Gaussian(40, 530, 96);
  for (const DotProducts dots : {kNone, kBoth}) {
    for (const Precision precision : {Precision::kBfloat16, Precision::kInt8})
      EXPECT_LT(RelativeError(batch.Run(precision, dots), alone.Run(precision, dots)), 2e-6);
  }
}

TEST_P(NarrowGemm, SumsInTheSameOrderForFewRowsAsForMany) {
  const auto first_row = [](int64_t rows, Precision precision) {
    Product product = Gaussian(rows, 900, 90);
    product.bias.assign(2 * 90, 0.5F);
    product.addend.assign(rows * 90, 100);
    Doubles all = product.Run(precision, kBoth);
    all.resize(90);
    return all;
  };
  for (const Precision precision : {Precision::kFloat32, Precision::kBfloat16}) {
    for (const int64_t rows : {2, 17, 200})
      EXPECT_EQ(first_row(rows, precision), first_row(1, precision)) << rows;
  }
}

TEST_P(NarrowGemm, KeepsZerosAndWhatIsNotFiniteToTheirRowsAndColumns) {
  constexpr int64_t kColumns = 40;
  Product product = Gaussian(6, 45, kColumns);
  product.a.at(1, 3) = NAN;
  product.a.at(2, 44) = NAN;
  product.a.at(3, 20) = -INFINITY;
  product.b.at(7, 5) = NAN;
  product.b.at(44, 39) = INFINITY;
  for (int64_t k = 0; k < 45; ++k) product.a.at(4, k) = product.b.at(k, 9) = 0;
  const Doubles expected = product.Expected();
  for (const DotProducts dots : {kNone, kBoth}) {
    for (const Precision precision : {Precision::kBfloat16, Precision::kInt8}) {
      const Doubles actual = product.Run(precision, dots);
      for (size_t i = 0; i < actual.size(); ++i) {
        ASSERT_EQ(std::isfinite(actual[i]), std::isfinite(expected[i])) << i;
        ASSERT_TRUE(expected[i] != 0 || actual[i] == 0) << i;
      }
    }
  }
}

}  // namespace
}  // namespace tensorweir::test

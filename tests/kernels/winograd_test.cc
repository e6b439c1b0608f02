// Convolutions that are large enough for Winograd's transforms, on data that those would spoil.
#include <cmath>

#include "kernels/cpu/matmul/winograd_ranges.h"
#include "tests/kernels/each_target.h"

namespace tensorweir::test {
namespace {

TENSORWEIR_ON_EACH_TARGET(Winograd);

const Dims kImage = {2, 12, 12, 20};
const Dims kFilter = {3, 3, 20, 72};
const Dims kResult = {2, 12, 12, 72};

struct Operands {
  Operands() {
    std::normal_distribution<float> normal;
    for (Doubles* values : {&image, &filter, &gradient})
      std::ranges::generate(*values, [&] { return normal(random); });
  }

  std::mt19937 random{3};
  Doubles image = Doubles(NumElements(kImage));
  Doubles filter = Doubles(NumElements(kFilter));
  Doubles gradient = Doubles(NumElements(kResult));
};

// The result, that with a filter which gets packed, and the two gradients.
std::vector<Tensor> Convolve(const Operands& operands, DType dtype) {
  Harness h;
  const Expr image = h.Input(MakeTensor(dtype, kImage, operands.image));
  const Tensor weights = MakeTensor(dtype, kFilter, operands.filter);
  const Expr filter = h.Input(weights);
  const Expr gradient = h.Input(MakeTensor(dtype, kResult, operands.gradient));
  const NamedAttrs attrs = {{"strides", Dims{1, 1, 1, 1}}, {"padding", std::string("SAME")}};
  return Must(h.Run({Op("Conv2D", {image, filter}, attrs),
                     Op("Conv2D", {image, Read(h.Variable(weights))}, attrs),
                     Op("Conv2DBackpropInput", {h.Ints(kImage), filter, gradient}, attrs),
                     Op("Conv2DBackpropFilter", {image, h.Ints(kFilter), gradient}, attrs)}));
}

// A plain sum errs in proportion to the magnitudes of its own terms, whatever lies near them.
void ExpectAsGoodAsPlainSums(Operands operands) {
  const std::vector<Tensor> actual = Convolve(operands, DType::kFloat32);
  const std::vector<Tensor> exact = Convolve(operands, DType::kFloat64);
  for (Doubles* values : {&operands.image, &operands.filter, &operands.gradient})
    for (double& value : *values) value = std::abs(value);
  const std::vector<Tensor> magnitudes = Convolve(operands, DType::kFloat64);
  for (size_t i = 0; i < actual.size(); ++i) {
    for (int64_t j = 0; j < actual[i].size(); ++j) {
      const double got = actual[i].AsDouble(j);
      const double wanted = exact[i].AsDouble(j);
      ASSERT_TRUE(std::isnan(wanted)   ? std::isnan(got)
                  : std::isinf(wanted) ? got == wanted
                                       : std::abs(got - wanted) <= 3e-6 * magnitudes[i].AsDouble(j))
          << "element " << j << " of result " << i << " is " << got << ", not " << wanted;
    }
  }
}

TEST_P(Winograd, AnOddElementSpoilsNothingNearIt) {
  for (const double odd : {double{INFINITY}, double{NAN}, -1e9, 1e5}) {
    for (Doubles Operands::* operand : {&Operands::image, &Operands::filter, &Operands::gradient}) {
      SCOPED_TRACE(odd);
      Operands operands;
      // An infinite tap would meet the padding of a gradient, which float64 does without.
      if (operand == &Operands::filter) {
        operands.filter[std::isfinite(odd) ? 5 : operands.filter.size() / 2] = odd;
      } else {
        (operands.*operand).back() = (operands.*operand)[1511] = odd;
      }
      ExpectAsGoodAsPlainSums(operands);
    }
  }
}

TEST_P(Winograd, MarkedPixelsMayBeFewOrMost) {
  for (const unsigned percent : {10, 95}) {
    Operands operands;
    for (int64_t pixel = 0; pixel < NumElements(kImage) / kImage[3]; ++pixel) {
      if (operands.random() % 100 >= percent) continue;
      std::fill_n(operands.image.begin() + pixel * kImage[3], kImage[3], -1e9);
      std::fill_n(operands.gradient.begin() + pixel * kResult[3], kResult[3], 0);
    }
    ExpectAsGoodAsPlainSums(operands);
  }
}

TEST_P(Winograd, AFilterThatCopiesIsExact) {
  Operands operands;
  std::ranges::fill(operands.filter, 0);
  for (int64_t c = 0; c < kImage[3]; ++c) operands.filter[(4 * kImage[3] + c) * kResult[3] + c] = 1;
  ExpectAsGoodAsPlainSums(operands);
}

TEST_P(Winograd, NothingOverflowsOnTheWay) {
  Operands operands;
  std::ranges::fill(operands.image, 0x1p127);
  for (Doubles* values : {&operands.filter, &operands.gradient})
    for (double& value : *values) value *= 0x1p-20;
  ExpectAsGoodAsPlainSums(operands);
}

TEST_P(Winograd, OrdinaryDataTakesTheFastWay) {
  std::mt19937 random(5);
  std::normal_distribution<float> normal;
  std::vector<float> values(9 * 100'003);
  const int64_t tap = std::ssize(values) / 9;
  for (const float scale : {1e-12F, 1.0F, 1e9F}) {
    std::ranges::generate(values, [&] { return scale * normal(random); });
    EXPECT_TRUE(Must(cpu::HaveEvenTaps({values.data(), 1, 0, tap}, 3 * tap, tap, {})));
    for (float& value : values) value = std::max(value * normal(random), 0.0F);
    EXPECT_TRUE(Must(cpu::HaveNarrowRange({values.data(), 9, tap, tap}, {})));
  }
}

}  // namespace
}  // namespace tensorweir::test

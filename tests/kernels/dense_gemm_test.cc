// The products of float64 and of integers, against plain loops.
#include "tests/kernels/each_target.h"

namespace tensorweir::test {
namespace {

TENSORWEIR_ON_EACH_TARGET(DenseGemm);

// Integers take all their bits, so that products and sums wrap. Floats are small and whole, so
// that sums are exact.
template <typename T>
void ExpectPlainLoopsResults(int trials) {
  using Sum = std::conditional_t<std::is_floating_point_v<T>, T, uint64_t>;
  std::mt19937_64 random(sizeof(T));
  const auto pick = [&](const Dims& choices) { return choices[random() % choices.size()]; };
  const auto numbers = [&](int64_t count) {
    std::vector<T> values(count);
    for (T& value : values)
      value =
          std::is_floating_point_v<T> ? static_cast<T>(random() % 9) - 4 : static_cast<T>(random());
    return values;
  };
  for (int trial = 0; trial < trials; ++trial) {
    const bool is_long = pick({0, 0, 1}) == 1;
    Dims sizes = {pick({1, 2, 3, 7, 20}), pick({1, 2, 5, 33}), is_long ? 1100 : pick({1, 17, 200})};
    std::ranges::shuffle(sizes, random);
    const int64_t m = sizes[0];
    const int64_t k = sizes[1];
    const int64_t n = sizes[2];
    const bool flip_a = pick({0, 1}) == 1;
    const bool flip_b = pick({0, 1}) == 1;
    const std::vector<T> a = numbers(m * k);
    const std::vector<T> b = numbers(k * n);
    const Tensor result = Must(Evaluate("MatMul",
                                        {Tensor::Of<T>(flip_a ? Dims{k, m} : Dims{m, k}, a),
                                         Tensor::Of<T>(flip_b ? Dims{n, k} : Dims{k, n}, b)},
                                        {{"transpose_a", flip_a}, {"transpose_b", flip_b}}))[0];
    std::vector<T> expected;
    for (int64_t i = 0; i < m * n; ++i) {
      Sum sum = 0;
      for (int64_t j = 0; j < k; ++j) {
        sum += static_cast<Sum>(a[flip_a ? j * m + i / n : i / n * k + j]) *
               static_cast<Sum>(b[flip_b ? i % n * k + j : j * n + i % n]);
      }
      expected.push_back(static_cast<T>(sum));
    }
    ASSERT_TRUE(std::ranges::equal(result.elements<T>(), expected))
        << DTypeName(result.dtype()) << " " << m << " x " << k << " x " << n << ", trial " << trial;
  }
}

TEST_P(DenseGemm, MultipliesFloat64) { ExpectPlainLoopsResults<double>(120); }

TEST_P(DenseGemm, MultipliesIntegersThatWrap) {
  ExpectPlainLoopsResults<int32_t>(60);
  ExpectPlainLoopsResults<uint64_t>(60);
  ExpectPlainLoopsResults<int8_t>(10);
  ExpectPlainLoopsResults<uint16_t>(10);
}

}  // namespace
}  // namespace tensorweir::test

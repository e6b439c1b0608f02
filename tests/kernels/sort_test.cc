// Each way of sorting, against the standard library's stable sort.
#include <cmath>
#include <numeric>

#include "kernels/cpu/indexing/kernels.h"
#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

template <typename T>
void ExpectStableOrder(DType dtype, std::vector<T> specials) {
  using Limits = std::numeric_limits<T>;
  specials.insert(specials.end(), {Limits::lowest(), Limits::max(), 0, 1});
  std::mt19937_64 random(1);
  for (const int64_t length : {1, 2, 127, 128, 700}) {
    for (const int64_t count : {int64_t{1}, CeilDiv(length, 40), CeilDiv(length, 2), length}) {
      for (const bool descending : {false, true}) {
        std::vector<T> rows(2 * length);
        for (T& value : rows) {
          value = random() % 3 == 0
                      ? specials[random() % specials.size()]
                      : static_cast<T>(static_cast<int64_t>(random()) >> random() % 64);
        }
        Dims actual(2 * count);
        const ir::Sort sort{descending};
        const ir::Call call{sort,
                            {{dtype, Layout::Dense({2, length})}},
                            {{DType::kInt64, Layout::Dense({2, count})}}};
        void* const args[] = {rows.data(), actual.data()};
        ASSERT_TRUE(Must(cpu::MakeKernel(sort, call, 1))->Run(args, {}).ok());
        Dims expected;
        for (const T* row : {rows.data(), rows.data() + length}) {
          std::vector<int64_t> order(length);
          std::iota(order.begin(), order.end(), 0);
          std::ranges::stable_sort(order, [&](int64_t i, int64_t j) {
            if (std::isnan(row[j])) return !std::isnan(row[i]);
            return descending ? row[j] < row[i] : row[i] < row[j];
          });
          expected.insert(expected.end(), order.begin(), order.begin() + count);
        }
        ASSERT_EQ(actual, expected) << count << " of " << length;
      }
    }
  }
}

TEST(Sort, KeepsTiesInOrderAndPutsNaNLast) {
  ExpectStableOrder<float>(DType::kFloat32, {NAN, -NAN, INFINITY, -INFINITY, -0.0F, -0.5F});
  ExpectStableOrder<double>(DType::kFloat64, {NAN, -NAN, INFINITY, -INFINITY, -0.0, -0.5});
  ExpectStableOrder<int64_t>(DType::kInt64, {-1});
  ExpectStableOrder<uint64_t>(DType::kUint64, {uint64_t{1} << 63});
}

}  // namespace
}  // namespace tensorweir::test

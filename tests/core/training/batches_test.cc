#include "core/training/batches.h"

#include <numeric>

#include "gmock/gmock.h"

namespace tensorweir::test {
namespace {

using Rows = std::vector<int64_t>;

Rows Epoch(Batches& batches, int64_t epoch) {
  Rows rows;
  for (int64_t i = 0; i < batches.per_epoch(); ++i)
    std::ranges::copy(batches.At(epoch * batches.per_epoch() + i), std::back_inserter(rows));
  return rows;
}

TEST(Batches, EachEpochIsAnotherPermutationThatNeedsNoEarlierOne) {
  for (const int64_t size : {50, 65'536, 65'537, 200'000}) {
    Batches batches(size, {.size = 32, .seed = 5});
    const Rows first = Epoch(batches, 0);
    Rows second = Epoch(batches, 1);
    EXPECT_NE(first, second);
    Batches resumed(size, {.size = 32, .seed = 5});
    EXPECT_EQ(Epoch(resumed, 1), second);
    Batches reseeded(size, {.size = 32, .seed = 6});
    EXPECT_NE(Epoch(reseeded, 0), first);
    std::ranges::sort(second);
    Batches in_order(size, {.size = 32, .shuffle = false});
    EXPECT_EQ(Epoch(in_order, 3), second);
    EXPECT_EQ(second.back(), size - 1);
  }
}

TEST(GroupedBatches, EachEpochHasEachRowOnceWithLittlePadding) {
  constexpr int64_t kRows = 5003;
  constexpr int64_t kHeldOut = 1000;
  Rows lengths(kRows);
  for (int64_t row = 0; row < kRows; ++row) lengths[row] = 1 + row * 7919 % 100;
  Rows order(kRows);
  HoldOut(kHeldOut, /*seed=*/1, order);
  const Rows kept(order.begin() + kHeldOut, order.end());
  for (const bool drops : {false, true}) {
    GroupedBatches batches(kept, lengths, {.size = 8, .drop_remainder = drops, .seed = 5});
    ASSERT_EQ(batches.per_epoch(), drops ? 500 : 501);
    Rows seen;
    Rows longest;
    int64_t padding = 0;
    for (int64_t i = 0; i < batches.per_epoch(); ++i) {
      const std::span<const int64_t> batch = batches.At(2 * batches.per_epoch() + i);
      std::ranges::copy(batch, std::back_inserter(seen));
      longest.push_back(lengths[batch[0]]);
      for (const int64_t row : batch) padding += std::abs(longest.back() - lengths[row]);
    }
    EXPECT_LT(padding, 2 * std::ssize(seen));
    EXPECT_FALSE(std::is_sorted(longest.begin(), longest.begin() + 10, std::greater()));
    std::ranges::sort(seen);
    EXPECT_EQ(seen.size(), drops ? 4000 : 4003);
    EXPECT_TRUE(std::ranges::includes(kept, seen));
  }
}

// In a data set that is sorted by class, each batch must still be a fair sample.
TEST(Batches, MixesALargeDataSetAsChanceWould) {
  constexpr int64_t kRows = 1'000'000;
  constexpr int kClasses = 10;
  constexpr int kBatches = 2000;
  Batches batches(kRows, {.size = 100});
  double chi_square = 0;
  for (int i = 0; i < kBatches; ++i) {
    std::array<int, kClasses> counts{};
    for (const int64_t row : batches.At(i)) ++counts[row * kClasses / kRows];
    for (const int count : counts) chi_square += (count - 10) * (count - 10) / 10.0;
  }
  EXPECT_NEAR(chi_square / kBatches, kClasses - 1, 0.4);
}

TEST(Batches, ABatchOfAVastDataSetNeedsOnlyItsOwnRows) {
  constexpr int64_t kRows = int64_t{1} << 50;
  Batches batches(kRows, {.size = 3, .drop_remainder = true});
  const std::span<const int64_t> batch = batches.At(INT64_MAX);
  EXPECT_THAT(Rows(batch.begin(), batch.end()),
              testing::AllOf(testing::SizeIs(3), testing::Each(testing::Lt(kRows))));
}

}  // namespace
}  // namespace tensorweir::test

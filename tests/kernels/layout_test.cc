#include "kernels/ir/layout.h"

#include <numeric>

#include "kernels/cpu/elementwise/strided.h"
#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

std::vector<int64_t> Addresses(const Layout& layout) {
  std::vector<int64_t> addresses;
  for (int64_t i = 0; i < layout.size(); ++i) {
    const Dims index = Unflatten(i, layout.shape);
    addresses.push_back(
        std::inner_product(index.begin(), index.end(), layout.strides.begin(), layout.offset));
  }
  return addresses;
}

// A view of a buffer of at most 256 elements.
Layout RandomView(std::mt19937& random) {
  Dims shape(1 + random() % 4);
  for (int64_t& size : shape) size = 1 + random() % 4;
  Layout layout = Layout::Dense(shape);
  const int axis = random() % layout.rank();
  if (random() % 3 == 0) layout = layout.Slice(axis, shape[axis] - 1, shape[axis], -1);
  if (random() % 3 == 0) layout = layout.Slice(axis, 0, 1).Broadcast(shape);
  Dims order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (random() % 2 == 0) std::ranges::shuffle(order, random);
  return layout.Permute(order);
}

TEST(Layout, ReshapeKeepsEveryElementInPlace) {
  std::mt19937 random(1);
  int strided_successes = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Layout layout = RandomView(random);
    Dims shape;
    for (int64_t left = layout.size(); left > 1;) {
      if (const int64_t size = 1 + random() % 6; left % size == 0) left /= shape.emplace_back(size);
    }
    const std::optional<Layout> reshaped = layout.Reshape(shape);
    ASSERT_TRUE(reshaped || !layout.IsDense());
    if (!reshaped) continue;
    ASSERT_EQ(Addresses(*reshaped), Addresses(layout));
    strided_successes += layout.IsDense() ? 0 : 1;
  }
  EXPECT_GT(strided_successes, 100);
}

TEST(StridedCopy, MovesAnyRangeOfAnyView) {
  std::mt19937 random(2);
  std::vector<int64_t> buffer(256);
  std::iota(buffer.begin(), buffer.end(), 0);
  for (int trial = 0; trial < 2000; ++trial) {
    const Layout layout = RandomView(random);
    const int64_t begin = random() % layout.size();
    std::vector<int64_t> tile(1 + random() % (layout.size() - begin));
    cpu::StridedCopy(DType::kInt64, layout, Layout::Dense(layout.shape))
        .Run(buffer.data(), tile.data(), begin, begin + std::ssize(tile), begin);
    const std::vector<int64_t> expected = Addresses(layout);
    ASSERT_THAT(tile, testing::ElementsAreArray(expected.data() + begin, tile.size()));
  }
}

}  // namespace
}  // namespace tensorweir::test

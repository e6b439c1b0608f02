#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

using testing::ElementsAre;

class Arrays : public testing::Test {
 protected:
  Harness h;
  const Expr x = h.Input(Floats({2, 3}, {1, 2, 3, 4, 5, 6}));
};

TEST_F(Arrays, ViewsCompose) {
  const Expr flipped = Op("Transpose", {x, h.Ints({1, 0})});
  EXPECT_THAT(h.Values(Op("Reshape", {flipped, h.Ints({-1})})), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(h.Values(Op("Tile", {flipped, h.Ints({1, 2})})),
              ElementsAre(1, 4, 1, 4, 2, 5, 2, 5, 3, 6, 3, 6));
  const Expr wider = Op("ExpandDims", {x, h.Ints({-2})});
  EXPECT_THAT(h.Values(ShapeOf(wider)), ElementsAre(2, 1, 3));
  EXPECT_THAT(h.Fetch(Op("Squeeze", {wider})).shape(), ElementsAre(2, 3));
  EXPECT_THAT(h.Values(Op("BroadcastTo", {wider, h.Ints({2, 2, 3})})),
              ElementsAre(1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6));
}

TEST_F(Arrays, StringsMoveToo) {
  const Expr words = h.Input(Tensor::Of<std::string>({2, 1}, {"a", std::string(40, 'b')}));
  const Tensor moved =
      h.Fetch(Op("Transpose", {Op("Tile", {words, h.Ints({1, 2})}), h.Ints({1, 0})}));
  EXPECT_THAT(moved.elements<std::string>(),
              ElementsAre("a", std::string(40, 'b'), "a", std::string(40, 'b')));
}

TEST_F(Arrays, BadShapesAreRefused) {
  const auto with = [&](const std::string& op, const Dims& values) {
    return h.Run({Op(op, {x, h.Input(Tensor::Vector(DType::kInt64, values))})});
  };
  EXPECT_THAT(with("Reshape", {4}), IsInvalid("fill [4]"));
  EXPECT_THAT(with("Reshape", {-1, -1}), IsInvalid("only one"));
  EXPECT_THAT(with("Reshape", {-1, 0}), IsInvalid("fill"));
  EXPECT_THAT(with("Reshape", {-2, -3}), IsInvalid("negative"));
  EXPECT_THAT(with("Transpose", {0, 0}), IsInvalid("permutation"));
  EXPECT_THAT(with("Transpose", {0}), IsInvalid("rank 1"));
  EXPECT_THAT(with("ExpandDims", {3}), IsInvalid("axis 3"));
  EXPECT_THAT(with("BroadcastTo", {3}), IsInvalid("must broadcast to"));
  EXPECT_THAT(with("Tile", {-1, 1}), IsInvalid("negative"));
  EXPECT_THAT(with("Tile", {INT64_MAX, 1}), IsInvalid("too large"));
  EXPECT_THAT(with("Tile", {1 << 25, 1 << 25}),
              Fails(absl::StatusCode::kResourceExhausted, "larger than"));
}

}  // namespace
}  // namespace tensorweir::test

#include <cmath>

#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

using testing::ElementsAre;

TEST(Softmax, SurvivesLargeLogits) {
  Harness h;
  const Expr logits = h.Input(Floats({2, 2}, {1000, 1000, 0, std::log(3)}));
  EXPECT_TRUE(AreClose(h.Values(Op("Softmax", {logits})), {0.5, 0.5, 0.25, 0.75}, 1e-6));
  EXPECT_TRUE(AreClose(h.Values(Op("LogSoftmax", {logits})),
                       {std::log(0.5), std::log(0.5), std::log(0.25), std::log(0.75)}, 1e-6));
}

TEST(CrossEntropy, SparseAndDenseAgreeWithTheFormula) {
  Harness h;
  const Expr logits = h.Input(Floats({2, 2}, {0, -INFINITY, 0, std::log(3)}));
  const Expr labels = h.Input(Tensor::Vector(DType::kInt64, {{0, 1}}));
  const Expr sparse = Op("SparseSoftmaxCrossEntropyWithLogits", {logits, labels});
  EXPECT_TRUE(AreClose(h.Values(sparse), {0, -std::log(0.75)}, 1e-6));
  EXPECT_TRUE(AreClose(h.Values(sparse.output(1)), {0, 0, 0.25, -0.25}, 1e-6));
  const Expr dense = Op("SoftmaxCrossEntropyWithLogits",
                        {h.Input(Floats({1, 2}, {0, std::log(3)})), h.Input(Floats({2}, {0, 1}))});
  EXPECT_TRUE(AreClose(h.Values(dense), {-std::log(0.75)}, 1e-6));

  h.Feed(labels, Tensor::Vector(DType::kInt64, {{0, 2}}));
  EXPECT_THAT(h.Run({sparse}), IsInvalid("the label at position 1 is 2, outside [0, 2)"));
}

TEST(BiasAdd, FindsTheChannelsInBothFormats) {
  Harness h;
  const Expr x = h.Input(Floats({1, 2, 2}, {1, 2, 3, 4}));
  const Expr bias = h.Input(Floats({2}, {10, 20}));
  EXPECT_THAT(h.Values(Op("BiasAdd", {x, bias})), ElementsAre(11, 22, 13, 24));
  EXPECT_THAT(h.Values(Op("BiasAdd", {x, bias}, {{"data_format", "NCHW"}})),
              ElementsAre(11, 12, 23, 24));
  EXPECT_THAT(h.Run({Op("BiasAdd", {x, h.Input(Floats({1}, {1}))})}),
              IsInvalid("match the 2 channels"));
}

}  // namespace
}  // namespace tensorweir::test

#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

// Returns element (row, column) of the matrix at `batch`, which broadcasts.
double At(const Tensor& x, bool flip, const Dims& batch, int64_t row, int64_t column) {
  const Dims& shape = x.shape();
  int64_t flat = 0;
  for (size_t axis = 0; axis + 2 < shape.size(); ++axis)
    flat = flat * shape[axis] + batch[batch.size() - shape.size() + axis] % shape[axis];
  return x.AsDouble((flat * shape.end()[-2] + (flip ? column : row)) * shape.back() +
                    (flip ? row : column));
}

TEST(MatMul, MatchesNaiveLoops) {
  struct Case {
    Dims batch_a;
    Dims batch_b;
    int64_t m, k, n;
  };
  const std::vector<Case> cases = {
      {{}, {}, 2, 3, 4},       {{}, {}, 1, 200, 30},  {{}, {}, 30, 200, 1},  {{}, {}, 40, 1, 40},
      {{}, {}, 3, 0, 2},       {{}, {}, 0, 3, 2},     {{}, {}, 65, 300, 90}, {{3}, {3}, 9, 17, 5},
      {{2, 1}, {3}, 9, 17, 5}, {{}, {2, 3}, 9, 17, 5}};
  std::mt19937 random(8);
  for (const DType dtype : {DType::kFloat32, DType::kFloat64, DType::kInt32, DType::kFloat16}) {
    for (const auto& [batch_a, batch_b, m, k, n] : cases) {
      for (int flips = 0; flips < (m * k * n > 100000 ? 2 : 4); ++flips) {
        const bool flip_a = (flips & 1) != 0;
        const bool flip_b = (flips & 2) != 0;
        const auto operand = [&](Dims shape, bool flip, int64_t rows, int64_t columns) {
          shape.insert(shape.end(), {flip ? columns : rows, flip ? rows : columns});
          return RandomTensor(random, dtype, shape);
        };
        const Tensor a = operand(batch_a, flip_a, m, k);
        const Tensor b = operand(batch_b, flip_b, k, n);
        Harness h;
        const Tensor product = h.Fetch(
            Op("BatchMatMulV2", {h.Input(a), h.Input(b)}, {{"adj_x", flip_a}, {"adj_y", flip_b}}));
        ASSERT_EQ(product.size(), BroadcastShapes(batch_a, batch_b)->size() * m * n);
        for (int64_t i = 0; i < product.size(); i += 1 + product.size() / 500) {
          const Dims index = Unflatten(i, product.shape());
          double expected = 0;
          for (int64_t j = 0; j < k; ++j)
            expected +=
                At(a, flip_a, index, index.end()[-2], j) * At(b, flip_b, index, j, index.back());
          ASSERT_TRUE(
              AreClose({product.AsDouble(i)}, {expected}, dtype == DType::kFloat16 ? 1e-3 : 1e-4))
              << absl::StrCat(a.type(), b.type(), flips);
        }
      }
    }
  }
}

TEST(MatMul, RefusesShapesThatDoNotFit) {
  Harness h;
  const Expr matrix = h.Input(Floats({1, 2}, {1, 2}));
  EXPECT_THAT(h.Run({Op("MatMul", {matrix, matrix})}),
              IsInvalid("cannot multiply [1, 2] by [1, 2]"));
  EXPECT_THAT(h.Run({Op("MatMul", {matrix, h.Input(Floats({2}, {1, 2}))})}),
              IsInvalid("'b' has shape [2], but must have rank 2"));
}

}  // namespace
}  // namespace tensorweir::test

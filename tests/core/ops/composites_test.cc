#include <cmath>
#include <numeric>

#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

TEST(Composites, InitializersHaveTheirSpread) {
  // The fans are 300 and 100.
  for (const auto& [initializer, deviation] :
       std::map<std::string, double>{{"uniform", 0.1 / std::sqrt(12)},
                                     {"normal", 0.05},
                                     {"truncated_normal", 0.044},
                                     {"glorot_uniform", std::sqrt(2.0 / 400)},
                                     {"glorot_normal", std::sqrt(2.0 / 400)},
                                     {"he_uniform", std::sqrt(2.0 / 300)},
                                     {"he_normal", std::sqrt(2.0 / 300)}}) {
    Script s(
        "w = DeclareVariable() seed={i: 1} shape={shape {dim {size: 300} dim {size: 100}}} "
        "initializer={s: '" +
        initializer + "'}");
    Must(s.Run({}, {}, {"w/Assign"}));
    const Doubles w = s.Values("w");
    EXPECT_NEAR(std::accumulate(w.begin(), w.end(), 0.0) / 30000, 0, deviation / 40) << initializer;
    EXPECT_NEAR(std::sqrt(std::inner_product(w.begin(), w.end(), w.begin(), 0.0) / 30000),
                deviation, deviation / 50)
        << initializer;
  }
}

TEST(Composites, DropoutKeepsTheMeanAndChecksItsRate) {
  Script s(R"(
      x = Placeholder() dtype={type: DT_FLOAT}
      rate = Placeholder() dtype={type: DT_DOUBLE}
      y = Dropout(x, rate) seed={i: 3})");
  const Tensor ones = Floats({10000}, Doubles(10000, 1));
  const Doubles y = s.Values("y", {{"x", ones}, {"rate", Real(0.75)}});
  EXPECT_NEAR(std::ranges::count(y, 4), 2500, 150);
  EXPECT_EQ(std::ranges::count(y, 4) + std::ranges::count(y, 0), 10000);
  EXPECT_EQ(s.Values("y", {{"x", ones}, {"rate", Real(0)}}), ValuesOf(ones));
  EXPECT_THAT(s.Run({"y"}, {{"x", ones}, {"rate", Real(1)}}), IsInvalid("dropout rate"));
}

TEST(Composites, FollowTheirFormulas) {
  Script s(R"(
      a = Placeholder() dtype={type: DT_FLOAT}
      b = Placeholder() dtype={type: DT_FLOAT}
      ids = Placeholder() dtype={type: DT_INT32}
      rows = EmbeddingLookup(a, b, ids)
      unit = L2Normalize(a)
      loss = SigmoidCrossEntropyWithLogits(a, b)
      eye = Eye(2, 3))");
  const Script::Feeds feeds = {{"a", Floats({2}, {3, -4})},
                               {"b", Floats({2}, {1, 0.25})},
                               {"ids", Int32s({4}, {3, 0, 2, 1})}};
  EXPECT_EQ(s.Values("rows", feeds), (Doubles{0.25, 3, -4, 1}));
  EXPECT_TRUE(AreClose(s.Values("unit", feeds), {0.6, -0.8}, 1e-6));
  const auto log_sigmoid = [](double x) { return -std::log(1 + std::exp(-x)); };
  EXPECT_TRUE(AreClose(s.Values("loss", feeds),
                       {-log_sigmoid(3), -0.25 * log_sigmoid(-4) - 0.75 * log_sigmoid(4)}, 1e-6));
  EXPECT_EQ(s.Values("eye"), (Doubles{1, 0, 0, 0, 1, 0}));
}

}  // namespace
}  // namespace tensorweir::test

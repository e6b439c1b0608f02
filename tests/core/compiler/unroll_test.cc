#include <numeric>

#include "core/training/training.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

// Squares of the rows of x, each added to the one before, for as many rows as `limit` says.
std::string RunningSquares(const std::string& limit) {
  return absl::StrCat(R"(
    def more(i: INT32, n: INT32, rows: VARIANT, sums: VARIANT, sum: DOUBLE) -> (go: BOOL)
      go = Less(i, n)
    end
    def turn(i: INT32, n: INT32, rows: VARIANT, sums: VARIANT, sum: DOUBLE) -> (j: INT32, m: INT32, same: VARIANT, longer: VARIANT, next: DOUBLE)
      j = AddV2(i, 1)
      m = Identity(n)
      same = Identity(rows)
      row = TensorListGetItem(rows, i, -1) element_dtype={type: DT_DOUBLE}
      square = Square(row)
      next = AddV2(sum, square)
      longer = TensorListSetItem(sums, i, next)
    end
    x = Placeholder() dtype={type: DT_DOUBLE}
    fed = Placeholder() dtype={type: DT_INT32}
    size = Size(x)
    rows = TensorListFromTensor(x, -1)
    unset = TensorListReserve(-1, size) element_dtype={type: DT_DOUBLE}
    loop = While(0, )",
                      limit,
                      R"(, rows, unset, 0.0) cond={func {name: "more"}} body={func {name: "turn"}}
    y = TensorListStack(loop:3, -1) element_dtype={type: DT_DOUBLE})");
}

TEST(Unrolling, GivesWhatTheLoopDoesOnBothSidesOfEachLimit) {
  for (const int size : {1, 5, 128, 129, 256, 257}) {
    Doubles x(size);
    std::iota(x.begin(), x.end(), 1);
    for (const std::string limit : {"size", "fed", "1"}) {
      Doubles expected(size);
      for (int i = 0; i < (limit == "1" ? 1 : size); ++i)
        expected[i] = (i > 0 ? expected[i - 1] : 0) + x[i] * x[i];
      Script s(RunningSquares(limit));
      for (int run = 0; run < 2; ++run) {
        EXPECT_EQ(
            s.Values("y", {{"x", MakeTensor(DType::kFloat64, {size}, x)}, {"fed", Int(size)}}),
            expected)
            << size << " " << limit;
      }
    }
  }
}

TEST(Unrolling, KeepsTheErrorsOfLists) {
  Script s(RunningSquares("3"));
  EXPECT_THAT(s.Run({"y"}, {{"x", MakeTensor(DType::kFloat64, {2}, {1, 2})}}),
              IsInvalid("index 2 is outside a list of 2"));
}

// Only a plan that has no step of unknown length counts as quick.
TEST(Unrolling, LeavesNoLoopAndNoList) {
  for (const std::string limit : {"size", "fed"}) {
    Script s(RunningSquares(limit));
    const RunRequest request{
        .feeds = {{"x", MakeTensor(DType::kFloat64, {2}, {1, 2})}, {"fed", Int(2)}},
        .fetches = {"y"}};
    Must(s.session().Run(request));
    EXPECT_EQ(TryRun(s.session(), request, 1e9).has_value(), limit == "size");
  }
}

TEST(Unrolling, TakesInTheLoopOfTheGradientToo) {
  for (const std::string limit : {"size", "fed"}) {
    Script s(RunningSquares(limit));
    const auto edge = [&](const char* name) { return Must(s.session().graph().FindTensor(name)); };
    const std::string gradient =
        Must(AddGradients(s.session(), {.ys = {edge("y")}, .xs = {edge("x")}}))[0].first.name();
    const RunRequest request{
        .feeds = {{"x", MakeTensor(DType::kFloat64, {3}, {1, 2, 5})}, {"fed", Int(3)}},
        .fetches = {gradient}};
    EXPECT_EQ(ValuesOf(Must(s.session().Run(request))[0]), (Doubles{6, 8, 10}));
    EXPECT_EQ(TryRun(s.session(), request, 1e9).has_value(), limit == "size");
  }
}

}  // namespace
}  // namespace tensorweir::test

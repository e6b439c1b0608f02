#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

// As TensorFlow's optimizers spell it.
constexpr char kUpdate[] = R"(
    ids = Placeholder() dtype={type: DT_INT32}
    rows = Placeholder() dtype={type: DT_DOUBLE}
    start = Placeholder() dtype={type: DT_DOUBLE}
    v = VariableV2() dtype={type: DT_DOUBLE} shape={shape {dim {size: 3}}}
    a = VariableV2() dtype={type: DT_DOUBLE} shape={shape {dim {size: 3}}}
    init_v = Assign(v, start)
    init_a = Assign(a, start)
    distinct = Unique(ids)
    count = Size(distinct)
    sums = UnsortedSegmentSum(rows, distinct:1, count)
    apply = SparseApplyAdagrad(v, a, 1.0, sums, distinct))";

Script::Feeds FeedsOf(const Doubles& ids, const Doubles& rows) {
  return {{"ids", Int32s({std::ssize(ids)}, ids)},
          {"rows", MakeTensor(DType::kFloat64, {std::ssize(rows)}, rows)},
          {"start", MakeTensor(DType::kFloat64, {3}, {9, 9, 9})}};
}

TEST(SparseUpdate, TakesOneStepForARepeatedRow) {
  const Script::Feeds feeds = FeedsOf({2, 0, 2, 2}, {1, -4, 1, 2});
  for (const bool shows_sums : {false, true}) {
    Script s(kUpdate);
    Must(s.Run({}, feeds, {"init_v", "init_a"}));
    RunTrace trace;
    const std::vector<Tensor> results = Must(
        s.Run(shows_sums ? Strings{"apply", "sums"} : Strings{"apply"}, feeds, {}, {}, &trace));
    EXPECT_TRUE(AreClose(ValuesOf(results[0]), {9.8, 9, 8.2}, 1e-12));
    if (shows_sums) EXPECT_EQ(ValuesOf(results[1]), (Doubles{4, -4}));
    EXPECT_EQ(std::ranges::count(trace.steps, "Host", &RunTrace::Step::kind) > 0, shows_sums);
  }
}

TEST(SparseUpdate, StillRefusesBadRows) {
  Script s(kUpdate);
  Must(s.Run({}, FeedsOf({}, {}), {"init_v", "init_a"}));
  EXPECT_THAT(s.Run({"apply"}, FeedsOf({0, 0}, {1, 2, 3})), IsInvalid("be the start of"));
  EXPECT_THAT(s.Run({"apply"}, FeedsOf({0, 3}, {1, 2})), IsInvalid("index"));
  EXPECT_EQ(ValuesOf(Must(s.Run({"apply"}, FeedsOf({}, {})))[0]), (Doubles{9, 9, 9}));
}

}  // namespace
}  // namespace tensorweir::test

#include "core/training/data_parallel.h"

#include "core/training/training.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

// `each` is a loss for each row, and `count` is their number.
constexpr char kModel[] = R"(
    def total(values: DOUBLE) -> (sum: DOUBLE)
      sum = Sum(values, 0)
    end
    def again(i: INT32, so_far: DOUBLE, values: DOUBLE) -> (more: BOOL)
      more = Less(i, 3)
    end
    def add(i: INT32, so_far: DOUBLE, values: DOUBLE) -> (next: INT32, more: DOUBLE, same: DOUBLE)
      next = AddV2(i, 1)
      part = Sum(values, 0)
      more = AddV2(so_far, part)
      same = Identity(values)
    end
    x = Placeholder() dtype={type: DT_DOUBLE}
    w = VarHandleOp() dtype={type: DT_DOUBLE} shape={shape {}}
    init = AssignVariableOp(w, 1.0)
    value = ReadVariableOp(w)
    cells = Mul(x, value)
    each = Sum(cells, 1)
    swap = Pack(1, 0)
    flat = Pack(-1)
    columns = Transpose(cells, swap)
    size = Size(each)
    count = Cast(size) DstT={type: DT_DOUBLE}
    mean = Mean(each, 0)
    sum = Sum(each, 0)
    penalty = Square(value)
    loop = While(0, 0.0, each) cond={func {name: "again"}} body={func {name: "add"}}
)";

// Checks a step that minimizes the node `loss`, and reports `metrics`.
absl::StatusOr<bool> Check(const std::string& lines, int ranks = 2, const Strings& metrics = {}) {
  Script s(kModel + lines);
  Must(s.Run({}, {}, {"init"}));
  const TrainingNodes nodes =
      Must(Minimize(s.session(), Must(s.session().graph().FindTensor("loss")),
                    {{.kind = Sgd{}, .is_data_parallel = true}}));
  const Tensor x = MakeTensor(DType::kFloat64, {6, 3}, Doubles(18, 1));
  const StepSpec step{{.feeds = {{"x", x}},
                       .fetches = {metrics.begin(), metrics.end()},
                       .targets = {nodes.step->name}},
                      {x}};
  return CanSplitRows(s.session(), step, /*batch_size=*/6, ranks);
}

auto IsRefused(const std::string& words) {
  return testing::AllOf(
      testing::Property(&absl::Status::code, absl::StatusCode::kFailedPrecondition),
      testing::Property(&absl::Status::message, testing::HasSubstr(words)));
}

TEST(DataParallel, TakesEverySpellingOfAMean) {
  for (const char* lines : {
           "loss = AddV2(mean, penalty)",
           "loss = RealDiv(sum, count)",
           "a = total(each)\nloss = DivNoNan(a, count)",
           "a = RealDiv(each, count)\nloss = Sum(a, 0)",
           "a = Mean(cells, 0)\nloss = Sum(a, 0)",
           "a = OnesLike(each)\nb = Sum(a, 0)\nloss = RealDiv(sum, b)",
           "a = Square(mean)\nb = Sub(each, a)\nloss = Mean(b, 0)",
           "loss = CollectiveAllReduce(sum)",
           "loss = RealDiv(loop:1, count)",
           "a = Less(value, 9.0)\nloss = SelectV2(a, mean, 0.0)",
           "a = Less(value, 9.0)\nb = SelectV2(a, 0.0, sum)\nloss = RealDiv(b, count)",
           R"(a = TensorListFromTensor(columns, -1)
              b = TensorListStack(a, -1) element_dtype={type: DT_DOUBLE}
              c = Reshape(b, flat)
              loss = Mean(c, 0))",
       }) {
    EXPECT_EQ(Check(lines, 2, {"mean", "each"}), absl::StatusOr<bool>(true)) << lines;
  }
}

// Exporters to ONNX spell `expand` and indexing so, and a negative index counts from the end.
TEST(DataParallel, FollowsShapeArithmetic) {
  const std::string prelude = R"(
      wanted = Pack(size, -1)
      open = Equal(wanted, -1)
      sizes = SelectV2(open, 3, wanted)
      tokens = BroadcastTo(value, sizes)
      places = Range(0, size, 1)
      is_negative = Less(places, 0)
      from_end = AddV2(places, size)
      wrapped = SelectV2(is_negative, from_end, places)
      ones = OnesLike(places)
      both = Pack(wrapped, ones) axis={i: 1}
      more = AddV2(cells, tokens)
      picked = GatherNd(more, both)
  )";
  EXPECT_EQ(Check(prelude + "loss = Mean(picked, 0)"), absl::StatusOr<bool>(true));
  EXPECT_THAT(Check(prelude + "loss = Sum(picked, 0)").status(), IsRefused("take the Mean"));
  EXPECT_THAT(Check(prelude + R"(a = Mul(ones, size)
                                 b = Cast(a) DstT={type: DT_DOUBLE}
                                 c = Mul(picked, b)
                                 loss = Mean(c, 0))")
                  .status(),
              IsRefused("take the Mean"));
}

TEST(DataParallel, RefusesEverySpellingOfASum) {
  for (const char* lines : {
           "loss = Identity(sum)",
           "loss = total(each)",
           "loss = Identity(loop:1)",
           "loss = RealDiv(sum, 6.0)",
           "loss = L2Loss(cells)",
           "a = Less(value, 9.0)\nloss = SelectV2(a, sum, 0.0)",
           "loss = Mul(mean, count)",
           "loss = AddV2(mean, sum)",
           "loss = AddV2(sum, penalty)",
           "a = Sum(cells, 0)\nloss = Mean(a, 0)",
           "a = Sum(x, 1)\nb = Unique(a)\nc = Mul(b, value)\nloss = Sum(c, 0)",
       }) {
    EXPECT_THAT(Check(lines).status(), IsRefused("take the Mean")) << lines;
    EXPECT_EQ(Check(lines, /*ranks=*/1), absl::StatusOr<bool>(true)) << lines;
  }
  EXPECT_THAT(Check("loss = Identity(mean)", 2, {"sum"}).status(), IsRefused("'sum'"));
}

TEST(DataParallel, LeavesToOneRankWhatCannotBeFollowed) {
  for (const char* lines : {
           "a = Less(each, 9.0)\nb = Where(a)\nc = GatherNd(each, b)\nloss = Mean(c, 0)",
           "a = Less(mean, 9.0)\nloss = SelectV2(a, mean, 0.0)",
           "a = Less(value, 9.0)\nloss = SelectV2(a, mean, sum)",
           R"(a = Sum(cells, 0)
              b = TensorListFromTensor(a, -1)
              c = TensorListStack(b, -1) element_dtype={type: DT_DOUBLE}
              loss = Mean(c, 0))",
       }) {
    EXPECT_EQ(Check(lines), absl::StatusOr<bool>(false)) << lines;
  }
}

TEST(DataParallel, RefusesOtherFunctionsOfTheWholeBatch) {
  for (const char* lines : {"loss = Sqrt(mean)", "loss = Max(each, 0)",
                            "a = Abs(each)\nb = Sum(a, 0)\nloss = RealDiv(sum, b)"}) {
    EXPECT_THAT(Check(lines).status(), IsRefused("CollectiveAllReduce")) << lines;
  }
}

}  // namespace
}  // namespace tensorweir::test

#include <numeric>
#include <thread>

#include "core/batching/batcher.h"
#include "core/graph/op_registry.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/host_tensor.h"
#include "tests/core/batching/rowwise.h"
#include "tests/support/samples.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

// A helper that declares many ops must not hand its rule to a random or stateful one.
TEST(BatchingRules, AreOnlyOnPureOpsAndLookups) {
  std::vector<std::string> impure;
  for (const auto& [name, op] : OpRegistry::Global().ops()) {
    const bool is_random = op->FindAttr("seed") >= 0 || name.starts_with("Stateless");
    if (op->batching.is_rowwise != nullptr && (op->effect != Effect::kNone || is_random))
      impure.push_back(op->name);
  }
  EXPECT_THAT(impure,
              testing::ElementsAre("LookupTableFindV2", "ResourceGather", "ResourceGatherNd"));
}

// Each op's sample, with each choice of its inputs as the batch.
TEST(Batchability, HoldsOnlyWhereABatchEqualsItsItems) {
  constexpr int64_t kItems = 7;
  std::mt19937 random(1);
  std::set<std::string> proved;
  for (const Sample& sample : Samples()) {
    for (unsigned batched = 1; batched < 1U << std::min<size_t>(sample.inputs.size(), 3);
         ++batched) {
      SCOPED_TRACE(absl::StrCat(sample.op, " with the inputs ", batched));
      Harness h;
      std::vector<Expr> inputs;
      RunRequest request;
      for (const Sample::Input& input : sample.inputs) {
        const Tensor value = input.Make(random);
        if ((batched >> inputs.size() & 1) == 0 || value.shape().empty() || value.size() == 0) {
          inputs.push_back(h.builder().Constant(value));
          continue;
        }
        std::vector<Tensor> rows;
        for (int64_t i = 0; i < kItems; ++i)
          rows.push_back(Row(input.Make(random), i % value.shape()[0]));
        inputs.push_back(h.builder().Op("Placeholder", {}, {{"dtype", value.dtype()}}));
        request.feeds.push_back(
            {inputs.back().edge.node->name,
             Must(JoinElements({value.dtype(), WithSize(value.shape(), 0, kItems)}, rows))});
      }
      const Expr result = h.builder().Op(sample.op, inputs, sample.attrs);
      if (request.feeds.empty() || !h.builder().status().ok()) continue;
      h.Run({result}).IgnoreError();  // It commits the nodes.
      request.fetches = {result.edge.node->name};
      const absl::StatusOr<Batchability> proof = Prove(h.session(), request);
      if (!proof.ok()) continue;
      proved.insert(sample.op);
      ExpectRowwise(h.session(), request, *proof);
    }
  }
  EXPECT_THAT(proved, testing::IsSupersetOf({"Conv2D", "MatMul", "MaxPool", "Softmax", "Tanh"}));
}

constexpr char kPrelude[] = R"(
  x = Placeholder() dtype={type: DT_DOUBLE}
  first = Pack(0)
  second = Pack(1)
  sizes = Shape(x)
  n = StridedSlice(sizes, first, second, second) shrink_axis_mask={i: 1}
  six = Pack(6)
  row = Fill(six, 0.5)
  other = Fill(six, 0.25)
  square = Pack(row, other, row, row, other, row)
  places = Range(0, n, 1)
  column = ExpandDims(places, 1)
)";

TEST(Batchability, FollowsShapeArithmeticAndCalls) {
  std::mt19937 random(2);
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a long script takes several literals.
  for (const char* lines : {
           "m = Mean(x, 1) keep_dims={b: true}\n y = Sub(x, m)",
           "s = Pack(n, 2, 3)\n y = Reshape(x, s)",
           "twice = Mul(n, 2)\n s = Pack(twice, 3)\n r = Reshape(x, s)\n y = Softmax(r)",
           "s = Pack(-1, 3)\n r = Reshape(x, s)\n t = Softmax(r)\n y = Reshape(t, sizes)",
           "s = Pack(n, 1)\n ones = Fill(s, 1.0)\n y = ConcatV2(ones, x, 1)",
           "e = ExpandDims(row, 0)\n s = Pack(n, 1)\n t = Tile(e, s)\n y = Pack(t, x) axis={i: 1}",
           "b = Pack(0, 1)\n e = Pack(0, 3)\n s = Pack(1, 1)\n"
           "y = StridedSlice(x, b, e, s) begin_mask={i: 1} end_mask={i: 1}",
           "y = Cumsum(x, -1)",
           "y = Einsum(x, x) equation={s: 'bi,bj->bij'}",
           "def f(a: DOUBLE, w: DOUBLE) -> (b: DOUBLE)\n b = MatMul(a, w)\n end\n y = f(x, square)",
           "y = Neg(square)",
           "a = AddV2(n, n)\n b = FloorDiv(a, 2)\n s = Pack(b, 6)\n y = BroadcastTo(row, s)",
           "s = Pack(n, -1)\n open = Equal(s, -1)\n t = SelectV2(open, 6, s)\n y = Reshape(x, t)",
           "e = Pack(n)\n y = StridedSlice(x, first, e, second)",
           "z = Mul(column, 0)\n c = Cast(z) DstT={type: DT_DOUBLE}\n y = Add(x, c)",
           "y = GatherV2(x, places, 0)",
           "z = OnesLike(places)\n i = Pack(places, z) axis={i: 1}\n y = GatherNd(x, i)",
           "s = Pack(-1)\n f = Reshape(x, s)\n a = Mul(column, 6)\n o = Pack(5, 0)\n"
           "i = AddV2(a, o)\n y = GatherV2(f, i, 0)",
       }) {
    // NOLINTEND(bugprone-suspicious-missing-comma)
    SCOPED_TRACE(lines);
    Script script(absl::StrCat(kPrelude, lines));
    const RunRequest request{{{"x", RandomTensor(random, DType::kFloat64, {9, 6})}}, {"y"}};
    ExpectRowwise(script.session(), request, Must(Prove(script.session(), request)));
  }
}

TEST(Batchability, RefusesWhatOnlyLooksRowwise) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a long script takes several literals.
  for (const char* lines : {
           "m = Mean(x, 0)\n y = Sub(x, m)",
           "count = Cast(n) DstT={type: DT_DOUBLE}\n y = RealDiv(x, count)",
           "i = Cast(x) DstT={type: DT_INT32}\n y = Mul(i, n)",
           "y = Cumsum(x, 0)",
           "y = ReverseV2(x, first)",
           "v = Sum(x, 1)\n y = Softmax(v)",
           "y = ConcatV2(x, x, 0)",
           "twice = Pack(2, 1)\n y = Tile(x, twice)",
           "two = Pack(2)\n y = StridedSlice(x, first, two, second)",
           "e = Pack(n)\n y = StridedSlice(square, first, e, second)",
           "c = Cast(column) DstT={type: DT_DOUBLE}\n y = Add(x, c)",
           "z = ZerosLike(places)\n y = GatherV2(x, z, 0)",
           "i = ReverseV2(places, first)\n y = GatherV2(x, i, 0)",
           "y = GatherV2(x, column, 1) batch_dims={i: 1}",
           "i = Pack(places, places) axis={i: 1}\n y = GatherNd(x, i)",
           "z = ZerosLike(places)\n i = Pack(z, places) axis={i: 1}\n y = GatherNd(x, i)",
           "i = AddV2(column, 1)\n y = GatherNd(x, i) bad_indices_policy={s: 'IGNORE'}",
           "s = Pack(-1)\n f = Reshape(x, s)\n y = GatherV2(f, places, 0)",
           "ok = Greater(n, 1)\n a = Assert(ok, ok)\n y = Neg(x, ^a)",
           "back = Pack(-1)\n y = StridedSlice(x, first, first, back) begin_mask={i: 1} "
           "end_mask={i: 1}",
           "b = Pack(0, 0)\n y = Slice(square, b, sizes)",
           "i = ArgMax(x, 1)\n z = ZerosLike(i)\n y = GatherV2(x, z, 0)",
           "r = Range(0, n, 1)\n y = GatherV2(square, r, 0)",
           "y = Einsum(x, x) equation={s: 'ai,bi->ai'}",
           "g = MatMul(x, x) transpose_b={b: true}\n y = MatMul(g, x)",
           "e = ExpandDims(x, 1)\n y = Squeeze(e)",
           "noise = RandomUniform(six) dtype={type: DT_DOUBLE}\n y = Add(x, noise)",
           "top = Max(x, 1)\n ok = Less(top, 9.0)\n all = All(ok, 0)\n a = Assert(all, all)\n y = "
           "Neg(x, ^a)",
           "v = VarHandleOp() dtype={type: DT_DOUBLE} shape={shape {}}\n"
           "set = AssignVariableOp(v, 1.0)\n y = Neg(x, ^set)",
           "y = Print(x, x)",
           "y = Identity(n)",
       }) {
    // NOLINTEND(bugprone-suspicious-missing-comma)
    SCOPED_TRACE(lines);
    Script script(absl::StrCat(kPrelude, lines));
    const RunRequest request{{{"x", MakeTensor(DType::kFloat64, {3, 6}, Doubles(18, 1))}}, {"y"}};
    Must(script.session().Run(request));
    EXPECT_FALSE(Prove(script.session(), request).ok());
  }
}

// Requests for rows of a table, which gather while the test holds the table's lock.
class Batches : public testing::Test {
 protected:
  std::vector<RunResult> RunTogether(const std::string& fetch, const std::vector<Doubles>& indices,
                                     const StopToken& last_stop = {}) {
    Must(script_.Run({}, {}, {"init"}));
    const auto table =
        script_.session().state().FindVariable(*Must(script_.session().graph().FindNode("table")));
    EXPECT_TRUE(table->lock().TryLock(/*exclusive=*/true));
    std::vector<RunResult> results(indices.size());
    std::vector<std::jthread> threads;
    for (size_t i = 0; i < indices.size(); ++i) {
      threads.emplace_back([&, i] {
        results[i] =
            batcher_.Run({{{"i", Int32s({std::ssize(indices[i])}, indices[i])}}, {fetch}},
                         i + 1 == indices.size() ? last_stop : StopToken(),
                         [&](int64_t requests) { joined_ += requests > 1 ? requests : 0; });
      });
      while (!table->lock().HasWaiters()) std::this_thread::yield();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    table->lock().Unlock();
    threads.clear();
    return results;
  }

  Script script_{R"(
    table = VarHandleOp() dtype={type: DT_DOUBLE} shape={shape {dim {size: 4}}}
    values = Pack(10.0, 11.0, 12.0, 13.0)
    init = AssignVariableOp(table, values)
    i = Placeholder() dtype={type: DT_INT32}
    rows = ResourceGather(table, i) dtype={type: DT_DOUBLE}
    mean = Mean(rows, 0)
    centered = Sub(rows, mean)
    size = Size(i)
    is_three = Equal(size, 3)
    factor = SelectV2(is_three, 2.0, 1.0)
    doubled_in_threes = Mul(rows, factor)
  )"};
  Batcher batcher_{script_.session()};
  std::atomic<int64_t> joined_ = 0;
};

TEST_F(Batches, EachRequestGetsItsOwnRows) {
  const std::vector<Doubles> indices = {{0}, {1, 2}, {3}, {2, 2, 0}, {1}};
  const std::vector<RunResult> results = RunTogether("rows", indices);
  for (size_t i = 0; i < indices.size(); ++i) {
    Doubles expected = indices[i];
    for (double& value : expected) value += 10;
    EXPECT_EQ(ValuesOf(Must(results[i])[0]), expected);
  }
  EXPECT_GT(joined_, 1);
}

TEST_F(Batches, ABadRequestFailsAlone) {
  const std::vector<RunResult> results = RunTogether("rows", {{0}, {1}, {4}, {3}});
  EXPECT_EQ(ValuesOf(Must(results[1])[0]), Doubles{11});
  EXPECT_EQ(results[2].status().code(), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(ValuesOf(Must(results[3])[0]), Doubles{13});
}

TEST_F(Batches, AnExpiredRequestIsLeftOut) {
  const std::vector<RunResult> results =
      RunTogether("rows", {{0}, {1}, {2}, {4}}, {.deadline = StopToken::Clock::now()});
  EXPECT_EQ(ValuesOf(Must(results[2])[0]), Doubles{12});
  EXPECT_EQ(results[3].status().code(), absl::StatusCode::kDeadlineExceeded);
}

TEST_F(Batches, RequestsWhoseRowsInteractAreNotJoined) {
  const std::vector<RunResult> results = RunTogether("centered", {{0}, {1, 3}, {2}});
  EXPECT_EQ(ValuesOf(Must(results[1])[0]), (Doubles{-1, 1}));
  EXPECT_EQ(ValuesOf(Must(results[2])[0]), Doubles{0});
  EXPECT_EQ(joined_, 0);
}

TEST_F(Batches, TheProofMustHoldForTheSizeOfTheBatch) {
  const std::vector<RunResult> results = RunTogether("doubled_in_threes", {{0}, {1}, {2}, {3}});
  for (int i = 0; i < 4; ++i) EXPECT_EQ(ValuesOf(Must(results[i])[0]), Doubles{10.0 + i});
}

TEST_F(Batches, TheProofMustHoldForTheSizeOfEachRequest) {
  const std::vector<RunResult> results = RunTogether("doubled_in_threes", {{0}, {1, 2, 3}, {2}});
  EXPECT_EQ(ValuesOf(Must(results[1])[0]), (Doubles{22, 24, 26}));
  EXPECT_EQ(ValuesOf(Must(results[2])[0]), Doubles{12});
}

}  // namespace
}  // namespace tensorweir::test

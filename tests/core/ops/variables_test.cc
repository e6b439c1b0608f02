#include "core/graph/op_registry.h"
#include "tests/support/script.h"

namespace tensorweir::test {

namespace {

TEST(SparseSteps, MatchDenseOnesOnTheirRowsAndLeaveTheRest) {
  std::mt19937 random(3);
  for (const auto& [name, op] : OpRegistry::Global().ops()) {
    if (!name.starts_with("ResourceSparseApply")) continue;
    SCOPED_TRACE(name);
    Harness h;
    std::vector<Expr> sparse;
    std::vector<Expr> dense;
    std::vector<Doubles> starts;
    for (const ArgDef& arg : op->inputs) {
      if (arg.type == DType::kResource) {
        const Tensor start = RandomTensor(random, DType::kFloat64, {3}, arg.name == "ms" ? 4 : 0.5,
                                          arg.name == "ms" ? 5 : 1);
        starts.push_back(ValuesOf(start));
        sparse.push_back(h.Variable(start));
        dense.push_back(h.Variable(start));
      } else if (arg.name == "indices") {
        sparse.push_back(h.Ints({2, 0, 2}));
      } else if (arg.name == "grad") {
        sparse.push_back(h.Input(MakeTensor(DType::kFloat64, {3}, {1, -2, 0.5})));
        dense.push_back(h.Input(MakeTensor(DType::kFloat64, {3}, {-2, 9, 1.5})));
      } else {
        dense.push_back(sparse.emplace_back(
            h.builder().Scalar(arg.type == DType::kInt64 ? arg.type : DType::kFloat64,
                               arg.name == "lr_power" ? -0.5 : 0.25)));
      }
    }
    Must(h.Run({}, {Op(name, sparse), Op("ResourceApply" + std::string(name.substr(19)), dense)}));
    for (size_t i = 0; i < starts.size(); ++i) {
      Doubles expected = h.Values(Read(dense[i]));
      EXPECT_NE(expected, starts[i]);
      expected[1] = starts[i][1];
      EXPECT_TRUE(AreClose(h.Values(Read(sparse[i])), expected, 1e-12));
    }
  }
}

TEST(Scatter, WithABadIndexLeavesTheVariableWhole) {
  Harness h;
  const Expr v = h.Variable(Floats({3}, {1, 2, 3}));
  const Expr indices = h.Input(Int32s({3}, {0, 2, 0}));
  const Expr add = Op("ResourceScatterAdd", {v, indices, h.Input(Floats({}, {10}))});
  const Tensor before = h.Fetch(Read(v));
  Must(h.Run({}, {add}));
  h.Feed(indices, Int32s({3}, {0, 1, 3}));
  EXPECT_THAT(h.Run({}, {add}), IsInvalid("is 3, outside [0, 3)"));
  EXPECT_EQ(h.Values(Read(v)), (Doubles{21, 2, 13}));
  EXPECT_EQ(ValuesOf(before), (Doubles{1, 2, 3}));
}

TEST(References, AreReadByEachConsumerInItsTurn) {
  Script s(R"(
      v = VariableV2() dtype={type: DT_INT32} shape={shape {}}
      alias = Identity(v)
      init = Assign(v, 1)
      copy = Snapshot(v)
      bump = AssignAdd(v, 10, ^copy)
      both = Pack(copy, alias, ^bump)
      count = CountUpTo(v) limit={i: 12})");
  EXPECT_THAT(s.Run({"alias"}),
              Fails(absl::StatusCode::kFailedPrecondition, "'v' is uninitialized"));
  EXPECT_EQ(s.Values("init"), Doubles{1});
  EXPECT_EQ(s.Values("both"), (Doubles{1, 11}));
  EXPECT_EQ(s.Values("count"), Doubles{11});
  EXPECT_THAT(s.Run({"count"}), Fails(absl::StatusCode::kOutOfRange, "limit of 12"));
}

}  // namespace

}  // namespace tensorweir::test

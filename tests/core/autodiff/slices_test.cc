// The gradient of many slices of one tensor, which is one scatter.
#include <algorithm>

#include "core/autodiff/gradients.h"
#include "core/autodiff/window_gradients.h"
#include "core/graph/subgraph.h"
#include "tests/support/differences.h"

namespace tensorweir::test {
namespace {

using Exprs = std::vector<Expr>;
constexpr int64_t kMany = kMinScatteredWindows + 1;

Expr Strided(const Expr& x, const Dims& begin, const Dims& end, const Dims& strides,
             const std::map<std::string, int64_t>& masks = {}) {
  GraphBuilder& b = *x.builder;
  NamedAttrs attrs;
  for (const auto& [name, bits] : masks) attrs.emplace_back(name + "_mask", bits);
  return Op("StridedSlice", {x, b.Ints(begin), b.Ints(end), b.Ints(strides)}, attrs);
}

// Returns x[t].
Expr At(const Expr& x, int64_t t) { return Strided(x, {t}, {t + 1}, {1}, {{"shrink_axis", 1}}); }

Expr Fed(Harness& h, const Tensor& value, const PartialShape& declared) {
  const Expr x = h.builder().Op("Placeholder", {}, {{"dtype", value.dtype()}, {"shape", declared}});
  h.Feed(x, value);
  return x;
}

Expr GradientOf(const Exprs& ys, const Expr& x) {
  std::vector<Edge> edges;
  for (const Expr& y : ys) edges.push_back(y.edge);
  return Must(BuildGradients(*x.builder, edges, {{x.edge}}))[0];
}

// Counts the nodes of one op that `x` depends on.
int64_t Count(const Expr& x, std::string_view op) {
  const NodeSet nodes = Upstream({&x.edge.node, 1}, /*control_edges=*/false);
  return std::ranges::count_if(nodes, [&](const Node* node) { return node->op_name == op; });
}

// Checks two derivatives of the slices that `take` makes for each t, however much is known of the
// tensor's shape.
void CheckSlices(const Dims& shape, absl::FunctionRef<Exprs(Harness&, const Expr&, int64_t)> take) {
  for (const PartialShape& declared :
       {PartialShape(shape), PartialShape::OfRank(std::ssize(shape)), PartialShape()}) {
    SCOPED_TRACE(declared.ToString());
    std::mt19937 random(3);
    Harness h({}, /*threads=*/1);
    const Tensor value = RandomTensor(random, DType::kFloat64, shape);
    const Expr x = Fed(h, value, declared);
    Exprs ys;
    for (int64_t t = 0; t < kMany; ++t) std::ranges::copy(take(h, x, t), std::back_inserter(ys));
    EXPECT_GT(Count(GradientOf(ys, x), "UnsortedSegmentSum"), 0);
    CheckTwoDerivatives(h, random, ys, {x}, {value});
  }
}

TEST(ManySlices, MayRepeatOrMissRows) {
  CheckSlices({20, 2}, [](Harness&, const Expr& x, int64_t t) {
    return Exprs{At(x, t % 7), At(x, -1 - t % 3)};
  });
}

TEST(ManySlices, MayOverlapStrideBackwardsOrBeEmpty) {
  CheckSlices({26}, [](Harness&, const Expr& x, int64_t t) {
    return Exprs{Strided(x, {t}, {t + 3}, {1}), Strided(x, {-1 - t}, {-6 - t}, {-2}),
                 Strided(x, {t}, {0}, {11}, {{"end", 1}}), Strided(x, {t}, {t}, {1})};
  });
}

TEST(ManySlices, MayCutAnInnerAxis) {
  // These are x[:, t, :] and x[1, None, t].
  CheckSlices({2, 9, 2}, [](Harness&, const Expr& x, int64_t t) {
    return Exprs{
        Strided(x, {0, t % 9, 0}, {0, 0, 0}, {1, 1, 1},
                {{"begin", 5}, {"end", 5}, {"shrink_axis", 2}}),
        Strided(x, {1, 0, t % 4}, {0, 0, 0}, {1, 1, 1}, {{"new_axis", 2}, {"shrink_axis", 5}})};
  });
}

TEST(ManySlices, MayCutDifferentAxes) {
  // These are x[t], x[..., t] and x[t:t + 1, ::-1].
  CheckSlices({9, 9}, [](Harness&, const Expr& x, int64_t t) {
    return Exprs{At(x, t % 5),
                 Strided(x, {0, t % 4}, {0, 0}, {1, 1}, {{"ellipsis", 1}, {"shrink_axis", 2}}),
                 Strided(x, {t % 9, 0}, {t % 9 + 1, 0}, {1, -1}, {{"begin", 2}, {"end", 2}})};
  });
}

TEST(ManySlices, MayBeOfTheOpSlice) {
  for (const int64_t columns : {-1, 1, 2}) {
    CheckSlices({18, 2}, [&](Harness& h, const Expr& x, int64_t t) {
      return Exprs{Op("Slice", {x, h.Ints({t, 0}), h.Ints({2, columns})}), At(x, t / 2)};
    });
  }
}

TEST(ManySlices, MayHaveFedBounds) {
  CheckSlices({5, 2}, [](Harness& h, const Expr& x, int64_t t) {
    const Expr begin = h.Input(Int32s({2}, {static_cast<double>(t % 4), 0}));
    return Exprs{t % 2 == 0 ? Op("Slice", {x, begin, h.Ints({2, -1})})
                            : Op("StridedSlice", {x, begin, h.Ints({5, 2}), h.Ints({2, 1})})};
  });
}

TEST(ManySlices, MayBeOfAnEmptyTensor) {
  CheckSlices({kMany, 0}, [](Harness&, const Expr& x, int64_t t) { return Exprs{At(x, t)}; });
}

TEST(ManySlices, AddToDenseAndSparseGradients) {
  CheckSlices({kMany, 2}, [](Harness& h, const Expr& x, int64_t t) {
    Exprs ys = {At(x, t)};
    if (t == 3) ys.push_back(Op("Tanh", {x}));
    if (t == 5) ys.push_back(Op("Gather", {x, h.Ints({4, 0, 4})}));
    return ys;
  });
}

TEST(ManySlices, MayEachReadAVariable) {
  for (const Optimizations& optimizations : {Optimizations(), Optimizations::None()}) {
    Harness h(optimizations);
    const Expr v = h.Variable(Floats({kMany + 1}, Doubles(kMany + 1, 1)));
    Exprs ys;
    Doubles expected(kMany + 1, 0);
    for (int64_t t = 0; t < kMany; ++t) {
      expected[t] = static_cast<double>(t);
      ys.push_back(expected[t] * At(Read(v), t));
    }
    const Expr gradient = GradientOf(ys, v);
    EXPECT_EQ(Count(gradient, "StridedSliceGrad"), 0);
    EXPECT_EQ(h.Values(gradient), expected);
  }
}

TEST(ManySlices, StayPaddedIfFewOrLarge) {
  Harness h;
  const Expr x = Fed(h, Floats({64}, Doubles(64, 1)), Dims{64});
  Exprs few;
  Exprs large;
  for (int64_t t = 0; t < kMany; ++t) {
    if (t < 3) few.push_back(At(x, t));
    large.push_back(Strided(x, {t}, {t + 32}, {1}));
  }
  EXPECT_EQ(Count(GradientOf(few, x), "StridedSliceGrad"), 3);
  EXPECT_EQ(Count(GradientOf(large, x), "StridedSliceGrad"), kMany);
}

TEST(ManySlices, TakeLinearWorkAndMemory) {
  struct Size {
    double work = 0;
    int64_t elements = 0;  // All that the kernels write is a bound on the memory.
  };
  const auto measure = [](int64_t n, bool is_strided) {
    Harness h;
    const Expr x = Fed(h, Floats({n, 32}, Doubles(n * 32, 0.5)), Dims{n, kUnknown});
    Expr y = ScalarLike(x, 0);
    for (int64_t t = 0; t < n; ++t) {
      const Expr row = is_strided ? At(x, t) : Op("Slice", {x, h.Ints({t, 0}), h.Ints({1, -1})});
      y = Op("Tanh", {y + row});
    }
    h.Fetch(GradientOf({y}, x));
    Size size;
    for (const auto& call : h.calls()) {
      size.work += ir::EstimateCost(call);
      for (const View& output : call.outputs) size.elements += output.layout.size();
    }
    return size;
  };
  for (const bool is_strided : {true, false}) {
    const Size small = measure(50, is_strided);
    const Size large = measure(400, is_strided);
    EXPECT_LT(large.work, 10 * small.work);
    EXPECT_LT(large.elements, 10 * small.elements);
  }
}

}  // namespace
}  // namespace tensorweir::test

// An op that takes empty tensors has gradients for them.
#include <set>

#include "core/autodiff/gradients.h"
#include "core/ops/support/backprop.h"
#include "tests/support/samples.h"

namespace tensorweir::test {
namespace {

// Returns whether the op ran. Its gradients, and theirs, must then have the shapes of its inputs.
bool CheckGradientShapes(const Sample& sample) {
  std::mt19937 random(1);
  Harness h({}, /*threads=*/1);
  std::vector<Expr> xs;
  std::vector<Edge> edges;
  std::vector<Expr> inputs;
  for (const Sample::Input& input : sample.inputs) {
    if (!input.fixed) edges.push_back(xs.emplace_back(h.Input(input.Make(random))).edge);
    inputs.push_back(input.fixed                ? h.builder().Constant(input.fixed)
                     : input.prepare != nullptr ? input.prepare(xs.back())
                                                : xs.back());
  }
  const Expr first = Op(sample.op, inputs, sample.attrs);
  if (!h.builder().status().ok() || !h.Run({first}).ok()) return false;
  std::vector<Expr> ys;
  for (int port : sample.outputs) ys.push_back(first.output(port));
  for (int order = 1; order <= 2; ++order) {
    Expr total = h.builder().Scalar(DType::kFloat64, 0);
    for (const Expr& y : ys) {
      if (y)
        total = total + Op("Sum", {Flatten(Op("Square", {Cast(y, DType::kFloat64)})), h.Ints({0})});
    }
    const auto gradients = BuildGradients(h.builder(), {{total.edge}}, edges);
    EXPECT_TRUE(gradients.ok()) << gradients.status();
    if (!gradients.ok()) break;
    ys = *gradients;
    for (size_t i = 0; i < xs.size(); ++i) {
      if (!ys[i]) continue;
      const RunResult values = h.Run({ys[i], xs[i]});
      EXPECT_TRUE(values.ok()) << "order " << order << ": " << values.status();
      if (!values.ok()) return true;
      EXPECT_EQ((*values)[0].shape(), (*values)[1].shape());
    }
  }
  return true;
}

// Sets `size` to zero in the shapes of all inputs, or only at one distance from their ends.
Sample Emptied(Sample sample, int64_t size, std::optional<int> axis) {
  for (Sample::Input& input : sample.inputs) {
    Dims shape = input.fixed ? input.fixed.shape() : input.shape;
    for (int i = 0; i < std::ssize(shape); ++i) {
      const bool is_chosen = !axis || *axis == i || *axis == i - std::ssize(shape);
      if (shape[i] == size && is_chosen) shape[i] = 0;
    }
    input.shape = shape;
    // Ids and labels go with the first axis.
    if (input.fixed && NumElements(shape) == 0 && axis == 0)
      input.fixed = Must(Tensor::Allocate({input.fixed.dtype(), shape}));
  }
  return sample;
}

TEST(EmptyGradients, HaveTheShapesOfTheirInputs) {
  int checked = 0;
  for (const Sample& sample : Samples()) {
    std::set<std::pair<int64_t, std::optional<int>>> ways;
    for (const Sample::Input& input : sample.inputs) {
      const int rank = static_cast<int>(input.shape.size());
      for (int i = 0; i < rank; ++i)
        ways.insert({{input.shape[i], i}, {input.shape[i], i - rank}, {input.shape[i], {}}});
    }
    for (const auto& [size, axis] : ways) {
      SCOPED_TRACE(absl::StrCat(sample.op, " without size ", size, " at ", axis.value_or(99)));
      checked += CheckGradientShapes(Emptied(sample, size, axis)) ? 1 : 0;
    }
  }
  EXPECT_GT(checked, 500);
}

TEST(EmptyGradients, NoneOfAnEmptyRowIsOnTop) {
  EXPECT_TRUE(CheckGradientShapes({"TopKV2", {{.shape = {2, 0}}, {.fixed = Int32s({}, {0})}}}));
}

TEST(EmptyGradients, RowsOutsideAnySegmentGetZeros) {
  Harness h;
  const Expr x = h.Input(Floats({2}, {3, 4}));
  const Expr y =
      Op("UnsortedSegmentSum", {x, h.Ints({-1, -1}), h.builder().Scalar(DType::kInt32, 0)});
  EXPECT_EQ(h.Values(Must(BuildGradients(h.builder(), {{y.edge}}, {{x.edge}}))[0]),
            (Doubles{0, 0}));
}

}  // namespace
}  // namespace tensorweir::test

#include "core/autodiff/gradients.h"

#include <set>

#include "core/graph/op_registry.h"
#include "re2/re2.h"
#include "tests/support/differences.h"
#include "tests/support/samples.h"

namespace tensorweir::test {
namespace {

TEST(Gradients, FirstAndSecondMatchFiniteDifferences) {
  for (const Sample& sample : Samples()) {
    SCOPED_TRACE(sample.op);
    std::mt19937 random(9);
    Harness h({}, /*threads=*/1);
    std::vector<Tensor> values;
    std::vector<Expr> xs;
    std::vector<Expr> inputs;
    for (const Sample::Input& input : sample.inputs) {
      if (!input.fixed) xs.push_back(h.Input(values.emplace_back(input.Make(random))));
      inputs.push_back(input.fixed                ? h.builder().Constant(input.fixed)
                       : input.prepare != nullptr ? input.prepare(xs.back())
                                                  : xs.back());
    }
    const Expr first = Op(sample.op, inputs, sample.attrs);
    std::vector<Expr> ys;
    for (int port : sample.outputs) ys.push_back(first.output(port));
    EXPECT_NO_THROW(CheckTwoDerivatives(h, random, ys, xs, values));
  }
}

TEST(Gradients, EveryDifferentiableOpHasACheckedRule) {
  // These are checked below, in calls_test.cc, or against TensorFlow in tests/interop.
  const RE2 elsewhere(
      "CTCLoss|Complex(Abs)?|Real|Imag|Angle|Conj|I?R?FFT([23]D)?|RaggedTensor(To|From)Variant|"
      "StatelessRandomGammaV3|"
      "BlockLSTM(V2)?|LSTMBlockCell|FakeQuantWithMinMax(Args|Vars|VarsPerChannel)|RandomGamma|"
      "ReadVariableOp|ResourceGather(Nd)?|RefIdentity|PreventGradient|(Ref)?(Switch|Merge)|"
      "Optional(From|Get)Value|"
      "TensorList(FromTensor|Stack|[GS]etItem|Gather|PushBack|PopBack|Resize|Scatter.*|Split|"
      "Concat(V2)?|Insert|Erase)");
  // Updates of state, TensorFlow 1's loops, the half of a collective op, an iterative solver, the
  // product of adapters that are served, and what TensorFlow does not differentiate either.
  const RE2 exempt(
      "(BlockLSTM|LSTMBlockCell)Grad.*|FakeQuant.*Gradient|IgammaGradA|RandomGammaGrad|Lu|"
      "CropAndResizeGradBoxes|ImageProjectiveTransform.*|Sparse(ReduceMax.*|SparseM.*imum)|"
      "AudioSpectrogram|Mfcc|RaggedTensorToVariantGradient|DecodeCSV|Parse.*|(Sparse)?Apply.*|"
      "Assign(Add|Sub)?|Scatter.*|StridedSliceAssign|"
      "(Ref)?(Enter|Exit|"
      "NextIteration)|LoopVariable|CollectiveDone|PairwiseCoupling|AddLowRank|"
      "Stack.*V2|TensorArray.*|TensorList(ConcatLists|PushBackBatch)|ReduceDataset|"
      "DatasetToSingleElement|Serialize(Many)?Sparse|DeserializeSparse");
  std::set<std::string> sampled;
  for (const Sample& sample : Samples()) sampled.insert(sample.op);
  for (const auto& [name, op] : OpRegistry::Global().ops()) {
    const auto carries = [&](const ArgDef& arg) {
      const DTypeSet types =
          arg.type_attr < 0 ? DTypeSet{arg.type} : op->attrs[arg.type_attr].types;
      return types.contains(DType::kFloat32) || types.contains(DType::kVariant);
    };
    if (op->stops_gradient) continue;
    if (op->gradient || op->passes_gradient) {
      EXPECT_TRUE(sampled.contains(op->name) || RE2::FullMatch(name, elsewhere))
          << name << " has no check";
    } else if (std::ranges::any_of(op->inputs, carries) &&
               std::ranges::any_of(op->outputs, carries)) {
      EXPECT_TRUE(op->has_gradient() || RE2::FullMatch(name, exempt)) << name << " has no gradient";
    }
  }
}

// The gradients of these ops have none of their own, so the samples' check does not suit them.
TEST(Gradients, OfLstmsMatchFiniteDifferences) {
  for (const std::string op : {"LSTMBlockCell", "BlockLSTM", "BlockLSTMV2"}) {
    SCOPED_TRACE(op);
    std::mt19937 random(9);
    Harness h({}, /*threads=*/1);
    std::vector<Tensor> values;
    std::vector<Expr> xs;
    const bool is_cell = op == "LSTMBlockCell";
    for (const Dims& shape : std::vector<Dims>{
             is_cell ? Dims{2, 1} : Dims{4, 2, 1}, {2, 2}, {2, 2}, {3, 8}, {2}, {2}, {2}, {8}})
      xs.push_back(
          h.Input(values.emplace_back(RandomTensor(random, DType::kFloat64, shape, -1, 1))));
    std::vector<Expr> inputs = xs;
    if (!is_cell) inputs.insert(inputs.begin(), h.builder().Scalar(DType::kInt64, 3));
    const Expr lstm = Op(op, inputs, {{"use_peephole", true}, {"cell_clip", -1.0F}});
    EXPECT_NO_THROW(CheckDerivative(h, random, {lstm.output(1), lstm.output(6)}, xs, values));
  }
}

TEST(Gradients, OfProductsAreExactAtZeros) {
  Harness h;
  const Expr x = h.Input(Floats({4}, {2, 0, 3, 0}));
  const Expr axis = h.builder().Scalar(DType::kInt32, 0);
  const auto gradient = [&](const Expr& y) {
    return h.Values(Must(BuildGradients(h.builder(), {{y.edge}}, {{x.edge}}))[0]);
  };
  EXPECT_EQ(gradient(Op("Cumprod", {x, axis})), (Doubles{1, 8, 0, 0}));
  EXPECT_EQ(gradient(Op("Prod", {Op("Slice", {x, h.Ints({0}), h.Ints({3})}), axis})),
            (Doubles{0, 6, 0, 0}));
  EXPECT_EQ(gradient(Op("SegmentProd", {x, h.Ints({0, 0, 0, 1})})), (Doubles{0, 6, 0, 1}));
}

TEST(Gradients, OfAVariablesRowsAreCounts) {
  Harness h;
  const Expr v = h.Variable(Floats({3}, {1, 2, 3}));
  for (const Expr& y :
       {Op("ResourceGather", {v, h.Ints({2, 0, 2})}),
        Op("ResourceGatherNd", {v, h.builder().Constant(Int32s({3, 1}, {2, 0, 2}))})}) {
    EXPECT_EQ(h.Values(Must(BuildGradients(h.builder(), {{y.edge}}, {{v.edge}}))[0]),
              (Doubles{1, 0, 2}));
  }
}

TEST(Gradients, AddUpOverReadsOfAVariableAndStopWhereTold) {
  Harness h;
  const Expr v = h.Variable(Floats({}, {3}));
  const Expr y = Read(v) * Read(v) + Op("StopGradient", {Read(v)});
  EXPECT_EQ(h.Values(Must(BuildGradients(h.builder(), {{y.edge}}, {{v.edge}}))[0]), Doubles{6});
}

TEST(Gradients, AnOpWithoutARuleIsNamed) {
  Harness h;
  const Expr x = h.Input(Floats({1}, {1}));
  EXPECT_THAT(BuildGradients(h.builder(), {{Op("Exit", {x}).edge}}, {{x.edge}}),
              Fails(absl::StatusCode::kUnimplemented, "(Exit): this op has no gradient"));
  EXPECT_THAT(BuildGradients(h.builder(), {{Op("PreventGradient", {x}, {{"message", "why"}}).edge}},
                             {{x.edge}}),
              IsInvalid("forbids gradients: 'why'"));
}

}  // namespace
}  // namespace tensorweir::test

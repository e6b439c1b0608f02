#include "core/autodiff/gradients.h"
#include "core/autodiff/optimizers.h"
#include "core/graph/step_checks.h"
#include "core/training/trainer.h"
#include "tests/evaluators/devices.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<Placement> PlacementsOf(const Node* node, const RunTrace& trace) {
  std::vector<Placement> found;
  for (const NodePlacement& entry : trace.placements) {
    if (entry.node == node) found.push_back(entry.placement);
  }
  return found;
}

RunTrace TraceOf(Harness& h, const std::vector<Expr>& fetches,
                 const std::vector<Expr>& targets = {}) {
  RunTrace trace;
  Must(h.Run(fetches, targets, {}, &trace));
  return trace;
}

Tensor Ones(const Dims& shape) { return Floats(shape, Doubles(NumElements(shape), 1)); }

const std::vector<DeviceInfo> kListed = {
    {"CPU"},
    {.type = "GPU", .index = 0, .evaluator = "opencl", .platform = "nvidia_cuda"},
    {.type = "GPU", .index = 1, .evaluator = "opencl", .platform = "intel(r)_opencl"}};

TEST(DeviceStrings, OfTensorFlowAndTheGemsAreRead) {
  for (const auto& [text, device] :
       std::map<std::string, int>{{"", kAnyDevice},
                                  {"/job:worker/task:3", kAnyDevice},
                                  {"/cpu:0", 0},
                                  {"/CPU:0", 0},
                                  {"/ts:ruby:cpu", 0},
                                  {"/gpu", 1},
                                  {"/device:GPU:*", 1},
                                  {"/job:localhost/replica:0/task:0/device:gpu:1", 2},
                                  {"job:localhost/ts:opencl:NVIDIA:0", 1},
                                  {"/ts:opencl:intel:0", 2},
                                  {"/ts:opencl::1", 2}})
    EXPECT_EQ(Must(ResolveDevice(text, kListed, {})).device, device) << text;
  for (const char* text : {"/gpu:x", "/gpu:-1", "/ts:fortran:0", "/ts", "/banana", "/device"})
    EXPECT_THAT(ResolveDevice(text, kListed, {.soft = true}), IsInvalid("cannot read")) << text;
}

TEST(DeviceStrings, AnAbsentDeviceIsAnErrorUnlessPlacementIsSoft) {
  EXPECT_THAT(ResolveDevice("/gpu:2", kListed, {}),
              IsInvalid("only /device:CPU:0, /device:GPU:0, /device:GPU:1;"));
  EXPECT_THAT(ResolveDevice("/ts:opencl:amd:0", kListed, {}), IsInvalid("GPU:0 on nvidia_cuda"));
  EXPECT_EQ(Must(ResolveDevice("/gpu:7", kListed, {.soft = true})),
            (Placement{2, Reason::kSubstitute}));
  EXPECT_EQ(Must(ResolveDevice("/device:TPU:0", kListed, {.soft = true})).device, kHost);
}

TEST(EvaluatorChoice, KeepsThoseThatHaveDevicesInOrder) {
  const auto only_cpu = std::span(kListed).first(1);
  EXPECT_THAT(Must(ChooseEvaluators(Strings{"opencl_evaluator", "Ruby", "cpu"}, kListed)),
              ElementsAre("opencl", "cpu"));
  EXPECT_THAT(Must(ChooseEvaluators(Strings{"opencl", "cpu"}, only_cpu)), ElementsAre("cpu"));
  EXPECT_THAT(ChooseEvaluators(Strings{"opencl"}, only_cpu),
              Fails(absl::StatusCode::kFailedPrecondition, "no OpenCL device"));
  EXPECT_THAT(ChooseEvaluators(Strings{"cuda"}, kListed), IsInvalid("no evaluator 'cuda'"));

  Harness h(SharedDevices(), {.placement = {.evaluators = {"cpu"}}});
  const Expr x = h.Input(Ones({2}));
  EXPECT_THAT(h.Run({h.On(kGpu, [&] { return -x; })}), IsInvalid("only /device:CPU:0;"));
}

TEST(CostRule, LeavesTinyGraphsAndCheapPassesOverFeedsOnTheHost) {
  Harness h(SharedDevices(), {});
  const Expr tiny = Op("MatMul", {h.Input(Ones({4, 4})), h.Input(Ones({4, 4}))});
  const Expr cheap = -h.Input(Ones({1 << 20}));
  const RunTrace trace = TraceOf(h, {tiny, cheap});
  EXPECT_THAT(StepsOn(1, trace), IsEmpty());
  EXPECT_THAT(PlacementsOf(cheap.edge.node, trace), ElementsAre(Placement{kHost, Reason::kCost}));
}

TEST(CostRule, MovesAHeavyGroupWholeWithItsCheapSteps) {
  Harness h(SharedDevices(), {});
  const Expr x = h.Input(Ones({256, 256}));
  const Expr scale = h.Input(Ones({})) + h.Input(Ones({}));
  const Expr y = Op("MatMul", {x * scale, x});
  const RunTrace trace = TraceOf(h, {y});
  EXPECT_THAT(StepsOn(kHost, trace), IsEmpty());
  EXPECT_THAT(PlacementsOf(scale.edge.node, trace), ElementsAre(Placement{1, Reason::kCost}));
  EXPECT_EQ(h.Values(y), Doubles(256 * 256, 512));
}

TEST(CostRule, KeepsWhatADeviceCannotHoldOnTheHost) {
  Harness h({OpenDevice({.memory_bytes = 300 << 10})}, {});
  const Expr x = h.Input(Ones({256, 256}));
  EXPECT_THAT(StepsOn(1, TraceOf(h, {Op("MatMul", {x, x})})), IsEmpty());
}

TEST(Fallback, ANodeWithoutAKernelRunsOnTheHost) {
  Harness h({OpenDevice({.adjust = [](gpu::Limits& l) { l.has_float64 = false; }})}, {});
  const Expr x = h.Input(Floats({2}, {1, 2}));
  const Expr wide = h.On(kGpu, [&] { return Op("Cast", {-x}, {{"DstT", DType::kFloat64}}); });
  const Expr y =
      h.On(kGpu, [&] { return -Op("Cast", {wide * wide}, {{"DstT", DType::kFloat32}}); });
  const RunTrace trace = TraceOf(h, {y});
  EXPECT_THAT(PlacementsOf(wide.edge.node, trace),
              ElementsAre(Placement{kHost, Reason::kUnsupported}));
  EXPECT_THAT(PlacementsOf(y.edge.node, trace), ElementsAre(Placement{1, Reason::kRequested}));
  EXPECT_EQ(h.Values(y), (Doubles{-1, -4}));
}

TEST(Colocation, AnUpdateRunsWithItsVariableAndOtherDevicesSeeIt) {
  Harness h(SharedDevices(), {});
  const Expr v = h.On(kSecondGpu, [&] { return h.Variable(Floats({2}, {1, 2})); });
  const Expr step = h.On(kGpu, [&] { return Op("AssignAddVariableOp", {v, h.Input(Ones({2}))}); });
  const Expr on_first = h.On(kGpu, [&] { return -Read(v); });
  const Expr on_host = h.On("/cpu:0", [&] { return -Read(v); });
  for (const double steps : {1, 2, 3}) {
    EXPECT_THAT(PlacementsOf(step.edge.node, TraceOf(h, {}, {step})),
                ElementsAre(Placement{2, Reason::kColocated}));
    EXPECT_EQ(h.Values(on_first), (Doubles{-1 - steps, -2 - steps}));
    EXPECT_EQ(h.Values(on_host), (Doubles{-1 - steps, -2 - steps}));
  }
  // An unchanged variable does not move again.
  EXPECT_EQ(BytesTo(1, TraceOf(h, {on_first})), 0);
}

TEST(ControlFlow, ALoopKeepsItsStateOnTheDeviceAndItsCounterOnTheHost) {
  Script s(R"(
      def more(i: INT32, n: INT32, x: FLOAT, all: VARIANT) -> (yes: BOOL)
        yes = Less(i, n)
      end
      def step(i: INT32, n: INT32, x: FLOAT, all: VARIANT) -> (j: INT32, n: INT32, y: FLOAT, longer: VARIANT)
        j = AddV2(i, 1)
        y = AddV2(x, x)
        longer = TensorListPushBack(all, y)
      end
      n = Placeholder() dtype={type: DT_INT32}
      x = Placeholder() dtype={type: DT_FLOAT}
      none = EmptyTensorList(-1, -1) element_dtype={type: DT_FLOAT}
      loop = While(0, n, x, none) cond={func {name: "more"}} body={func {name: "step"}}
      all = TensorListStack(loop:3, -1) element_dtype={type: DT_FLOAT})",
           SharedDevices(), PreferOpenCl());
  const Script::Feeds feeds = {{"n", Int(3)}, {"x", Floats({2}, {1, 3})}};
  RunTrace trace;
  EXPECT_EQ(ValuesOf(Must(s.Run({"loop:2"}, feeds, {}, {}, &trace))[0]), (Doubles{8, 24}));
  EXPECT_EQ(StepsOn(1, trace).size(), 3);
  EXPECT_EQ(BytesTo(1, trace), 8);
  EXPECT_EQ(BytesTo(kHost, trace), 8);
  EXPECT_EQ(s.Values("all", feeds), (Doubles{2, 6, 4, 12, 8, 24}));
}

TEST(ControlFlow, PredicatesAndShapesMayComeFromADevice) {
  Script s(R"(
      def negate(x: FLOAT) -> (y: FLOAT)
        y = Neg(x)
      end
      def keep(x: FLOAT) -> (x: FLOAT)
      end
      x = Placeholder() dtype={type: DT_FLOAT}
      total = Sum(x, 0)
      chosen = If(total, x) Tout={list {type: DT_FLOAT}} then_branch={func {name: "negate"}} else_branch={func {name: "keep"}}
      holds = Cast(total) DstT={type: DT_BOOL}
      fork = Switch(x, holds)
      negated = Neg(fork:1)
      join = Merge(fork, negated)
      sizes = Cast(x) DstT={type: DT_INT32}
      filled = Fill(sizes, total))",
           SharedDevices(), PreferOpenCl());
  for (const char* fetch : {"chosen", "join"}) {
    EXPECT_EQ(s.Values(fetch, {{"x", Floats({2}, {1, 2})}}), (Doubles{-1, -2}));
    EXPECT_EQ(s.Values(fetch, {{"x", Floats({2}, {1, -1})}}), (Doubles{1, -1}));
  }
  EXPECT_EQ(s.Values("filled", {{"x", Floats({2}, {1, 2})}}), (Doubles{3, 3}));
}

TEST(ControlFlow, ATensorArrayKeepsItsElementsOnTheDevice) {
  Script s(R"(
      x = Placeholder() dtype={type: DT_FLOAT}
      array = TensorArrayV3(1) dtype={type: DT_FLOAT} clear_after_read={b: false}
      negated = Neg(x)
      written = TensorArrayWriteV3(array, 0, negated, array:1)
      read = TensorArrayReadV3(array, 0, written) dtype={type: DT_FLOAT}
      total = Sum(read, 0)
      joined = TensorArrayConcatV3(array, written) dtype={type: DT_FLOAT})",
           SharedDevices(), PreferOpenCl());
  const Script::Feeds feeds = {{"x", Floats({3}, {1, 2, 3})}};
  RunTrace trace;
  EXPECT_EQ(ValuesOf(Must(s.Run({"total"}, feeds, {}, {}, &trace))[0]), Doubles{-6});
  EXPECT_EQ(BytesTo(kHost, trace), 4);
  EXPECT_EQ(s.Values("joined", feeds), (Doubles{-1, -2, -3}));
}

// An embedding, a layer and a softmax, trained by Adam.
struct Model {
  explicit Model(Harness& h) {
    std::mt19937 random(2);
    ids = h.Input(RandomTensor(random, DType::kInt32, {48}, 0, 20));
    labels = h.Input(RandomTensor(random, DType::kInt32, {48}, 0, 4));
    const Expr table = h.Variable(RandomTensor(random, DType::kFloat32, {20, 6}));
    const Expr weights = h.Variable(RandomTensor(random, DType::kFloat32, {6, 4}));
    const Expr logits =
        Op("MatMul",
           {Op("ResourceGather", {table, ids}, {{"dtype", DType::kFloat32}}), Read(weights)});
    loss = Op("Mean", {Op("SparseSoftmaxCrossEntropyWithLogits", {logits, labels}), h.Ints({0})});
    GradientBudget budget;
    const std::vector<Gradient> gradients =
        Must(BuildGradients(h.builder(), {{loss.edge}, {table.edge, weights.edge}}, budget));
    const TrainingNodes nodes = Must(BuildStep(
        h.builder(), {{{table.edge.node, gradients[0]}, {weights.edge.node, gradients[1]}}},
        {Adam{.learning_rate = 0.1}}, [](const Node&) { return std::nullopt; }));
    Must(h.Run({}, {h.builder().Wrap({nodes.reset, 0})}));
    step = h.builder().Wrap({nodes.step, 0});
  }
  Expr ids, labels, loss, step;
};

TEST(Training, FollowsTheCpuAndMovesOnlyFeedsAndFetches) {
  Harness on_cpu;
  Harness on_device(SharedDevices(), PreferOpenCl());
  const Model expected(on_cpu);
  const Model actual(on_device);
  for (int i = 0; i < 5; ++i) {
    RunTrace trace;
    EXPECT_TRUE(Match(Must(on_device.Run({actual.loss}, {actual.step}, {}, &trace))[0],
                      Must(on_cpu.Run({expected.loss}, {expected.step}))[0]));
    if (i == 0) continue;
    EXPECT_EQ(BytesTo(1, trace), 2 * 48 * 4);
    // Beside the loss, one number says for it and for each gradient that it is finite.
    EXPECT_EQ(BytesTo(kHost, trace), 4 + 3 * 4);
    // The host only checks those, and the indices that were fed.
    for (const RunTrace::Step& step : StepsOn(kHost, trace))
      EXPECT_EQ(kFloatTypes.contains(step.dtype), IsStepCheck(*step.node)) << step.node->name;
  }
}

TEST(Training, JoinedUpdatesEachSeeTheValuesFromBeforeTheStep) {
  Harness h(SharedDevices(), PreferOpenCl());
  std::vector<Expr> variables;
  for (const double start : {1, 2, 3, 4, 5})
    variables.push_back(h.Variable(Floats({2}, {start, 0})));
  std::vector<Expr> updates;
  for (size_t i = 0; i < variables.size(); ++i) {
    const Expr next = Read(variables[i]) + Read(variables[(i + 1) % variables.size()]);
    updates.push_back(Op("AssignVariableOp", {variables[i], next}));
  }
  for (int step = 0; step < 3; ++step) Must(h.Run({}, updates));
  const Doubles expected = {20, 28, 31, 24, 17};
  for (size_t i = 0; i < variables.size(); ++i)
    EXPECT_EQ(h.Values(Read(variables[i])), (Doubles{expected[i], 0}));
}

TEST(Training, ADataSetMovesToTheDeviceOnce) {
  std::mt19937 random(3);
  const Tensor column = RandomTensor(random, DType::kFloat32, {70, 100});
  const auto mean_after = [&](Harness& h, int64_t epochs) {
    const Expr x = h.builder().Op("Placeholder", {}, {{"dtype", DType::kFloat32}});
    const Expr y = Op("Mean", {x * x, h.Ints({0, 1})});
    h.Fetch(h.Ints({}));
    const std::string fed = x.edge.name();
    const std::string fetched = y.edge.name();
    double mean = 0;
    const StepSpec spec{{{{fed, column}}, {fetched}}, {column}};
    Stepper stepper(h.session(), spec);
    Must(Train(stepper, {.epochs = epochs}, {}, absl::OkStatus, [&](const TrainProgress& progress) {
      mean = progress.overall[0];
      return absl::OkStatus();
    }));
    return mean;
  };
  Harness on_cpu;
  Harness on_device(SharedDevices(), PreferOpenCl());
  const int64_t before = SharedDevices()[0]->counters.bytes_in;
  EXPECT_NEAR(mean_after(on_device, 10), mean_after(on_cpu, 1), 1e-5);
  EXPECT_LT(SharedDevices()[0]->counters.bytes_in - before, 2 * column.byte_size());
}

// How TensorFlow's optimizers apply a sparse gradient.
constexpr char kSparseUpdate[] = R"(
    ids = Placeholder() dtype={type: DT_INT32}
    rows = Placeholder() dtype={type: DT_FLOAT} shape={shape {dim {size: -1} dim {size: 2}}}
    start = Placeholder() dtype={type: DT_FLOAT}
    rate = Cast(0.5) DstT={type: DT_FLOAT}
    m = VariableV2() dtype={type: DT_FLOAT} shape={shape {dim {size: 3} dim {size: 2}}}
    v = VariableV2() dtype={type: DT_FLOAT} shape={shape {dim {size: 3} dim {size: 2}}}
    init_m = Assign(m, start)
    init_v = Assign(v, start)
    distinct = Unique(ids)
    count = Size(distinct)
    sums = UnsortedSegmentSum(rows, distinct:1, count)
    squares = Mul(sums, sums)
    scaled = Mul(squares, rate)
    add = ScatterAdd(m, distinct, scaled)
    apply = SparseApplyAdagrad(v, m, rate, sums, distinct, ^add)
    replace = ScatterUpdate(v, distinct, sums)
    shifted = AddV2(sums, rate)
    add_shifted = ScatterAdd(m, distinct, shifted))";

TEST(SparseUpdate, StaysOnTheDeviceUnlessTheDistinctRowsCanBeSeen) {
  const Script::Feeds feeds = {{"ids", Int32s({4}, {2, 0, 2, 2})},
                               {"rows", Floats({4, 2}, {1, 2, 3, 4, 5, 6, 7, 8})},
                               {"start", Ones({3, 2})}};
  for (const Strings& fetches :
       std::vector<Strings>{{"apply"}, {"apply", "count"}, {"replace"}, {"add_shifted"}}) {
    Script on_cpu(kSparseUpdate, Optimizations::None());
    Script on_device(kSparseUpdate, SharedDevices(), PreferOpenCl());
    for (Script* s : {&on_cpu, &on_device}) Must(s->Run({}, feeds, {"init_m", "init_v"}));
    RunTrace trace;
    const std::vector<Tensor> actual = Must(on_device.Run(fetches, feeds, {}, {}, &trace));
    const std::vector<Tensor> expected = Must(on_cpu.Run(fetches, feeds));
    for (size_t i = 0; i < fetches.size(); ++i)
      EXPECT_TRUE(Match(actual[i], expected[i])) << fetches[i];
    EXPECT_EQ(StepsOn(kHost, trace, "Host").empty(), fetches == Strings{"apply"}) << fetches.back();
  }
}

TEST(Hoisting, KeepsAnInvariantOnTheDevice) {
  const char* const text = R"(
    def more(i: INT32, n: INT32, w: FLOAT, x: FLOAT) -> (go: BOOL)
      go = Less(i, n)
    end
    def turn(i: INT32, n: INT32, w: FLOAT, x: FLOAT) -> (j: INT32, m: INT32, same: FLOAT, next: FLOAT)
      j = AddV2(i, 1)
      m = Identity(n)
      same = Identity(w)
      square = MatMul(w, w)
      next = AddV2(x, square)
    end
    n = Placeholder() dtype={type: DT_INT32}
    w = Placeholder() dtype={type: DT_FLOAT}
    y = While(0, n, w, w) cond={func {name: "more"}} body={func {name: "turn"}})";
  Script s(text, SharedDevices(), PreferOpenCl());
  RunTrace trace;
  const Tensor y = Must(s.Run({"y:3"}, {{"n", Int(5)}, {"w", Ones({40, 40})}}, {}, {}, &trace))[0];
  EXPECT_EQ(ValuesOf(y), Doubles(1600, 201));
  EXPECT_EQ(std::ranges::count(trace.steps, "MatMul", &RunTrace::Step::kind), 2);
  EXPECT_TRUE(StepsOn(kHost, trace, "MatMul").empty());
}

}  // namespace
}  // namespace tensorweir::test

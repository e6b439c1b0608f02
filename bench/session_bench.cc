// Times Session::Run on compiled plans, in process: everything but the wire.
#include <random>

#include "benchmark/benchmark.h"
#include "core/training/trainer.h"
#include "core/training/training.h"
#include "evaluators/cpu/cpu_evaluator.h"

namespace tensorweir {
namespace {

class Model {
 public:
  explicit Model(Optimizations optimizations = {})
      : session_({MakeCpuEvaluator(0)}, {optimizations}),
        edit_(std::in_place, session_.graph()),
        builder_(*edit_, "bench") {}

  Expr Ints(const Dims& values) { return builder_.Ints(values); }

  // A placeholder that is fed the same random numbers at each run.
  Expr Input(const Dims& shape) {
    const Expr input = builder_.Op("Placeholder", {}, {{"dtype", DType::kFloat32}});
    request_.feeds.push_back({input.edge.node->name, Noise(shape)});
    return input;
  }

  Expr Weights(const Dims& shape) {
    const Expr handle = builder_.Variable(DType::kFloat32, shape);
    initializers_.push_back(Op("AssignVariableOp", {handle, builder_.Constant(Noise(shape))}));
    return Op("ReadVariableOp", {handle});
  }

  // Ends the building. With `train`, each run is also a step of Adam on `result`.
  void Time(benchmark::State& state, const Expr& result, bool train = false) {
    if (const absl::Status status = Prepare(result, train); !status.ok())
      return state.SkipWithError(status.ToString());
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(session_.Run(request_));
  }

  // Ends the building. The inputs are a data set, and an iteration is a step of Adam on a batch of
  // it.
  void TimeTraining(benchmark::State& state, const Expr& loss, int64_t batch_size) {
    constexpr int64_t kSteps = 10'000;
    absl::Status status = Prepare(loss, /*train=*/true);
    request_.checks_updates = request_.has_loss = true;
    StepSpec spec{request_};
    for (const RunRequest::Feed& feed : request_.feeds) spec.columns.emplace_back(feed.value);
    Stepper stepper(session_, spec);
    const TrainOptions options{.batch_size = batch_size, .steps = kSteps};
    while (status.ok() && state.KeepRunningBatch(kSteps))
      status = Train(stepper, options, {}, absl::OkStatus,
                     [](const TrainProgress&) { return absl::OkStatus(); });
    if (!status.ok()) state.SkipWithError(status.ToString());
    state.SetItemsProcessed(state.iterations());
  }

  // Ends the building, and runs once.
  absl::Status Prepare(const Expr& result, bool train) {
    const Node* init = builder_.Group("init", initializers_);
    RETURN_IF_ERROR(builder_.status());
    edit_->Commit();
    edit_.reset();
    RETURN_IF_ERROR(session_.Run({.targets = {init->name}}).status());
    request_.fetches = {result.edge.node->name};
    if (train) {
      ASSIGN_OR_RETURN(const TrainingNodes nodes, Minimize(session_, result.edge, {{Adam()}}));
      request_.targets = {nodes.step->name};
    }
    return session_.Run(request_).status();
  }

 private:
  Tensor Noise(const Dims& shape) {
    Tensor tensor = Tensor::Allocate({DType::kFloat32, shape}).value();
    for (float& value : tensor.mutable_elements<float>())
      value = std::normal_distribution(0.0F, 0.05F)(random_);
    return tensor;
  }

  Session session_;
  std::optional<GraphEdit> edit_;
  GraphBuilder builder_;
  RunRequest request_;
  std::vector<Expr> initializers_;
  std::mt19937 random_{1};
};

void ScalarAdd(benchmark::State& state) {
  Model model;
  model.Time(state, 1 + model.Input({}));
}
BENCHMARK(ScalarAdd)->UseRealTime();

// An item is an op.
void ThousandScalarOps(benchmark::State& state) {
  constexpr int kOps = 1000;
  Model model(state.range(0) != 0 ? Optimizations() : Optimizations::None());
  const Expr y = model.Input({});
  Expr x = model.Input({});
  for (int i = 0; i < kOps; ++i) x = i % 2 == 0 ? x * y : x + y;
  model.Time(state, x);
  state.SetItemsProcessed(state.iterations() * kOps);
}
BENCHMARK(ThousandScalarOps)->ArgName("optimize")->Arg(1)->Arg(0)->UseRealTime();

void Softmax(benchmark::State& state) {
  Model model;
  model.Time(state, Op("Softmax", {model.Input({(1 << 20) / state.range(0), state.range(0)})}));
}
BENCHMARK(Softmax)->Arg(16)->Arg(1024)->UseRealTime();

// 3 x 3, on an image with this side and these channels.
void Convolution(benchmark::State& state) {
  const int64_t side = state.range(0);
  const int64_t channels = state.range(1);
  Model model;
  model.Time(state,
             Op("Conv2D",
                {model.Input({1, side, side, channels}), model.Weights({3, 3, channels, channels})},
                {{"strides", Dims{1, 1, 1, 1}}, {"padding", "SAME"}}));
  state.counters["FLOP"] = {18.0 * static_cast<double>(side * side * channels * channels),
                            benchmark::Counter::kIsIterationInvariantRate};
}
BENCHMARK(Convolution)->Args({56, 64})->Args({7, 512})->UseRealTime();

void ElementwiseChain(benchmark::State& state) {
  Model model;
  const Expr x = model.Input({state.range(0)});
  const Expr y =
      Op("Sqrt", {1 + Op("Square", {Op("Tanh", {x})})}) * Op("Sigmoid", {x}) - Op("Exp", {-x});
  model.Time(state, Op("Sum", {y, model.Ints({0})}));
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(ElementwiseChain)->Arg(1 << 12)->Arg(1 << 22)->UseRealTime();

void MatMul(benchmark::State& state) {
  const int64_t size = state.range(0);
  Model model;
  model.Time(state, Op("MatMul", {model.Input({size, size}), model.Weights({size, size})}));
  state.counters["FLOP"] = {2.0 * static_cast<double>(size * size * size),
                            benchmark::Counter::kIsIterationInvariantRate};
}
BENCHMARK(MatMul)->Arg(64)->Arg(1024)->UseRealTime();

// Fits a line with Train, which also shuffles and batches.
void TrainLinearRegression(benchmark::State& state) {
  constexpr int64_t kRows = 10'000;
  Model model;
  const Expr error = Op("MatMul", {model.Input({kRows, 4}), model.Weights({4, 1})}) +
                     model.Weights({}) - model.Input({kRows, 1});
  model.TimeTraining(state, Op("Mean", {error * error, model.Ints({0, 1})}), state.range(0));
}
BENCHMARK(TrainLinearRegression)->Arg(1)->Arg(32)->UseRealTime();

// Building, compiling and running once, which should take time linear in the nodes.
void LongChain(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    Model model;
    Expr x = model.Input({4});
    for (int64_t i = 0; i < state.range(0); ++i) x = Op(i % 2 == 0 ? "Tanh" : "Neg", {x});
    if (const absl::Status status = model.Prepare(x, /*train=*/false); !status.ok())
      state.SkipWithError(status.ToString());
  }
}
BENCHMARK(LongChain)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();

// The mean square of the outputs of a 784-512-256-10 network.
Expr MlpLoss(Model& model, int64_t batch) {
  int64_t width = 784;
  Expr x = model.Input({batch, width});
  for (int64_t units : {512, 256, 10}) {
    x = Op("BiasAdd", {Op("MatMul", {x, model.Weights({std::exchange(width, units), units})}),
                       model.Weights({units})});
    if (units != 10) x = Op("Relu", {x});
  }
  return Op("Mean", {Op("Square", {x}), model.Ints({0, 1})});
}

void MlpInference(benchmark::State& state) {
  Model model;
  model.Time(state, MlpLoss(model, state.range(0)));
}
BENCHMARK(MlpInference)->Arg(1)->Arg(128)->UseRealTime();

void MlpTraining(benchmark::State& state) {
  Model model;
  model.Time(state, MlpLoss(model, state.range(0)), /*train=*/true);
}
BENCHMARK(MlpTraining)->Arg(128)->UseRealTime();

}  // namespace
}  // namespace tensorweir

BENCHMARK_MAIN();

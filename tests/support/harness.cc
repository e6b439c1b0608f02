#include "tests/support/harness.h"

#include <cmath>
#include <deque>

#include "evaluators/cpu/cpu_evaluator.h"

namespace tensorweir::test {
namespace {

class RecordingEvaluator final : public Evaluator {
 public:
  RecordingEvaluator(int threads, std::vector<ir::Call>& calls)
      : cpu_(MakeCpuEvaluator(threads)), calls_(calls) {}
  DeviceInfo device() const override { return cpu_->device(); }
  std::optional<View> PackedView(const ir::Call& call) const override {
    return cpu_->PackedView(call);
  }
  std::unique_ptr<ir::Kernel> BindCompression(const ir::Call& call) const override {
    return cpu_->BindCompression(call);
  }
  absl::StatusOr<std::unique_ptr<ir::Kernel>> Bind(const ir::Call& call) override {
    const std::lock_guard lock(mutex_);
    calls_.push_back(call);
    return cpu_->Bind(call);
  }

 private:
  std::shared_ptr<Evaluator> cpu_;
  std::mutex mutex_;
  std::vector<ir::Call>& calls_;
};

}  // namespace

Evaluators Prepend(std::shared_ptr<Evaluator> first, Evaluators rest) {
  rest.insert(rest.begin(), std::move(first));
  return rest;
}

Tensor MakeTensor(DType dtype, const Dims& shape, const Doubles& values) {
  Tensor tensor = Must(Tensor::Allocate({dtype, shape}));
  VisitPlain(dtype, [&]<typename T>(T) {
    for (int64_t i = 0; i < tensor.size(); ++i)
      tensor.mutable_elements<T>()[i] = Convert<T>(values.at(i));
  });
  return tensor;
}

Tensor RandomTensor(std::mt19937& random, DType dtype, const Dims& shape, double low, double high) {
  Doubles values(NumElements(shape));
  for (double& value : values) value = std::uniform_real_distribution(low, high)(random);
  return MakeTensor(dtype, shape, values);
}

Doubles ValuesOf(const Tensor& tensor) {
  Doubles values(tensor.size());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = tensor.AsDouble(i);
  return values;
}

Dims Unflatten(int64_t flat, const Dims& shape) {
  Dims index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; flat /= shape[axis])
    index[axis] = flat % shape[axis];
  return index;
}

testing::AssertionResult AreClose(const Doubles& actual, const Doubles& expected,
                                  double tolerance) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  for (size_t i = 0; i < actual.size(); ++i) {
    const bool same =
        actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]));
    if (same ||
        std::abs(actual[i] - expected[i]) / std::max(1.0, std::abs(expected[i])) <= tolerance)
      continue;
    return testing::AssertionFailure()
           << "element " << i << " is " << actual[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

Harness::Harness(Optimizations optimizations, int threads)
    : Harness({}, CompileOptions{optimizations}, threads) {}

Harness::Harness(const Evaluators& others, CompileOptions options, int threads)
    : session_(Prepend(std::make_shared<RecordingEvaluator>(threads, calls_), others),
               std::move(options)),
      edit_(session_.graph()),
      builder_(edit_, "t") {}

Expr Harness::Input(const Tensor& value) {
  const Expr input = builder_.Op("Placeholder", {}, {{"dtype", value.dtype()}});
  Feed(input, value);
  return input;
}

void Harness::Feed(const Expr& target, const Tensor& value) {
  Must(builder_.status());
  feeds_[target.edge.name()] = value;
}

Expr Harness::Variable(const Tensor& value) {
  const Expr handle = builder_.Variable(value.dtype(), value.shape());
  Must(Run({}, {Op("AssignVariableOp", {handle, builder_.Constant(value)})}));
  return handle;
}

Expr Harness::On(const std::string& device, absl::FunctionRef<Expr()> build) {
  const Node subject{.name = "on", .device = device};
  builder_.WorkFor(&subject);
  const Expr result = build();
  builder_.WorkFor(nullptr);
  return result;
}

Expr Harness::After(const std::vector<Expr>& first, const Expr& x) {
  Node node{.name = edit_.UniqueName("after"), .op_name = "Identity", .inputs = {x.edge}};
  for (const Expr& control : first) node.controls.push_back(control.edge.node);
  return builder_.Wrap({Must(edit_.Add(std::move(node), {})), 0});
}

RunResult Harness::Run(const std::vector<Expr>& fetches, const std::vector<Expr>& targets,
                       const StopToken& stop, RunTrace* trace) {
  RETURN_IF_ERROR(builder_.status());
  edit_.Commit();
  RunRequest request{.trace = trace};
  for (const auto& [name, value] : feeds_) request.feeds.push_back({name, value});
  std::deque<std::string> names;
  for (const Expr& fetch : fetches)
    request.fetches.push_back(names.emplace_back(fetch.edge.name()));
  for (const Expr& target : targets) request.targets.push_back(target.edge.node->name);
  return session_.Run(request, stop);
}

RunResult Evaluate(std::string_view op, const std::vector<Tensor>& inputs, NamedAttrs attrs) {
  Harness h({}, /*threads=*/1);
  std::vector<Expr> fed;
  for (const Tensor& input : inputs) fed.push_back(h.Input(input));
  const Expr first = h.builder().Op(op, fed, std::move(attrs));
  RETURN_IF_ERROR(h.builder().status());
  std::vector<Expr> outputs;
  for (int port = 0; port < std::ssize(first.edge.node->outputs); ++port)
    outputs.push_back(first.output(port));
  return h.Run(outputs, {first});
}

}  // namespace tensorweir::test

// Every function of the table and every cast, on the values where devices are likeliest to differ.
#include <limits>

#include "evaluators/cpu/cpu_evaluator.h"
#include "kernels/gpu/functions.h"
#include "tests/evaluators/devices.h"

namespace tensorweir::test {
namespace {

using ir::Fn;

std::vector<Tensor> RunOn(Evaluator& evaluator, const ir::Call& call, std::vector<Tensor> args) {
  DeviceMemory* const memory = evaluator.device().memory;
  for (Tensor& arg : args) arg = Must(arg.In(memory));
  for (const View& output : call.outputs)
    args.push_back(Must(Tensor::Allocate({output.dtype, output.layout.shape}, memory)));
  std::vector<void*> addresses;
  for (const Tensor& arg : args) addresses.push_back(arg.data());
  Must(Must(evaluator.Bind(call))->Run(addresses.data(), {}));
  args.erase(args.begin(), args.begin() + std::ssize(call.inputs));
  for (Tensor& arg : args) arg = Must(arg.In(nullptr));
  return args;
}

Tensor EdgeValues(DType dtype) {
  if (kFloatTypes.contains(dtype)) {
    constexpr double kInf = std::numeric_limits<double>::infinity();
    const Doubles values = {0,     -0.0,  1,    -1,    0.5,  -0.5,  2.5,
                            -3.25, 0.001, 7,    -20.5, 1.75, 300,   70000,
                            3e9,   -3e9,  1e19, 1e30,  kInf, -kInf, std::nan("")};
    return MakeTensor(dtype, {std::ssize(values)}, values);
  }
  return VisitPlain(dtype, [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    Dims values = {0, 1, -1, 2, -2, 3, 7, -7, 8, 31, 32, 63, 64, 100};
    if constexpr (std::is_integral_v<T>)
      values.insert(values.end(),
                    {static_cast<int64_t>(Limits::min()), static_cast<int64_t>(Limits::max())});
    return Tensor::Vector(dtype, values);
  });
}

// Runs the steps as one program, on each pair of the values.
void ExpectAlike(DType dtype, const std::vector<ir::Map::Instruction>& steps, double slack) {
  const Tensor values = EdgeValues(dtype);
  const Dims square = {values.size(), values.size()};
  ir::Map map{{{Fn::kInput, dtype, {0}}, {Fn::kInput, dtype, {1}}}};
  ir::Call call{.inputs = {{dtype, {square, {1, 0}}}, {dtype, {square, {0, 1}}}}};
  for (const ir::Map::Instruction& step : steps) {
    map.results.push_back(static_cast<int>(map.program.size()));
    map.program.push_back(step);
    call.outputs.push_back({step.dtype, Layout::Dense(square)});
  }
  call.primitive = map;
  Evaluator& device = *SharedDevices()[0];
  if (!device.Supports(call)) GTEST_SKIP() << "the device has no float64";
  const std::vector<Tensor> actual = RunOn(device, call, {values, values});
  const std::vector<Tensor> expected = RunOn(*MakeCpuEvaluator(1), call, {values, values});
  for (size_t i = 0; i < steps.size(); ++i) {
    EXPECT_TRUE(Match(actual[i], expected[i], slack))
        << ir::Info(steps[i].fn).name << " to " << DTypeName(steps[i].dtype);
  }
}

class Elementwise : public testing::TestWithParam<DType> {};
INSTANTIATE_TEST_SUITE_P(Types, Elementwise, testing::ValuesIn(kPlainTypes.members()),
                         [](const auto& info) { return DTypeName(info.param); });

TEST_P(Elementwise, FunctionsAndCastsMatchTheCpu) {
  const DType dtype = GetParam();
  const bool has_float64 =
      SharedDevices()[0]->Supports({ir::Iota(), {}, {{DType::kFloat64, Layout::Dense({1})}}});
  std::vector<ir::Map::Instruction> casts;
  for (DType to : kPlainTypes.members()) {
    if (to != dtype && (has_float64 || to != DType::kFloat64))
      casts.push_back({Fn::kCast, to, {0}});
  }
  ExpectAlike(dtype, casts, /*slack=*/0);

  std::vector<ir::Map::Instruction> steps;
  for (size_t i = 0; i < std::size(ir::kFnTable); ++i) {
    const auto fn = static_cast<Fn>(i);
    if (gpu::IsDefined(fn, dtype))
      steps.push_back(
          {fn, ir::Info(fn).result == ir::FnInfo::kBool ? DType::kBool : dtype, {0, 1}});
  }
  if (!steps.empty()) ExpectAlike(dtype, steps, /*slack=*/1);
}

}  // namespace
}  // namespace tensorweir::test

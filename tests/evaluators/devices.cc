#include "tests/evaluators/devices.h"

#include <iostream>

#include "evaluators/cpu/cpu_evaluator.h"

namespace tensorweir::test {
namespace {

// Tests of placement must not depend on how fast this machine's device is.
constexpr DeviceRates kRates{.product_work_per_ns = 50, .other_work_per_ns = 20};

}  // namespace

std::shared_ptr<Evaluator> OpenDevice(OpenClOptions options) {
  options.only_gpus = false;
  const Evaluators all = MakeOpenClEvaluators(options, *MakeCpuEvaluator(1));
  if (all.empty()) throw std::runtime_error("there is no OpenCL device");
  all[0]->rates = kRates;
  return all[0];
}

const Evaluators& SharedDevices() {
  static const auto* const shared = [] {
    auto* devices =
        new Evaluators(MakeOpenClEvaluators({.only_gpus = false}, *MakeCpuEvaluator(1)));
    while (devices->size() < 2) devices->push_back(OpenDevice());
    devices->resize(2);
    for (const auto& device : *devices) device->rates = kRates;
    for (const auto& device : *devices) std::cout << "on " << device->device().description << '\n';
    return devices;
  }();
  return *shared;
}

testing::AssertionResult Match(const Tensor& actual, const Tensor& expected, double slack) {
  if (actual.type() != expected.type())
    return testing::AssertionFailure() << absl::StrCat(actual.type(), ", not ", expected.type());
  const DType dtype = actual.dtype();
  if (!kFloatTypes.contains(dtype)) {
    return actual.bytes() == expected.bytes()
               ? testing::AssertionSuccess()
               : testing::AssertionFailure()
                     << "unequal " << AreClose(ValuesOf(actual), ValuesOf(expected), 0).message();
  }
  const double tolerance = dtype == DType::kFloat64   ? 1e-13
                           : dtype == DType::kFloat32 ? 4e-6
                                                      : 8e-3;
  return AreClose(ValuesOf(actual), ValuesOf(expected), tolerance * slack);
}

std::vector<RunTrace::Step> StepsOn(int device, const RunTrace& trace, std::string_view kind) {
  std::vector<RunTrace::Step> steps;
  std::ranges::copy_if(trace.steps, std::back_inserter(steps), [&](const RunTrace::Step& step) {
    return step.device == device && (kind.empty() ? step.kind != "Transfer" : step.kind == kind);
  });
  return steps;
}

int64_t BytesTo(int device, const RunTrace& trace) {
  int64_t bytes = 0;
  for (const RunTrace::Step& step : StepsOn(device, trace, "Transfer")) bytes += step.bytes;
  return bytes;
}

}  // namespace tensorweir::test

// The machine's strongest OpenCL device, for tests whose oracle is the CPU.
#pragma once

#include "evaluators/opencl/opencl_evaluator.h"
#include "tests/support/harness.h"

namespace tensorweir::test {

inline constexpr char kGpu[] = "/device:GPU:0";
inline constexpr char kSecondGpu[] = "/device:GPU:1";

// Returns a new evaluator, with memory and a queue of its own.
std::shared_ptr<Evaluator> OpenDevice(OpenClOptions options = {});
// Returns two evaluators that tests share, and with them their programs. They are two devices if
// the machine has two.
const Evaluators& SharedDevices();

inline CompileOptions PreferOpenCl() { return {.placement = {.evaluators = {"opencl"}}}; }

// Integers and bools must be equal, and floats as close as their type allows, times `slack`.
testing::AssertionResult Match(const Tensor& actual, const Tensor& expected, double slack = 1);

// Returns a device's steps of one kind, or all but its transfers if `kind` is empty.
std::vector<RunTrace::Step> StepsOn(int device, const RunTrace& trace, std::string_view kind = "");
// Returns the bytes that were copied to a device.
int64_t BytesTo(int device, const RunTrace& trace);

}  // namespace tensorweir::test

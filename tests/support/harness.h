// Helpers for in-process tests: making and comparing tensors, and running small graphs.
#pragma once

#include <map>
#include <random>
#include <vector>

#include "core/graph/builder.h"
#include "core/runtime/session.h"
#include "tests/support/status.h"

namespace tensorweir::test {

using Doubles = std::vector<double>;

Tensor MakeTensor(DType dtype, const Dims& shape, const Doubles& values);
inline Tensor Floats(const Dims& shape, const Doubles& values) {
  return MakeTensor(DType::kFloat32, shape, values);
}
Tensor RandomTensor(std::mt19937& random, DType dtype, const Dims& shape, double low = -2,
                    double high = 2);
inline Tensor Int32s(const Dims& shape, const Doubles& values) {
  return MakeTensor(DType::kInt32, shape, values);
}
using Strings = std::vector<std::string>;
inline Tensor Texts(const Dims& shape, const Strings& values) {
  return Tensor::Of<std::string>(shape, values);
}
inline Strings TextsOf(const Tensor& tensor) {
  return {tensor.elements<std::string>().begin(), tensor.elements<std::string>().end()};
}
Doubles ValuesOf(const Tensor& tensor);
// Returns the position along each axis of element number `flat`.
Dims Unflatten(int64_t flat, const Dims& shape);

// Passes if each element is within `tolerance`, relative to 1 or to its size if that is larger.
testing::AssertionResult AreClose(const Doubles& actual, const Doubles& expected, double tolerance);

Evaluators Prepend(std::shared_ptr<Evaluator> first, Evaluators rest);

// Holds a session whose graph is built from expressions.
class Harness {
 public:
  explicit Harness(Optimizations optimizations = {}, int threads = 3);
  // Gives the session devices beside the CPU.
  Harness(const Evaluators& others, CompileOptions options, int threads = 3);

  GraphBuilder& builder() { return builder_; }
  Session& session() { return session_; }

  // Adds a placeholder that every run feeds with `value`, until Feed replaces it.
  Expr Input(const Tensor& value);
  void Feed(const Expr& target, const Tensor& value);
  // Adds a variable, assigns it `value`, and returns its handle.
  Expr Variable(const Tensor& value);
  Expr Ints(const Dims& values) { return builder_.Ints(values); }
  // The nodes that `build` adds ask for this device.
  Expr On(const std::string& device, absl::FunctionRef<Expr()> build);
  // Gives the value of `x`, once all of `first` have run.
  Expr After(const std::vector<Expr>& first, const Expr& x);

  RunResult Run(const std::vector<Expr>& fetches, const std::vector<Expr>& targets = {},
                const StopToken& stop = {}, RunTrace* trace = nullptr);
  Tensor Fetch(const Expr& x) { return Must(Run({x}))[0]; }
  Doubles Values(const Expr& x) { return ValuesOf(Fetch(x)); }

  // Returns the primitives that the evaluator has been asked for, those for constant folding too.
  const std::vector<ir::Call>& calls() const { return calls_; }

 private:
  std::vector<ir::Call> calls_;
  Session session_;
  GraphEdit edit_;
  GraphBuilder builder_;
  std::map<std::string, Tensor> feeds_;
};

// Returns all the outputs of one op, whose inputs are fed.
RunResult Evaluate(std::string_view op, const std::vector<Tensor>& inputs, NamedAttrs attrs = {});
// Returns the values of the op's first output.
inline Doubles ResultOf(std::string_view op, const std::vector<Tensor>& inputs,
                        NamedAttrs attrs = {}) {
  return ValuesOf(Must(Evaluate(op, inputs, std::move(attrs)))[0]);
}

inline Expr Read(const Expr& variable) { return Op("ReadVariableOp", {variable}); }

}  // namespace tensorweir::test

// Graphs in a notation shorter than text protos, one node to a line:
//
//   def twice(x: DOUBLE) -> (y: DOUBLE)
//     y = Mul(x, 2.0)
//   end
//   z = twice(1.5, ^other) key={i: 3}
//
// A function goes up to "end", and returns the nodes that its signature names. A number is a
// constant: float64 if it has a point, and else int32. An attribute is the text of an AttrValue.
#pragma once

#include "tests/support/harness.h"

namespace tensorweir::test {

// Adds the script's nodes and functions.
void ImportScript(const std::string& text, Graph& graph);

// Holds a session with a script's graph, and runs it by names.
class Script {
 public:
  using Feeds = std::map<std::string, Tensor>;

  explicit Script(const std::string& text, Optimizations optimizations = {});
  // Gives the session devices beside the CPU.
  Script(const std::string& text, const Evaluators& others, CompileOptions options);

  Session& session() { return session_; }
  RunResult Run(const Strings& fetches, const Feeds& feeds = {}, const Strings& targets = {},
                const StopToken& stop = {}, RunTrace* trace = nullptr);
  Doubles Values(const std::string& fetch, const Feeds& feeds = {}) {
    return ValuesOf(Must(Run({fetch}, feeds))[0]);
  }

 private:
  Session session_;
};

inline Tensor Int(int32_t value) { return Tensor::Of<int32_t>({}, {value}); }
inline Tensor Real(double value) { return Tensor::Of<double>({}, {value}); }
inline Tensor Bool(bool value) { return Tensor::Of<bool>({}, {value}); }

}  // namespace tensorweir::test

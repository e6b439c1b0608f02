// Follows nodes for two trial sizes of batch at once. The analyses of batching and of row scaling
// share it.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/compiler/ir/environment.h"

namespace tensorweir {

// Describes a value for a small batch, and for one that is some whole `factor` larger.
using Probes = std::array<TensorInfo, 2>;

// Infers shapes with the ops' own rules, and computes the values that follow from shapes and
// constants alone, as far as they are small.
class Prober {
 public:
  explicit Prober(const Environment& environment);
  Prober(const Prober&) = delete;
  Prober& operator=(const Prober&) = delete;

  // The node must have an op, and call no functions.
  absl::StatusOr<std::vector<Probes>> Infer(const Node& node,
                                            std::span<const Probes* const> inputs);

 private:
  absl::StatusOr<std::vector<TensorInfo>> InferAt(const Node& node,
                                                  std::span<const Probes* const> inputs, int probe,
                                                  bool varies);

  const CompileOptions options_;  // These fold constants, whether or not the session's do.
  const Environment environment_;
  int64_t computed_elements_ = 0;
};

// Describes the output of a node that names a variable which holds `type`.
Probes ProbesOfVariable(const Node& node, const TensorType& type);

inline bool IsKnown(const Probes& value) { return value[0].constant && value[1].constant; }
// Returns whether the value is known, and is the same for both batches.
bool IsConstant(const Probes& value);
// Returns whether the first axis is not empty and grows by `factor`, and no other changes.
bool HasShapeOfRows(const Probes& value, int64_t factor);
// Returns whether the value is known, and is the small batch's `factor` times over.
bool IsRepeated(const Probes& value, int64_t factor);
// Returns whether known `indices` pick from each of the `factor` parts of `data` just what they
// pick from the small batch. `picked` is the result of the gather, whose axis must be the first.
bool WalksInStep(const Probes& indices, const Probes& data, const Probes& picked, int64_t factor);

}  // namespace tensorweir

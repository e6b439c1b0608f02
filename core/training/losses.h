// Adds stock losses to a model that has none. training.proto explains them.
#pragma once

#include <string>

#include "core/graph/graph.h"

namespace tensorweir {

enum class Criterion : uint8_t { kCrossEntropy, kBinaryCrossEntropy, kMeanSquaredError };

struct LossOptions {
  Criterion criterion;
  Edge output;
  Edge training_output = {};  // This is the same with dropout, if the model has such a tensor.
  std::string prefix = {};
};

// These are the names of nodes. `accuracy` is empty unless the loss is a cross-entropy.
struct LossNodes {
  std::string labels;
  std::string loss;
  std::string accuracy;
  std::string training_loss;
};

// Adds nothing if the graph has this same loss already.
absl::StatusOr<LossNodes> AddLoss(Graph& graph, const LossOptions& options);

}  // namespace tensorweir

#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/graph/builder.h"

namespace tensorweir {

struct Sgd {
  double learning_rate = 0.01;
};

struct Adam {
  double learning_rate = 0.001;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

using Optimizer = std::variant<Sgd, Adam>;

struct TrainingNodes {
  const Node* step = nullptr;
  const Node* reset = nullptr;  // Must run before the first step.
  std::vector<const Node*> variables;
};

// The present shape of the variable that a handle node names, if it has a value.
using ShapeLookup = absl::FunctionRef<std::optional<Dims>(const Node& handle)>;

// Adds a step that moves every variable which `loss` depends on against its gradient.
absl::StatusOr<TrainingNodes> BuildMinimize(GraphBuilder& builder, const Edge& loss,
                                            const Optimizer& optimizer, ShapeLookup shape_of);

}  // namespace tensorweir

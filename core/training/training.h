// Adding gradients and training steps to a session's graph. Each adds all of its nodes or none.
#pragma once

#include "core/autodiff/optimizers.h"
#include "core/runtime/session.h"

namespace tensorweir {

struct GradientOptions {
  std::vector<Edge> ys;
  std::vector<Edge> xs;
  std::vector<Edge> weights = {};  // None, or one for each y. One with no node is ones.
  std::vector<Edge> stops = {};
  bool zeros_if_unconnected = false;
  bool sparse = false;
  std::string scope = "gradients";
};

// For each x: the gradient, and the indices if it is sparse or else an edge with no node.
absl::StatusOr<std::vector<std::pair<Edge, Edge>>> AddGradients(Session& session,
                                                                const GradientOptions& options);

struct StepOptions {
  Optimizer optimizer;
  std::string scope = "train";
  bool resumes = false;  // As `resume` in MinimizeRequest.
};

// Without `handles`, it trains the variables that the loss depends on and that are not frozen. Like
// ApplyGradients it initializes the optimizer's state, so that the step can run at once.
absl::StatusOr<TrainingNodes> Minimize(Session& session, const Edge& loss,
                                       const StepOptions& options,
                                       const std::vector<const Node*>& handles = {});

struct GivenGradient {
  const Node* handle;
  Edge values;
  Edge indices;  // With no node if it is dense.
};
absl::StatusOr<TrainingNodes> ApplyGradients(Session& session,
                                             std::span<const GivenGradient> gradients,
                                             const StepOptions& options);

}  // namespace tensorweir

// Adds gradients and training steps to a session's graph. Each call adds all of its nodes or none.
#pragma once

#include "core/autodiff/optimizers.h"
#include "core/runtime/session.h"

namespace tensorweir {

struct GradientOptions {
  std::vector<Edge> ys;
  std::vector<Edge> xs;
  // If not empty, this has an edge for each y. An edge with no node stands for ones.
  std::vector<Edge> weights = {};
  std::vector<Edge> stops = {};
  bool zeros_if_unconnected = false;
  bool sparse = false;
  std::string scope = "gradients";
};

// Returns, for each x, the gradient and its indices. A dense gradient's indices have no node.
absl::StatusOr<std::vector<std::pair<Edge, Edge>>> AddGradients(Session& session,
                                                                const GradientOptions& options);

struct StepOptions {
  Optimizer optimizer;
  std::string scope = "train";
  bool resumes = false;  // This is `resume` in MinimizeRequest.
  std::vector<std::string> freeze = {};
  std::optional<Edge> accumulated_over = {};  // StepRequest explains this.
  // A job gives the optimizer its state when it begins, and takes it away when it ends. Checkpoints
  // leave that state out.
  bool is_for_job = false;
};

// This collection has the state of the optimizers that were made for jobs.
inline constexpr char kJobVariables[] = "job_variables";

// Without `handles`, it trains the variables that the loss depends on and that are not frozen. Like
// ApplyGradients it initializes the optimizer's state, so that the step can run at once.
absl::StatusOr<TrainingNodes> Minimize(Session& session, const Edge& loss,
                                       const StepOptions& options,
                                       const std::vector<const Node*>& handles = {});

struct GivenGradient {
  const Node* handle;
  Edge values;
  Edge indices;  // This has no node if the gradient is dense.
};
absl::StatusOr<TrainingNodes> ApplyGradients(Session& session,
                                             std::span<const GivenGradient> gradients,
                                             const StepOptions& options);

}  // namespace tensorweir

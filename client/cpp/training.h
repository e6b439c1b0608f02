// The arguments and results of Session's training calls. Fields are as in training.proto.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/input.h"

namespace tensorweir::client {

struct GradientOptions {
  std::vector<Output> grad_ys;
  std::vector<Output> stop_gradients;
  bool zeros_if_unconnected = false;
  std::string name;
};

// Pairs a variable with its gradient. With `indices`, the gradient has only those rows.
struct Update {
  Output variable;
  Output gradient;
  std::optional<Output> indices;
};

struct StepOptions {
  std::optional<Output> global_step;
  std::string name;
  bool resume = false;
  std::vector<std::string> freeze = {};  // Only Minimize takes these.
};

struct TrainingStep {
  Output train_op;
  Output reset_op;
  Output learning_rate;
  std::vector<Output> variables;
  // The key is the name of the variable, which is empty for a slot that all share, and that of the
  // slot.
  std::map<std::pair<std::string, std::string>, Output> slots;
};

struct TrainOptions {
  std::vector<Output> targets;
  std::optional<Output> loss;
  std::vector<Output> metrics;
  std::vector<std::pair<Output, Tensor>> feeds;
  // Zero leaves a number to the server.
  int64_t batch_size = 0;
  int64_t epochs = 0;
  int64_t steps = 0;
  bool shuffle = true;
  int64_t seed = 0;
  bool drop_remainder = false;
  int64_t report_every = 0;
  int64_t first_step = 0;
  std::string log_dir = {};
  std::vector<Output> summaries = {};
};

}  // namespace tensorweir::client

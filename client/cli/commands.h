// The subcommands. Each prints its result to standard output, and its progress to standard error.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/formats/csv_options.h"

namespace tensorweir::cli {

using Strings = std::vector<std::string>;

struct CommonOptions {
  std::string target;
  bool json = false;
};

absl::Status ListDevices(const CommonOptions& common);
// Closes the sessions in `close` first.
absl::Status ListSessions(const CommonOptions& common, const Strings& close);
// Describes the named ops in full, or else lists all.
absl::Status ListOps(const CommonOptions& common, const Strings& names);

// Which session to work on, and how to read tables.
struct WorkspaceOptions : CommonOptions {
  std::string session;
  std::string graph;  // A file from which to open the session. Without a name, it is closed again.
  int64_t seed = 0;
  CsvOptions csv;
};

// Here and below, an assignment is NAME=SOURCE, and a save is NAME=FILE.
struct RunOptions {
  Strings fetches;
  Strings targets;
  Strings feeds;
  Strings saves;
};
absl::Status Run(const WorkspaceOptions& where, const RunOptions& options);

struct OptimizerOptions {
  std::string kind = "adam";
  // By the names of the fields in that kind's message. A flag is 0 or 1.
  std::map<std::string, double> settings;
  double clip_norm = 0;
  double global_clip_norm = 0;
  int64_t warmup_steps = 0;
  int64_t decay_steps = 0;
  double decay_rate = 0;
  bool staircase = false;
  int64_t cosine_steps = 0;
};

struct TrainOptions {
  Strings data;
  Strings feeds;
  std::string loss = "loss";
  Strings metrics;
  OptimizerOptions optimizer;
  Strings variables;
  std::string global_step;
  Strings targets;  // In place of an optimizer.
  bool evaluate = false;
  int64_t batch_size = 32;
  int64_t epochs = 0;
  int64_t steps = 0;
  bool no_shuffle = false;
  bool drop_remainder = false;
  Strings saves;
};
absl::Status Train(const WorkspaceOptions& where, const TrainOptions& options);

struct VarsOptions {
  Strings names;
  bool init = false;
  Strings assignments;
  Strings saves;
};
absl::Status Vars(const WorkspaceOptions& where, const VarsOptions& options);

struct GraphOptions {
  Strings names;
  Strings upstream_of;
  Strings downstream_of;
};
absl::Status ShowGraph(const WorkspaceOptions& where, const GraphOptions& options);

struct DemoOptions {
  std::string data;  // A folder of MNIST-format files, or empty for the built-in digits.
  int steps = 0;     // Zero picks a number to suit the data.
  int seed = 1;
};
absl::Status Demo(const std::string& target, const DemoOptions& options);

}  // namespace tensorweir::cli

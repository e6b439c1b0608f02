// The subcommands. Each prints its result to standard output.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace tensorweir::cli {

absl::Status ListDevices(const std::string& target);
absl::Status ListSessions(const std::string& target);

struct DemoOptions {
  std::string data;  // A folder of MNIST-format files, or empty for the built-in digits.
  int steps = 0;     // Zero picks a number to suit the data.
  int seed = 1;
};
absl::Status Demo(const std::string& target, const DemoOptions& options);

}  // namespace tensorweir::cli

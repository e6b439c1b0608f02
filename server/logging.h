#pragma once

#include <string>

#include "absl/status/status.h"

namespace tensorweir {

// Sends our log, and gRPC's, to standard error. `level` is one of spdlog's names.
absl::Status StartLogging(const std::string& level);

}  // namespace tensorweir

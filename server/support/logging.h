#pragma once

#include <string>

#include "absl/status/status.h"

namespace tensorweir {

// Sends our log, and gRPC's, to standard error. `level` is one of spdlog's names, and `format` is
// "text" or "json".
absl::Status StartLogging(const std::string& level, const std::string& format);

// Says why the server is about to exit, at any log level, and as JSON if the log has begun so.
void LogFailure(const absl::Status& status);

// `tenant` is empty if the caller is not known.
void LogCall(std::string_view method, std::string_view tenant, const absl::Status& outcome);

}  // namespace tensorweir

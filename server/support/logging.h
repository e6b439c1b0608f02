// Sets up the server's log, and writes its entries for calls and for a fatal error.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace tensorweir {

// Sends our log, and gRPC's, to standard error. `level` is one of spdlog's names, and `format` is
// "text" or "json".
absl::Status StartLogging(const std::string& level, const std::string& format);

// Logs why the server is about to exit, at any log level. It uses JSON if StartLogging chose that.
void LogFailure(const absl::Status& status);

// Logs the end of a call. `tenant` is empty if the caller is not known.
void LogCall(std::string_view method, std::string_view tenant, const absl::Status& outcome);

}  // namespace tensorweir

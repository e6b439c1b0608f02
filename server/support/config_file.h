// Reads configuration files that the server's operator has named. They may be outside --data_dir.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace tensorweir {

// Returns the file's text without a byte order mark.
absl::StatusOr<std::string> ReadOperatorsFile(const std::string& path);

// Parses a file in protobuf's text format. The error for an unknown field names the nearest one.
absl::Status ReadConfigFile(const std::string& path, google::protobuf::Message& message);
// Does the same, but an error gives only the line's number, since its text may be a token or a key.
absl::Status ReadSecretConfigFile(const std::string& path, google::protobuf::Message& message);

}  // namespace tensorweir

// Files that the server's operator has named. They may be anywhere.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace tensorweir {

// Without a byte order mark.
absl::StatusOr<std::string> ReadOperatorsFile(const std::string& path);

// For a file in protobuf's text format. An unknown field is an error, which names the nearest one.
absl::Status ReadConfigFile(const std::string& path, google::protobuf::Message& message);
// Likewise, but a message gives only the line of a fault, since its text may be a token or a key.
absl::Status ReadSecretConfigFile(const std::string& path, google::protobuf::Message& message);

}  // namespace tensorweir

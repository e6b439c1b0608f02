#pragma once

#include <string>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace tensorweir {

// Reads a file in protobuf's text format that the server's operator has named. It may be anywhere.
absl::Status ReadConfigFile(const std::string& path, google::protobuf::Message& message,
                            bool skip_unknown = false);

}  // namespace tensorweir

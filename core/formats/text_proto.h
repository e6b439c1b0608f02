// Reads protobuf's text format from files.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace tensorweir {

// Returns `text` without the byte order mark that some editors put at the start of UTF-8.
std::string_view SkipByteOrderMark(std::string_view text);

// Reads protobuf's text format. An error names `file`, and the line. Our messages declare only a
// part of TensorFlow's, so with `skip_unknown` other fields are passed over.
absl::Status ParseTextProto(std::string_view file, std::string_view text, bool skip_unknown,
                            google::protobuf::Message& message);

}  // namespace tensorweir

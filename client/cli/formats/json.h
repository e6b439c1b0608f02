// Reads JSON data as tensors, and converts messages to and from JSON.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "client/cli/formats/data_file.h"
#include "google/protobuf/message.h"

namespace tensorweir::cli {

// Takes a value or nested lists, a Tensor message, an object of either (its columns), or a list of
// objects (its rows). With `lines`, each line is an item of a list.
absl::StatusOr<std::unique_ptr<DataFile>> ParseJson(std::string_view text, bool lines = false);

absl::Status FromJson(std::string_view text, google::protobuf::Message& message,
                      bool ignore_unknown_fields = false);

// Returns indented JSON, with the names that fields have in the .proto files. `with_defaults` also
// writes the fields that are zero or empty.
absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message, bool with_defaults);

}  // namespace tensorweir::cli

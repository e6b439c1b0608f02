// What the bytes of an ONNX model tell before they are parsed.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace tensorweir::onnx_import {

// Returns whether the message has the field in which a ModelProto keeps its graph.
bool HasGraphField(std::string_view bytes);

// Returns about how much memory the parsed ModelProto would take, which can be a hundred times its
// size in the file. The error is DATA_LOSS for damaged bytes, and RESOURCE_EXHAUSTED for messages
// that nest deeper than protobuf reads them.
absl::StatusOr<int64_t> ParsedSize(std::string_view bytes);

}  // namespace tensorweir::onnx_import

// What the commands write to standard output.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/formats/elements.h"
#include "google/protobuf/message.h"

namespace tensorweir::cli {

using Table = std::vector<std::vector<std::string>>;

// Prints aligned columns, with every cell escaped.
void PrintTable(Table table, bool align_right = false);

absl::Status PrintJson(const google::protobuf::Message& message, bool with_defaults = true);

// Prints tensors as tables in the given order, or as the JSON of a RunResponse.
absl::Status PrintTensors(const std::vector<std::pair<std::string, Tensor>>& tensors, bool json);

// Formats a size, as in "1.5 MiB".
std::string BytesText(int64_t count);

// Returns nullopt if the rank is unknown.
std::optional<Shape> ShapeOf(const v1::TensorShapeProto& shape);
// Formats a shape, as in "[?, 3]", or as "?" if its rank is unknown.
std::string ShapeText(const v1::TensorShapeProto& shape);

}  // namespace tensorweir::cli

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

// In aligned columns, with every cell escaped.
void PrintTable(Table table, bool align_right = false);

absl::Status PrintJson(const google::protobuf::Message& message, bool with_defaults = true);

// As tables in the given order, or as the JSON of a RunResponse.
absl::Status PrintTensors(const std::vector<std::pair<std::string, Tensor>>& tensors, bool json);

// "1.5 MiB"
std::string BytesText(int64_t count);

// None if its rank is unknown.
std::optional<Shape> ShapeOf(const v1::TensorShapeProto& shape);
// "[?, 3]", or "?" if its rank is unknown.
std::string ShapeText(const v1::TensorShapeProto& shape);

}  // namespace tensorweir::cli

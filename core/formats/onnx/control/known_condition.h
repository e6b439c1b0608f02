// Deciding conditions while a model is imported.
#pragma once

#include <optional>

#include "core/graph/builder.h"

namespace tensorweir::onnx_import {

// Returns the value of a condition that constants and the known sizes of tensors settle. Exporters
// test ranks and sizes in this way, and their branches often differ in rank.
std::optional<bool> KnownCondition(const Expr& condition);

}  // namespace tensorweir::onnx_import

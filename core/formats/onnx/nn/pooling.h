// The pooling that AveragePool shares with its quantized form.
#pragma once

#include "core/formats/onnx/support/onnx_node.h"

namespace tensorweir::onnx_import {

// Averages an image of floats, [batch, channels, sizes...], by the attributes of AveragePool that
// `n` has.
absl::StatusOr<Expr> AverageOverWindows(OnnxNode& n, const Expr& image);

}  // namespace tensorweir::onnx_import

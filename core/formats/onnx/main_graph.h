// Translating the main graph of an ONNX model: its inputs, initializers and outputs, and the names
// that requests call its values by.
#pragma once

#include "core/formats/onnx/import.h"
#include "core/formats/onnx/tensors.h"

namespace tensorweir::onnx_import {

// Fills an empty graph, and takes the data out of the initializers that become variables. The
// result has no skeleton.
absl::StatusOr<OnnxModel> ImportMainGraph(onnx::ModelProto& proto, TensorReader& reader,
                                          const OnnxOptions& options, Graph& graph);

}  // namespace tensorweir::onnx_import

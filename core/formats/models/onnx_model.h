// Reading an ONNX file as a model with one signature.
#pragma once

#include "core/formats/models/model.h"

namespace tensorweir {

// A folder that holds an ONNX model calls it this.
inline constexpr char kOnnxFile[] = "model.onnx";
// This is the `format` of such a Model.
inline constexpr char kOnnxFormat[] = "ONNX";

// `bytes` are the contents of `file`.
absl::Status ImportOnnxModel(const Files& files, const std::string& file, std::string bytes,
                             const ModelSource& source, Graph& graph, Model& model);

}  // namespace tensorweir

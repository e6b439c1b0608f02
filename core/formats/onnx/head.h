// Fits an ONNX model to a new task, and keeps what that task is in the model's metadata. Both
// happen before the import, so an export has them too.
#pragma once

#include "core/formats/head.h"
#include "onnx/onnx_pb.h"

namespace tensorweir::onnx_import {

// Makes the model's first output one of the head's size. If the model's last layer is a linear one,
// that gets new weights. Otherwise the head is put after it.
absl::Status FitHead(const NewHead& head, onnx::ModelProto& model);
void SetPictureSettings(const std::string& settings, onnx::ModelProto& model);

// These return what the two above have recorded, or nothing.
std::vector<std::string> ClassesOf(const onnx::ModelProto& model);
std::string PictureSettingsOf(const onnx::ModelProto& model);

}  // namespace tensorweir::onnx_import

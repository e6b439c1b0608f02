// Finding an ONNX model in a folder, and the files of its external data, without parsing it.
#pragma once

#include <filesystem>
#include <set>

#include "absl/status/statusor.h"

namespace tensorweir::client {

// Returns the ONNX file that a server would load from the folder, relative to that. The result is
// empty if the server would load something else.
std::filesystem::path FindOnnxModel(const std::filesystem::path& folder);

// Returns the files that an ONNX model names, relative to its folder, and none for a file of
// another format. Names that lead out of the folder, or to no file, are left for the server to
// refuse.
absl::StatusOr<std::set<std::filesystem::path>> ExternalData(const std::filesystem::path& model);

}  // namespace tensorweir::client

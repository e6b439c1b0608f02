// Which local files make up a model that is sent to a server.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace tensorweir::client {

// Lists local files by the names under which they are sent.
using Manifest = std::map<std::string, std::filesystem::path>;

// Lists what belongs to the model or checkpoint at `given`, and returns what to call it. Its names
// start with the folder `scope`, which is empty for a model.
//
// Links are followed. Whoever made a SavedModel or an ONNX model may have made its links, though,
// so from there they must lead into its own folder, or the one where its graph's file really is.
absl::StatusOr<std::string> Gather(const std::string& given, const std::string& scope,
                                   Manifest& manifest);

}  // namespace tensorweir::client

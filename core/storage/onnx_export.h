// Exports a session as the ONNX model that it was loaded from.
#pragma once

#include "core/formats/models/model.h"
#include "core/runtime/session.h"

namespace tensorweir {

// Writes `loaded` with the values that its variables have at one moment. What the session's graph
// has gained since is left out. Returns FAILED_PRECONDITION if `loaded` is of another format.
absl::Status ExportOnnx(Session& session, const Model& loaded, const Files& files,
                        const std::string& path, const StopToken& stop);

}  // namespace tensorweir

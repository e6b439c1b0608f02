// Writes a session as the ONNX model or the Hugging Face folder that it was loaded from, with its
// variables' present values.
#pragma once

#include "core/formats/models/model.h"
#include "core/runtime/session.h"

namespace tensorweir {

// These fail with FAILED_PRECONDITION unless `loaded` is of their format.
absl::Status ExportOnnx(Session& session, const Model& loaded, const Files& files,
                        const std::string& path, const StopToken& stop);
absl::Status ExportHuggingFace(Session& session, const Model& loaded, const Files& files,
                               const std::string& path, const StopToken& stop);

}  // namespace tensorweir

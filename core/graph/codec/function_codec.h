// Converts functions to and from their messages.
#pragma once

#include "core/graph/graph.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

// Adds the library's functions to `edit`. A function whose name the graph has already is skipped,
// since TensorFlow sends its whole library each time.
absl::Status ImportFunctions(v1::FunctionDefLibrary& library, Unsupported unsupported,
                             GraphEdit& edit);

absl::Status ExportFunction(const Function& function, v1::FunctionDef& def);

}  // namespace tensorweir

// Finds the files of a table or of a folder of pictures.
#pragma once

#include "client/cpp/model_files.h"

namespace tensorweir::client {

// Lists them, and replaces `path` with what it is called among them. An empty one has none.
absl::Status GatherExamples(std::string& path, Manifest& manifest);

}  // namespace tensorweir::client

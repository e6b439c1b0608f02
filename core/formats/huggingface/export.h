// Writes a Hugging Face folder that was imported, with new values for its weights.
#pragma once

#include <map>
#include <string>

#include "core/formats/checkpoints/checkpoint.h"

namespace tensorweir::huggingface {

// `settings` are those of Imported, and `weights` have the names of its weights. The folder is
// replaced as a whole, though files of other kinds stay in it.
absl::Status WriteFolder(const Files& files, const std::string& path,
                         const std::map<std::string, std::string>& settings, NamedTensors weights,
                         const StopToken& stop);

}  // namespace tensorweir::huggingface

// Recognizes the model files that people have and that this server does not read.
#pragma once

#include <string>

#include "base/files/files.h"

namespace tensorweir {

// Returns UNIMPLEMENTED, with the format's name and the way to convert it, if the file or folder is
// of such a format. It reads only the first bytes.
absl::Status RefuseForeignFormat(const Files& files, const std::string& path);

}  // namespace tensorweir

// Copies of bytes that lie on the disk, and take memory only while they are being read.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"

namespace tensorweir {

// Writes `bytes` to a temporary file that has no name, and returns a read-only mapping of it.
// Nobody can change or shorten that file, and it goes with the mapping, also if the process dies.
// It is refused if it would leave its file system nearly full.
absl::StatusOr<std::shared_ptr<const void>> MapCopy(std::string_view bytes);

}  // namespace tensorweir

// Reads the --max_* flags that set the process's Limits.
#pragma once

#include "absl/status/statusor.h"
#include "base/limits.h"

namespace tensorweir {

// The flags must have been parsed.
absl::StatusOr<Limits> ReadLimitFlags();

}  // namespace tensorweir

// Reads the flags that say where the server listens, and whom it lets in.
#pragma once

#include "server/main/server.h"

namespace tensorweir {

// The flags must have been parsed.
absl::StatusOr<Access> ReadAccessFlags();

}  // namespace tensorweir

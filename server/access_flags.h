// Where the server listens, and whom it lets in.
#pragma once

#include "server/server.h"

namespace tensorweir {

// The flags must have been parsed. This also reads the keys and certificates that they name.
absl::StatusOr<Access> ReadAccessFlags();

}  // namespace tensorweir

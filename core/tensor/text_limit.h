// The limit on the bytes of strings that one op may make.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace tensorweir {

// Returns RESOURCE_EXHAUSTED if one op may not make so many bytes of text now.
absl::Status CheckTextSize(int64_t bytes);

// Does one op's work under an ir::TextAllowance of what CheckTextSize would let pass.
absl::Status WithinTextLimit(absl::FunctionRef<absl::Status()> work);

}  // namespace tensorweir

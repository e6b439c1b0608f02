// A variable of type variant holds a list of tensors. It stores the list as one string, so that it
// is locked, saved and restored as any other variable is.
#pragma once

#include "core/ops/support/host_call.h"

namespace tensorweir {

// These are the host functions of AssignVariableOp and ReadVariableOp.
absl::Status AssignList(HostCall& call);
absl::Status ReadList(HostCall& call);

}  // namespace tensorweir

// The refusals of those of Triton's extensions that this server lacks.
#pragma once

#include "base/errors.h"

namespace tensorweir::kserve {

inline absl::Status RefuseSharedMemory() {
  return Unimplemented("shared memory is not supported; send the tensors in the request");
}

inline absl::Status RefuseTracing() {
  return Unimplemented("trace settings are not supported; use `tensorweir profile`");
}

inline absl::Status RefuseLogSettings() {
  return Unimplemented("log settings are not supported; use the server's --log_level");
}

}  // namespace tensorweir::kserve

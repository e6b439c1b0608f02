// OpenCL's C++ bindings, and its error codes as statuses.
#pragma once

#include <string_view>

#include "CL/opencl.hpp"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace tensorweir::opencl {

inline bool IsOfType(const cl::Device& device, cl_device_type type) {
  return (device.getInfo<CL_DEVICE_TYPE>() & type) != 0;
}

// Converts an error code to a status. `action` completes "OpenCL could not ...".
inline absl::Status Check(cl_int code, std::string_view action) {
  if (code == CL_SUCCESS) return absl::OkStatus();
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
      code == CL_OUT_OF_HOST_MEMORY || code == CL_INVALID_BUFFER_SIZE)
    return ResourceExhausted("OpenCL could not ", action, " for want of memory (error ", code, ")");
  return absl::InternalError(absl::StrCat("OpenCL could not ", action, " (error ", code, ")"));
}

}  // namespace tensorweir::opencl

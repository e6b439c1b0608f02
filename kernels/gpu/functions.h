// The elementwise table, as OpenCL C.
#pragma once

#include <string>
#include <string_view>

#include "kernels/gpu/source.h"

namespace tensorweir::opencl {

// Whether the table has a value for arguments of this type.
bool IsDefined(ir::Fn fn, DType argument);

// Defines a function of the table in `source`, and returns its name.
std::string Function(ir::Fn fn, DType argument, Source& source);
// Likewise for the function fold(local memory, value) that reduces a value from each of TEAM
// neighbouring work-items. All of the group have to call it, and each gets its team's result.
std::string TeamFold(ir::Reduction reduction, DType dtype, Source& source);

ir::Fn CombinerOf(ir::Reduction reduction);
// The value that changes no reduction.
std::string Neutral(ir::Reduction reduction, DType dtype);
// An expression for Convert(value), where `value` is a name.
std::string Conversion(std::string_view value, DType from, DType to);

}  // namespace tensorweir::opencl

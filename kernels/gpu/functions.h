// Writes the functions of kernels/ir/elementwise.h, reductions and casts as OpenCL C.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "kernels/gpu/source.h"

namespace tensorweir::gpu {

// Returns whether the table defines `fn` for arguments of this type.
bool IsDefined(ir::Fn fn, DType argument);

// Defines a function of the table in `source`, and returns its name.
std::string Function(ir::Fn fn, DType argument, Source& source);
// Defines a function (local memory, value) in `source`, and returns its name. The function reduces
// a value from each of `team` neighbouring work-items. The whole work-group has to call it, and
// each work-item gets its team's result.
std::string TeamReduce(ir::Reduction reduction, DType dtype, int64_t team, Source& source);

// Returns what a step of `map` computes, given the names of the earlier steps' values. The step
// must be no input and no reduction.
std::string Expression(const ir::Map& map, const ir::Map::Instruction& step,
                       absl::FunctionRef<std::string(int)> name_of, Source& source);
// Defines the function and its constants in `source`, and returns its call on `argument`.
std::string Activate(const ir::Activation& activation, std::string_view argument, Source& source);

ir::Fn CombinerOf(ir::Reduction reduction);
// Returns the reduction's identity element.
std::string Neutral(ir::Reduction reduction, DType dtype);
// Returns an expression for Convert(value), where `value` is a name.
std::string Conversion(std::string_view value, DType from, DType to);

}  // namespace tensorweir::gpu

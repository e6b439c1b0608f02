// Operator fusion for elementwise functions and reductions of rows.
#pragma once

#include "core/compiler/ir/program.h"

namespace tensorweir {

// Merges Maps that pass whole buffers, or a value for each row, to each other.
void Fuse(Program& program);

}  // namespace tensorweir

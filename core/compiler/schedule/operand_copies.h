// The pass that lets a matmul read its first operand in the place of a copy of it.
#pragma once

#include "core/compiler/ir/program.h"

namespace tensorweir {

// A reshape that strides cannot express is a copy, as when attention's heads are joined. A MatMul
// takes several axes as its rows and its depth, so one with prepacked weights needs no such copy.
void ElideOperandCopies(Program& program);

}  // namespace tensorweir

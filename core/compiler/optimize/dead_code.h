// Dead-code elimination.
#pragma once

#include "core/compiler/ir/program.h"

namespace tensorweir {

// Drops the instructions that have no effect, cannot fail, and feed nothing that stays.
void EliminateDeadCode(Program& program);

}  // namespace tensorweir

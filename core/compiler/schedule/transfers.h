// The pass that moves values between devices.
#pragma once

#include "core/compiler/ir/program.h"

namespace tensorweir {

// Makes each move of a value between devices a step.
void InsertTransfers(Program& program);

}  // namespace tensorweir

// Activation fusion: the pass that moves a function such as GELU or SiLU into a matmul's epilogue.
#pragma once

#include "core/compiler/ir/program.h"

namespace tensorweir {

// Takes each Map that reads only constants and one matmul's result, of which it is the only reader.
// It follows Fuse, so it finds the function however a graph spells it.
void FuseActivations(Program& program);

}  // namespace tensorweir

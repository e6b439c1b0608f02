// Tiling: fused attention, matched on primitives.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Makes one ir::Tiled of a product that gives large scores, the Maps on those, and the products
// that take them. If a gradient would keep very large scores until the backward pass, they are
// computed again there instead (rematerialization). Off the host, only scores larger than
// Evaluator::TileBytes are tiled.
void Tile(Program& program, const Environment& environment);

}  // namespace tensorweir

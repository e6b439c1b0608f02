// Expresses instructions as steps of an ir::Tiled, where their layouts allow that.
#pragma once

#include <optional>

#include "core/compiler/ir/program.h"

namespace tensorweir {

// The steps of one ir::Tiled all run over this many batches of this many rows.
struct RowSpace {
  int64_t batches;
  int64_t rows;
  bool operator==(const RowSpace&) const = default;
};

// In the steps that these return, the `value` of each operand is its buffer.

// Returns the step that gives some rows of a Map's or a MatMul's outputs from the same rows of its
// inputs, and from all of a MatMul's second operand.
std::optional<ir::Tiled::Step> RowwiseStep(const Program& program, const Instruction& instruction,
                                           RowSpace space);
// Returns the step for a MatMul whose depth is the rows.
std::optional<ir::Tiled::Step> SummingStep(const Program& program, const Instruction& instruction,
                                           RowSpace space);

// Returns whether each tile of `operand` lies in the same tile of its buffer, which is taken as
// dense [batches, rows, ...].
bool StaysInTile(const Program& program, const ir::Tiled::Operand& operand, RowSpace space);

}  // namespace tensorweir

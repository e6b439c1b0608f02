// Epilogue fusion: the pass that moves a bias, a residual and a clamp into a matmul's kernel.
#pragma once

#include <string_view>
#include <vector>

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Describes an elementwise step that reads a product and is not a part of its epilogue.
struct Unfused {
  const Node* product;
  const Node* step;
  std::string_view reason;  // This is a clause that can follow "because".
};

// Fuses the elementwise steps after each matmul into its epilogue. `will_hoist` says that
// HoistInvariants follows. If `unfused` is set, it is given the first such step after each product
// that has one.
absl::Status FuseMatMulEpilogues(Program& program, bool will_hoist, const Environment& environment,
                                 std::vector<Unfused>* unfused);

}  // namespace tensorweir

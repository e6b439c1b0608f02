#include "core/compiler/optimize/dead_code.h"

#include <algorithm>
#include <ranges>

namespace tensorweir {

void EliminateDeadCode(Program& program) {
  std::vector<bool> needed(program.buffers.size());
  for (const Operand& result : program.results) needed[result.buffer] = true;
  std::vector<Instruction> kept;
  for (Instruction& instruction : std::views::reverse(program.instructions)) {
    const bool removable =
        !instruction.CanFail() && !std::holds_alternative<Store>(instruction.action);
    if (removable &&
        std::ranges::none_of(instruction.outputs, [&](int buffer) { return needed[buffer]; }))
      continue;
    for (const Operand& input : instruction.inputs) needed[input.buffer] = true;
    kept.push_back(std::move(instruction));
  }
  std::ranges::reverse(kept);
  program.instructions = std::move(kept);
}

}  // namespace tensorweir

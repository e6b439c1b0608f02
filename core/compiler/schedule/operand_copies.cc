#include "core/compiler/schedule/operand_copies.h"

#include <algorithm>

#include "core/ops/support/dims.h"

namespace tensorweir {
namespace {

// Shorter runs of consecutive elements would waste most of each cache line that they touch.
constexpr int64_t kMinRun = 32;

bool IsCopy(const Instruction& instruction) {
  const ir::Map* map = instruction.map();
  return map != nullptr && map->program.size() == 1 && instruction.outputs.size() == 1;
}

// Has the matmul read what `copy` does, if its depth is some whole axes of that.
bool ReadInPlace(const Instruction& copy, Instruction& product) {
  auto& matmul = std::get<ir::MatMul>(std::get<ir::Primitive>(product.action));
  Operand source = copy.inputs[0];
  Layout& layout = source.view.layout;
  Coalesce({&layout, 1});
  if (layout.strides.back() != 1 || layout.shape.back() < kMinRun) return false;
  const int64_t depth = NumElements(Tail(product.inputs[0].view.layout.shape, -matmul.depth_axes));
  for (int axes = 2; axes < layout.rank(); ++axes) {
    if (NumElements(Tail(layout.shape, -axes)) != depth) continue;
    matmul.row_axes = layout.rank() - axes;
    matmul.depth_axes = axes;
    product.inputs[0] = std::move(source);
    std::ranges::copy(copy.absorbed, std::back_inserter(product.absorbed));
    product.absorbed.push_back(copy.node);
    return true;
  }
  return false;
}

}  // namespace

void ElideOperandCopies(Program& program) {
  if (std::ranges::none_of(program.instructions, &Instruction::IsMatMul)) return;
  const std::vector<int> reads = program.CountReads();
  std::vector<const Instruction*> copies(program.buffers.size());
  std::vector<bool> is_elided(program.buffers.size());
  for (Instruction& instruction : program.instructions) {
    if (IsCopy(instruction)) copies[instruction.outputs[0]] = &instruction;
    const auto* matmul = instruction.As<ir::MatMul>();
    if (matmul == nullptr || matmul->packed_columns == 0) continue;
    const int buffer = instruction.inputs[0].buffer;
    const Instruction* copy = copies[buffer];
    is_elided[buffer] =
        copy != nullptr && reads[buffer] == 1 && program.IsWhole(instruction.inputs[0]) &&
        copy->guard == instruction.guard &&
        copy->placement.device == instruction.placement.device && ReadInPlace(*copy, instruction);
  }
  std::erase_if(program.instructions, [&](const Instruction& each) {
    return IsCopy(each) && is_elided[each.outputs[0]];
  });
}

}  // namespace tensorweir

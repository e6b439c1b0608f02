#include "core/compiler/optimize/summed_products.h"

#include "core/ops/support/array.h"
#include "core/ops/support/dims.h"

namespace tensorweir {
namespace {

// Returns whether it could make `sum` one product of the operands of `products`.
bool Merge(const Instruction& products, Instruction& sum, Program& program) {
  const Dims table = sum.inputs[0].view.layout.shape;
  if (table[0] != 1 || table[2] <= kMaxSmallProduct || !program.IsWhole(sum.inputs[0]) ||
      products.guard != sum.guard)
    return false;
  ir::MatMul matmul = *products.As<ir::MatMul>();
  std::vector<Operand> operands = products.inputs;
  Layout& a = operands[0].view.layout;
  Layout& b = operands[1].view.layout;
  const int batch_axes = a.rank() - matmul.row_axes - matmul.depth_axes;
  int summed = 0;
  int64_t count = 1;
  while (summed < batch_axes && count < table[1]) count *= a.shape[summed++];
  if (count != table[1]) return false;

  // The summed axes become the first of the depth.
  const auto moved = [&](const Layout& layout, int depth) {
    return layout.Permute(
        Join(AxisRange(summed, depth), AxisRange(0, summed), AxisRange(depth, layout.rank())));
  };
  a = moved(a, batch_axes + matmul.row_axes);
  b = moved(b, batch_axes);
  matmul.depth_axes += summed;
  program.buffers[sum.outputs[0]].type->shape =
      Join(Head(a.shape, -matmul.depth_axes), {b.shape.back()});
  sum.action = matmul;
  sum.inputs = std::move(operands);
  sum.placement = products.placement;
  sum.absorbed.push_back(std::exchange(sum.node, products.node));
  return true;
}

}  // namespace

bool MergeSummedProducts(Program& program) {
  const std::vector<int> reads = program.CountReads();
  std::vector<const Instruction*> products(program.buffers.size());
  bool has_merged = false;
  for (Instruction& instruction : program.instructions) {
    if (const auto* reduce = instruction.As<ir::ReduceColumns>();
        reduce != nullptr && reduce->reduction == ir::Reduction::kSum) {
      const int input = instruction.inputs[0].buffer;
      if (products[input] != nullptr && reads[input] == 1)
        has_merged |= Merge(*products[input], instruction, program);
    }
    if (instruction.IsMatMul() && instruction.Is<ir::MatMul>())
      products[instruction.outputs[0]] = &instruction;
  }
  return has_merged;
}

}  // namespace tensorweir

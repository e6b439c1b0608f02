#include "kernels/ir/primitive.h"

namespace tensorweir::ir {

bool CanFail(const Primitive& primitive) {
  const auto* decompose = std::get_if<Decompose>(&primitive);
  return std::holds_alternative<Check>(primitive) ||
         (decompose != nullptr && decompose->kind == Decompose::Kind::kSolve);
}

double EstimateCost(const Call& call) {
  const auto size = [](const View& view) { return static_cast<double>(view.layout.size()); };
  if (const auto* map = std::get_if<Map>(&call.primitive)) {
    int per_element = static_cast<int>(call.outputs.size());
    for (const Map::Instruction& instruction : map->program) {
      per_element += Info(instruction.fn).cost;
    }
    return per_element * size(call.inputs[0]);
  }
  double cost = 0;
  for (const View& view : call.inputs) cost += size(view);
  for (const View& view : call.outputs) cost += size(view);
  if (std::holds_alternative<MatMul>(call.primitive)) {
    // Multiply-adds that stay in registers are several times cheaper than additions in memory.
    cost += size(call.outputs[0]) * static_cast<double>(call.inputs[0].layout.shape.back()) / 4;
  }
  if (const auto* convolution = std::get_if<Convolution>(&call.primitive)) {
    using enum Convolution::Role;
    const View& filter = convolution->yields == kFilter
                             ? call.outputs[0]
                             : call.inputs[convolution->yields == kImage ? 0 : 1];
    const View& result = convolution->yields == kResult ? call.outputs[0] : call.inputs[1];
    cost += size(result) * size(filter) / static_cast<double>(filter.layout.shape[3]) / 4;
  }
  // These two touch only the rows that they are given.
  if (std::holds_alternative<Gather>(call.primitive)) cost = 4 * size(call.outputs[0]);
  if (std::holds_alternative<Scatter>(call.primitive) && !call.overwrites.empty() &&
      call.overwrites[0] == 0)
    cost = 4 * size(call.inputs[2]);
  if (std::holds_alternative<Decompose>(call.primitive))
    cost *= static_cast<double>(call.inputs[0].layout.shape[1]);
  if (std::holds_alternative<Random>(call.primitive) ||
      std::holds_alternative<Sort>(call.primitive))
    cost *= 100;
  return cost;
}

}  // namespace tensorweir::ir

#include "kernels/ir/primitive.h"

namespace tensorweir::ir {

bool CanFail(const Primitive& primitive) { return std::holds_alternative<Check>(primitive); }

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
  if (std::holds_alternative<Random>(call.primitive)) cost *= 100;
  return cost;
}

}  // namespace tensorweir::ir

#include "kernels/ir/primitive.h"

#include <cmath>

namespace tensorweir::ir {

Call CallOf(const Tiled::Step& step, int64_t rows) {
  const auto views_of = [&](const std::vector<Tiled::Operand>& operands) {
    std::vector<View> views;
    for (const Tiled::Operand& operand : operands) {
      views.push_back(operand.view);
      if (operand.row_axis >= 0) views.back().layout.shape[operand.row_axis] = rows;
    }
    return views;
  };
  return {std::visit([](const auto& primitive) { return Primitive(primitive); }, step.primitive),
          views_of(step.inputs), views_of(step.outputs)};
}

std::string_view NameOf(const Primitive& primitive) {
  static constexpr std::array kNames = {"Map",
                                        "ReduceColumns",
                                        "Copy",
                                        "MatMul",
                                        "Pack",
                                        "Tiled",
                                        "Gather",
                                        "Scatter",
                                        "Scan",
                                        "Sort",
                                        "FirstOccurrence",
                                        "Convolution",
                                        "Depthwise",
                                        "MaxPool",
                                        "MaxUnpool",
                                        "Decompose",
                                        "Iota",
                                        "Check",
                                        "Random",
                                        "SplitComplex",
                                        "JoinComplex",
                                        "Fft"};
  static_assert(kNames.size() == std::variant_size_v<Primitive>);
  return kNames[primitive.index()];
}

int64_t PositionsOf(const Map& map, const View& first_input) {
  return first_input.layout.size() * (map.program[0].per_row ? map.row_length : 1);
}

bool CanFail(const Primitive& primitive) {
  const auto* decompose = std::get_if<Decompose>(&primitive);
  return std::holds_alternative<Check>(primitive) ||
         (decompose != nullptr && decompose->kind == Decompose::Kind::kSolve);
}

double EstimateCost(const Call& call) {
  const auto size = [](const View& view) { return static_cast<double>(view.layout.size()); };
  if (const auto* map = std::get_if<Map>(&call.primitive)) {
    // Each output is a store.
    double per_position = 0;
    double per_row = 0;
    for (const Map::Instruction& step : map->program)
      (step.per_row ? per_row : per_position) += Info(step.fn).cost;
    for (int result : map->results) ++(map->program[result].per_row ? per_row : per_position);
    if (map->row_length > 0) {
      // Reducing or broadcasting a row has a cost of its own, however short the row is.
      constexpr double kRowCost = 30;
      per_position += 1 + (per_row + kRowCost) / static_cast<double>(map->row_length);
    }
    return per_position * static_cast<double>(PositionsOf(*map, call.inputs[0]));
  }
  double cost = 0;
  if (const auto* tiled = std::get_if<Tiled>(&call.primitive)) {
    for (const Tiled::Step& step : tiled->steps) cost += EstimateCost(CallOf(step, tiled->rows));
    return cost * static_cast<double>(tiled->batches);
  }
  for (const View& view : call.inputs) cost += size(view);
  for (const View& view : call.outputs) cost += size(view);
  if (const auto* matmul = std::get_if<MatMul>(&call.primitive)) {
    const int64_t depth =
        NumElements(std::span(call.inputs[0].layout.shape).last(matmul->depth_axes));
    // Multiply-adds that stay in registers are several times cheaper than additions in memory.
    cost += size(call.outputs[0]) * static_cast<double>(depth) / 4;
    if (const std::optional<Activation>& activation = matmul->epilogue.activation) {
      for (const Map::Instruction& step : activation->map.program)
        cost += size(call.outputs[0]) * Info(step.fn).cost;
    }
  }
  const auto slide = [&](const Window& window, const View& windows) {
    cost += 2 * size(windows) * static_cast<double>(window.size[0] * window.size[1]);
  };
  if (const auto* depthwise = std::get_if<Depthwise>(&call.primitive))
    slide(depthwise->window, call.outputs[0]);
  if (const auto* pool = std::get_if<MaxPool>(&call.primitive))
    slide(pool->window, call.outputs[0]);
  if (const auto* unpool = std::get_if<MaxUnpool>(&call.primitive))
    slide(unpool->window, call.inputs[1]);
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
  if (const auto* fft = std::get_if<Fft>(&call.primitive))
    cost *= 2 * std::log2(2 * static_cast<double>(fft->length));
  if (std::holds_alternative<FirstOccurrence>(call.primitive)) cost *= 25;
  return cost;
}

}  // namespace tensorweir::ir

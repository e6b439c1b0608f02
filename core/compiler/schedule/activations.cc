#include "core/compiler/schedule/activations.h"

#include <algorithm>

namespace tensorweir {
namespace {

// A device's kernel takes each constant as a parameter, and repeats the steps for each result that
// a work-item holds.
constexpr size_t kMaxSteps = 32;

// Returns the Map as a function of the buffer `argument`, if its other inputs are constants.
std::optional<ir::Activation> AsActivation(const Program& program, const Instruction& instruction,
                                           int argument) {
  const ir::Map& map = *instruction.map();
  if (map.row_length != 0 || map.results.size() != 1 || map.program.size() > kMaxSteps ||
      map.program[map.results[0]].dtype != DType::kFloat32)
    return std::nullopt;
  ir::Activation activation{map};
  std::vector<int> numbers;
  for (const Operand& input : instruction.inputs) {
    const Tensor& constant = program.buffers[input.buffer].constant.tensor;
    if (input.buffer == argument && program.IsWhole(input)) {
      numbers.push_back(0);
    } else if (constant && constant.dtype() == DType::kFloat32 && input.view.layout.IsUniform()) {
      activation.constants.push_back(constant.elements<float>()[input.view.layout.offset]);
      numbers.push_back(static_cast<int>(activation.constants.size()));
    } else {
      return std::nullopt;
    }
  }
  for (ir::Map::Instruction& step : activation.map.program) {
    if (step.fn == ir::Fn::kInput) step.args[0] = numbers[step.args[0]];
  }
  return activation;
}

}  // namespace

void FuseActivations(Program& program) {
  if (std::ranges::none_of(program.instructions, &Instruction::IsMatMul)) return;
  const std::vector<int> reads = program.CountReads();
  std::vector<int> products(program.buffers.size(), -1);  // This has each result's position.
  const auto fuse = [&](const Instruction& instruction) {
    const auto input = std::ranges::find_if(
        instruction.inputs, [&](const Operand& each) { return products[each.buffer] >= 0; });
    if (input == instruction.inputs.end()) return false;
    const int buffer = input->buffer;
    Instruction& product = program.instructions[products[buffer]];
    if (std::ranges::count(instruction.inputs, buffer, &Operand::buffer) != reads[buffer] ||
        product.guard != instruction.guard ||
        product.placement.device != instruction.placement.device)
      return false;
    ir::Epilogue& epilogue = std::get<ir::MatMul>(std::get<ir::Primitive>(product.action)).epilogue;
    epilogue.activation = AsActivation(program, instruction, buffer);
    if (!epilogue.activation) return false;
    // A kernel takes its geometry from its output, which the Map may have seen reshaped.
    program.buffers[instruction.outputs[0]].type = program.buffers[buffer].type;
    product.outputs = instruction.outputs;
    std::ranges::copy(instruction.absorbed, std::back_inserter(product.absorbed));
    product.absorbed.push_back(instruction.node);
    return true;
  };
  for (Instruction& instruction : std::exchange(program.instructions, {})) {
    if (instruction.map() != nullptr && fuse(instruction)) continue;
    if (instruction.IsMatMul() && instruction.Is<ir::MatMul>())
      products[instruction.outputs[0]] = static_cast<int>(program.instructions.size());
    program.instructions.push_back(std::move(instruction));
  }
}

}  // namespace tensorweir

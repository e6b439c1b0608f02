#include "core/compiler/schedule/tiled_steps.h"

#include <algorithm>

#include "core/ops/support/dims.h"

namespace tensorweir {
namespace {

using ir::Tiled;

// These return the axes before `end`, or those from `begin` on. Only the latter keeps the offset.
Layout Leading(const Layout& layout, int end) {
  return {Head(layout.shape, end), Head(layout.strides, end)};
}
Layout Trailing(const Layout& layout, int begin) {
  return {Tail(layout.shape, begin), Tail(layout.strides, begin), layout.offset};
}

// Takes from the front of `layout` the axes that have `count` elements together, cutting one in two
// if need be. `count` must divide its size.
std::optional<Layout> TakeLeading(Layout& layout, int64_t count) {
  Coalesce({&layout, 1});
  Layout taken;
  int axis = 0;
  for (; count > 1; ++axis) {
    const int64_t size = layout.shape[axis];
    const int64_t part = std::min(size, count);
    if (std::max(size, count) % part != 0) return std::nullopt;
    taken.shape.push_back(part);
    taken.strides.push_back(layout.strides[axis] * (size / part));
    layout.shape[axis] /= part;
    count /= part;
  }
  if (axis > 0 && layout.shape[axis - 1] > 1) --axis;
  layout = Trailing(layout, axis);
  return taken;
}

// Sees the operand's elements, in their order, as [batches, rows, ...].
std::optional<Tiled::Operand> ByRows(const Operand& operand, RowSpace space) {
  Layout rest = operand.view.layout;
  if (rest.size() == 0 || rest.size() % (space.batches * space.rows) != 0) return std::nullopt;
  const std::optional<Layout> batches = TakeLeading(rest, space.batches);
  const std::optional<Layout> rows = batches ? TakeLeading(rest, space.rows) : std::nullopt;
  if (!rows || rows->rank() != 1) return std::nullopt;
  const Layout layout{Join(rows->shape, rest.shape), Join(rows->strides, rest.strides),
                      rest.offset};
  return Tiled::Operand{operand.buffer, {operand.view.dtype, layout}, *batches, 0};
}

Operand WholeOf(const Program& program, int buffer) {
  const TensorType& type = *program.buffers[buffer].type;
  return {buffer, {type.dtype, Layout::Dense(type.shape)}};
}

bool Append(const std::optional<Tiled::Operand>& operand, std::vector<Tiled::Operand>& operands) {
  if (operand) operands.push_back(*operand);
  return operand.has_value();
}

std::optional<Tiled::Step> MapStep(const Program& program, const Instruction& instruction,
                                   RowSpace space) {
  const ir::Map& map = *instruction.map();
  const int64_t unit = space.batches * space.rows * std::max<int64_t>(map.row_length, 1);
  if (ir::PositionsOf(map, instruction.inputs[0].view) % unit != 0) return std::nullopt;
  Tiled::Step step{map};
  for (const Operand& input : instruction.inputs) {
    if (!Append(ByRows(input, space), step.inputs)) return std::nullopt;
  }
  for (int output : instruction.outputs) {
    if (!Append(ByRows(WholeOf(program, output), space), step.outputs)) return std::nullopt;
  }
  return step;
}

const ir::MatMul* PlainMatMul(const Instruction& instruction) {
  const auto* matmul = instruction.As<ir::MatMul>();
  return matmul != nullptr && instruction.IsMatMul() && matmul->packed_columns == 0 ? matmul
                                                                                    : nullptr;
}

std::optional<Tiled::Step> MatMulStep(const Program& program, const Instruction& instruction,
                                      ir::MatMul matmul, RowSpace space) {
  const Operand& a = instruction.inputs[0];
  const Operand& b = instruction.inputs[1];
  const int depth_axis = a.view.layout.rank() - matmul.depth_axes;
  const int batch_axes = depth_axis - matmul.row_axes;
  Operand rows{a.buffer, {a.view.dtype, Leading(a.view.layout, depth_axis)}};
  Layout shared = Leading(b.view.layout, batch_axes);
  if (rows.view.layout.size() != space.batches * space.rows || space.batches % shared.size() != 0)
    return std::nullopt;
  std::optional<Tiled::Operand> first = ByRows(rows, space);
  if (!first) return std::nullopt;
  const Layout depth = Trailing(a.view.layout, depth_axis);
  first->view.layout = {Join({space.rows}, depth.shape),
                        Join({first->view.layout.strides[0]}, depth.strides), depth.offset};
  // The rows of one product may be those of several batches, as when heads share their keys.
  shared = {Join(shared.shape, {space.batches / shared.size()}), Join(shared.strides, {0})};
  matmul.row_axes = 1;
  Tiled::Step step{
      matmul,
      {*first, {b.buffer, {b.view.dtype, Trailing(b.view.layout, batch_axes)}, shared, -1}}};
  if (matmul.epilogue.bias) {
    const Operand& bias = instruction.inputs[2];
    step.inputs.push_back({bias.buffer, bias.view, {{space.batches}, {0}}, -1});
  }
  if (matmul.epilogue.addend && !Append(ByRows(instruction.inputs.back(), space), step.inputs))
    return std::nullopt;
  if (!Append(ByRows(WholeOf(program, instruction.outputs[0]), space), step.outputs))
    return std::nullopt;
  return step;
}

}  // namespace

std::optional<Tiled::Step> RowwiseStep(const Program& program, const Instruction& instruction,
                                       RowSpace space) {
  if (instruction.map() != nullptr) return MapStep(program, instruction, space);
  const ir::MatMul* matmul = PlainMatMul(instruction);
  return matmul == nullptr ? std::nullopt : MatMulStep(program, instruction, *matmul, space);
}

std::optional<Tiled::Step> SummingStep(const Program& program, const Instruction& instruction,
                                       RowSpace space) {
  const ir::MatMul* matmul = PlainMatMul(instruction);
  if (matmul == nullptr || matmul->depth_axes != 1 || matmul->epilogue != ir::Epilogue())
    return std::nullopt;
  const Layout& a = instruction.inputs[0].view.layout;
  const int batch_axes = a.rank() - matmul->row_axes - 1;
  if (Leading(a, batch_axes).size() != space.batches || a.shape.back() != space.rows)
    return std::nullopt;
  const auto per_batch = [&](const Operand& operand, int row_axis) -> Tiled::Operand {
    const Layout& layout = operand.view.layout;
    return {operand.buffer,
            {operand.view.dtype, Trailing(layout, batch_axes)},
            Leading(layout, batch_axes),
            row_axis};
  };
  const int output = instruction.outputs[0];
  const int64_t size = WholeOf(program, output).view.layout.size() / space.batches;
  return Tiled::Step{
      *matmul,
      {per_batch(instruction.inputs[0], matmul->row_axes), per_batch(instruction.inputs[1], 0)},
      {{output, {DType::kFloat32, Layout::Dense({size})}, {{space.batches}, {size}}, -1}}};
}

bool StaysInTile(const Program& program, const Tiled::Operand& operand, RowSpace space) {
  const Layout& layout = operand.view.layout;
  const int64_t batch_size =
      NumElements(program.buffers[operand.value].type->shape) / space.batches;
  const int64_t width = batch_size / space.rows;
  Layout batches = operand.batches;
  Coalesce({&batches, 1});
  if (operand.row_axis < 0 || layout.strides[operand.row_axis] != width ||
      (space.batches > 1 && batches.strides != Dims{batch_size}))
    return false;
  int64_t last = layout.offset;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (axis != operand.row_axis)
      last += (layout.shape[axis] - 1) * std::max<int64_t>(layout.strides[axis], 0);
  }
  return last < width;
}

}  // namespace tensorweir

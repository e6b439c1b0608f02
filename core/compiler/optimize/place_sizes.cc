#include "core/compiler/optimize/place_sizes.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/optimize/cached_values.h"
#include "core/compiler/optimize/prepack.h"
#include "core/compiler/schedule/fuse.h"
#include "core/compiler/schedule/tile.h"

namespace tensorweir {
namespace {

auto OtherDevices(const Environment& environment) {
  return std::views::iota(kHost + 1, static_cast<int>(environment.devices.size()));
}

// Whether tiling matches depends on much, so this tries it on a copy. The device with the smallest
// tiles takes the most scores. Those that another would leave whole are no larger than its tiles.
void FindTiled(const Program& program, const Environment& environment, MemorySavings& savings) {
  const auto tile_bytes = [&](int device) { return environment.evaluators[device]->TileBytes(); };
  const auto [finest, coarsest] = std::ranges::minmax(OtherDevices(environment), {}, tile_bytes);
  const auto is_large = [&, least = tile_bytes(finest)](int buffer) {
    const std::optional<TensorType>& type = program.buffers[buffer].type;
    return type && NumElements(type->shape) * SizeOf(type->dtype) > least;
  };
  const auto gives_much = [&](const Instruction& each) {
    return each.IsMatMul() && is_large(each.outputs[0]);
  };
  if (tile_bytes(coarsest) == INT64_MAX || std::ranges::none_of(program.instructions, gives_much))
    return;
  Program trial = program;
  for (Instruction& instruction : trial.instructions) {
    if (instruction.placement.device == kAnyDevice) instruction.placement.device = finest;
  }
  Fuse(trial);
  Tile(trial, environment);
  if (std::ranges::none_of(trial.instructions, &Instruction::Is<ir::Tiled>)) return;
  savings.tile_bytes = tile_bytes(coarsest);
  for (const Instruction& instruction : program.instructions) {
    for (int output : instruction.outputs) savings.is_tiled[output] = is_large(output);
  }
  for (const Instruction& instruction : trial.instructions) {
    for (int output : instruction.outputs) {
      // Scores that are computed again have new buffers, and may be whole there.
      if (output >= std::ssize(program.buffers)) {
        const TensorType& type = *trial.buffers[output].type;
        savings.tile_bytes =
            std::max(savings.tile_bytes, NumElements(type.shape) * SizeOf(type.dtype));
      } else {
        savings.is_tiled[output] = false;
      }
    }
  }
}

void FindPacked(const Program& program, const Environment& environment, MemorySavings& savings) {
  const std::vector<bool> is_kept = FindConstantAcrossRuns(program);
  const std::vector<int> reads = program.CountReads();
  for (const Instruction& instruction : program.instructions) {
    if (!instruction.IsMatMul() || !instruction.Is<ir::MatMul>()) continue;
    const int weights = instruction.inputs[1].buffer;
    if (!is_kept[weights] || reads[weights] != 1 || !HasPackableOperand(instruction, program))
      continue;
    for (const int device : OtherDevices(environment)) {
      if (const std::optional<View> form = KeptFormOf(instruction, program, device, environment)) {
        savings.packed_bytes[{weights, device}] =
            HostBlock::CapacityFor(form->layout.size() * SizeOf(form->dtype));
      }
    }
  }
}

}  // namespace

MemorySavings ForeseeSavings(const Program& program, const Environment& environment) {
  const Optimizations& enabled = environment.options.optimizations;
  MemorySavings savings{std::vector<bool>(program.buffers.size())};
  if (enabled.fuse) FindTiled(program, environment, savings);
  if (enabled.matmul_epilogues && enabled.cached_values &&
      environment.options.precision != Precision::kFloat32)
    FindPacked(program, environment, savings);
  return savings;
}

}  // namespace tensorweir

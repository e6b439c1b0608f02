#include "kernels/gpu/launch_list.h"

#include <algorithm>

#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"

namespace tensorweir::opencl {

bool Supports(const ir::Call& call, const Limits& limits) {
  const auto is_held = [&](const View& view) {
    return kPlainTypes.contains(view.dtype) &&
           (limits.has_float64 || view.dtype != DType::kFloat64);
  };
  if (!std::ranges::all_of(call.inputs, is_held) || !std::ranges::all_of(call.outputs, is_held))
    return false;
  if (const auto* map = std::get_if<ir::Map>(&call.primitive)) {
    return std::ranges::all_of(map->program, [&](const ir::Map::Instruction& step) {
      return step.fn <= ir::Fn::kBroadcastRow ||
             IsDefined(step.fn, map->program[step.args[0]].dtype);
    });
  }
  return std::visit(
      [](const auto& primitive) {
        return requires(LaunchListBuilder& builder) { Generate(primitive, builder); };
      },
      call.primitive);
}

LaunchList MakeLaunchList(const ir::Call& call, const Limits& limits) {
  LaunchListBuilder builder(call, limits);
  std::visit(
      [&](const auto& primitive) {
        if constexpr (requires { Generate(primitive, builder); }) Generate(primitive, builder);
      },
      call.primitive);
  return std::move(builder.launch_list);
}

}  // namespace tensorweir::opencl

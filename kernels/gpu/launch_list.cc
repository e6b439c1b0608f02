#include "kernels/gpu/launch_list.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/join.h"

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

LaunchList MakeLaunchList(std::span<const ir::Call> calls, const Limits& limits) {
  const auto arguments_of = [](const ir::Call& call) {
    return static_cast<int>(call.inputs.size() + call.outputs.size());
  };
  int first_argument = 0;
  int first_scratch = 0;
  for (const ir::Call& call : calls) first_scratch += arguments_of(call);
  LaunchList all;
  std::vector<std::vector<Launch>> rounds;  // Round i has each call's launch i.
  for (const ir::Call& call : calls) {
    LaunchListBuilder builder(call, limits);
    std::visit(
        [&](const auto& primitive) {
          if constexpr (requires { Generate(primitive, builder); }) Generate(primitive, builder);
        },
        call.primitive);
    auto& [scratch_bytes, launches] = builder.launch_list;
    const int arguments = arguments_of(call);
    for (Launch& launch : launches) {
      for (auto& [buffer, bytes] : launch.arguments) {
        if (buffer >= 0) buffer += buffer < arguments ? first_argument : first_scratch - arguments;
      }
    }
    rounds.resize(std::max(rounds.size(), launches.size()));
    for (size_t i = 0; i < launches.size(); ++i) rounds[i].push_back(std::move(launches[i]));
    std::ranges::copy(scratch_bytes, std::back_inserter(all.scratch_bytes));
    first_argument += arguments;
    first_scratch += static_cast<int>(scratch_bytes.size());
  }
  for (std::vector<Launch>& round : rounds)
    std::ranges::move(Join(std::move(round), limits), std::back_inserter(all.launches));
  return all;
}

std::string SourceOf(const Launch& launch) {
  const auto declare = [](std::string* text, const Parameter& parameter) {
    absl::StrAppend(text, parameter.type, " ", parameter.name);
  };
  return absl::StrCat("#define PARAMETERS ", absl::StrJoin(launch.parameters, ", ", declare), "\n",
                      launch.text);
}

}  // namespace tensorweir::opencl

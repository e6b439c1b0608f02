#include "kernels/gpu/launch_list.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "kernels/gpu/functions.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/join.h"

namespace tensorweir::gpu {
namespace {

void GenerateChain(const ir::Chain& chain, LaunchListBuilder& builder) {
  if (chain.calls.size() > 1) {
    return std::holds_alternative<ir::Copy>(chain.calls[1].primitive)
               ? GenerateMapIntoCopy(chain, builder)
               : GenerateReductions(chain, builder);
  }
  std::visit(
      [&](const auto& primitive) {
        if constexpr (requires { Generate(primitive, builder); }) Generate(primitive, builder);
      },
      chain.calls[0].primitive);
}

}  // namespace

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

LaunchList MakeLaunchList(std::span<const ir::Chain> wave, const Limits& limits) {
  int first_argument = 0;
  int first_scratch = 0;
  for (const ir::Chain& chain : wave) first_scratch += CountArguments(chain.calls);
  LaunchList all;
  std::vector<std::vector<Launch>> rounds;  // Round i has each chain's round i.
  for (const ir::Chain& chain : wave) {
    LaunchListBuilder builder(chain.calls, limits);
    GenerateChain(chain, builder);
    const int arguments = CountArguments(chain.calls);
    rounds.resize(std::max(rounds.size(), builder.rounds.size()));
    for (size_t i = 0; i < builder.rounds.size(); ++i) {
      for (Launch& launch : builder.rounds[i]) {
        for (auto& [buffer, bytes] : launch.arguments) {
          if (buffer >= 0)
            buffer += buffer < arguments ? first_argument : first_scratch - arguments;
        }
        rounds[i].push_back(std::move(launch));
      }
    }
    std::ranges::copy(builder.scratch_bytes, std::back_inserter(all.scratch_bytes));
    first_argument += arguments;
    first_scratch += static_cast<int>(builder.scratch_bytes.size());
  }
  for (std::vector<Launch>& round : rounds)
    std::ranges::move(Join(std::move(round), limits), std::back_inserter(all.launches));
  return all;
}

std::string Declarations(std::span<const Parameter> parameters) {
  return absl::StrJoin(parameters, ", ", [](std::string* text, const Parameter& parameter) {
    absl::StrAppend(text, parameter.type, " ", parameter.name);
  });
}

std::string SourceOf(const Launch& launch) {
  return absl::StrCat("#define PARAMETERS ", Declarations(launch.parameters), "\n", launch.prelude,
                      absl::StrJoin(launch.helpers, ""), launch.text);
}

}  // namespace tensorweir::gpu

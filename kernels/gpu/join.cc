// Launches of one program become the parts of a joined one. It has each part's parameters, and
// gives each part a range of its work-groups. A work-item picks its part's, and goes on as it would
// alone.
#include "kernels/gpu/join.h"

#include <algorithm>
#include <map>

#include "kernels/gpu/source.h"

namespace tensorweir::opencl {
namespace {

// Each number of parts is one more program to build, so a launch has room for one of these two. To
// join fewer than kMinParts would save less than that build costs.
constexpr size_t kMinParts = 3;
constexpr size_t kFewParts = 4;
constexpr size_t kManyParts = 16;

// Only the kernels of templates/map.cl know how to pick their part.
size_t CountFittingParts(const Launch& launch, const Limits& limits) {
  if (!launch.kernel.starts_with("map")) return 1;
  size_t bytes = ParameterBytes(sizeof(uint64_t));
  for (const Argument& argument : launch.arguments)
    bytes += ParameterBytes(argument.buffer >= 0 ? sizeof(uint64_t) : argument.bytes.size());
  return std::min(kManyParts, limits.parameter_bytes / bytes);
}

// The spare room repeats the last part, and gets no work-group.
Launch JoinParts(std::span<const Launch> parts, size_t room) {
  Launch joined{.kernel = parts[0].kernel};
  std::string pick = "#define PICK_PART size_t skipped = 0;";
  for (const auto& [type, name] : parts[0].parameters)
    absl::StrAppend(&pick, " ", type, " ", name, " = part0_", name, ";");
  for (size_t i = 0; i < room; ++i) {
    const Launch& part = parts[std::min(i, parts.size() - 1)];
    const std::string prefix = absl::StrCat("part", i, "_");
    for (const auto& [type, name] : part.parameters)
      joined.parameters.push_back({type, prefix + name});
    std::ranges::copy(part.arguments, std::back_inserter(joined.arguments));
    if (i > 0) {
      const std::string start = absl::StrCat("start", i);
      joined.parameters.push_back({"ulong", start});
      joined.arguments.push_back({.bytes = BytesOf(joined.groups)});
      absl::StrAppend(&pick, "\\\n  if (WHOLE_GROUP_NUMBER >= ", start, ") { skipped = ", start,
                      ";");
      for (const auto& [type, name] : part.parameters)
        absl::StrAppend(&pick, " ", name, " = ", prefix, name, ";");
      pick += " }";
    }
    if (i < parts.size()) joined.groups += part.groups;
  }
  joined.text = absl::StrCat(pick, "\n", parts[0].text);
  return joined;
}

}  // namespace

std::vector<Launch> Join(std::vector<Launch> launches, const Limits& limits) {
  if (launches.size() < kMinParts) return launches;
  std::map<std::string, std::vector<Launch>> by_source;
  for (Launch& launch : launches) by_source[SourceOf(launch)].push_back(std::move(launch));
  std::vector<Launch> joined;
  for (auto& [source, alike] : by_source) {
    const size_t fitting = CountFittingParts(alike[0], limits);
    std::span<Launch> rest = alike;
    while (std::min(rest.size(), fitting) >= kMinParts) {
      const size_t room = alike.size() <= kFewParts ? std::min(kFewParts, fitting) : fitting;
      const size_t count = std::min(room, rest.size());
      joined.push_back(JoinParts(rest.first(count), room));
      rest = rest.subspan(count);
    }
    std::ranges::move(rest, std::back_inserter(joined));
  }
  return joined;
}

}  // namespace tensorweir::opencl

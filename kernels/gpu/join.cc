// Launches become the parts of a joined one. It has each part's parameters, and gives each part a
// range of its work-groups. A work-item picks its part's, and goes on as it would alone. Parts of
// one program share their code.
#include "kernels/gpu/join.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "kernels/gpu/source.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {
namespace {

using absl::StrAppend;
using absl::StrCat;

// Each number of parts is one more program to build, so a program of more than two has room for one
// of these two numbers.
constexpr size_t kFewParts = 4;
constexpr size_t kManyParts = 16;
// This bounds the time that one build takes.
constexpr size_t kMaxPrograms = 4;

// Holds launches of one program. The spare room repeats the last, and gets no work-group.
struct Alike {
  std::vector<Launch> parts;
  size_t room;
};

// The templates of these kernels define nothing but macros, and find their place through
// GROUP_NUMBER and ITEM_NUMBER.
bool CanJoin(const Launch& launch) {
  return std::ranges::any_of(
      std::array{"map", "reduce", "copy", "multiply", "sum_parts"},
      [&](std::string_view prefix) { return launch.kernel.starts_with(prefix); });
}

size_t BytesOfPart(const Launch& launch) {
  size_t bytes = ParameterBytes(sizeof(uint64_t));
  for (const Argument& argument : launch.arguments)
    bytes += ParameterBytes(argument.buffer >= 0 ? sizeof(uint64_t) : argument.bytes.size());
  return bytes;
}

// Returns the launch's kernel as the function `name`, which leaves no macro behind.
std::string AsFunction(const Launch& launch, std::string_view name) {
  const std::string text = StrCat("#define PARAMETERS ", Declarations(launch.parameters),
                                  ", local ulong* pool, size_t skipped\n#define ", launch.kernel,
                                  " ", name, "\n", launch.text);
  std::string undefined = "#pragma OPENCL FP_CONTRACT OFF\n";
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::ConsumePrefix(&line, "#define "))
      StrAppend(&undefined, "#undef ", line.substr(0, line.find_first_of(" (")), "\n");
  }
  return text + undefined;
}

// Adds the parts to `joined`, and returns the statement that runs them through `function`.
std::string AddParts(const Alike& alike, const std::string& function, Launch& joined) {
  std::string picks;
  std::string arguments;
  for (size_t i = 0; i < alike.room; ++i) {
    const Launch& part = alike.parts[std::min(i, alike.parts.size() - 1)];
    const std::string prefix = StrCat(function, "_", i, "_");
    joined.parameters.push_back({"ulong", prefix + "skipped"});
    joined.arguments.push_back({.bytes = BytesOf(joined.groups)});
    std::ranges::copy(part.arguments, std::back_inserter(joined.arguments));
    StrAppend(&picks, i == 0 ? "size_t " : StrCat("if (number >= ", prefix, "skipped) { "),
              "skipped = ", prefix, "skipped;");
    for (const auto& [type, name] : part.parameters) {
      joined.parameters.push_back({type, prefix + name});
      StrAppend(&picks, " ", i == 0 ? type : "", " own_", name, " = ", prefix, name, ";");
      if (i == 0) StrAppend(&arguments, "own_", name, ", ");
    }
    picks += i == 0 ? "\n" : " }\n";
    if (i < alike.parts.size()) joined.groups += part.groups;
  }
  return StrCat("{\n", picks, function, "(", arguments, "pool, skipped);\n}");
}

Launch JoinParts(std::vector<Alike> programs) {
  if (programs.size() == 1 && programs[0].parts.size() == 1) return std::move(programs[0].parts[0]);
  Launch joined{.prelude = programs[0].parts[0].prelude, .text = templates::join};
  std::vector<std::string> kernels;
  std::string body;
  for (size_t i = 0; i < programs.size(); ++i) {
    const Launch& first = programs[i].parts[0];
    const std::string function = StrCat("program", i);
    for (const std::string& helper : first.helpers) {
      if (std::ranges::count(joined.helpers, helper) == 0) joined.helpers.push_back(helper);
    }
    joined.text += AsFunction(first, function);
    joined.shared_bytes = std::max(joined.shared_bytes, first.shared_bytes);
    kernels.push_back(first.kernel);
    std::string condition = StrCat("number >= ", function, "_0_skipped");
    if (i + 1 < programs.size()) StrAppend(&condition, " && number < program", i + 1, "_0_skipped");
    // PoCL miscompiles branches that have barriers unless they meet again at one.
    StrAppend(&body, "if (", condition, ") ", AddParts(programs[i], function, joined),
              "\nbarrier(CLK_LOCAL_MEM_FENCE);\n");
  }
  // The name is for profilers.
  joined.kernel = "joined_" + absl::StrJoin(kernels, "_");
  StrAppend(&joined.text, "ENTRY ", joined.kernel, "(", Declarations(joined.parameters),
            ") {\nlocal ulong pool[", joined.shared_bytes / 8 + 1,
            "] __attribute__((aligned(16)));\nconst size_t number = WHOLE_GROUP_NUMBER;\n", body,
            "}\n");
  return joined;
}

// Joins launches as far as their parameters fit.
void JoinAll(std::vector<Launch> launches, const Limits& limits, std::vector<Launch>& joined) {
  std::map<std::string, std::vector<Launch>> by_source;
  for (Launch& launch : launches) by_source[SourceOf(launch)].push_back(std::move(launch));
  std::vector<Alike> programs;
  size_t used = 0;
  for (auto& [source, all] : by_source) {
    const size_t each = BytesOfPart(all[0]);
    const size_t fitting = std::clamp<size_t>(limits.parameter_bytes / each, 1, kManyParts);
    for (std::span<Launch> rest = all; !rest.empty();) {
      const size_t wanted = all.size() > kFewParts ? kManyParts : kFewParts;
      const size_t room = std::min(fitting, rest.size() <= 2 ? rest.size() : wanted);
      // A launch has each program once.
      const bool is_more = rest.size() < all.size();
      const std::span<Launch> parts = rest.first(std::min(room, rest.size()));
      rest = rest.subspan(parts.size());
      if (!programs.empty() && (is_more || programs.size() == kMaxPrograms ||
                                std::cmp_greater(used + room * each, limits.parameter_bytes) ||
                                programs[0].parts[0].prelude != parts[0].prelude)) {
        joined.push_back(JoinParts(std::exchange(programs, {})));
        used = 0;
      }
      programs.push_back(
          {{std::move_iterator(parts.begin()), std::move_iterator(parts.end())}, room});
      used += room * each;
    }
  }
  if (!programs.empty()) joined.push_back(JoinParts(std::move(programs)));
}

}  // namespace

// All parts take as many registers as the one that needs most, so few work-groups fit on a compute
// unit beside a tiled matmul. That would slow a part which fills the device and is bound by memory.
std::vector<Launch> Join(std::vector<Launch> launches, const Limits& limits) {
  if (launches.size() < 2) return launches;
  const auto is_tiled = [](const Launch& launch) { return launch.kernel == "multiply"; };
  const bool has_tiled = std::ranges::any_of(launches, is_tiled);
  std::vector<Launch> joined;
  std::vector<Launch> with_tiled;
  std::vector<Launch> others;
  for (Launch& launch : launches) {
    const bool suits_tiled =
        has_tiled && (is_tiled(launch) || launch.groups <= limits.compute_units);
    (!CanJoin(launch) ? joined : suits_tiled ? with_tiled : others).push_back(std::move(launch));
  }
  JoinAll(std::move(with_tiled), limits, joined);
  JoinAll(std::move(others), limits, joined);
  return joined;
}

}  // namespace tensorweir::gpu

#include "core/compiler/ir/placement.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace tensorweir {
namespace {

struct DeviceSpec {
  std::string type = "*";
  std::string platform;  // This is a part of the platform's name.
  int index = -1;        // This counts among the devices that match. If negative, any will do.

  bool Matches(const DeviceInfo& device) const {
    return (type == "*" || absl::EqualsIgnoreCase(type, device.type)) &&
           absl::StrContains(device.platform, platform);
  }
};

// Returns the evaluator's own name, or "" if there is none. tensor_stream's "ruby" is the CPU.
std::string_view EvaluatorNamed(std::string_view text) {
  const std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  const std::string_view name = absl::StripSuffix(lower, "_evaluator");
  return name == "opencl" ? "opencl" : name == "cpu" || name == "ruby" ? "cpu" : "";
}

// Reads the words of "device:gpu:1", "gpu:1", "ts:opencl:vendor:1" or "ts:ruby:cpu".
bool ParsePart(std::span<const std::string> words, DeviceSpec& spec) {
  if (words[0] == "ts") {
    if (words.size() < 2 || EvaluatorNamed(words[1]).empty()) return false;
    spec.type = EvaluatorNamed(words[1]) == "cpu" ? "cpu" : "gpu";
    if (spec.type == "gpu" && words.size() > 2) spec.platform = words[2];
    words = words.subspan(std::min<size_t>(words.size(), 3));
  } else {
    const bool long_form = words[0] == "device" && words.size() > 1;
    if (long_form) words = words.subspan(1);
    spec.type = words[0];
    words = words.subspan(1);
    if (words.empty()) return long_form || spec.type == "cpu" || spec.type == "gpu";
  }
  return words.empty() ||
         (words.size() == 1 &&
          (words[0] == "*" || (absl::SimpleAtoi(words[0], &spec.index) && spec.index >= 0)));
}

// One server is every job, replica and task.
absl::StatusOr<DeviceSpec> ParseDevice(std::string_view text) {
  DeviceSpec spec;
  for (std::string_view part : absl::StrSplit(text, '/', absl::SkipEmpty())) {
    const std::vector<std::string> words = absl::StrSplit(absl::AsciiStrToLower(part), ':');
    if (words[0] == "job" || words[0] == "replica" || words[0] == "task" || words[0] == "default")
      continue;
    if (!ParsePart(words, spec)) {
      return InvalidArgument("cannot read the device ", Quote(text),
                             "; write it like '/device:CPU:0'");
    }
  }
  return spec;
}

}  // namespace

std::string_view Explain(Reason reason) {
  switch (reason) {
    case Reason::kOnlyDevice:
      return "the only device";
    case Reason::kRequested:
      return "requested";
    case Reason::kSubstitute:
      return "the requested device is absent, and placement is soft";
    case Reason::kColocated:
      return "colocated with its variable";
    case Reason::kEvaluatorOrder:
      return "the session's first evaluator";
    case Reason::kCost:
      return "the lowest estimated time, transfers included";
    case Reason::kNoRoom:
      return "the preferred device has no room for it";
    case Reason::kDeviceFault:
      return "the preferred device is out of use";
    case Reason::kInitialValue:
      return "a variable starts on the host, until a run shows where it is needed";
    case Reason::kUnsupported:
      return "the other device has no kernel for this op or type";
    case Reason::kHostArithmetic:
      return "shape arithmetic, counters and index checks stay on the host";
    case Reason::kHostFunction:
      return "the op runs only on the host";
    case Reason::kNoStep:
      break;
  }
  return "needs no step: it is an input, a constant, a view, or the same as another node";
}

bool PlacementPolicy::Allows(const DeviceInfo& device) const {
  return device.memory == nullptr || evaluators.empty() ||
         std::ranges::count(evaluators, device.evaluator) > 0;
}

absl::StatusOr<std::vector<std::string>> ChooseEvaluators(std::span<const std::string> names,
                                                          std::span<const DeviceInfo> devices) {
  std::vector<std::string> present;
  for (const std::string& text : names) {
    const std::string_view name = EvaluatorNamed(text);
    if (name.empty())
      return InvalidArgument("there is no evaluator ", Quote(text), ", only 'cpu' and 'opencl'");
    const auto serves = [&](const DeviceInfo& device) {
      return device.evaluator == name && device.is_usable();
    };
    if (std::ranges::any_of(devices, serves) && std::ranges::count(present, name) == 0)
      present.emplace_back(name);
  }
  if (present.empty() && !names.empty())
    return FailedPrecondition(
        "this server has no OpenCL device that works; add 'cpu' to the evaluators");
  return present;
}

absl::StatusOr<Placement> ResolveDevice(std::string_view requested,
                                        std::span<const DeviceInfo> devices,
                                        const PlacementPolicy& policy) {
  if (requested.empty()) return Placement();
  ASSIGN_OR_RETURN(const DeviceSpec spec, ParseDevice(requested));
  if (spec.type == "*" && spec.index <= 0) return Placement();
  int matches = 0;
  int last = kAnyDevice;
  for (int i = 0; i < std::ssize(devices); ++i) {
    if (!policy.Allows(devices[i]) || !spec.Matches(devices[i])) continue;
    if (matches++ >= spec.index) return Placement{i, Reason::kRequested};
    last = i;
  }
  if (policy.soft) return Placement{last == kAnyDevice ? kHost : last, Reason::kSubstitute};
  std::vector<std::string> names;
  for (const DeviceInfo& device : devices) {
    if (!policy.Allows(device)) continue;
    names.push_back(device.name());
    if (!spec.platform.empty() && !device.platform.empty())
      absl::StrAppend(&names.back(), " on ", device.platform);
  }
  return InvalidArgument("there is no device ", Quote(requested), ", only ",
                         absl::StrJoin(names, ", "), "; set allow_soft_placement to use another");
}

}  // namespace tensorweir

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/compiler/passes.h"

namespace tensorweir {
namespace {

struct DeviceSpec {
  std::string_view type = "*";
  int index = -1;  // Any.
};

// Reads "/job:j/replica:0/task:0/device:GPU:1" and "/gpu:1". One server is every job and task.
absl::StatusOr<DeviceSpec> ParseDevice(std::string_view text) {
  DeviceSpec spec;
  for (std::string_view part : absl::StrSplit(text, '/', absl::SkipEmpty())) {
    std::vector<std::string_view> words = absl::StrSplit(part, ':');
    if (words[0] == "job" || words[0] == "replica" || words[0] == "task") continue;
    const bool long_form = words[0] == "device";
    if (long_form) words.erase(words.begin());
    const bool numbered =
        words.size() == 2 &&
        (words[1] == "*" || (absl::SimpleAtoi(words[1], &spec.index) && spec.index >= 0));
    if (!numbered && !(long_form && words.size() == 1)) {
      return InvalidArgument("cannot read the device ", Quote(text),
                             "; write it like '/device:CPU:0'");
    }
    spec.type = words[0];
  }
  return spec;
}

}  // namespace

absl::StatusOr<int> Place(std::string_view requested, std::span<const DeviceInfo> devices,
                          bool soft) {
  ASSIGN_OR_RETURN(const DeviceSpec spec, ParseDevice(requested));
  for (int i = 0; i < std::ssize(devices); ++i) {
    if ((spec.type == "*" || absl::EqualsIgnoreCase(spec.type, devices[i].type)) &&
        (spec.index < 0 || spec.index == devices[i].index)) {
      return i;
    }
  }
  if (soft) return 0;
  const auto name = [](std::string* out, const DeviceInfo& device) { out->append(device.name()); };
  return InvalidArgument("there is no device ", Quote(requested), ", only ",
                         absl::StrJoin(devices, ", ", name),
                         "; set allow_soft_placement to use another");
}

}  // namespace tensorweir

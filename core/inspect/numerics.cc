#include "core/inspect/numerics.h"

#include <cmath>

#include "core/inspect/watched_run.h"

namespace tensorweir {
namespace {

enum Flaw : uint8_t { kNone, kInfinity, kNan };

// Returns the worst flaw, and the first element that has it.
std::pair<Flaw, int64_t> FindFlaw(const Tensor& value) {
  std::pair<Flaw, int64_t> worst(kNone, 0);
  if (!value || !kFloatTypes.contains(value.dtype())) return worst;
  VisitPlain(value.dtype(), [&]<typename T>(T) {
    const std::span<const T> elements = value.elements<T>();
    for (size_t i = 0; i < elements.size() && worst.first != kNan; ++i) {
      const auto number = Convert<double>(elements[i]);
      const Flaw flaw = std::isnan(number) ? kNan : std::isinf(number) ? kInfinity : kNone;
      if (flaw > worst.first) worst = {flaw, i};
    }
  });
  return worst;
}

absl::Status Report(std::string_view subject, const Tensor& value, int64_t position) {
  const double number = value.AsDouble(position);
  Dims index = value.shape();
  for (int64_t& size : std::views::reverse(index))
    size = std::exchange(position, position / size) % size;
  return absl::OutOfRangeError(absl::StrCat(subject, ", ", value.type(), ", has ",
                                            std::isnan(number) ? "NaN"
                                            : number > 0       ? "infinity"
                                                               : "-infinity",
                                            index.empty() ? "" : " at " + ShapeString(index)));
}

}  // namespace

absl::Status CheckNumerics(const HostCall& call) {
  const size_t inputs = call.node.inputs.size();
  // What it was given has passed, so it can only be the infinity of a constant.
  Flaw excused = call.node.op_name == "Const" ? kInfinity : kNone;
  for (const Value& input : call.inputs.first(inputs))
    excused = std::max(excused, FindFlaw(input.tensor).first);
  for (size_t port = 0; inputs + port < call.inputs.size(); ++port) {
    const Tensor& value = call.inputs[inputs + port].tensor;
    if (const auto [flaw, position] = FindFlaw(value); flaw > excused)
      return Report(absl::StrCat("output ", port), value, position);
  }
  return absl::OkStatus();
}

absl::Status CheckNumerics(const RunRequest& request) {
  for (const auto& [name, value] : request.feeds) {
    if (const auto [flaw, position] = FindFlaw(value); flaw != kNone)
      return Report("the feed of " + Quote(name), value, position);
  }
  return absl::OkStatus();
}

RunResult RunCheckingNumerics(Session& session, const RunRequest& request, const StopToken& stop) {
  RETURN_IF_ERROR(CheckNumerics(request));
  const auto check = [](HostCall& call) { return CheckNumerics(call); };
  return RunWatched(session, request, [&](const Node&) { return HostFunction(check); }, stop);
}

}  // namespace tensorweir

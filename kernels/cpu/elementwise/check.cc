#include <algorithm>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/elementwise/kernels.h"

namespace tensorweir::cpu {

namespace {

using Test = ir::Check::Test;

constexpr int64_t kPolledElements = 1 << 16;

// Returns the position of the first value that fails, or `count`.
template <typename T>
int64_t FindFailure(const ir::Check& check, const T* values, int64_t count) {
  const auto find = [&](const auto& passes) {
    return std::find_if_not(values, values + count, passes) - values;
  };
  const int64_t limit = check.limit;
  switch (check.test) {
    case Test::kIsIndex:
      return find([=](T x) { return std::cmp_greater_equal(+x, 0) && std::cmp_less(+x, limit); });
    case Test::kIsBelow:
      return find([=](T x) { return std::cmp_less(+x, 0) || std::cmp_less(+x, limit); });
    case Test::kIsNonNegative:
      return find([](T x) { return std::cmp_greater_equal(+x, 0); });
    default:
      return find([](T x) { return x != 0; });
  }
}

std::string Complaint(const ir::Check& check, const std::string& value) {
  if (check.test == Test::kIsNonZero) return "zero";
  if (check.test == Test::kIsNonNegative) return value + ", which is negative";
  return absl::StrCat(value, ", outside [0, ", check.limit, ")");
}

}  // namespace

KernelOr MakeKernel(const ir::Check& check, const ir::Call& call, int /*threads*/) {
  const Layout& layout = call.inputs[0].layout;
  return VisitPlain(call.inputs[0].dtype, [&]<typename T>(T) -> KernelOr {
    if constexpr (std::is_integral_v<T>) {
      return KernelFrom([check, offset = layout.offset, size = layout.size()](
                            void* const* args, const ir::KernelContext& context) {
        const T* values = static_cast<const T*>(args[0]) + offset;
        for (int64_t first = 0; first < size; first += kPolledElements) {
          if (first > 0 && context.stop != nullptr && context.stop->IsStopped())
            return context.stop->Check();
          const int64_t count = std::min(kPolledElements, size - first);
          const int64_t i = first + FindFailure(check, values + first, count);
          if (i == first + count) continue;
          if (check.test == Test::kHolds) return absl::InvalidArgumentError(check.noun);
          return absl::InvalidArgumentError(
              absl::StrCat("the ", check.noun, " at position ", i, " is ",
                           Complaint(check, absl::StrCat(+values[i]))));
        }
        return absl::OkStatus();
      });
    } else {
      return absl::UnimplementedError("only integers can be checked");
    }
  });
}

}  // namespace tensorweir::cpu

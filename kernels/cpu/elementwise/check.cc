#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/elementwise/kernels.h"

namespace tensorweir::cpu {

namespace {

using Test = ir::Check::Test;

constexpr int64_t kPolledElements = 1 << 20;

bool Passes(const ir::Check& check, auto value) {
  if (check.test == Test::kIsNonZero || check.test == Test::kHolds) return value != 0;
  if (std::cmp_less(value, 0)) return check.test == Test::kIsBelow;
  return check.test == Test::kIsNonNegative || std::cmp_less(value, check.limit);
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
        for (int64_t i = 0; i < size; ++i) {
          if (i % kPolledElements == kPolledElements - 1 && context.stop != nullptr &&
              context.stop->IsStopped())
            return context.stop->Check();
          if (Passes(check, +values[i])) continue;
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

#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/kernels.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Check& check, const ir::Call& call, Workers&) {
  const Layout& layout = call.inputs[0].layout;
  return VisitPlain(call.inputs[0].dtype, [&]<typename T>(T) -> KernelOr {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      return KernelFrom([check, offset = layout.offset, size = layout.size()](void* const* args) {
        const T* values = static_cast<const T*>(args[0]) + offset;
        for (int64_t i = 0; i < size; ++i) {
          const auto value = +values[i];
          if (check.test == ir::Check::Test::kIsNonZero) {
            if (value != 0) continue;
            return absl::InvalidArgumentError(
                absl::StrCat("the ", check.noun, " at position ", i, " is zero"));
          }
          if (std::cmp_less(value, 0) || std::cmp_greater_equal(value, check.limit)) {
            return absl::InvalidArgumentError(absl::StrCat("the ", check.noun, " at position ", i,
                                                           " is ", value, ", outside [0, ",
                                                           check.limit, ")"));
          }
        }
        return absl::OkStatus();
      });
    } else {
      return absl::UnimplementedError("only integers can be checked");
    }
  });
}

}  // namespace tensorweir::cpu

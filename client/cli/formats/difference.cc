#include "client/cli/formats/difference.h"

#include <algorithm>
#include <cmath>

#include "absl/functional/overload.h"

namespace tensorweir::cli {

absl::StatusOr<Difference> DifferenceOf(const Tensor& tensor, const Tensor& reference) {
  constexpr Difference kInfinite = {INFINITY, INFINITY};
  ASSIGN_OR_RETURN(const int64_t size, reference.Size());
  RETURN_IF_ERROR(tensor.Size().status());
  if (tensor.shape() != reference.shape()) return kInfinite;
  const auto number = absl::Overload{[](std::string_view) { return double{INFINITY}; },
                                     [](auto value) { return static_cast<double>(value); }};
  Difference difference;
  double errors = 0;
  double squares = 0;
  for (int64_t i = 0; i < size; ++i) {
    const Value got = ElementAt(tensor, i);
    const Value wanted = ElementAt(reference, i);
    const double x = std::visit(number, got);
    const double y = std::visit(number, wanted);
    if (std::isfinite(y)) squares += y * y;
    if (got == wanted || (std::isnan(x) && std::isnan(y))) continue;
    if (!std::isfinite(x - y)) return kInfinite;
    errors += (x - y) * (x - y);
    difference.largest = std::max(difference.largest, std::abs(x - y));
  }
  if (errors > 0) difference.relative = std::sqrt(errors / squares);
  return difference;
}

}  // namespace tensorweir::cli

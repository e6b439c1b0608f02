// Sorting the slices of a tensor, as a dictionary sorts words.

#include <cmath>
#include <compare>

#include "core/ops/support/dims.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

// A NaN comes after all numbers.
template <typename T>
std::weak_ordering Compare(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, std::string> || std::is_integral_v<T>) {
    return a <=> b;
  } else {
    const auto x = Convert<double>(a);
    const auto y = Convert<double>(b);
    if (x < y) return std::weak_ordering::less;
    return x > y ? std::weak_ordering::greater : std::isnan(x) <=> std::isnan(y);
  }
}

absl::Status Sort(HostCall& call) {
  const Tensor& x = call.tensor(0);
  ASSIGN_OR_RETURN(const int axis, NormalizeAxis(call.attr<int64_t>("axis"), x.shape().size()));
  const int64_t count = x.shape()[axis];
  ASSIGN_OR_RETURN(Tensor result, call.Allocate({count}));
  const std::span<int64_t> order = result.mutable_elements<int64_t>();
  std::iota(order.begin(), order.end(), 0);
  const int64_t size = x.size();
  if (size == 0) return absl::OkStatus();
  const int64_t width = NumElements(Tail(x.shape(), axis + 1));
  VisitElement(x.dtype(), [&]<typename T>(const T&) {
    const T* elements = x.elements<T>().data();
    std::ranges::sort(order, [&](int64_t a, int64_t b) {
      for (int64_t outer = 0; outer < size; outer += count * width) {
        for (int64_t i = outer; i < outer + width; ++i) {
          Pacer::Count(4);
          const std::weak_ordering found =
              Compare(elements[a * width + i], elements[b * width + i]);
          if (std::is_neq(found)) return std::is_lt(found);
        }
      }
      return a < b;
    });
  });
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  ops.Add("LexicalOrder(x: T) -> (order: int64)")
      .Summary("The positions of the slices along an axis, in ascending order of the slices.")
      .Type("T", kPlainOrStringTypes)
      .Optional("axis", int64_t{0})
      .Shape([](ShapeContext& c) -> absl::Status {
        if (!c.shape(0).has_rank()) return c.SetShape(Dims{kUnknown});
        ASSIGN_OR_RETURN(const int axis, NormalizeAxis(c.attr<int64_t>("axis"), c.shape(0).rank()));
        return c.SetShape(Dims{c.shape(0).dim(axis)});
      })
      .Lower(OnHost(Sort));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

#include "core/ops/support/memory_order.h"

#include <algorithm>
#include <cstdlib>

#include "core/ops/support/dims.h"

namespace tensorweir {
namespace {

// Returns how many elements the layout has without its repeats.
int64_t DistinctSize(const Layout& layout) {
  int64_t size = 1;
  for (int axis = 0; axis < layout.rank(); ++axis)
    size *= layout.strides[axis] == 0 ? 1 : layout.shape[axis];
  return size;
}

// Returns the axes from the outermost in memory to the innermost, or nothing if that is their own
// order, or if elements repeat or windows overlap. An axis of size 1 stays where it is.
std::optional<Dims> AxesInMemory(const Layout& layout) {
  Dims places;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1) places.push_back(axis);
  }
  const auto stride = [&](int64_t axis) { return std::abs(layout.strides[axis]); };
  if (std::ranges::is_sorted(places, std::greater(), stride)) return std::nullopt;
  Dims sorted = places;
  std::ranges::stable_sort(sorted, std::greater(), stride);
  if (stride(sorted.back()) == 0) return std::nullopt;
  Dims order = AxisRange(0, layout.rank());
  for (size_t i = 0; i < sorted.size(); ++i) {
    if (i > 0 && stride(sorted[i - 1]) <= stride(sorted[i]) * (layout.shape[sorted[i]] - 1))
      return std::nullopt;
    order[places[i]] = sorted[i];
  }
  return order;
}

}  // namespace

MemoryOrder::MemoryOrder(Dims order) : order_(std::move(order)), places_(order_.size()) {
  for (int64_t place = 0; place < std::ssize(order_); ++place) places_[order_[place]] = place;
}

std::optional<MemoryOrder> MemoryOrder::Of(std::span<const Array> arrays) {
  // A transposed matrix is often a gradient, whose update must be in its variable's order.
  if (arrays[0].rank() <= 2) return std::nullopt;
  int64_t largest = 0;
  for (const Array& array : arrays) largest = std::max(largest, DistinctSize(array.layout));
  std::optional<Dims> chosen;
  for (const Array& array : arrays) {
    if (DistinctSize(array.layout) < largest) continue;
    std::optional<Dims> order = array.size() > 0 ? AxesInMemory(array.layout) : std::nullopt;
    if (!order) return std::nullopt;
    if (!chosen) chosen = std::move(order);
  }
  return chosen ? std::optional(MemoryOrder(*std::move(chosen))) : std::nullopt;
}

Dims MemoryOrder::In(const Dims& by_axis) const {
  Dims ordered;
  for (int64_t axis : order_) ordered.push_back(by_axis[axis]);
  return ordered;
}

}  // namespace tensorweir

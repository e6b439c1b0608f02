// Computing in the order in which an array lies in memory, and not in the order of its axes.
//
// A convolution's result is channels-last in memory, whatever its node calls for. What follows it
// in a channels-first graph thus sees a transposed view. Working in that view's own order keeps
// such steps whole, so that they fuse, and lets the next convolution read them with no copy.
#pragma once

#include <optional>
#include <span>

#include "core/ops/support/array.h"

namespace tensorweir {

class MemoryOrder {
 public:
  // Returns the order of the largest of some arrays of one rank. It returns nothing if one of the
  // largest lies in the order of its axes already, or if they are only matrices.
  static std::optional<MemoryOrder> Of(std::span<const Array> arrays);

  // These transpose an array into this order, and a result back out of it.
  Array In(const Array& x) const { return Transpose(x, order_); }
  Array Out(const Array& x) const { return Transpose(x, places_); }
  // Reorders a list that has an element for each axis.
  Dims In(const Dims& by_axis) const;
  // Returns where an axis is in this order.
  int PlaceOf(int64_t axis) const { return static_cast<int>(places_[axis]); }

 private:
  explicit MemoryOrder(Dims order);

  Dims order_;
  Dims places_;
};

}  // namespace tensorweir

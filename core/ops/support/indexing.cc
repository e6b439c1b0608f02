#include "core/ops/support/indexing.h"

#include <bit>

#include "core/ops/support/complex.h"
#include "core/ops/support/memory_order.h"

namespace tensorweir {

namespace {

Array PackedAs(const Array& x, const Dims& shape) { return Reshape(Packed(x), shape); }

Array IndexList(const Array& indices) {
  return PackedAs(Cast(indices, DType::kInt64), {indices.size()});
}

// Reshapes x to [outer, rows, width], where the rows are those of `axis`.
Array AsTable(const Array& x, int axis) {
  return PackedAs(
      x, {NumElements(Head(x.shape(), axis)), x.dim(axis), NumElements(Tail(x.shape(), axis + 1))});
}

// Builds a Copy.
class CopyBuilder {
 public:
  void Add(const Array& part, const Layout& window) {
    if (window.size() == 0) return;
    parts_.push_back(BroadcastTo(part, window.shape));
    copy_.windows.push_back(window);
  }
  Array Finish(const Array& like, const Dims& shape) {
    if (parts_.size() == 1 && copy_.windows[0] == Layout::Dense(shape)) return parts_[0];
    return like.emitter->Emit(std::move(copy_), std::move(parts_), {{like.dtype, shape}})[0];
  }

 private:
  ir::Copy copy_;
  std::vector<Array> parts_;
};

}  // namespace

Array MoveAxis(const Array& x, int from, int to) {
  Dims order = AxisRange(0, x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return Transpose(x, order);
}

Array Positions(Emitter& emitter, const Dims& shape, int axis) {
  return Reshape(Iota(emitter, DType::kInt64, shape[axis]),
                 WithSize(Dims(shape.size(), 1), axis, shape[axis]));
}

Array SlidingWindows(const Array& x, int axis, int64_t count, int64_t step, int64_t length,
                     int64_t gap) {
  Layout layout = x.layout.Slice(axis, 0, count, step);
  layout.shape.push_back(length);
  layout.strides.push_back(length > 1 ? x.layout.strides[axis] * gap : 0);
  return x.WithLayout(layout);
}

Array Concat(const std::vector<Array>& parts, int axis) {
  if (const std::optional<MemoryOrder> order = MemoryOrder::Of(parts)) {
    std::vector<Array> ordered;
    for (const Array& part : parts) ordered.push_back(order->In(part));
    return order->Out(Concat(ordered, order->PlaceOf(axis)));
  }
  Dims shape = WithSize(parts[0].shape(), axis, 0);
  for (const Array& part : parts) shape[axis] += part.dim(axis);
  const Layout whole = Layout::Dense(shape);
  CopyBuilder copy;
  int64_t start = 0;
  for (const Array& part : parts) {
    copy.Add(part, whole.Slice(axis, start, part.dim(axis)));
    start += part.dim(axis);
  }
  return copy.Finish(parts[0], shape);
}

Array Pad(const Array& x, const Dims& before, const Dims& after, const Array& value) {
  if (const std::optional<MemoryOrder> order = MemoryOrder::Of({&x, 1}))
    return order->Out(Pad(order->In(x), order->In(before), order->In(after), value));
  Dims shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] += before[axis] + after[axis];
  Layout inner = Layout::Dense(shape);
  CopyBuilder copy;
  for (int axis = 0; axis < x.rank(); ++axis) {
    copy.Add(value, inner.Slice(axis, 0, before[axis]));
    copy.Add(value, inner.Slice(axis, before[axis] + x.dim(axis), after[axis]));
    inner = inner.Slice(axis, before[axis], x.dim(axis));
  }
  copy.Add(x, inner);
  return copy.Finish(x, shape);
}

Array Overwrite(const Array& base, const Layout& window, const Array& value) {
  CopyBuilder copy;
  if (window.size() < base.size()) copy.Add(base, Layout::Dense(base.shape()));
  copy.Add(value, window);
  return copy.Finish(base, base.shape());
}

Array Gather(const Array& x, int axis, const Array& indices) {
  const Dims shape = Join(Head(x.shape(), axis), indices.shape(), Tail(x.shape(), axis + 1));
  // With no rows to pick from, a check of the indices fails first.
  if (x.size() == 0) return Full(*x.emitter, x.dtype, shape, 0);
  return x.emitter->Emit(ir::Gather{}, {AsTable(x, axis), IndexList(indices)},
                         {{x.dtype, shape}})[0];
}

Array Scatter(const Array& base, const Array& indices, const Array& updates,
              std::optional<ir::Fn> combine) {
  if (base.size() == 0 || indices.size() == 0) return base;
  if (IsComplex(base) && (combine == ir::Fn::kAdd || combine == ir::Fn::kSub)) {
    const Parts old = PartsOf(base);
    const Parts added = PartsOf(updates);
    return Complex(Scatter(old.real, indices, added.real, combine),
                   Scatter(old.imaginary, indices, added.imaginary, combine));
  }
  const Array table = combine ? Widen(base) : base;
  const Array rows =
      BroadcastTo(combine ? Widen(updates) : updates, Join(indices.shape(), Tail(base.shape(), 1)));
  const int64_t width = base.size() / base.dim(0);
  return Cast(base.emitter->Emit(ir::Scatter{combine},
                                 {PackedAs(table, {base.dim(0), width}), IndexList(indices),
                                  PackedAs(rows, {indices.size(), width})},
                                 {{table.dtype, base.shape()}})[0],
              base.dtype);
}

Array FlatIndices(const Array& coordinates, const Dims& dims, bool forgive) {
  const Dims shape = Head(coordinates.shape(), -1);
  Array flat = Full(*coordinates.emitter, DType::kInt64, shape, 0);
  Array valid = Full(*coordinates.emitter, DType::kBool, {}, 1);
  for (int i = 0; i < std::ssize(dims); ++i) {
    const Array index =
        Cast(Reshape(Slice(coordinates, coordinates.rank() - 1, i, 1), shape), DType::kInt64);
    if (forgive) {
      valid = valid & (index >= 0) & (index < dims[i]);
    } else {
      CheckIndices(index, dims[i], "index for axis " + std::to_string(i));
    }
    flat = i == 0 ? index : flat * dims[i] + index;
  }
  return forgive ? Select(valid, flat, -1) : flat;
}

Array Scan(ir::Fn combine, const Array& x, int axis) {
  if (x.dim(axis) <= 1) return x;
  if (IsComplex(x)) return ScanComplex(combine, x, axis);
  const Array table = AsTable(Widen(x), axis);
  return Cast(x.emitter->Emit(ir::Scan{combine}, {table}, {{table.dtype, x.shape()}})[0], x.dtype);
}

Array ArgSort(const Array& x, int64_t count, bool descending) {
  const Array keys = kFloatTypes.contains(x.dtype) || x.dtype == DType::kUint64
                         ? Widen(x)
                         : Cast(x, DType::kInt64);
  const Dims outer = Head(x.shape(), -1);
  return x.emitter->Emit(ir::Sort{descending}, {PackedAs(keys, {NumElements(outer), x.dim(-1)})},
                         {{DType::kInt64, Join(outer, {count})}})[0];
}

Array FirstOccurrence(const Array& x) {
  return x.emitter->Emit(ir::FirstOccurrence{}, {IndexList(x)}, {{DType::kInt64, x.shape()}})[0];
}

Array FirstTrue(const Array& condition, int axis) {
  const int64_t length = condition.dim(axis);
  // A vector holds twice as many of the narrower type.
  const Array positions = Cast(Positions(*condition.emitter, condition.shape(), axis),
                               length <= INT32_MAX ? DType::kInt32 : DType::kInt64);
  return Cast(Reduce(ir::Reduction::kMin, Select(condition, positions, length), {axis}),
              DType::kInt64);
}

// A binary search of all the values at once, which settles one bit of each answer at a time.
Array SearchSorted(const Array& rows, const Array& values, bool inclusive) {
  const int64_t length = rows.dim(1);
  const Array all = Flatten(Packed(rows));
  const Array before_row = Positions(*rows.emitter, rows.shape(), 0) * length - 1;
  Array count = Full(*rows.emitter, DType::kInt64, values.shape(), 0);
  for (uint64_t step = std::bit_floor<uint64_t>(length); step > 0; step /= 2) {
    const Array more = Min(count + step, length);
    const Array last = Gather(all, 0, before_row + more);
    count = inclusive ? Select(values < last, count, more) : Select(last < values, more, count);
  }
  return count;
}

}  // namespace tensorweir

#include "core/ops/support/array.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/ops/support/complex.h"
#include "core/ops/support/indexing.h"
#include "core/ops/support/memory_order.h"

namespace tensorweir {
namespace {

using ir::Fn;
using ir::Reduction;

Dims Broadcasted(Dims a, Dims b) { return BroadcastShapes(std::move(a), std::move(b))->dims(); }

Array EmitMap(Fn fn, std::vector<Array> args, DType result) {
  Dims shape;
  for (const Array& arg : args) shape = Broadcasted(shape, arg.shape());
  for (Array& arg : args) arg = BroadcastTo(arg, shape);
  // Along an axis where every argument repeats, one result is computed and repeated too.
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const auto repeats = [&](const Array& arg) { return arg.layout.strides[axis] == 0; };
    if (shape[axis] <= 1 || !std::ranges::all_of(args, repeats)) continue;
    for (Array& arg : args) arg.layout.shape[axis] = 1;
  }
  const std::optional<MemoryOrder> order = MemoryOrder::Of(args);
  if (order) {
    for (Array& arg : args) arg = order->In(arg);
  }
  ir::Map map;
  ir::Map::Instruction last{fn, result};
  for (int i = 0; i < std::ssize(args); ++i) {
    map.program.push_back({Fn::kInput, args[i].dtype, {i}});
    last.args[i] = i;
  }
  map.program.push_back(last);
  map.results = {static_cast<int>(args.size())};
  const TensorType type{result, args[0].shape()};
  Emitter& emitter = *args[0].emitter;
  const Array computed = emitter.Emit(std::move(map), std::move(args), {type})[0];
  return BroadcastTo(order ? order->Out(computed) : computed, shape);
}

ir::Map PassThrough(DType dtype) { return {{{Fn::kInput, dtype}}, {0}}; }

Array MatrixOperand(const Array& x, const Dims& batch) {
  const Array usable =
      x.dtype == DType::kFloat32 || TransposeMatrices(x).layout.IsDense() ? x : Packed(x);
  Dims shape = batch;
  shape.insert(shape.end(), {x.dim(-2), x.dim(-1)});
  return BroadcastTo(usable, shape);
}

// The operands have one batch shape.
Array MultiplyFloats(const Array& a, const Array& b) {
  const int rank = a.rank();
  // In a matrix-vector product, the one column would leave most of each vector idle.
  if (constexpr int64_t kMinLength = 32; b.dim(-1) == 1) {
    if (a.layout.strides[rank - 1] == 1 && a.dim(-1) >= kMinLength)
      return Sum(a * TransposeMatrices(b), {rank - 1});
    if (a.dim(-2) > 1 && a.layout.strides[rank - 2] == 1)
      return TransposeMatrices(MultiplyFloats(TransposeMatrices(b), TransposeMatrices(a)));
  }
  // A batch of matrices that are all multiplied by the same one is one tall matrix.
  if (!Layout{Head(b.shape(), -2), Head(b.layout.strides, -2)}.IsUniform())
    return Contract(a, b, 1, 1);
  return Contract(a,
                  b.WithLayout({Tail(b.shape(), -2), Tail(b.layout.strides, -2), b.layout.offset}),
                  rank - 1, 1);
}

}  // namespace

Array Full(Emitter& emitter, DType dtype, const Dims& shape, double value) {
  const Tensor element =
      dtype == DType::kString ? Tensor::Of<std::string>({}, {""}) : Tensor::Scalar(dtype, value);
  return BroadcastTo(emitter.Constant(element), shape);
}

Array Iota(Emitter& emitter, DType dtype, int64_t size) {
  return emitter.Emit(ir::Iota{}, {}, {{dtype, {size}}})[0];
}

Array TransposeMatrices(const Array& x) {
  Dims order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.end()[-1], order.end()[-2]);
  return Transpose(x, order);
}

Array Reshape(const Array& x, const Dims& shape) {
  if (std::optional<Layout> layout = x.layout.Reshape(shape))
    return x.WithLayout(*std::move(layout));
  return Duplicate(x).WithLayout(Layout::Dense(shape));
}

Array Packed(const Array& x) { return x.layout.IsDense() ? x : Duplicate(x); }

Array Duplicate(const Array& x) {
  // A Map can fuse with its neighbours, but moves only plain types.
  ir::Primitive copy = PassThrough(x.dtype);
  if (!kPlainTypes.contains(x.dtype)) copy = ir::Copy{{Layout::Dense(x.shape())}};
  return x.emitter->Emit(std::move(copy), {x}, {{x.dtype, x.shape()}})[0];
}

Array Apply(Fn fn, std::vector<Array> args) {
  if (IsComplex(args.back())) return ApplyToComplex(fn, args);
  const DType result = ir::Info(fn).result == ir::FnInfo::kBool ? DType::kBool : args.back().dtype;
  for (Array& arg : args) arg = Widen(arg);
  const DType computed = kHalfTypes.contains(result) ? DType::kFloat32 : result;
  return Cast(EmitMap(fn, std::move(args), computed), result);
}

Array Cast(const Array& x, DType dtype) {
  if (x.dtype == dtype) return x;
  if (IsComplex(x) || kComplexTypes.contains(dtype)) return CastComplex(x, dtype);
  return EmitMap(Fn::kCast, {x}, dtype);
}

Array Widen(const Array& x) { return kHalfTypes.contains(x.dtype) ? Cast(x, DType::kFloat32) : x; }

Array operator/(const Array& x, const Array& y) {
  if (kIntegerTypes.contains(y.dtype) && x.size() > 0) {
    Check({.test = ir::Check::Test::kIsNonZero, .noun = "integer divisor"}, y);
  }
  return Apply(Fn::kDiv, {x, y});
}

Array Select(const Array& condition, const Array& yes, const Array& no) {
  if (yes.dtype != DType::kString) return Apply(Fn::kSelect, {condition, yes, no});
  const Array both = Concat({Flatten(yes), Flatten(no)}, 0);
  const Array positions = Iota(*yes.emitter, DType::kInt64, both.size());
  return Gather(both, 0,
                Select(condition, Reshape(Slice(positions, 0, 0, yes.size()), yes.shape()),
                       Reshape(Slice(positions, 0, yes.size(), no.size()), no.shape())));
}

Array Neutral(Emitter& emitter, Reduction reduction, DType dtype, bool finite) {
  if (reduction == Reduction::kSum) return Full(emitter, dtype, {}, 0);
  if (reduction == Reduction::kProduct) return Full(emitter, dtype, {}, 1);
  const bool lowest = reduction == Reduction::kMax;
  if (kHalfTypes.contains(dtype) || (kFloatTypes.contains(dtype) && !finite)) {
    const double largest = dtype == DType::kFloat16 ? 0x1.ffcp15 : 0x1.fep127;
    return Full(emitter, dtype, {},
                (lowest ? -1 : 1) * (finite ? largest : std::numeric_limits<double>::infinity()));
  }
  return emitter.Constant(VisitPlain(dtype, [&]<typename T>(T) {
    return Tensor::Of<T>(
        {}, {lowest ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max()});
  }));
}

Array Reduce(Reduction reduction, const Array& x, const Dims& axes) {
  Dims shape = x.shape();
  for (int64_t axis : axes) shape[axis] = 1;
  if (x.size() == 0) return BroadcastTo(Neutral(*x.emitter, reduction, x.dtype), shape);
  if (shape == x.shape()) return x;
  if (IsComplex(x)) return ReduceComplex(reduction, x, axes);
  if (const std::optional<MemoryOrder> order = MemoryOrder::Of({&x, 1})) {
    Dims places;
    for (int64_t axis : axes) places.push_back(order->PlaceOf(axis));
    return order->Out(Reduce(reduction, order->In(x), places));
  }

  Dims outer;  // These kept axes come before the first reduced one.
  Dims reduced;
  Dims inner;  // These are the other kept axes.
  bool ends_reduced = false;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool kept = shape[axis] == x.dim(axis);
    (!kept ? reduced : reduced.empty() ? outer : inner).push_back(axis);
    if (x.dim(axis) > 1) ends_reduced = !kept;
  }
  const int64_t length = x.size() / NumElements(shape);
  const Array wide = Widen(x);
  const auto ordered = [&](const Dims& second, const Dims& third) {
    Dims order = outer;
    order.insert(order.end(), second.begin(), second.end());
    order.insert(order.end(), third.begin(), third.end());
    return Transpose(wide, order);
  };
  // Either way the input's last axis stays last, so that memory is read in order.
  if (ends_reduced) {
    ir::Map map = PassThrough(wide.dtype);
    map.program.push_back({Fn::kReduceRow, wide.dtype, {0}, /*per_row=*/true, reduction});
    map.results = {1};
    map.row_length = length;
    return Cast(x.emitter->Emit(map, {ordered(inner, reduced)}, {{wide.dtype, shape}})[0], x.dtype);
  }
  int64_t columns = 1;
  for (int64_t axis : inner) columns *= x.dim(axis);
  const Array table =
      Reshape(Packed(ordered(reduced, inner)), {x.size() / length / columns, length, columns});
  return Cast(x.emitter->Emit(ir::ReduceColumns{reduction}, {table}, {{wide.dtype, shape}})[0],
              x.dtype);
}

Array MatMul(const Array& a, const Array& b) {
  const Dims batch = Broadcasted({a.shape().begin(), a.shape().end() - 2},
                                 {b.shape().begin(), b.shape().end() - 2});
  Dims shape = batch;
  shape.insert(shape.end(), {a.dim(-2), b.dim(-1)});
  if (a.size() == 0 || b.size() == 0) return Full(*a.emitter, a.dtype, shape, 0);
  if (IsComplex(a)) return MultiplyComplexMatrices(a, b);
  // Narrow integers wrap to the same result, whenever they do it.
  const auto wide = [](const Array& x) {
    return kIntegerTypes.contains(x.dtype) && SizeOf(x.dtype) < 4 ? Cast(x, DType::kInt32)
                                                                  : Widen(x);
  };
  const Array left = MatrixOperand(wide(a), batch);
  const Array right = MatrixOperand(wide(b), batch);
  if (left.dtype == DType::kFloat32) return Cast(MultiplyFloats(left, right), a.dtype);
  return Cast(a.emitter->Emit(ir::MatMul{}, {left, right}, {{left.dtype, shape}})[0], a.dtype);
}

Array Contract(const Array& a, const Array& b, int row_axes, int depth_axes) {
  return a.emitter->Emit(ir::MatMul{row_axes, depth_axes}, {a, b},
                         {{a.dtype, Join(Head(a.shape(), -depth_axes), {b.dim(-1)})}})[0];
}

void Check(ir::Check check, const Array& values) {
  if (values.size() > 0) values.emitter->Emit(std::move(check), {Packed(values)}, {});
}

void CheckIndices(const Array& indices, int64_t limit, std::string noun) {
  Check({ir::Check::Test::kIsIndex, limit, std::move(noun)}, indices);
}

}  // namespace tensorweir

#include "core/formats/onnx/support/sizes.h"

#include <algorithm>
#include <numeric>

namespace tensorweir::onnx_import {
namespace {

// A negative number is left for the op that takes it to refuse.
PartialShape KnownPart(const Sizes& sizes) {
  Dims dims;
  for (const Size& size : sizes)
    dims.push_back(size.is_known() ? std::max(size.number(), kUnknown) : kUnknown);
  return dims;
}

}  // namespace

Size Size::Combine(std::string_view op, const Size& a, const Size& b) {
  const Expr& like = a.is_known() ? b.scalar_ : a.scalar_;
  return Size(Op(op, {a.AsExpr(like), b.AsExpr(like)}));
}

Size operator+(const Size& a, const Size& b) {
  if (a.Is(0) || b.Is(0)) return a.Is(0) ? b : a;
  if (!a.is_known() || !b.is_known()) return Size::Combine("AddV2", a, b);
  int64_t sum = 0;
  return __builtin_add_overflow(a.number_, b.number_, &sum) ? INT64_MAX : sum;
}

Size operator-(const Size& a, const Size& b) {
  if (b.Is(0)) return a;
  if (!a.is_known() || !b.is_known()) return Size::Combine("Sub", a, b);
  int64_t difference = 0;
  return __builtin_sub_overflow(a.number_, b.number_, &difference) ? INT64_MAX : difference;
}

Size operator*(const Size& a, const Size& b) {
  if (a.Is(1) || b.Is(1)) return a.Is(1) ? b : a;
  if (!a.is_known() || !b.is_known()) return Size::Combine("Mul", a, b);
  int64_t product = 0;
  return __builtin_mul_overflow(a.number_, b.number_, &product) ? INT64_MAX : product;
}

Size operator/(const Size& a, int64_t divisor) {
  if (divisor == 1) return a;
  if (!a.is_known()) return Size::Combine("FloorDiv", a, divisor);
  return a.number_ / divisor - (a.number_ % divisor < 0 ? 1 : 0);
}

Size Size::AtLeast(int64_t least) const {
  return is_known() ? std::max(number_, least) : Combine("Maximum", *this, least);
}

Size DimOf(const Expr& x, int axis) {
  const int64_t size = KnownDim(x, axis);
  return size == kUnknown ? Size(Dim(x, axis)) : size;
}

Sizes DimsOf(const Expr& x, int first, int count) {
  Sizes sizes;
  for (int i = 0; i < count; ++i) sizes.push_back(DimOf(x, first + i));
  return sizes;
}

Sizes ElementsOf(const Expr& vector, int count) {
  if (const auto known = KnownInts(vector); known && std::ssize(*known) == count)
    return {known->begin(), known->end()};
  const Expr all = Cast(Fitted(vector, Dims{count}), DType::kInt64);
  Sizes sizes;
  for (int i = 0; i < count; ++i) sizes.emplace_back(Gather(all, Int64(all, i)));
  return sizes;
}

Sizes Chain(Sizes first, const Sizes& second, const Sizes& third) {
  first.insert(first.end(), second.begin(), second.end());
  first.insert(first.end(), third.begin(), third.end());
  return first;
}

Size Product(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1), std::multiplies());
}

Expr Pack(const Expr& like, const Sizes& sizes) {
  if (std::ranges::all_of(sizes, &Size::is_known)) {
    Dims numbers;
    for (const Size& size : sizes) numbers.push_back(size.number());
    return Int64s(like, numbers);
  }
  Exprs scalars;
  for (const Size& size : sizes) scalars.push_back(size.AsExpr(like));
  return Op("Pack", scalars);
}

Expr Shaped(const Expr& x, const Sizes& sizes) { return Fitted(x, KnownPart(sizes)); }

Expr Reshaped(const Expr& x, const Sizes& sizes) {
  return Shaped(Reshape(x, Pack(x, sizes)), sizes);
}

Expr Places(const Expr& like, const Size& count, int trailing) {
  const Expr places = Cast(Range(Int64(like, 0), count.AsExpr(like)), like.dtype());
  return Reshaped(places, Chain({count}, Sizes(trailing, 1)));
}

}  // namespace tensorweir::onnx_import

// The discrete Fourier transform, in time n log n for any length. A complex number is a last axis
// of two elements, and `sign` is that of the exponent.

#include <bit>
#include <numbers>

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// A transform of at most this length is one matmul.
constexpr int64_t kMaxRadix = 64;

Array RealPart(const Array& x) { return Slice(x, x.rank() - 1, 0, 1); }
Array ImaginaryPart(const Array& x) { return Slice(x, x.rank() - 1, 1, 1); }
Array Complex(const Array& real, const Array& imaginary) {
  return Concat({real, imaginary}, real.rank() - 1);
}

Array Times(const Array& x, const Array& y) {
  return Complex(RealPart(x) * RealPart(y) - ImaginaryPart(x) * ImaginaryPart(y),
                 RealPart(x) * ImaginaryPart(y) + ImaginaryPart(x) * RealPart(y));
}

// Returns exp(sign * 2 * pi * i * steps / period), for int64 steps.
Array Roots(const Array& steps, int64_t period, int sign, DType dtype) {
  const Array rest = steps - steps / period * period;
  const Array angles = Reshape(Cast(rest, DType::kFloat64), Join(steps.shape(), {1})) *
                       (sign * 2 * std::numbers::pi / static_cast<double>(period));
  return Cast(Complex(Apply(ir::Fn::kCos, {angles}), Apply(ir::Fn::kSin, {angles})), dtype);
}

// Returns the table of j * k.
Array Products(Emitter& emitter, int64_t rows, int64_t columns) {
  return Positions(emitter, {rows, columns}, 0) * Positions(emitter, {rows, columns}, 1);
}

// The functions below transform signals [rows, length, 2].
Array Transform(const Array& x, int sign);

Array ByMatrix(const Array& x, int sign) {
  const int64_t length = x.dim(1);
  const Array roots = Roots(Products(*x.emitter, length, length), length, sign, x.dtype);
  const Array matrix = Concat({roots, Complex(-ImaginaryPart(roots), RealPart(roots))}, 1);
  const Array rows = Reshape(x, {x.dim(0), 2 * length});
  return Reshape(MatMul(rows, Reshape(matrix, {2 * length, 2 * length})), x.shape());
}

// Takes one step of Cooley and Tukey's algorithm. The radix divides the length.
Array ByFactors(const Array& x, int64_t radix, int sign) {
  const int64_t rows = x.dim(0);
  const int64_t rest = x.dim(1) / radix;
  const auto transposed = [&](const Array& y, int64_t height, int64_t width) {
    return Reshape(Transpose(Reshape(y, {rows, height, width, 2}), {0, 2, 1, 3}),
                   {rows * width, height, 2});
  };
  const Array columns = ByMatrix(transposed(x, radix, rest), sign);
  const Array twiddled = Times(Reshape(columns, {rows, rest, radix, 2}),
                               Roots(Products(*x.emitter, rest, radix), x.dim(1), sign, x.dtype));
  return Reshape(transposed(Transform(transposed(twiddled, rest, radix), sign), radix, rest),
                 x.shape());
}

// Bluestein's algorithm makes the transform a convolution, whose length can be a power of two.
Array ByChirp(const Array& x, int sign) {
  const int64_t length = x.dim(1);
  const auto size = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
  const Array places = Reshape(Iota(*x.emitter, DType::kInt64, size), {1, size});
  const Array distances = Min(places, static_cast<double>(size) - places);
  const Array filter = Roots(Square(distances), 2 * length, -sign, x.dtype);
  const Array chirp = Roots(Square(Slice(places, 1, 0, length)), 2 * length, sign, x.dtype);
  const Array padded = Pad(Times(x, chirp), {0, 0, 0}, {0, size - length, 0}, ScalarLike(x, 0));
  const Array convolved = Transform(Times(Transform(padded, -1), Transform(filter, -1)), 1);
  return Times(Slice(convolved, 1, 0, length), chirp / static_cast<double>(size));
}

Array Transform(const Array& x, int sign) {
  const int64_t length = x.dim(1);
  if (length <= kMaxRadix) return ByMatrix(x, sign);
  for (int64_t radix = kMaxRadix; radix > 1; --radix) {
    if (length % radix == 0) return ByFactors(x, radix, sign);
  }
  return ByChirp(x, sign);
}

absl::Status FourierShape(ShapeContext& c) {
  constexpr int64_t kMaxLength = int64_t{1} << 30;  // The squares of positions must fit int64.
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 2));
  if (!DimsAgree(c.shape(0).dim(-1), 2) || c.shape(0).dim(-2) > kMaxLength)
    return c.BadShape(0, absl::StrCat("end in a length of at most ", kMaxLength, " and in 2"));
  return SameAsInput(c);
}

absl::Status LowerFourier(Lowering& l) {
  const Array x = l.input(0);
  if (x.size() == 0) return l.Set(x);
  const Array rows = Reshape(Widen(x), {x.size() / (2 * x.dim(-2)), x.dim(-2), 2});
  return SetResult(l, Transform(rows, l.attr<bool>("inverse") ? 1 : -1));
}

void Declare(OpRegistry& ops) {
  ops.Add("FourierTransform(input: T) -> (output: T)")
      .Summary("The DFT of complex signals [..., length, 2]. The `inverse` is not scaled.")
      .Type("T", kFloatTypes)
      .Optional("inverse", false)
      .Shape(FourierShape)
      .Lower(LowerFourier)
      .Batches({[](const BatchingContext& c) { return c.inputs[0]->shape.rank() > 2; }})
      .Gradient([](Backprop& g) {
        g.Set(0, Op("FourierTransform", {g.grad()}, {{"inverse", !g.attr<bool>("inverse")}}));
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

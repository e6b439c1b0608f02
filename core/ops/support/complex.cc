#include "core/ops/support/complex.h"

#include "absl/strings/str_cat.h"
#include "core/ops/support/indexing.h"

namespace tensorweir {
namespace {

using ir::Fn;

Array Sin(const Array& x) { return Apply(Fn::kSin, {x}); }
Array Cos(const Array& x) { return Apply(Fn::kCos, {x}); }
Array Atan2(const Array& y, const Array& x) { return Apply(Fn::kAtan2, {y, x}); }
Array Asinh(const Array& x) { return Apply(Fn::kAsinh, {x}); }

Array Unsupported(Fn fn, const Array& z) {
  Ensure(Full(*z.emitter, DType::kBool, {}, 0),
         absl::StrCat(ir::Info(fn).name, " is not defined for ", z.dtype));
  return z;
}

// On a branch cut, the sign of a zero chooses the side. These keep it, where a product or a sum
// with a complex constant would not.
Array TimesI(const Array& z) {
  const auto [a, b] = PartsOf(z);
  return Complex(-b, a);
}
Array OverI(const Array& z) {
  const auto [a, b] = PartsOf(z);
  return Complex(b, -a);
}
Array Shifted(const Array& z, double offset) {
  const auto [a, b] = PartsOf(z);
  return Complex(a + offset, b);
}

// The divisor is scaled first, so that the squares of its parts neither overflow nor vanish.
Array Divide(const Parts& x, const Parts& y) {
  const Array scale = Max(Abs(y.real), Abs(y.imaginary));
  const Array c = y.real / scale;
  const Array d = y.imaginary / scale;
  const Array divisor = y.real * c + y.imaginary * d;
  return Complex((x.real * c + x.imaginary * d) / divisor,
                 (x.imaginary * c - x.real * d) / divisor);
}

Array SquareRoot(const Array& z) {
  const auto [a, b] = PartsOf(z);
  const Array large = Sqrt(0.5 * Magnitude(z) + 0.5 * Abs(a));
  const Array small = Select(IsZero(large), b, 0.5 * b / large);
  const Array is_below = (b < 0) | (1 / b < 0);
  return Complex(Select(a < 0, Abs(small), large),
                 Select(a < 0, Select(is_below, -large, large), small));
}

// Returns the imaginary part of exp(a + b i), which for a real argument is zero even on overflow.
Array ImaginaryExp(const Array& a, const Array& b) { return Select(IsZero(b), b, Exp(a) * Sin(b)); }

Array LogOfOnePlus(const Array& z) {
  const auto [a, b] = PartsOf(z);
  const Array near_zero = 0.5 * Apply(Fn::kLog1p, {a * (2 + a) + b * b});
  return Complex(Select(Abs(a) + Abs(b) < 0.5, near_zero, Log(Magnitude(Shifted(z, 1)))),
                 Atan2(b, 1 + a));
}

// The exponential is taken of whichever of z and -z cannot overflow.
Array Sigmoid(const Array& z) {
  const Array is_left = PartsOf(z).real < 0;
  const Array power = Exp(Select(is_left, z, -z));
  return Select(is_left, power, 1) / Shifted(power, 1);
}

// The inverse sines and cosines follow Kahan's "Branch Cuts for Complex Elementary Functions".
Array InverseSineOrCosine(Fn fn, const Array& z) {
  const auto [p, q] = PartsOf(SquareRoot(fn == Fn::kAcosh ? Shifted(z, -1) : Shifted(-z, 1)));
  const auto [r, s] = PartsOf(SquareRoot(Shifted(z, 1)));
  if (fn == Fn::kAcosh) return Complex(Asinh(p * r + q * s), 2 * Atan2(q, r));
  if (fn == Fn::kAcos) return Complex(2 * Atan2(p, r), Asinh(r * q - s * p));
  return Complex(Atan2(PartsOf(z).real, p * r - q * s), Asinh(p * s - q * r));
}

Array ApplyToOne(Fn fn, const Array& z) {
  const auto [a, b] = PartsOf(z);
  switch (fn) {
    case Fn::kNeg:
      return Complex(-a, -b);
    case Fn::kSign: {
      const Array length = Magnitude(z);
      return Select(IsZero(length), 0, Complex(a / length, b / length));
    }
    case Fn::kSqrt:
      return SquareRoot(z);
    case Fn::kExp:
      return Complex(Exp(a) * Cos(b), ImaginaryExp(a, b));
    case Fn::kExpm1:
      return Complex(Apply(Fn::kExpm1, {a}) * Cos(b) - 2 * Square(Sin(0.5 * b)),
                     ImaginaryExp(a, b));
    case Fn::kLog:
      return Complex(Log(Magnitude(z)), Angle(z));
    case Fn::kLog1p:
      return LogOfOnePlus(z);
    case Fn::kSigmoid:
      return Sigmoid(z);
    case Fn::kSinh:
      return Complex(Apply(Fn::kSinh, {a}) * Cos(b), Apply(Fn::kCosh, {a}) * Sin(b));
    case Fn::kCosh:
      return Complex(Apply(Fn::kCosh, {a}) * Cos(b), Apply(Fn::kSinh, {a}) * Sin(b));
    case Fn::kTanh: {
      const Array t = Apply(Fn::kTanh, {a});
      const Array s = Apply(Fn::kTan, {b});
      return Divide({t, s}, {ScalarLike(t, 1), t * s});
    }
    case Fn::kSin:
      return OverI(ApplyToOne(Fn::kSinh, TimesI(z)));
    case Fn::kCos:
      return ApplyToOne(Fn::kCosh, TimesI(z));
    case Fn::kTan:
      return OverI(ApplyToOne(Fn::kTanh, TimesI(z)));
    case Fn::kAsinh:
      return OverI(InverseSineOrCosine(Fn::kAsin, TimesI(z)));
    case Fn::kAtanh:
      return OnEachPart(LogOfOnePlus(z) - LogOfOnePlus(-z), [](const Array& x) { return 0.5 * x; });
    case Fn::kAtan:
      return OverI(ApplyToOne(Fn::kAtanh, TimesI(z)));
    case Fn::kAsin:
    case Fn::kAcos:
    case Fn::kAcosh:
      return InverseSineOrCosine(fn, z);
    default:
      return Unsupported(fn, z);
  }
}

Array ApplyToTwo(Fn fn, const Array& x, const Array& y) {
  const auto [a, b] = PartsOf(x);
  const auto [c, d] = PartsOf(y);
  switch (fn) {
    case Fn::kAdd:
    case Fn::kSub:
      return Complex(Apply(fn, {a, c}), Apply(fn, {b, d}));
    case Fn::kMul:
      return Complex(a * c - b * d, a * d + b * c);
    case Fn::kDiv:
      return Divide({a, b}, {c, d});
    case Fn::kPow:
      return Select(IsZero(x), Cast(IsZero(y), x.dtype), Exp(y * Log(x)));
    case Fn::kEqual:
      return (a == c) & (b == d);
    case Fn::kNotEqual:
      return (a != c) | (b != d);
    default:
      return Unsupported(fn, x);
  }
}

}  // namespace

Parts PartsOf(const Array& x) {
  if (!IsComplex(x)) return {x, Full(*x.emitter, x.dtype, x.shape(), 0)};
  // Along an axis where x repeats, one element is split, and its parts repeat.
  Array distinct = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.layout.strides[axis] == 0 && x.dim(axis) > 1) distinct.layout.shape[axis] = 1;
  }
  const TensorType part{PartType(x.dtype), distinct.shape()};
  const std::vector<Array> parts = x.emitter->Emit(ir::SplitComplex{}, {distinct}, {part, part});
  return {BroadcastTo(parts[0], x.shape()), BroadcastTo(parts[1], x.shape())};
}

Array Complex(const Array& real, const Array& imaginary) {
  const Dims shape = BroadcastShapes(real.shape(), imaginary.shape())->dims();
  const DType dtype = real.dtype == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128;
  return real.emitter->Emit(ir::JoinComplex{},
                            {BroadcastTo(real, shape), BroadcastTo(imaginary, shape)},
                            {{dtype, shape}})[0];
}

Array Conjugate(const Array& x) {
  if (!IsComplex(x)) return x;
  const auto [a, b] = PartsOf(x);
  return Complex(a, -b);
}

Array Magnitude(const Array& x) {
  if (!IsComplex(x)) return Abs(x);
  const auto [a, b] = PartsOf(x);
  const Array large = Max(Abs(a), Abs(b));
  const Array ratio = Min(Abs(a), Abs(b)) / large;
  return Select((large > 0) & IsFinite(large), large * Sqrt(1 + ratio * ratio), large);
}

Array Angle(const Array& x) {
  const auto [a, b] = PartsOf(x);
  return Atan2(b, a);
}

Array ApplyToComplex(Fn fn, const std::vector<Array>& args) {
  if (fn == Fn::kSelect) {
    const Parts yes = PartsOf(args[1]);
    const Parts no = PartsOf(args[2]);
    return Complex(Select(args[0], yes.real, no.real),
                   Select(args[0], yes.imaginary, no.imaginary));
  }
  return args.size() == 1 ? ApplyToOne(fn, args[0]) : ApplyToTwo(fn, args[0], args[1]);
}

Array CastComplex(const Array& x, DType dtype) {
  if (dtype == DType::kBool) return x != ScalarLike(x, 0);
  if (!kComplexTypes.contains(dtype)) return Cast(PartsOf(x).real, dtype);
  return OnEachPart(x, [&](const Array& part) { return Cast(part, PartType(dtype)); });
}

Array ReduceComplex(ir::Reduction reduction, const Array& x, const Dims& axes) {
  if (reduction == ir::Reduction::kSum)
    return OnEachPart(x, [&](const Array& part) { return Sum(part, axes); });
  // One half is multiplied by the other, until a single element is left.
  Array product = x;
  for (const auto axis : axes) {
    while (product.dim(axis) > 1) {
      const Dims none(x.rank(), 0);
      const int64_t half = (product.dim(axis) + 1) / 2;
      product = Pad(product, none, WithSize(none, axis, product.dim(axis) % 2), ScalarLike(x, 1));
      product = Slice(product, axis, 0, half) * Slice(product, axis, half, half);
    }
  }
  return product;
}

Array ScanComplex(Fn combine, const Array& x, int axis) {
  if (combine == Fn::kAdd)
    return OnEachPart(x, [&](const Array& part) { return Scan(combine, part, axis); });
  // After each round, an element is the product of twice as many as before.
  Array products = x;
  const Dims none(x.rank(), 0);
  for (int64_t reach = 1; reach < x.dim(axis); reach *= 2) {
    products = products * Pad(Slice(products, axis, 0, x.dim(axis) - reach),
                              WithSize(none, axis, reach), none, ScalarLike(x, 1));
  }
  return products;
}

Array MultiplyComplexMatrices(const Array& a, const Array& b) {
  const Parts x = PartsOf(a);
  const Parts y = PartsOf(b);
  return Complex(MatMul(x.real, y.real) - MatMul(x.imaginary, y.imaginary),
                 MatMul(x.real, y.imaginary) + MatMul(x.imaginary, y.real));
}

}  // namespace tensorweir

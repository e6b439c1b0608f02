// Discrete Fourier transforms, in time n log n for any length.

#include "core/ops/math/complex_rules.h"

namespace tensorweir {
namespace {

// Returns how many terms of a real signal's spectrum are kept. The others mirror them.
int64_t HalfOf(int64_t length) { return length <= 0 ? length : length / 2 + 1; }

// Transforms x, which is not empty, along an axis. `result` is the type of the result.
Array Transform(const Array& x, int axis, const ir::Fft& fft, DType result) {
  const Array rows = MoveAxis(x, axis, x.rank() - 1);
  const int64_t count = x.size() / x.dim(axis);
  const int64_t width = IsComplex(x) ? fft.length : HalfOf(fft.length);
  const Array table = Reshape(Packed(rows), {count, x.dim(axis)});
  const Array done = x.emitter->Emit(fft, {table}, {{result, {count, width}}})[0];
  return MoveAxis(Reshape(done, WithSize(rows.shape(), x.rank() - 1, width)), x.rank() - 1, axis);
}

// Transforms complex numbers along the axes [begin, end).
Array TransformEach(Array x, int begin, int end, bool inverse) {
  for (int axis = end - 1; axis >= begin; --axis)
    x = Transform(x, axis, {x.dim(axis), inverse}, x.dtype);
  return x;
}

absl::Status CheckLength(int64_t length) {
  REQUIRE(length <= ir::Fft::kMaxLength, "a transform may have up to ", ir::Fft::kMaxLength,
          " points along an axis, not ", length);
  return absl::OkStatus();
}

// Returns the number of points in the last `rank` axes of x, as a scalar of this type.
Expr CountPoints(const Expr& x, int rank, DType dtype) {
  const Expr sizes = Tail(ShapeOf(x), x.builder->Ints({-rank}));
  return Cast(Op("Prod", {Cast(sizes, DType::kFloat64), x.builder->Ints({0})}), dtype);
}

// Adds zeros at the end of each axis.
Expr PadTo(const Expr& x, const Expr& shape) {
  return Op("Pad", {x, Op("Pack", {ZerosLike(shape), shape - ShapeOf(x)}, {{"axis", int64_t{1}}})});
}

// Describes one of TensorFlow's ops, which transforms the last `rank` axes.
struct Form {
  int rank;
  bool inverse;

  std::string Name(std::string_view kind, bool of_inverse) const {
    return absl::StrCat(of_inverse ? "I" : "", kind, rank > 1 ? absl::StrCat(rank, "D") : "");
  }
  std::string Axes() const {
    return rank > 1 ? absl::StrCat("the last ", rank, " axes") : "the last axis";
  }
};

template <int kRank>
bool LeavesBatchAxis(const BatchingContext& c) {
  return OnlyFirstBatched(c) && c.inputs[0]->shape.rank() > kRank;
}

void DeclareComplex(OpRegistry& ops, const Form form, BatchingRule batching) {
  const std::string name = form.Name("FFT", form.inverse);
  ops.Add(name + "(input: Tcomplex) -> (output: Tcomplex)")
      .Summary(absl::StrCat(form.inverse ? "The inverse" : "The", " DFT along ", form.Axes(), "."))
      .Type("Tcomplex", kComplexTypes)
      .Shape([form](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRankAtLeast(0, form.rank));
        for (int axis = -form.rank; axis < 0; ++axis)
          RETURN_IF_ERROR(CheckLength(c.shape(0).dim(axis)));
        return SameAsInput(c);
      })
      .Lower([form](Lowering& l) {
        const Array x = l.input(0);
        if (x.size() == 0) return l.Set(x);
        const Array y = TransformEach(x, x.rank() - form.rank, x.rank(), form.inverse);
        if (!form.inverse) return l.Set(y);
        const auto points = static_cast<double>(NumElements(Tail(x.shape(), -form.rank)));
        return l.Set(OnEachPart(y, [&](const Array& part) { return part / points; }));
      })
      .Batches(batching)
      .Gradient([form](Backprop& g) {
        const Expr back = Op(form.Name("FFT", !form.inverse), {g.grad()});
        const Expr points = CountPoints(back, form.rank, back.dtype());
        g.Set(0, form.inverse ? back / points : back * points);
      });
}

// Returns the sizes of the spectrum of a real signal of these sizes.
Dims SpectrumOf(Dims lengths) {
  lengths.back() = HalfOf(lengths.back());
  return lengths;
}

absl::Status RealShape(ShapeContext& c, const Form& form) {
  const DType real = form.inverse ? c.output(0).dtype : c.input(0).dtype;
  const DType complex = form.inverse ? c.input(0).dtype : c.output(0).dtype;
  REQUIRE(PartType(complex) == real, "the spectrum of ", real, " cannot be ", complex);
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, form.rank));
  if (!c.shape(1).IsCompatible(Dims{form.rank}))
    return c.BadShape(1, absl::StrCat("be [", form.rank, "]"));
  const Dims lengths = c.constant(1) ? c.constant(1)->ToInts() : Dims(form.rank, kUnknown);
  const Dims read = form.inverse ? SpectrumOf(lengths) : lengths;
  for (int i = 0; i < form.rank && c.constant(1); ++i) {
    REQUIRE(lengths[i] >= 0, "'fft_length' is ", ShapeString(lengths), ", and cannot be negative");
    RETURN_IF_ERROR(CheckLength(lengths[i]));
    // As in TensorFlow, an empty axis stands for zeros.
    if (const int64_t size = c.shape(0).dim(i - form.rank); size > 0 && size < read[i])
      return c.BadShape(0, absl::StrCat("end in at least ", ShapeString(read)));
  }
  if (!c.shape(0).has_rank()) return absl::OkStatus();
  return c.SetShape(
      Join(Head(c.shape(0).dims(), -form.rank), form.inverse ? lengths : SpectrumOf(lengths)));
}

absl::Status LowerReal(Lowering& l, const Form& form) {
  Array x = l.input(0);
  const DType result = l.inferred(0).dtype;
  if (x.size() == 0 || NumElements(l.output_shape()) == 0)
    return l.Set(Full(l.emitter(), result, l.output_shape(), 0));
  const Dims lengths = l.constant(1).ToInts();
  const Dims read = form.inverse ? SpectrumOf(lengths) : lengths;
  const int first = x.rank() - form.rank;
  const int last = x.rank() - 1;
  for (int i = 0; i < form.rank; ++i) x = Slice(x, first + i, 0, read[i]);
  const ir::Fft fft{lengths.back(), form.inverse};
  if (!form.inverse)
    return l.Set(TransformEach(Transform(x, last, fft, result), first, last, false));
  return l.Set(Transform(TransformEach(x, first, last, true), last, fft, result) /
               static_cast<double>(NumElements(lengths)));
}

void ForwardRealGradient(Backprop& g, const Form& form) {
  const Expr shape = Join({Head(ShapeOf(g.input()), g.Int(-form.rank)), g.input(1)});
  const Expr signal = Op("Real", {Op(form.Name("FFT", true), {PadTo(g.grad(), shape)})});
  g.Set(0, PadTo(signal * CountPoints(signal, form.rank, signal.dtype()), ShapeOf(g.input())));
}

// Each term counts twice, for its mirror image, unless it is its own.
void InverseRealGradient(Backprop& g, const Form& form) {
  const Expr scaled = g.grad() / CountPoints(g.grad(), form.rank, g.grad().dtype());
  const Expr spectrum = Op(form.Name("RFFT", false), {scaled, g.input(1)});
  const Expr terms = Range(g.Int(0), SizeAlong(spectrum, g.Int(-1)));
  const Expr is_own_image = IsZero(Op("FloorMod", {2 * terms, SizeAlong(scaled, g.Int(-1))}));
  g.Set(0, PadTo(Select(is_own_image, spectrum, spectrum + spectrum), ShapeOf(g.input())));
}

void DeclareReal(OpRegistry& ops, const Form form, BatchingRule batching) {
  const std::string name = form.Name("RFFT", form.inverse);
  OpDef& op =
      ops.Add(name + (form.inverse
                          ? "(input: Tcomplex, fft_length: const int32) -> (output: Treal)"
                          : "(input: Treal, fft_length: const int32) -> (output: Tcomplex)"))
          .Summary(form.inverse ? absl::StrCat("The real signal whose ", form.Name("RFFT", false),
                                               " this is.")
                                : absl::StrCat("The DFT of a real signal along ", form.Axes(),
                                               ", without the terms that mirror others."))
          .Shape([form](ShapeContext& c) { return RealShape(c, form); })
          .Lower([form](Lowering& l) { return LowerReal(l, form); })
          .Batches(batching)
          .Gradient([form](Backprop& g) {
            form.inverse ? InverseRealGradient(g, form) : ForwardRealGradient(g, form);
          });
  if (form.inverse) {
    op.Type("Tcomplex", kComplexTypes)
        .Type("Treal", kPartTypes, DType::kFloat32)
        .InferredBy(TypeOfParts);
  } else {
    op.Type("Treal", kPartTypes)
        .Type("Tcomplex", kComplexTypes, DType::kComplex64)
        .InferredBy(TypeOfJoined);
  }
}

template <int kRank>
void DeclareRank(OpRegistry& ops) {
  for (const bool inverse : {false, true}) {
    DeclareComplex(ops, {kRank, inverse}, {LeavesBatchAxis<kRank>});
    DeclareReal(ops, {kRank, inverse}, {LeavesBatchAxis<kRank>});
  }
}

// ONNX has a complex number as a last axis of two elements.
absl::Status PairsShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 2));
  if (!DimsAgree(c.shape(0).dim(-1), 2)) return c.BadShape(0, "end in 2");
  RETURN_IF_ERROR(CheckLength(c.shape(0).dim(-2)));
  return SameAsInput(c);
}

absl::Status LowerPairs(Lowering& l) {
  const Array x = Widen(l.input(0));
  if (x.size() == 0) return SetResult(l, x);
  const int last = x.rank() - 1;
  const Array numbers = Complex(Slice(x, last, 0, 1), Slice(x, last, 1, 1));
  const auto [real, imaginary] =
      PartsOf(TransformEach(numbers, last - 1, last, l.attr<bool>("inverse")));
  return SetResult(l, Concat({real, imaginary}, last));
}

void Declare(OpRegistry& ops) {
  DeclareRank<1>(ops);
  DeclareRank<2>(ops);
  DeclareRank<3>(ops);
  ops.Add("FourierTransform(input: T) -> (output: T)")
      .Summary("The DFT of complex signals [..., length, 2]. The `inverse` is not scaled.")
      .Type("T", kFloatTypes)
      .Optional("inverse", false)
      .Shape(PairsShape)
      .Lower(LowerPairs)
      .Batches({LeavesBatchAxis<2>})
      .Gradient([](Backprop& g) {
        g.Set(0, Op("FourierTransform", {g.grad()}, {{"inverse", !g.attr<bool>("inverse")}}));
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

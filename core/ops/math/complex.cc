// The ops that lead from real numbers to complex ones, and back.
#include "core/ops/math/complex_rules.h"

namespace tensorweir {
namespace {

absl::Status RequirePartsOf(DType numbers, DType parts) {
  REQUIRE(PartType(numbers) == parts, "the parts of ", numbers, " are ", PartType(numbers),
          ", not ", parts);
  return absl::OkStatus();
}

// Declares a function from complex numbers to real ones. Its gradient is that of the result times
// `direction(z)`.
OpDef& ToReal(OpRegistry& ops, const std::string& signature, Array (*f)(const Array& z),
              Expr (*direction)(const Expr& z)) {
  return ops.Add(signature)
      .Type("T", kComplexTypes)
      .Type("Tout", kPartTypes, DType::kFloat32)
      .InferredBy(TypeOfParts)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(RequirePartsOf(c.input(0).dtype, c.output(0).dtype));
        return SameAsInput(c);
      })
      .Lower([f](Lowering& l) { return l.Set(f(l.input(0))); })
      .Batches(kAnyInputs)
      .Gradient([direction](Backprop& g) {
        g.Set(0, Cast(g.grad(), g.input().dtype()) * direction(g.input()));
      });
}

Expr ImaginaryUnit(const Expr& like) {
  const DType part = PartType(like.dtype());
  return Op("Complex", {like.builder->Scalar(part, 0), like.builder->Scalar(part, 1)});
}

void Declare(OpRegistry& ops) {
  ops.Add("Complex(real: T, imag: T) -> (out: Tout)")
      .Summary("real + i imag")
      .Type("T", kPartTypes)
      .Type("Tout", kComplexTypes, DType::kComplex64)
      .InferredBy(TypeOfJoined)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(RequirePartsOf(c.output(0).dtype, c.input(0).dtype));
        return BroadcastInputs(c);
      })
      .Lower([](Lowering& l) { return l.Set(Complex(l.input(0), l.input(1))); })
      .Batches(kAnyInputs)
      .Gradient([](Backprop& g) {
        g.SetUnbroadcast(0, Op("Real", {g.grad()}));
        g.SetUnbroadcast(1, Op("Imag", {g.grad()}));
      });
  ToReal(
      ops, "Real(input: T) -> (output: Tout)", [](const Array& z) { return PartsOf(z).real; },
      [](const Expr& z) { return ScalarLike(z, 1); })
      .Summary("The real part.");
  ToReal(
      ops, "Imag(input: T) -> (output: Tout)", [](const Array& z) { return PartsOf(z).imaginary; },
      ImaginaryUnit)
      .Summary("The imaginary part.");
  ToReal(ops, "ComplexAbs(x: T) -> (y: Tout)", Magnitude, [](const Expr& z) {
    return Op("Sign", {z});
  }).Summary("The distance from zero.");
  ToReal(ops, "Angle(input: T) -> (output: Tout)", Angle, [](const Expr& z) {
    return ImaginaryUnit(z) / Conjugate(z);
  }).Summary("The angle from the positive real axis, in [-pi, pi].");
  ops.Add("Conj(input: T) -> (output: T)")
      .Summary("The complex conjugate.")
      .Type("T", kComplexTypes)
      .Shape(SameAsInput)
      .Lower([](Lowering& l) { return l.Set(Conjugate(l.input(0))); })
      .Batches(kAnyInputs)
      .Gradient([](Backprop& g) { g.Set(0, Conjugate(g.grad())); });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

// What the declarations of ops on complex numbers share. The gradient of a real loss L with respect
// to z = a + b i is dL/da + i dL/db, as in TensorFlow.
#pragma once

#include "core/ops/support/complex.h"  // IWYU pragma: export
#include "core/ops/support/op.h"       // IWYU pragma: export

namespace tensorweir {

inline constexpr DTypeSet kPartTypes = {DType::kFloat32, DType::kFloat64};

// These are TypeRules, for a result that is made from the first input.
inline DType TypeOfParts(std::span<const TensorInfo* const> inputs, const NamedAttrs&) {
  return inputs.empty() ? DType::kInvalid : PartType(inputs[0]->dtype);
}

inline DType TypeOfJoined(std::span<const TensorInfo* const> inputs, const NamedAttrs&) {
  return !inputs.empty() && inputs[0]->dtype == DType::kFloat64 ? DType::kComplex128
                                                                : DType::kComplex64;
}

inline Expr Conjugate(const Expr& x) {
  return kComplexTypes.contains(x.dtype()) ? Op("Conj", {x}) : x;
}

// Returns the part of a gradient that counts, if the result was real but of a complex type.
inline Expr DropImaginary(const Expr& x) { return Cast(Cast(x, PartType(x.dtype())), x.dtype()); }

// Extends a rule for real numbers to a function that has a complex derivative. Its gradient is
// grad * conj(f'), which is conj(conj(grad) * f'). The op has one output, and dense gradients.
inline OpDef::GradientRule Holomorphic(OpDef::GradientRule rule) {
  return [rule = std::move(rule)](Backprop& g) {
    if (!kComplexTypes.contains(g.output().dtype())) return rule(g);
    Backprop conjugated(g.builder(), g.node(), {Conjugate(g.grad())});
    rule(conjugated);
    for (int i = 0; i < g.num_inputs(); ++i) {
      if (const Gradient& result = conjugated.results()[i]) g.Set(i, Conjugate(result.values));
    }
  };
}

}  // namespace tensorweir

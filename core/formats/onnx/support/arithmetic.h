// Applying an arithmetic op so that float16 intermediate values keep the precision of float32.
#pragma once

#include <algorithm>

#include "core/formats/onnx/support/expressions.h"

namespace tensorweir::onnx_import {

// Returns compute(operands). If the operands are all float16, it is computed on them as Widen gives
// them, and is rounded to float16.
inline Expr Arithmetic(Exprs operands, absl::FunctionRef<Expr(const Exprs&)> compute) {
  if (std::ranges::any_of(operands, [](const Expr& x) { return x.dtype() != DType::kFloat16; }))
    return compute(operands);
  for (Expr& operand : operands) operand = Widen(operand);
  return Cast(compute(operands), DType::kFloat16);
}

inline Expr Arithmetic(std::string_view op, Exprs operands) {
  return Arithmetic(std::move(operands), [op](const Exprs& wide) { return Op(op, wide); });
}

}  // namespace tensorweir::onnx_import

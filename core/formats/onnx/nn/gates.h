// The activations that scale their input by a smooth gate, which plain and fused ops share.
#pragma once

#include <cmath>
#include <numbers>

#include "core/formats/onnx/support/expressions.h"

namespace tensorweir::onnx_import {

inline Expr ExactGelu(const Expr& x) {
  return 0.5 * x * (1 + Op("Erf", {std::numbers::sqrt2 / 2 * x}));
}

inline Expr TanhGelu(const Expr& x) {
  const double scale = std::sqrt(2 / std::numbers::pi);
  return 0.5 * x * (1 + Op("Tanh", {scale * (x + 0.044715 * (x * x * x))}));
}

inline Expr Swish(const Expr& x, double alpha) { return x * Op("Sigmoid", {alpha * x}); }

// Applies the form that the node's attribute `approximate` names.
inline Expr Gelu(OnnxNode& n, const Expr& x) {
  const std::string form = n.String("approximate", "none");
  if (form != "none" && form != "tanh")
    n.builder().Fail(
        InvalidArgument("'approximate' is ", Quote(form), ", but must be none or tanh"));
  return form == "tanh" ? TanhGelu(x) : ExactGelu(x);
}

}  // namespace tensorweir::onnx_import

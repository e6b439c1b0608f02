// Linear quantization, in which an integer q stands for (q - zero point) * scale.
#pragma once

#include "core/formats/onnx/support/expressions.h"

namespace tensorweir::onnx_import {

// Holds integers with their parameters, which must broadcast to them.
struct Quantized {
  Expr values;
  Expr scale;
  // This converts to false if the zero point is 0.
  Expr zero;
};

// Returns an input that may be left out. It then converts to false.
inline Expr OptionalInput(OnnxNode& n, int i) { return n.has_input(i) ? n.input(i) : Expr(); }

// Makes a parameter broadcast along an axis of x if it is a vector. One of a single element becomes
// a scalar, and any other is returned as it is.
Expr SpreadAlong(const Expr& parameter, const Expr& x, int64_t axis);

// Returns x - zero as `dtype`. `zero` may convert to false.
Expr Centered(const Expr& x, const Expr& zero, DType dtype = DType::kFloat32);

// Rounds a number of quantization steps to even, adds `zero` unless that converts to false, and
// saturates to `dtype`.
Expr RoundToType(const Expr& steps, const Expr& zero, DType dtype);

// Quantizes x to uint8, with the one scale that spans its elements and 0.
Quantized QuantizeDynamically(const Expr& x);

// Returns the least and the greatest value of an integer type of 8 or 16 bits.
std::pair<int64_t, int64_t> RangeOfType(DType dtype);

}  // namespace tensorweir::onnx_import

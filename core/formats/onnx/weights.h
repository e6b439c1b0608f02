// Which initializers of an ONNX model are weights. The format does not say, and exporters also keep
// masks and the numbers of formulas as initializers.
#pragma once

#include <string_view>

#include "core/tensor/tensor.h"

namespace tensorweir::onnx_import {

// Returns whether the initializer becomes a variable, and not a constant.
bool IsWeight(std::string_view name, const Tensor& value);

// Returns whether floats look like a mask that is added to scores, which must not be trained: some
// are not finite, or all are zero but for one very negative number.
bool IsMask(const Tensor& value);

}  // namespace tensorweir::onnx_import

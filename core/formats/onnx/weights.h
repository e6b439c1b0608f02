// Which initializers of an ONNX model are weights. The format does not say, and exporters also keep
// masks and the numbers of formulas as initializers.
#pragma once

#include <string_view>

#include "core/tensor/tensor.h"

namespace tensorweir::onnx_import {

// Returns whether the initializer becomes a variable, and not a constant.
bool IsWeight(std::string_view name, const Tensor& value);

// Returns whether such a variable is trained by default, as far as its name and value tell.
bool LooksTrainable(std::string_view name, const Tensor& value);

}  // namespace tensorweir::onnx_import

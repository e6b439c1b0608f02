// Which initializers of an ONNX model are weights. The format does not say, and exporters also keep
// masks and the numbers of formulas as initializers.
#pragma once

#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "core/tensor/tensor.h"
#include "onnx/onnx_pb.h"

namespace tensorweir::onnx_import {

// Returns whether the initializer becomes a variable, and not a constant.
bool IsWeight(std::string_view name, const Tensor& value);

// Returns whether such a variable is trained by default, as far as its name and value tell.
bool LooksTrainable(std::string_view name, const Tensor& value);

// Returns the initializers that are no parameters, by what PyTorch's exporter has recorded: a
// module's buffers and constants, and the tables that were folded from no parameter.
absl::flat_hash_set<std::string> FindNonParameters(const onnx::GraphProto& graph);

}  // namespace tensorweir::onnx_import

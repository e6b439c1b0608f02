// The activation functions that the attributes of RNN, GRU and LSTM name.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/formats/onnx/support/onnx_node.h"

namespace tensorweir::onnx_import {

using Activation = std::function<Expr(const Expr&)>;

// Returns the functions of each direction in turn. `defaults` names those of one direction.
absl::StatusOr<std::vector<Activation>> ReadActivations(OnnxNode& n,
                                                        const std::vector<std::string>& defaults,
                                                        size_t directions);

}  // namespace tensorweir::onnx_import

// What the translation of a loop keeps for the next time that the same node is translated.
//
// A body is built again whenever its state turns out to vary more than was assumed, and so are the
// loops in it. They go on from what they found before, or else the work would multiply with each
// level of nesting.
#pragma once

#include <vector>

#include "core/formats/onnx/support/onnx_node.h"

namespace tensorweir::onnx_import {

// Holds what is known of all the values that may arrive at one place.
struct InferredType : ValueType {
  // Each is an empty sequence or an empty optional, so `shape` says nothing.
  bool is_empty = false;
};

struct LoopHistory {
  std::vector<InferredType> state;
  int rebuilds = 0;
};

}  // namespace tensorweir::onnx_import

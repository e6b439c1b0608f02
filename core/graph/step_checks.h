// The nodes by which a training step says which of its values must be finite.
#pragma once

#include <string>
#include <string_view>

#include "core/graph/node.h"

namespace tensorweir {

// A step check is a CheckNumerics node whose message starts with this and goes on to say what the
// value is. Being a plain op of TensorFlow's, it survives every export and guards the step there
// too.
inline constexpr std::string_view kStepCheckPrefix = "training step: ";

inline bool IsStepCheck(const Node& node) {
  return node.op != nullptr && node.op_name == "CheckNumerics" &&
         node.attr<std::string>("message").starts_with(kStepCheckPrefix);
}

// Returns the y whose gradient this node seeds, or else an edge with no node. The server seeds a
// gradient with OnesLike(StopGradient(y)), which no gradient rule makes.
inline Edge DifferentiatedBy(const Node& node) {
  if (!node.is_internal || node.op_name != "OnesLike") return {};
  const Node& source = *node.inputs[0].node;
  return source.is_internal && source.op_name == "StopGradient" ? source.inputs[0] : Edge();
}

}  // namespace tensorweir

// Reads the attribute by which TensorFlow's Python gives a node another gradient than its op's.
#pragma once

#include <string_view>

namespace tensorweir {

namespace v1 {
class NodeDef;
}

// Returns the name under which the node's gradient was registered, or an empty string if the op's
// own holds.
std::string_view GradientOverrideOf(const v1::NodeDef& node);

}  // namespace tensorweir

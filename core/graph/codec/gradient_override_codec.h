// Reads the attribute by which TensorFlow's Python gives a node another gradient than its op's.
#pragma once

#include <string_view>

namespace tensorweir {

namespace v1 {
class NodeDef;
}

// Gives the name under which that gradient was registered, or nothing if the op's own holds.
std::string_view GradientOverrideOf(const v1::NodeDef& node);

}  // namespace tensorweir

#include "core/graph/codec/gradient_override_codec.h"

#include "absl/strings/match.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

std::string_view GradientOverrideOf(const v1::NodeDef& node) {
  const auto found = node.attr().find("_gradient_op_type");
  if (found == node.attr().end()) return {};
  const std::string& name = found->second.has_text() ? found->second.text() : found->second.s();
  // TensorFlow marks its own calls in this way, and means the gradient of the function.
  if (name == node.op() || absl::StrContains(name, "PartitionedCall")) return {};
  return name;
}

}  // namespace tensorweir

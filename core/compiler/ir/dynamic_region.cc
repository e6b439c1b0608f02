#include "core/compiler/ir/dynamic_region.h"

#include <algorithm>

namespace tensorweir {

bool DynamicRegion::Admits(const Node& node) {
  const OpDef& op = *node.op;
  const auto is_plain = [](const TensorInfo& info) { return kTensorTypes.contains(info.dtype); };
  const auto takes = [&](DType dtype) { return std::ranges::count(node.input_types, dtype) > 0; };
  return op.effect != Effect::kWrites && !op.calls_functions && !op.waits && !op.prints &&
         !op.starts_collective && std::ranges::none_of(op.inputs, &ArgDef::is_ref) &&
         !takes(DType::kVariant) && !(op.takes_objects && takes(DType::kResource)) &&
         std::ranges::all_of(node.outputs, is_plain);
}

}  // namespace tensorweir

#include "core/batching/probe.h"

#include <algorithm>

#include "core/graph/shape_context.h"

namespace tensorweir {

bool IsFewIntegers(const TensorInfo& info) {
  return kIndexTypes.contains(info.dtype) && info.shape.is_known() && info.shape.size() <= kMaxRank;
}

absl::StatusOr<std::vector<TensorInfo>> InferWithSizes(const Node& node,
                                                       std::span<const TensorInfo* const> inputs,
                                                       NodeEvaluator evaluate) {
  ASSIGN_OR_RETURN(std::vector<TensorInfo> outputs, InferOutputs(node, inputs));
  std::vector<Value> values;
  for (const TensorInfo* input : inputs) values.push_back({input->constant});
  if (values.empty() || outputs.empty() || node.op->effect != Effect::kNone ||
      std::ranges::any_of(values, &Value::is_dead) || !std::ranges::all_of(outputs, IsFewIntegers))
    return outputs;
  std::vector<Value> results(outputs.size());
  RETURN_IF_ERROR(evaluate(node, values, results));
  for (size_t i = 0; i < outputs.size(); ++i) {
    ASSIGN_OR_RETURN(outputs[i].constant, results[i].tensor.In(nullptr));
  }
  return outputs;
}

TensorInfo InfoOfVariable(const Node& node, const TensorType& type) {
  TensorInfo value{type.dtype, type.shape};
  if (node.outputs[0].dtype != DType::kResource) return value;
  return {DType::kResource, Dims(), {}, std::make_shared<const TensorInfo>(value)};
}

}  // namespace tensorweir

#include "core/graph/shape_context.h"

namespace tensorweir {

absl::Status ShapeContext::BadShape(int i, std::string_view need) const {
  return InvalidArgument("input '", node_.input_arg(i).name, "' has shape ", shape(i),
                         ", but must ", need);
}

absl::Status ShapeContext::RequireRank(int i, int rank) const {
  if (!shape(i).has_rank() || shape(i).rank() == rank) return absl::OkStatus();
  return BadShape(i, rank == 0 ? "be a scalar" : absl::StrCat("have rank ", rank));
}

absl::Status ShapeContext::RequireRankAtLeast(int i, int rank) const {
  if (!shape(i).has_rank() || shape(i).rank() >= rank) return absl::OkStatus();
  return BadShape(i, absl::StrCat("have rank ", rank, " or more"));
}

absl::Status ShapeContext::RequireRankAtMost(int i, int rank) const {
  if (shape(i).rank() <= rank) return absl::OkStatus();
  return BadShape(i, absl::StrCat("have rank ", rank, " or less"));
}

absl::StatusOr<std::vector<TensorInfo>> InferOutputs(const Node& node,
                                                     std::span<const TensorInfo* const> inputs) {
  std::vector<TensorInfo> outputs(node.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.op->passes_through) outputs[i] = *inputs[i];
    outputs[i].dtype = node.outputs[i].dtype;
  }
  if (node.op->shape) {
    ShapeContext context(node, inputs, outputs);
    RETURN_IF_ERROR(node.op->shape(context));
  }
  for (const TensorInfo& output : outputs) {
    RETURN_IF_ERROR(CheckPartialShape(output.dtype, output.shape));
  }
  return outputs;
}

}  // namespace tensorweir

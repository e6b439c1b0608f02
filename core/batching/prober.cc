#include "core/batching/prober.h"

#include <algorithm>

#include "core/compiler/lower/fold_node.h"
#include "core/graph/shape_context.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/random_stream.h"

namespace tensorweir {
namespace {

// This is enough for two coordinates of each of 1,024 tokens in a full batch.
constexpr int64_t kMaxElements = 1 << 19;
// More numbers than this that are no indices and do not vary with the batch are weights.
constexpr int64_t kMaxOtherElements = 1024;
constexpr int64_t kMaxElementsInAll = 1 << 24;

bool IsPure(const Node& node) {
  const OpDef& op = *node.op;
  return op.effect == Effect::kNone && op.lower && !op.waits && !op.prints && !op.must_be_fed &&
         !op.names_variable && !RandomStream::IsUsedBy(node);
}

bool IsWorthComputing(const TensorInfo& info, bool varies) {
  const bool may_be_large =
      varies || kIndexTypes.contains(info.dtype) || info.dtype == DType::kBool;
  return kPlainTypes.contains(info.dtype) && info.shape.is_known() &&
         info.shape.size() <= (may_be_large ? kMaxElements : kMaxOtherElements);
}

// Infer has equal values share their buffer, so this need not read them.
bool LooksAlike(const Probes* value) {
  const auto& [small, large] = *value;
  return small.shape == large.shape && small.held == large.held &&
         small.constant.buffer() == large.constant.buffer();
}

}  // namespace

Prober::Prober(const Environment& environment)
    : options_(), environment_{options_,          environment.evaluators, environment.devices,
                               environment.state, environment.functions,  environment.stop} {}

absl::StatusOr<std::vector<Probes>> Prober::Infer(const Node& node,
                                                  std::span<const Probes* const> inputs) {
  const bool varies = !std::ranges::all_of(inputs, LooksAlike);
  ASSIGN_OR_RETURN(const std::vector<TensorInfo> small, InferAt(node, inputs, 0, varies));
  std::vector<Probes> outputs;
  outputs.reserve(small.size());
  for (const TensorInfo& info : small) outputs.push_back({info, info});
  if (!varies) return outputs;
  ASSIGN_OR_RETURN(std::vector<TensorInfo> large, InferAt(node, inputs, 1, varies));
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i][1] = std::move(large[i]);
    if (IsConstant(outputs[i])) outputs[i][1] = outputs[i][0];
  }
  return outputs;
}

absl::StatusOr<std::vector<TensorInfo>> Prober::InferAt(const Node& node,
                                                        std::span<const Probes* const> inputs,
                                                        int probe, bool varies) {
  std::vector<const TensorInfo*> infos;
  infos.reserve(inputs.size());
  for (const Probes* input : inputs) infos.push_back(&(*input)[probe]);
  ASSIGN_OR_RETURN(std::vector<TensorInfo> outputs, InferOutputs(node, infos));
  std::vector<Tensor> values;
  for (const TensorInfo* info : infos) {
    if (!info->constant) return outputs;
    values.push_back(info->constant);
  }
  int64_t elements = 0;
  for (const TensorInfo& output : outputs) {
    if (!IsWorthComputing(output, varies)) return outputs;
    elements += output.shape.size();
  }
  const auto has_value = [](const TensorInfo& info) { return static_cast<bool>(info.constant); };
  // Shapes are still followed once the larger values have used up their share of memory.
  const bool fits = elements <= kMaxRank || computed_elements_ + elements <= kMaxElementsInAll;
  if (!fits || !IsPure(node) || std::ranges::all_of(outputs, has_value)) return outputs;
  RETURN_IF_ERROR(environment_.stop.Check());
  if (std::optional<std::vector<Tensor>> results = FoldNode(node, values, environment_)) {
    computed_elements_ += elements;
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i].constant = std::move((*results)[i]);
  }
  return outputs;
}

Probes ProbesOfVariable(const Node& node, const TensorType& type) {
  TensorInfo info{type.dtype, type.shape};
  if (node.outputs[0].dtype == DType::kResource)
    info = {DType::kResource, Dims(), {}, std::make_shared<const TensorInfo>(info)};
  return {info, info};
}

bool IsConstant(const Probes& value) {
  const auto& [small, large] = value;
  return IsKnown(value) && small.shape == large.shape &&
         (small.constant.buffer() == large.constant.buffer() ||
          (kPlainTypes.contains(small.dtype) && small.constant.bytes() == large.constant.bytes()));
}

bool HasShapeOfRows(const Probes& value, int64_t factor) {
  const PartialShape& small = value[0].shape;
  return small.is_known() && small.rank() > 0 && small.dim(0) > 0 &&
         value[1].shape ==
             PartialShape(WithSize(small.dims(), 0, MultiplySizes(small.dim(0), factor)));
}

bool IsRepeated(const Probes& value, int64_t factor) {
  if (!IsKnown(value) || !kPlainTypes.contains(value[0].dtype) || !HasShapeOfRows(value, factor))
    return false;
  const std::string_view part = value[0].constant.bytes();
  const std::string_view whole = value[1].constant.bytes();
  for (size_t start = 0; start < whole.size(); start += part.size()) {
    if (whole.substr(start, part.size()) != part) return false;
  }
  return true;
}

bool WalksInStep(const Probes& indices, const Probes& data, const Probes& picked, int64_t factor) {
  if (!IsKnown(indices) || !HasShapeOfRows(indices, factor) || !HasShapeOfRows(data, factor) ||
      !HasShapeOfRows(picked, factor))
    return false;
  // A gather by coordinates loses an axis for each of them. The first is the one that walks.
  const size_t coordinates =
      std::max(1, data[0].shape.rank() + indices[0].shape.rank() - 1 - picked[0].shape.rank());
  const int64_t rows = data[0].shape.dim(0);
  const Dims part = indices[0].constant.ToInts();
  const Dims whole = indices[1].constant.ToInts();
  for (size_t i = 0; i < whole.size(); ++i) {
    int64_t expected = part[i % part.size()];
    if (i % coordinates == 0) {
      if (expected < 0 || expected >= rows) return false;
      expected += static_cast<int64_t>(i / part.size()) * rows;
    }
    if (whole[i] != expected) return false;
  }
  return true;
}

}  // namespace tensorweir

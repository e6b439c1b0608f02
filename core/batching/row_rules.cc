#include "core/batching/row_rules.h"

#include <algorithm>
#include <climits>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace tensorweir {
namespace {

// For ops that cannot mix rows without it showing in their shapes: a sum over the batch has no
// first axis in proportion to it, and a transposed batch has another axis that varies.
bool Always(const RowFacts&) { return true; }

bool OnlyFirst(const RowFacts& f) {
  return std::ranges::count(f.dependences.subspan(1), Dependence::kRows) == 0;
}

bool AlongLastAxis(const RowFacts& f) { return OnlyFirst(f) && f.inputs[0]->shape.rank() > 1; }

bool AlongListedAxes(const RowFacts& f) {
  return OnlyFirst(f) && f.inputs[1]->constant &&
         std::ranges::none_of(f.inputs[1]->constant.ToInts(), [&](int64_t axis) {
           return axis == 0 || axis == -f.inputs[0]->shape.rank();
         });
}

bool WhenNotTraining(const RowFacts& f) {
  return OnlyFirst(f) && !f.node.attr<bool>("is_training");
}

bool Gathers(const RowFacts& f) {
  const bool is_batched = f.node.op_name != "Gather" && f.node.attr<int64_t>("batch_dims") != 0;
  return is_batched ? f.node.attr<int64_t>("batch_dims") > 0 : f.has_rows(0) != f.has_rows(1);
}

// The first rows of a table, as many as there are items, would have the right shape too.
bool SlicesRows(const RowFacts& f) { return f.has_rows(0) && OnlyFirst(f); }

// x[:100] has the shape of x until the batch is larger than that.
bool StridesOverAllRows(const RowFacts& f) {
  if (!OnlyFirst(f) || !std::ranges::all_of(f.inputs.subspan(1), [](const TensorInfo* input) {
        return input->constant && input->constant.size() > 0;
      }))
    return false;
  const auto marks_first = [&](std::string_view mask) {
    return (f.node.attr<int64_t>(mask) & 1) != 0;
  };
  if (marks_first("ellipsis_mask")) {
    int64_t named = 0;
    for (int64_t i = 1; i < f.inputs[1]->constant.size(); ++i)
      named += i < 32 && (f.node.attr<int64_t>("new_axis_mask") >> i & 1) != 0 ? 0 : 1;
    return named < f.inputs[0]->shape.rank();
  }
  return !marks_first("new_axis_mask") && !marks_first("shrink_axis_mask") &&
         (marks_first("begin_mask") || f.inputs[1]->constant.ToInts()[0] == 0) &&
         marks_first("end_mask") && f.inputs[3]->constant.ToInts()[0] == 1;
}

// Every operand with rows must begin with the result's first label. Any other would be summed over.
bool LabelsRowsAlike(const RowFacts& f) {
  std::string equation = f.node.attr<std::string>("equation");
  std::erase(equation, ' ');
  const std::pair<std::string_view, std::string_view> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string_view> operands = absl::StrSplit(sides.first, ',');
  if (operands.size() != f.inputs.size() || sides.second.empty()) return false;
  for (int i = 0; i < std::ssize(operands); ++i) {
    std::string_view labels = operands[i];
    if (!f.has_rows(i)) continue;
    if (!labels.starts_with(sides.second[0])) return false;
    if (absl::ConsumePrefix(&labels, "...") && std::ssize(labels) >= f.inputs[i]->shape.rank())
      return false;
  }
  return true;
}

using Rules = absl::flat_hash_map<std::string_view, RowRule>;

Rules MakeRules() {
  Rules rules;
  const auto add = [&](std::string_view ops, const RowRule& rule) {
    for (std::string_view op : absl::StrSplit(ops, ' ')) rules[op] = rule;
  };
  // Elementwise.
  add("Abs Acos Acosh Add AddN AddV2 ApproximateEqual AsString Asin Asinh Atan Atan2 Atanh "
      "BitwiseAnd BitwiseOr BitwiseXor Bucketize Ceil CheckNumerics ClipByValue Cos Cosh Digamma "
      "Div DivNoNan Elu Equal Erf Erfc Exp Expm1 Floor FloorDiv FloorMod Greater GreaterEqual "
      "Invert IsFinite IsInf IsNan LeakyRelu LeftShift Less LessEqual Lgamma Log Log1p LogicalAnd "
      "LogicalNot LogicalOr Maximum Minimum Mod MulNoNan Neg NotEqual OnesLike Pow RealDiv "
      "Reciprocal Relu Relu6 RightShift Rint Round Rsqrt Select SelectV2 Selu Sigmoid Sign Sin "
      "Sinh "
      "Softplus Softsign Sqrt Square SquaredDifference StringJoin StringLength StringLower "
      "StringStrip StringToNumber StringUpper Sub Tan Tanh TruncateDiv TruncateMod Xdivy Xlog1py "
      "Xlogy ZerosLike",
      {Always});
  add("EnsureShape PlaceholderWithDefault", {Always});
  add("Cast", {.holds = Always, .computes_sizes = 1});
  add("Mul", {.holds = Always, .computes_sizes = 2});

  add("BatchMatMul BatchMatMulV2 BatchMatMulV3 MatMul Split", {Always});
  add("Einsum", {LabelsRowsAlike});
  add("All Any ArgMax ArgMin EuclideanNorm Max Mean Min Sum", {OnlyFirst});
  add("AvgPool BiasAdd Conv2D DepthToSpace DepthwiseConv2dNative LRN MaxPool MaxPoolV2 MirrorPad "
      "OneHot Pad PadV2 ParseExample ParseExampleV2 ResizeBilinear ResizeNearestNeighbor "
      "SpaceToDepth SplitV Transpose",
      {OnlyFirst});
  add("LogSoftmax Softmax TopKV2", {AlongLastAxis});
  add("Cumprod Cumsum ReverseV2", {AlongListedAxes});
  add("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
      {.holds = WhenNotTraining, .has_side_outputs = true});
  add("LookupTableFindV2", {[](const RowFacts& f) { return !f.has_rows(2); }});
  add("ResourceGather", {Gathers});

  add("Gather GatherV2", {.holds = Gathers, .computes_sizes = 1});
  add("ExpandDims Prod Squeeze", {.holds = OnlyFirst, .computes_sizes = 1});
  add("Unpack", {.holds = Always, .computes_sizes = 1});
  add("ConcatV2 Pack", {.holds = Always, .computes_sizes = INT_MAX});
  add("StridedSlice", {.holds = StridesOverAllRows, .computes_sizes = 1});
  add("Slice", {.holds = SlicesRows, .sizes_input = 2, .computes_sizes = 1});
  add("Reshape", {.holds = OnlyFirst, .sizes_input = 1, .regroups = true, .computes_sizes = 1});
  add("BroadcastTo Tile", {.holds = OnlyFirst, .sizes_input = 1});
  add("Fill", {.holds = [](const RowFacts& f) { return !f.has_rows(0); }, .sizes_input = 0});
  add("Rank Shape ShapeN Size", {.measures = true});
  return rules;
}

const Rules& TheRules() {
  static const auto* const rules = new Rules(MakeRules());
  return *rules;
}

}  // namespace

const RowRule& RowRuleOf(std::string_view op) {
  static constexpr RowRule kNone;
  const auto found = TheRules().find(op);
  return found == TheRules().end() ? kNone : found->second;
}

std::vector<std::string_view> OpsWithRowRules() {
  std::vector<std::string_view> ops;
  for (const auto& [op, rule] : TheRules()) ops.push_back(op);
  return ops;
}

}  // namespace tensorweir

// Follows the graph with the ops' own shape rules, for a batch and for that batch twice over. A
// value has degree d if the doubling multiplies it by 2^d. So a sum over the rows raises the degree
// by one, and a division by their number lowers it again.
#include "core/training/row_scaling.h"

#include <algorithm>
#include <cmath>

#include "core/batching/prober.h"
#include "core/ops/support/dims.h"

namespace tensorweir {
namespace {

constexpr int kMaxCallDepth = 32;
constexpr int64_t kMaxNodes = 1'000'000;  // A function's nodes count at each call.

// In this order, a later form outweighs an earlier one where two values meet.
enum class Form : uint8_t { kPlain, kMixedDegrees, kNonlinear, kUnknown, kCollective };

struct Fact {
  Probes at;
  bool has_data = false;  // This is set if it depends on what the rows hold.
  int degree = 0;
  Form form = Form::kPlain;
  // This is set if its size depends on what the rows hold, and so differs from rank to rank.
  bool is_selection = false;
  bool holds_rows = false;  // A list's own shape does not show that its items have rows.

  // A shape that depends on data, or that a loop hides, is taken to have the rows in it.
  bool HasRows() const {
    return holds_rows || at[0].shape != at[1].shape || !at[0].shape.is_known();
  }
  // Returns whether it is made of each row by itself, or of no row at all.
  bool IsUnreduced() const {
    return form == Form::kPlain && degree == 0 && !is_selection && (!has_data || HasRows());
  }
};
using Facts = std::vector<Fact>;

bool IsOneOf(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, node.op_name) > 0;
}

// These ops only move, add or subtract their inputs' elements.
bool IsLinear(const Node& node) {
  return IsOneOf(node, {"Add",         "AddN",       "AddV2",         "BiasAdd",
                        "BroadcastTo", "Cast",       "CheckNumerics", "ConcatV2",
                        "EnsureShape", "ExpandDims", "Fill",          "GatherV2",
                        "Mean",        "Neg",        "Pack",          "PlaceholderWithDefault",
                        "Print",       "Reshape",    "Slice",         "Split",
                        "SplitV",      "Squeeze",    "StridedSlice",  "Sub",
                        "Sum",         "Tile",       "Transpose",     "Unpack"});
}

// The sizes of these ops' results depend on the values of their inputs.
bool Selects(const Node& node) {
  return IsOneOf(node, {"Where", "DynamicPartition", "ListDiff", "StringSplitV2"}) ||
         node.op_name.starts_with("Unique") || node.op_name.find("Segment") != std::string::npos;
}

bool IsProduct(const Node& node) {
  return IsOneOf(node, {"Mul", "MulNoNan", "MatMul", "BatchMatMul", "BatchMatMulV2",
                        "BatchMatMulV3", "Einsum"});
}

// Returns nothing unless `larger` is `smaller` times a power of two.
std::optional<int> DegreeOfRatio(int64_t smaller, int64_t larger) {
  if (smaller == larger) return 0;
  if (smaller <= 0 || larger <= 0) return std::nullopt;
  const double degree = std::log2(static_cast<double>(larger) / static_cast<double>(smaller));
  return degree == std::round(degree) ? std::optional(static_cast<int>(degree)) : std::nullopt;
}

// Says how fast the number of its elements grows.
int SizeDegree(const Fact& fact) {
  if (!fact.at[0].shape.is_known() || !fact.at[1].shape.is_known()) return 1;
  return DegreeOfRatio(fact.at[0].shape.size(), fact.at[1].shape.size()).value_or(1);
}

// Classifies integers that are known, differ between the batches, and have no rows.
void ClassifySizes(Fact& out) {
  const Dims small = out.at[0].constant.ToInts();
  const Dims large = out.at[1].constant.ToInts();
  const std::optional<int> degree =
      small.size() == 1 ? DegreeOfRatio(small[0], large[0]) : std::nullopt;
  out.degree = degree.value_or(0);
  if (!degree) out.form = Form::kUnknown;
}

// Classifies the output of a node that takes the rows in and leaves none.
void ClassifyReduction(const Node& node, const Facts& values, Fact& out) {
  if (node.op_name == "Mean") {
    out.degree = values[0].degree;
    if (values[0].is_selection) out.form = std::max(out.form, Form::kUnknown);
  } else if (IsOneOf(node, {"Sum", "L2Loss"})) {
    out.degree = values[0].degree * (node.op_name == "Sum" ? 1 : 2) + SizeDegree(values[0]);
  } else if (IsProduct(node) || node.op_name == "UnsortedSegmentSum") {
    out.degree = 1;
    for (const Fact& value : values) out.degree += value.degree;
  } else {
    const bool is_nonlinear = IsOneOf(node, {"Max", "Min", "Prod", "EuclideanNorm"});
    out.form = std::max(out.form, is_nonlinear && out.has_data ? Form::kNonlinear : Form::kUnknown);
  }
}

// A list keeps the rows of its items. What else is put into one is not followed.
void ClassifyList(const Facts& values, Fact& out) {
  out.holds_rows = out.has_data;
  if (!std::ranges::all_of(values, &Fact::IsUnreduced))
    out.form = std::max(out.form, Form::kUnknown);
}

// A choice between totals is like both, if they agree and every rank makes the same choice.
void ClassifyChoice(const Facts& values, Fact& out) {
  out.degree = values.back().degree;
  if (values[0].has_data || values[0].degree != 0 ||
      (values.size() == 3 && values[1].degree != out.degree))
    out.form = std::max(out.form, Form::kUnknown);
}

// Sets all but the shapes of `out`. `values` are the inputs other than shapes and axes.
void Classify(const Node& node, const Facts& values, Fact& out) {
  if (IsConstant(out.at) || IsRepeated(out.at, 2)) return;
  if (IsKnown(out.at) && kIndexTypes.contains(out.at[0].dtype) && !out.HasRows())
    return ClassifySizes(out);
  if (IsOneOf(node, {"ZerosLike", "OnesLike", "Rank"}) || values.empty()) return;
  if (IsOneOf(node, {"Size", "Shape", "ShapeN"})) {
    out.degree = 1;
    if (node.op_name != "Size" || values[0].is_selection) out.form = Form::kUnknown;
    return;
  }
  const auto with_data = std::ranges::count(values, true, &Fact::has_data);
  out.has_data = with_data > 0;
  out.form = std::ranges::max(values, {}, &Fact::form).form;
  out.is_selection = out.has_data && !out.at[0].shape.is_known() &&
                     (Selects(node) || std::ranges::any_of(values, &Fact::is_selection));
  const auto [lowest, highest] = std::ranges::minmax(values, {}, &Fact::degree);
  if (out.at[0].dtype == DType::kVariant) return ClassifyList(values, out);
  if (!out.HasRows() && std::ranges::any_of(values, &Fact::HasRows))
    return ClassifyReduction(node, values, out);
  if (!out.HasRows() && IsOneOf(node, {"Select", "SelectV2"})) return ClassifyChoice(values, out);

  Form own = Form::kPlain;
  if (IsProduct(node)) {
    for (const Fact& value : values) out.degree += value.degree;
    if (with_data > 1) own = Form::kNonlinear;
  } else if (IsOneOf(node, {"Div", "DivNoNan", "RealDiv"})) {
    out.degree = values[0].degree - values[1].degree;
    if (values[1].has_data) own = Form::kNonlinear;
  } else if (IsLinear(node)) {
    out.degree = highest.degree;
    if (lowest.degree != highest.degree) own = out.has_data ? Form::kMixedDegrees : Form::kUnknown;
  } else if (out.has_data && !out.HasRows()) {
    own = Form::kNonlinear;
  } else if (lowest.degree != 0 || highest.degree != 0) {
    own = Form::kUnknown;
  }
  out.form = std::max(out.form, own);
  // Each rank normalizes over its own rows, so a statistic that goes back into them is no fault.
  if (out.HasRows() && out.form != Form::kPlain && out.form != Form::kCollective) {
    const bool is_unscaled = lowest.degree == 0 && highest.degree == 0;
    out.form = is_unscaled && out.form == Form::kNonlinear ? Form::kPlain : Form::kUnknown;
  }
}

// Describes what a loop, a conditional or an op that cannot be followed makes.
Fact Opaque(const Edge& edge, Form form = Form::kUnknown) {
  return {.at = {edge.info(), edge.info()}, .has_data = true, .form = form};
}

// Describes what a loop or a conditional makes when no total leaves its functions.
Fact OpaqueRows(const Edge& edge) {
  Fact fact = Opaque(edge, Form::kPlain);
  fact.holds_rows = fact.at[0].dtype == DType::kVariant;
  return fact.HasRows() ? fact : Opaque(edge);
}

class Analysis {
 public:
  explicit Analysis(const Environment& environment)
      : environment_(environment), prober_(environment) {}

  Facts Follow(const Region& region, const Facts& arguments, int depth) {
    absl::flat_hash_map<Edge, Fact> known;
    for (size_t i = 0; i < arguments.size(); ++i) known[region.arguments[i]] = arguments[i];
    const auto look_up = [&](std::span<const Edge> edges) {
      Facts facts;
      for (const Edge& edge : edges) {
        const auto found = known.find(edge);
        facts.push_back(found == known.end() ? Opaque(edge) : found->second);
      }
      return facts;
    };
    for (const Region::Item& item : region.items) {
      if (item.index() != 0) continue;
      const Node& node = *std::get<const Node*>(item);
      if (node.op == nullptr) continue;
      Facts outputs = Visit(node, look_up(node.inputs), depth);
      for (int port = 0; port < std::ssize(outputs); ++port)
        known.try_emplace({&node, port}, std::move(outputs[port]));  // It may have been fed.
    }
    return look_up(region.results);
  }

 private:
  // The outputs that it leaves out are opaque.
  Facts Visit(const Node& node, const Facts& inputs, int depth) {
    if (node.op->calls_directly)
      return FollowCall(node, node.attr<FunctionRef>("f").name, inputs, depth);
    if (node.op->has_bodies()) return FollowBodies(node, inputs, depth);
    if (node.op->calls_functions) return Unknown(node);
    if (node.op->flow == Flow::kSwitch) return {inputs[0], inputs[0]};
    if (node.op->flow == Flow::kMerge) return {inputs[0]};
    if (node.op->flow != Flow::kNone) return {};
    // A graph that merges values over the ranks itself has taken this matter into its own hands.
    if (node.op_name.starts_with("Collective")) return Unknown(node, Form::kCollective);
    if (node.op->passes_through && !node.op->shape) return inputs;
    if (node.op->names_variable) {
      const std::optional<TensorType> type = environment_.state.FindVariable(node)->type();
      if (!type) return Unknown(node);
      return {{.at = ProbesOfVariable(node, *type)}};
    }
    return Infer(node, inputs);
  }

  // The function's arguments are the last of `inputs`.
  Facts FollowCall(const Node& node, std::string_view function, const Facts& inputs, int depth) {
    const auto callee = environment_.functions.Find(function);
    if (!callee.ok()) return Unknown(node);
    const Region& body = *callee->second;
    visited_ += std::ssize(body.items);
    if (depth == kMaxCallDepth || visited_ > kMaxNodes || body.arguments.size() > inputs.size() ||
        body.results.size() != node.outputs.size())
      return Unknown(node);
    return Follow(body, {inputs.end() - std::ssize(body.arguments), inputs.end()}, depth + 1);
  }

  // A total that a loop or a conditional gives is like that of one iteration, or of its branches
  // if they agree. Its other outputs are opaque.
  Facts FollowBodies(const Node& node, const Facts& inputs, int depth) {
    std::vector<std::string_view> functions = node.callees();
    if (node.op->FindAttr("body") >= 0) functions = {node.attr<FunctionRef>("body").name};
    std::vector<Facts> results;
    for (std::string_view name : functions)
      results.push_back(FollowCall(node, name, inputs, depth));
    // A later iteration may pass what one output has on to any other.
    const bool keeps_rows = std::ranges::all_of(results | std::views::join, &Fact::IsUnreduced);
    Facts outputs;
    for (int port = 0; port < std::ssize(node.outputs) && !results.empty(); ++port) {
      Fact fact = results[0][port];
      const auto agrees = [&](const Facts& other) {
        return other[port].degree == fact.degree && other[port].form == fact.form &&
               !other[port].HasRows();
      };
      for (TensorInfo& info : fact.at) info.constant = {};
      const bool is_total =
          kFloatTypes.contains(fact.at[0].dtype) && std::ranges::all_of(results, agrees);
      outputs.push_back(is_total     ? fact
                        : keeps_rows ? OpaqueRows({&node, port})
                                     : Opaque({&node, port}));
    }
    return outputs;
  }

  Facts Infer(const Node& node, const Facts& inputs) {
    std::vector<const Probes*> probes;
    for (const Fact& input : inputs) probes.push_back(&input.at);
    absl::StatusOr<std::vector<Probes>> inferred = prober_.Infer(node, probes);
    if (!inferred.ok()) return Unknown(node);
    Facts outputs;
    for (Probes& output : *inferred) outputs.push_back({.at = std::move(output)});
    Facts values;
    for (int i = 0; i < std::ssize(inputs); ++i) {
      // A total starts from zero, which is of any degree.
      const Tensor& known = inputs[i].at[0].constant;
      const bool may_be_zero =
          node.op_name.starts_with("Add") || node.op_name.starts_with("Select");
      const bool adds_nothing = may_be_zero && IsConstant(inputs[i].at) && known.size() == 1 &&
                                kFloatTypes.contains(known.dtype()) && known.AsDouble() == 0;
      // Indices that keep each row in its place grow with the batch, but what they pick does not.
      const bool keeps_rows = i == node.op->batching.index_input &&
                              WalksInStep(inputs[i].at, inputs[0].at, outputs[0].at, 2);
      if (!node.input_arg(i).is_constant && !adds_nothing && !keeps_rows)
        values.push_back(inputs[i]);
    }
    for (Fact& output : outputs) Classify(node, values, output);
    return outputs;
  }

  static Facts Unknown(const Node& node, Form form = Form::kUnknown) {
    Facts outputs;
    for (int port = 0; port < std::ssize(node.outputs); ++port)
      outputs.push_back(Opaque({&node, port}, form));
    return outputs;
  }

  const Environment& environment_;
  Prober prober_;
  int64_t visited_ = 0;
};

RowScaling ScalingOf(const Fact& fact) {
  if (fact.form == Form::kCollective) return RowScaling::kCollective;
  if (fact.form == Form::kUnknown || !fact.at[0].shape.has_rank()) return RowScaling::kUnknown;
  if (fact.form == Form::kNonlinear) return RowScaling::kNonlinear;
  if (fact.form == Form::kMixedDegrees) return RowScaling::kSum;
  if (!fact.HasRows()) return fact.degree == 0 ? RowScaling::kMean : RowScaling::kSum;
  if (fact.degree == 0) return RowScaling::kEach;
  return fact.degree + SizeDegree(fact) == 0 ? RowScaling::kMeanOfEach : RowScaling::kSum;
}

}  // namespace

std::vector<RowScaling> FindRowScaling(const Region& region, std::span<const TensorType> feeds,
                                       size_t columns, int64_t rows,
                                       const Environment& environment) {
  Facts arguments;
  for (const TensorType& type : feeds) {
    Fact& fact = arguments.emplace_back();
    fact.has_data = arguments.size() <= columns;
    for (const int probe : {0, 1}) {
      fact.at[probe] = {type.dtype,
                        fact.has_data ? WithSize(type.shape, 0, rows << probe) : type.shape};
    }
  }
  std::vector<RowScaling> scalings;
  for (const Fact& result : Analysis(environment).Follow(region, arguments, 0))
    scalings.push_back(ScalingOf(result));
  return scalings;
}

}  // namespace tensorweir

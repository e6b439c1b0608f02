// Follows the graph with the ops' own shape rules for batches of one, two and three items. Every
// size that it lets through is a constant times a power of the number of items, so three points
// settle it for all. What shapes cannot show is left to each op's BatchingRule.
#include "core/batching/batchability.h"

#include <algorithm>
#include <array>

#include "core/graph/batching_rule.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/random_stream.h"

namespace tensorweir {
namespace {

constexpr int kProbes = 3;  // Probe i has i + 1 items.
constexpr int kMaxCallDepth = 32;
constexpr int64_t kMaxNodes = 100'000;  // A function's nodes count at each call.

struct Fact {
  BatchDependence dependence = BatchDependence::kNone;
  std::array<TensorInfo, kProbes> at;

  static Fact Constant(const TensorInfo& info) {
    return {BatchDependence::kNone, {info, info, info}};
  }

  int64_t rows_per_item() const { return at[0].shape.dim(0); }
  bool HasShapeOfRows() const {
    const PartialShape& one = at[0].shape;
    if (!one.is_known() || one.rank() == 0 || one.dim(0) == 0) return false;
    for (int i = 1; i < kProbes; ++i) {
      if (at[i].shape != PartialShape(WithSize(one.dims(), 0, one.dim(0) * (i + 1)))) return false;
    }
    return true;
  }
};
using Facts = std::vector<Fact>;

absl::Status Unproven(std::string_view why) { return FailedPrecondition(why); }

class Prover {
 public:
  Prover(const Environment& environment, NodeEvaluator evaluate, Batchability& proof)
      : environment_(environment), evaluate_(evaluate), proof_(proof) {}

  absl::StatusOr<Facts> Follow(const Region& region, const Facts& arguments, int depth) {
    if (depth > kMaxCallDepth || arguments.size() != region.arguments.size() ||
        !region.substitutes.empty())
      return Unproven("its calls cannot be followed");
    absl::flat_hash_map<Edge, Fact> known;
    for (size_t i = 0; i < arguments.size(); ++i) known[region.arguments[i]] = arguments[i];
    const auto look_up = [&](std::span<const Edge> edges) -> absl::StatusOr<Facts> {
      Facts facts;
      for (const Edge& edge : edges) {
        const auto found = known.find(edge);
        if (found == known.end() || found->second.dependence == BatchDependence::kUnproven)
          return edge.node->WithNodeContext(Unproven("does not give rows for each item"));
        facts.push_back(found->second);
      }
      return facts;
    };
    for (const Region::Item& item : region.items) {
      if (item.index() != 0) return Unproven("it has a loop");
      if (++visited_ > kMaxNodes) return Unproven("it has too many nodes");
      const Node& node = *std::get<const Node*>(item);
      ASSIGN_OR_RETURN(const Facts inputs, look_up(node.inputs));
      absl::StatusOr<Facts> outputs = Visit(node, inputs, depth);
      RETURN_IF_ERROR(node.WithNodeContext(outputs.status()));
      for (int port = 0; port < std::ssize(*outputs); ++port)
        known.try_emplace({&node, port}, std::move((*outputs)[port]));  // It may have been fed.
    }
    return look_up(region.results);
  }

 private:
  absl::StatusOr<Facts> Visit(const Node& node, const Facts& inputs, int depth) {
    if (node.op == nullptr) return node.import_error;
    if (node.op->calls_directly) {
      ASSIGN_OR_RETURN(const auto callee,
                       environment_.functions.Find(node.attr<FunctionRef>("f").name));
      return Follow(*callee.second, inputs, depth + 1);
    }
    if (node.op->flow != Flow::kNone || !node.callees().empty())
      return Unproven("is a branch or a loop");
    if (node.op->effect == Effect::kWrites || node.op->waits || RandomStream::IsUsedBy(node) ||
        node.op->prints)
      return Unproven("has an effect, or is random");
    if (node.op->names_variable) return OfVariable(node);
    if (node.op->passes_through && !node.op->shape) return inputs;

    const auto count = [&](BatchDependence dependence) {
      return std::ranges::count(inputs, dependence, &Fact::dependence);
    };
    if (count(BatchDependence::kNone) == std::ssize(inputs)) {
      ASSIGN_OR_RETURN(const std::vector<TensorInfo> infos, Infer(node, inputs, 0));
      Facts outputs;
      std::ranges::transform(infos, std::back_inserter(outputs), Fact::Constant);
      return outputs;
    }
    Facts outputs(node.outputs.size());
    for (int probe = 0; probe < kProbes; ++probe) {
      ASSIGN_OR_RETURN(std::vector<TensorInfo> infos, Infer(node, inputs, probe));
      for (size_t i = 0; i < infos.size(); ++i) outputs[i].at[probe] = std::move(infos[i]);
    }
    const BatchingRule& rule = node.op->batching;
    const bool gives_sizes = rule.reads_only_shapes || (count(BatchDependence::kRows) == 0 &&
                                                        ComputesSizes(node, rule, inputs));
    RETURN_IF_ERROR(gives_sizes ? MarkSizes(outputs) : MarkRows(node, rule, inputs, outputs));
    return outputs;
  }

  absl::StatusOr<Facts> OfVariable(const Node& node) {
    std::shared_ptr<Variable> variable = environment_.state.FindVariable(node);
    const std::optional<TensorType> type = variable->type();
    if (!type) return variable->UninitializedError();
    proof_.variables.emplace_back(std::move(variable), *type);
    return Facts{Fact::Constant(InfoOfVariable(node, *type))};
  }

  absl::StatusOr<std::vector<TensorInfo>> Infer(const Node& node, const Facts& inputs, int probe) {
    std::vector<const TensorInfo*> infos;
    for (const Fact& input : inputs) infos.push_back(&input.at[probe]);
    return InferWithSizes(node, infos, evaluate_);
  }

  static bool ComputesSizes(const Node& node, const BatchingRule& rule, const Facts& inputs) {
    for (int i = 0; i < std::ssize(inputs); ++i) {
      if (inputs[i].dependence == BatchDependence::kSizes &&
          (i >= rule.size_operands || node.input_arg(i).is_constant))
        return false;
    }
    return true;
  }

  static absl::Status MarkSizes(Facts& outputs) {
    for (Fact& output : outputs) {
      for (const TensorInfo& info : output.at) {
        if (!info.constant || !IsFewIntegers(info) || info.shape != output.at[0].shape)
          return Unproven("uses the size of the batch as a value");
        if (info.constant.bytes() != output.at[0].constant.bytes())
          output.dependence = BatchDependence::kSizes;
      }
    }
    return absl::OkStatus();
  }

  static absl::Status MarkRows(const Node& node, const BatchingRule& rule, const Facts& inputs,
                               Facts& outputs) {
    std::vector<BatchDependence> dependences;
    std::vector<const TensorInfo*> infos;
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const BatchDependence dependence = dependences.emplace_back(inputs[i].dependence);
      infos.push_back(&inputs[i].at.back());
      if (dependence == BatchDependence::kSizes && i != rule.shape_input)
        return Unproven("uses the size of the batch as a value");
      if (dependence == BatchDependence::kRows && node.input_arg(i).is_constant)
        return Unproven("takes a shape or an axis from the batch");
    }
    if (rule.is_rowwise == nullptr || !rule.is_rowwise({node, dependences, infos}))
      return Unproven("may mix the items of a batch");
    for (Fact& output : outputs) {
      const auto keeps_rows = [&](const Fact& input) {
        return input.dependence != BatchDependence::kRows ||
               input.rows_per_item() == output.rows_per_item();
      };
      const bool is_rows = output.HasShapeOfRows() &&
                           (!rule.has_side_outputs || &output == outputs.data()) &&
                           (rule.regroups_rows || std::ranges::all_of(inputs, keeps_rows));
      output.dependence = is_rows ? BatchDependence::kRows : BatchDependence::kUnproven;
      for (TensorInfo& info : output.at) info.constant = {};
    }
    return std::ranges::count(outputs, BatchDependence::kRows, &Fact::dependence) > 0
               ? absl::OkStatus()
               : Unproven("may mix the items of a batch");
  }

  const Environment& environment_;
  const NodeEvaluator evaluate_;
  Batchability& proof_;
  int64_t visited_ = 0;
};

absl::StatusOr<Fact> OfFeed(const Edge& edge, const TensorType& type) {
  Fact fact = Fact::Constant({type.dtype, type.shape});
  if (type.shape.empty()) return fact;
  fact.dependence = BatchDependence::kRows;
  for (int probe = 0; probe < kProbes; ++probe) {
    fact.at[probe].shape = WithSize(type.shape, 0, probe + 1);
    if (!edge.info().shape.IsCompatible(fact.at[probe].shape))
      return edge.node->WithNodeContext(Unproven("has a fixed number of rows"));
  }
  return fact;
}

}  // namespace

bool Batchability::StillHolds() const {
  return std::ranges::all_of(variables,
                             [](const auto& entry) { return entry.first->type() == entry.second; });
}

absl::StatusOr<Batchability> ProveBatchable(const Region& region, std::span<const TensorType> feeds,
                                            const Environment& environment,
                                            NodeEvaluator evaluate) {
  Facts arguments;
  for (size_t i = 0; i < feeds.size(); ++i) {
    ASSIGN_OR_RETURN(arguments.emplace_back(), OfFeed(region.arguments[i], feeds[i]));
  }
  Batchability proof;
  ASSIGN_OR_RETURN(const Facts results,
                   Prover(environment, evaluate, proof).Follow(region, arguments, 0));
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].dependence == BatchDependence::kSizes)
      return region.results[i].node->WithNodeContext(Unproven("gives the size of the batch"));
    proof.rows_per_item.push_back(
        results[i].dependence == BatchDependence::kRows ? results[i].rows_per_item() : 0);
  }
  return proof;
}

}  // namespace tensorweir

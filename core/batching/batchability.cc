// Follows the graph for one item and for the whole batch. A value that comes from shapes and
// constants alone is computed for both, so any arithmetic on sizes may lead to it. Any other must
// have the shape of rows, and what shapes cannot show is left to its op's BatchingRule.
#include "core/batching/batchability.h"

#include <algorithm>

#include "core/batching/prober.h"
#include "core/graph/batching_rule.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/random_stream.h"

namespace tensorweir {
namespace {

constexpr int kMaxCallDepth = 32;
constexpr int64_t kMaxNodes = 100'000;  // A function's nodes count at each call.

struct Fact {
  BatchDependence dependence = BatchDependence::kNone;
  Probes at;  // The first probe has one item.

  int64_t rows_per_item() const { return at[0].shape.dim(0); }
};
using Facts = std::vector<Fact>;

absl::Status Unproven(std::string_view why) { return FailedPrecondition(why); }

class Prover {
 public:
  Prover(const Environment& environment, int64_t items, Batchability& proof)
      : environment_(environment), prober_(environment), items_(items), proof_(proof) {}

  absl::StatusOr<Facts> Follow(const Region& region, const Facts& arguments, int depth) {
    if (depth > kMaxCallDepth || arguments.size() != region.arguments.size() ||
        !region.substitutes.empty())
      return Unproven("the calls in the graph cannot be followed");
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
      if (item.index() != 0) return Unproven("the graph has a loop");
      if (++visited_ > kMaxNodes) return Unproven("the graph has too many nodes");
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

    std::vector<const Probes*> probes;
    for (const Fact& input : inputs) probes.push_back(&input.at);
    ASSIGN_OR_RETURN(std::vector<Probes> inferred, prober_.Infer(node, probes));
    const bool is_known = !inferred.empty() && std::ranges::all_of(inferred, IsKnown);
    Facts outputs;
    for (Probes& output : inferred) outputs.push_back({.at = std::move(output)});
    if (std::ranges::count(inputs, BatchDependence::kNone, &Fact::dependence) == std::ssize(inputs))
      return outputs;
    if (is_known) {
      for (Fact& output : outputs) output.dependence = DependenceOfKnown(output.at);
    } else {
      RETURN_IF_ERROR(MarkRows(node, inputs, outputs));
    }
    return outputs;
  }

  absl::StatusOr<Facts> OfVariable(const Node& node) {
    std::shared_ptr<Variable> variable = environment_.state.FindVariable(node);
    const std::optional<TensorType> type = variable->type();
    if (!type) return variable->UninitializedError();
    proof_.variables.emplace_back(std::move(variable), *type);
    return Facts{{.at = ProbesOfVariable(node, *type)}};
  }

  BatchDependence DependenceOfKnown(const Probes& value) const {
    if (IsConstant(value)) return BatchDependence::kNone;
    return IsRepeated(value, items_) ? BatchDependence::kRows : BatchDependence::kSizes;
  }

  absl::Status MarkRows(const Node& node, const Facts& inputs, Facts& outputs) const {
    const BatchingRule& rule = node.op->batching;
    bool regroups_rows = rule.regroups_rows;
    std::vector<BatchDependence> dependences;
    std::vector<const TensorInfo*> infos;
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const BatchDependence dependence = dependences.emplace_back(inputs[i].dependence);
      infos.push_back(&inputs[i].at.back());
      if (dependence == BatchDependence::kRows && node.input_arg(i).is_constant)
        return Unproven("takes a shape or an axis from the batch");
      if (dependence != BatchDependence::kSizes || i == rule.shape_input) continue;
      if (i != rule.index_input)
        return Unproven("uses the size of the batch, or an item's place in it, as a value");
      if (inputs[0].dependence != BatchDependence::kRows ||
          !WalksInStep(inputs[i].at, inputs[0].at, outputs[0].at, items_))
        return Unproven("picks by an item's place in the batch, and not from that item's rows");
      regroups_rows = true;
    }
    if (rule.is_rowwise == nullptr) return Unproven("is not known to work row by row");
    if (!rule.is_rowwise({node, dependences, infos}))
      return Unproven("may mix the items of a batch");
    for (Fact& output : outputs) {
      const auto keeps_rows = [&](const Fact& input) {
        return input.dependence != BatchDependence::kRows ||
               input.rows_per_item() == output.rows_per_item();
      };
      const bool is_rows = HasShapeOfRows(output.at, items_) &&
                           (!rule.has_side_outputs || &output == outputs.data()) &&
                           (regroups_rows || std::ranges::all_of(inputs, keeps_rows));
      output.dependence = is_rows ? BatchDependence::kRows : BatchDependence::kUnproven;
      for (TensorInfo& info : output.at) info.constant = {};
    }
    if (std::ranges::count(outputs, BatchDependence::kRows, &Fact::dependence) > 0)
      return absl::OkStatus();
    if (outputs.empty()) return Unproven("may mix the items of a batch");
    return FailedPrecondition("does not keep the items apart along its first axis: it gives ",
                              outputs[0].at[0].shape, " for one and ", outputs[0].at[1].shape,
                              " for ", items_);
  }

  const Environment& environment_;
  Prober prober_;
  const int64_t items_;
  Batchability& proof_;
  int64_t visited_ = 0;
};

absl::StatusOr<Fact> OfFeed(const Edge& edge, const TensorType& type, int64_t items) {
  const TensorInfo info{type.dtype, type.shape};
  Fact fact{.at = {info, info}};
  if (type.shape.empty()) return fact;
  fact.dependence = BatchDependence::kRows;
  for (const int probe : {0, 1}) {
    fact.at[probe].shape = WithSize(type.shape, 0, probe == 0 ? 1 : items);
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
                                            int64_t items, const Environment& environment) {
  Facts arguments;
  for (size_t i = 0; i < feeds.size(); ++i) {
    ASSIGN_OR_RETURN(arguments.emplace_back(), OfFeed(region.arguments[i], feeds[i], items));
  }
  Batchability proof;
  ASSIGN_OR_RETURN(const Facts results,
                   Prover(environment, items, proof).Follow(region, arguments, 0));
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].dependence == BatchDependence::kSizes)
      return region.results[i].node->WithNodeContext(
          Unproven("gives a value that depends on the size of the batch"));
    proof.shapes.push_back(results[i].at[0].shape);
    proof.rows_per_item.push_back(
        results[i].dependence == BatchDependence::kRows ? results[i].rows_per_item() : 0);
  }
  return proof;
}

}  // namespace tensorweir

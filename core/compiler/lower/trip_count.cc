// Finds a loop's trip count by constant folding of only the nodes that its condition depends on, in
// a program that is thrown away.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/compiler/lower/lowerer.h"

namespace tensorweir {
namespace {

constexpr int kMaxTrips = 128;
constexpr size_t kMaxCountingNodes = 64;
constexpr int64_t kMaxCounterElements = 16;

// Collects the nodes of a function that some of its results take data from.
class Ancestry {
 public:
  explicit Ancestry(const Region& function) : function_(function) {
    for (size_t i = 0; i < function.arguments.size(); ++i) positions_[function.arguments[i]] = i;
  }

  // Adds to `needed` the arguments that `edge` depends on. Returns false if it is not a short
  // formula.
  bool Add(const Edge& edge, std::vector<size_t>& needed) {
    if (const auto argument = positions_.find(edge); argument != positions_.end()) {
      if (std::ranges::count(needed, argument->second) == 0) needed.push_back(argument->second);
      return needed.size() <= kMaxCountingNodes;
    }
    if (!nodes_.insert(edge.node).second) return true;
    const OpDef* op = edge.node->op;
    return op != nullptr && op->effect == Effect::kNone && op->flow == Flow::kNone &&
           !op->calls_functions && !op->names_variable && nodes_.size() <= kMaxCountingNodes &&
           std::ranges::all_of(edge.node->inputs,
                               [&](const Edge& input) { return Add(input, needed); });
  }

  // Returns the collected nodes as a function of the `needed` arguments.
  Region Cut(const std::vector<size_t>& needed, std::vector<Edge> results) const {
    Region cut{.results = std::move(results)};
    for (size_t position : needed) cut.arguments.push_back(function_.arguments[position]);
    std::ranges::copy_if(function_.items, std::back_inserter(cut.items),
                         [&](const Region::Item& item) {
                           return std::holds_alternative<const Node*>(item) &&
                                  nodes_.contains(std::get<const Node*>(item));
                         });
    return cut;
  }

 private:
  const Region& function_;
  absl::flat_hash_map<Edge, size_t> positions_;
  absl::flat_hash_set<const Node*> nodes_;
};

}  // namespace

std::optional<int> Lowerer::CountTrips(const Region& condition, const Region& body,
                                       const Symbols& inputs) {
  Ancestry of_condition(condition);
  Ancestry of_body(body);
  std::vector<size_t> counters;
  if (condition.results.size() != 1 || !of_condition.Add(condition.results[0], counters))
    return std::nullopt;
  std::vector<Edge> next;
  while (next.size() < counters.size()) {
    if (!of_body.Add(next.emplace_back(body.results[counters[next.size()]]), counters))
      return std::nullopt;
  }
  const Region test = of_condition.Cut(counters, condition.results);
  const Region step = of_body.Cut(counters, std::move(next));

  Program scratch;
  Lowerer trial(scratch, environment);
  Symbols state;
  for (size_t position : counters) {
    const std::optional<Array>& start = inputs[position].array;
    if (!start || !builder.IsConstant(*start) || start->size() > kMaxCounterElements)
      return std::nullopt;
    const absl::StatusOr<Tensor> value = builder.ValueOf(*start);
    if (!value.ok()) return std::nullopt;
    state.push_back(Symbol::Of(trial.builder.Constant(*value)));
  }
  for (int trips = 0; trips <= kMaxTrips; ++trips) {
    const absl::StatusOr<Symbols> verdict = trial.LowerRegion(test, state, kAlways);
    if (!verdict.ok() || !scratch.instructions.empty() || !verdict->front().array) break;
    const absl::StatusOr<Tensor> goes_on = trial.builder.ValueOf(*verdict->front().array);
    if (!goes_on.ok() || goes_on->type() != TensorType{DType::kBool}) break;
    if (goes_on->AsDouble() == 0) return trips;
    absl::StatusOr<Symbols> advanced = trial.LowerRegion(step, std::move(state), kAlways);
    if (!advanced.ok()) break;
    state = *std::move(advanced);
  }
  return std::nullopt;
}

}  // namespace tensorweir

#include "core/compiler/lower/sparse_update.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"

namespace tensorweir {
namespace {

// This limit keeps the search linear in the graph.
constexpr size_t kMaxEdges = 32;

using Readers = absl::flat_hash_map<Edge, std::vector<const Node*>>;

class Idiom {
 public:
  explicit Idiom(const Node& unique) : indices_{&unique, 0}, positions_{&unique, 1} {}

  // Returns whether all that depends on the number of distinct indices ends in updates of rows.
  bool Holds(const Readers& readers, const absl::flat_hash_set<Edge>& exposed) {
    for (size_t next = 0; next < edges_.size(); ++next) {
      const Edge edge = edges_[next];
      if (edges_.size() > kMaxEdges || exposed.contains(edge)) return false;
      const auto found = readers.find(edge);
      if (found == readers.end()) continue;
      for (const Node* reader : found->second) {
        if (reader->op == nullptr || visited_.size() > 4 * kMaxEdges) return false;
        visited_.push_back(reader);
        if (!IsUpdate(*reader) && !Has({reader, 0})) edges_.push_back({reader, 0});
      }
    }
    return std::ranges::all_of(visited_, [&](const Node* node) { return Fits(*node); });
  }

  // Returns the sums, if nothing but SparseApply ops takes them. Holds must have returned true.
  std::vector<const Node*> NeedlessSums() const {
    std::vector<const Node*> sums;
    for (const Node* node : visited_) {
      if (node->op_name == "UnsortedSegmentSum") {
        sums.push_back(node);
      } else if (IsRows({node, 0}) || absl::StrContains(node->op_name, "Scatter")) {
        return {};
      }
    }
    return sums;
  }

 private:
  static bool IsUpdate(const Node& node) {
    const std::string_view op = absl::StripPrefix(node.op_name, "Resource");
    return op == "ScatterAdd" || op == "ScatterSub" || op.starts_with("SparseApply");
  }

  bool Has(const Edge& edge) const { return std::ranges::count(edges_, edge) > 0; }
  bool IsFrom(const Edge& edge, std::initializer_list<std::string_view> ops) const {
    return Has(edge) && std::ranges::count(ops, edge.node->op_name) > 0;
  }
  // Returns whether the edge has a row for each index, of which the surplus ones are zeros.
  bool IsRows(const Edge& edge) const {
    return IsFrom(edge, {"UnsortedSegmentSum", "Mul", "Square", "Neg"});
  }

  bool Fits(const Node& node) const {
    const std::string& op = node.op_name;
    const std::vector<Edge>& in = node.inputs;
    const auto inside = std::ranges::count_if(in, [&](const Edge& edge) { return Has(edge); });
    if (op == "Shape" || op == "Size") return in[0] == indices_;
    if (op == "StridedSlice") return inside == 1 && IsFrom(in[0], {"Shape"});
    if (op == "UnsortedSegmentSum")
      return inside == 2 && in[1] == positions_ && IsFrom(in[2], {"StridedSlice", "Size"});
    if (IsRows({&node, 0})) {
      return std::ranges::all_of(in, [&](const Edge& edge) {
        const int rank = edge.info().shape.rank();
        return Has(edge) ? IsRows(edge) && rank > 0 && rank == node.outputs[0].shape.rank()
                         : rank == 0;
      });
    }
    if (!IsUpdate(node) || inside != 2) return false;
    // The rows come just after the indices of a scatter, and just before those of an optimizer.
    const auto listed = std::ranges::find(in, indices_) - in.begin();
    return listed < std::ssize(in) && node.input_arg(static_cast<int>(listed)).name == "indices" &&
           IsRows(in[absl::StrContains(op, "Scatter") ? listed + 1 : listed - 1]);
  }

  const Edge indices_;
  const Edge positions_;
  std::vector<Edge> edges_ = {indices_, positions_};
  std::vector<const Node*> visited_;
};

}  // namespace

absl::flat_hash_set<const Node*> FindSparseUpdateRewrites(const Region& region,
                                                          bool only_without_sums) {
  std::vector<const Node*> uniques;
  for (const Region::Item& item : region.items) {
    const auto* node = std::get_if<const Node*>(&item);
    if (node != nullptr && (*node)->op != nullptr && (*node)->op_name == "Unique")
      uniques.push_back(*node);
  }
  if (uniques.empty()) return {};
  Readers readers;
  ForEachNode(region, [&](const Node& node) {
    for (const Edge& input : node.inputs) readers[input].push_back(&node);
  });
  absl::flat_hash_set<Edge> exposed(region.arguments.begin(), region.arguments.end());
  exposed.insert(region.results.begin(), region.results.end());
  absl::flat_hash_set<const Node*> rewritten;
  for (const Node* unique : uniques) {
    Idiom idiom(*unique);
    if (!idiom.Holds(readers, exposed)) continue;
    const std::vector<const Node*> sums = idiom.NeedlessSums();
    if (!sums.empty() || !only_without_sums) rewritten.insert(unique);
    rewritten.insert(sums.begin(), sums.end());
  }
  return rewritten;
}

bool MayRepeatRows(const Node& node) {
  if (node.is_internal || !absl::StrContains(node.op->name, "SparseApply")) return false;
  int listed = 0;
  while (node.input_arg(listed).name != "indices") ++listed;
  return node.inputs[listed].node->op_name != "Unique" || node.inputs[listed].port != 0;
}

}  // namespace tensorweir

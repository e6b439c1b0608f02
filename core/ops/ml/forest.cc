#include "core/ops/ml/forest.h"

#include <ranges>

#include <cmath>

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// Splits, leaves and votes are numbered in 32 bits, the first two together.
constexpr int64_t kMaxCount = int64_t{1} << 30;

// Returns the length of an attribute that must be a vector of the input's type.
absl::StatusOr<int64_t> LengthOf(const Node& node, std::string_view name) {
  const auto& values = node.attr<Literal>(name);
  REQUIRE(values.shape.size() == 1 && values.listed.dtype() == node.attr<DType>("T"), Quote(name),
          " must be a vector of ", node.attr<DType>("T"));
  return values.shape[0];
}

absl::Status CheckRange(const Node& node, std::string_view name, int64_t begin, int64_t end) {
  const auto& values = node.attr<Dims>(name);
  REQUIRE(std::ssize(values) < kMaxCount, Quote(name), " must have under ", kMaxCount, " entries");
  for (int64_t value : values) {
    REQUIRE(value >= begin && value < end, Quote(name), " has ", value, ", which is not in [",
            begin, ", ", end, ")");
  }
  return absl::OkStatus();
}

absl::Status CheckSplits(const Node& node) {
  ASSIGN_OR_RETURN(const int64_t splits, LengthOf(node, "thresholds"));
  for (const char* name :
       {"features", "comparisons", "missing_is_true", "true_children", "false_children"}) {
    REQUIRE(std::ssize(node.attr<Dims>(name)) == splits, Quote(name), " has ",
            node.attr<Dims>(name).size(), " entries, but there are ", splits, " thresholds");
  }
  RETURN_IF_ERROR(CheckRange(node, "features", 0, kMaxCount));
  constexpr auto kMember = static_cast<int64_t>(Comparison::kMember);
  RETURN_IF_ERROR(CheckRange(node, "comparisons", 0, kMember + 1));
  for (const char* name : {"roots", "true_children", "false_children"})
    RETURN_IF_ERROR(CheckRange(node, name, -std::ssize(node.attr<Dims>("leaf_sizes")), splits));

  RETURN_IF_ERROR(LengthOf(node, "members").status());
  ASSIGN_OR_RETURN(const Tensor members, node.attr<Literal>("members").Expand());
  REQUIRE(members.size() < kMaxCount, "the sets must have under ", kMaxCount, " members");
  int64_t sets = 0;
  for (int64_t i = 0; i < members.size(); ++i) sets += std::isnan(members.AsDouble(i)) ? 1 : 0;
  const int64_t needed = std::ranges::count(node.attr<Dims>("comparisons"), kMember);
  REQUIRE(sets == needed, needed, " splits test for membership, but there are ", sets,
          " sets that end in a NaN");
  return absl::OkStatus();
}

absl::Status CheckVotes(const Node& node) {
  const int64_t targets = node.attr<int64_t>("targets");
  ASSIGN_OR_RETURN(const int64_t votes, LengthOf(node, "vote_weights"));
  RETURN_IF_ERROR(CheckRange(node, "leaf_sizes", 0, kMaxCount));
  const auto& sizes = node.attr<Dims>("leaf_sizes");
  REQUIRE(std::reduce(sizes.begin(), sizes.end()) == votes &&
              std::ssize(node.attr<Dims>("vote_targets")) == votes,
          "there are ", votes, " weights, and each needs a leaf and a target");
  RETURN_IF_ERROR(CheckRange(node, "vote_targets", 0, std::min(targets, kMaxCount)));
  ASSIGN_OR_RETURN(const int64_t bases, LengthOf(node, "base_values"));
  REQUIRE(bases == 0 || bases == targets, "there are ", bases, " base values for ", targets,
          " targets");
  return absl::OkStatus();
}

// Returns the most steps that a row takes through all the trees.
absl::StatusOr<double> CountSteps(const Node& node) {
  const auto& yes = node.attr<Dims>("true_children");
  const auto& no = node.attr<Dims>("false_children");
  const auto& leaf_sizes = node.attr<Dims>("leaf_sizes");
  Dims parents(yes.size(), 0);
  for (const Dims* children : {&yes, &no}) {
    for (int64_t child : *children) {
      if (child >= 0) ++parents[child];
    }
  }
  // A split joins the order once all its parents have, which those of a cycle never do.
  Dims order;
  for (int64_t i = 0; i < std::ssize(parents); ++i) {
    if (parents[i] == 0) order.push_back(i);
  }
  for (size_t i = 0; i < order.size(); ++i) {
    for (int64_t child : {yes[order[i]], no[order[i]]}) {
      if (child >= 0 && --parents[child] == 0) order.push_back(child);
    }
  }
  REQUIRE(order.size() == yes.size(), "the nodes of a tree form a cycle");

  Dims heights(yes.size(), 0);
  const auto height = [&](int64_t at) { return at < 0 ? 1 + leaf_sizes[~at] : heights[at]; };
  for (const int64_t split : std::views::reverse(order))
    heights[split] = 1 + std::max(height(yes[split]), height(no[split]));
  double steps = 0;
  for (int64_t root : node.attr<Dims>("roots")) steps += static_cast<double>(height(root));
  return steps;
}

}  // namespace

absl::StatusOr<ForestExtent> CheckForest(const Node& node) {
  RETURN_IF_ERROR(CheckVotes(node));
  RETURN_IF_ERROR(CheckSplits(node));
  ForestExtent extent;
  ASSIGN_OR_RETURN(extent.steps, CountSteps(node));
  for (int64_t feature : node.attr<Dims>("features"))
    extent.features = std::max(extent.features, feature + 1);
  return extent;
}

}  // namespace tensorweir

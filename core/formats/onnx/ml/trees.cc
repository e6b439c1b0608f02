// Ensembles of decision trees. The classifier and the regressor name each node by a tree's id and
// its own, and the newer TreeEnsemble by its position, as our op does.

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/formats/onnx/ml/scores.h"
#include "core/ops/ml/forest.h"

namespace tensorweir::onnx_import {
namespace {

using Doubles = std::vector<double>;

// Holds the attributes of our TreeEnsemble, which core/ops/ml/forest.h describes.
struct Trees {
  int64_t targets = 0;
  std::string aggregate = "sum";
  Dims roots;
  Dims features;
  Dims comparisons;
  Doubles thresholds;
  Doubles members;
  Dims missing_is_true;
  Dims true_children;
  Dims false_children;
  Dims leaf_sizes;
  Dims vote_targets;
  Doubles vote_weights;
  Doubles base_values;
  bool has_doubles = false;  // It is true if the model gives some numbers in float64.
};

// These are in the order of ONNX's numbers for them.
constexpr std::string_view kAggregates[] = {"mean", "sum", "min", "max"};

absl::StatusOr<Doubles> TensorNumbers(OnnxNode& n, const std::string& name, Trees& trees) {
  const Tensor tensor = n.TensorAttr(name);
  if (!tensor) return Doubles();
  REQUIRE(kFloatTypes.contains(tensor.dtype()), Quote(name), " is ", tensor.type(),
          ", but must have floats");
  trees.has_doubles |= tensor.dtype() == DType::kFloat64;
  Doubles numbers(tensor.size());
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = tensor.AsDouble(i);
  return numbers;
}

// Reads numbers that are a list, or from opset 3 on a tensor.
absl::StatusOr<Doubles> Numbers(OnnxNode& n, const std::string& name, Trees& trees) {
  const std::vector<float> listed = n.Floats(name);
  if (listed.empty()) return TensorNumbers(n, name + "_as_tensor", trees);
  return Doubles(listed.begin(), listed.end());
}

// Reads a list that must have `size` entries.
absl::StatusOr<Dims> Column(OnnxNode& n, const std::string& name, size_t size) {
  Dims values = n.Ints(name);
  if (values.empty() && name == "nodes_missing_value_tracks_true") values.resize(size, 0);
  REQUIRE(values.size() == size, Quote(name), " has ", values.size(), " entries, but needs ", size);
  return values;
}

// Adds the node, and returns its scores. Its other output has each row's best target.
absl::StatusOr<Expr> AddEnsemble(OnnxNode& n, Trees trees) {
  const bool is_double = trees.has_doubles || n.input().dtype() == DType::kFloat64;
  ASSIGN_OR_RETURN(const Expr x,
                   AsRows(Cast(n.input(), is_double ? DType::kFloat64 : DType::kFloat32)));
  const auto literal = [&](const Doubles& values) {
    return Literal::Of(is_double ? VectorOf(values)
                                 : VectorOf(std::vector<float>(values.begin(), values.end())));
  };
  const Expr scores = Op("TreeEnsemble", {x},
                         {{"targets", trees.targets},
                          {"aggregate", trees.aggregate},
                          {"roots", std::move(trees.roots)},
                          {"features", std::move(trees.features)},
                          {"comparisons", std::move(trees.comparisons)},
                          {"thresholds", literal(trees.thresholds)},
                          {"members", literal(trees.members)},
                          {"missing_is_true", std::move(trees.missing_is_true)},
                          {"true_children", std::move(trees.true_children)},
                          {"false_children", std::move(trees.false_children)},
                          {"leaf_sizes", std::move(trees.leaf_sizes)},
                          {"vote_targets", std::move(trees.vote_targets)},
                          {"vote_weights", literal(trees.vote_weights)},
                          {"base_values", literal(trees.base_values)}});
  RETURN_IF_ERROR(n.builder().status());
  // The op checks its trees at the first run, and a model is to be refused as it is loaded.
  ASSIGN_OR_RETURN(const ForestExtent extent, CheckForest(*scores.edge.node));
  const int64_t width = x.shape().dim(1);
  REQUIRE(width == kUnknown || width >= extent.features, "the trees read ", extent.features,
          " features, but the rows have ", width);
  return scores;
}

// Maps the ids of a tree and a node to what our op calls that split or leaf.
class NodeIds {
 public:
  absl::Status Add(int64_t tree, int64_t node, int64_t position) {
    REQUIRE(positions_.try_emplace({tree, node}, position).second, "tree ", tree,
            " has two nodes with the id ", node);
    return absl::OkStatus();
  }
  absl::StatusOr<int64_t> Find(int64_t tree, int64_t node) const {
    const auto found = positions_.find(std::pair(tree, node));
    REQUIRE(found != positions_.end(), "tree ", tree, " has no node with the id ", node);
    return found->second;
  }

 private:
  absl::flat_hash_map<std::pair<int64_t, int64_t>, int64_t> positions_;
};

// A tree's root is the first of its nodes.
absl::StatusOr<NodeIds> ReadNodes(OnnxNode& n, Trees& trees) {
  constexpr std::string_view kModes[] = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE", "BRANCH_GT",
                                         "BRANCH_EQ",  "BRANCH_NEQ", "LEAF"};
  const std::vector<std::string> modes = n.Strings("nodes_modes");
  const size_t count = modes.size();
  ASSIGN_OR_RETURN(const Dims tree_ids, Column(n, "nodes_treeids", count));
  ASSIGN_OR_RETURN(const Dims node_ids, Column(n, "nodes_nodeids", count));
  ASSIGN_OR_RETURN(const Dims features, Column(n, "nodes_featureids", count));
  ASSIGN_OR_RETURN(const Dims yes, Column(n, "nodes_truenodeids", count));
  ASSIGN_OR_RETURN(const Dims no, Column(n, "nodes_falsenodeids", count));
  ASSIGN_OR_RETURN(const Dims missing, Column(n, "nodes_missing_value_tracks_true", count));
  ASSIGN_OR_RETURN(const Doubles thresholds, Numbers(n, "nodes_values", trees));
  REQUIRE(thresholds.size() == count, "has ", thresholds.size(), " values for ", count, " nodes");
  NodeIds ids;
  absl::flat_hash_set<int64_t> seen_trees;
  std::vector<size_t> splits;
  for (size_t i = 0; i < count; ++i) {
    const bool is_leaf = modes[i] == "LEAF";
    const int64_t position = is_leaf ? ~std::ssize(trees.leaf_sizes) : std::ssize(splits);
    RETURN_IF_ERROR(ids.Add(tree_ids[i], node_ids[i], position));
    if (seen_trees.insert(tree_ids[i]).second) trees.roots.push_back(position);
    is_leaf ? trees.leaf_sizes.push_back(0) : splits.push_back(i);
  }
  for (size_t i : splits) {
    ASSIGN_OR_RETURN(trees.comparisons.emplace_back(),
                     PositionAmong(kModes, modes[i], "nodes_modes"));
    ASSIGN_OR_RETURN(trees.true_children.emplace_back(), ids.Find(tree_ids[i], yes[i]));
    ASSIGN_OR_RETURN(trees.false_children.emplace_back(), ids.Find(tree_ids[i], no[i]));
    trees.features.push_back(features[i]);
    trees.thresholds.push_back(thresholds[i]);
    trees.missing_is_true.push_back(missing[i]);
  }
  return ids;
}

// Reads trees whose votes are in the attributes that begin with `prefix`.
absl::StatusOr<Trees> ReadTrees(OnnxNode& n, const std::string& prefix, int64_t targets) {
  Trees trees{.targets = targets};
  ASSIGN_OR_RETURN(const NodeIds ids, ReadNodes(n, trees));
  ASSIGN_OR_RETURN(trees.base_values, Numbers(n, "base_values", trees));
  ASSIGN_OR_RETURN(const Doubles weights, Numbers(n, prefix + "_weights", trees));
  ASSIGN_OR_RETURN(const Dims tree_ids, Column(n, prefix + "_treeids", weights.size()));
  ASSIGN_OR_RETURN(const Dims node_ids, Column(n, prefix + "_nodeids", weights.size()));
  ASSIGN_OR_RETURN(const Dims target_ids, Column(n, prefix + "_ids", weights.size()));
  std::vector<std::pair<int64_t, size_t>> votes;
  for (size_t i = 0; i < weights.size(); ++i) {
    ASSIGN_OR_RETURN(const int64_t position, ids.Find(tree_ids[i], node_ids[i]));
    // Some converters give weights to splits too, where no row ends.
    if (position < 0) votes.emplace_back(~position, i);
  }
  std::ranges::sort(votes);
  for (const auto& [leaf, i] : votes) {
    ++trees.leaf_sizes[leaf];
    trees.vote_targets.push_back(target_ids[i]);
    trees.vote_weights.push_back(weights[i]);
  }
  return trees;
}

absl::Status Regressor(OnnxNode& n) {
  constexpr std::string_view kNames[] = {"AVERAGE", "SUM", "MIN", "MAX"};
  const int64_t targets = n.Int("n_targets", 1);
  ASSIGN_OR_RETURN(const PostTransform transform, PostTransformOf(n));
  ASSIGN_OR_RETURN(const int aggregate, PositionAmong(kNames, n.String("aggregate_function", "SUM"),
                                                      "aggregate_function"));
  ASSIGN_OR_RETURN(Trees trees, ReadTrees(n, "target", targets));
  trees.aggregate = kAggregates[aggregate];
  ASSIGN_OR_RETURN(const Expr scores, AddEnsemble(n, std::move(trees)));
  return n.Set(Cast(Transformed(scores, targets, transform), DType::kFloat32));
}

// Of two classes, only one need get votes. Its score is then that of the second class, whichever it
// is listed for. It is taken for a probability if no weight is negative, and else for a margin.
absl::Status Classifier(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Tensor labels, ClassLabels(n, "classlabels_int64s"));
  ASSIGN_OR_RETURN(const PostTransform transform, PostTransformOf(n));
  ASSIGN_OR_RETURN(Trees trees, ReadTrees(n, "class", labels.size()));
  const int64_t voted = trees.vote_targets.empty() ? 0 : trees.vote_targets[0];
  const bool has_one_score = labels.size() == 2 && std::ranges::count(trees.vote_targets, voted) ==
                                                       std::ssize(trees.vote_targets);
  const bool is_probability =
      std::ranges::none_of(trees.vote_weights, [](double weight) { return weight < 0; });
  const bool has_one_column = has_one_score && voted == 0 && trees.base_values.size() < 2;
  if (has_one_column) {
    trees.targets = 1;
  } else if (labels.size() == 2 && trees.base_values.size() == 1) {
    trees.base_values = {has_one_score ? 0 : trees.base_values[0], 0};
  }
  ASSIGN_OR_RETURN(const Expr scores, AddEnsemble(n, std::move(trees)));
  const Expr best = has_one_score
                        ? IsAbove(SliceAxis(scores, 1, voted, voted + 1), is_probability ? 0.5 : 0)
                        : scores.output(1);
  return SetClasses(n, labels, best,
                    has_one_column ? BothClasses(scores, is_probability, transform)
                                   : Transformed(scores, labels.size(), transform));
}

// Reads the children on one side of the splits, which is "true" or "false".
absl::StatusOr<Dims> Children(OnnxNode& n, const std::string& side, size_t count) {
  ASSIGN_OR_RETURN(Dims children, Column(n, "nodes_" + side + "nodeids", count));
  ASSIGN_OR_RETURN(const Dims is_leaf, Column(n, "nodes_" + side + "leafs", count));
  for (size_t i = 0; i < count; ++i) {
    REQUIRE(children[i] >= 0, "node ", i, " has the negative child ", children[i]);
    if (is_leaf[i] != 0) children[i] = ~children[i];
  }
  return children;
}

absl::Status Ensemble(OnnxNode& n) {
  const int64_t aggregate = n.Int("aggregate_function", 1);
  const int64_t transform = n.Int("post_transform", 0);
  REQUIRE(aggregate >= 0 && aggregate < std::ssize(kAggregates), "'aggregate_function' is ",
          aggregate, ", but must be from 0 to 3");
  REQUIRE(transform >= 0 && transform <= static_cast<int>(PostTransform::kProbit),
          "'post_transform' is ", transform, ", but must be from 0 to 4");
  const int64_t targets = n.RequiredInt("n_targets");
  Trees trees{.targets = targets,
              .aggregate = std::string(kAggregates[aggregate]),
              .roots = n.Ints("tree_roots")};
  REQUIRE(std::ranges::all_of(trees.roots, [](int64_t root) { return root >= 0; }),
          "'tree_roots' has a negative position");
  const Tensor modes = n.TensorAttr("nodes_modes");
  REQUIRE(modes && kIntegerTypes.contains(modes.dtype()), "needs integers as 'nodes_modes'");
  trees.comparisons = modes.ToInts();
  const size_t count = trees.comparisons.size();
  ASSIGN_OR_RETURN(trees.features, Column(n, "nodes_featureids", count));
  ASSIGN_OR_RETURN(trees.missing_is_true, Column(n, "nodes_missing_value_tracks_true", count));
  ASSIGN_OR_RETURN(trees.true_children, Children(n, "true", count));
  ASSIGN_OR_RETURN(trees.false_children, Children(n, "false", count));
  ASSIGN_OR_RETURN(trees.thresholds, TensorNumbers(n, "nodes_splits", trees));
  ASSIGN_OR_RETURN(trees.members, TensorNumbers(n, "membership_values", trees));
  ASSIGN_OR_RETURN(trees.vote_weights, TensorNumbers(n, "leaf_weights", trees));
  ASSIGN_OR_RETURN(trees.vote_targets, Column(n, "leaf_targetids", trees.vote_weights.size()));
  trees.leaf_sizes.assign(trees.vote_weights.size(), 1);
  ASSIGN_OR_RETURN(const Expr scores, AddEnsemble(n, std::move(trees)));
  return n.Set(
      Cast(Transformed(scores, targets, static_cast<PostTransform>(transform)), n.input().dtype()));
}

void Declare(Rules& rules) {
  rules.Add("ai.onnx.ml.TreeEnsemble", Ensemble);
  rules.Add("ai.onnx.ml.TreeEnsembleClassifier", Classifier);
  rules.Add("ai.onnx.ml.TreeEnsembleRegressor", Regressor);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

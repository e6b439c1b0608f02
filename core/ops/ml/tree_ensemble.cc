// Ensembles of decision trees, such as random forests and boosted trees.

#include <array>
#include <bit>
#include <cmath>

#include "base/account.h"
#include "core/ops/ml/forest.h"
#include "core/ops/ml/prepared.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

enum class Aggregate : uint8_t { kSum, kMean, kMin, kMax };

// A run takes subnormal numbers for zero, and zero must stay above a negative threshold.
template <typename T>
T WithoutNegativeSubnormal(T threshold) {
  using Bits = std::conditional_t<std::is_same_v<T, float>, uint32_t, uint64_t>;
  constexpr T kNearestNormal = -std::numeric_limits<T>::min();
  const auto bits = std::bit_cast<Bits>(threshold);
  const bool is_between =
      bits > std::bit_cast<Bits>(-T{0}) && bits < std::bit_cast<Bits>(kNearestNormal);
  return is_between ? kNearestNormal : threshold;
}

// Holds the trees in the form that is quickest to walk. Each split asks whether a feature is at
// most a threshold, or whether it is in a set. The leaves follow the splits, as splits that lead to
// themselves, so that several trees can be walked in step without a branch to mispredict.
template <typename T>
class Forest {
 public:
  absl::Status Build(const Node& node) {
    ASSIGN_OR_RETURN(extent_, CheckForest(node));
    first_leaf_ = node.attr<Dims>("features").size();
    const auto& leaf_sizes = node.attr<Dims>("leaf_sizes");
    const auto& targets = node.attr<Dims>("vote_targets");
    const auto& roots = node.attr<Dims>("roots");
    const size_t nodes = first_leaf_ + leaf_sizes.size();
    RETURN_IF_ERROR(charge_.Add(nodes * (sizeof(Split) + sizeof(Detail) + sizeof(T)) +
                                targets.size() * sizeof(Vote) + roots.size() * sizeof(uint32_t) +
                                node.attr<Literal>("members").shape[0] * sizeof(T)));
    splits_.reserve(nodes);
    details_.reserve(nodes);
    RETURN_IF_ERROR(AddSplits(node));

    uint32_t vote = 0;
    for (int64_t size : leaf_sizes) {
      const auto self = static_cast<uint32_t>(splits_.size());
      splits_.push_back({0, 0, {self, self}});
      details_.emplace_back();
      first_votes_.push_back(std::exchange(vote, vote + size));
    }
    first_votes_.push_back(vote);
    ASSIGN_OR_RETURN(const Tensor weights, node.attr<Literal>("vote_weights").Expand());
    votes_.reserve(vote);
    for (T weight : weights.elements<T>())
      votes_.push_back({static_cast<uint32_t>(targets[votes_.size()]), weight});
    for (int64_t root : roots) roots_.push_back(PositionOf(root));

    ASSIGN_OR_RETURN(base_values_, node.attr<Literal>("base_values").Expand());
    targets_ = node.attr<int64_t>("targets");
    const auto& name = node.attr<std::string>("aggregate");
    aggregate_ = name == "sum"    ? Aggregate::kSum
                 : name == "mean" ? Aggregate::kMean
                 : name == "min"  ? Aggregate::kMin
                                  : Aggregate::kMax;
    return absl::OkStatus();
  }

  const ForestExtent& extent() const { return extent_; }

  absl::Status Run(HostCall& call) const {
    const int64_t rows = call.tensor(0).shape()[0];
    const int64_t width = call.tensor(0).shape()[1];
    ASSIGN_OR_RETURN(Tensor scores, call.Allocate({rows, targets_}));
    ASSIGN_OR_RETURN(Tensor best, call.Allocate({rows}, 1));
    ASSIGN_OR_RETURN(Tensor voted,
                     Tensor::Allocate({DType::kBool, {std::min(rows, kBlockRows), targets_}}));
    for (int64_t first = 0; first < rows; first += kBlockRows) {
      const Block block{.rows = std::min(kBlockRows, rows - first),
                        .width = width,
                        .x = call.tensor(0).elements<T>().data() + first * width,
                        .scores = scores.mutable_elements<T>().data() + first * targets_,
                        .voted = voted.mutable_elements<bool>().data()};
      std::fill_n(block.scores, block.rows * targets_, 0);
      std::fill_n(block.voted, block.rows * targets_, false);
      const bool is_plain = !has_sets_ && std::none_of(block.x, block.x + block.rows * width,
                                                       [](T value) { return std::isnan(value); });
      is_plain ? Walk<true>(block) : Walk<false>(block);
      Finish(block, best.mutable_elements<int64_t>().data() + first);
    }
    return absl::OkStatus();
  }

 private:
  // So many trees are walked in step, and stay in the cache while so many rows pass through them.
  static constexpr size_t kLanes = 8;
  static constexpr int64_t kBlockRows = 256;

  struct Split {
    T threshold;
    uint32_t feature;
    std::array<uint32_t, 2> next;  // The second is taken if the answer is yes.
  };
  // Holds what only sets and missing values need of a split.
  struct Detail {
    uint32_t first_member = 0;
    uint32_t end_member = 0;
    bool has_set = false;
    bool answer_for_nan = false;
  };
  struct Vote {
    uint32_t target;
    T weight;
  };
  struct Block {
    int64_t rows;
    int64_t width;
    const T* x;
    T* scores;
    bool* voted;  // This says of each score whether a leaf has voted for it.
  };

  uint32_t PositionOf(int64_t child) const { return child < 0 ? first_leaf_ + ~child : child; }

  absl::Status AddSplits(const Node& node) {
    using enum Comparison;
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    ASSIGN_OR_RETURN(const Tensor thresholds, node.attr<Literal>("thresholds").Expand());
    ASSIGN_OR_RETURN(const Tensor members, node.attr<Literal>("members").Expand());
    const auto& features = node.attr<Dims>("features");
    const auto& comparisons = node.attr<Dims>("comparisons");
    const auto& missing_is_true = node.attr<Dims>("missing_is_true");
    const auto& yes = node.attr<Dims>("true_children");
    const auto& no = node.attr<Dims>("false_children");
    const T* member = members.elements<T>().data();
    for (T threshold : thresholds.elements<T>()) {
      const size_t i = splits_.size();
      const auto comparison = static_cast<Comparison>(comparisons[i]);
      // These are asked as their opposites, but no value is greater than a NaN.
      const bool is_opposite =
          comparison == kNotEqual ||
          ((comparison == kGreater || comparison == kGreaterEqual) && !std::isnan(threshold));
      Detail detail{
          .first_member = static_cast<uint32_t>(members_.size()),
          .has_set = comparison >= kEqual,
          .answer_for_nan = (missing_is_true[i] != 0 || comparison == kNotEqual) != is_opposite};
      if (comparison == kMember) {
        for (; !std::isnan(*member); ++member) members_.push_back(*member);
        ++member;
        std::sort(members_.begin() + detail.first_member, members_.end());
      } else if (detail.has_set) {
        if (!std::isnan(threshold)) members_.push_back(threshold);
      } else if (comparison == kLess || comparison == kGreaterEqual) {
        threshold = threshold == -kInfinity ? std::numeric_limits<T>::quiet_NaN()
                                            : std::nextafter(threshold, -kInfinity);
      }
      detail.end_member = members_.size();
      has_sets_ |= detail.has_set;
      details_.push_back(detail);
      Split split{WithoutNegativeSubnormal(threshold),
                  static_cast<uint32_t>(features[i]),
                  {PositionOf(no[i]), PositionOf(yes[i])}};
      if (is_opposite) std::swap(split.next[0], split.next[1]);
      splits_.push_back(split);
    }
    return absl::OkStatus();
  }

  // With kIsPlain, the trees have no sets and the row has no NaN.
  template <bool kIsPlain>
  uint32_t Next(uint32_t at, const T* row) const {
    const Split& split = splits_[at];
    const T value = row[split.feature];
    bool answer = value <= split.threshold;
    if constexpr (!kIsPlain) {
      const Detail& detail = details_[at];
      if (detail.has_set) {
        answer =
            !std::isnan(value) && std::binary_search(members_.begin() + detail.first_member,
                                                     members_.begin() + detail.end_member, value);
      }
      answer |= std::isnan(value) & detail.answer_for_nan;
    }
    return split.next[answer];
  }

  // Takes each row through each tree. A row's votes are counted in the order of the trees, so its
  // scores do not depend on the rows around it.
  template <bool kIsPlain>
  void Walk(const Block& block) const {
    for (size_t tree = 0; tree < roots_.size(); tree += kLanes) {
      const size_t trees = std::min(kLanes, roots_.size() - tree);
      std::array<uint32_t, kLanes> roots;
      roots.fill(first_leaf_);  // Trees without a cycle have a leaf, where spare lanes can wait.
      std::copy_n(roots_.begin() + tree, trees, roots.begin());
      const uint32_t least_root = std::ranges::min(roots);
      for (int64_t row = 0; row < block.rows; ++row) {
        const T* x = block.x + row * block.width;
        std::array<uint32_t, kLanes> at = roots;
        int64_t steps = 1;
        for (uint32_t least = least_root; least < first_leaf_; steps += kLanes) {
          least = first_leaf_;
#pragma GCC unroll 8
          for (uint32_t& lane : at) {
            lane = Next<kIsPlain>(lane, x);
            least = std::min(least, lane);
          }
        }
        for (size_t lane = 0; lane < trees; ++lane)
          steps += CountVotes(at[lane] - first_leaf_, block.scores + row * targets_,
                              block.voted + row * targets_);
        Pacer::Count(steps);
      }
    }
  }

  // Adds a leaf's votes to a row's scores, and returns how many there are.
  int64_t CountVotes(uint32_t leaf, T* scores, bool* voted) const {
    const std::span<const Vote> votes(votes_.data() + first_votes_[leaf],
                                      votes_.data() + first_votes_[leaf + 1]);
    const Aggregate aggregate = aggregate_;
    for (const auto [target, weight] : votes) {
      T& score = scores[target];
      if (aggregate <= Aggregate::kMean) {
        score += weight;
      } else if (!voted[target] ||
                 (aggregate == Aggregate::kMin ? weight < score : weight > score)) {
        score = weight;
      }
      voted[target] = true;
    }
    return std::ssize(votes);
  }

  void Finish(const Block& block, int64_t* best) const {
    const std::span<const T> bases = base_values_.elements<T>();
    for (int64_t row = 0; row < block.rows; ++row) {
      T* scores = block.scores + row * targets_;
      int64_t leader = -1;
      for (int64_t i = 0; i < targets_; ++i) {
        if (aggregate_ == Aggregate::kMean && !roots_.empty())
          scores[i] /= static_cast<T>(roots_.size());
        if (!bases.empty()) scores[i] += bases[i];
        const bool has_score = !bases.empty() || block.voted[row * targets_ + i];
        if (has_score && (leader < 0 || scores[i] > scores[leader])) leader = i;
      }
      best[row] = std::max<int64_t>(leader, 0);
    }
  }

  Charge charge_;
  ForestExtent extent_;
  std::vector<uint32_t> roots_;
  std::vector<Split> splits_;
  std::vector<Detail> details_;
  std::vector<T> members_;
  std::vector<uint32_t> first_votes_;  // This has an entry for each leaf, and one for the end.
  std::vector<Vote> votes_;
  Tensor base_values_;
  uint32_t first_leaf_ = 0;
  int64_t targets_ = 0;
  Aggregate aggregate_ = Aggregate::kSum;
  bool has_sets_ = false;
};

template <typename T>
absl::Status LowerForest(Lowering& l) {
  ASSIGN_OR_RETURN(const auto forest, Prepared<Forest<T>>(l));
  const Array x = l.input(0);
  REQUIRE(x.dim(1) >= forest->extent().features, "the trees read ", forest->extent().features,
          " features, but the rows have ", x.dim(1));
  const double steps = forest->extent().steps + static_cast<double>(l.attr<int64_t>("targets"));
  return l.Compute([forest](HostCall& call) { return forest->Run(call); }, kTensorTypes,
                   static_cast<double>(x.dim(0)) * steps);
}

void Declare(OpRegistry& ops) {
  ops.Add("TreeEnsemble(x: T) -> (scores: T, best: int64)")
      .Summary("The scores that decision trees give each row, and the target with the highest.")
      .Type("T", {DType::kFloat32, DType::kFloat64})
      .Required<int64_t>("targets")
      .AtLeast(1)
      .Required<Dims>("roots")
      .Required<Dims>("features")
      .Required<Dims>("comparisons")
      .Required<Literal>("thresholds")
      .Required<Literal>("members")
      .Required<Dims>("missing_is_true")
      .Required<Dims>("true_children")
      .Required<Dims>("false_children")
      .Required<Dims>("leaf_sizes")
      .Required<Dims>("vote_targets")
      .Required<Literal>("vote_weights")
      .Required<Literal>("base_values")
      .Optional("aggregate", "sum")
      .OneOf({"sum", "mean", "min", "max"})
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRank(0, 2));
        c.output(1).shape = Dims{c.shape(0).dim(0)};
        return c.SetShape(Dims{c.shape(0).dim(0), c.attr<int64_t>("targets")});
      })
      .Lower([](Lowering& l) {
        return l.attr<DType>("T") == DType::kFloat32 ? LowerForest<float>(l)
                                                     : LowerForest<double>(l);
      })
      .Batches(kFirstInput)
      .NoGradient();
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

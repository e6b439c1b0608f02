// Samples of classes for sampled softmax and NCE. With the same seeds, a node yields what
// TensorFlow's does.

#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/ops/numeric/random_bits.h"
#include "core/ops/sparse/routing.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

constexpr char kSamplerSignature[] =
    "CandidateSampler(true_classes: int64) -> (sampled_candidates: int64, true_expected_count: "
    "float32, sampled_expected_count: float32)";

// A distribution over the classes [0, range_max).
struct Distribution {
  std::function<int64_t(RandomBits&)> draw;
  std::function<float(int64_t)> probability;
};

absl::StatusOr<Distribution> Uniform(const Node& node) {
  const auto range = static_cast<uint64_t>(node.attr<int64_t>("range_max"));
  return Distribution{[=](RandomBits& bits) { return static_cast<int64_t>(bits.NextBelow(range)); },
                      [=](int64_t) { return static_cast<float>(1 / static_cast<double>(range)); }};
}

absl::StatusOr<Distribution> LogUniform(const Node& node) {
  const int64_t range = node.attr<int64_t>("range_max");
  const double log_range = std::log1p(range);
  return Distribution{
      [=](RandomBits& bits) {
        return static_cast<int64_t>(std::min(std::exp(bits.NextDouble() * log_range), 0x1p62) - 1) %
               range;
      },
      [=](int64_t id) {
        return static_cast<float>(std::log1p(1 / (static_cast<double>(id) + 1)) / log_range);
      }};
}

// Walker's alias method draws a class in constant time.
class AliasTable {
 public:
  explicit AliasTable(std::vector<float> weights)
      : weights_(std::move(weights)), aliases_(weights_.size()) {
    const double sum = std::accumulate(weights_.begin(), weights_.end(), 0.0);
    const double even = 1 / static_cast<double>(weights_.size());
    total_ = static_cast<float>(sum);
    std::vector<double> shares;
    std::array<std::vector<uint32_t>, 2> by_size;  // The classes below an even share come first.
    for (uint32_t i = 0; i < weights_.size(); ++i)
      by_size[shares.emplace_back(weights_[i] / sum) >= even].push_back(aliases_[i] = i);
    while (!by_size[0].empty() && !by_size[1].empty()) {
      const uint32_t small = by_size[0].back();
      const uint32_t large = aliases_[small] = by_size[1].back();
      for (auto& classes : by_size) classes.pop_back();
      shares[large] -= even - shares[small];
      by_size[shares[large] >= even].push_back(large);
    }
    for (const double share : shares)
      keeps_.push_back(static_cast<float>(share * static_cast<double>(shares.size())));
  }

  int64_t Draw(RandomBits& bits) const {
    const float coin = UniformFloat(bits.NextWord());
    const uint32_t i = bits.NextBelow(static_cast<uint32_t>(weights_.size()));
    return coin < keeps_[i] ? i : aliases_[i];
  }
  float Probability(int64_t id) const { return weights_[id] / total_; }

 private:
  std::vector<float> weights_;
  std::vector<uint32_t> aliases_;
  std::vector<float> keeps_;  // This is the chance that a class stands for itself.
  float total_;
};

absl::StatusOr<Distribution> FixedUnigram(const Node& node) {
  if (!node.attr<std::string>("vocab_file").empty() || node.attr<int64_t>("num_shards") != 1)
    return Unimplemented("takes its counts only as `unigrams`, in one shard");
  const auto& counts = node.attr<std::vector<float>>("unigrams");
  const int64_t reserved = node.attr<int64_t>("num_reserved_ids");
  REQUIRE(reserved <= 1 << 20 && reserved + std::ssize(counts) == node.attr<int64_t>("range_max"),
          "'range_max' must be the number of unigrams, ", counts.size(),
          ", and of up to 2^20 reserved ids");
  std::vector<float> weights(reserved);
  for (const float count : counts) {
    const float weight = weights.emplace_back(std::pow(count, node.attr<float>("distortion")));
    REQUIRE(weight >= 0 && std::isfinite(weight), "a unigram cannot have the weight ", weight);
  }
  REQUIRE(std::ranges::max(weights) > 0, "no unigram has any weight");
  const auto table = std::make_shared<const AliasTable>(std::move(weights));
  return Distribution{std::bind_front(&AliasTable::Draw, table),
                      std::bind_front(&AliasTable::Probability, table)};
}

absl::Status Sample(HostCall& call, const Distribution& distribution, RandomStream& stream) {
  constexpr int64_t kBlocksPerSample = 512;
  const int64_t count = call.attr<int64_t>("num_sampled");
  const int64_t range = call.attr<int64_t>("range_max");
  const bool is_unique = call.attr<bool>("unique");
  REQUIRE(!is_unique || count <= range, "cannot draw ", count, " distinct classes of ", range);
  for (const int64_t id : call.tensor(0).elements<int64_t>())
    REQUIRE(id >= 0 && id < range, "class ", id, " is outside [0, ", range, ")");
  ASSIGN_OR_RETURN(Tensor sampled, call.Allocate({count}));
  RandomBits bits(stream.Reserve(count * kBlocksPerSample));
  absl::flat_hash_set<int64_t> seen;
  int64_t tries = 0;
  for (int64_t& id : sampled.mutable_elements<int64_t>()) {
    do {
      REQUIRE(++tries <= (1 << 20) + 4096 * count, "fewer than ", count,
              " classes are likely enough to be drawn");
      id = distribution.draw(bits);
      Pacer::Count(Pacer::kLookup);
    } while (is_unique && !seen.insert(id).second);
  }
  for (int output = 1; const Tensor& ids : {call.tensor(0), sampled}) {
    ASSIGN_OR_RETURN(Tensor expected, call.Allocate(ids.shape(), output++));
    std::ranges::transform(
        ids.elements<int64_t>(), expected.mutable_elements<float>().begin(), [&](int64_t id) {
          const float p = distribution.probability(id);
          Pacer::Count(16);
          return tries == count ? p * static_cast<float>(count)
                                : -std::expm1(static_cast<float>(tries) * std::log1p(-p));
        });
  }
  return absl::OkStatus();
}

absl::Status CheckTrueClasses(const ShapeContext& c) {
  const PartialShape needed = Dims{kUnknown, c.attr<int64_t>("num_true")};
  return c.shape(0).IsCompatible(needed) ? absl::OkStatus()
                                         : c.BadShape(0, absl::StrCat("be ", needed));
}

absl::Status FindHits(HostCall& call) {
  absl::flat_hash_map<int64_t, int64_t> places;
  for (int64_t i = 0; const int64_t id : call.tensor(1).elements<int64_t>()) {
    places[id] = i++;
    Pacer::Count(Pacer::kLookup);
  }
  Dims rows;
  Dims hits;
  for (int64_t i = 0; const int64_t id : call.tensor(0).elements<int64_t>()) {
    if (const auto found = places.find(id); found != places.end()) {
      rows.push_back(i / call.tensor(0).shape()[1]);
      hits.push_back(found->second);
    }
    ++i;
    Pacer::Count(Pacer::kLookup);
  }
  RETURN_IF_ERROR(SetIntegers(call, rows, 0));
  ASSIGN_OR_RETURN(Tensor weights, call.Allocate({std::ssize(hits)}, 2));
  std::ranges::fill(weights.mutable_elements<float>(), std::numeric_limits<float>::lowest());
  return SetIntegers(call, hits, 1);
}

OpDef& Sampler(OpRegistry& ops, const std::string& kind, const std::string& manner,
               absl::StatusOr<Distribution> (*make)(const Node&)) {
  OpDef& op = ops.Add(kind + kSamplerSignature);
  for (const char* name : {"num_true", "num_sampled", "range_max"})
    op.Required<int64_t>(name).AtLeast(1);
  return op
      .Summary("Classes drawn " + manner +
               ", and how often each of them and of the true ones is expected.")
      .Required<bool>("unique")
      .Optional("seed", int64_t{0})
      .Optional("seed2", int64_t{0})
      .Has(Effect::kReads)
      .Shape([](ShapeContext& c) {
        c.output(0).shape = c.output(2).shape = Dims{c.attr<int64_t>("num_sampled")};
        c.output(1).shape = c.shape(0);
        return CheckTrueClasses(c);
      })
      .Lower([make](Lowering& l) -> absl::Status {
        ASSIGN_OR_RETURN(const Distribution distribution, make(l.node()));
        return l.Compute([distribution, stream = StreamOf(l)](HostCall& call) {
          return Sample(call, distribution, *stream);
        });
      });
}

void Declare(OpRegistry& ops) {
  Sampler(ops, "Uniform", "evenly", Uniform);
  Sampler(ops, "LogUniform", "by Zipf's law", LogUniform);
  Sampler(ops, "FixedUnigram", "by their counts to the power of `distortion`", FixedUnigram)
      .Optional("unigrams", std::vector<float>())
      .Optional("distortion", 1.0F)
      .Optional("vocab_file", "")
      .Optional("num_shards", int64_t{1})
      .Optional("num_reserved_ids", int64_t{0})
      .AtLeast(0);
  ops.Add(std::string("All") + kSamplerSignature)
      .Summary("Each of the first `num_sampled` classes, which is expected once.")
      .Required<int64_t>("num_sampled")
      .AtLeast(1)
      .Expands([](GraphBuilder& b, const Node& node, const std::vector<Expr>& x) {
        const Expr count = b.Constant(Tensor::Of<int64_t>({}, {node.attr<int64_t>("num_sampled")}));
        const Expr all = Range(ScalarLike(count, 0), count);
        const Expr one = b.Scalar(DType::kFloat32, 1);
        return std::vector{all, Op("Fill", {ShapeOf(x[0]), one}), Op("Fill", {ShapeOf(all), one})};
      });
  ops.Add(
         "ComputeAccidentalHits(true_classes: int64, sampled_candidates: int64) -> (indices: "
         "int32, ids: int64, weights: float32)")
      .Summary(
          "The row and the place among the candidates of each true class that was sampled, with "
          "the lowest float.")
      .Required<int64_t>("num_true")
      .AtLeast(1)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(CheckTrueClasses(c));
        RETURN_IF_ERROR(c.RequireRank(1, 1));
        return OfRanks({1, 1, 1})(c);
      })
      .Lower(OnHost(FindHits));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

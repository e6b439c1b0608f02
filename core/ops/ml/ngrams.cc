// Counting the n-grams of a vocabulary in rows of tokens.
//
// `tokens` spells the n-grams one after another, and each has an entry in `lengths`, `columns` and
// `weights`. An n-gram also occurs where up to `max_skip` tokens, equally many each time, lie
// between its own.

#include "absl/container/flat_hash_map.h"
#include "base/account.h"
#include "core/ops/ml/prepared.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

// Holds the n-grams as a trie, whose nodes are their prefixes.
class Ngrams {
 public:
  absl::Status Build(const Node& node) {
    constexpr int64_t kBytesPerToken = 80;
    const auto& tokens = node.attr<Dims>("tokens");
    const auto& lengths = node.attr<Dims>("lengths");
    const auto& columns = node.attr<Dims>("columns");
    const auto& weights = node.attr<std::vector<float>>("weights");
    REQUIRE(columns.size() == lengths.size() && weights.size() == lengths.size(), "each of the ",
            lengths.size(), " n-grams needs a column and a weight");
    RETURN_IF_ERROR(charge_.Add(std::ssize(tokens) * kBytesPerToken));
    width_ = node.attr<int64_t>("width");
    max_skip_ = node.attr<int64_t>("max_skip");
    is_binary_ = node.attr<bool>("binary");
    auto token = tokens.begin();
    for (size_t i = 0; i < lengths.size(); ++i) {
      REQUIRE(lengths[i] > 0 && lengths[i] <= tokens.end() - token, "n-gram ", i, " has length ",
              lengths[i], ", but ", tokens.end() - token, " tokens are left");
      REQUIRE(columns[i] >= 0 && columns[i] < width_, "n-gram ", i, " has column ", columns[i],
              ", which is not in [0, ", width_, ")");
      Prefix* prefix = nullptr;
      for (const auto end = token + lengths[i]; token != end; ++token) {
        const Key key(prefix == nullptr ? kEmpty : prefix->id, *token);
        prefix = &prefixes_.try_emplace(key, Prefix{.id = std::ssize(prefixes_)}).first->second;
      }
      prefix->column = columns[i];
      prefix->weight = weights[i];
      longest_ = std::max(longest_, lengths[i]);
    }
    return absl::OkStatus();
  }

  // Returns the most look-ups that one token of a row leads to.
  double LookupsPerToken(int64_t row_length) const {
    return 1 + static_cast<double>(longest_ - 1) *
                   static_cast<double>(std::min(max_skip_, row_length) + 1);
  }

  absl::Status Count(HostCall& call) const {
    const Tensor& x = call.tensor(0);
    const int64_t length = x.shape().back();
    ASSIGN_OR_RETURN(Tensor result, Zeros({DType::kFloat32, Join(Head(x.shape(), -1), {width_})}));
    float* counts = result.mutable_elements<float>().data();
    for (auto rest = x.elements<int64_t>(); !rest.empty(); rest = rest.subspan(length)) {
      for (int64_t start = 0; start < length; ++start)
        Pacer::Count(CountFrom(rest.subspan(start, length - start), counts));
      counts += width_;
    }
    return call.Set(std::move(result));
  }

 private:
  static constexpr int64_t kEmpty = -1;

  struct Prefix {
    int64_t id;
    int64_t column = -1;  // It is negative unless the prefix is a whole n-gram.
    float weight = 0;
  };
  // A key is the id of a prefix, and the token that extends it.
  using Key = std::pair<int64_t, int64_t>;

  // Returns the longer prefix, or null if there is none. It is counted if it is an n-gram.
  const Prefix* Extend(int64_t id, int64_t token, float* counts) const {
    const auto found = prefixes_.find(Key(id, token));
    if (found == prefixes_.end()) return nullptr;
    const Prefix& prefix = found->second;
    if (prefix.column >= 0)
      counts[prefix.column] = prefix.weight + (is_binary_ ? 0 : counts[prefix.column]);
    return &prefix;
  }

  // Counts the n-grams that begin with the first token, and returns the number of look-ups.
  int64_t CountFrom(std::span<const int64_t> tokens, float* counts) const {
    const Prefix* first = Extend(kEmpty, tokens[0], counts);
    int64_t lookups = 1;
    if (first == nullptr || longest_ == 1) return lookups;
    for (int64_t stride = 1; stride - 1 <= max_skip_ && stride < std::ssize(tokens); ++stride) {
      const Prefix* prefix = first;
      for (int64_t i = stride; prefix != nullptr && i < std::ssize(tokens); i += stride, ++lookups)
        prefix = Extend(prefix->id, tokens[i], counts);
    }
    return lookups;
  }

  Charge charge_;
  absl::flat_hash_map<Key, Prefix> prefixes_;
  int64_t longest_ = 1;
  int64_t width_ = 0;
  int64_t max_skip_ = 0;
  bool is_binary_ = false;
};

absl::Status LowerCount(Lowering& l) {
  constexpr double kStepsPerLookup = 4;
  ASSIGN_OR_RETURN(const auto ngrams, Prepared<Ngrams>(l));
  const Array x = l.input(0);
  const double lookups = static_cast<double>(x.size()) * ngrams->LookupsPerToken(x.dim(-1));
  return l.Compute([ngrams](HostCall& call) { return ngrams->Count(call); }, kTensorTypes,
                   kStepsPerLookup * lookups);
}

void Declare(OpRegistry& ops) {
  ops.Add("CountNgrams(x: int64) -> (counts: float32)")
      .Summary(
          "The weighted counts of n-grams along the last axis. With `binary`, each counts once.")
      .Required<Dims>("tokens")
      .Required<Dims>("lengths")
      .Required<Dims>("columns")
      .Required<std::vector<float>>("weights")
      .Required<int64_t>("width")
      .AtLeast(0)
      .Optional("max_skip", int64_t{0})
      .AtLeast(0)
      .Optional("binary", false)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRankAtLeast(0, 1));
        if (!c.shape(0).has_rank()) return absl::OkStatus();
        return c.SetShape(Join(Head(c.shape(0).dims(), -1), {c.attr<int64_t>("width")}));
      })
      .Lower(LowerCount)
      .Batches({LastAxisIsNotBatch});
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

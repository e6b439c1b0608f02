// Cleaning and cutting strings, and counting their n-grams.

#include "absl/container/flat_hash_map.h"
#include "core/formats/onnx/ml/scores.h"
#include "re2/re2.h"

namespace tensorweir::onnx_import {
namespace {

using Strings = std::vector<std::string>;

absl::Status StringNormalizer(OnnxNode& n) {
  constexpr std::string_view kActions[] = {"NONE", "LOWER", "UPPER"};
  constexpr const char* kChanges[] = {"none", "lower", "upper"};
  // Only these languages pair their letters in a way of their own.
  static const LazyRE2 kTurkic = {"(tr|az)([-_.].*)?"};
  ASSIGN_OR_RETURN(const int action, PositionAmong(kActions, n.String("case_change_action", "NONE"),
                                                   "case_change_action"));
  return n.Set(Op("NormalizeStrings", {n.input()},
                  {{"change_case", kChanges[action]},
                   {"stop_words", n.Strings("stopwords")},
                   {"case_sensitive", n.Flag("is_case_sensitive")},
                   {"turkic", RE2::FullMatch(n.String("locale"), *kTurkic)}}));
}

absl::Status StringSplit(OnnxNode& n) {
  const Expr pieces =
      Op("SplitStrings", {n.input()},
         {{"delimiter", n.String("delimiter")}, {"max_splits", n.Int("maxsplit", -1)}});
  RETURN_IF_ERROR(n.Set(pieces));
  return n.Set(pieces.output(1), 1);
}

// An op compiles its pattern at the first run, and a model is to be refused as it is loaded.
absl::Status CheckPattern(const std::string& pattern) {
  const RE2 compiled(pattern, RE2::Quiet);
  REQUIRE(compiled.ok(), "the pattern ", Quote(pattern), " is invalid: ", Quote(compiled.error()));
  return absl::OkStatus();
}

absl::Status RegexFullMatch(OnnxNode& n) {
  const std::string pattern = n.String("pattern");
  RETURN_IF_ERROR(CheckPattern(pattern));
  return n.Set(Op("StaticRegexFullMatch", {n.input()}, {{"pattern", pattern}}));
}

absl::Status Tokenizer(OnnxNode& n) {
  std::string pattern = n.String("tokenexp");
  Strings separators = n.Strings("separators");
  REQUIRE(!pattern.empty() || !separators.empty(), "needs 'tokenexp' or 'separators'");
  if (!separators.empty()) pattern.clear();
  // Both of these ask for single characters, and line breaks are among them.
  if (pattern == "." || separators == Strings{""}) {
    pattern = "(?s:.)";
    separators.clear();
  }
  const Expr tokens = Op("Tokenize", {n.input()},
                         {{"pattern", pattern},
                          {"separators", separators},
                          {"min_length", n.Int("mincharnum", 1)},
                          {"padding", n.String("pad_value")},
                          {"marks", n.Flag("mark")}});
  RETURN_IF_ERROR(n.builder().status());
  RETURN_IF_ERROR(tokens.edge.node->import_error);
  RETURN_IF_ERROR(CheckPattern(pattern));
  for (const std::string& separator : separators) RETURN_IF_ERROR(CheckPattern(separator));
  return n.Set(tokens);
}

// Returns the input as integers, and the pool of n-grams in the same numbering.
std::pair<Expr, Dims> NumberTokens(OnnxNode& n) {
  if (n.input().dtype() != DType::kString)
    return {Cast(n.input(), DType::kInt64), n.Ints("pool_int64s")};
  absl::flat_hash_map<std::string, int64_t> numbers;
  Strings words;
  Dims pool;
  for (const std::string& word : n.Strings("pool_strings")) {
    const auto [entry, is_new] = numbers.try_emplace(word, words.size());
    if (is_new) words.push_back(word);
    pool.push_back(entry->second);
  }
  return {Op("IndexOf", {n.input()}, {{"keys", Literal::Of(VectorOf(words))}}), std::move(pool)};
}

absl::Status TfIdfVectorizer(OnnxNode& n) {
  constexpr std::string_view kModes[] = {"TF", "IDF", "TFIDF"};
  const std::string mode = n.String("mode");
  RETURN_IF_ERROR(PositionAmong(kModes, mode, "mode").status());
  const int64_t shortest = n.RequiredInt("min_gram_length");
  const int64_t longest = n.RequiredInt("max_gram_length");
  REQUIRE(shortest > 0 && shortest <= longest, "cannot count n-grams of lengths ", shortest, " to ",
          longest);
  const auto [x, pool] = NumberTokens(n);
  REQUIRE(!pool.empty(), "needs a pool of n-grams for an input of ", n.input().dtype());
  const Dims all_columns = n.Ints("ngram_indexes");
  REQUIRE(!all_columns.empty() && std::ranges::min(all_columns) >= 0,
          "'ngram_indexes' must have some columns, and no negative one");
  std::vector<float> all_weights = n.Floats("weights");
  if (all_weights.empty() || mode == "TF") all_weights.assign(all_columns.size(), 1);
  REQUIRE(all_weights.size() == all_columns.size(), "has ", all_weights.size(), " weights for ",
          all_columns.size(), " n-grams");

  // The pool has the n-grams of each length in turn.
  const Dims starts = Join(n.Ints("ngram_counts"), {std::ssize(pool)});
  REQUIRE(starts[0] >= 0 && std::ranges::is_sorted(starts),
          "'ngram_counts' must have ascending positions in the pool of ", pool.size(), " tokens");
  Dims tokens;
  Dims lengths;
  Dims columns;
  std::vector<float> weights;
  size_t ngram = 0;
  for (int64_t length = 1; length < std::ssize(starts); ++length) {
    for (int64_t at = starts[length - 1]; at < starts[length]; at += length, ++ngram) {
      REQUIRE(at + length <= starts[length] && ngram < all_columns.size(), "n-gram ", ngram,
              " of the pool needs ", length, " tokens and an entry of 'ngram_indexes'");
      if (length < shortest || length > longest) continue;
      tokens.insert(tokens.end(), pool.begin() + at, pool.begin() + at + length);
      lengths.push_back(length);
      columns.push_back(all_columns[ngram]);
      weights.push_back(all_weights[ngram]);
    }
  }
  return n.Set(Op("CountNgrams", {x},
                  {{"tokens", std::move(tokens)},
                   {"lengths", std::move(lengths)},
                   {"columns", std::move(columns)},
                   {"weights", std::move(weights)},
                   {"width", AddSizes(std::ranges::max(all_columns), 1)},
                   {"max_skip", n.RequiredInt("max_skip_count")},
                   {"binary", mode == "IDF"}}));
}

void Declare(Rules& rules) {
  rules.Add("RegexFullMatch", RegexFullMatch);
  rules.Add("StringConcat", [](OnnxNode& n) { return n.Set(n.input(0) + n.input(1)); });
  rules.Add("StringNormalizer", StringNormalizer);
  rules.Add("StringSplit", StringSplit);
  rules.Add("TfIdfVectorizer", TfIdfVectorizer);
  rules.Add("com.microsoft.Tokenizer", Tokenizer);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import

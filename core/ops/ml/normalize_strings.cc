// Dropping stop words from a list of strings, and changing the case of the rest.

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "base/account.h"
#include "core/ops/ml/prepared.h"
#include "core/ops/ml/utf8.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/pacer.h"
#include "kernels/ir/text_allowance.h"
#include "unicode/uchar.h"

namespace tensorweir {
namespace {

using Strings = std::vector<std::string>;

// Maps each character by itself, as towlower and towupper do. StringLower and StringUpper differ,
// in that they look at its neighbours and may make several of one.
absl::StatusOr<std::string> Recase(std::string_view text, bool to_upper, bool is_turkic) {
  constexpr UChar32 kDottedCapitalI = 0x130;
  constexpr UChar32 kDotlessSmallI = 0x131;
  if (!is_turkic && std::ranges::all_of(text, absl::ascii_isascii))
    return to_upper ? absl::AsciiStrToUpper(text) : absl::AsciiStrToLower(text);
  RETURN_IF_ERROR(CheckUtf8(text));
  std::string result;
  while (!text.empty()) {
    const UChar32 from = TakeCharacter(text);
    UChar32 to = to_upper ? u_toupper(from) : u_tolower(from);
    if (is_turkic && from == (to_upper ? 'i' : 'I'))
      to = to_upper ? kDottedCapitalI : kDotlessSmallI;
    char bytes[U8_MAX_LENGTH];
    size_t length = 0;
    U8_APPEND_UNSAFE(bytes, length, to);  // NOLINT(bugprone-*): the macro is ICU's.
    result.append(bytes, length);
  }
  return result;
}

class Normalizer {
 public:
  absl::Status Build(const Node& node) {
    constexpr int64_t kBytesPerWord = 64;
    is_turkic_ = node.attr<bool>("turkic");
    is_case_sensitive_ = node.attr<bool>("case_sensitive");
    for (const std::string& word : node.attr<Strings>("stop_words")) {
      RETURN_IF_ERROR(charge_.Add(kBytesPerWord + std::ssize(word)));
      ASSIGN_OR_RETURN(std::string key, KeyOf(word));
      stop_words_.insert(std::move(key));
    }
    return absl::OkStatus();
  }

  absl::Status Run(HostCall& call) const {
    const std::span<const std::string> texts = call.tensor(0).elements<std::string>();
    Dims shape = call.tensor(0).shape();
    std::vector<bool> is_dropped(texts.size());
    if (!stop_words_.empty()) {
      for (size_t i = 0; i < texts.size(); ++i) {
        ASSIGN_OR_RETURN(const std::string key, KeyOf(texts[i]));
        Pacer::Count(Pacer::kLookup + std::ssize(key));
        is_dropped[i] = stop_words_.contains(key);
      }
      shape.back() = std::max<int64_t>(1, std::count(is_dropped.begin(), is_dropped.end(), false));
    }
    ASSIGN_OR_RETURN(Tensor result, call.Allocate(shape));
    auto next = result.mutable_elements<std::string>().begin();
    const auto& change = call.attr<std::string>("change_case");
    for (size_t i = 0; i < texts.size(); ++i) {
      if (is_dropped[i]) continue;
      Pacer::Count(Pacer::kLookup + std::ssize(texts[i]));
      ASSIGN_OR_RETURN(
          *next, change == "none" ? texts[i] : Recase(texts[i], change == "upper", is_turkic_));
      if (!ir::TextAllowance::Spend(std::ssize(*next++))) break;
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::string> KeyOf(const std::string& word) const {
    return is_case_sensitive_ ? word : Recase(word, /*to_upper=*/false, is_turkic_);
  }

  Charge charge_;
  absl::flat_hash_set<std::string> stop_words_;
  bool is_turkic_ = false;
  bool is_case_sensitive_ = false;
};

absl::Status NormalizedShape(ShapeContext& c) {
  const PartialShape& shape = c.shape(0);
  if (c.attr<Strings>("stop_words").empty() || !shape.has_rank()) return c.SetShape(shape);
  if (shape.rank() == 1) return c.SetShape(Dims{kUnknown});
  if (shape.rank() == 2 && DimsAgree(shape.dim(0), 1)) return c.SetShape(Dims{1, kUnknown});
  return c.BadShape(0, "be a vector or one row, for stop words to be dropped from it");
}

void Declare(OpRegistry& ops) {
  ops.Add("NormalizeStrings(input: string) -> (output: string)")
      .Summary("The strings that are no stop words, in another case, or else one empty string.")
      .Optional("change_case", "none")
      .OneOf({"none", "lower", "upper"})
      .Optional("stop_words", Strings())
      .Optional("case_sensitive", false)
      .Optional("turkic", false)
      .Shape(NormalizedShape)
      .Lower([](Lowering& l) -> absl::Status {
        ASSIGN_OR_RETURN(const auto normalizer, Prepared<Normalizer>(l));
        return l.Compute([normalizer](HostCall& call) { return normalizer->Run(call); });
      })
      .Batches(
          {[](const BatchingContext& c) { return c.node.attr<Strings>("stop_words").empty(); }});
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

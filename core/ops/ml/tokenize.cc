// Cutting each string into pieces, along a new last axis. All are padded to the most pieces that
// any has, so these ops have no batching rule.

#include <cstring>
#include <deque>

#include "absl/strings/ascii.h"
#include "base/account.h"
#include "core/ops/ml/prepared.h"
#include "core/ops/ml/utf8.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/pacer.h"
#include "kernels/ir/text_allowance.h"
#include "re2/re2.h"

namespace tensorweir {
namespace {

using Strings = std::vector<std::string>;

// A list of pieces may take many times the memory of their text, so it is charged as it grows.
class Pieces {
 public:
  absl::Status Add(std::string_view piece) {
    if (items_.size() == items_.capacity()) {
      const size_t capacity = std::max<size_t>(64, 2 * items_.size());
      RETURN_IF_ERROR(charge_.Set(capacity * sizeof(std::string_view)));
      items_.reserve(capacity);
    }
    items_.push_back(piece);
    Pacer::Count(4 + std::ssize(piece));
    return absl::OkStatus();
  }
  void Clear() { items_.clear(); }
  std::span<const std::string_view> items() const { return items_; }

 private:
  Charge charge_;
  std::vector<std::string_view> items_;
};

// Cuts each string, and sets the first output to the pieces and the second to their numbers. With
// `marks`, the ASCII characters for the start and the end of text enclose each string's pieces.
absl::Status CutEach(HostCall& call, std::string_view padding, bool marks,
                     absl::FunctionRef<absl::Status(std::string_view, Pieces&)> cut) {
  const Tensor& x = call.tensor(0);
  ASSIGN_OR_RETURN(Tensor counts, call.Allocate(x.shape(), 1));
  Pieces pieces;
  int64_t width = 0;
  auto count = counts.mutable_elements<int64_t>().begin();
  for (const std::string& text : x.elements<std::string>()) {
    const int64_t before = std::ssize(pieces.items());
    RETURN_IF_ERROR(cut(text, pieces));
    *count = std::ssize(pieces.items()) - before;
    width = std::max(width, *count++);
  }
  if (marks && width > 0) width += 2;
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(Join(x.shape(), {width})));
  if (width == 0) return absl::OkStatus();
  auto piece = pieces.items().begin();
  auto next = result.mutable_elements<std::string>().begin();
  for (int64_t size : counts.elements<int64_t>()) {
    const auto end = next + width;
    Pacer::Count(8 * width);
    if (marks) ir::AssignText("\x02", *next++);
    for (int64_t i = 0; i < size; ++i) ir::AssignText(*piece++, *next++);
    if (marks) ir::AssignText("\x03", *next++);
    while (next != end) ir::AssignText(padding, *next++);
  }
  return absl::OkStatus();
}

absl::Status SplitAtSpaces(std::string_view text, int64_t splits, Pieces& pieces) {
  for (text = absl::StripAsciiWhitespace(text); !text.empty(); --splits) {
    const size_t length =
        splits == 0 ? text.size() : std::ranges::find_if(text, absl::ascii_isspace) - text.begin();
    RETURN_IF_ERROR(pieces.Add(text.substr(0, length)));
    text = absl::StripLeadingAsciiWhitespace(text.substr(length));
  }
  return absl::OkStatus();
}

absl::Status SplitAt(std::string_view delimiter, std::string_view text, int64_t splits,
                     Pieces& pieces) {
  if (text.empty()) return absl::OkStatus();
  for (; splits > 0; --splits) {
    // This takes linear time, which string_view::find does not.
    const void* found = memmem(text.data(), text.size(), delimiter.data(), delimiter.size());
    if (found == nullptr) break;
    const size_t length = static_cast<const char*>(found) - text.data();
    RETURN_IF_ERROR(pieces.Add(text.substr(0, length)));
    text.remove_prefix(length + delimiter.size());
  }
  return pieces.Add(text);
}

absl::Status Split(HostCall& call) {
  const auto& delimiter = call.attr<std::string>("delimiter");
  const int64_t limit = call.attr<int64_t>("max_splits");
  const int64_t splits = limit < 0 ? INT64_MAX : limit;
  return CutEach(call, "", /*marks=*/false, [&](std::string_view text, Pieces& pieces) {
    return delimiter.empty() ? SplitAtSpaces(text, splits, pieces)
                             : SplitAt(delimiter, text, splits, pieces);
  });
}

// Takes as tokens the matches of `pattern`, or else what each of `separators` in turn leaves.
class Tokenizer {
 public:
  absl::Status Build(const Node& node) {
    constexpr int64_t kBytesPerInstruction = 64;
    const auto& pattern = node.attr<std::string>("pattern");
    const auto& separators = node.attr<Strings>("separators");
    separates_ = pattern.empty();
    min_length_ = node.attr<int64_t>("min_length");
    RE2::Options options(RE2::Quiet);
    options.set_longest_match(true);
    for (const std::string& source : separates_ ? separators : Strings{pattern}) {
      const RE2& compiled = patterns_.emplace_back(source, options);
      REQUIRE(compiled.ok(), "the pattern ", Quote(source),
              " is invalid: ", Quote(compiled.error()));
      RETURN_IF_ERROR(charge_.Add(compiled.ProgramSize() * kBytesPerInstruction));
    }
    return absl::OkStatus();
  }

  absl::Status Run(HostCall& call) const {
    Pieces parts;
    Pieces smaller;
    const auto cut = [&](std::string_view text, Pieces& tokens) -> absl::Status {
      RETURN_IF_ERROR(CheckUtf8(text));
      if (!separates_) return AddMatches(text, tokens);
      parts.Clear();
      RETURN_IF_ERROR(parts.Add(text));
      for (const RE2& separator : patterns_) {
        smaller.Clear();
        for (std::string_view part : parts.items()) {
          RETURN_IF_ERROR(
              AddGaps(separator, part, &separator == &patterns_.back() ? tokens : smaller));
        }
        std::swap(parts, smaller);
      }
      return absl::OkStatus();
    };
    return CutEach(call, call.attr<std::string>("padding"), call.attr<bool>("marks"), cut);
  }

 private:
  bool IsLongEnough(std::string_view token) const {
    int64_t length = 0;
    for (; length < min_length_ && !token.empty(); ++length) TakeCharacter(token);
    return length == min_length_;
  }

  // Returns where the character after the one at `position` begins, which may be past the end.
  static size_t After(std::string_view text, size_t position) {
    std::string_view rest = text.substr(position);
    if (rest.empty()) return position + 1;
    TakeCharacter(rest);
    return text.size() - rest.size();
  }

  absl::Status AddMatches(std::string_view text, Pieces& tokens) const {
    std::string_view match;
    for (size_t from = 0; from < text.size();) {
      // The search for the longest match may read all that is left.
      Pacer::Count(static_cast<int64_t>(text.size() - from));
      if (!patterns_[0].Match(text, from, text.size(), RE2::UNANCHORED, &match, 1)) break;
      const size_t start = match.data() - text.data();
      const bool is_token = IsLongEnough(match);
      if (is_token) RETURN_IF_ERROR(tokens.Add(match));
      from = is_token ? start + match.size() : After(text, start);
    }
    return absl::OkStatus();
  }

  // A separator that matches no text takes the character that follows.
  absl::Status AddGaps(const RE2& separator, std::string_view text, Pieces& tokens) const {
    std::string_view match;
    for (size_t from = 0; from < text.size();) {
      Pacer::Count(static_cast<int64_t>(text.size() - from));
      if (!separator.Match(text, from, text.size(), RE2::UNANCHORED, &match, 1))
        match = text.substr(text.size());
      const size_t start = match.data() - text.data();
      const std::string_view gap = text.substr(from, start - from);
      if (IsLongEnough(gap)) RETURN_IF_ERROR(tokens.Add(gap));
      from = match.empty() ? After(text, start) : start + match.size();
    }
    return absl::OkStatus();
  }

  Charge charge_;
  std::deque<RE2> patterns_;
  int64_t min_length_ = 1;
  bool separates_ = false;
};

absl::Status PiecesShape(ShapeContext& c) {
  if (c.shape(0).has_rank()) c.output(0).shape = Join(c.shape(0).dims(), {kUnknown});
  return c.SetShape(c.shape(0), 1);
}

absl::Status TokensShape(ShapeContext& c) {
  constexpr size_t kMaxSeparators = 256;
  const auto& separators = c.attr<Strings>("separators");
  REQUIRE(c.attr<std::string>("pattern").empty() != separators.empty(),
          "needs either a pattern or separators");
  REQUIRE(separators.size() <= kMaxSeparators, "has ", separators.size(),
          " separators, but may have ", kMaxSeparators);
  return PiecesShape(c);
}

void Declare(OpRegistry& ops) {
  ops.Add("SplitStrings(input: string) -> (pieces: string, counts: int64)")
      .Summary("The pieces between delimiters, or else white space, padded with empty strings.")
      .Optional("delimiter", "")
      .Optional("max_splits", int64_t{-1})
      .Shape(PiecesShape)
      .Lower(OnHost(Split));

  ops.Add("Tokenize(input: string) -> (tokens: string, counts: int64)")
      .Summary(
          "The longest matches of an RE2 pattern, or the text between such separators, padded.")
      .Optional("pattern", "")
      .Optional("separators", Strings())
      .Optional("min_length", int64_t{1})
      .AtLeast(1)
      .Optional("padding", "")
      .Optional("marks", false)
      .Shape(TokensShape)
      .Lower([](Lowering& l) -> absl::Status {
        ASSIGN_OR_RETURN(const auto tokenizer, Prepared<Tokenizer>(l));
        return l.Compute([tokenizer](HostCall& call) { return tokenizer->Run(call); });
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

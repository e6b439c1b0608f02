// Splitting strings into tokens, and joining tokens into n-grams or by segment.

#include <bitset>
#include <cstring>

#include "absl/strings/ascii.h"
#include "core/ops/sparse/routing.h"
#include "core/ops/sparse/row_splits.h"
#include "core/ops/support/pacer.h"
#include "kernels/ir/text_allowance.h"

namespace tensorweir {
namespace {

using Emit = absl::FunctionRef<void(std::string_view)>;

absl::Status SplitShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 1));
  RETURN_IF_ERROR(c.RequireRank(1, 0));
  c.output(1).shape = Dims{kUnknown};
  c.output(2).shape = Dims{2};
  return c.SetShape(Dims{kUnknown, 2});
}

// Makes the outputs a sparse matrix with the tokens of each string in its row. The tokens are
// counted first, so that too many are refused before any is made.
absl::Status SetTokens(HostCall& call, absl::FunctionRef<void(std::string_view, Emit)> split) {
  const std::span<const std::string> texts = call.tensor(0).elements<std::string>();
  int64_t count = 0;
  for (const std::string& text : texts) {
    split(text, [&](std::string_view) { ++count; });
    Pacer::Count(8 + std::ssize(text));
  }
  ASSIGN_OR_RETURN(Tensor indices, call.Allocate({count, 2}));
  ASSIGN_OR_RETURN(Tensor values, call.Allocate({count}, 1));
  int64_t* index = indices.mutable_elements<int64_t>().data();
  std::string* value = values.mutable_elements<std::string>().data();
  int64_t longest = 0;
  for (int64_t row = 0; row < std::ssize(texts); ++row) {
    int64_t column = 0;
    split(texts[row], [&](std::string_view token) {
      *index++ = row;
      *index++ = column++;
      ir::AssignText(token, *value++);
      Pacer::Count(8 + std::ssize(token));
    });
    longest = std::max(longest, column);
  }
  return SetIntegers(call, Dims{std::ssize(texts), longest}, 2);
}

// Each byte of the delimiter splits. Without any, each byte is a token.
absl::Status SplitAtBytes(HostCall& call) {
  std::bitset<256> splits;
  for (const char byte : call.tensor(1).elements<std::string>()[0])
    splits.set(static_cast<uint8_t>(byte));
  const bool skips_empty = call.attr<bool>("skip_empty");
  return SetTokens(call, [&](std::string_view text, Emit emit) {
    if (splits.none()) {
      for (const char& byte : text) emit({&byte, 1});
      return;
    }
    for (size_t start = 0, end = 0; !text.empty() && end <= text.size(); ++end) {
      if (end < text.size() && !splits[static_cast<uint8_t>(text[end])]) continue;
      if (end > start || !skips_empty) emit(text.substr(start, end - start));
      start = end + 1;
    }
  });
}

// An empty separator stands for runs of white space. What is left after `maxsplit` tokens is one
// more, even if it is empty.
absl::Status SplitAtSeparator(HostCall& call) {
  const std::string& separator = call.tensor(1).elements<std::string>()[0];
  const int64_t limit = call.attr<int64_t>("maxsplit");
  return SetTokens(call, [&](std::string_view text, Emit emit) {
    if (limit == 0) return emit(text);
    for (int64_t splits = 0;; ++splits) {
      if (separator.empty()) text = absl::StripLeadingAsciiWhitespace(text);
      if (splits == limit) return emit(text);
      if (separator.empty() && text.empty()) return;
      // Unlike std::string's search, memmem takes linear time for any separator.
      const void* found =
          separator.empty() ? std::ranges::find_if(text, absl::ascii_isspace)
                            : memmem(text.data(), text.size(), separator.data(), separator.size());
      if (found == nullptr) return emit(text);
      const auto length = static_cast<size_t>(static_cast<const char*>(found) - text.data());
      emit(text.substr(0, length));
      text.remove_prefix(length + separator.size());
    }
  });
}

// Describes the n-grams of one width in one row.
struct Ngrams {
  int64_t width;
  int64_t padding;  // The row has so many pads at each end.
  int64_t count;
};

std::vector<Ngrams> NgramsOfRow(const HostCall& call, int64_t length) {
  const int64_t pad_width = call.attr<int64_t>("pad_width");
  std::vector<Ngrams> all;
  for (const int64_t width : call.attr<Dims>("ngram_widths")) {
    const int64_t padding = std::min(pad_width < 0 ? width - 1 : pad_width, width - 1);
    if (length + 2 * padding >= width)
      all.push_back({width, padding, length + 2 * padding - width + 1});
    Pacer::Count(8);
  }
  if (all.empty() && length > 0 && call.attr<bool>("preserve_short_sequences")) {
    const int64_t padding = std::max<int64_t>(pad_width, 0);
    all.push_back({length + 2 * padding, padding, 1});
  }
  return all;
}

absl::Status NgramShape(ShapeContext& c) {
  for (int i : {0, 1}) RETURN_IF_ERROR(c.RequireRank(i, 1));
  for (const int64_t width : c.attr<Dims>("ngram_widths"))
    REQUIRE(width > 0 && width <= INT32_MAX, "an n-gram cannot have the width ", width);
  REQUIRE(c.attr<int64_t>("pad_width") <= INT32_MAX, "'pad_width' must be less than 2^31");
  c.output(1).shape = c.shape(1);
  return c.SetShape(Dims{kUnknown});
}

absl::Status MakeNgrams(HostCall& call) {
  const std::span<const std::string> tokens = call.tensor(0).elements<std::string>();
  ASSIGN_OR_RETURN(const Dims rows, ReadRowSplits(call.tensor(1), std::ssize(tokens)));
  Dims splits(rows.size());
  // As in TensorFlow, no row has any n-gram if no row has a token.
  for (size_t row = 1; row < rows.size() && !tokens.empty(); ++row) {
    splits[row] = splits[row - 1];
    for (const Ngrams& ngrams : NgramsOfRow(call, rows[row] - rows[row - 1]))
      splits[row] = AddSizes(splits[row], ngrams.count);
  }
  RETURN_IF_ERROR(SetIntegers(call, splits, 1));
  ASSIGN_OR_RETURN(Tensor result, call.Allocate({splits.back()}));
  std::string* text = result.mutable_elements<std::string>().data();
  const std::string& separator = call.attr<std::string>("separator");
  const std::string& left = call.attr<std::string>("left_pad");
  const std::string& right = call.attr<std::string>("right_pad");
  for (size_t row = 1; row < rows.size() && !tokens.empty(); ++row) {
    for (const auto [width, padding, count] : NgramsOfRow(call, rows[row] - rows[row - 1])) {
      for (int64_t start = rows[row - 1] - padding, end = start + count; start < end;
           ++start, ++text) {
        // Each part costs a byte of the allowance, so that empty ones cannot be without number.
        if (!ir::TextAllowance::Spend(width)) return absl::OkStatus();
        for (int64_t i = start; i < start + width; ++i) {
          if (i > start) ir::AppendText(separator, *text);
          ir::AppendText(i < rows[row - 1] ? left : i < rows[row] ? tokens[i] : right, *text);
          Pacer::Count(8);
        }
      }
    }
  }
  return absl::OkStatus();
}

absl::Status JoinSegments(HostCall& call) {
  const Dims inner = Tail(call.tensor(0).shape(), std::ssize(call.tensor(1).shape()));
  const int64_t count = call.integer(2);
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(Join({count}, inner)));
  const int64_t width = NumElements(inner);
  const std::string* part = call.tensor(0).elements<std::string>().data();
  for (const int64_t id : call.tensor(1).ToInts()) {
    REQUIRE(id >= 0 && id < count, "segment id ", id, " is outside [0, ", count, ")");
    for (int64_t i = id * width; i < (id + 1) * width; ++i) {
      std::string& text = result.mutable_elements<std::string>()[i];
      if (!text.empty()) ir::AppendText(call.attr<std::string>("separator"), text);
      Pacer::Count(Pacer::kLookup + std::ssize(*part) / 8);
      ir::AppendText(*part++, text);
    }
  }
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  const std::string result = " -> (indices: int64, values: string, shape: int64)";
  ops.Add("StringSplit(input: string, delimiter: string)" + result)
      .Summary("A sparse matrix of the tokens between any bytes of the delimiter, or of all bytes.")
      .Optional("skip_empty", true)
      .Shape(SplitShape)
      .Lower(OnHost(SplitAtBytes));
  ops.Add("StringSplitV2(input: string, sep: string)" + result)
      .Summary("A sparse matrix of the tokens between separators, or between runs of white space.")
      .Optional("maxsplit", int64_t{-1})
      .Shape(SplitShape)
      .Lower(OnHost(SplitAtSeparator));
  ops.Add(
         "StringNGrams(data: string, data_splits: Tsplits) -> (ngrams: string, ngrams_splits: "
         "Tsplits)")
      .Summary("The n-grams of each row of a ragged tensor of tokens.")
      .Required<std::string>("separator")
      .Required<Dims>("ngram_widths")
      .Required<std::string>("left_pad")
      .Required<std::string>("right_pad")
      .Required<int64_t>("pad_width")
      .Required<bool>("preserve_short_sequences")
      .Type("Tsplits", kIndexTypes, DType::kInt64)
      .Shape(NgramShape)
      .Lower(OnHost(MakeNgrams));
  ops.Add(
         "UnsortedSegmentJoin(inputs: string, segment_ids: Tindices, num_segments: const "
         "Tnumsegments) -> (output: string)")
      .Summary("Joins the strings with each id.")
      .Optional("separator", "")
      .Type("Tindices", kIndexTypes)
      .Type("Tnumsegments", kIndexTypes, DType::kInt32)
      .Shape(UnsortedSegmentShape)
      .Lower(OnHost(JoinSegments));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

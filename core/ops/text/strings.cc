// Measuring, cutting, joining and recasing strings.

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"
#include "core/ops/text/each_string.h"
#include "kernels/ir/text_allowance.h"
#include "unicode/bytestream.h"
#include "unicode/casemap.h"

namespace tensorweir {
namespace {

bool CountsCharacters(const HostCall& call) {
  return call.attr<std::string>("unit") == "UTF8_CHAR";
}
bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }
int64_t LengthOf(std::string_view text, bool characters) {
  return characters ? std::ranges::count_if(text, StartsCharacter) : std::ssize(text);
}

// Where unit number `index` starts, or the end.
size_t OffsetOf(std::string_view text, int64_t index, bool characters) {
  if (!characters) return std::min<size_t>(index, text.size());
  size_t offset = 0;
  while (offset < text.size() && (!StartsCharacter(text[offset]) || index-- > 0)) ++offset;
  return offset;
}

absl::Status Substrings(HostCall& call) {
  const Dims starts = call.tensor(1).ToInts();
  const Dims lengths = call.tensor(2).ToInts();
  const bool characters = CountsCharacters(call);
  size_t i = 0;
  return MapStrings<std::string>(call, [&](std::string_view text) -> absl::StatusOr<std::string> {
    const int64_t size = LengthOf(text, characters);
    const int64_t start = starts[i];
    const int64_t length = lengths[i++];
    REQUIRE(start >= -size && start <= size, "position ", start, " is outside ", Quote(text));
    text.remove_prefix(OffsetOf(text, start < 0 ? start + size : start, characters));
    return std::string(length < 0 ? text : text.substr(0, OffsetOf(text, length, characters)));
  });
}

// Runs `function` on the inputs, broadcast to the result's shape.
OpDef::LowerRule OnBroadcastInputs(HostFunction function) {
  return [function = std::move(function)](Lowering& l) {
    std::vector<Array> inputs = Inputs(l, 0, l.num_inputs());
    for (Array& input : inputs) input = BroadcastTo(input, l.output_shape());
    return l.Set(l.RunOnHost(function, inputs, {{DType::kString, l.output_shape()}})[0]);
  };
}

// Joins each row of a matrix.
Array JoinRows(Lowering& l, const Array& rows) {
  const auto join = [](HostCall& call) -> absl::Status {
    const auto& separator = call.attr<std::string>("separator");
    const Tensor& parts = call.tensor(0);
    ASSIGN_OR_RETURN(Tensor joined, call.Allocate({parts.shape()[0]}));
    const int64_t width = parts.shape()[1];
    int64_t i = 0;
    for (const std::string& part : parts.elements<std::string>()) {
      std::string& row = joined.mutable_elements<std::string>()[i / width];
      if (i++ % width > 0) ir::AppendText(separator, row);
      ir::AppendText(part, row);
      Pacer::Count(8 + std::ssize(part) / 8);
    }
    return absl::OkStatus();
  };
  return l.RunOnHost(join, {rows}, {{DType::kString, {rows.dim(0)}}})[0];
}

absl::Status JoinShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const PartialShape shape, MergeUnlessScalar(c));
  return c.SetShape(shape);
}

absl::Status LowerJoin(Lowering& l) {
  if (l.num_inputs() == 0) return l.Set(Full(l.emitter(), DType::kString, {}, 0));
  std::vector<Array> columns = Inputs(l, 0, l.num_inputs());
  for (Array& column : columns)
    column = Reshape(BroadcastTo(column, l.output_shape()), {NumElements(l.output_shape()), 1});
  return SetResult(l, JoinRows(l, Concat(columns, 1)));
}

// The first axis listed changes fastest.
absl::Status LowerReduceJoin(Lowering& l) {
  const Array x = l.input(0);
  const Dims axes = *NormalizeAxes(l.constant(1).ToInts(), x.rank());
  Dims order;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
  }
  const Array moved = Transpose(x, Join(order, {axes.rbegin(), axes.rend()}));
  return SetResult(
      l, JoinRows(l, Reshape(moved, {NumElements(l.output_shape()),
                                     NumElements(Tail(moved.shape(), std::ssize(order)))})));
}

template <bool kUpper>
absl::StatusOr<std::string> Recase(const HostCall& call, const std::string& text) {
  if (call.attr<std::string>("encoding").empty())
    return kUpper ? absl::AsciiStrToUpper(text) : absl::AsciiStrToLower(text);
  // ICU counts in 32 bits, and a character's other case may have three times its bytes.
  if (text.size() > INT32_MAX / 3)
    return ResourceExhausted("can change the case of ", INT32_MAX / 3, " bytes, not ", text.size());
  std::string result;
  icu::StringByteSink sink(&result);
  UErrorCode error = U_ZERO_ERROR;
  kUpper ? icu::CaseMap::utf8ToUpper("", 0, text, sink, nullptr, error)
         : icu::CaseMap::utf8ToLower("", 0, text, sink, nullptr, error);
  REQUIRE(U_SUCCESS(error), "cannot change the case of ", Quote(text), ": ", u_errorName(error));
  return result;
}

OpDef& WithUnit(OpDef& op) { return op.Optional("unit", "BYTE").OneOf({"BYTE", "UTF8_CHAR"}); }

void Declare(OpRegistry& ops) {
  WithUnit(ops.Add("StringLength(input: string) -> (output: int32)"))
      .Summary("The length in bytes or characters.")
      .Shape(SameAsInput)
      .Batches(kAnyInputs)
      .Lower(OnHost([](HostCall& call) {
        return MapStrings<int32_t>(call, [&](const std::string& text) {
          return static_cast<int32_t>(LengthOf(text, CountsCharacters(call)));
        });
      }));

  WithUnit(ops.Add("Substr(input: string, pos: T, len: T) -> (output: string)"))
      .Summary("Up to `len` units from `pos`, which counts from the end if negative.")
      .Type("T", kIndexTypes)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(MergeShapes(c.shape(1), c.shape(2)).status());
        return BroadcastInputs(c);
      })
      .Lower(OnBroadcastInputs(Substrings));

  ops.Add("StringJoin(inputs: N * string) -> (output: string)")
      .Summary("Joins the inputs element by element. Any may be a scalar.")
      .Optional("separator", "")
      .Required<int64_t>("N")
      .AtLeast(0)
      .Shape(JoinShape)
      .Lower(LowerJoin)
      .Batches(kAnyInputs);
  ops.Add("ReduceJoin(inputs: string, reduction_indices: const int32) -> (output: string)")
      .Summary("Joins strings along some axes.")
      .Optional("keep_dims", false)
      .Optional("separator", "")
      .Shape([](ShapeContext& c) {
        // TensorFlow has this code for this op alone.
        for (int64_t axis :
             c.constant(1) != nullptr && c.shape(0).has_rank() ? c.constant(1)->ToInts() : Dims()) {
          if (const auto checked = NormalizeAxis(axis, c.shape(0).rank()); !checked.ok())
            return absl::OutOfRangeError(checked.status().message());
        }
        return ReducedShape(c);
      })
      .Lower(LowerReduceJoin);

  StringMap(ops, "StringLower", Recase<false>)
      .Summary("In lower case: ASCII letters, or with 'utf-8' all.")
      .Batches(kAnyInputs)
      .Optional("encoding", "")
      .OneOf({"", "utf-8"});
  StringMap(ops, "StringUpper", Recase<true>)
      .Summary("In upper case: ASCII letters, or with 'utf-8' all.")
      .Batches(kAnyInputs)
      .Optional("encoding", "")
      .OneOf({"", "utf-8"});
  StringMap(ops, "StringStrip",
            [](const HostCall&, const std::string& text) -> absl::StatusOr<std::string> {
              return std::string(absl::StripAsciiWhitespace(text));
            })
      .Summary("Without white space at either end.")
      .Batches(kAnyInputs);

  ops.Add(
         "ShardedFilename(basename: string, shard: int32, num_shards: int32) -> (filename: string)")
      .Summary("BASENAME-00001-of-00004")
      .Shape([](ShapeContext& c) -> absl::Status {
        for (int i = 0; i < 3; ++i) RETURN_IF_ERROR(c.RequireRank(i, 0));
        return ScalarShape(c);
      })
      .Lower(OnHost([](HostCall& call) {
        return MapStrings<std::string>(call, [&](const std::string& base) {
          return absl::StrFormat("%s-%05d-of-%05d", base, call.integer(1), call.integer(2));
        });
      }));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

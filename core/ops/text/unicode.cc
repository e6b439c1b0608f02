// Text to and from code points, in the encodings that ICU knows.

#include "core/ops/sparse/routing.h"
#include "core/ops/sparse/row_splits.h"
#include "core/ops/text/each_string.h"
#include "unicode/uchar.h"
#include "unicode/ucnv.h"
#include "unicode/uscript.h"
#include "unicode/utf16.h"
#include "unicode/utf8.h"

namespace tensorweir {
namespace {

// Calls a function with each character of a text, as the node's attributes say.
class Decoder {
 public:
  explicit Decoder(const HostCall& call)
      : encoding_(call.attr<std::string>("input_encoding")),
        errors_(call.attr<std::string>("errors")),
        replacement_(static_cast<UChar32>(call.attr<int64_t>("replacement_char"))),
        replaces_controls_(call.attr<bool>("replace_control_characters")) {
    UErrorCode error = U_ZERO_ERROR;
    // ICU would take a name that it does not know for that of a file.
    const char* name = ucnv_getAlias(encoding_.c_str(), 0, &error);
    if (name == nullptr) return;
    converter_.adoptInstead(ucnv_open(name, &error));
    ucnv_setToUCallBack(converter_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &error);
  }

  absl::Status Decode(std::string_view text, absl::FunctionRef<void(UChar32, int64_t offset)> use) {
    REQUIRE(converter_.isValid(), "there is no encoding ", Quote(encoding_));
    REQUIRE(text.size() <= INT32_MAX, "can decode up to 2 GiB, not ", text.size(), " bytes");
    ucnv_resetToUnicode(converter_.getAlias());
    const char* const end = text.data() + text.size();
    for (const char* next = text.data(); next < end;) {
      const int64_t offset = next - text.data();
      UErrorCode error = U_ZERO_ERROR;
      const UChar32 character = ucnv_getNextUChar(converter_.getAlias(), &next, end, &error);
      if (error == U_INDEX_OUTOFBOUNDS_ERROR) break;  // Only a mark or an escape was left.
      const bool is_valid = U_SUCCESS(error);
      REQUIRE(is_valid || errors_ != "strict", Quote(text), " is not ", encoding_, " at byte ",
              offset);
      if (is_valid && (character > 0x1F || !replaces_controls_)) {
        use(character, offset);
      } else if (errors_ != "ignore") {
        use(replacement_, offset);
      }
      Pacer::Count(8);
    }
    return absl::OkStatus();
  }

 private:
  const std::string& encoding_;
  const std::string& errors_;
  const UChar32 replacement_;
  const bool replaces_controls_;
  icu::LocalUConverterPointer converter_;
};

void AppendCharacter(UChar32 character, std::string_view encoding, std::string& text) {
  if (U_IS_SURROGATE(character)) character = 0xFFFD;
  std::array<char, 4> bytes{};
  int size = 0;
  const auto append_unit = [&](uint32_t unit, int length) {
    while (length-- > 0) bytes[size++] = static_cast<char>(unit >> 8 * length);
  };
  if (encoding == "UTF-8") {
    U8_APPEND_UNSAFE(bytes, size, character);  // NOLINT(bugprone-*): the macro is ICU's.
  } else if (encoding == "UTF-16-BE" && !U_IS_BMP(character)) {
    append_unit(U16_LEAD(character), 2);
    append_unit(U16_TRAIL(character), 2);
  } else {
    append_unit(character, encoding == "UTF-16-BE" ? 2 : 4);
  }
  ir::AppendText({bytes.data(), static_cast<size_t>(size)}, text);
}

absl::Status Decode(HostCall& call) {
  Decoder decoder(call);
  const std::span<const std::string> texts = call.tensor(0).elements<std::string>();
  Dims splits = {0};
  for (const std::string& text : texts) {
    int64_t& end = splits.emplace_back(int64_t{splits.back()});
    RETURN_IF_ERROR(decoder.Decode(text, [&](UChar32, int64_t) { ++end; }));
  }
  RETURN_IF_ERROR(SetIntegers(call, splits, 0));
  ASSIGN_OR_RETURN(Tensor characters, call.Allocate({splits.back()}, 1));
  int32_t* next = characters.mutable_elements<int32_t>().data();
  int64_t* starts = nullptr;
  if (call.outputs.size() > 2) {
    ASSIGN_OR_RETURN(Tensor offsets, call.Allocate({splits.back()}, 2));
    starts = offsets.mutable_elements<int64_t>().data();
  }
  for (const std::string& text : texts) {
    RETURN_IF_ERROR(decoder.Decode(text, [&](UChar32 character, int64_t offset) {
      *next++ = character;
      if (starts != nullptr) *starts++ = offset;
    }));
  }
  return absl::OkStatus();
}

absl::Status Transcode(HostCall& call) {
  Decoder decoder(call);
  const std::string& encoding = call.attr<std::string>("output_encoding");
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(call.tensor(0).shape()));
  for (auto next = result.mutable_elements<std::string>().begin();
       const std::string& text : call.tensor(0).elements<std::string>()) {
    RETURN_IF_ERROR(decoder.Decode(
        text, [&](UChar32 character, int64_t) { AppendCharacter(character, encoding, *next); }));
    ++next;
  }
  return absl::OkStatus();
}

absl::Status Encode(HostCall& call) {
  const std::span<const int32_t> characters = call.tensor(0).elements<int32_t>();
  ASSIGN_OR_RETURN(const Dims splits, ReadRowSplits(call.tensor(1), std::ssize(characters)));
  ASSIGN_OR_RETURN(Tensor result, call.Allocate({std::ssize(splits) - 1}));
  const std::string& encoding = call.attr<std::string>("output_encoding");
  const std::string& errors = call.attr<std::string>("errors");
  const auto replacement = static_cast<UChar32>(call.attr<int64_t>("replacement_char"));
  for (int64_t row = 0; std::string& text : result.mutable_elements<std::string>()) {
    for (const UChar32 character : characters.subspan(splits[row], splits[row + 1] - splits[row])) {
      const bool is_valid = U_IS_UNICODE_CHAR(character);
      REQUIRE(is_valid || errors != "strict", character, " is no character of Unicode");
      // As in TensorFlow, "ignore" drops only what is no code point at all.
      const UChar32 written = is_valid || errors == "ignore" ? character : replacement;
      if (written >= 0 && written <= UCHAR_MAX_VALUE) AppendCharacter(written, encoding, text);
      Pacer::Count(8);
    }
    ++row;
  }
  return absl::OkStatus();
}

absl::Status FindScripts(HostCall& call) {
  ASSIGN_OR_RETURN(Tensor scripts, call.Allocate(call.tensor(0).shape()));
  std::ranges::transform(call.tensor(0).elements<int32_t>(),
                         scripts.mutable_elements<int32_t>().begin(), [](UChar32 character) {
                           Pacer::Count(8);
                           UErrorCode error = U_ZERO_ERROR;
                           return uscript_getScript(character, &error);
                         });
  return absl::OkStatus();
}

OpDef& Converter(OpRegistry& ops, const std::string& signature, OpDef::ShapeRule shape) {
  return ops.Add(signature)
      .Optional("errors", "replace")
      .OneOf({"strict", "replace", "ignore"})
      .Optional("replacement_char", int64_t{0xFFFD})
      .AtLeast(0)
      .Shape([shape = std::move(shape)](ShapeContext& c) -> absl::Status {
        REQUIRE(c.attr<int64_t>("replacement_char") <= UCHAR_MAX_VALUE,
                "'replacement_char' is beyond Unicode");
        return shape(c);
      });
}
OpDef& Reads(OpDef& op) {
  return op.Required<std::string>("input_encoding").Optional("replace_control_characters", false);
}
OpDef& Writes(OpDef& op) {
  return op.Required<std::string>("output_encoding").OneOf({"UTF-8", "UTF-16-BE", "UTF-32-BE"});
}

absl::Status DecodedShape(ShapeContext& c) {
  for (int i = 1; i < c.num_outputs(); ++i) c.output(i).shape = Dims{kUnknown};
  return c.SetShape(Dims{AddSizes(c.shape(0).size(), 1)});
}

absl::Status EncodedShape(ShapeContext& c) {
  for (int i : {0, 1}) RETURN_IF_ERROR(c.RequireRank(i, 1));
  const int64_t splits = c.shape(1).size();
  if (splits == 0) return c.BadShape(1, "have a split");
  return c.SetShape(Dims{splits == kUnknown ? kUnknown : splits - 1});
}

void Declare(OpRegistry& ops) {
  for (const bool offsets : {false, true}) {
    Reads(Converter(ops,
                    absl::StrCat("UnicodeDecode", offsets ? "WithOffsets" : "",
                                 "(input: string) -> (row_splits: Tsplits, char_values: int32",
                                 offsets ? ", char_to_byte_starts: int64)" : ")"),
                    DecodedShape))
        .Summary("The code points of each string, as a ragged tensor.")
        .Type("Tsplits", kIndexTypes, DType::kInt64)
        .Lower(OnHost(Decode));
  }
  Writes(Converter(ops,
                   "UnicodeEncode(input_values: int32, input_splits: Tsplits) -> (output: string)",
                   EncodedShape))
      .Summary("A string for each row of a ragged tensor of code points.")
      .Type("Tsplits", kIndexTypes, DType::kInt64)
      .Lower(OnHost(Encode));
  Reads(Writes(Converter(ops, "UnicodeTranscode(input: string) -> (output: string)", SameAsInput)))
      .Summary("Each string in another encoding.")
      .Lower(OnHost(Transcode))
      .Batches(kAnyInputs);
  ops.Add("UnicodeScript(input: int32) -> (output: int32)")
      .Summary("ICU's number for the script of each code point, or -1.")
      .Shape(SameAsInput)
      .Lower(OnHost(FindScripts))
      .Batches(kAnyInputs);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir

#include "server/support/json.h"

#include <bit>
#include <cfenv>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "core/formats/text_proto.h"
#include "core/ops/support/dims.h"
#include "google/protobuf/util/json_util.h"
#include "rapidjson/error/en.h"
#include "rapidjson/memorystream.h"
#include "utf8_validity.h"

namespace tensorweir::json {
namespace {

constexpr int64_t kMaxEmptyLists = int64_t{1} << 24;

using Leaves = std::vector<const Value*>;

// Passes the reader's events on to a document. A string is copied, with a NUL after it. A number
// points into the text, where a space, a comma or a bracket follows it.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  using Size = rapidjson::SizeType;

  Builder(const rapidjson::MemoryStream& stream, rapidjson::Document& document)
      : stream_(stream), document_(document) {}

  // RapidJSON's handlers hide the methods of their base, and do not override them.
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  bool RawNumber(const char*, Size size, bool) {
    return document_.RawNumber(stream_.src_ - size, size, /*copy=*/false);
  }
  bool String(const char* text, Size size, bool) {
    return document_.String(text, size, /*copy=*/true);
  }
  bool Null() { return document_.Null(); }
  bool Bool(bool value) { return document_.Bool(value); }
  bool StartObject() { return document_.StartObject(); }
  bool EndObject(Size size) { return document_.EndObject(size); }
  bool StartArray() { return document_.StartArray(); }
  bool EndArray(Size size) { return document_.EndArray(size); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  const rapidjson::MemoryStream& stream_;
  rapidjson::Document& document_;
};

std::string Describe(const Value& value) {
  if (value.IsString())
    return (IsNumber(value) ? "the number " : "the string ") + Quote(TextOf(value));
  if (value.IsBool()) return value.GetBool() ? "true" : "false";
  if (value.IsArray()) return absl::StrCat("a list of ", value.Size());
  return value.IsNull() ? "null" : "an object";
}

absl::Status Collect(const Value& value, std::span<const int64_t> shape, Leaves& leaves) {
  if (shape.empty() ? value.IsArray() : !value.IsArray() || value.Size() != shape[0]) {
    return InvalidArgument("its lists are ragged: ", Describe(value),
                           " stands where the first has ",
                           shape.empty() ? "one element" : absl::StrCat("a list of ", shape[0]));
  }
  if (shape.empty()) {
    leaves.push_back(&value);
    return absl::OkStatus();
  }
  for (const Value& item : value.GetArray())
    RETURN_IF_ERROR(Collect(item, shape.subspan(1), leaves));
  return absl::OkStatus();
}

// Returns, of the two floats around a number, the one whose last bit is set. Rounding that to fewer
// bits gives what rounding the number would.
float RoundToOdd(const std::string& number) {
  const int mode = std::fegetround();
  std::fesetround(FE_DOWNWARD);
  const float below = std::strtof(number.c_str(), nullptr);
  std::fesetround(FE_UPWARD);
  const float above = std::strtof(number.c_str(), nullptr);
  std::fesetround(mode);
  return (std::bit_cast<uint32_t>(below) & 1) != 0 ? below : above;
}

// Returns false if the value is of another kind, or too large. As in TensorFlow Serving, one that
// is too large for float32 is infinity.
template <typename T>
bool Read(const Value& value, T& element) {
  if constexpr (std::is_same_v<T, bool>) {
    element = value.IsTrue();
    return value.IsBool();
  } else {
    if (!IsNumber(value)) return false;
    std::string_view text = TextOf(value);
    if constexpr (std::is_integral_v<T>) {
      if (text == "-0") text = "0";
      const auto [end, error] = std::from_chars(text.begin(), text.end(), element);
      return error == std::errc() && end == text.end();
    } else if constexpr (std::is_same_v<T, float>) {
      return absl::SimpleAtof(text, &element);
    } else if constexpr (std::is_same_v<T, double>) {
      return absl::SimpleAtod(text, &element) &&
             (std::isfinite(element) || !absl::ascii_isdigit(text.back()));
    } else {
      const float wide = RoundToOdd(std::string(text));
      element = Convert<T>(wide);
      return std::isfinite(Convert<float>(element)) || !std::isfinite(wide);
    }
  }
}

absl::Status NotOfType(const Value& value, DType dtype) {
  return InvalidArgument(Describe(value), " is not a value of ", dtype);
}

template <typename T>
void WriteReal(T value, Writer& writer) {
  constexpr int kFewDigits = 6;
  std::string text = std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
  if (std::isfinite(value)) {
    text = absl::StrFormat("%.*g", kFewDigits, value);
    T read = 0;
    std::from_chars(text.data(), text.data() + text.size(), read);
    if (read != value) text = absl::StrFormat("%.*g", std::numeric_limits<T>::max_digits10, value);
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
  }
  writer.RawValue(text.data(), text.size(), rapidjson::kNumberType);
}

template <typename T>
void WriteElement(const T& element, bool as_bytes, Writer& writer) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (!as_bytes && utf8_range::IsStructurallyValid(element)) return WriteText(element, writer);
    writer.StartObject();
    writer.Key("b64");
    WriteText(absl::Base64Escape(element), writer);
    writer.EndObject();
  } else if constexpr (ComplexType<T>) {
    writer.StartArray();
    WriteReal(element.real(), writer);
    WriteReal(element.imag(), writer);
    writer.EndArray();
  } else if constexpr (std::is_same_v<T, bool>) {
    writer.Bool(element);
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    writer.Uint64(element);
  } else if constexpr (std::is_integral_v<T>) {
    writer.Int64(element);
  } else if constexpr (std::is_same_v<T, double>) {
    WriteReal(element, writer);
  } else {
    WriteReal(Convert<float>(element), writer);
  }
}

void WriteLists(std::span<const int64_t> shape, absl::FunctionRef<void()> write_next,
                Writer& writer) {
  if (shape.empty()) return write_next();
  writer.StartArray();
  for (int64_t i = 0; i < shape[0]; ++i) WriteLists(shape.subspan(1), write_next, writer);
  writer.EndArray();
}

}  // namespace

absl::Status Parse(std::string_view text, rapidjson::Document& document) {
  text = SkipByteOrderMark(text);
  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseStopWhenDoneFlag;
  rapidjson::ParseResult result;
  auto read = [&](rapidjson::Document& target) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    Builder builder(stream, target);
    result = rapidjson::Reader().Parse<kFlags>(stream, builder);
    return !result.IsError();
  };
  document.Populate(read);
  if (result.IsError())
    return InvalidArgument("the body is not JSON, at byte ", result.Offset(), ": ",
                           rapidjson::GetParseError_En(result.Code()));
  if (document.IsObject()) return absl::OkStatus();
  // Nothing need follow a lone number, so IsNumber cannot look at it.
  return InvalidArgument("the body is ", document.IsArray() ? "a list" : "a single value",
                         ", but must be an object");
}

bool IsNumber(const Value& value) {
  return value.IsString() && value.GetString()[value.GetStringLength()] != '\0';
}

bool IsText(const Value& value) { return value.IsString() && !IsNumber(value); }

bool IsInteger(const Value& value) {
  return IsNumber(value) && TextOf(value).find_first_not_of("-0123456789") == std::string::npos;
}

absl::StatusOr<int64_t> ToInt64(const Value& value) {
  if (int64_t number = 0; Read(value, number)) return number;
  return NotOfType(value, DType::kInt64);
}

absl::StatusOr<float> ToFloat(const Value& value) {
  if (float number = 0; Read(value, number)) return number;
  return NotOfType(value, DType::kFloat32);
}

const Value* Find(const Value& object, std::string_view key) {
  const auto found = object.FindMember(Value(rapidjson::StringRef(key.data(), key.size())));
  return found == object.MemberEnd() ? nullptr : &found->value;
}

bool HasNames(const Value& value) {
  return value.IsObject() && (value.MemberCount() != 1 || Find(value, "b64") == nullptr);
}

absl::StatusOr<std::string> BytesOf(const Value& value) {
  if (IsText(value)) return std::string(TextOf(value));
  if (!value.IsObject() || HasNames(value))
    return InvalidArgument(Describe(value), R"( is neither a string nor {"b64": ...})");
  const Value& encoded = *Find(value, "b64");
  std::string bytes;
  if (!IsText(encoded) || !absl::Base64Unescape(TextOf(encoded), &bytes))
    return InvalidArgument(Describe(encoded), " is not base64");
  return bytes;
}

absl::StatusOr<Tensor> Stack(std::span<const Value* const> rows, DType dtype) {
  if (kComplexTypes.contains(dtype)) {
    ASSIGN_OR_RETURN(const Tensor parts, Stack(rows, PartType(dtype)));
    if (parts.shape().size() < 2 || parts.shape().back() != 2)
      return InvalidArgument("each value of ", dtype, " must be a pair [real, imaginary]");
    return Tensor({dtype, Head(parts.shape(), -1)}, parts.buffer());
  }
  Dims shape = {std::ssize(rows)};
  for (const Value* first = rows[0]; first != nullptr && first->IsArray();
       first = first->Empty() ? nullptr : first->Begin()) {
    if (shape.size() == kMaxRank)
      return InvalidArgument("its lists nest deeper than ", kMaxRank - 1);
    shape.push_back(first->Size());
  }
  Leaves leaves;
  for (const Value* row : rows) RETURN_IF_ERROR(Collect(*row, std::span(shape).subspan(1), leaves));
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate({dtype, shape}));
  RETURN_IF_ERROR(VisitElement(dtype, [&]<typename T>(const T&) -> absl::Status {
    T* element = tensor.mutable_elements<T>().data();
    for (const Value* leaf : leaves) {
      if constexpr (std::is_same_v<T, std::string>) {
        ASSIGN_OR_RETURN(*element++, BytesOf(*leaf));
      } else if constexpr (!ComplexType<T>) {
        if (!Read(*leaf, *element++)) return NotOfType(*leaf, dtype);
      }
    }
    return tensor.ChargeForText();
  }));
  return tensor;
}

absl::StatusOr<Tensor> ToTensor(const Value& value, DType dtype) {
  ASSIGN_OR_RETURN(const Tensor stacked, Stack({{&value}}, dtype));
  return stacked.Reshaped(Tail(stacked.shape(), 1));
}

void WriteText(std::string_view text, Writer& writer) {
  writer.String(text.empty() ? "" : text.data(), static_cast<rapidjson::SizeType>(text.size()));
}

void WriteFloat(float value, Writer& writer) { WriteReal(value, writer); }

absl::Status CheckWritable(const Tensor& tensor) {
  const Dims& shape = tensor.shape();
  const auto zero = std::ranges::find(shape, 0);
  if (zero == shape.end() || NumElements(Dims(shape.begin(), zero)) <= kMaxEmptyLists)
    return absl::OkStatus();
  return ResourceExhausted("an output of ", tensor.type(), " is more than ", kMaxEmptyLists,
                           " empty lists");
}

void Write(const Tensor& tensor, bool as_bytes, Writer& writer) {
  VisitElement(tensor.dtype(), [&]<typename T>(const T&) {
    const T* next = tensor.elements<T>().data();
    WriteLists(tensor.shape(), [&] { WriteElement(*next++, as_bytes, writer); }, writer);
  });
}

absl::StatusOr<std::string> FromMessage(const google::protobuf::Message& message, bool unquotes) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_fields_with_no_presence = true;
  options.preserve_proto_field_names = true;
  options.unquote_int64_if_possible = unquotes;
  std::string text;
  RETURN_IF_ERROR(google::protobuf::util::MessageToJsonString(message, &text, options));
  return text;
}

}  // namespace tensorweir::json

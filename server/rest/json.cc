#include "server/rest/json.h"

#include <cmath>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/formats/text_proto.h"
#include "core/ops/support/dims.h"
#include "core/tensor/errors.h"
#include "rapidjson/error/en.h"
#include "utf8_validity.h"

namespace tensorweir::json {
namespace {

constexpr int64_t kMaxEmptyLists = int64_t{1} << 24;

using Leaves = std::vector<const Value*>;

std::string Describe(const Value& value) {
  if (value.IsString()) return "the string " + Quote(TextOf(value));
  if (value.IsInt64()) return absl::StrCat(value.GetInt64());
  if (value.IsUint64()) return absl::StrCat(value.GetUint64());
  if (value.IsNumber()) return absl::StrFormat("%#g", value.GetDouble());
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

// False if the value is of another kind, or too large.
template <typename T>
bool Read(const Value& value, T& element) {
  if constexpr (std::is_same_v<T, bool>) {
    element = value.IsTrue();
    return value.IsBool();
  } else if constexpr (std::is_integral_v<T>) {
    const auto take = [&](auto number) {
      element = static_cast<T>(number);
      return std::in_range<T>(number);
    };
    return value.IsInt64() ? take(value.GetInt64()) : value.IsUint64() && take(value.GetUint64());
  } else {
    if (!value.IsNumber()) return false;
    element = Convert<T>(value.GetDouble());
    return std::isfinite(Convert<double>(element)) || !std::isfinite(value.GetDouble());
  }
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
  document.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag |
                 rapidjson::kParseFullPrecisionFlag | rapidjson::kParseValidateEncodingFlag>(
      text.data(), text.size());
  if (document.HasParseError())
    return InvalidArgument("the body is not JSON, at byte ", document.GetErrorOffset(), ": ",
                           rapidjson::GetParseError_En(document.GetParseError()));
  if (!document.IsObject())
    return InvalidArgument("the body is ", Describe(document), ", but must be an object");
  return absl::OkStatus();
}

const Value* Find(const Value& object, std::string_view key) {
  const auto found = object.FindMember(Value(rapidjson::StringRef(key.data(), key.size())));
  return found == object.MemberEnd() ? nullptr : &found->value;
}

bool HasNames(const Value& value) {
  return value.IsObject() && (value.MemberCount() != 1 || Find(value, "b64") == nullptr);
}

absl::StatusOr<std::string> BytesOf(const Value& value) {
  if (value.IsString()) return std::string(TextOf(value));
  if (!value.IsObject() || HasNames(value))
    return InvalidArgument(Describe(value), R"( is neither a string nor {"b64": ...})");
  const Value& encoded = *Find(value, "b64");
  std::string bytes;
  if (!encoded.IsString() || !absl::Base64Unescape(TextOf(encoded), &bytes))
    return InvalidArgument(Describe(encoded), " is not base64");
  return bytes;
}

absl::StatusOr<Tensor> Stack(std::span<const Value* const> rows, DType dtype) {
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
      } else if (!Read(*leaf, *element++)) {
        return InvalidArgument(Describe(*leaf), " is not a value of ", dtype);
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

}  // namespace tensorweir::json

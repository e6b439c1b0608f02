#include "client/cli/formats/elements.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/functional/overload.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "utf8_validity.h"

namespace tensorweir::cli {
namespace {

// Calls visit(T{}) with the C++ type of an integer type or bool. Any other type gives bool.
template <typename Visitor>
auto VisitInteger(v1::DataType dtype, Visitor visit) {
  switch (dtype) {
    case v1::DT_INT8:
      return visit(int8_t{});
    case v1::DT_INT16:
      return visit(int16_t{});
    case v1::DT_INT32:
      return visit(int32_t{});
    case v1::DT_INT64:
      return visit(int64_t{});
    case v1::DT_UINT8:
      return visit(uint8_t{});
    case v1::DT_UINT16:
      return visit(uint16_t{});
    case v1::DT_UINT32:
      return visit(uint32_t{});
    case v1::DT_UINT64:
      return visit(uint64_t{});
    default:
      return visit(bool{});
  }
}

template <typename T>
T Load(const std::string& data, int64_t index) {
  T element;
  std::memcpy(&element, data.data() + index * sizeof(T), sizeof(T));
  return element;
}

template <typename T>
void Store(T element, v1::Tensor& tensor) {
  tensor.mutable_data()->append(reinterpret_cast<const char*>(&element), sizeof(T));
}

// Zero for a type that is not floating-point.
double Largest(v1::DataType dtype) {
  return dtype == v1::DT_DOUBLE                              ? std::numeric_limits<double>::max()
         : dtype == v1::DT_FLOAT || dtype == v1::DT_BFLOAT16 ? 0x1.fffffefffffffp127
         : dtype == v1::DT_HALF                              ? 65519.0
                                                             : 0;
}

template <typename T>
bool Holds(auto integer) {
  if constexpr (std::is_same_v<T, bool>) {
    return integer == 0 || integer == 1;
  } else {
    return std::in_range<T>(integer);
  }
}

// `number` is not text.
absl::Status AddNumber(const Value& number, v1::Tensor& tensor) {
  const v1::DataType dtype = tensor.dtype();
  const double real =
      std::visit(absl::Overload{[](std::string_view) { return 0.0; },
                                [](auto value) { return static_cast<double>(value); }},
                 number);
  const auto refuse = [&](std::string_view hint = "") {
    return Invalid(TypeName(dtype), " cannot hold ", ValueText(number), hint);
  };
  if (Largest(dtype) > 0) {
    if (std::isfinite(real) && std::abs(real) > Largest(dtype)) return refuse();
    if (dtype == v1::DT_FLOAT) {
      Store(static_cast<float>(real), tensor);
    } else if (dtype == v1::DT_DOUBLE) {
      Store(real, tensor);
    } else {
      tensor.add_values(real);  // The server rounds them.
    }
    return absl::OkStatus();
  }
  if (client::ElementSize(dtype) == 0) return refuse();
  return VisitInteger(dtype, [&]<typename T>(T) {
    const auto store = [&](auto integer) {
      if (!Holds<T>(integer)) return refuse();
      Store(static_cast<T>(integer), tensor);
      return absl::OkStatus();
    };
    if (const auto* integer = std::get_if<int64_t>(&number)) return store(*integer);
    if (const auto* integer = std::get_if<uint64_t>(&number)) return store(*integer);
    if (!std::isfinite(real) || real != std::trunc(real)) return refuse();
    // From 2^53 on, the double may be the rounding of another integer than the one meant.
    if (std::abs(real) >= 0x1p53)
      return refuse(" exactly (write all its digits, and in JSON as a string)");
    return store(static_cast<int64_t>(real));
  });
}

}  // namespace

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 60;
  return absl::StrCat("'", text.substr(0, kLongest), text.size() > kLongest ? "...'" : "'");
}

std::string TypeName(v1::DataType dtype) {
  if (dtype == v1::DT_HALF) return "float16";
  if (dtype == v1::DT_FLOAT) return "float32";
  if (dtype == v1::DT_DOUBLE) return "float64";
  return absl::AsciiStrToLower(absl::StripPrefix(v1::DataType_Name(dtype), "DT_"));
}

std::optional<Value> ParseValue(std::string_view text) {
  if (int64_t integer = 0; absl::SimpleAtoi(text, &integer)) return integer;
  if (uint64_t integer = 0; absl::SimpleAtoi(text, &integer)) return integer;
  if (double real = 0; absl::SimpleAtod(text, &real)) {
    const bool overflowed = std::isinf(real) && !absl::StrContainsIgnoreCase(text, "inf");
    return overflowed ? std::nullopt : std::optional<Value>(real);
  }
  for (const auto& [word, truth] :
       {std::pair("true", true), {"false", false}, {"yes", true}, {"no", false}}) {
    if (absl::EqualsIgnoreCase(text, word)) return truth;
  }
  return std::nullopt;
}

Value ElementAt(const Tensor& tensor, int64_t index) {
  const v1::Tensor& proto = tensor.proto();
  if (proto.data().empty()) {
    const int i = static_cast<int>(index);
    if (!proto.values().empty()) return proto.values(i);
    if (!proto.ints().empty()) return proto.ints(i);
    if (!proto.uints().empty()) return proto.uints(i);
    if (!proto.bools().empty()) return proto.bools(i);
    return std::string_view(proto.strings().empty() ? proto.blobs(i) : proto.strings(i));
  }
  const std::string& data = proto.data();
  switch (proto.dtype()) {
    case v1::DT_DOUBLE:
      return Load<double>(data, index);
    case v1::DT_FLOAT:
      return double{Load<float>(data, index)};
    case v1::DT_HALF:
      return static_cast<double>(Load<_Float16>(data, index));
    case v1::DT_BFLOAT16:
      return double{std::bit_cast<float>(uint32_t{Load<uint16_t>(data, index)} << 16)};
    case v1::DT_BOOL:
      return data[index] != 0;
    default:
      return VisitInteger(proto.dtype(), [&]<typename T>(T) -> Value {
        return std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>{Load<T>(data, index)};
      });
  }
}

Value ReadableElementAt(const Tensor& tensor, int64_t index) {
  Value value = ElementAt(tensor, index);
  if (auto* real = std::get_if<double>(&value);
      real != nullptr && tensor.dtype() != v1::DT_DOUBLE) {
    char text[32];
    double shorter = *real;
    std::from_chars(text, std::to_chars(text, std::end(text), static_cast<float>(*real)).ptr,
                    shorter);
    // Rounding twice, through a double, can land on a neighbouring float.
    if (static_cast<float>(shorter) == *real) *real = shorter;
  }
  return value;
}

std::string ValueText(const Value& value) {
  return std::visit(absl::Overload{[](std::string_view text) { return std::string(text); },
                                   [](bool truth) { return std::string(truth ? "true" : "false"); },
                                   [](auto number) {
                                     char text[32];
                                     return std::string(
                                         text, std::to_chars(text, std::end(text), number).ptr);
                                   }},
                    value);
}

absl::Status TensorBuilder::Add(const Value& value) {
  const auto* text = std::get_if<std::string_view>(&value);
  if (text == nullptr) return AddNumber(value, proto_);
  if (proto_.dtype() == v1::DT_STRING) {
    proto_.add_blobs(*text);
    return absl::OkStatus();
  }
  if (const std::optional<Value> number = ParseValue(*text)) return AddNumber(*number, proto_);
  return Invalid("expected ", TypeName(proto_.dtype()), ", but found ",
                 text->empty() ? "nothing" : Quote(*text));
}

Tensor TensorBuilder::Finish(const Shape& shape) && {
  proto_.mutable_shape()->Assign(shape.begin(), shape.end());
  return Tensor(std::move(proto_));
}

absl::StatusOr<Tensor> Convert(const Tensor& tensor, v1::DataType dtype) {
  ASSIGN_OR_RETURN(const int64_t size, tensor.Size());
  if (tensor.dtype() == dtype && !tensor.proto().data().empty()) return tensor;
  TensorBuilder builder(dtype);
  for (int64_t i = 0; i < size; ++i)
    RETURN_IF_ERROR(builder.Add(ElementAt(tensor, i))).SetPrepend() << "element " << i << ": ";
  return std::move(builder).Finish(tensor.shape());
}

absl::StatusOr<v1::Tensor> Readable(const Tensor& tensor) {
  ASSIGN_OR_RETURN(const int64_t size, tensor.Size());
  // JSON is written from a message's bytes, of which there may be 2 GiB.
  constexpr int64_t kMostElements = 200'000'000;
  if (size > kMostElements)
    return Invalid("JSON can hold ", kMostElements, " elements, not ", size, "; save it as .npy");
  v1::Tensor proto;
  proto.set_dtype(tensor.dtype());
  *proto.mutable_shape() = tensor.proto().shape();
  for (int64_t i = 0; i < size; ++i) {
    std::visit(absl::Overload{[&](double value) { proto.add_values(value); },
                              [&](int64_t value) { proto.add_ints(value); },
                              [&](uint64_t value) { proto.add_uints(value); },
                              [&](bool value) { proto.add_bools(value); },
                              [&](std::string_view value) { proto.add_blobs(value); }},
               ReadableElementAt(tensor, i));
  }
  if (std::ranges::all_of(proto.blobs(), utf8_range::IsStructurallyValid))
    proto.mutable_strings()->Swap(proto.mutable_blobs());
  return proto;
}

}  // namespace tensorweir::cli

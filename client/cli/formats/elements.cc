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
#include "re2/re2.h"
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

// Returns the largest magnitude that the type accepts, or zero for a type that is not
// floating-point.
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
absl::Status StoreNumber(const Value& number, v1::Tensor& tensor) {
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
    if (std::abs(real) >= 0x1p53) return refuse(" exactly, since it came as a float");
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

std::optional<std::string> WholeNumber(std::string_view text) {
  static const LazyRE2 kDecimal = {R"(\s*(?:\+|(-))?(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,3}))?\s*)"};
  std::string sign, digits, fraction, exponent;
  if (!RE2::FullMatch(text, *kDecimal, &sign, &digits, &fraction, &exponent)) return std::nullopt;
  const int64_t point = std::ssize(digits) + (exponent.empty() ? 0 : std::stoi(exponent));
  const auto whole_digits = static_cast<size_t>(std::max<int64_t>(point, 0));
  digits += fraction;
  if (digits.empty() || digits.find_first_not_of('0', whole_digits) != std::string::npos)
    return std::nullopt;
  digits.resize(whole_digits, '0');
  digits.erase(0, digits.find_first_not_of('0'));
  return digits.empty() ? "0" : sign + digits;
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
  if (text == nullptr) return StoreNumber(value, proto_);
  if (proto_.dtype() == v1::DT_STRING) {
    proto_.add_blobs(*text);
    return absl::OkStatus();
  }
  return AddNumber(*text);
}

absl::Status TensorBuilder::AddNumber(std::string_view text) {
  const v1::DataType dtype = proto_.dtype();
  // Text goes straight to its type, since a double between them would round it twice.
  if (float real = 0; dtype == v1::DT_FLOAT && absl::SimpleAtof(text, &real) && std::isfinite(real))
    return StoreNumber(double{real}, proto_);
  if (double real = 0; Largest(dtype) > 0 && absl::SimpleAtod(text, &real) && std::isfinite(real))
    return StoreNumber(real, proto_);
  std::optional<Value> number = ParseValue(text);
  if (!number) {
    return Invalid("expected ", TypeName(dtype), ", but found ",
                   text.empty() ? "nothing" : Quote(text));
  }
  if (Largest(dtype) == 0 && std::holds_alternative<double>(*number)) {
    const std::optional<std::string> whole = WholeNumber(text);
    number = whole ? ParseValue(*whole) : std::nullopt;
    if (!number || std::holds_alternative<double>(*number))
      return Invalid(TypeName(dtype), " cannot hold ", Quote(text));
  }
  return StoreNumber(*number, proto_);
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

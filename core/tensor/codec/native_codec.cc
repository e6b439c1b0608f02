#include "core/tensor/codec/native_codec.h"

#include <charconv>
#include <cmath>
#include <type_traits>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "core/tensor/codec/proto_codec.h"
#include "utf8_validity.h"

namespace tensorweir {
namespace {

template <typename T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <typename T>
concept Number = !std::is_same_v<T, bool> && !std::is_same_v<T, std::string>;

template <Integer To, typename From>
bool HoldsExactly(From value) {
  if constexpr (std::is_integral_v<From>) {
    return std::in_range<To>(value);
  } else {
    // From 2^53 on, the double may be the rounding of another integer than the one typed.
    return std::abs(value) < 0x1p53 && value == std::trunc(value) &&
           std::in_range<To>(static_cast<int64_t>(value));
  }
}

// A list has a complex number as its real part and then its imaginary part.
Tensor AsListed(const Tensor& tensor) {
  if (!kComplexTypes.contains(tensor.dtype())) return tensor;
  return {{PartType(tensor.dtype()), {2 * tensor.size()}}, tensor.buffer()};
}

template <typename List>
absl::StatusOr<Tensor> FromList(const TensorType& type, std::string_view field, const List& list) {
  using From = List::value_type;
  // With one number for each element, the list has only real parts.
  const bool has_pairs =
      kComplexTypes.contains(type.dtype) && list.size() != NumElements(type.shape);
  if (const int64_t size = NumElements(type.shape) * (has_pairs ? 2 : 1); list.size() != size) {
    return InvalidArgument("shape ", ShapeString(type.shape), " needs ", size,
                           has_pairs ? " real and imaginary parts" : " elements", ", but `", field,
                           "` has ", list.size(),
                           type.shape.empty() ? " (no `shape` means a scalar)" : "");
  }
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
  Tensor listed = has_pairs ? AsListed(tensor) : tensor;
  RETURN_IF_ERROR(VisitElement(listed.dtype(), [&]<typename To>(const To&) {
    if constexpr (std::is_same_v<To, From> || (Number<To> && Number<From>)) {
      const std::span<To> elements = listed.mutable_elements<To>();
      for (int i = 0; i < list.size(); ++i) {
        if constexpr (Integer<To>) {
          if (!HoldsExactly<To>(list[i])) {
            return InvalidArgument("element ", i, " of `", field, "`, ",
                                   absl::StrFormat("%v", list[i]),
                                   ", is not exactly an integer that ", type.dtype, " holds",
                                   std::is_integral_v<From> ? "" : " (use `ints` from 2^53 on)");
          }
        }
        elements[i] = Convert<To>(list[i]);
      }
      return absl::OkStatus();
    } else {
      return list.empty() ? absl::OkStatus()
                          : InvalidArgument("`", field, "` cannot hold elements of ", type.dtype);
    }
  }));
  return tensor;
}

// Returns the double with the fewest digits that reads back as `value`: 0.1 for float32's 0.1.
template <typename T>
double Readable(T value) {
  if constexpr (std::is_same_v<T, double>) {
    return value;
  } else {
    const auto exact = static_cast<float>(value);
    if (!std::isfinite(exact)) return exact;
    char text[32];
    double parsed = exact;
    if constexpr (HalfType<T>) {
      for (int digits = 1; digits <= 5; ++digits) {
        const auto written =
            std::to_chars(text, std::end(text), exact, std::chars_format::general, digits);
        std::from_chars(text, written.ptr, parsed);
        if (Convert<T>(parsed).bits == value.bits) return parsed;
      }
      return exact;
    } else {
      std::from_chars(text, std::to_chars(text, std::end(text), exact).ptr, parsed);
      // Rounding twice, through a double, can land on a neighbouring float.
      return static_cast<float>(parsed) == exact ? parsed : exact;
    }
  }
}

}  // namespace

absl::StatusOr<Tensor> TakeNativeTensor(v1::Tensor& proto, DType dtype) {
  const TensorType type{dtype, Dims(proto.shape().begin(), proto.shape().end())};
  RETURN_IF_ERROR(CheckShape(dtype, type.shape));
  const int lists = !proto.values().empty() + !proto.ints().empty() + !proto.uints().empty() +
                    !proto.bools().empty() + !proto.strings().empty() + !proto.blobs().empty() +
                    !proto.data().empty();
  if (lists > 1)
    return InvalidArgument("elements must come in one list, but ", lists, " have some");
  if (!proto.data().empty()) {
    if (dtype == DType::kString) return InvalidArgument("`data` cannot hold strings: use `blobs`");
    return TakePacked(type, *proto.mutable_data());
  }
  if (!proto.ints().empty()) return FromList(type, "ints", proto.ints());
  if (!proto.uints().empty()) return FromList(type, "uints", proto.uints());
  if (!proto.bools().empty()) return FromList(type, "bools", proto.bools());
  if (!proto.strings().empty() || !proto.blobs().empty()) {
    ASSIGN_OR_RETURN(Tensor tensor, proto.blobs().empty()
                                        ? FromList(type, "strings", proto.strings())
                                        : FromList(type, "blobs", proto.blobs()));
    RETURN_IF_ERROR(tensor.ChargeForText());
    return tensor;
  }
  return FromList(type, "values", proto.values());
}

bool IsSentPacked(const Tensor& tensor, bool raw) {
  return tensor.dtype() != DType::kString && (raw || tensor.size() > kMaxReadableElements);
}

void EncodeNativeType(const Tensor& tensor, v1::Tensor& proto) {
  proto.set_dtype(static_cast<v1::DataType>(tensor.dtype()));
  proto.mutable_shape()->Assign(tensor.shape().begin(), tensor.shape().end());
}

void EncodeNativeTensor(const Tensor& tensor, bool raw, v1::Tensor& proto) {
  EncodeNativeType(tensor, proto);
  if (tensor.dtype() == DType::kString) {
    const auto strings = tensor.elements<std::string>();
    const bool text = std::ranges::all_of(strings, utf8_range::IsStructurallyValid);
    (text ? proto.mutable_strings() : proto.mutable_blobs())
        ->Assign(strings.begin(), strings.end());
    return;
  }
  if (IsSentPacked(tensor, raw)) return proto.set_data(tensor.bytes());
  const Tensor listed = AsListed(tensor);
  VisitPlain(listed.dtype(), [&]<typename T>(T) {
    for (const T element : listed.elements<T>()) {
      if constexpr (std::is_same_v<T, bool>) {
        proto.add_bools(element);
      } else if constexpr (std::is_unsigned_v<T>) {
        proto.add_uints(element);
      } else if constexpr (std::is_integral_v<T>) {
        proto.add_ints(element);
      } else {
        proto.add_values(Readable(element));
      }
    }
  });
}

}  // namespace tensorweir

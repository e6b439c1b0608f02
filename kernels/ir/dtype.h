// Element types, sets of them, and conversions between them.
#pragma once

#include <complex>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace tensorweir {

// The types are numbered as on the wire. A value may also be a wire type that has no name here.
enum class DType : int32_t {
  kInvalid = 0,
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUint8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kBfloat16 = 14,
  kUint16 = 17,
  kComplex128 = 18,
  kFloat16 = 19,
  kResource = 20,
  kVariant = 21,
  kUint32 = 22,
  kUint64 = 23,
};

class DTypeSet {
 public:
  static constexpr int kCapacity = 32;

  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> types) {
    for (DType type : types) bits_ |= 1U << static_cast<int>(type);
  }
  constexpr bool contains(DType type) const {
    const auto bit = static_cast<uint32_t>(type);
    return bit < kCapacity && (bits_ >> bit & 1) != 0;
  }
  std::vector<DType> members() const;
  friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) {
    a.bits_ |= b.bits_;
    return a;
  }

 private:
  uint32_t bits_ = 0;
};

inline constexpr DTypeSet kHalfTypes = {DType::kFloat16, DType::kBfloat16};
inline constexpr DTypeSet kFloatTypes = kHalfTypes | DTypeSet{DType::kFloat32, DType::kFloat64};
inline constexpr DTypeSet kIndexTypes = {DType::kInt32, DType::kInt64};
inline constexpr DTypeSet kSignedTypes = kIndexTypes | DTypeSet{DType::kInt8, DType::kInt16};
inline constexpr DTypeSet kUnsignedTypes = {DType::kUint8, DType::kUint16, DType::kUint32,
                                            DType::kUint64};
inline constexpr DTypeSet kIntegerTypes = kSignedTypes | kUnsignedTypes;
inline constexpr DTypeSet kNumberTypes = kFloatTypes | kIntegerTypes;
// The plain types are those that kernels compute with, and that a device may hold.
inline constexpr DTypeSet kPlainTypes = kNumberTypes | DTypeSet{DType::kBool};
// Kernels only move complex numbers. Arithmetic is done on their parts.
inline constexpr DTypeSet kComplexTypes = {DType::kComplex64, DType::kComplex128};
inline constexpr DTypeSet kRealOrComplexTypes = kFloatTypes | kComplexTypes;
inline constexpr DTypeSet kArithmeticTypes = kNumberTypes | kComplexTypes;
// Elements of these types can be copied as bytes.
inline constexpr DTypeSet kFixedSizeTypes = kPlainTypes | kComplexTypes;
inline constexpr DTypeSet kPlainOrStringTypes = kPlainTypes | DTypeSet{DType::kString};
inline constexpr DTypeSet kTensorTypes = kPlainOrStringTypes | kComplexTypes;
inline constexpr DTypeSet kAllTypes = kTensorTypes | DTypeSet{DType::kResource, DType::kVariant};

// These store the 16-bit floating-point types. Arithmetic on them is done in float32.
struct Float16 {
  Float16() = default;
  explicit Float16(float value);
  explicit operator float() const;
  uint16_t bits;
};
struct Bfloat16 {
  Bfloat16() = default;
  explicit Bfloat16(float value);
  explicit operator float() const;
  uint16_t bits;
};

template <typename T>
concept HalfType = std::is_same_v<T, Float16> || std::is_same_v<T, Bfloat16>;

template <typename T>
concept ComplexType =
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

// Returns the type of a complex number's two parts. Any other type is its own.
constexpr DType PartType(DType type) {
  if (type == DType::kComplex64) return DType::kFloat32;
  return type == DType::kComplex128 ? DType::kFloat64 : type;
}

// Returns the bytes of one element, where a string is a std::string, or zero outside kTensorTypes.
int SizeOf(DType type);

// Returns "float32", "int64" and so on.
std::string DTypeName(DType type);

template <typename Sink>
void AbslStringify(Sink& sink, DType type) {
  sink.Append(DTypeName(type));
}

// Returns visit(T{}), where T is the C++ type of `type`, which must be one of kPlainTypes.
template <typename Visitor>
constexpr decltype(auto) VisitPlain(DType type, Visitor&& visit) {
  switch (type) {
    case DType::kFloat32:
      return visit(float{});
    case DType::kFloat64:
      return visit(double{});
    case DType::kFloat16:
      return visit(Float16{});
    case DType::kBfloat16:
      return visit(Bfloat16{});
    case DType::kInt8:
      return visit(int8_t{});
    case DType::kInt16:
      return visit(int16_t{});
    case DType::kInt32:
      return visit(int32_t{});
    case DType::kInt64:
      return visit(int64_t{});
    case DType::kUint8:
      return visit(uint8_t{});
    case DType::kUint16:
      return visit(uint16_t{});
    case DType::kUint32:
      return visit(uint32_t{});
    case DType::kUint64:
      return visit(uint64_t{});
    default:
      return visit(bool{});
  }
}

// Works as VisitPlain does, for any of kFixedSizeTypes.
template <typename Visitor>
constexpr decltype(auto) VisitFixedSize(DType type, Visitor&& visit) {
  if (type == DType::kComplex64) return visit(std::complex<float>());
  if (type == DType::kComplex128) return visit(std::complex<double>());
  return VisitPlain(type, visit);
}

template <typename T>
consteval DType DTypeOf() {
  for (int i = 0; i < DTypeSet::kCapacity; ++i) {
    const auto type = static_cast<DType>(i);
    const auto matches = []<typename U>(U) { return std::is_same_v<T, U>; };
    if (kPlainTypes.contains(type) && VisitPlain(type, matches)) return type;
  }
  if (std::is_same_v<T, std::complex<float>>) return DType::kComplex64;
  if (std::is_same_v<T, std::complex<double>>) return DType::kComplex128;
  return std::is_same_v<T, std::string> ? DType::kString : DType::kInvalid;
}

// Defines Cast. Unlike static_cast it is defined for every value: NaN, and a float past the range
// of the integer that it passes through, become that integer's minimum, as on x86. A complex number
// loses its imaginary part, unless it stays complex or becomes a bool.
template <typename To, typename From>
To Convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (ComplexType<From> && ComplexType<To>) {
    return To(value);
  } else if constexpr (ComplexType<From> && std::is_same_v<To, bool>) {
    return value != From();
  } else if constexpr (ComplexType<From>) {
    return Convert<To>(value.real());
  } else if constexpr (ComplexType<To>) {
    return To(Convert<typename To::value_type>(value));
  } else if constexpr (HalfType<From>) {
    return Convert<To>(static_cast<float>(value));
  } else if constexpr (HalfType<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                       !std::is_same_v<To, bool>) {
    if constexpr (std::is_same_v<To, uint64_t>) {
      if (value >= 0x1p63 && value < 0x1p64) return static_cast<To>(value);
    }
    if constexpr (sizeof(To) == 8 || std::is_same_v<To, uint32_t>) {
      return static_cast<To>(value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value)
                                                                : INT64_MIN);
    } else {
      return static_cast<To>(value >= -0x1p31 && value < 0x1p31 ? static_cast<int32_t>(value)
                                                                : INT32_MIN);
    }
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace tensorweir

#include "core/formats/tensor_stream/values.h"

#include <cstring>

#include "absl/strings/numbers.h"
#include "base/errors.h"

namespace tensorweir {
namespace {

absl::Status Flatten(const Tree& value, std::span<const int64_t> shape,
                     std::vector<const Tree*>& scalars) {
  if (shape.empty() ? value.kind != Tree::Kind::kScalar
                    : !value.is_list() || std::ssize(value.items) != shape[0])
    return InvalidArgument("its lists do not nest evenly");
  if (shape.empty()) scalars.push_back(&value);
  for (const TreePtr& item : value.items)
    RETURN_IF_ERROR(Flatten(*item, shape.subspan(1), scalars));
  return absl::OkStatus();
}

template <typename T>
bool Parse(const Tree& scalar, T& element) {
  if constexpr (std::is_same_v<T, std::string>) {
    element = scalar.text;
    return true;
  } else {
    const bool is_bool = scalar.is_true() || scalar.text == "false";
    const std::optional<double> number = is_bool ? scalar.is_true() : scalar.number();
    element = Convert<T>(number.value_or(0));
    // A double does not hold every integer.
    using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    if (Wide exact = 0; std::is_integral_v<T> && absl::SimpleAtoi(scalar.text, &exact))
      element = Convert<T>(exact);
    return number.has_value();
  }
}

// Returns the type in which tensor_stream packs elements of `dtype` that take `width` bytes.
DType PackedType(DType dtype, int64_t width) {
  if (kFloatTypes.contains(dtype))
    return width == 4 ? DType::kFloat32 : width == 8 ? DType::kFloat64 : DType::kInvalid;
  if (width == SizeOf(dtype)) return dtype == DType::kBool ? DType::kUint8 : dtype;
  return width == 4 && kIntegerTypes.contains(dtype) ? DType::kInt32 : DType::kInvalid;
}

template <typename From>
void ConvertAll(const char* from, Tensor& to) {
  VisitPlain(to.dtype(), [&]<typename To>(To) {
    for (To& element : to.mutable_elements<To>()) {
      From value;
      std::memcpy(&value, std::exchange(from, from + sizeof(From)), sizeof(From));
      element = Convert<To>(value);
    }
  });
}

}  // namespace

DType TensorStreamType(const Tree& name) {
  static const absl::flat_hash_map<std::string_view, DType> kOtherNames = {
      {"float", DType::kFloat32},    {"int", DType::kInt32},          {"boolean", DType::kBool},
      {"DT_FLOAT", DType::kFloat32}, {"DT_FLOAT64", DType::kFloat64}, {"DT_INT32", DType::kInt32},
      {"DT_INT16", DType::kInt16},   {"DT_STRING", DType::kString}};
  for (DType type : kPlainOrStringTypes.members()) {
    if (DTypeName(type) == name.symbol()) return type;
  }
  const auto found = kOtherNames.find(name.symbol());
  return found == kOtherNames.end() ? DType::kInvalid : found->second;
}

PartialShape TensorStreamShape(const Tree& sizes) {
  if (!sizes.is_list()) return {};
  Dims shape;
  for (const TreePtr& size : sizes.items)
    shape.push_back(std::max(kUnknown, size->integer().value_or(kUnknown)));
  return shape;
}

Dims ShapeOfLists(const Tree& value) {
  Dims shape;
  for (const Tree* list = &value; list != nullptr && list->is_list();
       list = list->items.empty() ? nullptr : list->items[0].get())
    shape.push_back(std::ssize(list->items));
  return shape;
}

absl::StatusOr<Tensor> TensorOfLists(const Tree& value, DType dtype) {
  const Dims shape = ShapeOfLists(value);
  std::vector<const Tree*> scalars;
  RETURN_IF_ERROR(Flatten(value, shape, scalars));
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate({dtype, shape}));
  return VisitElement(dtype, [&]<typename T>(const T&) -> absl::StatusOr<Tensor> {
    for (size_t i = 0; i < scalars.size(); ++i) {
      bool is_valid = false;
      if constexpr (!ComplexType<T>) is_valid = Parse(*scalars[i], tensor.mutable_elements<T>()[i]);
      if (!is_valid) return InvalidArgument(Quote(scalars[i]->text), " is not a ", dtype);
    }
    return tensor;
  });
}

absl::StatusOr<Tensor> Unpack(const std::string& bytes, const TensorType& type) {
  RETURN_IF_ERROR(CheckShape(type.dtype, type.shape));
  const int64_t size = NumElements(type.shape);
  if (type.dtype == DType::kString) {
    ASSIGN_OR_RETURN(const TreePtr list, ParseYaml("its list of strings", bytes));
    ASSIGN_OR_RETURN(const Tensor strings, TensorOfLists(*list, type.dtype));
    if (strings.size() == size) return strings.Reshaped(type.shape);
    return InvalidArgument("it has ", strings.size(), " strings for shape ",
                           ShapeString(type.shape));
  }
  if (size == 0 && bytes.empty()) return Tensor::Allocate(type);
  const DType packed = size == 0 || std::ssize(bytes) % size != 0
                           ? DType::kInvalid
                           : PackedType(type.dtype, std::ssize(bytes) / size);
  if (packed == DType::kInvalid)
    return InvalidArgument("its ", bytes.size(), " bytes are not a ", type);
  ASSIGN_OR_RETURN(Tensor value, Tensor::Allocate(type));
  if (packed == type.dtype)
    std::memcpy(value.data(), bytes.data(), bytes.size());
  else if (packed == DType::kFloat32)
    ConvertAll<float>(bytes.data(), value);
  else if (packed == DType::kFloat64)
    ConvertAll<double>(bytes.data(), value);
  else if (packed == DType::kInt32)
    ConvertAll<int32_t>(bytes.data(), value);
  else
    ConvertAll<uint8_t>(bytes.data(), value);
  return value;
}

absl::StatusOr<std::string> Pack(const Tensor& value) {
  if (value.dtype() == DType::kString) return YamlList(value.elements<std::string>());
  if (kComplexTypes.contains(value.dtype()))
    return InvalidArgument("tensor_stream's files cannot hold ", value.type());
  if (!kHalfTypes.contains(value.dtype())) return std::string(value.bytes());
  ASSIGN_OR_RETURN(Tensor wide, Tensor::Allocate({DType::kFloat32, value.shape()}));
  (value.dtype() == DType::kFloat16 ? ConvertAll<Float16>
                                    : ConvertAll<Bfloat16>)(value.bytes().data(), wide);
  return std::string(wide.bytes());
}

}  // namespace tensorweir

#include "server/api/kserve/tensors.h"

#include <cstring>
#include <utility>

#include "base/errors.h"
#include "core/tensor/codec/proto_codec.h"

namespace tensorweir::kserve {
namespace {

struct Datatype {
  DType dtype;
  std::string_view name;
  inference::DataType in_config;
};
constexpr Datatype kDatatypes[] = {{DType::kFloat32, "FP32", inference::TYPE_FP32},
                                   {DType::kInt64, "INT64", inference::TYPE_INT64},
                                   {DType::kInt32, "INT32", inference::TYPE_INT32},
                                   {DType::kInt16, "INT16", inference::TYPE_INT16},
                                   {DType::kInt8, "INT8", inference::TYPE_INT8},
                                   {DType::kUint64, "UINT64", inference::TYPE_UINT64},
                                   {DType::kUint32, "UINT32", inference::TYPE_UINT32},
                                   {DType::kUint16, "UINT16", inference::TYPE_UINT16},
                                   {DType::kUint8, "UINT8", inference::TYPE_UINT8},
                                   {DType::kFloat64, "FP64", inference::TYPE_FP64},
                                   {DType::kFloat16, "FP16", inference::TYPE_FP16},
                                   {DType::kBfloat16, "BF16", inference::TYPE_BF16},
                                   {DType::kBool, "BOOL", inference::TYPE_BOOL},
                                   {DType::kString, "BYTES", inference::TYPE_STRING}};

// Each raw element of BYTES starts with its length.
using Length = uint32_t;

Datatype Describe(DType dtype) {
  const auto* found = std::ranges::find(kDatatypes, dtype, &Datatype::dtype);
  return found == std::end(kDatatypes) ? Datatype{dtype, "INVALID", inference::TYPE_INVALID}
                                       : *found;
}

absl::StatusOr<Tensor> DecodeRawStrings(const TensorType& type, std::string_view raw) {
  const auto malformed = [&type, size = raw.size()] {
    return InvalidArgument("its ", size, " bytes are not ", NumElements(type.shape),
                           " elements of BYTES, each a 32-bit length and then that many bytes");
  };
  if (std::cmp_greater(NumElements(type.shape), raw.size() / sizeof(Length))) return malformed();
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
  for (std::string& element : tensor.mutable_elements<std::string>()) {
    Length length = 0;
    if (raw.size() < sizeof(length)) return malformed();
    std::memcpy(&length, raw.data(), sizeof(length));
    raw.remove_prefix(sizeof(length));
    if (raw.size() < length) return malformed();
    element = raw.substr(0, length);
    raw.remove_prefix(length);
  }
  if (!raw.empty()) return malformed();
  RETURN_IF_ERROR(tensor.ChargeForText());
  return tensor;
}

// Returns the list that holds elements of type T, and its name.
template <typename T>
auto ListOf(const inference::InferTensorContents& contents) {
  if constexpr (std::is_same_v<T, bool>) {
    return std::pair(&contents.bool_contents(), "bool_contents");
  } else if constexpr (std::is_same_v<T, float>) {
    return std::pair(&contents.fp32_contents(), "fp32_contents");
  } else if constexpr (std::is_same_v<T, double>) {
    return std::pair(&contents.fp64_contents(), "fp64_contents");
  } else if constexpr (std::is_same_v<T, std::string>) {
    return std::pair(&contents.bytes_contents(), "bytes_contents");
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return std::pair(&contents.int64_contents(), "int64_contents");
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    return std::pair(&contents.uint64_contents(), "uint64_contents");
  } else if constexpr (std::is_signed_v<T>) {
    return std::pair(&contents.int_contents(), "int_contents");
  } else {
    return std::pair(&contents.uint_contents(), "uint_contents");
  }
}

template <typename T>
absl::StatusOr<Tensor> DecodeList(const TensorType& type,
                                  const inference::InferTensorContents& contents) {
  const auto [list, name] = ListOf<T>(contents);
  if (list->size() != NumElements(type.shape))
    return InvalidArgument("shape ", ShapeString(type.shape), " has ", NumElements(type.shape),
                           " elements, but `", name, "` has ", list->size());
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) < sizeof(int32_t)) {
    for (const auto value : *list) {
      if (!std::in_range<T>(value))
        return InvalidArgument(value, " is not a value of ", DatatypeOf(type.dtype));
    }
  }
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
  std::ranges::transform(*list, tensor.mutable_elements<T>().begin(),
                         [](const auto& value) { return static_cast<T>(value); });
  RETURN_IF_ERROR(tensor.ChargeForText());
  return tensor;
}

absl::StatusOr<Tensor> DecodeContents(const TensorType& type,
                                      const inference::InferTensorContents& contents) {
  return VisitElement(type.dtype, [&]<typename T>(const T&) -> absl::StatusOr<Tensor> {
    if constexpr (HalfType<T>) {
      if (NumElements(type.shape) == 0) return Tensor::Allocate(type);
      return InvalidArgument(DatatypeOf(type.dtype), " must come in `raw_input_contents`");
    } else {
      return DecodeList<T>(type, contents);
    }
  });
}

}  // namespace

std::string_view DatatypeOf(DType dtype) { return Describe(dtype).name; }

inference::DataType ConfigTypeOf(DType dtype) { return Describe(dtype).in_config; }

absl::StatusOr<TensorType> DecodeType(const inference::InferTensor& tensor) {
  const auto* found = std::ranges::find(kDatatypes, tensor.datatype(), &Datatype::name);
  if (found == std::end(kDatatypes))
    return InvalidArgument("its datatype is ", Quote(tensor.datatype()),
                           ", but must be BOOL, BYTES, BF16, or INT, UINT or FP with its bits");
  TensorType type{found->dtype, Dims(tensor.shape().begin(), tensor.shape().end())};
  RETURN_IF_ERROR(CheckShape(type.dtype, type.shape));
  return type;
}

absl::StatusOr<Tensor> TakeRaw(const TensorType& type, std::string& raw) {
  return type.dtype == DType::kString ? DecodeRawStrings(type, raw) : TakePacked(type, raw);
}

absl::StatusOr<Tensor> TakeInput(inference::ModelInferRequest& request, int index,
                                 const TensorType& type) {
  const inference::InferTensorContents& contents = request.inputs(index).contents();
  if (request.raw_input_contents().empty()) return DecodeContents(type, contents);
  if (request.raw_input_contents_size() != request.inputs_size())
    return InvalidArgument("the request has ", request.inputs_size(), " inputs, but ",
                           request.raw_input_contents_size(), " `raw_input_contents`");
  if (contents.ByteSizeLong() > 0)
    return InvalidArgument("it has `contents` beside `raw_input_contents`");
  return TakeRaw(type, *request.mutable_raw_input_contents(index));
}

absl::Cord EncodeRaw(const Tensor& tensor) {
  if (tensor.dtype() != DType::kString) return SharePacked(tensor);
  std::string raw;
  for (const std::string& element : tensor.elements<std::string>()) {
    const auto length = static_cast<Length>(element.size());
    raw.append(reinterpret_cast<const char*>(&length), sizeof(length)).append(element);
  }
  return absl::Cord(std::move(raw));
}

}  // namespace tensorweir::kserve

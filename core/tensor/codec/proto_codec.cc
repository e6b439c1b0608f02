#include "core/tensor/codec/proto_codec.h"

#include <bit>
#include <cstring>

#include "base/errors.h"
#include "google/protobuf/io/coded_stream.h"

namespace tensorweir {
namespace {

static_assert(std::endian::native == std::endian::little);

// Less than this is cheaper to copy than to keep track of.
constexpr size_t kMinBorrowedBytes = 4096;

absl::Status CheckType(const TensorType& type) {
  if (type.dtype == DType::kInvalid) return InvalidArgument("the tensor has no dtype");
  if (!kTensorTypes.contains(type.dtype)) {
    return Unimplemented("tensors of ", type.dtype, " are not supported");
  }
  return CheckShape(type.dtype, type.shape);
}

absl::StatusOr<TensorType> DecodeType(const v1::TensorProto& proto) {
  ASSIGN_OR_RETURN(const PartialShape shape, DecodeShape(proto.tensor_shape()));
  if (!shape.is_known()) return InvalidArgument("a tensor's shape must be known, not ", shape);
  TensorType type{static_cast<DType>(proto.dtype()), shape.dims()};
  RETURN_IF_ERROR(CheckType(type));
  return type;
}

absl::Status CheckSize(const TensorType& type, size_t bytes) {
  const size_t needed = NumElements(type.shape) * SizeOf(type.dtype);
  return bytes == needed ? absl::OkStatus()
                         : InvalidArgument(type, " takes ", needed, " bytes, but ", bytes, " came");
}

// `pieces` is a range of string views, which have `bytes` in all.
absl::StatusOr<Tensor> CopyPacked(TensorType type, const auto& pieces, size_t bytes) {
  RETURN_IF_ERROR(CheckSize(type, bytes));
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(std::move(type)));
  char* out = static_cast<char*>(tensor.data());
  for (const std::string_view piece : pieces) {
    // Kernels rely on every bool being 0 or 1.
    out = tensor.dtype() == DType::kBool
              ? std::ranges::transform(piece, out, [](char c) { return c != 0; }).out
              : std::ranges::copy(piece, out).out;
  }
  return tensor;
}

absl::StatusOr<Tensor> DecodePackedStrings(const TensorType& type, std::string_view content) {
  const auto malformed = [&] {
    return InvalidArgument("the ", content.size(), " bytes of content do not hold ", type);
  };
  if (std::cmp_greater(NumElements(type.shape), content.size())) return malformed();
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(content.data()),
                                               static_cast<int>(content.size()));
  std::vector<uint32_t> lengths(NumElements(type.shape));
  for (uint32_t& length : lengths) {
    if (!input.ReadVarint32(&length)) return malformed();
  }
  std::string_view rest = content.substr(input.CurrentPosition());
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] > rest.size()) return malformed();
    tensor.mutable_elements<std::string>()[i] = rest.substr(0, lengths[i]);
    rest.remove_prefix(lengths[i]);
  }
  if (!rest.empty()) return malformed();
  return tensor;
}

// Returns the repeated field that holds elements of type T. A complex number takes two entries.
template <typename T>
auto& ListOf(v1::TensorProto& proto) {
  if constexpr (std::is_same_v<T, float>) {
    return *proto.mutable_float_val();
  } else if constexpr (std::is_same_v<T, double>) {
    return *proto.mutable_double_val();
  } else if constexpr (std::is_same_v<T, bool>) {
    return *proto.mutable_bool_val();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return *proto.mutable_string_val();
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return *proto.mutable_int64_val();
  } else if constexpr (std::is_same_v<T, uint32_t>) {
    return *proto.mutable_uint32_val();
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    return *proto.mutable_uint64_val();
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return *proto.mutable_scomplex_val();
  } else if constexpr (std::is_same_v<T, std::complex<double>>) {
    return *proto.mutable_dcomplex_val();
  } else if constexpr (HalfType<T>) {
    return *proto.mutable_half_val();
  } else {
    return *proto.mutable_int_val();
  }
}

template <typename T>
absl::StatusOr<Tensor> DecodeListed(const TensorType& type, v1::TensorProto& proto) {
  const auto& list = ListOf<T>(proto);
  const int64_t size = NumElements(type.shape);
  if (size == 0)
    return Tensor::Allocate({type.dtype, {0}});  // TensorFlow lists a fill value even so.
  if (ComplexType<T> && list.size() % 2 != 0)
    return InvalidArgument(type, " needs pairs of parts, but ", list.size(), " numbers came");
  const int listed = ComplexType<T> ? list.size() / 2 : list.size();
  if (listed > size)
    return InvalidArgument(type, " has ", size, " elements, but ", listed, " came");
  const int64_t count = std::max<int64_t>(listed, std::min<int64_t>(size, 1));
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate({type.dtype, {count}}));
  const std::span<T> elements = tensor.mutable_elements<T>();
  if (count > 0) elements[0] = T{};
  for (int i = 0; i < listed; ++i) {
    if constexpr (ComplexType<T>) {
      elements[i] = {list[2 * i], list[2 * i + 1]};
    } else if constexpr (HalfType<T>) {
      elements[i].bits = static_cast<uint16_t>(list[i]);
    } else {
      elements[i] = static_cast<T>(list[i]);
    }
  }
  return tensor;
}

}  // namespace

absl::Cord SharePacked(const Tensor& tensor) {
  if (tensor.bytes().size() < kMinBorrowedBytes) return absl::Cord(tensor.bytes());
  return absl::MakeCordFromExternal(tensor.bytes(), [holder = tensor.buffer()] {});
}

absl::StatusOr<PartialShape> DecodeShape(const v1::TensorShapeProto& proto) {
  if (proto.unknown_rank()) return PartialShape();
  Dims dims;
  for (const auto& dim : proto.dim()) dims.push_back(dim.size());
  // Only well-formedness is checked here: whether it fits in memory matters when it is used.
  absl::Status status = CheckPartialShape(DType::kBool, dims);
  if (absl::IsInvalidArgument(status)) return status;
  return PartialShape(std::move(dims));
}

void EncodeShape(const PartialShape& shape, v1::TensorShapeProto& proto) {
  proto.set_unknown_rank(!shape.has_rank());
  for (int64_t size : shape.dims()) proto.add_dim()->set_size(size);
}

absl::StatusOr<Literal> DecodeLiteral(v1::TensorProto& proto) {
  ASSIGN_OR_RETURN(const TensorType type, DecodeType(proto));
  const absl::Cord& content = proto.tensor_content();
  const auto listed = [&]<typename T>(const T&) { return DecodeListed<T>(type, proto); };
  ASSIGN_OR_RETURN(Tensor tensor, content.empty() ? VisitElement(type.dtype, listed)
                                  : type.dtype == DType::kString
                                      ? DecodePackedStrings(type, std::string(content))
                                      : CopyPacked(type, content.Chunks(), content.size()));
  RETURN_IF_ERROR(tensor.ChargeForText());
  if (content.size() >= kMinBorrowedBytes && type.dtype != DType::kString)
    proto.set_tensor_content(SharePacked(tensor));
  return Literal{type.shape, std::move(tensor)};
}

absl::StatusOr<Tensor> TakeTensor(v1::TensorProto& proto) {
  ASSIGN_OR_RETURN(const Literal literal, DecodeLiteral(proto));

  return literal.Expand();
}

void EncodeTensor(const Tensor& tensor, v1::TensorProto& proto) {
  proto.set_dtype(static_cast<v1::DataType>(tensor.dtype()));
  EncodeShape(tensor.shape(), *proto.mutable_tensor_shape());
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text : tensor.elements<std::string>()) proto.add_string_val(text);
  } else {
    proto.set_tensor_content(SharePacked(tensor));
  }
}

void EncodeListed(const Tensor& tensor, v1::TensorProto& proto) {
  proto.set_dtype(static_cast<v1::DataType>(tensor.dtype()));
  EncodeShape(tensor.shape(), *proto.mutable_tensor_shape());
  VisitElement(tensor.dtype(), [&]<typename T>(const T&) {
    auto& list = ListOf<T>(proto);
    const std::span<const T> elements = tensor.elements<T>();
    if constexpr (ComplexType<T>) {
      for (const T element : elements) {
        list.Add(element.real());
        list.Add(element.imag());
      }
    } else if constexpr (HalfType<T>) {
      for (const T element : elements) list.Add(element.bits);
    } else {
      list.Add(elements.begin(), elements.end());
    }
  });
}

absl::StatusOr<Tensor> TakePacked(TensorType type, std::string& content) {
  RETURN_IF_ERROR(CheckType(type));
  if (content.size() < kMinBorrowedBytes || type.dtype == DType::kBool)
    return CopyPacked(std::move(type), std::span(&content, 1), content.size());
  RETURN_IF_ERROR(CheckSize(type, content.size()));
  Charge charge;
  RETURN_IF_ERROR(charge.Add(std::ssize(content)));
  const auto owner = std::make_shared<const std::string>(std::move(content));
  return Tensor(std::move(type), Buffer::Borrow(owner->data(), owner, std::move(charge)));
}

}  // namespace tensorweir

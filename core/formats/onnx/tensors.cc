#include "core/formats/onnx/tensors.h"

#include <bit>
#include <cstring>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/ops/support/op.h"

namespace tensorweir::onnx_import {
namespace {

using onnx::TensorProto;

// The tensors of a model may together read its files this many times.
constexpr int kMaxRereading = 16;

int BitsOf(int type) {
  if (type == TensorProto::INT4 || type == TensorProto::UINT4) return 4;
  if (type == TensorProto::INT2 || type == TensorProto::UINT2) return 2;
  return 8 * SizeOf(DTypeOfOnnx(type));
}

absl::Status LacksType(int type) {
  return Unimplemented("this server lacks ONNX's element type ",
                       onnx::TensorProto_DataType_IsValid(type)
                           ? std::string(onnx::TensorProto_DataType_Name(type))
                           : absl::StrCat(type));
}

absl::StatusOr<TensorType> TypeOf(const TensorProto& proto) {
  const int type = proto.data_type();
  const bool is_signed = type == TensorProto::INT4 || type == TensorProto::INT2;
  const DType dtype = !IsNarrowInteger(type) ? DTypeOfOnnx(type)
                      : is_signed            ? DType::kInt8
                                             : DType::kUint8;
  if (dtype == DType::kInvalid) return LacksType(type);
  const Dims shape(proto.dims().begin(), proto.dims().end());
  RETURN_IF_ERROR(CheckShape(dtype, shape));
  return TensorType{dtype, shape};
}

// Returns how many bytes the elements take as raw data.
int64_t StoredBytes(const TensorProto& proto, int64_t count) {
  const int bits = BitsOf(proto.data_type());
  return bits < 8 ? CeilDiv(count, 8 / bits) : count * (bits / 8);
}

bool IsExternal(const TensorProto& proto) { return proto.data_location() == TensorProto::EXTERNAL; }

// Calls `visit` with the list in which the message keeps elements of type T that are not raw.
template <typename T>
auto VisitList(const TensorProto& proto, const auto& visit) {
  if constexpr (std::is_same_v<T, float>) {
    return visit(proto.float_data());
  } else if constexpr (std::is_same_v<T, double>) {
    return visit(proto.double_data());
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return visit(proto.int64_data());
  } else if constexpr (std::is_same_v<T, uint32_t> || std::is_same_v<T, uint64_t>) {
    return visit(proto.uint64_data());
  } else if constexpr (std::is_same_v<T, std::string>) {
    return visit(proto.string_data());
  } else {
    return visit(proto.int32_data());
  }
}

absl::StatusOr<Tensor> ReadList(const TensorProto& proto, const TensorType& type) {
  return VisitElement(type.dtype, [&]<typename T>(const T&) {
    return VisitList<T>(proto, [&](const auto& list) -> absl::StatusOr<Tensor> {
      REQUIRE(list.size() == NumElements(type.shape), "it lists ", list.size(),
              " elements, but is ", type);
      ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
      std::ranges::transform(list, tensor.mutable_elements<T>().begin(), [](const auto& element) {
        if constexpr (HalfType<T>) {
          return std::bit_cast<T>(static_cast<uint16_t>(element));
        } else {
          return static_cast<T>(element);
        }
      });
      RETURN_IF_ERROR(tensor.ChargeForText());
      return tensor;
    });
  });
}

// Spreads integers that share bytes, of which the first is in the lowest bits.
absl::StatusOr<Tensor> Unpack(std::string_view packed, int bits, const TensorType& type) {
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
  const int sign = type.dtype == DType::kInt8 ? 1 << (bits - 1) : 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int field =
        static_cast<uint8_t>(packed[i * bits / 8]) >> (i * bits % 8) & ((1 << bits) - 1);
    static_cast<uint8_t*>(tensor.data())[i] = (field ^ sign) - sign;
  }
  return tensor;
}

}  // namespace

bool IsNarrowInteger(int type) { return BitsOf(type) == 2 || BitsOf(type) == 4; }

absl::StatusOr<ValueType> DecodeType(const onnx::TypeProto& whole) {
  ValueType result;
  const onnx::TypeProto* type = &whole;
  result.is_optional = type->has_optional_type();
  if (result.is_optional) type = &type->optional_type().elem_type();
  result.is_sequence = type->has_sequence_type();
  if (result.is_sequence) type = &type->sequence_type().elem_type();
  if (type->value_case() == onnx::TypeProto::VALUE_NOT_SET) return result;
  if (!type->has_tensor_type())
    return Unimplemented("this server has tensors and sequences of them, but no maps, sparse ",
                         "tensors or nested sequences");
  const int element = type->tensor_type().elem_type();
  result.dtype = DTypeOfOnnx(element);
  if (element != 0 && result.dtype == DType::kInvalid) return LacksType(element);
  if (!type->tensor_type().has_shape()) return result;
  Dims shape;
  for (const auto& dim : type->tensor_type().shape().dim())
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value() : kUnknown);
  result.shape = shape;
  RETURN_IF_ERROR(CheckPartialShape(DType::kBool, result.shape));
  return result;
}

onnx::TypeProto EncodeType(const ValueType& type) {
  onnx::TypeProto whole;
  onnx::TypeProto* inner = &whole;
  if (type.is_optional) inner = inner->mutable_optional_type()->mutable_elem_type();
  if (type.is_sequence) inner = inner->mutable_sequence_type()->mutable_elem_type();
  onnx::TypeProto::Tensor& tensor = *inner->mutable_tensor_type();
  tensor.set_elem_type(OnnxTypeOf(type.dtype));
  if (type.shape.has_rank()) tensor.mutable_shape();
  for (int64_t size : type.shape.dims()) {
    auto& dim = *tensor.mutable_shape()->add_dim();
    if (size != kUnknown) dim.set_dim_value(size);
  }
  return whole;
}

absl::StatusOr<int64_t> RawSize(const TensorProto& proto) {
  ASSIGN_OR_RETURN(const TensorType type, TypeOf(proto));
  REQUIRE(type.dtype != DType::kString, "strings cannot be raw data");
  return StoredBytes(proto, NumElements(type.shape));
}

absl::Status TensorReader::Open(std::string_view location) {
  namespace fs = std::filesystem;
  const std::vector<std::string_view> parts = absl::StrSplit(location, '/');
  if (location.empty() || location.starts_with('/') || location.starts_with(Files::kUploaded) ||
      std::ranges::count(parts, "..") > 0)
    return absl::PermissionDeniedError(absl::StrCat("its external data is in ", Quote(location),
                                                    ", but must be inside the model's folder"));
  const std::string name = JoinPath(FolderOf(model_), location);
  if (open_ && open_->name() == name) return absl::OkStatus();
  // A link must not lead to the session's other files either. Uploaded files have no links.
  if (!model_.starts_with(Files::kUploaded)) {
    std::error_code gone;
    const fs::path model = (fs::path(files_.root()) / model_).lexically_normal();
    RETURN_IF_ERROR(Files(fs::canonical(model.parent_path(), gone))
                        .ReadOnly()
                        .WithLinksInto(fs::canonical(model, gone).parent_path())
                        .Check(location));
  }
  ASSIGN_OR_RETURN(open_, files_.Open(name));
  if (seen_.insert(open_->identity()).second)
    allowance_ += kMaxRereading * std::min(open_->size(), (INT64_MAX - allowance_) / kMaxRereading);
  return absl::OkStatus();
}

absl::StatusOr<TensorReader::Extent> TensorReader::Locate(const TensorProto& proto, int64_t bytes) {
  std::string_view location;
  int64_t offset = 0;
  int64_t length = bytes;
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() != "offset" && entry.key() != "length") continue;
    REQUIRE(absl::SimpleAtoi(entry.value(), entry.key() == "offset" ? &offset : &length), "the ",
            entry.key(), " of its external data is ", Quote(entry.value()),
            ", but must be a number");
  }
  // Some writers give a length of zero for one that they leave unsaid.
  REQUIRE(length == bytes || length == 0, "its external data has ", length,
          " bytes, but must have ", bytes);
  RETURN_IF_ERROR(Open(location));
  RETURN_IF_ERROR(open_->CheckRange(offset, bytes));
  if (bytes > allowance_)
    return ResourceExhausted("the model's tensors name the same external data more than ",
                             kMaxRereading, " times over");
  allowance_ -= bytes;
  return Extent{&*open_, offset};
}

absl::StatusOr<Tensor> TensorReader::Read(const TensorProto& proto) {
  ASSIGN_OR_RETURN(const TensorType type, TypeOf(proto));
  const bool is_narrow = IsNarrowInteger(proto.data_type());
  if (!is_narrow && !IsExternal(proto) && !proto.has_raw_data()) return ReadList(proto, type);

  // Nothing is allocated until the data is known to be there.
  ASSIGN_OR_RETURN(const int64_t bytes, RawSize(proto));
  Charge held;
  std::optional<Extent> extent;
  std::string packed;
  std::string_view raw = proto.raw_data();
  if (IsExternal(proto)) {
    ASSIGN_OR_RETURN(extent, Locate(proto, bytes));
    if (is_narrow) {
      RETURN_IF_ERROR(held.Add(bytes));
      ASSIGN_OR_RETURN(packed, extent->file->Read(extent->offset, bytes));
      raw = packed;
    }
  } else {
    if (!proto.has_raw_data())
      raw = packed.assign(proto.int32_data().begin(), proto.int32_data().end());
    REQUIRE(std::ssize(raw) == bytes, "it has ", raw.size(), " bytes, but ", type, " needs ",
            bytes);
  }
  if (is_narrow) return Unpack(raw, BitsOf(proto.data_type()), type);
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
  if (extent) {
    RETURN_IF_ERROR(extent->file->Read(extent->offset, bytes, tensor.data()));
  } else if (bytes > 0) {
    std::memcpy(tensor.data(), raw.data(), bytes);
  }
  // A bool whose byte is neither 0 nor 1 has no defined value in C++.
  if (type.dtype == DType::kBool) {
    for (uint8_t& byte : tensor.mutable_elements<uint8_t>()) byte = byte != 0 ? 1 : 0;
  }
  return tensor;
}

absl::StatusOr<Tensor> TensorReader::Read(const onnx::SparseTensorProto& proto) {
  ASSIGN_OR_RETURN(const Tensor values, Read(proto.values()));
  ASSIGN_OR_RETURN(const Tensor indices, Read(proto.indices()));
  const Dims shape(proto.dims().begin(), proto.dims().end());
  REQUIRE(kPlainTypes.contains(values.dtype()) && !IsNarrowInteger(proto.values().data_type()),
          "a sparse tensor cannot be of ", values.dtype());
  ASSIGN_OR_RETURN(Tensor dense, Tensor::Allocate({values.dtype(), shape}));
  // An element is placed by its coordinates, or by its one position among all.
  const Dims grid = indices.shape().size() == 1 ? Dims{dense.size()} : shape;
  REQUIRE(indices.dtype() == DType::kInt64 && indices.size() == values.size() * std::ssize(grid),
          "a sparse tensor has indices ", indices.type(), " for ", values.size(), " values");
  const int width = SizeOf(values.dtype());
  auto* to = static_cast<char*>(dense.data());
  std::fill_n(to, dense.byte_size(), 0);
  auto index = indices.elements<int64_t>().begin();
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (int64_t size : grid) {
      REQUIRE(*index >= 0 && *index < size, "index ", *index, " is outside the sparse tensor");
      position = position * size + *index++;
    }
    values.bytes().copy(to + position * width, width, i * width);
  }
  return dense;
}

absl::Status TensorReader::Embed(TensorProto& proto) {
  if (!IsExternal(proto)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int64_t bytes, RawSize(proto));
  ASSIGN_OR_RETURN(const Extent extent, Locate(proto, bytes));
  ASSIGN_OR_RETURN(*proto.mutable_raw_data(), extent.file->Read(extent.offset, bytes));
  proto.clear_external_data();
  proto.clear_data_location();
  return absl::OkStatus();
}

}  // namespace tensorweir::onnx_import

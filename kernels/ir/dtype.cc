#include "kernels/ir/dtype.h"

#include "Eigen/Core"
#include "absl/strings/str_cat.h"

namespace tensorweir {

Float16::Float16(float value) : bits(Eigen::numext::bit_cast<uint16_t>(Eigen::half(value))) {}
Float16::operator float() const { return Eigen::numext::bit_cast<Eigen::half>(bits); }

Bfloat16::Bfloat16(float value) : bits(Eigen::numext::bit_cast<uint16_t>(Eigen::bfloat16(value))) {}
Bfloat16::operator float() const { return Eigen::numext::bit_cast<Eigen::bfloat16>(bits); }

std::vector<DType> DTypeSet::members() const {
  std::vector<DType> types;
  for (int i = 0; i < kCapacity; ++i) {
    if (contains(static_cast<DType>(i))) types.push_back(static_cast<DType>(i));
  }
  return types;
}

int SizeOf(DType type) {
  if (type == DType::kString) return sizeof(std::string);
  if (kComplexTypes.contains(type)) return 2 * SizeOf(PartType(type));
  if (!kPlainTypes.contains(type)) return 0;
  return VisitPlain(type, [](auto zero) -> int { return sizeof(zero); });
}

std::string DTypeName(DType type) {
  switch (type) {
    case DType::kInvalid:
      return "no type";
    case DType::kFloat32:
      return "float32";
    case DType::kFloat64:
      return "float64";
    case DType::kFloat16:
      return "float16";
    case DType::kBfloat16:
      return "bfloat16";
    case DType::kComplex64:
      return "complex64";
    case DType::kComplex128:
      return "complex128";
    case DType::kString:
      return "string";
    case DType::kBool:
      return "bool";
    case DType::kResource:
      return "resource";
    case DType::kVariant:
      return "variant";
    default:
      break;
  }
  if (!kIntegerTypes.contains(type)) return absl::StrCat("DataType ", static_cast<int>(type));
  return absl::StrCat(kSignedTypes.contains(type) ? "int" : "uint", 8 * SizeOf(type));
}

}  // namespace tensorweir

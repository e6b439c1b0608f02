#include "core/formats/onnx/support/onnx_node.h"

#include <algorithm>

namespace tensorweir::onnx_import {
namespace {

// The position of each type is ONNX's number for it.
constexpr DType kTypes[] = {DType::kInvalid, DType::kFloat32, DType::kUint8,   DType::kInt8,
                            DType::kUint16,  DType::kInt16,   DType::kInt32,   DType::kInt64,
                            DType::kString,  DType::kBool,    DType::kFloat16, DType::kFloat64,
                            DType::kUint32,  DType::kUint64,  DType::kInvalid, DType::kInvalid,
                            DType::kBfloat16};

}  // namespace

DType DTypeOfOnnx(int64_t type) {
  return type >= 0 && type < std::ssize(kTypes) ? kTypes[type] : DType::kInvalid;
}

int OnnxTypeOf(DType dtype) {
  const DType* found = std::ranges::find(kTypes, dtype);
  return found == std::end(kTypes) ? 0 : static_cast<int>(found - kTypes);
}

Exprs OnnxNode::inputs(int first) {
  Exprs all;
  for (int i = first; i < num_inputs(); ++i)
    all.push_back(has_input(i) ? input(i) : Expr{&builder()});
  return all;
}

int64_t OnnxNode::RequiredInt(std::string_view name) {
  if (!has_attr(name)) builder().Fail(InvalidArgument("needs the attribute ", Quote(name)));
  return Int(name, 0);
}

DType OnnxNode::ElementType(std::string_view name, DType fallback) {
  if (fallback != DType::kInvalid && Int(name, 0) == 0) return fallback;
  const int64_t number = RequiredInt(name);
  const DType dtype = DTypeOfOnnx(number);
  if (dtype != DType::kInvalid) return dtype;
  builder().Fail(Unimplemented("attribute ", Quote(name), " asks for ONNX's element type ", number,
                               ", which this server lacks"));
  return DType::kFloat32;
}

Expr OnnxNode::IntsOrInput(std::string_view name, int i) {
  if (has_attr(name)) return builder().Constant(Tensor::Vector(DType::kInt64, Ints(name)));
  return has_input(i) ? input(i) : Expr{&builder()};
}

void OnnxNode::FailForKind(std::string_view name, const Attr& found, const Attr& needed) {
  builder().Fail(InvalidArgument("attribute ", Quote(name), " is of the kind ",
                                 kAttrKindNames[found.index()], ", but must be of the kind ",
                                 kAttrKindNames[needed.index()]));
}

}  // namespace tensorweir::onnx_import

#include "server/sessions/signatures.h"

namespace tensorweir {
namespace {

void EncodeSide(const google::protobuf::Map<std::string, compat::TensorInfo>& side,
                google::protobuf::Map<std::string, v1::TensorDescription>& descriptions) {
  for (const auto& [key, info] : side) {
    v1::TensorDescription& description = descriptions[key];
    description.set_name(absl::StrJoin(TensorsOf(info), ","));
    // A reference's type is 100 more.
    description.set_dtype(static_cast<v1::DataType>(info.dtype() % 100));
    *description.mutable_shape() = info.tensor_shape();
  }
}

}  // namespace

Signatures DecodeSignatures(const SignatureMessages& messages) {
  Signatures signatures;
  for (const auto& [name, given] : messages) {
    compat::SignatureDef& signature = signatures[name];
    signature.set_method_name(given.method());
    for (const auto& [key, tensor] : given.inputs())
      (*signature.mutable_inputs())[key].set_name(tensor.name());
    for (const auto& [key, tensor] : given.outputs())
      (*signature.mutable_outputs())[key].set_name(tensor.name());
  }
  return signatures;
}

void EncodeSignatures(const Signatures& signatures, SignatureMessages& messages) {
  for (const auto& [name, signature] : signatures) {
    v1::Signature& message = messages[name];
    message.set_method(signature.method_name());
    EncodeSide(signature.inputs(), *message.mutable_inputs());
    EncodeSide(signature.outputs(), *message.mutable_outputs());
  }
}

}  // namespace tensorweir

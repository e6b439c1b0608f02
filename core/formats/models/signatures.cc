#include "core/formats/models/signatures.h"

#include "core/tensor/codec/proto_codec.h"

namespace tensorweir {

compat::TensorInfo DescribeTensor(const std::string& name, DType dtype, const PartialShape& shape) {
  compat::TensorInfo info;
  info.set_name(name);
  info.set_dtype(static_cast<v1::DataType>(dtype));
  EncodeShape(shape, *info.mutable_tensor_shape());
  return info;
}

compat::SignatureDef MakeSignature(const Ports& inputs, const Ports& outputs) {
  compat::SignatureDef signature;
  signature.set_method_name("tensorflow/serving/predict");
  for (const auto& [ports, side] :
       {std::pair(&inputs, signature.mutable_inputs()), {&outputs, signature.mutable_outputs()}}) {
    for (const auto& [key, edge] : *ports)
      (*side)[key] = DescribeTensor(edge.name(), edge.info().dtype, edge.info().shape);
  }
  return signature;
}

}  // namespace tensorweir

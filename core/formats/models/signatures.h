// Describes tensors as the inputs and outputs of signatures.
#pragma once

#include "core/formats/models/model.h"

namespace tensorweir {

inline constexpr char kDefaultSignature[] = "serving_default";
// A model that takes texts or pictures, or that gives labels, has its plain tensors under this
// name.
inline constexpr char kTensorsSignature[] = "tensors";

using Ports = std::map<std::string, Edge>;

compat::TensorInfo DescribeTensor(const std::string& name, DType dtype, const PartialShape& shape);
compat::SignatureDef MakeSignature(const Ports& inputs, const Ports& outputs);

}  // namespace tensorweir

#include "core/formats/models/onnx_model.h"

#include "core/formats/onnx/import.h"
#include "core/tensor/codec/proto_codec.h"

namespace tensorweir {
namespace {

void Describe(const std::vector<OnnxModel::Port>& ports,
              google::protobuf::Map<std::string, compat::TensorInfo>& side) {
  for (const OnnxModel::Port& port : ports) {
    compat::TensorInfo& info = side[port.name];
    info.set_name(port.tensor);
    info.set_dtype(static_cast<v1::DataType>(port.dtype));
    EncodeShape(port.shape, *info.mutable_tensor_shape());
  }
}

}  // namespace

absl::Status ImportOnnxModel(const Files& files, const std::string& file, std::string bytes,
                             Graph& graph, Model& model) {
  ASSIGN_OR_RETURN(OnnxModel imported, ImportOnnx(files, file, std::move(bytes), graph));
  model.format = kOnnxFormat;
  model.needs = Model::Needs::kSignatures;
  compat::SignatureDef& signature = model.signatures["serving_default"];
  signature.set_method_name("tensorflow/serving/predict");
  Describe(imported.inputs, *signature.mutable_inputs());
  Describe(imported.outputs, *signature.mutable_outputs());
  model.weights = std::move(imported.weights);
  model.onnx = std::move(imported.skeleton);
  model.warnings = std::move(imported.warnings);
  model.import_error = imported.missing_ops;
  return absl::OkStatus();
}

}  // namespace tensorweir

#include "core/formats/models/huggingface_model.h"

#include "core/formats/huggingface/import.h"
#include "core/tensor/codec/proto_codec.h"

namespace tensorweir {
namespace {

void Describe(const std::vector<Edge>& edges,
              google::protobuf::Map<std::string, compat::TensorInfo>& side) {
  for (const Edge& edge : edges) {
    compat::TensorInfo& info = side[edge.node->name];
    info.set_name(edge.name());
    info.set_dtype(static_cast<v1::DataType>(edge.info().dtype));
    EncodeShape(edge.info().shape, *info.mutable_tensor_shape());
  }
}

}  // namespace

absl::Status ImportHuggingFaceModel(const Files& files, const std::string& folder, Graph& graph,
                                    Model& model) {
  model.graph_file = JoinPath(folder, huggingface::kConfigFile);
  ASSIGN_OR_RETURN(const InputFile config, files.Open(model.graph_file));
  model.graph_identity = config.identity();
  ASSIGN_OR_RETURN(huggingface::Imported imported, huggingface::Import(files, folder, graph));
  model.format = kHuggingFaceFormat;
  model.needs = Model::Needs::kSignatures;
  for (const auto& [name, ports] : imported.signatures) {
    compat::SignatureDef& signature = model.signatures[name];
    signature.set_method_name("tensorflow/serving/predict");
    Describe(ports.inputs, *signature.mutable_inputs());
    Describe(ports.outputs, *signature.mutable_outputs());
  }
  model.weights = std::move(imported.weights);
  model.warnings = std::move(imported.warnings);
  return absl::OkStatus();
}

}  // namespace tensorweir

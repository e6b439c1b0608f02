#include "core/formats/models/onnx_model.h"

#include "core/formats/huggingface/onnx_adapter.h"
#include "core/formats/models/classifier.h"
#include "core/formats/models/signatures.h"

namespace tensorweir {
namespace {

compat::SignatureDef OwnSignature(const OnnxModel& imported) {
  compat::SignatureDef signature = MakeSignature({}, {});
  for (const auto& [ports, side] : {std::pair(&imported.inputs, signature.mutable_inputs()),
                                    {&imported.outputs, signature.mutable_outputs()}}) {
    for (const OnnxModel::Port& port : *ports)
      (*side)[port.name] = DescribeTensor(port.tensor, port.dtype, port.shape);
  }
  return signature;
}

// The default signature stays the file's own, unless the model has been fitted to a task here.
absl::Status AddTaskSignatures(const OnnxModel& imported, huggingface::OnnxAdapter& adapter,
                               Graph& graph, Model& model) {
  Ports results;
  if (!imported.classes.empty() && !imported.outputs.empty()) {
    ASSIGN_OR_RETURN(const Edge output, graph.FindTensor(imported.outputs[0].tensor));
    ASSIGN_OR_RETURN(results, AddPrediction(graph, output, imported.classes));
    model.classes = imported.classes;
  }
  for (const auto& [name, ports] : adapter.AddTextSignatures(graph, imported, results))
    model.signatures[name] = MakeSignature(ports.inputs, ports.outputs);
  if (results.empty() && imported.picture_settings.empty()) return absl::OkStatus();
  const compat::SignatureDef& own = model.signatures[kTensorsSignature] = OwnSignature(imported);
  compat::SignatureDef& task = model.signatures[kDefaultSignature];
  task = MakeSignature(adapter.Sources(graph), results);
  if (task.inputs().empty()) *task.mutable_inputs() = own.inputs();
  if (task.outputs().empty()) *task.mutable_outputs() = own.outputs();
  return absl::OkStatus();
}

}  // namespace

absl::Status ImportOnnxModel(const Files& files, const std::string& file, std::string bytes,
                             const ModelSource& source, Graph& graph, Model& model) {
  huggingface::OnnxAdapter adapter(files, file, source.max_length);
  OnnxOptions options{
      .head = source.head,
      .preprocess = std::bind_front(&huggingface::OnnxAdapter::Preprocess, &adapter)};
  if (source.takes_pictures) {
    ASSIGN_OR_RETURN(options.picture_settings, adapter.PictureSettings());
  }
  ASSIGN_OR_RETURN(OnnxModel imported, ImportOnnx(files, file, std::move(bytes), graph, options));
  model.format = kOnnxFormat;
  model.needs = Model::Needs::kSignatures;
  model.signatures[kDefaultSignature] = OwnSignature(imported);
  if (imported.missing_ops.ok())
    RETURN_IF_ERROR(AddTaskSignatures(imported, adapter, graph, model));
  model.weights = std::move(imported.weights);
  model.onnx = std::move(imported.skeleton);
  model.warnings = std::move(imported.warnings);
  std::ranges::copy(adapter.warnings(), std::back_inserter(model.warnings));
  model.import_error = imported.missing_ops;
  return absl::OkStatus();
}

}  // namespace tensorweir

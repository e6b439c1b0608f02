#include "server/training/stock_loss.h"

#include <set>

#include "core/formats/models/huggingface_model.h"
#include "core/formats/models/signatures.h"

namespace tensorweir {

absl::StatusOr<Edge> ChooseOutput(OpenSession& open, const std::string& name) {
  const Graph& graph = open.session.graph();
  if (!name.empty()) return graph.FindTensor(name);
  std::set<std::string> keys;
  for (const char* wanted : {kTensorsSignature, kDefaultSignature}) {
    if (open.model == nullptr || !open.model->signatures.contains(wanted)) continue;
    const auto& outputs = open.model->signatures.at(wanted).outputs();
    if (outputs.contains("logits")) return graph.FindTensor(outputs.at("logits").name());
    if (outputs.size() == 1) return graph.FindTensor(outputs.begin()->second.name());
    for (const auto& [key, info] : outputs) keys.emplace(absl::StripSuffix(info.name(), ":0"));
  }
  return InvalidArgument("the loss needs --output, the tensor to compare with the labels",
                         keys.empty() ? "" : "; the model has ", AsText(absl::StrJoin(keys, ", ")));
}

absl::StatusOr<LossNodes> AddStockLoss(OpenSession& open, v1::Criterion criterion,
                                       const Edge& output, const std::string& prefix) {
  if (!v1::Criterion_IsValid(criterion))
    return InvalidArgument("there is no criterion ", static_cast<int>(criterion));
  Graph& graph = open.session.graph();
  LossOptions options{.criterion = static_cast<Criterion>(criterion),
                      .output = output,
                      .prefix = prefix.empty() ? "" : prefix + "/"};
  if (open.model != nullptr && open.model->format == kHuggingFaceFormat)
    options.training_output = graph.FindTensor("training/" + output.name()).value_or(Edge());
  return AddLoss(graph, options);
}

}  // namespace tensorweir

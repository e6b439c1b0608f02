// The `predict` command.
#include <algorithm>

#include "client/cli/formats/files.h"
#include "client/cli/printing.h"
#include "client/cli/progress_bar.h"
#include "client/cli/signatures.h"
#include "client/cli/workspace.h"

namespace tensorweir::cli {

namespace {

absl::Status AddRows(const std::string& key, const Strings& rows, Inputs& inputs) {
  if (rows.empty()) return absl::OkStatus();
  if (inputs.contains(key))
    return Invalid("both --", key, " and --feed give the input ", Quote(key));
  v1::Tensor& tensor = inputs[key];
  tensor.set_dtype(v1::DT_STRING);
  tensor.add_shape(std::ssize(rows));
  tensor.mutable_blobs()->Assign(rows.begin(), rows.end());
  return absl::OkStatus();
}

absl::Status AddTextsAndImages(const CallOptions& call, Inputs& inputs) {
  Strings images;
  for (const std::string& path : call.images) {
    ASSIGN_OR_RETURN(images.emplace_back(), ReadBytes(path), _.SetPrepend() << path << ": ");
  }
  RETURN_IF_ERROR(AddRows("text", call.texts, inputs));
  RETURN_IF_ERROR(AddRows("text_pair", call.text_pairs, inputs));
  return AddRows("image", images, inputs);
}

}  // namespace

absl::Status Predict(const WorkspaceOptions& where, const RunOptions& run,
                     const CallOptions& call) {
  ASSIGN_OR_RETURN(const auto saves, ParseSaves(run.saves));
  ASSIGN_OR_RETURN(v1::PredictRequest request,
                   PredictRequestOf(where, run, call, /*makes_up=*/false));
  RETURN_IF_ERROR(AddTextsAndImages(call, *request.mutable_inputs()));
  for (const auto& [key, path] : saves) {
    if (std::ranges::count(request.outputs(), key) == 0) request.add_outputs(key);
  }
  ASSIGN_OR_RETURN(v1::PredictResponse response, [&] {
    const Stopwatch stopwatch("Running");
    return where.Connect().Call(&client::Client::Stub::Predict, request);
  }());
  Inputs& outputs = *response.mutable_outputs();
  for (const auto& [key, path] : saves) RETURN_IF_ERROR(SaveTensor(Tensor(outputs[key]), path));
  Strings keys = run.fetches;
  if (request.outputs().empty()) {
    for (const auto& [key, value] : outputs) keys.push_back(key);
    std::ranges::sort(keys);
  }
  std::vector<std::pair<std::string, Tensor>> shown;
  for (const std::string& key : keys) shown.emplace_back(key, Tensor(outputs[key]));
  return PrintTensors(shown, where.json);
}

}  // namespace tensorweir::cli

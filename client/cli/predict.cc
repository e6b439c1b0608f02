// The `predict` command.
#include <algorithm>

#include "client/cli/printing.h"
#include "client/cli/progress_bar.h"
#include "client/cli/signatures.h"
#include "client/cli/workspace.h"

namespace tensorweir::cli {

absl::Status Predict(const WorkspaceOptions& where, const RunOptions& run,
                     const CallOptions& call) {
  ASSIGN_OR_RETURN(const auto saves, ParseSaves(run.saves));
  ASSIGN_OR_RETURN(v1::PredictRequest request,
                   PredictRequestOf(where, run, call, /*makes_up=*/false));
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

#include "server/api/native/wire.h"

#include "core/tensor/codec/native_codec.h"

namespace tensorweir {

absl::StatusOr<RunRequest> TakeRun(const Graph& graph, v1::RunRequest& request) {
  RunRequest run{.fetches = NamesIn(request.fetches()), .targets = NamesIn(request.targets())};
  RETURN_IF_ERROR(TakeFeeds(graph, *request.mutable_feeds(), run));
  return run;
}

void EncodeOutputs(const v1::RunRequest& request, std::span<const Tensor> results,
                   Outputs& outputs) {
  for (int i = 0; i < request.fetches_size(); ++i) {
    const auto [entry, is_new] = outputs.try_emplace(request.fetches(i));
    if (is_new) EncodeNativeTensor(results[i], request.raw(), entry->second);
  }
}

}  // namespace tensorweir

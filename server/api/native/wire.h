// Turns the parts that GraphService's messages share into the runtime's types, and back.
#pragma once

#include "core/storage/checkpoints.h"
#include "tensorweir/v1/session.pb.h"

namespace tensorweir {

// A Reader and a Writer both block, and fail once the call is cancelled. A Reader returns whether
// there was another message.
template <typename Message>
using Reader = absl::FunctionRef<absl::StatusOr<bool>(Message&)>;
template <typename Message>
using Writer = absl::FunctionRef<absl::Status(const Message&)>;

using Names = std::vector<std::string_view>;
using Outputs = google::protobuf::Map<std::string, v1::Tensor>;

inline Names NamesIn(const google::protobuf::RepeatedPtrField<std::string>& list) {
  return {list.begin(), list.end()};
}

// Takes the tensor in its own type, or else in `expected`, or else in one that suits its list.
absl::StatusOr<Tensor> TakeTensorOr(v1::Tensor& proto, DType expected);
// Appends to the feeds of `run`, whose names point into `feeds`.
absl::Status TakeFeeds(const Graph& graph, Outputs& feeds, RunRequest& run);
// Decodes the request. The result's names point into `request`.
absl::StatusOr<RunRequest> TakeRun(const Graph& graph, v1::RunRequest& request);
void EncodeOutputs(const v1::RunRequest& request, std::span<const Tensor> results,
                   Outputs& outputs);
// Adds the checkpoint's keys that a request gives for some variables.
absl::Status AddKeys(const Graph& graph,
                     const google::protobuf::Map<std::string, std::string>& keys,
                     RestoreOptions& options);

}  // namespace tensorweir

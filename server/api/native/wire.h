// The streams of GraphService's handlers, and the encoding of their runs.
#pragma once

#include "server/sessions/requests.h"
#include "tensorweir/v1/session.pb.h"

namespace tensorweir {

// A Reader and a Writer both block, and fail once the call is cancelled. A Reader returns whether
// there was another message.
template <typename Message>
using Reader = absl::FunctionRef<absl::StatusOr<bool>(Message&)>;
template <typename Message>
using Writer = absl::FunctionRef<absl::Status(const Message&)>;

// Decodes the request. The result's names point into `request`.
absl::StatusOr<RunRequest> TakeRun(const Graph& graph, v1::RunRequest& request);
void EncodeOutputs(const v1::RunRequest& request, std::span<const Tensor> results,
                   Outputs& outputs);

}  // namespace tensorweir

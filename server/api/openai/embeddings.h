// Answers OpenAI's call for embeddings, from a served text encoder.
#pragma once

#include "server/models/serving.h"
#include "server/rpc/rest_call.h"

namespace tensorweir {

inline constexpr std::string_view kEmbeddingsPath = "/v1/embeddings";

// The arguments must outlive the result.
absl::StatusOr<RestCall> RouteEmbeddings(Serving& serving, const HttpRequest& request);

}  // namespace tensorweir

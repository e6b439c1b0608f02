// Decides whether a session's requests may be joined, and says why not.
#pragma once

#include <string>
#include <string_view>

#include "core/batching/batchability.h"
#include "core/runtime/session.h"

namespace tensorweir {

// Describes what a request's names and feeds show, without a look at the graph.
struct RequestForm {
  int64_t items = 0;          // This is zero if the request cannot be a part of a batch.
  std::string_view obstacle;  // This is then the reason.
};
RequestForm FormOf(const RunRequest& request);

// Rounds the items of a batch up to a power of two or a size halfway between two, so that sixteen
// plans serve all batches.
int64_t PaddedSize(int64_t items);

// Proves that a request like this one, but of two or more `items`, gives each item what it would
// get alone. Scalar feeds are taken to be the same for all.
absl::StatusOr<Batchability> ProveBatchable(Session& session, const RunRequest& request,
                                            int64_t items, const StopToken& stop);

// Checks that `proof`, which is for two items, holds for another number too. Joining needs that for
// the size of the batch and for the size of each request in it.
absl::Status ExtendProof(const Batchability& proof, Session& session, const RunRequest& request,
                         int64_t items, const StopToken& stop);

// Returns a line that says whether two requests like this one would be joined, or what prevents it.
absl::StatusOr<std::string> BatchingText(Session& session, const RunRequest& request,
                                         const StopToken& stop);

}  // namespace tensorweir

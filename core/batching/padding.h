// Pads requests of unlike lengths to one length, and cuts their results back.
//
// A sequence is a feed whose second size the graph leaves open. Only a model's owner can say that
// zeros at the end of the sequences change nothing else, as they do if one of them is a mask.
#pragma once

#include <vector>

#include "core/batching/batchability.h"
#include "core/runtime/session.h"

namespace tensorweir {

// Returns the length that all of the request's sequences have, or zero if they have none in common.
int64_t SequenceLength(const Graph& graph, const RunRequest& request);

// Rounds a length up to 16, 24, 32, 48, 64 and so on.
int64_t PaddedLength(int64_t length);

// Returns the request with its sequences cut, or padded with zeros, to this length.
absl::StatusOr<RunRequest> WithLength(const Graph& graph, RunRequest request, int64_t length);

// Returns, for each result of a request with sequences, the axes that have their length. It fails
// if a result's shape follows the length in any other way. `proof` is for two of these requests.
absl::StatusOr<std::vector<Dims>> FindLengthAxes(const Batchability& proof, Session& session,
                                                 const RunRequest& request, const StopToken& stop);

// Cuts those axes of the results to `length`.
absl::Status CutResults(const std::vector<Dims>& axes, int64_t length,
                        std::vector<Tensor>& results);

}  // namespace tensorweir

// Decodes the names, feeds and keys that the native API's requests share.
#pragma once

#include "core/storage/checkpoints.h"
#include "tensorweir/v1/tensor.pb.h"

namespace tensorweir {

using Names = std::vector<std::string_view>;
using Outputs = google::protobuf::Map<std::string, v1::Tensor>;

inline Names NamesIn(const google::protobuf::RepeatedPtrField<std::string>& list) {
  return {list.begin(), list.end()};
}

// Checks the name that a request's `field` gives to a new job or model.
absl::Status CheckNewName(std::string_view field, const std::string& name);

// Takes the tensor in its own type, or else in `expected`, or else in one that suits its list.
absl::StatusOr<Tensor> TakeTensorOr(v1::Tensor& proto, DType expected);
// Appends to the feeds of `run`, whose names point into `feeds`.
absl::Status TakeFeeds(const Graph& graph, Outputs& feeds, RunRequest& run);
// Adds the checkpoint's keys that a request gives for some variables.
absl::Status AddKeys(const Graph& graph,
                     const google::protobuf::Map<std::string, std::string>& keys,
                     RestoreOptions& options);

}  // namespace tensorweir

// The streams of GraphService's handlers, and the encoding of their runs.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "absl/strings/cord.h"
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

// An OutputWriter fills the `outputs` of a response to Run or Predict. If the response has a tail,
// large values go there, and are sent without a copy.
class OutputWriter {
 public:
  OutputWriter(bool raw, Outputs& outputs, absl::Cord* tail = nullptr)
      : raw_(raw), outputs_(outputs), tail_(tail) {}

  // A key that comes twice is sent once.
  void Write(const auto& keys, std::span<const Tensor> values) {
    for (size_t i = 0; i < values.size(); ++i) Add(keys[i], values[i]);
  }

 private:
  void Add(std::string_view key, const Tensor& value);

  const bool raw_;
  Outputs& outputs_;
  absl::Cord* const tail_;
  absl::flat_hash_set<std::string_view> in_tail_;
};

}  // namespace tensorweir

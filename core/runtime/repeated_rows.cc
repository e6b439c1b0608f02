#include "core/runtime/repeated_rows.h"

#include <bit>

#include "absl/container/flat_hash_map.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/host_tensor.h"

namespace tensorweir {
namespace {

// Element n has the positions at which an index occurs with n equal ones before it.
std::vector<Dims> GroupByOccurrence(const Dims& indices) {
  absl::flat_hash_map<int64_t, size_t> counts;
  std::vector<Dims> rounds;
  for (int64_t position = 0; position < std::ssize(indices); ++position) {
    const size_t round = counts[indices[position]]++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].push_back(position);
  }
  return rounds;
}

// Gives `count` rows: those at `positions`, and then zeros.
absl::StatusOr<Tensor> PickRows(const Tensor& from, const Dims& positions, int64_t count) {
  ASSIGN_OR_RETURN(Tensor rows, Zeros({from.dtype(), WithSize(from.shape(), 0, count)}));
  const int64_t width = from.size() / from.shape()[0];
  for (int64_t i = 0; i < std::ssize(positions); ++i)
    CopyElements(from, positions[i] * width, rows, i * width, width);
  return rows;
}

}  // namespace

absl::Status ApplyByOccurrence(const Node& node, std::span<Value> inputs,
                               absl::FunctionRef<absl::Status(std::span<Value>)> apply) {
  int listed = 0;
  while (node.input_arg(listed).name != "indices") ++listed;
  const int gradient = listed - 1;
  ASSIGN_OR_RETURN(const Tensor indices, inputs[listed].tensor.In(nullptr));
  const Dims& shape = inputs[gradient].tensor.shape();
  // The op's shape rule reports inputs that do not fit.
  if (shape.empty() || indices.shape() != Dims{shape[0]}) return apply(inputs);
  std::vector<Dims> rounds = GroupByOccurrence(indices.ToInts());
  if (rounds.size() <= 1) return apply(inputs);

  // Every distinct index is in the first round, so a bad one is refused before any write.
  ASSIGN_OR_RETURN(const Tensor gradients, inputs[gradient].tensor.In(nullptr));
  for (Dims& positions : rounds) {
    // Padding with a zero gradient for the first row changes nothing, and keeps the plans few.
    const auto count = static_cast<int64_t>(std::bit_ceil(positions.size()));
    std::vector<Value> own(inputs.begin(), inputs.end());
    ASSIGN_OR_RETURN(own[gradient].tensor, PickRows(gradients, positions, count));
    positions.resize(count, int64_t{positions[0]});
    ASSIGN_OR_RETURN(own[listed].tensor, PickRows(indices, positions, count));
    RETURN_IF_ERROR(apply(own));
  }
  return absl::OkStatus();
}

}  // namespace tensorweir

#include "core/batching/padding.h"

#include <algorithm>

#include "core/batching/joining.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/host_tensor.h"

namespace tensorweir {
namespace {

bool IsSequence(const Graph& graph, const RunRequest::Feed& feed) {
  if (feed.value.shape().size() < 2) return false;
  const absl::StatusOr<Edge> edge = graph.FindTensor(feed.name);
  return edge.ok() && edge->info().shape.dim(1) == kUnknown;
}

// Cuts an axis, or pads it with zeros.
absl::StatusOr<Tensor> Resized(const Tensor& x, int axis, int64_t size) {
  if (x.shape()[axis] == size) return x;
  ASSIGN_OR_RETURN(Tensor result, Zeros({x.dtype(), WithSize(x.shape(), axis, size)}));
  const int64_t inner = NumElements(Tail(x.shape(), axis + 1));
  const int64_t from = x.shape()[axis] * inner;
  const int64_t to = size * inner;
  for (int64_t outer = 0; outer * from < x.size(); ++outer)
    CopyElements(x, outer * from, result, outer * to, std::min(from, to));
  return result;
}

}  // namespace

int64_t SequenceLength(const Graph& graph, const RunRequest& request) {
  std::optional<int64_t> length;
  for (const RunRequest::Feed& feed : request.feeds) {
    if (!IsSequence(graph, feed)) continue;
    if (feed.value.size() == 0 || (length && *length != feed.value.shape()[1])) return 0;
    length = feed.value.shape()[1];
  }
  return length.value_or(0);
}

int64_t PaddedLength(int64_t length) {
  constexpr int64_t kShortest = 16;
  return PaddedSize(std::max(length, kShortest));
}

absl::StatusOr<RunRequest> WithLength(const Graph& graph, RunRequest request, int64_t length) {
  for (RunRequest::Feed& feed : request.feeds) {
    if (!IsSequence(graph, feed)) continue;
    ASSIGN_OR_RETURN(feed.value, Resized(feed.value, 1, length));
  }
  return request;
}

absl::StatusOr<std::vector<Dims>> FindLengthAxes(const Batchability& proof, Session& session,
                                                 const RunRequest& request, const StopToken& stop) {
  const int64_t length = SequenceLength(session.graph(), request);
  std::vector<Dims> axes(proof.shapes.size());
  // The length before shows which axes follow it. A shape that goes in larger steps shows only
  // further away, and no request of under half the length is padded to it but the shortest.
  for (const int64_t other : {length - 1, length == PaddedLength(1) ? 1 : length / 2}) {
    ASSIGN_OR_RETURN(const RunRequest shorter, WithLength(session.graph(), request, other));
    ASSIGN_OR_RETURN(const Batchability second, ProveBatchable(session, shorter, 2, stop));
    for (size_t i = 0; i < axes.size(); ++i) {
      const PartialShape& shape = proof.shapes[i];
      if (!shape.is_known()) return FailedPrecondition("a result's shape depends on data");
      Dims expected = shape.dims();
      for (int axis = 1; other == length - 1 && axis < shape.rank(); ++axis) {
        if (shape.dim(axis) == length && second.shapes[i].rank() == shape.rank() &&
            second.shapes[i].dim(axis) == other)
          axes[i].push_back(axis);
      }
      for (const int64_t axis : axes[i]) expected[axis] = other;
      if (!second.shapes[i].is_known() || second.shapes[i].dims() != expected)
        return FailedPrecondition("a result's shape is not the length of the sequences, or fixed");
    }
  }
  return axes;
}

absl::Status CutResults(const std::vector<Dims>& axes, int64_t length,
                        std::vector<Tensor>& results) {
  for (size_t i = 0; i < results.size(); ++i) {
    for (const int64_t axis : axes[i]) {
      ASSIGN_OR_RETURN(results[i], Resized(results[i], static_cast<int>(axis), length));
    }
  }
  return absl::OkStatus();
}

}  // namespace tensorweir

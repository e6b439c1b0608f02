#include "core/batching/joining.h"

#include <bit>

#include "core/batching/batcher.h"

namespace tensorweir {
namespace {

absl::Status CheckJoinsItsLike(Session& session, const RunRequest& request, const StopToken& stop) {
  const auto [items, obstacle] = FormOf(request);
  if (items == 0) return FailedPrecondition(obstacle);
  ASSIGN_OR_RETURN(const Batchability proof, ProveBatchable(session, request, 2, stop));
  RETURN_IF_ERROR(ExtendProof(proof, session, request, items, stop));
  return ExtendProof(proof, session, request, PaddedSize(2 * items), stop);
}

}  // namespace

RequestForm FormOf(const RunRequest& request) {
  if (!request.targets.empty()) return {.obstacle = "the request has targets"};
  if (request.trace != nullptr) return {.obstacle = "the request is traced"};
  int64_t items = 0;
  int64_t bytes = 0;
  for (const auto& [name, value] : request.feeds) {
    if (value.shape().empty() && value.dtype() == DType::kString)
      return {.obstacle = "a feed is a single string"};
    if (value.shape().empty()) continue;
    if (value.shape()[0] == 0) return {.obstacle = "a feed has no rows"};
    if (items != 0 && value.shape()[0] != items)
      return {.obstacle = "the feeds have different numbers of rows"};
    items = value.shape()[0];
    bytes += value.byte_size();
  }
  if (items == 0) return {.obstacle = "no feed has rows"};
  if (2 * items > Batcher::kMaxItems || 2 * bytes > Batcher::kMaxBytes)
    return {.obstacle = "the request fills over half a batch by itself"};
  return {.items = items};
}

int64_t PaddedSize(int64_t items) {
  const auto power = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(items)));
  return 4 * items <= 3 * power ? 3 * power / 4 : power;
}

absl::StatusOr<Batchability> ProveBatchable(Session& session, const RunRequest& request,
                                            int64_t items, const StopToken& stop) {
  ASSIGN_OR_RETURN(const Request resolved, session.Resolve(request));
  ASSIGN_OR_RETURN(const Region region, Prune(resolved));
  std::vector<TensorType> feeds;
  for (const RunRequest::Feed& feed : request.feeds) feeds.push_back(feed.value.type());
  Environment environment = session.environment();
  environment.stop = stop;
  return ProveBatchable(region, feeds, items, environment);
}

absl::Status ExtendProof(const Batchability& proof, Session& session, const RunRequest& request,
                         int64_t items, const StopToken& stop) {
  if (items <= 2) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Batchability other, ProveBatchable(session, request, items, stop));
  if (other.variables != proof.variables)
    return absl::AbortedError("a variable has changed its shape");
  if (other.rows_per_item != proof.rows_per_item)
    return FailedPrecondition("a result has rows for each item only in some sizes of batch");
  return absl::OkStatus();
}

absl::StatusOr<std::string> BatchingText(Session& session, const RunRequest& request,
                                         const StopToken& stop) {
  const absl::Status status = CheckJoinsItsLike(session, request, stop);
  RETURN_IF_ERROR(stop.Check());
  if (status.ok()) return "Like requests can be batched\n";
  return AsText(absl::StrCat("Like requests cannot be batched: ", status.message(), "\n"));
}

}  // namespace tensorweir

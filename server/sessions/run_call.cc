#include "server/sessions/run_call.h"

#include <algorithm>

#include "server/sessions/meter.h"

namespace tensorweir {
namespace {

// Roughly a millisecond. There are only a few polling threads, and all calls need them.
constexpr double kMaxQuickCost = 5e6;

// What one protobuf message holds, less room for names and shapes.
constexpr int64_t kMaxReplyBytes = (int64_t{1} << 31) - (int64_t{16} << 20);

// Quick runs come one after another, so none sees another waiting. But if a request follows the
// last so closely that no reply can have made the trip, others are queued, and a batch will pay.
std::optional<RunResult> RunIfQuickAndAlone(OpenSession& open, const RunRequest& request) {
  constexpr int kGapsPerRun = 8;
  const auto start = StopToken::Clock::now();
  if (open.batcher.is_busy() || start < open.crowded_until.load(std::memory_order_relaxed))
    return std::nullopt;
  std::optional<RunResult> result = open.session.RunIfQuick(request, kMaxQuickCost);
  const auto end = StopToken::Clock::now();
  open.crowded_until.store(end + (end - start) / kGapsPerRun, std::memory_order_relaxed);
  return result;
}

}  // namespace

RunResult Deliverable(RunResult result) {
  if (!result.ok()) return result;
  int64_t bytes = 0;
  for (const Tensor& tensor : *result) {
    bytes += tensor.byte_size();
    if (tensor.dtype() != DType::kString) continue;
    for (const std::string& text : tensor.elements<std::string>()) bytes += std::ssize(text);
  }
  if (bytes <= kMaxReplyBytes) return result;
  return ResourceExhausted("the fetches take ", bytes, " bytes, and a reply holds ",
                           kMaxReplyBytes);
}

DeferredWork BeginRun(Meter& meter, std::shared_ptr<OpenSession> open, RunRequest request,
                      int64_t timeout_ms, RunReply reply, std::shared_ptr<PartialRun> partial) {
  const bool may_join = !partial && open->batches && Batcher::Suits(request);
  if (std::optional<RunResult> result = partial ? std::nullopt
                                        : may_join
                                            ? RunIfQuickAndAlone(*open, request)
                                            : open->session.RunIfQuick(request, kMaxQuickCost)) {
    if (may_join) meter.RecordBatch(1);
    RETURN_IF_ERROR(reply(Deliverable(*std::move(result))));
    return PooledWork();
  }
  StopToken own;
  if (timeout_ms > 0)
    own.deadline = StopToken::Clock::now() +
                   std::chrono::milliseconds(std::min<int64_t>(timeout_ms, int64_t{1} << 40));
  return [&meter, may_join, open = std::move(open), request = std::move(request), own,
          partial = std::move(partial), reply = std::move(reply)](StopToken stop) mutable {
    stop.deadline = std::min(stop.deadline, own.deadline);
    const auto observe = [&](int64_t requests) { meter.RecordBatch(requests); };
    return reply(Deliverable(partial    ? open->session.RunPart(*partial, request, stop)
                             : may_join ? open->batcher.Run(request, stop, observe)
                                        : open->session.Run(request, stop)));
  };
}

}  // namespace tensorweir

#include "server/sessions/run_call.h"

#include <algorithm>

#include "server/sessions/meter.h"
#include "server/sessions/reply_charge.h"

namespace tensorweir {
namespace {

// This is roughly a millisecond. There are only a few polling threads, and all calls need them.
constexpr double kMaxInlineCost = 5e6;

// This is what one protobuf message holds, less room for names and shapes.
constexpr int64_t kMaxReplyBytes = (int64_t{1} << 31) - (int64_t{16} << 20);

}  // namespace

RunResult Deliverable(RunResult result) {
  if (!result.ok()) return result;
  int64_t bytes = 0;
  for (const Tensor& tensor : *result) {
    bytes += tensor.byte_size();
    if (tensor.dtype() != DType::kString) continue;
    for (const std::string& text : tensor.elements<std::string>()) bytes += std::ssize(text);
  }
  if (bytes > kMaxReplyBytes && !ReplyScope::IsChunked())
    return ResourceExhausted("the fetches take ", bytes, " bytes, and a reply holds ",
                             kMaxReplyBytes, "; RunChunked and PredictChunked send any size");
  if (Charge* charge = ReplyScope::Current()) RETURN_IF_ERROR(ReserveReply(*charge, bytes));
  return result;
}

DeferredWork BeginRun(Meter& meter, std::shared_ptr<OpenSession> open, RunRequest request,
                      int64_t timeout_ms, RunReply reply, std::shared_ptr<PartialRun> partial,
                      int64_t* batch_size) {
  const bool may_join = !partial && open->batches && Batcher::Suits(request);
  request.reply_charge = ReplyScope::Current();
  if (std::optional<RunResult> result = partial ? std::nullopt
                                        : may_join
                                            ? open->batcher.TryRunAlone(request, kMaxInlineCost)
                                            : TryRun(open->session, request, kMaxInlineCost)) {
    if (may_join) meter.RecordBatch(1);
    RETURN_IF_ERROR(reply(Deliverable(*std::move(result))));
    return PooledWork();
  }
  StopToken own;
  if (timeout_ms > 0)
    own.deadline = StopToken::Clock::now() +
                   std::chrono::milliseconds(std::min<int64_t>(timeout_ms, int64_t{1} << 40));
  return [&meter, may_join, batch_size, open = std::move(open), request = std::move(request), own,
          partial = std::move(partial), reply = std::move(reply)](StopToken stop) mutable {
    stop.deadline = std::min(stop.deadline, own.deadline);
    if (batch_size != nullptr && may_join) *batch_size = 0;
    const auto observe = [&](int64_t requests) {
      meter.RecordBatch(requests);
      if (batch_size != nullptr) *batch_size = requests;
    };
    return reply(Deliverable(partial    ? partial->RunPart(request, stop)
                             : may_join ? open->batcher.Run(request, stop, observe)
                                        : open->session.Run(request, stop)));
  };
}

}  // namespace tensorweir

#include "server/run_call.h"

#include <algorithm>

namespace tensorweir {
namespace {

// Roughly a millisecond. There are only a few polling threads, and all calls need them.
constexpr double kMaxQuickCost = 5e6;

// What one protobuf message holds, less room for names and shapes.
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
  if (bytes <= kMaxReplyBytes) return result;
  return ResourceExhausted("the fetches take ", bytes, " bytes, and a reply holds ",
                           kMaxReplyBytes);
}

Progress BeginRun(std::shared_ptr<OpenSession> open, RunRequest request, int64_t timeout_ms,
                  RunReply reply, std::shared_ptr<PartialRun> partial) {
  if (std::optional<RunResult> result =
          partial ? std::nullopt : open->session.RunIfQuick(request, kMaxQuickCost)) {
    RETURN_IF_ERROR(reply(Deliverable(*std::move(result))));
    return SlowWork();
  }
  StopToken own;
  if (timeout_ms > 0)
    own.deadline = StopToken::Clock::now() +
                   std::chrono::milliseconds(std::min<int64_t>(timeout_ms, int64_t{1} << 40));
  return [open = std::move(open), request = std::move(request), own, partial = std::move(partial),
          reply = std::move(reply)](StopToken stop) mutable {
    stop.deadline = std::min(stop.deadline, own.deadline);
    return reply(Deliverable(partial ? open->session.RunPart(*partial, request, stop)
                                     : open->session.Run(request, stop)));
  };
}

}  // namespace tensorweir

#include "server/rpc/rest_call.h"

#include "base/errors.h"
#include "base/limits.h"

namespace tensorweir {

absl::StatusOr<HttpReply> JsonReply(absl::StatusOr<std::string> text) {
  RETURN_IF_ERROR(text.status());
  return HttpReply{.body = *std::move(text)};
}

absl::Status RestBody::Read(const HttpRequest& request, const StopToken& stop, size_t json_bytes) {
  // Parsed JSON takes at most this much memory for each byte of its text.
  constexpr size_t kParsedBytesPerByte = 16;
  return request.read([&](std::string_view piece) -> absl::Status {
    const size_t size = bytes_.size() + piece.size();
    if (std::cmp_greater(size, limits.rest_body_bytes))
      return InvalidArgument("a body may have ", limits.rest_body_bytes,
                             " bytes (--max_rest_body_mb); use gRPC for more");
    const size_t parsed = std::min(size, json_bytes);
    RETURN_IF_ERROR(
        charge_.Set(static_cast<int64_t>(kParsedBytesPerByte * parsed + size - parsed)));
    bytes_ += piece;
    return stop.Check();
  });
}

}  // namespace tensorweir

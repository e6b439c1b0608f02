#include "server/rpc/channel_arguments.h"

#include <climits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "grpc/impl/channel_arg_names.h"

namespace tensorweir {

absl::StatusOr<ChannelArguments> ChooseChannelArguments(std::span<const std::string> given,
                                                        int64_t message_bytes) {
  constexpr int64_t kSlackBytes = 64 << 20;
  ChannelArguments arguments = {
      // By default two servers would share a port silently, each getting some of the connections.
      {GRPC_ARG_ALLOW_REUSEPORT, 0},
      // A window that is wide from the start lets a large feed arrive without pauses, and needs no
      // pings.
      {GRPC_ARG_HTTP2_BDP_PROBE, 0},
      {GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 << 20},
      {GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 4 << 20},
      // Nothing serves its counters.
      {GRPC_ARG_ENABLE_CHANNELZ, 0},
      // gRPC would refuse calls that come faster than a polling thread can take them.
      {GRPC_ARG_SERVER_MAX_PENDING_REQUESTS, INT_MAX - 1},
      {GRPC_ARG_SERVER_MAX_PENDING_REQUESTS_HARD_LIMIT, INT_MAX},
      // gRPC would hang up on a client that pings more often than every five minutes, as one behind
      // a NAT or a balancer must during a long call.
      {GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1},
      {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 0},
      // A client that freezes at a breakpoint would hold its variables for ever. One that answers
      // no ping is cut off within a minute.
      {GRPC_ARG_KEEPALIVE_TIME_MS, 20'000},
      {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 30'000},
      {"grpc.http2.ping_timeout_ms", 30'000},
      {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
      // gRPC's own refusal names no flag, so it is left for what is far too large.
      {GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH,
       static_cast<int>(std::min<int64_t>(message_bytes + kSlackBytes, INT_MAX))}};
  for (const std::string& item : given) {
    if (absl::StripAsciiWhitespace(item).empty()) continue;
    std::pair<std::string, std::string> parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    auto& [name, value] = parts;
    absl::StripAsciiWhitespace(&name);
    if (name.empty() || value.empty())
      return InvalidArgument("--grpc_channel_arguments has ", Quote(item),
                             ", but each item must be NAME=VALUE");
    if (int number = 0; absl::SimpleAtoi(value, &number)) {
      arguments[name] = number;
    } else {
      arguments[name] = value;
    }
  }
  return arguments;
}

}  // namespace tensorweir

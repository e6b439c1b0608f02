#include "server/rpc/call.h"

#include <climits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "grpc/grpc_security_constants.h"
#include "server/rpc/grpc_internals.h"
#include "server/support/logging.h"

namespace tensorweir {
namespace {

// Clients refuse a reply whose headers pass 8 KiB, and gRPC may triple a message by escaping it.
constexpr size_t kMaxMessageBytes = 2500;

// The slices of large chunks share the cord's memory.
grpc::ByteBuffer Join(const Message& message, const absl::Cord& tail) {
  constexpr size_t kMinSharedBytes = 4096;
  std::vector<grpc::Slice> slices;
  std::string copied = message.SerializeAsString();
  for (const std::string_view chunk : tail.Chunks()) {
    if (chunk.size() < kMinSharedBytes) {
      copied += chunk;
    } else {
      if (!copied.empty()) slices.emplace_back(std::exchange(copied, {}));
      slices.emplace_back(
          const_cast<char*>(chunk.data()), chunk.size(),
          [](void* holder) { delete static_cast<absl::Cord*>(holder); }, new absl::Cord(tail));
    }
  }
  if (!copied.empty()) slices.emplace_back(copied);
  return {slices.data(), slices.size()};
}

}  // namespace

RpcCall::RpcCall(Dispatcher& dispatcher, std::string_view method)
    : dispatcher_(dispatcher),
      method_(method),
      arrived_([this](bool ok) { ok ? Arrive() : delete this; }),
      finished_([this](bool) { Release(); }),
      ended_([this](bool) {
        cancelled_ = context_.IsCancelled();
        if (cancelled_) Cancel();
        Release();
      }) {
  dispatcher_.CountQueueUser(1);
  context_.AsyncNotifyWhenDone(&ended_);
}

RpcCall::~RpcCall() { dispatcher_.CountQueueUser(-1); }

void RpcCall::Release() {
  if (--awaited_ == 0) delete this;
}

StopToken RpcCall::MakeStopToken() const {
  const auto left = context_.deadline() - std::chrono::system_clock::now();
  constexpr std::chrono::years kAsGoodAsNever(10);
  return {left > kAsGoodAsNever ? StopToken().deadline : StopToken::Clock::now() + left,
          &cancelled_};
}

absl::StatusOr<Tenant*> RpcCall::Identify(const Tenants& tenants) const {
  if (tenants.sole() != nullptr) return tenants.sole();
  Credentials credentials;
  const auto& headers = context_.client_metadata();
  if (const auto found = headers.find("authorization"); found != headers.end()) {
    credentials.authorization = {found->second.data(), found->second.size()};
  } else if (const auto peer = context_.auth_context(); peer && peer->IsPeerAuthenticated()) {
    const auto names = peer->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
    if (!names.empty()) credentials.certificate_name.assign(names[0].data(), names[0].size());
  }
  return tenants.Identify(credentials);
}

grpc::Status RpcCall::Outcome(const absl::Status& status) {
  LogCall(method_, scope_ ? std::string_view(scope_->tenant().settings.name) : "", status);
  if (scope_) scope_->Record(status);
  if (scope_ && status.ok()) reply_charge_ = std::move(scope_->reply_charge());
  scope_.reset();
  // Abseil's codes are gRPC's.
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kMaxMessageBytes))};
}

absl::Status RpcCall::Decode(grpc::ByteBuffer& bytes, Message& message) {
  if (std::cmp_greater(bytes.Length(), limits.message_bytes))
    return ResourceExhausted("a request may have ", limits.message_bytes, " bytes, not ",
                             bytes.Length(), " (--max_message_mb)");
  if (ParseMessage(bytes, message)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the request is not a well-formed ", message.GetTypeName()));
}

absl::Status RpcCall::Encode(const Message& message, const absl::Cord& tail,
                             grpc::ByteBuffer& bytes) {
  const size_t size = message.ByteSizeLong() + tail.size();
  if (size <= INT_MAX && !tail.empty()) {
    bytes = Join(message, tail);
    return absl::OkStatus();
  }
  if (size <= INT_MAX && SerializeMessage(message, bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the reply takes ", size, " bytes, and a message holds ", INT_MAX));
}

}  // namespace tensorweir

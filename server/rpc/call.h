// The base of unary and streaming gRPC calls: their lifetime, cancellation, caller and encoding.
#pragma once

#include <atomic>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "base/stop_token.h"
#include "google/protobuf/message.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/rpc/dispatcher.h"
#include "server/tenants/tenants.h"

namespace tensorweir {

using google::protobuf::Message;

// An RpcCall exists from the moment that the server is ready for it. It deletes itself once gRPC
// has reported both its end and the sending of its status, or that it will never arrive.
class RpcCall {
 public:
  RpcCall(const RpcCall&) = delete;
  RpcCall& operator=(const RpcCall&) = delete;

 protected:
  // `method` must outlive the call.
  RpcCall(Dispatcher& dispatcher, std::string_view method);
  virtual ~RpcCall();

  // Runs on a polling thread. It must lead to an operation with the tag `finished()`, after which
  // the call may be gone.
  virtual void Arrive() = 0;
  // Runs on a polling thread, at any time, if the client gives up or its deadline passes.
  virtual void Cancel() {}

  Dispatcher& dispatcher() const { return dispatcher_; }
  grpc::ServerContext* context() { return &context_; }
  Event* arrived() { return &arrived_; }
  Event* finished() { return &finished_; }

  StopToken MakeStopToken() const;
  absl::StatusOr<Tenant*> Identify(const Tenants& tenants) const;
  // Begins the call's scope. Fails if the tenant has too many open calls.
  absl::Status Enter(Tenant& tenant) { return scope_.emplace(tenant, method_).Admit(); }
  Tenant::CallScope& scope() { return *scope_; }
  // Ends the scope, logs the status, and converts it for gRPC. After a success, the reply stays
  // charged to the tenant until the call is deleted.
  grpc::Status Outcome(const absl::Status& status);

  // Parses a request, and empties `bytes`.
  static absl::Status Decode(grpc::ByteBuffer& bytes, Message& message);
  // Serializes a reply, and puts `tail` after it.
  static absl::Status Encode(const Message& message, const absl::Cord& tail,
                             grpc::ByteBuffer& bytes);

 private:
  void Release();

  Dispatcher& dispatcher_;
  const std::string_view method_;
  grpc::ServerContext context_;
  std::optional<Tenant::CallScope> scope_;
  Charge reply_charge_;
  std::atomic<bool> cancelled_ = false;
  // This counts how many of `finished_` and `ended_` have yet to come.
  std::atomic<int> awaited_ = 2;
  Event arrived_;
  Event finished_;
  Event ended_;
};

}  // namespace tensorweir

// Registers the handlers of a gRPC service, and runs each call inline or on a tenant's thread.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "absl/strings/cord.h"
#include "google/protobuf/message.h"
#include "server/rpc/dispatcher.h"
#include "server/rpc/grpc_internals.h"
#include "server/support/deferred_work.h"
#include "server/tenants/tenants.h"

namespace tensorweir {

// A Stream is a streaming call, as the thread that serves it sees it. Both operations wait, and
// fail once the call is cancelled.
class Stream {
 public:
  virtual ~Stream() = default;
  // Reads the next message. Returns false if the client has ended the stream in good order.
  virtual absl::StatusOr<bool> Read(google::protobuf::Message& message) = 0;
  virtual absl::Status Write(const google::protobuf::Message& message) = 0;

  // Reads the only message of a client that sends just one.
  absl::Status ReadRequest(google::protobuf::Message& message);
};

// A Service's methods are added by the names that its .proto file gives them. It takes bytes from
// gRPC, and so can choose which thread decodes them.
class Service final : public RawService {
 public:
  using Message = google::protobuf::Message;
  using StreamHandler = std::function<absl::Status(Tenant&, Stream&, const StopToken&)>;

  // Drained says whether a method's calls are refused once a shutdown has begun, and are waited
  // for. kLast is for the queries that any replica can answer: see Dispatcher::AdmitLate.
  enum class Drained : uint8_t { kNo, kYes, kLast };

  // Public says whether anybody may call a service or a method. Its calls then belong to the system
  // tenant.
  enum class Public : bool { kNo, kYes };

  Service(std::string_view name, Dispatcher& dispatcher, Tenants& tenants,
          Public is_public = Public::kNo)
      : name_(name), dispatcher_(dispatcher), tenants_(tenants), is_public_(is_public) {}

  // Adds a unary method. begin(tenant, request, response) returns a DeferredWork. It runs on a
  // polling thread unless the request is large, and must not block.
  template <typename Request, typename Response>
  void AddInline(std::string_view method, const auto& begin, Drained drained = Drained::kYes,
                 Public is_public = Public::kNo) {
    AddInlineWithTail<Request, Response>(
        method,
        [begin](Tenant& tenant, Request& request, Response& response, absl::Cord&) -> DeferredWork {
          return begin(tenant, request, response);
        },
        drained, is_public);
  }

  // Does the same for begin(tenant, request, response, tail). The cord `tail` takes more of the
  // response's fields, already encoded, which are sent after it without a copy. Protobuf can share
  // the memory of a single field, but not that of a repeated one.
  template <typename Request, typename Response>
  void AddInlineWithTail(std::string_view method, const auto& begin, Drained drained,
                         Public is_public = Public::kNo) {
    Add(method, {.drained = drained,
                 .is_public = is_public,
                 .request = &Request::default_instance(),
                 .response = &Response::default_instance(),
                 .begin = [begin](Tenant& tenant, Message& request, Message& response,
                                  absl::Cord& tail) -> DeferredWork {
                   return begin(tenant, static_cast<Request&>(request),
                                static_cast<Response&>(response), tail);
                 }});
  }

  // Adds a unary method. handle(tenant, request, response, stop) returns a status. It runs on one
  // of the tenant's request threads.
  template <typename Request, typename Response>
  void AddPooled(std::string_view method, const auto& handle, Drained drained = Drained::kYes) {
    AddInline<Request, Response>(
        method,
        [handle](Tenant& tenant, Request& request, Response& response) {
          return PooledWork([handle, &tenant, &request, &response](StopToken stop) {
            return handle(tenant, request, response, stop);
          });
        },
        drained);
  }

  // Adds a method that streams in either direction. `handle` has a thread of its own.
  void AddStream(std::string_view method, StreamHandler handle, Drained drained = Drained::kYes) {
    Add(method, {.drained = drained, .stream = std::move(handle)});
  }

  // Begins to take calls. The server and the dispatcher must have started.
  void Listen();

  // Answers a unary method on this thread, for another protocol, which has admitted the call.
  // `fill` is given the empty request.
  absl::StatusOr<std::unique_ptr<Message>> CallHere(std::string_view name, Tenant& tenant,
                                                    absl::FunctionRef<absl::Status(Message&)> fill,
                                                    const StopToken& stop) const;

 private:
  class ServedCall;
  class UnaryCall;
  class StreamCall;

  struct Method {
    std::string path;
    int index = 0;
    Drained drained;
    Public is_public = Public::kNo;
    // A unary method has these three.
    const Message* request = nullptr;
    const Message* response = nullptr;
    std::function<DeferredWork(Tenant&, Message&, Message&, absl::Cord&)> begin;
    // A streaming method has this instead.
    StreamHandler stream;
  };

  void Add(std::string_view name, Method method);

  const std::string name_;
  Dispatcher& dispatcher_;
  Tenants& tenants_;
  const Public is_public_;
  std::deque<Method> served_;  // gRPC keeps pointers to the paths.
};

}  // namespace tensorweir

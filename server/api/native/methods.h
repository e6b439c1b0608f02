// How GraphService's handlers are declared and registered. Each is named after its RPC. It may take
// large parts out of its request, so as not to copy them.
#pragma once

#include "server/api/native/wire.h"
#include "server/models/serving.h"
#include "server/rpc/service.h"

namespace tensorweir {
class Jobs;
}

namespace tensorweir::native {

// Every handler is given a CallContext.
struct CallContext {
  Tenant& tenant;
  Sessions& sessions;  // These are the tenant's.
  Serving& serving;
  Jobs& jobs;
  Dispatcher& dispatcher;
  const StopToken& stop;
};

// Methods adds handlers to the service. A handler's signature says what kind of RPC it serves.
class Methods {
  // Adapts handle(context, in, out, more...) to the arguments that Service gives. It comes first,
  // since its result's type is deduced.
  auto Adapt(auto handle) const {
    return [handle, &serving = serving_, &jobs = jobs_, &dispatcher = dispatcher_](
               Tenant& tenant, auto& in, auto& out, const StopToken& stop, auto&... more) {
      const CallContext call{tenant, tenant.sessions, serving, jobs, dispatcher, stop};
      return handle(call, in, out, more...);
    };
  }

 public:
  using Drained = Service::Drained;

  Methods(Service& service, Serving& serving, Jobs& jobs, Dispatcher& dispatcher)
      : service_(service), serving_(serving), jobs_(jobs), dispatcher_(dispatcher) {}

  // Adds a unary handler that runs on one of the tenant's request threads.
  template <typename Request, typename Response>
  void Add(std::string_view name, absl::Status (*handle)(const CallContext&, Request&, Response&),
           Drained drained = Drained::kYes) {
    service_.AddPooled<std::remove_const_t<Request>, Response>(name, Adapt(handle), drained);
  }
  // Adds a unary handler that begins inline, and must not block. Its context's token never stops.
  template <typename Request, typename Response>
  void Add(std::string_view name, DeferredWork (*begin)(const CallContext&, Request&, Response&),
           Drained drained = Drained::kYes) {
    service_.AddInline<std::remove_const_t<Request>, Response>(
        name,
        [call = Adapt(begin)](Tenant& tenant, Request& request, Response& response) {
          return call(tenant, request, response, {});
        },
        drained);
  }
  // Does the same for a handler that also fills the response's tail: see Service.
  template <typename Request, typename Response>
  void Add(std::string_view name,
           DeferredWork (*begin)(const CallContext&, Request&, Response&, absl::Cord&),
           Drained drained = Drained::kYes) {
    service_.AddInlineWithTail<Request, Response>(
        name,
        [call = Adapt(begin)](Tenant& tenant, Request& request, Response& response,
                              absl::Cord& tail) {
          return call(tenant, request, response, {}, tail);
        },
        drained);
  }

  // These three add handlers for streams: of requests, of responses, and of both.
  template <typename Request, typename Response>
  void Add(std::string_view name,
           absl::Status (*handle)(const CallContext&, Reader<Request>, Response&)) {
    AddStream<Request, Response>(name, [handle](auto& call, auto read, auto write) -> absl::Status {
      Response response;
      RETURN_IF_ERROR(handle(call, read, response));
      return write(response);
    });
  }
  template <typename Request, typename Response>
  void Add(std::string_view name,
           absl::Status (*handle)(const CallContext&, Request&, Writer<Response>)) {
    using Message = std::remove_const_t<Request>;
    AddStream<Message, Response>(name, [handle](auto& call, auto read, auto write) -> absl::Status {
      Message request;
      ASSIGN_OR_RETURN(const bool came, read(request));
      if (!came) return InvalidArgument("the call ended without a request");
      return handle(call, request, write);
    });
  }
  template <typename Request, typename Response>
  void Add(std::string_view name,
           absl::Status (*handle)(const CallContext&, Reader<Request>, Writer<Response>),
           Drained drained = Drained::kYes) {
    AddStream<Request, Response>(name, handle, drained);
  }

 private:
  template <typename Request, typename Response>
  void AddStream(std::string_view name, auto handle, Drained drained = Drained::kYes) {
    service_.AddStream(
        name,
        [call = Adapt(handle)](Tenant& tenant, Stream& stream, const StopToken& stop) {
          const auto read = [&](Request& message) { return stream.Read(message); };
          const auto write = [&](const Response& message) { return stream.Write(message); };
          return call(tenant, read, write, stop);
        },
        drained);
  }

  Service& service_;
  Serving& serving_;
  Jobs& jobs_;
  Dispatcher& dispatcher_;
};

// Each file of handlers defines one of these.
void AddCheckpointMethods(Methods& methods);
void AddDatasetMethods(Methods& methods);
void AddDebugMethods(Methods& methods);
void AddExportMethods(Methods& methods);
void AddJobMethods(Methods& methods);
void AddLoadMethods(Methods& methods);
void AddProfileMethods(Methods& methods);
void AddReportMethods(Methods& methods);
void AddRunMethods(Methods& methods);
void AddServingMethods(Methods& methods);
void AddSessionMethods(Methods& methods);
void AddStructureMethods(Methods& methods);
void AddTrainingMethods(Methods& methods);
void AddVariableMethods(Methods& methods);

}  // namespace tensorweir::native

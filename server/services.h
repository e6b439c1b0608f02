// The gRPC services. Each only translates between its messages and the sessions.
#pragma once

#include <memory>
#include <vector>

#include "grpcpp/impl/service_type.h"
#include "server/dispatcher.h"
#include "server/sessions.h"

namespace tensorweir {

// `sessions` and `dispatcher` must outlive the results.
std::unique_ptr<grpc::Service> MakeGraphService(Sessions& sessions, Dispatcher& dispatcher);
// One service for each of MasterService's two names.
std::vector<std::unique_ptr<grpc::Service>> MakeMasterServices(Sessions& sessions,
                                                               Dispatcher& dispatcher);

}  // namespace tensorweir

// Overrides the method of a callback service with slow work, which is what `handler` gives for the
// request, the response and a StopToken. The service has a `dispatcher_`.
#define TENSORWEIR_SLOW_RPC(package, Method, handler)                                \
  ::grpc::ServerUnaryReactor* Method(::grpc::CallbackServerContext* context,         \
                                     const package::Method##Request* request,        \
                                     package::Method##Response* response) override { \
    return dispatcher_.ServeSlowly(context, #Method, [=, this](StopToken stop) {     \
      return handler(Owned(request), *response, stop);                               \
    });                                                                              \
  }

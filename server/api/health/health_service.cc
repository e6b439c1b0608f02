// gRPC's own health service would bring polling threads of its own, which would read other calls
// too and have to hand them over.
#include "server/api/health/health_service.h"

#include "server/models/serving.h"
#include "server/rpc/service_names.h"
#include "server/sessions/lost_values.h"
#include "tensorweir/compat/health.pb.h"

namespace tensorweir {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

HealthCheckResponse::ServingStatus StatusOf(std::string_view service, const Serving& serving,
                                            const Dispatcher& dispatcher) {
  // The other services go on without a lost device, so it has a name of its own to be asked by.
  if (service == "devices") {
    return HasLostDevice(serving.tenants.system().sessions.evaluators())
               ? HealthCheckResponse::NOT_SERVING
               : HealthCheckResponse::SERVING;
  }
  constexpr std::string_view kKnown[] = {
      "", kGraphService, kMasterService, kPredictionService, kModelService, kInferenceService};
  // TensorFlow Serving knows its services by their names without the package.
  if (std::ranges::none_of(kKnown, [&](std::string_view name) {
        return service == name || service == name.substr(name.rfind('.') + 1);
      }))
    return HealthCheckResponse::SERVICE_UNKNOWN;
  return dispatcher.has_given_notice() || !serving.folders.is_ready()
             ? HealthCheckResponse::NOT_SERVING
             : HealthCheckResponse::SERVING;
}

absl::Status Watch(Stream& stream, const StopToken& stop, const Serving& serving,
                   Dispatcher& dispatcher) {
  HealthCheckRequest request;
  RETURN_IF_ERROR(stream.ReadRequest(request));
  for (HealthCheckResponse response;; dispatcher.AwaitNotice(std::chrono::seconds(1))) {
    const bool is_last = dispatcher.has_given_notice();
    if (const auto status = StatusOf(request.service(), serving, dispatcher);
        status != response.status()) {
      response.set_status(status);
      RETURN_IF_ERROR(stream.Write(response));
    }
    if (is_last) return absl::UnavailableError("the server is shutting down");
    RETURN_IF_ERROR(stop.Check());
  }
}

}  // namespace

std::unique_ptr<Service> MakeHealthService(Serving& serving, Dispatcher& dispatcher) {
  auto service = std::make_unique<Service>("grpc.health.v1.Health", dispatcher, serving.tenants,
                                           Service::Public::kYes);
  service->AddInline<HealthCheckRequest, HealthCheckResponse>(
      "Check",
      [&](Tenant&, const HealthCheckRequest& request,
          HealthCheckResponse& response) -> DeferredWork {
        response.set_status(StatusOf(request.service(), serving, dispatcher));
        if (response.status() != HealthCheckResponse::SERVICE_UNKNOWN) return PooledWork();
        return NotFound("there is no service ", Quote(request.service()));
      },
      Service::Drained::kNo);
  service->AddStream(
      "Watch",
      [&](Tenant&, Stream& stream, const StopToken& stop) {
        return Watch(stream, stop, serving, dispatcher);
      },
      Service::Drained::kNo);
  return service;
}

}  // namespace tensorweir

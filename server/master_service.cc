#include "server/master.h"
#include "server/services.h"

namespace tensorweir {
namespace {

std::unique_ptr<Service> MakeMasterService(std::string_view name,
                                           const std::shared_ptr<Master>& master,
                                           Dispatcher& dispatcher) {
  auto service = std::make_unique<Service>(name, dispatcher);
  const auto begin = [master](auto& request, auto& response) {
    return master->Begin(request, response);
  };
  service->AddQuick<compat::RunStepRequest, compat::RunStepResponse>("RunStep", begin);
  service->AddQuick<compat::RunCallableRequest, compat::RunCallableResponse>("RunCallable", begin);

  const auto handle = [master](auto& request, auto& response, const StopToken&) {
    return master->Handle(request, response);
  };
  service->AddSlow<compat::CreateSessionRequest, compat::CreateSessionResponse>("CreateSession",
                                                                                handle);
  service->AddSlow<compat::ExtendSessionRequest, compat::ExtendSessionResponse>("ExtendSession",
                                                                                handle);
  service->AddSlow<compat::PartialRunSetupRequest, compat::PartialRunSetupResponse>(
      "PartialRunSetup", handle);
  service->AddSlow<compat::MakeCallableRequest, compat::MakeCallableResponse>("MakeCallable",
                                                                              handle);
  service->AddSlow<compat::ReleaseCallableRequest, compat::ReleaseCallableResponse>(
      "ReleaseCallable", handle);
  service->AddSlow<compat::ListDevicesRequest, compat::ListDevicesResponse>("ListDevices", handle);
  service->AddSlow<compat::CloseSessionRequest, compat::CloseSessionResponse>("CloseSession",
                                                                              handle);
  service->AddSlow<compat::ResetRequest, compat::ResetResponse>("Reset", handle);
  return service;
}

}  // namespace

std::vector<std::unique_ptr<Service>> MakeMasterServices(Sessions& sessions,
                                                         Dispatcher& dispatcher) {
  const auto master = std::make_shared<Master>(sessions);
  std::vector<std::unique_ptr<Service>> services;
  services.push_back(MakeMasterService(kMasterService, master, dispatcher));
  services.push_back(MakeMasterService("tensorflow.grpc.MasterService", master, dispatcher));
  return services;
}

}  // namespace tensorweir

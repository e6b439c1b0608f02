#include "server/api/tf_master/master.h"
#include "server/services.h"

namespace tensorweir {
namespace {

// A tenant's is made at its first call, since a reload can add tenants.
class Masters {
 public:
  Master& Of(Tenant& tenant) {
    const std::lock_guard lock(mutex_);
    return masters_.try_emplace(&tenant, tenant.sessions).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<const Tenant*, Master> masters_;  // Guarded by mutex_.
};

std::unique_ptr<Service> MakeMasterService(std::string_view name,
                                           const std::shared_ptr<Masters>& masters,
                                           Tenants& tenants, Dispatcher& dispatcher) {
  auto service = std::make_unique<Service>(name, dispatcher, tenants);
  const auto begin = [masters](Tenant& tenant, auto& request, auto& response) {
    return masters->Of(tenant).Begin(request, response);
  };
  service->AddInline<compat::RunStepRequest, compat::RunStepResponse>("RunStep", begin);
  service->AddInline<compat::RunCallableRequest, compat::RunCallableResponse>("RunCallable", begin);

  const auto handle = [masters](Tenant& tenant, auto& request, auto& response, const StopToken&) {
    return masters->Of(tenant).Handle(request, response);
  };
  service->AddPooled<compat::CreateSessionRequest, compat::CreateSessionResponse>("CreateSession",
                                                                                  handle);
  service->AddPooled<compat::ExtendSessionRequest, compat::ExtendSessionResponse>("ExtendSession",
                                                                                  handle);
  service->AddPooled<compat::PartialRunSetupRequest, compat::PartialRunSetupResponse>(
      "PartialRunSetup", handle);
  service->AddPooled<compat::MakeCallableRequest, compat::MakeCallableResponse>("MakeCallable",
                                                                                handle);
  service->AddPooled<compat::ReleaseCallableRequest, compat::ReleaseCallableResponse>(
      "ReleaseCallable", handle);
  service->AddPooled<compat::ListDevicesRequest, compat::ListDevicesResponse>("ListDevices",
                                                                              handle);
  service->AddPooled<compat::CloseSessionRequest, compat::CloseSessionResponse>("CloseSession",
                                                                                handle);
  service->AddPooled<compat::ResetRequest, compat::ResetResponse>("Reset", handle);
  return service;
}

}  // namespace

std::vector<std::unique_ptr<Service>> MakeMasterServices(Tenants& tenants, Dispatcher& dispatcher) {
  const auto masters = std::make_shared<Masters>();
  std::vector<std::unique_ptr<Service>> services;
  services.push_back(MakeMasterService(kMasterService, masters, tenants, dispatcher));
  services.push_back(
      MakeMasterService("tensorflow.grpc.MasterService", masters, tenants, dispatcher));
  return services;
}

}  // namespace tensorweir

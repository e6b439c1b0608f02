#include "server/api/tf_master/master_service.h"

#include "base/mutex.h"
#include "server/api/tf_master/master.h"
#include "server/rpc/service_names.h"

namespace tensorweir {
namespace {

// A tenant's Master is made at its first call, since a reload can add tenants.
class Masters {
 public:
  Master& Of(Tenant& tenant) {
    const MutexLock lock(mutex_);
    return masters_.try_emplace(&tenant, tenant.sessions).first->second;
  }

 private:
  Mutex mutex_;
  std::map<const Tenant*, Master> masters_ ABSL_GUARDED_BY(mutex_);
};

std::unique_ptr<Service> MakeMasterService(std::string_view name,
                                           const std::shared_ptr<Masters>& masters,
                                           Tenants& tenants, Dispatcher& dispatcher) {
  auto service = std::make_unique<Service>(name, dispatcher, tenants);
  const auto add = [&]<typename Result, typename Request, typename Response>(
                       std::string_view method, Result (Master::*handle)(Request&, Response&)) {
    const auto call = [masters, handle](Tenant& tenant, Request& request, Response& response,
                                        const auto&... /*stop*/) {
      return (masters->Of(tenant).*handle)(request, response);
    };
    if constexpr (std::is_same_v<Result, DeferredWork>) {
      service->AddInline<std::remove_const_t<Request>, Response>(method, call);
    } else {
      service->AddPooled<std::remove_const_t<Request>, Response>(method, call);
    }
  };
  add("CreateSession", &Master::CreateSession);
  add("ExtendSession", &Master::ExtendSession);
  add("PartialRunSetup", &Master::PartialRunSetup);
  add("RunStep", &Master::RunStep);
  add("MakeCallable", &Master::MakeCallable);
  add("RunCallable", &Master::RunCallable);
  add("ReleaseCallable", &Master::ReleaseCallable);
  add("ListDevices", &Master::ListDevices);
  add("CloseSession", &Master::CloseSession);
  add("Reset", &Master::Reset);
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

#include "server/api/native/graph_service.h"

#include "server/api/native/methods.h"
#include "server/rpc/service_names.h"

namespace tensorweir {

std::unique_ptr<Service> MakeGraphService(Serving& serving, Jobs& jobs, Dispatcher& dispatcher) {
  auto service = std::make_unique<Service>(kGraphService, dispatcher, serving.tenants);
  native::Methods methods(*service, serving, jobs, dispatcher);
  native::AddCheckpointMethods(methods);
  native::AddDatasetMethods(methods);
  native::AddDebugMethods(methods);
  native::AddExportMethods(methods);
  native::AddJobMethods(methods);
  native::AddLoadMethods(methods);
  native::AddProfileMethods(methods);
  native::AddReportMethods(methods);
  native::AddRunMethods(methods);
  native::AddServingMethods(methods);
  native::AddSessionMethods(methods);
  native::AddStructureMethods(methods);
  native::AddTrainingMethods(methods);
  native::AddVariableMethods(methods);
  return service;
}

}  // namespace tensorweir

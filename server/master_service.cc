#include "server/arena_messages.h"
#include "server/master.h"
#include "server/run_call.h"
#include "server/services.h"
#include "tensorweir/compat/master_service.grpc.pb.h"
#include "tensorweir/compat/master_service_alias.grpc.pb.h"

namespace tensorweir {
namespace {

template <typename Generated>
class MasterService final : public Generated::CallbackService {
 public:
  MasterService(std::shared_ptr<Master> master, Dispatcher& dispatcher)
      : master_(std::move(master)), dispatcher_(dispatcher) {
    this->SetMessageAllocatorFor_RunStep(&step_messages_);
    this->SetMessageAllocatorFor_RunCallable(&callable_messages_);
  }

  TENSORWEIR_SLOW_RPC(compat, CreateSession, Route)
  TENSORWEIR_SLOW_RPC(compat, ExtendSession, Route)
  TENSORWEIR_SLOW_RPC(compat, PartialRunSetup, Route)
  TENSORWEIR_SLOW_RPC(compat, MakeCallable, Route)
  TENSORWEIR_SLOW_RPC(compat, ReleaseCallable, Route)
  TENSORWEIR_SLOW_RPC(compat, ListDevices, Route)
  TENSORWEIR_SLOW_RPC(compat, CloseSession, Route)
  TENSORWEIR_SLOW_RPC(compat, Reset, Route)

  grpc::ServerUnaryReactor* RunStep(grpc::CallbackServerContext* context,
                                    const compat::RunStepRequest* request,
                                    compat::RunStepResponse* response) override {
    return dispatcher_.Serve(context, "RunStep",
                             [&] { return master_->Begin(Owned(request), *response); });
  }

  grpc::ServerUnaryReactor* RunCallable(grpc::CallbackServerContext* context,
                                        const compat::RunCallableRequest* request,
                                        compat::RunCallableResponse* response) override {
    return dispatcher_.Serve(context, "RunCallable",
                             [&] { return master_->Begin(Owned(request), *response); });
  }

 private:
  absl::Status Route(auto& request, auto& response, const StopToken&) {
    return master_->Handle(request, response);
  }

  const std::shared_ptr<Master> master_;
  Dispatcher& dispatcher_;
  ArenaMessages<compat::RunStepRequest, compat::RunStepResponse> step_messages_;
  ArenaMessages<compat::RunCallableRequest, compat::RunCallableResponse> callable_messages_;
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeMasterServices(Sessions& sessions,
                                                               Dispatcher& dispatcher) {
  const auto master = std::make_shared<Master>(sessions);
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(
      std::make_unique<MasterService<tensorflow::MasterService>>(master, dispatcher));
  services.push_back(
      std::make_unique<MasterService<tensorflow::grpc::MasterService>>(master, dispatcher));
  return services;
}

}  // namespace tensorweir

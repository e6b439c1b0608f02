// Runs whose nodes show their values.
#include "core/runtime/executor.h"
#include "core/runtime/session.h"

namespace tensorweir {

// The session, with other options.
class Session::Watched final : public Environment {
 public:
  Watched(Environment& session, const Watch& watch)
      : session_(session), options_(session.options()) {
    options_.watch = watch;
    options_.log_placement = nullptr;
    // With these, some nodes would be lowered without being run, or give other values.
    options_.optimizations.unroll = options_.optimizations.sparse = false;
  }

  const CompileOptions& options() const override { return options_; }
  std::span<const DeviceInfo> devices() const override { return session_.devices(); }
  bool Supports(int device, const ir::Call& call) const override {
    return session_.Supports(device, call);
  }
  absl::StatusOr<std::unique_ptr<ir::Kernel>> Bind(int device, const ir::Call& call) override {
    return session_.Bind(device, call);
  }
  std::shared_ptr<Variable> FindVariable(const Node& variable_node) override {
    return session_.FindVariable(variable_node);
  }
  absl::StatusOr<std::pair<const Function*, std::shared_ptr<const Region>>> FindFunction(
      std::string_view name) override {
    return session_.FindFunction(name);
  }
  std::shared_ptr<Object> NodeState(const Node& node,
                                    absl::FunctionRef<std::shared_ptr<Object>()> create) override {
    return session_.NodeState(node, create);
  }
  std::shared_ptr<Object> SharedObject(
      std::string_view container, std::string_view name,
      absl::FunctionRef<std::shared_ptr<Object>()> create) override {
    return session_.SharedObject(container, name, create);
  }

 private:
  Environment& session_;
  CompileOptions options_;
};

RunResult Session::RunWatched(const RunRequest& request, const Watch& watch,
                              const StopToken& caller) {
  const StopToken stop = caller.ForRun();
  ASSIGN_OR_RETURN(const Request resolved, Resolve(request));
  ASSIGN_OR_RETURN(const Region region, Prune(resolved));
  Watched environment(*this, watch);
  const auto compile = [&] {
    return std::make_shared<const Plan>(Compile(region, ArgumentsOf(request), environment));
  };
  PlanLocks locks;
  ASSIGN_OR_RETURN(const auto plan, Lock(nullptr, compile, locks, stop));
  PlanCache inner_plans(kMaxInnerPlans);
  Turns turns = TurnsFor(*plan);
  return Execute(environment, inner_plans, *plan, request, locks, turns, stop);
}

}  // namespace tensorweir

#include "core/runtime/session.h"

namespace tensorweir {
namespace {

PlanKey KeyOf(const RunRequest& request, const SessionState& state) {
  PlanKey key;
  key.Add(int64_t{request.checks_updates ? 1 : 0} + (request.has_loss ? 2 : 0) +
          4 * state.capture_count());
  key.Add(std::ssize(request.feeds));
  key.Add(std::ssize(request.fetches));
  for (const auto& [name, value] : request.feeds) {
    key.Add(name);
    key.Add(value.type());
  }
  for (std::string_view name : request.fetches) key.Add(name);
  for (std::string_view name : request.targets) key.Add(name);
  return key;
}

absl::Status CheckFeed(const Edge& edge, const Tensor& value, bool checks_shape) {
  // The consumers of an unsupported node check the type.
  if (edge.node->op == nullptr || !value) return absl::OkStatus();
  const TensorInfo& info = edge.info();
  if (value.dtype() != info.dtype)
    return InvalidArgument("was fed ", value.type(), ", but needs ", info.dtype);
  if (checks_shape && edge.node->op->checks_feeds && !info.shape.IsCompatible(value.shape())) {
    return InvalidArgument("was fed shape ", ShapeString(value.shape()), ", but needs ",
                           info.shape);
  }
  return absl::OkStatus();
}

// Takes the locks of a plan whose assumptions then hold. find(stale) gives any plan but that one.
//
// A plan is compiled without locks, and so for variables that may change before it runs. If they
// did, the next attempt compiles with the locks held.
absl::Status LockCurrentPlan(std::shared_ptr<const Plan>& plan, VariableLocks& locks,
                             const StopToken& stop, const auto& find) {
  for (;;) {
    ASSIGN_OR_RETURN(plan, absl::StatusOr<std::shared_ptr<const Plan>>(find(plan.get())));
    RETURN_IF_ERROR(locks.Acquire(plan, stop));
    if (plan->AssumptionsHold()) return plan->compile_error;
    RETURN_IF_ERROR(stop.Check());
  }
}

}  // namespace

Session::Session(Evaluators evaluators, CompileOptions options,
                 std::shared_ptr<VariableStore> variables)
    : evaluators_(std::move(evaluators)),
      options_(std::move(options)),
      devices_(DevicesOf(evaluators_)),
      state_(std::move(variables)) {}

RunResult Session::Run(const RunRequest& request, const StopToken& caller) {
  const StopToken stop = caller.ForRun();
  absl::StatusOr<PreparedRun> run = Prepare(request, stop);
  return run.ok() ? run->Execute(request, stop) : run.status();
}

absl::StatusOr<PreparedRun> Session::Prepare(const RunRequest& request, const StopToken& stop) {
  const PlanKey key = KeyOf(request, state_);
  bool is_cached = true;
  bool defers_unrolling = unrolled_plans_ >= kMaxEagerlyUnrolled;
  const auto compile = [&]() -> absl::StatusOr<Plan> {
    ASSIGN_OR_RETURN(const Request resolved, Resolve(request));
    ASSIGN_OR_RETURN(const Region region, Prune(resolved));
    is_cached = false;
    Plan plan =
        Compile(region, ArgumentsOf(request),
                {options_, evaluators_, devices_, state_, functions_, stop, defers_unrolling});
    if (plan.unrolling == Unrolling::kDone) ++unrolled_plans_;
    return plan;
  };
  const auto find = [&](const Plan* stale) {
    auto plan = plans_.FindOrCompile(key, stale, compile, stop);
    if (!plan.ok() || (*plan)->runs == nullptr || ++*(*plan)->runs != kRunsBeforeUnrolling + 1)
      return plan;
    // Other callers go on with the present plan meanwhile, and keep it if this one fails.
    defers_unrolling = false;
    auto unrolled = plans_.FindOrCompile(key, plan->get(), compile, stop);
    return unrolled.ok() && (*unrolled)->compile_error.ok() ? unrolled : plan;
  };
  PreparedRun run(*this, options_);
  RETURN_IF_ERROR(LockCurrentPlan(run.plan_, run.locks_, stop, find));
  CountLookup(is_cached);
  return run;
}

std::optional<PreparedRun> Session::TryPrepare(const RunRequest& request, double max_cost) {
  PreparedRun run(*this, options_);
  run.plan_ = plans_.Find(KeyOf(request, state_));
  // Reading one would mean waiting for whatever the device is busy with.
  const auto is_on_device = [](const VariableUse& use) {
    return use.variable->value().memory() != nullptr;
  };
  if (run.plan_ == nullptr || run.plan_->cost > max_cost || !run.locks_.TryAcquire(run.plan_) ||
      !run.plan_->AssumptionsHold() || std::ranges::any_of(run.plan_->variables, is_on_device))
    return std::nullopt;
  return run;
}

absl::StatusOr<PreparedRun> Session::PrepareUncached(Compiler compile,
                                                     const CompileOptions& options,
                                                     const StopToken& stop) {
  PreparedRun run(*this, options);
  RETURN_IF_ERROR(LockCurrentPlan(run.plan_, run.locks_, stop, [&](const Plan*) {
    return std::make_shared<const Plan>(
        compile({options, evaluators_, devices_, state_, functions_, stop}));
  }));
  return run;
}

void Session::CountLookup(bool hit) {
  Account& account = Account::Current();
  (hit ? cache_hits_ : cache_misses_).fetch_add(1, std::memory_order_relaxed);
  (hit ? account.cache_hits : account.cache_misses).fetch_add(1, std::memory_order_relaxed);
}

absl::StatusOr<Request> Session::Resolve(const RunRequest& request, bool checks_shapes) const {
  if (request.fetches.empty() && request.targets.empty())
    return InvalidArgument("a run needs at least one fetch or target");
  Request resolved;
  absl::flat_hash_set<Edge> fed;
  for (const auto& [name, value] : request.feeds) {
    ASSIGN_OR_RETURN(const Edge edge, graph_.FindFeed(name));
    RETURN_IF_ERROR(
        edge.node->WithNodeContext(CheckFeed(edge, value, checks_shapes && options_.checks_feeds)));
    if (!fed.insert(edge).second)
      return edge.node->WithNodeContext(InvalidArgument("output ", edge.port, " is fed twice"));
    resolved.feeds.push_back(edge);
  }
  ASSIGN_OR_RETURN(resolved.fetches, graph_.FindTensors(request.fetches));
  for (const Edge& fetch : resolved.fetches) {
    if (fetch.info().dtype == DType::kVariant)
      return fetch.node->WithNodeContext(InvalidArgument("is a list or an optional, not a tensor"));
    if (fetch.info().dtype != DType::kResource) continue;
    return fetch.node->WithNodeContext(
        InvalidArgument("is a handle, not a tensor; fetch a ReadVariableOp of it"));
  }
  for (std::string_view name : request.targets) {
    ASSIGN_OR_RETURN(resolved.targets.emplace_back(), graph_.FindTarget(name));
  }
  resolved.checks_updates = request.checks_updates;
  if (request.has_loss) resolved.loss = resolved.fetches[0];
  return resolved;
}

int64_t Session::ClearCache() {
  inner_plans_.Clear();
  return plans_.Clear();
}

Session::Stats Session::stats() const {
  Stats stats{graph_.size(), state_.variables().usage(), runs_, plans_.size(), cache_hits_,
              cache_misses_};
  absl::flat_hash_set<const Buffer*> counted;
  for (const PlanCache* cache : {&plans_, &inner_plans_}) {
    for (const auto& plan : cache->plans()) {
      for (const Tensor& constant : plan->constants) {
        if (counted.insert(constant.buffer().get()).second)
          stats.plan_bytes += constant.byte_size();
      }
      stats.working_bytes = std::max(stats.working_bytes, plan->WorkingBytes());
    }
  }
  return stats;
}

absl::Status RunOnce(Session& session, std::vector<const Node*> targets, const StopToken& caller) {
  const StopToken stop = caller.ForRun();
  ASSIGN_OR_RETURN(const Region region, Prune({.targets = std::move(targets)}));
  const auto compile = [&](const Environment& environment) {
    return Compile(region, {}, environment);
  };
  ASSIGN_OR_RETURN(PreparedRun run, session.PrepareUncached(compile, session.options(), stop));
  return run.Execute({}, {}, stop);
}

}  // namespace tensorweir

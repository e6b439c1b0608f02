#include "core/runtime/session.h"

#include "core/graph/variables.h"
#include "core/runtime/executor.h"
#include "kernels/ir/denormals.h"

namespace tensorweir {
namespace {

PlanKey KeyOf(const RunRequest& request) {
  PlanKey key;
  key.Add(int64_t{request.checks_updates ? 1 : 0} + (request.has_loss ? 2 : 0));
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

}  // namespace

Session::Session(Evaluators evaluators, CompileOptions options,
                 std::shared_ptr<VariableStore> variables)
    : evaluators_(std::move(evaluators)),
      options_(std::move(options)),
      variables_(std::move(variables)),
      devices_(DevicesOf(evaluators_)) {}

RunResult Session::Run(const RunRequest& request, const StopToken& caller,
                       const Enclosure& enclosure) {
  const StopToken stop = caller.ForRun();
  PlanLocks locks;
  ASSIGN_OR_RETURN(const auto plan, Prepare(request, locks, stop));
  const auto execute = [&](const StopToken& token) {
    DeviceLeases leases = LeasesFor(*plan);
    return Execute(*this, inner_plans_, *plan, request, locks, leases, token);
  };
  return enclosure && plan->compile_error.ok() ? enclosure(*plan, stop, execute) : execute(stop);
}

absl::StatusOr<std::shared_ptr<const Plan>> Session::PlanFor(const RunRequest& request,
                                                             const StopToken& stop) {
  PlanLocks locks;
  ASSIGN_OR_RETURN(auto plan, Prepare(request, locks, stop));
  RETURN_IF_ERROR(plan->compile_error);
  return plan;
}

absl::StatusOr<std::shared_ptr<const Plan>> Session::Prepare(const RunRequest& request,
                                                             PlanLocks& locks,
                                                             const StopToken& stop) {
  const PlanKey key = KeyOf(request);
  bool is_cached = true;
  const auto compile = [&]() -> absl::StatusOr<std::shared_ptr<const Plan>> {
    ASSIGN_OR_RETURN(const Request resolved, Resolve(request));
    ASSIGN_OR_RETURN(const Region region, Prune(resolved));
    is_cached = false;
    return plans_.Insert(key, Compile(region, ArgumentsOf(request), *this));
  };
  ASSIGN_OR_RETURN(auto plan, Lock(plans_.Find(key), compile, locks, stop));
  if (plan->compile_error.ok()) CountLookup(is_cached);
  return plan;
}

void Session::CountLookup(bool hit) {
  Account& account = Account::Current();
  (hit ? cache_hits_ : cache_misses_).fetch_add(1, std::memory_order_relaxed);
  (hit ? account.cache_hits : account.cache_misses).fetch_add(1, std::memory_order_relaxed);
}

// A plan is compiled without locks, and so for variables that may change before it runs. If they
// did, the next attempt compiles with the locks held.
absl::StatusOr<std::shared_ptr<const Plan>> Session::Lock(
    std::shared_ptr<const Plan> plan,
    absl::FunctionRef<absl::StatusOr<std::shared_ptr<const Plan>>()> compile, PlanLocks& locks,
    const StopToken& stop) {
  for (;; plan = nullptr) {
    if (plan == nullptr) {
      ASSIGN_OR_RETURN(plan, compile());
    }
    RETURN_IF_ERROR(locks.Acquire(plan, stop));
    RETURN_IF_ERROR(stop.Check());
    if (plan->AssumptionsHold()) return plan;
  }
}

std::optional<RunResult> Session::RunIfQuick(const RunRequest& request, double max_cost) {
  const std::shared_ptr<const Plan> plan = plans_.Find(KeyOf(request));
  PlanLocks locks;
  // Reading one would mean waiting for whatever the device is busy with.
  const auto is_on_device = [](const VariableUse& use) {
    return use.variable->value().memory() != nullptr;
  };
  if (plan == nullptr || plan->cost > max_cost || !locks.TryAcquire(plan) ||
      !plan->AssumptionsHold() || std::ranges::any_of(plan->variables, is_on_device))
    return std::nullopt;
  DeviceLeases leases = LeasesFor(*plan);
  if (!leases.TryKeepHost()) return std::nullopt;
  CountLookup(/*hit=*/true);
  return Execute(*this, inner_plans_, *plan, request, locks, leases, {});
}

absl::StatusOr<Batchability> Session::ProveBatchable(const RunRequest& request) {
  ASSIGN_OR_RETURN(const Request resolved, Resolve(request));
  ASSIGN_OR_RETURN(const Region region, Prune(resolved));
  std::vector<TensorType> feeds;
  for (const RunRequest::Feed& feed : request.feeds) feeds.push_back(feed.value.type());
  return tensorweir::ProveBatchable(region, feeds, *this,
                                    std::bind_front(&Session::EvaluateNode, this));
}

absl::StatusOr<std::vector<RowScaling>> Session::ScalingOfFetches(const RunRequest& request,
                                                                  size_t column_feeds,
                                                                  int64_t rows) {
  ASSIGN_OR_RETURN(const Request resolved, Resolve(request, /*checks_shapes=*/false));
  ASSIGN_OR_RETURN(const Region region, Prune(resolved));
  std::vector<TensorType> feeds;
  for (const RunRequest::Feed& feed : request.feeds) feeds.push_back(feed.value.type());
  return FindRowScaling(region, feeds, column_feeds, rows, *this,
                        std::bind_front(&Session::EvaluateNode, this));
}

absl::Status Session::EvaluateNode(const Node& node, std::span<Value> inputs,
                                   std::span<Value> outputs) {
  const Plan plan = CompileNode(node, inputs, *this, {.device = kHost});
  PlanLocks none;
  DeviceLeases leases = LeasesFor(plan);
  return Executor(*this, evaluators_, inner_plans_, none, leases, {})
      .Execute(plan, inputs, outputs);
}

std::vector<Evaluator*> Session::TakersOfFeeds(const RunRequest& request) {
  std::vector<Evaluator*> takers(request.feeds.size());
  const std::shared_ptr<const Plan> plan = plans_.Find(KeyOf(request));
  for (size_t i = 0; plan != nullptr && i < takers.size(); ++i) {
    if (plan->argument_devices[i] != kHost)
      takers[i] = evaluators_[plan->argument_devices[i]].get();
  }
  return takers;
}

Session::Values Session::ArgumentsOf(const RunRequest& request) {
  Values arguments;
  for (const RunRequest::Feed& feed : request.feeds) arguments.push_back({feed.value});
  return arguments;
}

RunResult Session::Execute(Environment& environment, PlanCache& inner_plans, const Plan& plan,
                           const RunRequest& request, PlanLocks& locks, DeviceLeases& leases,
                           const StopToken& stop) {
  Values arguments = ArgumentsOf(request);
  Values results(request.fetches.size());
  const ir::FlushDenormals flush;
  RETURN_IF_ERROR(
      Executor(environment, evaluators_, inner_plans, locks, leases, stop, request.trace)
          .Execute(plan, arguments, results));
  runs_.fetch_add(1, std::memory_order_relaxed);
  return Deliver(request, results);
}

RunResult Session::Deliver(const RunRequest& request, std::span<Value> results) {
  std::vector<Tensor> tensors;
  tensors.reserve(results.size());
  for (size_t i = 0; i < request.fetches.size(); ++i) {
    if (!results[i].tensor)
      return InvalidArgument("the fetch ", Quote(request.fetches[i]),
                             " is on a branch that was not taken");
    tensors.push_back(std::move(results[i].tensor));
  }
  return tensors;
}

absl::StatusOr<Request> Session::Resolve(const RunRequest& request, bool checks_shapes) const {
  if (request.fetches.empty() && request.targets.empty())
    return InvalidArgument("a run needs at least one fetch or target");
  Request resolved;
  absl::flat_hash_set<Edge> fed;
  for (const auto& [name, value] : request.feeds) {
    ASSIGN_OR_RETURN(const Edge edge, graph_.FindTensor(name));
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

absl::Status Session::RunOnce(std::vector<const Node*> targets, const StopToken& caller) {
  const StopToken stop = caller.ForRun();
  ASSIGN_OR_RETURN(const Region region, Prune({.targets = std::move(targets)}));
  PlanLocks locks;
  ASSIGN_OR_RETURN(
      const auto plan,
      Lock(
          nullptr, [&] { return std::make_shared<const Plan>(Compile(region, {}, *this)); }, locks,
          stop));
  const ir::FlushDenormals flush;
  DeviceLeases leases = LeasesFor(*plan);
  return Executor(*this, evaluators_, inner_plans_, locks, leases, stop).Execute(*plan, {}, {});
}

int64_t Session::ClearCache() {
  inner_plans_.Clear();
  return plans_.Clear();
}

Session::Stats Session::stats() const {
  Stats stats{graph_.size(), variables_->usage(), runs_, plans_.size(), cache_hits_, cache_misses_};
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

absl::StatusOr<std::unique_ptr<ir::Kernel>> Session::Bind(int device, const ir::Call& call) {
  return evaluators_[device]->Bind(call);
}

std::shared_ptr<Variable> Session::FindVariable(const Node& variable_node) {
  return variables_->Find(variable_node.attr<std::string>("container"), StoredName(variable_node));
}

absl::StatusOr<std::pair<const Function*, std::shared_ptr<const Region>>> Session::FindFunction(
    std::string_view name) {
  const Function* function = graph_.FindFunction(name);
  if (function == nullptr) return NotFound("the graph has no function ", Quote(name));
  RETURN_IF_ERROR(function->import_error);
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Region>& body = bodies_[function];
  if (body == nullptr) {
    ASSIGN_OR_RETURN(Region region,
                     Prune({function->arguments, function->results, function->effects}));
    body = std::make_shared<const Region>(std::move(region));
  }
  return std::pair(function, body);
}

std::shared_ptr<Object> Session::NodeState(const Node& node,
                                           absl::FunctionRef<std::shared_ptr<Object>()> create) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Object>& state = node_states_[&node];
  if (state == nullptr) state = create();
  return state;
}

absl::flat_hash_map<const Node*, std::shared_ptr<Object>> Session::node_states() {
  const std::lock_guard lock(mutex_);
  return node_states_;
}

}  // namespace tensorweir

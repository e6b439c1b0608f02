#include "core/runtime/session.h"

#include "core/runtime/executor.h"
#include "core/runtime/plan_locks.h"
#include "kernels/ir/denormals.h"

namespace tensorweir {
namespace {

PlanKey KeyOf(const RunRequest& request) {
  PlanKey key;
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

}  // namespace

Session::Session(Evaluators evaluators, CompileOptions options,
                 std::shared_ptr<VariableStore> variables)
    : evaluators_(std::move(evaluators)), options_(options), variables_(std::move(variables)) {
  for (const auto& evaluator : evaluators_) devices_.push_back(evaluator->device());
}

RunResult Session::Run(const RunRequest& request, const StopToken& stop) {
  const PlanKey key = KeyOf(request);
  std::shared_ptr<const Plan> plan = plans_.Find(key);
  PlanLocks locks;
  // A plan is compiled without locks, and so for variables that may change before it runs. If
  // they did, the next attempt compiles with the locks held.
  for (;; plan = nullptr) {
    if (plan == nullptr) {
      ASSIGN_OR_RETURN(const Request resolved, Resolve(request));
      plan = plans_.Insert(key, Compile(resolved, *this));
    }
    RETURN_IF_ERROR(locks.Acquire(plan, stop));
    RETURN_IF_ERROR(stop.Check());
    if (plan->AssumptionsHold()) return Execute(*plan, request, stop);
  }
}

std::optional<RunResult> Session::RunIfQuick(const RunRequest& request, double max_cost) {
  const std::shared_ptr<const Plan> plan = plans_.Find(KeyOf(request));
  PlanLocks locks;
  if (plan == nullptr || plan->cost > max_cost || !locks.TryAcquire(plan) ||
      !plan->AssumptionsHold())
    return std::nullopt;
  return Execute(*plan, request, {});
}

RunResult Session::Execute(const Plan& plan, const RunRequest& request, const StopToken& stop) {
  absl::InlinedVector<Value, 4> arguments;
  for (const RunRequest::Feed& feed : request.feeds) arguments.push_back({feed.value});
  absl::InlinedVector<Value, 4> results(request.fetches.size());
  const ir::FlushDenormals flush;
  RETURN_IF_ERROR(Executor(*this, node_plans_, stop).Run(plan, arguments, results));
  runs_.fetch_add(1, std::memory_order_relaxed);
  std::vector<Tensor> tensors;
  tensors.reserve(results.size());
  for (Value& result : results) tensors.push_back(std::move(result.tensor));
  return tensors;
}

absl::StatusOr<Request> Session::Resolve(const RunRequest& request) const {
  if (request.fetches.empty() && request.targets.empty())
    return InvalidArgument("a run needs at least one fetch or target");
  Request resolved;
  for (const auto& [name, value] : request.feeds) {
    ASSIGN_OR_RETURN(const Edge edge, graph_.FindTensor(name));
    resolved.feeds.push_back({edge, value.type()});
  }
  ASSIGN_OR_RETURN(resolved.fetches, FindTensors(request.fetches));
  for (const Edge& fetch : resolved.fetches) {
    if (fetch.info().dtype != DType::kResource) continue;
    return fetch.node->Blame(
        InvalidArgument("is a handle, not a tensor; fetch a ReadVariableOp of it"));
  }
  for (std::string_view name : request.targets) {
    ASSIGN_OR_RETURN(resolved.targets.emplace_back(), graph_.FindNode(ParseTensorName(name).node));
  }
  return resolved;
}

absl::StatusOr<std::vector<Edge>> Session::FindTensors(
    std::span<const std::string_view> names) const {
  std::vector<Edge> edges;
  for (std::string_view name : names) {
    ASSIGN_OR_RETURN(edges.emplace_back(), graph_.FindTensor(name));
  }
  return edges;
}

int64_t Session::ClearCache() {
  node_plans_.Clear();
  return plans_.Clear();
}

Session::Stats Session::stats() const {
  return {graph_.size(), variables_->usage(), runs_.load(), plans_.size()};
}

absl::StatusOr<std::unique_ptr<ir::Kernel>> Session::Bind(int device, const ir::Call& call) {
  return evaluators_[device]->Bind(call);
}

std::shared_ptr<Variable> Session::FindVariable(std::string_view container, std::string_view name) {
  return variables_->Find(container, name);
}

std::shared_ptr<Object> Session::NodeState(const Node& node,
                                           absl::FunctionRef<std::shared_ptr<Object>()> create) {
  const std::lock_guard lock(node_states_mutex_);
  std::shared_ptr<Object>& state = node_states_[&node];
  if (state == nullptr) state = create();
  return state;
}

}  // namespace tensorweir

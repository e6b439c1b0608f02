#include "core/runtime/prepared_run.h"

#include "core/runtime/executor.h"
#include "core/runtime/session.h"
#include "kernels/ir/denormals.h"

namespace tensorweir {

RunResult PreparedRun::Execute(const RunRequest& request, const StopToken& stop) {
  DeviceLeases leases(session_.evaluators_, session_.devices_, plan_->cost);
  return ExecuteWith(leases, request, stop);
}

std::optional<RunResult> PreparedRun::TryExecute(const RunRequest& request) {
  DeviceLeases leases(session_.evaluators_, session_.devices_, plan_->cost);
  if (!leases.TryKeepHost()) return std::nullopt;
  session_.CountLookup(/*hit=*/true);
  return ExecuteWith(leases, request, {});
}

absl::Status PreparedRun::Execute(std::span<Value> arguments, std::span<Value> results,
                                  const StopToken& stop, RunTrace* trace) {
  DeviceLeases leases(session_.evaluators_, session_.devices_, plan_->cost);
  return ExecuteWith(leases, arguments, results, stop, trace);
}

RunResult PreparedRun::ExecuteWith(DeviceLeases& leases, const RunRequest& request,
                                   const StopToken& stop) {
  if (request.reply_charge != nullptr)
    RETURN_IF_ERROR(ReserveReply(*request.reply_charge, plan_->result_bytes));
  if (request.runs_ahead) leases.RunAhead();
  absl::InlinedVector<Value, 4> arguments = ArgumentsOf(request);
  absl::InlinedVector<Value, 4> results(request.fetches.size());
  RETURN_IF_ERROR(ExecuteWith(leases, arguments, results, stop, request.trace));
  session_.runs_.fetch_add(1, std::memory_order_relaxed);
  return TakeFetches(request, results);
}

absl::Status PreparedRun::ExecuteWith(DeviceLeases& leases, std::span<Value> arguments,
                                      std::span<Value> results, const StopToken& stop,
                                      RunTrace* trace) {
  // Plans that were compiled with other options must not get into the session's cache.
  std::unique_ptr<PlanCache> own_plans;
  if (&options_ != &session_.options_)
    own_plans = std::make_unique<PlanCache>(Session::kMaxInnerPlans, *options_.owner);
  const ir::FlushDenormals flush;
  Executor executor({options_, session_.evaluators_, session_.devices_, session_.state_,
                     session_.functions_, stop},
                    own_plans ? *own_plans : session_.inner_plans_, locks_, leases, trace);
  return executor.Execute(*plan_, arguments, results);
}

absl::InlinedVector<Value, 4> ArgumentsOf(const RunRequest& request) {
  absl::InlinedVector<Value, 4> arguments;
  for (const RunRequest::Feed& feed : request.feeds) arguments.push_back({feed.value});
  return arguments;
}

RunResult TakeFetches(const RunRequest& request, std::span<Value> results) {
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

}  // namespace tensorweir

// A graph with its state and its compiled plans. Every run starts here.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "core/compiler/compile.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/prepared_run.h"

namespace tensorweir {

// Any thread may call any method.
class Session {
 public:
  struct Stats {
    int64_t nodes;
    VariableStore::Usage variables;
    int64_t runs;
    int64_t plans;
    // These count the runs that found their plan in the cache, and the plans compiled for it.
    int64_t cache_hits;
    int64_t cache_misses;
    int64_t plan_bytes = 0;     // The cached plans hold this much in constants.
    int64_t working_bytes = 0;  // One of them sets aside at most this much for a run.
  };
  using Compiler = absl::FunctionRef<Plan(const Environment&)>;

  Session(Evaluators evaluators, CompileOptions options,
          std::shared_ptr<VariableStore> variables = std::make_shared<VariableStore>());

  Graph& graph() { return graph_; }
  SessionState& state() { return state_; }
  const Evaluators& evaluators() const { return evaluators_; }
  std::span<const DeviceInfo> devices() const { return devices_; }
  const CompileOptions& options() const { return options_; }
  const Files& files() const { return options_.files; }
  Environment environment() { return {options_, evaluators_, devices_, state_, functions_}; }

  // Prepares and executes the request, within the limit on a run's time.
  RunResult Run(const RunRequest& request, const StopToken& caller = {});

  // Finds or compiles the request's plan, and waits for the locks of its variables.
  absl::StatusOr<PreparedRun> Prepare(const RunRequest& request, const StopToken& stop);
  // Does the same only if that needs no compiling and no waiting, and if the plan takes at most
  // `max_cost` work, in the units of ir::EstimateCost.
  std::optional<PreparedRun> TryPrepare(const RunRequest& request, double max_cost);
  // Prepares a plan that is not kept. `options` replace the session's for that plan and for those
  // that it compiles as it runs, and must outlive the result.
  absl::StatusOr<PreparedRun> PrepareUncached(Compiler compile, const CompileOptions& options,
                                              const StopToken& stop);

  // Looks up the request's names, and checks its feeds.
  absl::StatusOr<Request> Resolve(const RunRequest& request, bool checks_shapes = true) const;

  // Returns how many plans were dropped.
  int64_t ClearCache();
  Stats stats() const;

 private:
  friend class PreparedRun;

  // A session keeps this many plans for functions, loops and nodes whose shapes change.
  static constexpr size_t kMaxInnerPlans = 4096;
  // Once this many plans have unrolled long loops, shapes evidently vary. Each later plan keeps its
  // loops until it has run so often that unrolling would have paid for itself.
  static constexpr int kMaxEagerlyUnrolled = 4;
  static constexpr int kRunsBeforeUnrolling = 8;

  void CountLookup(bool hit);

  const Evaluators evaluators_;
  const CompileOptions options_;
  const std::vector<DeviceInfo> devices_;
  SessionState state_;
  Graph graph_;
  FunctionBodies functions_{graph_};
  PlanCache plans_{static_cast<size_t>(limits.plans), *options_.owner};
  PlanCache inner_plans_{kMaxInnerPlans, *options_.owner};
  std::atomic<int64_t> unrolled_plans_ = 0;
  std::atomic<int64_t> runs_ = 0;
  std::atomic<int64_t> cache_hits_ = 0;
  std::atomic<int64_t> cache_misses_ = 0;
};

// Runs a request only if Session::TryPrepare succeeds and a core is free. Otherwise does nothing.
inline std::optional<RunResult> TryRun(Session& session, const RunRequest& request,
                                       double max_cost) {
  std::optional<PreparedRun> run = session.TryPrepare(request, max_cost);
  return run ? run->TryExecute(request) : std::nullopt;
}

// Runs nodes once, without keeping a plan. They may be of an edit that is still open.
absl::Status RunOnce(Session& session, std::vector<const Node*> targets, const StopToken& caller);

}  // namespace tensorweir

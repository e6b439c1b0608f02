#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"

#include "core/batching/batchability.h"
#include "core/compiler/compile.h"
#include "core/device/evaluator.h"
#include "core/graph/graph.h"
#include "core/runtime/device_leases.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/plan_locks.h"
#include "core/runtime/trace.h"
#include "core/state/variable_store.h"
#include "core/training/row_scaling.h"

namespace tensorweir {

// The names must stay valid during the run.
struct RunRequest {
  struct Feed {
    std::string_view name;
    Tensor value;
  };
  std::vector<Feed> feeds;
  std::vector<std::string_view> fetches;
  std::vector<std::string_view> targets;
  RunTrace* trace = nullptr;  // If set, the run fills it.
  // With this, the run fails with OUT_OF_RANGE and changes nothing if it would put NaN or an
  // infinity into a variable. With `has_loss` it does so too if the first fetch is not finite.
  bool checks_updates = false;
  bool has_loss = false;
};

// One tensor for each fetch, on the host.
using RunResult = absl::StatusOr<std::vector<Tensor>>;

// What a run that is made in parts has done so far, and has yet to do.
struct PartialRun {
  std::mutex mutex;  // Guards the rest.
  absl::flat_hash_set<Edge> feeds;
  absl::flat_hash_set<Edge> fetches;
  absl::flat_hash_set<const Node*> targets;
  absl::flat_hash_set<Edge> wanted;  // The edges that some part will read.
  absl::flat_hash_map<Edge, Value> values;
  absl::flat_hash_set<const Node*> done;

  bool IsFinished() {
    const std::lock_guard lock(mutex);
    return feeds.empty() && fetches.empty() && targets.empty();
  }
};

// A graph with its variables and compiled plans. Every method can be called from any thread.
class Session final : private Environment {
 public:
  // The least recently used plan goes when there are more.
  static constexpr size_t kMaxInnerPlans = 4096;

  struct Stats {
    int64_t nodes;
    VariableStore::Usage variables;
    int64_t runs;
    int64_t plans;
    // Runs that found their plan in the cache, and plans that were compiled for the cache.
    int64_t cache_hits;
    int64_t cache_misses;
    int64_t plan_bytes = 0;     // Of the constants that the cached plans hold.
    int64_t working_bytes = 0;  // The most that one of them sets aside for a run.
  };
  using Watch = decltype(CompileOptions::watch);
  // Called in place of a plan's steps, while its variables are locked. `execute` runs them.
  using Execution = absl::FunctionRef<RunResult(const StopToken&)>;
  using Enclosure = std::function<RunResult(const Plan&, const StopToken&, Execution execute)>;

  Session(Evaluators evaluators, CompileOptions options,
          std::shared_ptr<VariableStore> variables = std::make_shared<VariableStore>());

  Graph& graph() { return graph_; }
  std::span<const DeviceInfo> devices() const override { return devices_; }
  const Files& files() const { return options_.files; }
  const CompileOptions& options() const override { return options_; }

  RunResult Run(const RunRequest& request, const StopToken& caller = {},
                const Enclosure& enclosure = nullptr);
  // Runs under plans of its own, which show nodes' values as CompileOptions::watch says.
  RunResult RunWatched(const RunRequest& request, const Watch& watch, const StopToken& caller);
  // The plan that Run would use now.
  absl::StatusOr<std::shared_ptr<const Plan>> PlanFor(const RunRequest& request,
                                                      const StopToken& stop);
  // Runs only if that needs no compiling, no waiting and at most `max_cost` work, in the units of
  // ir::EstimateCost. Otherwise does nothing.
  std::optional<RunResult> RunIfQuick(const RunRequest& request, double max_cost);

  // Shows that requests like this one can be joined along their feeds' first axis, or says why it
  // cannot be shown. Scalar feeds are taken to be the same in all.
  absl::StatusOr<Batchability> ProveBatchable(const RunRequest& request);

  // Says how each fetch depends on the number of rows in the first `column_feeds` feeds, for
  // batches of about `rows`. It runs nothing.
  absl::StatusOr<std::vector<RowScaling>> ScalingOfFetches(const RunRequest& request,
                                                           size_t column_feeds, int64_t rows);

  // For each feed of a request that has been run: the device that alone takes it, or else null.
  std::vector<Evaluator*> TakersOfFeeds(const RunRequest& request);

  // Declares a run that is fed and fetched in parts. The request's feeds need no values.
  absl::StatusOr<std::shared_ptr<PartialRun>> BeginPartialRun(const RunRequest& whole);
  // Runs what the request needs and no earlier part has run.
  RunResult RunPart(PartialRun& partial, const RunRequest& request, const StopToken& caller);
  // Checks the request's names.
  absl::Status Validate(const RunRequest& request) const { return Resolve(request).status(); }

  // Runs nodes once, without keeping a plan. They may be of an edit that is still open.
  absl::Status RunOnce(std::vector<const Node*> targets, const StopToken& caller);

  // The variable that a handle node names. It is created, uninitialised, if there is none.
  std::shared_ptr<Variable> FindVariable(const Node& variable_node) override;
  std::shared_ptr<Object> NodeState(const Node& node,
                                    absl::FunctionRef<std::shared_ptr<Object>()> create) override;
  VariableStore& variables() { return *variables_; }
  // All that NodeState has created.
  absl::flat_hash_map<const Node*, std::shared_ptr<Object>> node_states();

  // Returns how many plans were dropped.
  int64_t ClearCache();
  Stats stats() const;

 private:
  class Watched;
  using Values = absl::InlinedVector<Value, 4>;

  absl::StatusOr<Request> Resolve(const RunRequest& request, bool checks_shapes = true) const;
  // Finds or compiles the request's plan, and takes its locks.
  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const RunRequest& request, PlanLocks& locks,
                                                      const StopToken& stop);

  // Takes the locks of a plan whose assumptions then hold. `plan` may be null.
  absl::StatusOr<std::shared_ptr<const Plan>> Lock(
      std::shared_ptr<const Plan> plan,
      absl::FunctionRef<absl::StatusOr<std::shared_ptr<const Plan>>()> compile, PlanLocks& locks,
      const StopToken& stop);
  RunResult Execute(Environment& environment, PlanCache& inner_plans, const Plan& plan,
                    const RunRequest& request, PlanLocks& locks, DeviceLeases& leases,
                    const StopToken& stop);
  // Computes a node without effects on the host.
  absl::Status EvaluateNode(const Node& node, std::span<Value> inputs, std::span<Value> outputs);
  DeviceLeases LeasesFor(const Plan& plan) const { return {evaluators_, devices_, plan.cost}; }
  void CountLookup(bool hit);
  static Values ArgumentsOf(const RunRequest& request);
  static RunResult Deliver(const RunRequest& request, std::span<Value> results);

  bool Supports(int device, const ir::Call& call) const override {
    return evaluators_[device]->Supports(call);
  }
  absl::StatusOr<std::unique_ptr<ir::Kernel>> Bind(int device, const ir::Call& call) override;
  absl::StatusOr<std::pair<const Function*, std::shared_ptr<const Region>>> FindFunction(
      std::string_view name) override;
  std::shared_ptr<Object> SharedObject(
      std::string_view container, std::string_view name,
      absl::FunctionRef<std::shared_ptr<Object>()> create) override {
    return variables_->FindObject(container, name, create);
  }

  const Evaluators evaluators_;
  const CompileOptions options_;
  const std::shared_ptr<VariableStore> variables_;
  const std::vector<DeviceInfo> devices_;

  Graph graph_;
  PlanCache plans_{static_cast<size_t>(limits.plans)};
  PlanCache inner_plans_{kMaxInnerPlans};
  std::atomic<int64_t> runs_ = 0;
  std::atomic<int64_t> cache_hits_ = 0;
  std::atomic<int64_t> cache_misses_ = 0;
  std::mutex mutex_;  // Guards the rest.
  absl::flat_hash_map<const Function*, std::shared_ptr<const Region>> bodies_;
  absl::flat_hash_map<const Node*, std::shared_ptr<Object>> node_states_;
};

}  // namespace tensorweir

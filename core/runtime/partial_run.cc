// The methods of Session that run a request in parts. Each part is a run of its own, which is fed
// what earlier parts computed, and also fetches what later ones will need.
#include "core/runtime/executor.h"
#include "core/runtime/session.h"
#include "kernels/ir/denormals.h"

namespace tensorweir {
namespace {

template <typename T>
absl::Status TakeEach(const std::vector<T>& used, absl::flat_hash_set<T>& left,
                      std::string_view role) {
  for (const T& item : used) {
    if (left.erase(item) == 0)
      return InvalidArgument("a ", role,
                             " was not declared for this partial run, or has been used");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<PartialRun>> Session::BeginPartialRun(const RunRequest& whole) {
  ASSIGN_OR_RETURN(const Request request, Resolve(whole));
  ASSIGN_OR_RETURN(const Region region, Prune(request));
  auto partial = std::make_shared<PartialRun>();
  partial->feeds.insert(request.feeds.begin(), request.feeds.end());
  partial->fetches.insert(request.fetches.begin(), request.fetches.end());
  partial->targets.insert(request.targets.begin(), request.targets.end());
  partial->wanted = partial->fetches;
  ForEachNode(region, [&](const Node& node) {
    partial->wanted.insert(node.inputs.begin(), node.inputs.end());
  });
  return partial;
}

RunResult Session::RunPart(PartialRun& partial, const RunRequest& request,
                           const StopToken& caller) {
  const StopToken stop = caller.ForRun();
  ASSIGN_OR_RETURN(Request part, Resolve(request));
  const std::lock_guard lock(partial.mutex);
  RETURN_IF_ERROR(TakeEach(part.feeds, partial.feeds, "feed"));
  RETURN_IF_ERROR(TakeEach(part.fetches, partial.fetches, "fetch"));
  for (const Node* target : part.targets) partial.targets.erase(target);
  for (size_t i = 0; i < part.feeds.size(); ++i)
    partial.values[part.feeds[i]] = {request.feeds[i].value};

  part.done = partial.done;
  part.feeds.clear();
  std::vector<Value> arguments;
  for (const auto& [edge, value] : partial.values) {
    part.feeds.push_back(edge);
    arguments.push_back(value);
  }
  ASSIGN_OR_RETURN(Region region, Prune(part));
  absl::Status status;
  ForEachNode(region, [&](const Node& node) {
    for (const Edge& input : node.inputs) {
      if (partial.feeds.contains(input))
        status =
            input.node->WithNodeContext(InvalidArgument("is needed, but has not been fed yet"));
    }
  });
  RETURN_IF_ERROR(status);

  std::vector<const Node*> ran;
  for (const Region::Item& item : region.items) {
    if (const auto* loop = std::get_if<std::shared_ptr<const Region>>(&item)) {
      for (const Edge& exit : std::span((*loop)->results).subspan((*loop)->carried))
        ran.push_back(exit.node);
      continue;
    }
    // A variable is named again by each part that uses it, and an Enter belongs to its loop.
    const Node* node = std::get<const Node*>(item);
    if (node->op != nullptr && !node->op->names_variable && node->op->flow != Flow::kEnter)
      ran.push_back(node);
  }
  for (const Node* node : ran) {
    for (int port = 0; port < std::ssize(node->outputs); ++port) {
      if (partial.wanted.contains({node, port})) region.results.push_back({node, port});
    }
  }

  PlanLocks locks;
  const auto compile = [&] {
    return std::make_shared<const Plan>(Compile(region, arguments, *this));
  };
  ASSIGN_OR_RETURN(const auto plan, Lock(nullptr, compile, locks, stop));
  std::vector<Value> results(region.results.size());
  const ir::FlushDenormals flush;
  DeviceLeases leases = LeasesFor(*plan);
  RETURN_IF_ERROR(Executor(*this, evaluators_, inner_plans_, locks, leases, stop, request.trace)
                      .Execute(*plan, arguments, results));
  partial.done.insert(ran.begin(), ran.end());
  for (size_t i = request.fetches.size(); i < results.size(); ++i)
    partial.values.try_emplace(region.results[i], std::move(results[i]));
  return Deliver(request, results);
}

}  // namespace tensorweir

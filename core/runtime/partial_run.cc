#include "core/runtime/partial_run.h"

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

absl::StatusOr<std::shared_ptr<PartialRun>> PartialRun::Begin(Session& session,
                                                              const RunRequest& whole) {
  auto partial = std::make_shared<PartialRun>(session);
  RETURN_IF_ERROR(partial->Declare(whole));
  return partial;
}

absl::Status PartialRun::Declare(const RunRequest& whole) {
  ASSIGN_OR_RETURN(const Request request, session_.Resolve(whole));
  ASSIGN_OR_RETURN(const Region region, Prune(request));
  absl::flat_hash_set<Edge> wanted(request.fetches.begin(), request.fetches.end());
  ForEachNode(region,
              [&](const Node& node) { wanted.insert(node.inputs.begin(), node.inputs.end()); });
  const MutexLock lock(mutex_);
  feeds_.insert(request.feeds.begin(), request.feeds.end());
  fetches_.insert(request.fetches.begin(), request.fetches.end());
  targets_.insert(request.targets.begin(), request.targets.end());
  wanted_ = std::move(wanted);
  return charge_.Add(static_cast<int64_t>(sizeof(PartialRun) + wanted_.capacity() * sizeof(Edge)));
}

bool PartialRun::IsFinished() {
  const MutexLock lock(mutex_);
  return feeds_.empty() && fetches_.empty() && targets_.empty();
}

RunResult PartialRun::RunPart(const RunRequest& request, const StopToken& caller) {
  const StopToken stop = caller.ForRun();
  ASSIGN_OR_RETURN(Request part, session_.Resolve(request));
  const MutexLock lock(mutex_);
  RETURN_IF_ERROR(TakeEach(part.feeds, feeds_, "feed"));
  RETURN_IF_ERROR(TakeEach(part.fetches, fetches_, "fetch"));
  for (const Node* target : part.targets) targets_.erase(target);
  for (size_t i = 0; i < part.feeds.size(); ++i) values_[part.feeds[i]] = {request.feeds[i].value};

  part.done = done_;
  part.feeds.clear();
  std::vector<Value> arguments;
  for (const auto& [edge, value] : values_) {
    part.feeds.push_back(edge);
    arguments.push_back(value);
  }
  ASSIGN_OR_RETURN(Region region, Prune(part));
  absl::Status status;
  ForEachNode(region, [&](const Node& node) {
    mutex_.AssertHeld();
    for (const Edge& input : node.inputs) {
      if (feeds_.contains(input))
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
      if (wanted_.contains({node, port})) region.results.push_back({node, port});
    }
  }

  const auto compile = [&](const Environment& environment) {
    return Compile(region, arguments, environment);
  };
  ASSIGN_OR_RETURN(PreparedRun run, session_.PrepareUncached(compile, session_.options(), stop));
  std::vector<Value> results(region.results.size());
  RETURN_IF_ERROR(run.Execute(arguments, results, stop, request.trace));
  done_.insert(ran.begin(), ran.end());
  for (size_t i = request.fetches.size(); i < results.size(); ++i)
    values_.try_emplace(region.results[i], std::move(results[i]));
  return TakeFetches(request, results);
}

}  // namespace tensorweir

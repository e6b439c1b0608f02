#include "server/adapters/adapter_pool.h"

#include "core/adapters/adapted_session.h"
#include "core/formats/models/huggingface_model.h"
#include "core/formats/models/onnx_model.h"
#include "core/graph/variables.h"

namespace tensorweir {

absl::StatusOr<std::shared_ptr<AdapterPool>> AdapterPool::Make(const OpenSession& like,
                                                               lora::Base base,
                                                               std::shared_ptr<AdapterPool> trunk) {
  CompileOptions options = like.session.options();
  // Only TensorFlow Serving's clients count on feeds that do not have their declared shapes.
  options.checks_feeds |=
      base.model.format == kHuggingFaceFormat || base.model.format == kOnnxFormat;
  auto pool = std::make_shared<AdapterPool>();
  pool->trunk_ = std::move(trunk);
  pool->open_ = std::make_shared<OpenSession>(like.session.evaluators(), options,
                                              std::make_shared<VariableStore>(), like.batches);
  OpenSession& open = *pool->open_;
  ASSIGN_OR_RETURN(const auto inputs, lora::BuildForAnyAdapter(base, options.owner, open.session));
  for (const auto& [weight, input] : inputs) {
    pool->weights_.push_back(weight);
    pool->inputs_.push_back(input);
  }
  open.batcher.ServeAdapters(pool->inputs_);
  if (like.batcher.allows_padding()) open.batcher.AllowPadding();
  for (const Node* node : WithCallees(open.session.graph(), open.session.graph().nodes())) {
    if (node->op != nullptr && node->op->names_variable)
      pool->handles_.emplace(StoredName(*node), node);
  }
  auto model = std::make_shared<Model>();
  model->signatures = std::move(base.model.signatures);
  open.model = std::move(model);
  pool->base_ = std::move(base.weights);
  return pool;
}

std::optional<std::vector<const Node*>> AdapterPool::ReadsOf(const std::string& variable) const {
  const Graph& graph = open_->session.graph();
  std::vector<const Node*> reads;
  for (auto [entry, end] = handles_.equal_range(variable); entry != end; ++entry) {
    // A handle within a function is no node of the graph.
    if (graph.TryNode(entry->second->name) != entry->second) return std::nullopt;
    for (const Node* consumer : graph.ConsumersOf(*entry->second)) {
      if (consumer->op_name != "ReadVariableOp") return std::nullopt;
      reads.push_back(consumer);
    }
  }
  return reads;
}

absl::StatusOr<std::shared_ptr<const lora::Split>> AdapterPool::Split(
    const RunRequest& request, std::span<const Node* const> replaced) {
  constexpr size_t kMaxSplits = 256;
  PlanKey key;
  key.Add(std::ssize(request.feeds));
  key.Add(std::ssize(request.fetches));
  for (const RunRequest::Feed& feed : request.feeds) key.Add(feed.name);
  for (const std::string_view name : request.fetches) key.Add(name);
  for (const Node* node : replaced) key.Add(node);
  if (const MutexLock lock(mutex_); splits_.contains(key.bytes())) return splits_.at(key.bytes());
  ASSIGN_OR_RETURN(lora::Split split,
                   lora::SplitRequest(open_->session.graph(), request, replaced));
  const MutexLock lock(mutex_);
  if (splits_.size() == kMaxSplits) splits_.clear();
  return splits_[key.bytes()] = std::make_shared<const lora::Split>(std::move(split));
}

}  // namespace tensorweir

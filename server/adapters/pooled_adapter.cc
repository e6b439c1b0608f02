#include "server/adapters/pooled_adapter.h"

#include "base/files/mapped_copy.h"
#include "core/adapters/merge.h"
#include "core/ops/support/host_tensor.h"
#include "core/storage/checkpoints.h"

namespace tensorweir {
namespace {

// Moves the float32 values into one mapped file, so that the system can drop the pages of an
// adapter that nobody calls. They stay as they are if it cannot be written.
void MapValues(NamedTensors& values) {
  // Each tensor starts as a buffer of its own would.
  constexpr int64_t kAlignment = Buffer::kAlignment / sizeof(float);
  const auto padded = [](const Tensor& value) {
    return value.dtype() == DType::kFloat32 ? CeilDiv(value.size(), kAlignment) * kAlignment : 0;
  };
  int64_t size = 0;
  for (const auto& [name, value] : values) size += padded(value);
  // A process may have only so many mappings.
  constexpr int64_t kMinMappedElements = 64 << 10;
  if (size < kMinMappedElements) return;
  absl::StatusOr<Tensor> joined = Zeros({DType::kFloat32, {size}});
  if (!joined.ok()) return;
  int64_t start = 0;
  for (const auto& [name, value] : values) {
    if (padded(value) > 0) CopyElements(value, 0, *joined, start, value.size());
    start += padded(value);
  }
  absl::StatusOr<std::shared_ptr<const void>> mapping = MapCopy(joined->bytes());
  // The pages still count, since any of them may be read, and the file may itself be in memory.
  Charge charge;
  if (!mapping.ok() || !charge.Add(joined->byte_size()).ok()) return;
  const Tensor mapped(
      joined->type(),
      Buffer::BorrowMapping(*std::move(mapping), joined->byte_size(), std::move(charge)));
  start = 0;
  for (auto& [name, value] : values) {
    if (padded(value) > 0) value = Piece(mapped, start, value.shape());
    start += padded(value);
  }
}

}  // namespace

std::shared_ptr<PooledAdapter> PooledAdapter::Make(std::shared_ptr<AdapterPool> pool,
                                                   const state::Adapter& spec,
                                                   std::span<const std::string> classes) {
  auto adapter = std::make_shared<PooledAdapter>();
  adapter->spec_ = spec;
  for (const lora::Target& target : adapter->spec_.targets()) {
    if (!std::ranges::binary_search(pool->weights(), target.weight())) return nullptr;
    adapter->targets_[target.weight()] = &target;
  }
  for (const std::string& name : adapter->spec_.saved_variables()) {
    const std::optional<std::vector<const Node*>> reads = pool->ReadsOf(name);
    if (!reads) return nullptr;
    adapter->replaced_.insert(adapter->replaced_.end(), reads->begin(), reads->end());
    adapter->replacements_.resize(adapter->replaced_.size(), name);
  }
  const Node* names = pool->open()->session.graph().TryNode(huggingface::kClassesNode);
  if (spec.build().head_outputs() > 1 && names != nullptr) {
    adapter->classes_ = Tensor::Of<std::string>({std::ssize(classes)}, classes);
    adapter->replaced_.push_back(names);
    adapter->replacements_.emplace_back();
  }
  adapter->pool_ = std::move(pool);
  return adapter;
}

std::shared_ptr<const PooledAdapter> PooledAdapter::OfValues(std::shared_ptr<AdapterPool> pool,
                                                             const lora::AdapterValues& adapter,
                                                             std::span<const std::string> classes) {
  const std::shared_ptr<PooledAdapter> pooled = Make(std::move(pool), adapter.spec, classes);
  if (pooled != nullptr) MapValues(pooled->values_ = adapter.values);
  return pooled;
}

std::shared_ptr<const PooledAdapter> PooledAdapter::OfSession(std::shared_ptr<AdapterPool> pool,
                                                              const state::Adapter& spec,
                                                              std::span<const std::string> classes,
                                                              std::shared_ptr<OpenSession> source) {
  const std::shared_ptr<PooledAdapter> pooled = Make(std::move(pool), spec, classes);
  if (pooled == nullptr) return nullptr;
  pooled->handles_ = lora::HandlesOf(source->session.graph(), spec);
  pooled->source_ = std::move(source);
  // A snapshot lacks a variable that none of its signatures reads.
  return pooled->handles_.size() == lora::VariablesOf(spec).size() ? pooled : nullptr;
}

absl::StatusOr<NamedTensors> PooledAdapter::TakeValues(const StopToken& stop) const {
  ASSIGN_OR_RETURN(NamedTensors values, Snapshot(source_->session, handles_, stop));
  for (auto& [name, value] : values) {
    ASSIGN_OR_RETURN(value, value.In(nullptr));
  }
  // The session's owner can give its variables any shape.
  for (const lora::Target& target : spec_.targets())
    RETURN_IF_ERROR(lora::CheckFactors(target, values));
  return values;
}

std::vector<Factors> PooledAdapter::FactorsFor(const AdapterPool& pool,
                                               const NamedTensors& values) const {
  std::vector<Factors> factors(pool.inputs().size());
  for (size_t i = 0; i < factors.size(); ++i) {
    const auto found = targets_.find(pool.weights()[i]);
    if (found == targets_.end()) continue;
    const lora::Target& target = *found->second;
    Factors pair{values.at(lora::NameOfA(target)), values.at(lora::NameOfB(target)),
                 static_cast<float>(lora::ScaleOf(target))};
    // The trunk's pool has a head of another size, which it never runs for this adapter.
    if (pair.a.size() == target.rank() * pool.inputs()[i].inputs &&
        pair.b.size() == target.rank() * pool.inputs()[i].outputs)
      factors[i] = std::move(pair);
  }
  return factors;
}

RunResult PooledAdapter::RunTrunk(const RunRequest& request, const NamedTensors& values,
                                  const StopToken& stop, Batcher::Observer observe) const {
  const AdapterPool& trunk = pool_->trunk();
  OpenSession& open = *trunk.open();
  const std::vector<Factors> factors = FactorsFor(trunk, values);
  if (open.batches) return open.batcher.Run(request, stop, observe, factors);
  const AdaptedItems all{factors};
  ASSIGN_OR_RETURN(const RunRequest whole, WithFactors(request, trunk.inputs(), {&all, 1}, 1));
  return open.session.Run(whole, stop);
}

RunResult PooledAdapter::Run(const RunRequest& request, const StopToken& stop,
                             Batcher::Observer observe) const {
  NamedTensors taken;
  if (source_ != nullptr) {
    ASSIGN_OR_RETURN(taken, TakeValues(stop));
  }
  const NamedTensors& values = source_ != nullptr ? taken : values_;
  if (replaced_.empty()) return RunTrunk(request, values, stop, observe);

  ASSIGN_OR_RETURN(const auto split, pool_->Split(request, replaced_));
  RunRequest tail = request;
  if (!split->cut.empty()) {
    const RunRequest trunk{.feeds = request.feeds,
                           .fetches = {split->cut.begin(), split->cut.end()}};
    ASSIGN_OR_RETURN(std::vector<Tensor> cut, RunTrunk(trunk, values, stop, observe));
    for (size_t i = 0; i < cut.size(); ++i)
      tail.feeds.push_back({split->cut[i], std::move(cut[i])});
  }
  Session& session = pool_->open()->session;
  const auto is_read = [&](std::string_view name) {
    return split->tail_reads.contains(session.graph().TryTarget(name));
  };
  // The tail would otherwise have a plan for each length of the trunk's inputs.
  std::erase_if(tail.feeds, [&](const RunRequest::Feed& feed) { return !is_read(feed.name); });
  for (size_t i = 0; i < replaced_.size(); ++i) {
    if (!split->tail_reads.contains(replaced_[i])) continue;
    tail.feeds.push_back({replaced_[i]->name, replacements_[i].empty()
                                                  ? classes_
                                                  : values.find(replacements_[i])->second});
  }
  const std::vector<Factors> factors = FactorsFor(*pool_, values);
  for (size_t i = 0; i < factors.size(); ++i) {
    if (!is_read(pool_->inputs()[i].name)) continue;
    const AdaptedItems own{{&factors[i], 1}};
    ASSIGN_OR_RETURN(tail, WithFactors(std::move(tail), {&pool_->inputs()[i], 1}, {&own, 1}, 1));
  }
  return session.Run(tail, stop);
}

}  // namespace tensorweir

#include "core/autodiff/averaging.h"

#include <map>

#include "core/graph/variables.h"

namespace tensorweir {
namespace {

// A smaller bucket would take longer to set up than to send. A gradient of this size goes alone,
// uncopied.
constexpr int64_t kBucketElements = 1 << 16;

using Bucket = std::vector<Gradient*>;

// Returns the buckets in the order in which the backward pass fills them.
std::vector<Bucket> FillBuckets(std::span<VariableUpdate> updates) {
  std::vector<VariableUpdate*> order;
  for (VariableUpdate& update : updates) order.push_back(&update);
  std::ranges::stable_sort(order, {}, [](const VariableUpdate* update) {
    return update->gradient.values.edge.node->id;
  });
  std::vector<Bucket> buckets;
  std::map<DType, std::pair<Bucket, int64_t>> open;
  for (VariableUpdate* update : order) {
    const TensorInfo& value = DeclaredValue(*update->handle);
    if (update->gradient.indices || !value.shape.is_known() ||
        value.shape.size() >= kBucketElements) {
      buckets.push_back({&update->gradient});
      continue;
    }
    auto& [bucket, elements] = open[value.dtype];
    bucket.push_back(&update->gradient);
    elements += value.shape.size();
    if (elements < kBucketElements) continue;
    buckets.push_back(std::move(bucket));
    open.erase(value.dtype);
  }
  for (auto& [dtype, rest] : open) buckets.push_back(std::move(rest.first));
  return buckets;
}

Expr Merged(const Expr& x, bool gathers) {
  const Expr pending = Op("CollectiveStart", {x}, {{"merge", gathers ? "gather" : "sum"}});
  return Op("CollectiveDone", {pending, x}, {{"gathers", gathers}});
}

Expr Weighted(const Expr& x, const Expr& share, bool gathers) {
  return Merged(x * Cast(share, x.dtype()), gathers);
}

void AverageTogether(const Bucket& bucket, const Expr& share) {
  std::vector<Expr> parts;
  std::vector<Expr> sizes;
  for (const Gradient* gradient : bucket) {
    parts.push_back(gradient->values);
    sizes.push_back(Op("Size", {gradient->values}));
  }
  const Expr zero = share.builder->Scalar(DType::kInt32, 0);
  const Expr means = Op("SplitV", {Weighted(Join(parts), share, false), Op("Pack", sizes), zero},
                        {{"num_split", std::ssize(bucket)}});
  for (int i = 0; i < std::ssize(bucket); ++i)
    bucket[i]->values = Reshape(means.output(i), ShapeOf(parts[i]));
}

}  // namespace

void AverageOverRanks(GraphBuilder& builder, std::span<VariableUpdate> updates) {
  const Expr share = builder.Op("CollectiveRank", {}).output(2);
  for (const Bucket& bucket : FillBuckets(updates)) {
    if (bucket.size() > 1) {
      AverageTogether(bucket, share);
      continue;
    }
    // Repeated rows add up, so the sum of sparse gradients is all their rows.
    auto& [values, indices] = *bucket[0];
    values = Weighted(values, share, /*gathers=*/static_cast<bool>(indices));
    if (indices) indices = Merged(indices, /*gathers=*/true);
  }
}

}  // namespace tensorweir

// Sparse tensors as variants, which is how they are components of a dataset's elements.
#pragma once

#include "core/ops/support/containers.h"

namespace tensorweir::tf_data {

// Its items are the indices, the values and the dense shape.
struct SparseVariant final : ContainerOf<SparseVariant> {
  static constexpr std::string_view kNoun = "a sparse tensor";
};

// Returns a container of these items, at the tenant's expense.
template <typename Kind>
absl::StatusOr<Value> VariantOf(std::vector<Value> items) {
  const auto container = std::make_shared<Kind>();
  for (const Value& item : items) RETURN_IF_ERROR(container->Admit(item));
  container->items = std::move(items);
  RETURN_IF_ERROR(container->Recharge());
  return Value{.object = container};
}

}  // namespace tensorweir::tf_data

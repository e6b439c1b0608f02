#include "core/graph/op_registry.h"

#include "absl/log/absl_check.h"

namespace tensorweir {

OpRegistry& OpRegistry::Mutable() {
  static auto* const registry = new OpRegistry;
  return *registry;
}

const OpRegistry& OpRegistry::Global() { return Mutable(); }

const OpDef* OpRegistry::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

OpFamily::OpFamily(void (*declare)(OpRegistry&)) {
  OpRegistry& registry = OpRegistry::Mutable();
  const size_t first = registry.defs_.size();
  declare(registry);
  for (size_t i = first; i < registry.defs_.size(); ++i) {
    OpDef& op = registry.defs_[i];
    op.Finish();
    ABSL_CHECK(registry.by_name_.emplace(op.name, &op).second) << op.name << " is declared twice";
  }
}

}  // namespace tensorweir

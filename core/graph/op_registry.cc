#include "core/graph/op_registry.h"

#include <ranges>

#include "absl/log/absl_check.h"
#include "base/errors.h"
#include "base/spelling.h"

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

absl::Status OpRegistry::NoSuchOp(std::string_view name) const {
  return Unimplemented("this server has no op ", Quote(name),
                       DidYouMean(name, std::views::keys(by_name_)));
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

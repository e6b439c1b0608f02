#include "core/compiler/ir/function_bodies.h"

namespace tensorweir {

absl::StatusOr<std::pair<const Function*, std::shared_ptr<const Region>>> FunctionBodies::Find(
    std::string_view name) {
  const Function* function = graph_.FindFunction(name);
  if (function == nullptr) return NotFound("the graph has no function ", Quote(name));
  RETURN_IF_ERROR(function->import_error);
  const MutexLock lock(mutex_);
  std::shared_ptr<const Region>& body = bodies_[function];
  if (body == nullptr) {
    ASSIGN_OR_RETURN(Region region,
                     Prune({function->arguments, function->results, function->effects}));
    body = std::make_shared<const Region>(std::move(region));
  }
  return std::pair(function, body);
}

}  // namespace tensorweir

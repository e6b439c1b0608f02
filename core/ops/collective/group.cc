#include "core/ops/collective/group.h"

namespace tensorweir {
namespace {

thread_local Group* current = nullptr;

}  // namespace

Group& Group::Current() {
  static auto* const alone = new Group();
  return current == nullptr ? *alone : *current;
}

Group::Scope::Scope(Group& group) : outer_(std::exchange(current, &group)) {}

Group::Scope::~Scope() { current = outer_; }

}  // namespace tensorweir

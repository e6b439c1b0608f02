#include "core/compiler/lower/guards.h"

namespace tensorweir {

// Looking further up would make a long chain of conditions quadratic, and only saves a step.
constexpr int kMaxAncestors = 32;

bool Guards::Implies(int inner, int outer) const {
  for (int i = 0; i < kMaxAncestors && infos_[inner].depth > infos_[outer].depth; ++i)
    inner = infos_[inner].parent;
  return inner == outer || outer == kAlways;
}

int Guards::Both(int a, int b) {
  if (a == kNever || b == kNever) return kNever;
  if (Implies(a, b)) return a;
  if (Implies(b, a)) return b;
  return Live(a, {.buffer = builder_.Constant(Tensor::Scalar(DType::kBool, 1)).buffer, .guard = b});
}

int Guards::Either(std::span<const int> guards) const {
  if (guards.size() == 1) return guards[0];
  return guards.size() == 2 && infos_[guards[0]].opposite == guards[1] ? infos_[guards[0]].parent
                                                                       : kNever;
}

std::pair<int, int> Guards::Split(int parent, const Operand& input, bool by_value) {
  const auto [entry, is_new] =
      splits_.try_emplace({parent, input.buffer, input.guard, by_value}, program_.guard_count);
  const int first = entry->second;
  if (is_new) {
    program_.guard_count += 2;
    for (int opposite : {first + 1, first})
      infos_.push_back({parent, infos_[parent].depth + 1, opposite});
    const int current = builder_.guard();
    builder_.set_guard(parent);
    builder_.Append({Decide{first, first + 1, by_value}, {input}}, {});
    builder_.set_guard(current);
  }
  return {first, first + 1};
}

}  // namespace tensorweir

// Guards: the conditions under which steps run, which Switch and Merge lower to.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/ir/program_builder.h"

namespace tensorweir {

// Makes guards, and the instructions that decide them. Each guard implies its parent, and most
// combinations of guards can be read off that tree without an instruction.
class Guards {
 public:
  Guards(Program& program, ProgramBuilder& builder) : program_(program), builder_(builder) {}

  // Returns a guard that holds just if both `a` and `b` do.
  int Both(int a, int b);
  // Returns the guards, under `parent`, for a false and for a true scalar.
  std::pair<int, int> Branch(int parent, const Operand& predicate) {
    return Split(parent, predicate, /*by_value=*/true);
  }
  // Returns the guard, under `parent`, that `value` is live.
  int Live(int parent, const Operand& value) {
    return Split(parent, value, /*by_value=*/false).second;
  }
  // Returns the guard that holds just if one of `guards` does, or kNever if that takes an
  // instruction.
  int Either(std::span<const int> guards) const;

 private:
  struct Info {
    int parent = kAlways;
    int depth = 0;
    int opposite = -1;
  };

  std::pair<int, int> Split(int parent, const Operand& input, bool by_value);
  bool Implies(int inner, int outer) const;

  Program& program_;
  ProgramBuilder& builder_;
  std::vector<Info> infos_ = std::vector<Info>(kNever + 1);
  absl::flat_hash_map<std::tuple<int, int, int, bool>, int> splits_;
};

}  // namespace tensorweir

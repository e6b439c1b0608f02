// Finds which of a program's float32 buffers hold only small integers, or only bfloat16 values.
#pragma once

#include <optional>
#include <vector>

#include "core/compiler/ir/program.h"

namespace tensorweir {

// An IntegerRange describes a buffer whose elements are all integers from `low` to `high`.
struct IntegerRange {
  double low;
  double high;
  // If set, the elements and zero are among 256 consecutive integers. Which those are may be known
  // only at run time, as when a zero point has been subtracted.
  bool fits_byte = false;
};

// Follows a buffer back through a few casts, subtractions and copies. The program may grow
// meanwhile, but its instructions must stay as they are.
class ValueRanges {
 public:
  explicit ValueRanges(const Program& program);

  // Returns null for a constant, an argument or a buffer that was added later.
  const Instruction* DefinerOf(int buffer) const;
  std::optional<IntegerRange> IntegersIn(int buffer) const { return IntegersIn(buffer, kMaxDepth); }
  bool FitsBfloat16(int buffer) const { return FitsBfloat16(buffer, kMaxDepth); }

 private:
  // This limit, with one on the inputs of a copy, keeps the cost of a question constant.
  static constexpr int kMaxDepth = 5;

  std::optional<IntegerRange> IntegersIn(int buffer, int depth) const;
  std::optional<IntegerRange> IntegersInCopy(const Instruction& copy, int depth) const;
  bool FitsBfloat16(int buffer, int depth) const;

  const Program& program_;
  std::vector<const Instruction*> definers_;
};

// Returns the function of a Map that has just one, or kInput for one that only copies.
std::optional<ir::Fn> OnlyFunctionOf(const Instruction& instruction);

}  // namespace tensorweir

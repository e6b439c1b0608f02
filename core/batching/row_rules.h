// Which ops keep the items of a batch apart.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/graph/node.h"

namespace tensorweir {

// How a value depends on the batch.
enum class Dependence : uint8_t {
  kNone,
  kRows,     // Its first axis has the same number of rows for each item, made from that item alone.
  kSizes,    // It is a few integers, each a constant times a power of the number of items.
  kUnproven  // Nothing may use it.
};

// A node whose shapes fit at several sizes of the batch. At each, its inputs and outputs of rows
// have the same other dimensions, and a first one in proportion to the batch.
struct RowFacts {
  const Node& node;
  std::span<const Dependence> dependences;
  std::span<const TensorInfo* const> inputs;  // At one of those sizes.

  bool has_rows(int input) const { return dependences[input] == Dependence::kRows; }
};

struct RowRule {
  // Whether each row of the outputs then comes from the same row of the inputs alone. Null if the
  // op is not known to work on rows.
  bool (*holds)(const RowFacts&) = nullptr;
  // The input that may give an output's shape in terms of the batch's size, or -1.
  int sizes_input = -1;
  // Whether an item may get another number of rows.
  bool regroups = false;
  // Whether only its first output is rows.
  bool has_side_outputs = false;
  // Whether it reads nothing but the shapes of its inputs.
  bool measures = false;
  // How many of its first inputs may be sizes, if its results are to be sizes too.
  int computes_sizes = 0;
};

// An op without a rule of its own gets the default, and so is never given a batch.
const RowRule& RowRuleOf(std::string_view op);
std::vector<std::string_view> OpsWithRowRules();

}  // namespace tensorweir

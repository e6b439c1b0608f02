// The attributes of a TreeEnsemble node, and the check that they describe trees.
//
// A split compares one feature with its threshold, and has a child for each outcome. A root or a
// child is the position of a split, or the complement (~i) of that of a leaf. Splits may share
// children. A leaf has some votes, each a weight for one target, and the votes are listed leaf by
// leaf. `members` has the set of each kMember split in turn, each ended by a NaN.
#pragma once

#include "core/graph/node.h"

namespace tensorweir {

// The numbers are ONNX's.
enum class Comparison : uint8_t {
  kLessEqual,
  kLess,
  kGreaterEqual,
  kGreater,
  kEqual,
  kNotEqual,
  kMember
};

struct ForestExtent {
  int64_t features = 0;  // A row must have at least this many.
  double steps = 0;      // A row meets at most this many splits and votes.
};

// Returns INVALID_ARGUMENT for lists that disagree, an index out of range, or a cycle.
absl::StatusOr<ForestExtent> CheckForest(const Node& node);

}  // namespace tensorweir

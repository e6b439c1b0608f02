// Calls that depend on one another, and that a device can still run in one pass.
#pragma once

#include <vector>

#include "kernels/ir/primitive.h"

namespace tensorweir::ir {

// A chain is one call of any kind, or has one of these forms, in which no Map has rows:
//
// - A Map, and a Copy whose windows do not overlap. The Map writes its results to their windows.
// - A ReduceColumns, or a Map and ReduceColumns of its results, whose tables have one shape. Then
//   any number of Maps over the reduced positions, as when a sum becomes a mean. They may read
//   results of the reductions and of each other, each whole and in order, but none of the first
//   Map.
struct Chain {
  // An input of a later call is all of an output of the first call, which is a Map.
  struct Link {
    int call;
    int input;
    int output;
  };

  std::vector<Call> calls;
  std::vector<Link> links;
  // These outputs of the first call are read through links alone, and so need not be stored.
  std::vector<int> unstored;
};

}  // namespace tensorweir::ir

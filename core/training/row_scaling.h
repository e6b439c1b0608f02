// Tells a mean over a batch's rows from a sum. Ranks average their results, which gives that of the
// whole batch only for a mean.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/ir/environment.h"

namespace tensorweir {

enum class RowScaling : uint8_t {
  kUnknown,     // It passes through something that cannot be followed.
  kCollective,  // The graph merges it over the ranks with a collective op of its own.
  kMean,        // It is a mean over the rows, plus anything that does not depend on them.
  kMeanOfEach,  // It has elements for each row, and their sum is a mean over the rows.
  kEach,        // It has elements for each row, which do not depend on how many rows there are.
  kSum,         // It, or one of its terms, grows or shrinks with the number of rows.
  kNonlinear,   // It is some other function of the rows together, such as the root of a mean.
};

// Classifies each of the region's results. `feeds` are the types of its arguments, of which the
// first `columns` are batches of about `rows` rows.
std::vector<RowScaling> FindRowScaling(const Region& region, std::span<const TensorType> feeds,
                                       size_t columns, int64_t rows,
                                       const Environment& environment);

}  // namespace tensorweir

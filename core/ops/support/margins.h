// Reads the `paddings` and `crops` inputs of ops.
#pragma once

#include "core/ops/support/op.h"

namespace tensorweir {

// Says what to add to, or take from, each end of some dimensions.
struct Margins {
  Dims before;
  Dims after;

  // Reads a matrix with a row for each dimension.
  static Margins Of(const Tensor& pairs) {
    Margins margins;
    const Dims values = pairs.ToInts();
    for (size_t i = 0; i < values.size(); ++i)
      (i % 2 == 0 ? margins.before : margins.after).push_back(values[i]);
    return margins;
  }

  // Checks a `const` input, and reads it if it is known.
  static absl::StatusOr<std::optional<Margins>> FromInput(const ShapeContext& c, int input,
                                                          int64_t rows) {
    const PartialShape needed = Dims{rows, 2};
    if (!c.shape(input).IsCompatible(needed)) return c.BadShape(input, absl::StrCat("be ", needed));
    if (c.constant(input) == nullptr) return std::nullopt;
    for (int64_t value : c.constant(input)->ToInts())
      REQUIRE(value >= 0, "input '", c.node().input_arg(input).name,
              "' must not be negative, but has ", value);
    return Of(*c.constant(input));
  }

  int64_t total(int axis) const { return AddSizes(before[axis], after[axis]); }
};

}  // namespace tensorweir

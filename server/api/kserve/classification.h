// Turns an output into its highest classes, as Triton's classification extension does.
#pragma once

#include <span>
#include <string>

#include "core/tensor/tensor.h"

namespace tensorweir::kserve {

// Returns up to `count` strings of the form SCORE:INDEX or SCORE:INDEX:LABEL, the highest first.
// With `has_batch`, each row of `scores` has its own.
absl::StatusOr<Tensor> Classify(const Tensor& scores, int64_t count, bool has_batch,
                                std::span<const std::string> labels);

}  // namespace tensorweir::kserve

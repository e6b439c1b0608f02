// The probe: a few small programs that a device runs before it is trusted with any work.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/device/evaluator.h"

namespace tensorweir::gpu {

// Fails unless `device` computes what `host` does, for each kind of kernel that drivers get wrong.
absl::Status CheckResults(Evaluator& device, Evaluator& host);

// Sets the rates of `evaluator`, which may be the host. They are measured unless `folder` has them
// under `identity`, and are then kept there. An empty `folder` keeps nothing.
absl::Status MeasureRates(Evaluator& evaluator, const std::filesystem::path& folder,
                          std::string_view identity);

}  // namespace tensorweir::gpu

// Writes a session's tensors as a bundle that shares files with the one before it.
#pragma once

#include <set>

#include "core/formats/checkpoints/checkpoint.h"

namespace tensorweir {

// Writes the bundle `prefix`. The bundle `earlier` has the same values under the keys `unchanged`.
// Its shards that are mostly those become hard links, so frozen weights are not written again, and
// the result is still a whole checkpoint. A failure may leave files whose names start with
// `prefix`.
absl::Status WriteValues(const Files& files, const std::string& prefix, NamedTensors tensors,
                         const std::string& earlier, const std::set<std::string>& unchanged,
                         const StopToken& stop);

}  // namespace tensorweir

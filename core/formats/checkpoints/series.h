// The bundles in a folder, as its file "checkpoint" lists them for us and for TensorFlow.
#pragma once

#include "absl/functional/function_ref.h"
#include "core/formats/checkpoints/checkpoint.h"

namespace tensorweir {

inline constexpr std::string_view kStateFile = "checkpoint";

// Returns the number at the end of a prefix, such as 12 for "model-12".
std::optional<int64_t> NumberOf(std::string_view prefix);

// Opens the latest of the bundles BASE-NUMBER, or of all bundles if `base` is empty. Returns null
// if none is listed.
absl::StatusOr<std::unique_ptr<Checkpoint>> OpenLatest(const Files& files,
                                                       const std::string& folder,
                                                       std::string_view base);

// Has `commit` make the bundle `prefix`, and lists that as its folder's latest. Unless `keep` is 0,
// it then removes the oldest that differ from it only in their numbers, until `keep` are left. It
// also takes over the bundles of that series that an earlier call left unlisted when the server
// died.
absl::Status CommitAsLatest(const Files& files, const std::string& prefix, int64_t keep,
                            absl::FunctionRef<absl::Status()> commit);

}  // namespace tensorweir

// Whether a version's assets have been copied to their ends. Unlike the graph and the variables,
// they have no checksum or structure that would show it.
#pragma once

#include "server/models/version_folder.h"

namespace tensorweir {

// UNAVAILABLE if a program has one open for writing. The system tells that only of local files that
// the server's user owns, and any other counts as open unless it `has_rested`.
absl::Status CheckAssetsAreClosed(const VersionFolder& folder, bool has_rested);

// DATA_LOSS if one is the beginning of its namesake in `earlier`, and ends inside a line. That is
// what a copy leaves when it is killed.
absl::Status CheckAssetsAreNotCut(const VersionFolder& folder, const VersionFolder& earlier);

}  // namespace tensorweir

// Detects a version's assets that have not been copied to their ends. Unlike the graph and the
// variables, they have no checksum or structure that would show it.
#pragma once

#include "server/models/version_folder.h"

namespace tensorweir {

// Fails with UNAVAILABLE if a program has an asset open for writing. The system tells that only of
// local files that the server's user owns, and any other counts as open unless it `has_settled`.
absl::Status CheckAssetsAreClosed(const VersionFolder& folder, bool has_settled);

// Fails with DATA_LOSS if an asset is a prefix of the file of the same name in `earlier`, and ends
// inside a line. That is what a copy leaves when it is killed.
absl::Status CheckAssetsAreNotCut(const VersionFolder& folder, const VersionFolder& earlier);

}  // namespace tensorweir

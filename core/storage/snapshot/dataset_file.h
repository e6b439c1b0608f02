// Stores a data set as one file, which holds the bytes of one column after another and nothing
// else. A column of strings is the length of each, as 64 bits, and then their bytes.
#pragma once

#include "base/files/files.h"
#include "base/stop_token.h"
#include "core/training/dataset.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

// Writes the file, and describes the columns in `listing`, which ReadDataset needs.
absl::Status WriteDataset(const Dataset& dataset, const Files& files, const std::string& file,
                          state::Dataset& listing, const StopToken& stop);
absl::StatusOr<Dataset> ReadDataset(const state::Dataset& listing, const Files& files,
                                    const std::string& file);

}  // namespace tensorweir

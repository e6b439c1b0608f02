// tensor_stream's checkpoints: JSON of lists, or YAML of packed bytes in base64, later compressed.
#pragma once

#include "core/formats/checkpoints/checkpoint.h"

namespace tensorweir {

// This file says which checkpoint in its folder is the latest.
inline constexpr std::string_view kTensorStreamMeta = "model.meta";

absl::StatusOr<std::unique_ptr<Checkpoint>> OpenTensorStreamCheckpoint(const Files& files,
                                                                       const std::string& path);
absl::StatusOr<std::unique_ptr<Checkpoint>> OpenTensorStreamFolder(const Files& files,
                                                                   const std::string& folder);

// Writes the format that tensor_stream has used since version 1.0.
absl::Status WriteTensorStreamFolder(const Files& files, const std::string& folder,
                                     const NamedTensors& tensors, std::optional<int64_t> step,
                                     const StopToken& stop);

}  // namespace tensorweir

// The safetensors format: the length of a header, the header in JSON, and the tensors' bytes.
#pragma once

#include "core/formats/checkpoints/checkpoint.h"

namespace tensorweir {

inline constexpr std::string_view kSafetensorsSuffix = ".safetensors";

absl::StatusOr<std::unique_ptr<Checkpoint>> OpenSafetensors(const Files& files,
                                                            const std::string& path);
absl::Status WriteSafetensors(const Files& files, const std::string& path,
                              const NamedTensors& tensors, const StopToken& stop);

}  // namespace tensorweir

// Refuses to write a file under an extension that stands for another format.
#pragma once

#include <string_view>

#include "absl/status/status.h"

namespace tensorweir {

// These two formats are written under any name that promises no other.
inline constexpr std::string_view kSavedModelFormat = "a SavedModel";
inline constexpr std::string_view kBundleFormat = "a TensorFlow checkpoint";

// Fails with INVALID_ARGUMENT if the extension of `path`, in either letter case, stands for a
// format other than `written`.
absl::Status CheckExtension(std::string_view path, std::string_view written);

}  // namespace tensorweir

// What the end of a file's name tells people of its format.
#pragma once

#include <string_view>

#include "absl/status/status.h"

namespace tensorweir {

// The two formats that are written under any name that promises no other.
inline constexpr std::string_view kSavedModelFormat = "a SavedModel";
inline constexpr std::string_view kBundleFormat = "a TensorFlow checkpoint";

// INVALID_ARGUMENT if the extension of `path`, in any case, stands for another format than
// `written`.
absl::Status CheckExtension(std::string_view path, std::string_view written);

}  // namespace tensorweir

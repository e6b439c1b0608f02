// The console's page, scripts and styles, which the build embeds from this folder.
#pragma once

#include <optional>
#include <string_view>

namespace tensorweir::console {

// Returns the contents of the file with this name, if there is one.
std::optional<std::string_view> FindFile(std::string_view name);

}  // namespace tensorweir::console

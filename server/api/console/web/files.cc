#include "server/api/console/web/files.h"

#include <utility>

namespace tensorweir::console {

std::optional<std::string_view> FindFile(std::string_view name) {
  using std::string_view_literals::operator""sv;
  static constexpr std::pair<std::string_view, std::string_view> kFiles[] = {
#include "server/api/console/web/files.inc"
  };
  for (const auto& [known, contents] : kFiles) {
    if (known == name) return contents;
  }
  return std::nullopt;
}

}  // namespace tensorweir::console

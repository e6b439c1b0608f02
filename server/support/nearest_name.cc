#include "server/support/nearest_name.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"

namespace tensorweir {
namespace {

// Returns the Levenshtein distance, ignoring letter case.
size_t EditsBetween(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const bool differs = absl::ascii_tolower(letter) != absl::ascii_tolower(b[j - 1]);
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + differs}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view NearestName(std::string_view typed, std::span<const std::string_view> known) {
  if (known.empty()) return {};
  return *std::ranges::min_element(
      known, {}, [&](std::string_view name) { return std::pair(EditsBetween(typed, name), name); });
}

}  // namespace tensorweir

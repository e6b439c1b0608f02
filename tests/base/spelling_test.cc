#include "base/spelling.h"

#include <algorithm>
#include <random>
#include <ranges>
#include <vector>

#include "gtest/gtest.h"

namespace tensorweir {
namespace {

using Names = std::vector<std::string>;

// This is the textbook's table, in which a swap of neighbours is one edit.
size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& cell = table[i][j] = std::max(i, j);
      if (i == 0 || j == 0) continue;
      cell = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1,
                       table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cell = std::min(cell, table[i - 2][j - 2] + 1);
    }
  }
  return table[a.size()][b.size()];
}

TEST(Spelling, SuggestsTheNameWithTheLeastEditDistance) {
  std::mt19937 random(1);
  const auto word = [&](size_t size) {
    std::string text(size, ' ');
    for (char& letter : text) letter = "abc"[random() % 3];
    return text;
  };
  for (int trial = 0; trial < 2000; ++trial) {
    // No name is longer than the typed one, which could otherwise be suggested for its start.
    const std::string typed = word(9);
    Names names = {word(6), word(7), word(8), word(8), word(9), word(9)};
    std::erase(names, typed);
    const std::string best = std::ranges::min(names, {}, [&](const std::string& name) {
      return std::tuple(EditDistance(typed, name), name.size(), name);
    });
    ASSERT_EQ(DidYouMean(typed, names),
              EditDistance(typed, best) <= 3 ? "; did you mean '" + best + "'?" : "")
        << typed;
  }
}

TEST(Spelling, PrefersATypingErrorToAPartOfAName) {
  EXPECT_EQ(DidYouMean("batch", Names{"batch_size", "patch"}), "; did you mean 'patch'?");
  EXPECT_EQ(DidYouMean("batch", Names{"batch_size", "minibatch"}), "; did you mean 'batch_size'?");
}

TEST(Spelling, EscapesTheName) {
  EXPECT_EQ(DidYouMean("a b", Names{"a\nb"}), "; did you mean 'a\\nb'?");
}

TEST(Spelling, StopsAmongEndlessNames) {
  for (const size_t size : {1, 20, 256, 1 << 20}) {
    const std::string name(size, 'a');
    const auto name_of = [&](int) -> auto& { return name; };
    EXPECT_EQ(DidYouMean(std::string(size, 'b'), std::views::iota(0), name_of), "");
  }
}

}  // namespace
}  // namespace tensorweir

#include "base/spelling.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/ascii.h"
#include "base/errors.h"

namespace tensorweir {
namespace {

constexpr int64_t kMaxComparisons = 2'000'000;
// Quote would cut a longer name, which could then not be copied from the message.
constexpr size_t kMaxNameBytes = 256;
constexpr size_t kBytesPerEdit = 3;
constexpr size_t kMaxEdits = 3;

char Fold(char c) { return c == '-' ? '_' : absl::ascii_tolower(c); }

bool AreAlike(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, Fold, Fold);
}

// Says whether `part` is `name` cut short, as "batch" is of "batch_size", or without its scope, as
// "logits" is of "model/logits".
bool IsPartOf(std::string_view part, std::string_view name) {
  if (part.size() < kBytesPerEdit || part.size() >= name.size()) return false;
  const size_t rest = name.size() - part.size();
  return AreAlike(part, name.substr(0, part.size())) ||
         (!absl::ascii_isalnum(name[rest - 1]) && AreAlike(part, name.substr(rest)));
}

int MaxEditsFor(std::string_view typed) {
  if (typed.size() < 2) return 0;
  return static_cast<int>(std::clamp<size_t>(typed.size() / kBytesPerEdit, 1, kMaxEdits));
}

}  // namespace

NearestName::NearestName(std::string_view typed)
    : typed_(typed),
      max_edits_(MaxEditsFor(typed)),
      budget_(typed.size() <= kMaxNameBytes ? kMaxComparisons : 0),
      best_distance_(max_edits_ + 1) {}

// An edit adds, drops or replaces a character, or swaps two neighbours.
bool NearestName::IsWithin(std::string_view a, std::string_view b, int edits) {
  --budget_;
  if (std::abs(std::ssize(a) - std::ssize(b)) > edits) return false;
  const auto common = std::ranges::mismatch(a, b, {}, Fold, Fold).in1 - a.begin();
  budget_ -= common;
  a.remove_prefix(common);
  b.remove_prefix(common);
  if (a.empty() || b.empty()) return true;
  if (edits == 0) return false;
  const bool is_swap =
      a.size() > 1 && b.size() > 1 && Fold(a[0]) == Fold(b[1]) && Fold(a[1]) == Fold(b[0]);
  return IsWithin(a.substr(1), b.substr(1), edits - 1) || IsWithin(a.substr(1), b, edits - 1) ||
         IsWithin(a, b.substr(1), edits - 1) ||
         (is_swap && IsWithin(a.substr(2), b.substr(2), edits - 1));
}

void NearestName::Offer(std::string_view name) {
  if (name.empty() || name.size() > kMaxNameBytes || name == typed_) return;
  int distance = std::min(max_edits_, best_distance_);
  if (IsWithin(typed_, name, distance)) {
    while (distance > 0 && IsWithin(typed_, name, distance - 1)) --distance;
  } else {
    budget_ -= std::ssize(typed_);
    if (!IsPartOf(typed_, name)) return;
    distance = max_edits_ + 1;
  }
  // Ties go to the shortest and then the first by alphabet, so the order of offers does not matter.
  if (best_.empty() || std::tuple(distance, name.size(), name) <
                           std::tuple(best_distance_, best_.size(), std::string_view(best_))) {
    best_ = name;
    best_distance_ = distance;
  }
}

std::string NearestName::Suggestion() const {
  return best_.empty() ? "" : absl::StrCat("; did you mean ", Quote(best_), "?");
}

}  // namespace tensorweir

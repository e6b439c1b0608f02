// Suggests the name that somebody probably meant to type.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace tensorweir {

// Finds the nearest of some names to one that was not found. A name is near if it is a few typing
// errors away, one for each three characters and at most three, or failing that if the typed text
// is its start or its last part. Letter case is ignored, and so is the difference between - and _.
class NearestName {
 public:
  // `typed` must outlive this object.
  explicit NearestName(std::string_view typed);

  // Offers the name of each item, until a few milliseconds' worth of characters have been compared
  // in all. Offer only names that the person who typed may know of.
  template <typename Items, typename NameOf = std::identity>
  void OfferAll(Items&& items, NameOf name_of = {}) {
    for (const auto& item : items) {
      if (--budget_ < 0) return;
      Offer(std::invoke(name_of, item));
    }
  }

  // Returns "; did you mean 'NAME'?" to end a message with, or nothing if no name was near.
  std::string Suggestion() const;

 private:
  void Offer(std::string_view name);
  bool IsWithin(std::string_view a, std::string_view b, int edits);

  const std::string_view typed_;
  const int max_edits_;
  int64_t budget_;
  std::string best_;
  int best_distance_;
};

// Returns NearestName's suggestion among `items`, each of which `name_of` gives the name of.
template <typename Items, typename NameOf = std::identity>
std::string DidYouMean(std::string_view typed, Items&& items, NameOf name_of = {}) {
  NearestName nearest(typed);
  nearest.OfferAll(items, name_of);
  return nearest.Suggestion();
}

}  // namespace tensorweir

// JSON as a tree whose numbers are still text, so that each is rounded once, to the type it is for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorweir::cli {

struct Json {
  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kList, kObject };

  // Returns the member of an object, or else a null.
  const Json& operator[](std::string_view name) const;
  std::string Text() const;

  Kind kind = Kind::kNull;
  std::string key;          // Only a member of an object has a key.
  std::string scalar;       // It holds a string's contents, or how a number or a bool is spelled.
  std::vector<Json> items;  // An object's items are in the order of their keys.
};

// Parses JSON, and also NaN and Infinity as Python writes them. The tree is at most 100 deep.
absl::StatusOr<Json> ParseJsonTree(std::string_view text);

}  // namespace tensorweir::cli

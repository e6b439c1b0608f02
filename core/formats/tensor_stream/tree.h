// The contents of tensor_stream's files, which are YAML or much like it, as plain data.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorweir {

struct Tree {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };
  // This depth is enough for a tensor of any rank, and small enough to recurse along.
  static constexpr int kMaxDepth = 300;

  explicit operator bool() const { return kind != Kind::kNull; }
  bool is_list() const { return kind == Kind::kList; }
  // Returns the last value under a key, which may be spelled as a Ruby symbol, or a tree of kind
  // kNull if there is none.
  const Tree& operator[](std::string_view key) const;
  // Returns the text without the colon of a Ruby symbol.
  std::string_view symbol() const;
  std::optional<int64_t> integer() const;
  std::optional<double> number() const;
  bool is_true() const { return text == "true"; }

  Kind kind = Kind::kNull;
  // This is set for !binary too, which is decoded. Either way, the text is not a number.
  bool is_quoted = false;
  std::string text;
  std::vector<std::string> keys;                   // A map has a key for each item.
  std::vector<std::shared_ptr<const Tree>> items;  // Aliases share them.
};

using TreePtr = std::shared_ptr<const Tree>;

// Parses one document, and ignores all tags but !binary. Aliases may make the tree at most 16 times
// the size of the text, and a megabyte more. Errors name `file`.
absl::StatusOr<TreePtr> ParseYaml(std::string_view file, const std::string& text);

// Returns a YAML document that lists these strings.
std::string YamlList(std::span<const std::string> strings);
// Quotes `text` as a key or value of YAML.
std::string YamlString(const std::string& text);

}  // namespace tensorweir

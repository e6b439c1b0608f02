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
  // Enough for a tensor of any rank, and little enough to recurse along.
  static constexpr int kMaxDepth = 300;

  explicit operator bool() const { return kind != Kind::kNull; }
  bool is_list() const { return kind == Kind::kList; }
  // The last value under a key, which may be spelled as a Ruby symbol. Null if there is none.
  const Tree& operator[](std::string_view key) const;
  // The text without the colon of a Ruby symbol.
  std::string_view symbol() const;
  std::optional<int64_t> integer() const;
  std::optional<double> number() const;
  bool is_true() const { return text == "true"; }

  Kind kind = Kind::kNull;
  bool is_quoted = false;  // Or !binary, which is decoded. Either way, it is not a number.
  std::string text;
  std::vector<std::string> keys;                   // Of a map, one for each item.
  std::vector<std::shared_ptr<const Tree>> items;  // Aliases share them.
};

using TreePtr = std::shared_ptr<const Tree>;

// Tags mean nothing, but for !binary. Aliases may make the tree at most 16 times the size of the
// text, and a megabyte more. `file` is for errors.
absl::StatusOr<TreePtr> ParseYaml(std::string_view file, const std::string& text);

// A YAML document that lists these strings.
std::string YamlList(std::span<const std::string> strings);
// As a key or value of YAML.
std::string YamlString(const std::string& text);

}  // namespace tensorweir

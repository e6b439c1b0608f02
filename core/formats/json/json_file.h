// Reads the settings in a JSON file by name and type.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/account.h"
#include "base/errors.h"
#include "rapidjson/fwd.h"

namespace tensorweir {

class JsonFile;

// A JsonField is a value in a JsonFile, which must outlive it. A member that is null counts as
// absent. A getter that meets another type, or no value where it has no fallback, fails the file
// and returns an empty value.
class JsonField {
 public:
  // Returns whether there is a value.
  explicit operator bool() const { return value_ != nullptr; }
  bool is_string() const;
  bool is_list() const;
  bool is_object() const;
  // Returns the name of the member that this is, or that it is an item of.
  std::string_view key() const { return key_; }

  // Returns a member. Those of an absent value are absent too, and `key` must then outlive them.
  JsonField operator[](std::string_view key) const;
  // These two return nothing for an absent value.
  std::vector<JsonField> Items() const;
  std::vector<JsonField> Members() const;

  bool Bool(std::optional<bool> fallback = std::nullopt) const;
  // The integer must be from 0 to INT32_MAX, as sizes and ids are.
  int32_t Count(std::optional<int32_t> fallback = std::nullopt) const;
  double Number(std::optional<double> fallback = std::nullopt) const;
  std::string_view String(std::optional<std::string_view> fallback = std::nullopt) const;

  // These fail the file, with INVALID_ARGUMENT and UNIMPLEMENTED, and a message that names the key.
  void MustBe(std::string_view needed) const;
  void Unsupported(std::string_view supported) const;

 private:
  friend class JsonFile;

  JsonField(JsonFile& file, const rapidjson::Value* value, std::string_view key);
  std::string Describe() const;

  JsonFile* file_;
  const rapidjson::Value* value_;
  std::string_view key_;
};

// A JsonFile keeps its first failure, so that a reader need check only once.
class JsonFile {
 public:
  // Errors name the file as `name`. The parsed values count against the thread's account.
  JsonFile(std::string name, std::string_view text);
  JsonFile(const JsonFile&) = delete;
  JsonFile& operator=(const JsonFile&) = delete;
  ~JsonFile();

  JsonField root();
  void Fail(const absl::Status& status);
  const absl::Status& status() const { return status_; }

 private:
  const std::string name_;
  Charge charge_;
  std::unique_ptr<rapidjson::Document> document_;
  absl::Status status_;
};

}  // namespace tensorweir

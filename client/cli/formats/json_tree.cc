#include "client/cli/formats/json_tree.h"

#include <algorithm>

#include "client/cli/formats/elements.h"
#include "rapidjson/error/en.h"
#include "rapidjson/memorystream.h"
#include "rapidjson/reader.h"
#include "rapidjson/stringbuffer.h"
#include "rapidjson/writer.h"

namespace tensorweir::cli {
namespace {

using Kind = Json::Kind;
using rapidjson::SizeType;

constexpr size_t kMaxDepth = 100;

class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
 public:
  // RapidJSON's handlers hide the methods of their base, and do not override them.
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  bool Null() { return Add(Kind::kNull, "null"); }
  bool Bool(bool truth) { return Add(Kind::kBool, truth ? "true" : "false"); }
  bool RawNumber(const char* text, SizeType size, bool) { return Add(Kind::kNumber, {text, size}); }
  bool String(const char* text, SizeType size, bool) { return Add(Kind::kString, {text, size}); }
  bool Key(const char* text, SizeType size, bool) {
    key_.assign(text, size);
    return true;
  }
  bool StartArray() { return Open(Kind::kList); }
  bool StartObject() { return Open(Kind::kObject); }
  bool EndArray(SizeType) {
    open_.pop_back();
    return true;
  }
  bool EndObject(SizeType count) {
    std::vector<Json>& members = open_.back()->items;
    std::ranges::sort(members, {}, &Json::key);
    const auto twice = std::ranges::adjacent_find(members, {}, &Json::key);
    if (twice != members.end()) refusal_ = "an object has " + Quote(twice->key) + " twice";
    return refusal_.empty() && EndArray(count);
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  const std::string& refusal() const { return refusal_; }
  Json Finish() && { return std::move(top_.items[0]); }

 private:
  bool Add(Kind kind, std::string_view scalar) {
    open_.back()->items.push_back({kind, std::exchange(key_, {}), std::string(scalar)});
    return true;
  }
  bool Open(Kind kind) {
    if (open_.size() > kMaxDepth) refusal_ = absl::StrCat("it nests over ", kMaxDepth, " deep");
    Add(kind, "");
    open_.push_back(&open_.back()->items.back());
    return refusal_.empty();
  }

  Json top_;
  std::vector<Json*> open_ = {&top_};
  std::string key_;
  std::string refusal_;
};

void Write(const Json& json, rapidjson::Writer<rapidjson::StringBuffer>& writer) {
  const auto size = [](const std::string& text) { return static_cast<SizeType>(text.size()); };
  if (json.kind == Kind::kString) {
    writer.String(json.scalar.data(), size(json.scalar));
  } else if (json.kind == Kind::kList) {
    writer.StartArray();
    for (const Json& item : json.items) Write(item, writer);
    writer.EndArray();
  } else if (json.kind == Kind::kObject) {
    writer.StartObject();
    for (const Json& member : json.items) {
      writer.Key(member.key.data(), size(member.key));
      Write(member, writer);
    }
    writer.EndObject();
  } else {
    writer.RawValue(json.scalar.data(), json.scalar.size(), rapidjson::kNumberType);
  }
}

}  // namespace

const Json& Json::operator[](std::string_view name) const {
  static const Json kAbsent;
  const auto found = std::ranges::lower_bound(items, name, std::less(), &Json::key);
  return kind == Kind::kObject && found != items.end() && found->key == name ? *found : kAbsent;
}

std::string Json::Text() const {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  Write(*this, writer);
  return {buffer.GetString(), buffer.GetSize()};
}

absl::StatusOr<Json> ParseJsonTree(std::string_view text) {
  constexpr unsigned kFlags = rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseNanAndInfFlag | rapidjson::kParseTrailingCommasFlag |
                              rapidjson::kParseValidateEncodingFlag;
  rapidjson::MemoryStream stream(text.data(), text.size());
  TreeBuilder builder;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, builder);
  if (result) return std::move(builder).Finish();
  const std::string_view before = text.substr(0, result.Offset());
  const auto line = std::ranges::count(before, '\n') + 1;
  return Invalid(
      "invalid JSON at ", line > 1 ? absl::StrCat("line ", line, ", ") : "", "column ",
      before.size() - (before.rfind('\n') + 1) + 1, ": ",
      builder.refusal().empty() ? rapidjson::GetParseError_En(result.Code()) : builder.refusal());
}

}  // namespace tensorweir::cli

#include "core/formats/json/json_file.h"

#include "absl/strings/strip.h"
#include "rapidjson/document.h"
#include "rapidjson/error/en.h"

namespace tensorweir {
namespace {

std::string_view TextOf(const rapidjson::Value& string) {
  return {string.GetString(), string.GetStringLength()};
}

}  // namespace

JsonField::JsonField(JsonFile& file, const rapidjson::Value* value, std::string_view key)
    : file_(&file), value_(value == nullptr || value->IsNull() ? nullptr : value), key_(key) {}

bool JsonField::is_string() const { return value_ != nullptr && value_->IsString(); }
bool JsonField::is_list() const { return value_ != nullptr && value_->IsArray(); }
bool JsonField::is_object() const { return value_ != nullptr && value_->IsObject(); }

JsonField JsonField::operator[](std::string_view key) const {
  if (is_object()) {
    for (const auto& member : value_->GetObject()) {
      if (TextOf(member.name) == key) return {*file_, &member.value, TextOf(member.name)};
    }
  } else if (value_ != nullptr) {
    MustBe("an object");
  }
  return {*file_, nullptr, key};
}

std::vector<JsonField> JsonField::Items() const {
  std::vector<JsonField> items;
  if (is_list()) {
    for (const rapidjson::Value& item : value_->GetArray()) items.push_back({*file_, &item, key_});
  } else if (value_ != nullptr) {
    MustBe("a list");
  }
  return items;
}

std::vector<JsonField> JsonField::Members() const {
  std::vector<JsonField> members;
  if (is_object()) {
    for (const auto& member : value_->GetObject())
      members.push_back({*file_, &member.value, TextOf(member.name)});
  } else if (value_ != nullptr) {
    MustBe("an object");
  }
  return members;
}

bool JsonField::Bool(std::optional<bool> fallback) const {
  if (value_ != nullptr && value_->IsBool()) return value_->GetBool();
  if (value_ != nullptr || !fallback) MustBe("true or false");
  return fallback.value_or(false);
}

int32_t JsonField::Count(std::optional<int32_t> fallback) const {
  if (value_ != nullptr && value_->IsInt() && value_->GetInt() >= 0) return value_->GetInt();
  if (value_ != nullptr || !fallback) MustBe("a whole number from 0 to 2147483647");
  return fallback.value_or(0);
}

double JsonField::Number(std::optional<double> fallback) const {
  if (value_ != nullptr && value_->IsNumber()) return value_->GetDouble();
  if (value_ != nullptr || !fallback) MustBe("a number");
  return fallback.value_or(0);
}

std::string_view JsonField::String(std::optional<std::string_view> fallback) const {
  if (is_string()) return TextOf(*value_);
  if (value_ != nullptr || !fallback) MustBe("a string");
  return fallback.value_or("");
}

std::string JsonField::Describe() const {
  const std::string value = value_ == nullptr    ? "missing"
                            : is_string()        ? Quote(TextOf(*value_))
                            : value_->IsNumber() ? absl::StrCat(value_->GetDouble())
                            : value_->IsBool()   ? (value_->GetBool() ? "true" : "false")
                            : is_list()          ? "a list"
                                                 : "an object";
  return absl::StrCat(key_.empty() ? "it" : Quote(key_), " is ", value);
}

void JsonField::MustBe(std::string_view needed) const {
  if (file_->status().ok()) file_->Fail(InvalidArgument(Describe(), ", but must be ", needed));
}

void JsonField::Unsupported(std::string_view supported) const {
  if (file_->status().ok())
    file_->Fail(Unimplemented(Describe(), ", and this server takes only ", supported));
}

JsonFile::JsonFile(std::string name, std::string_view text)
    : name_(std::move(name)), document_(std::make_unique<rapidjson::Document>()) {
  // A value of one digit and a comma takes sixteen bytes, and as many again while it is parsed.
  constexpr int64_t kBytesPerByte = 16;
  Fail(charge_.Add(kBytesPerByte * std::ssize(text)));
  if (!status_.ok()) return;
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  // Python writes NaN and Infinity.
  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseValidateEncodingFlag;
  if (document_->Parse<kFlags>(text.data(), text.size()).HasParseError()) {
    Fail(InvalidArgument("it is not JSON in UTF-8, at byte ", document_->GetErrorOffset(), ": ",
                         rapidjson::GetParseError_En(document_->GetParseError())));
  }
}

JsonFile::~JsonFile() = default;

JsonField JsonFile::root() { return {*this, document_.get(), ""}; }

void JsonFile::Fail(const absl::Status& status) {
  if (!status.ok()) status_.Update(WithContext(status, "file " + Quote(name_)));
}

}  // namespace tensorweir

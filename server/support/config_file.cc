#include "server/support/config_file.h"

#include <filesystem>

#include "base/files/files.h"
#include "base/spelling.h"
#include "core/formats/text_proto.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "re2/re2.h"

namespace tensorweir {
namespace {

namespace pb = google::protobuf;

enum class Secret : bool { kNo, kYes };

struct FirstError final : pb::io::ErrorCollector {
  void RecordError(int at, pb::io::ColumnNumber, std::string_view message) override {
    if (!text.empty()) return;
    line = at + 1;
    text = message;
  }
  int line = 0;
  std::string text;
};

// Says what is wrong with a line, from the parser's `complaint`.
std::string Explain(const std::string& complaint, Secret secret) {
  std::string type;
  std::string field;
  const pb::Descriptor* descriptor =
      RE2::PartialMatch(complaint, R"re(type "([\w.]+)" has no field named "(\w+)")re", &type,
                        &field)
          ? pb::DescriptorPool::generated_pool()->FindMessageTypeByName(type)
          : nullptr;
  // A short word is a misspelled field, and no secret.
  if (secret == Secret::kYes && !RE2::FullMatch(field, "[A-Z]?[a-z_]{1,20}"))
    return " has a value without quotes, or another mistake";
  if (descriptor == nullptr || descriptor->field_count() == 0) return ": " + Quote(complaint);
  std::vector<std::string_view> known;
  for (int i = 0; i < descriptor->field_count(); ++i) known.push_back(descriptor->field(i)->name());
  return absl::StrCat(" has the unknown field ", Quote(field), DidYouMean(field, known));
}

absl::Status Read(const std::string& path, pb::Message& message, Secret secret) {
  ASSIGN_OR_RETURN(const std::string text, ReadOperatorsFile(path));
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(100);
  if (parser.ParseFromString(text, &message)) return absl::OkStatus();
  return InvalidArgument("file ", Quote(path), " is not the text of a ",
                         message.GetDescriptor()->name(), ": line ", error.line,
                         Explain(error.text, secret));
}

}  // namespace

absl::StatusOr<std::string> ReadOperatorsFile(const std::string& path) {
  std::error_code unreadable_below;
  ASSIGN_OR_RETURN(const std::string text,
                   Files("/").Read(std::filesystem::absolute(path, unreadable_below).native()));
  return std::string(SkipByteOrderMark(text));
}

absl::Status ReadConfigFile(const std::string& path, pb::Message& message) {
  return Read(path, message, Secret::kNo);
}

absl::Status ReadSecretConfigFile(const std::string& path, pb::Message& message) {
  return Read(path, message, Secret::kYes);
}

}  // namespace tensorweir

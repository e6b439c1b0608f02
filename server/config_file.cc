#include "server/config_file.h"

#include <filesystem>

#include "core/files/files.h"
#include "core/formats/text_proto.h"
#include "re2/re2.h"

namespace tensorweir {

absl::StatusOr<std::string> ReadOperatorsFile(const std::string& path) {
  std::error_code unreadable_below;
  ASSIGN_OR_RETURN(const std::string text,
                   Files("/").Read(std::filesystem::absolute(path, unreadable_below).native()));
  return std::string(SkipByteOrderMark(text));
}

absl::Status ReadConfigFile(const std::string& path, google::protobuf::Message& message,
                            bool skip_unknown) {
  ASSIGN_OR_RETURN(const std::string text, ReadOperatorsFile(path));
  return ParseTextProto(path, text, skip_unknown, message);
}

absl::Status ReadSecretConfigFile(const std::string& path, google::protobuf::Message& message) {
  const absl::Status status = ReadConfigFile(path, message);
  std::string text(status.message());
  // A short word in small letters is a misspelled field, and no secret.
  if (!RE2::Replace(&text, R"re((: line [0-9]+): .* no field named \W+([a-z_]{1,20})\W+$)re",
                    R"(\1 has the unknown field '\2')")) {
    RE2::Replace(&text, "(?s)(: line [0-9]+): .*",
                 R"(\1 has a value without quotes, or another mistake)");
  }
  return {status.code(), text};
}

}  // namespace tensorweir

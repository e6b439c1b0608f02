#include "server/config_file.h"

#include <filesystem>

#include "core/files/files.h"
#include "core/formats/text_proto.h"

namespace tensorweir {

absl::Status ReadConfigFile(const std::string& path, google::protobuf::Message& message,
                            bool skip_unknown) {
  std::error_code unreadable_below;
  ASSIGN_OR_RETURN(const std::string text,
                   Files("/").Read(std::filesystem::absolute(path, unreadable_below).native()));
  const absl::Status status = ParseTextProto(path, text, skip_unknown, message);
  // What the parser met instead may be a token or a key.
  return {status.code(), status.message().substr(0, status.message().find(", got"))};
}

}  // namespace tensorweir

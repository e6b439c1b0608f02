#include "core/formats/text_proto.h"

#include "absl/strings/strip.h"
#include "base/files/file.h"
#include "google/protobuf/empty.pb.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"

namespace tensorweir {
namespace {

namespace pb = google::protobuf;

class FirstError final : public pb::io::ErrorCollector {
 public:
  void RecordError(int line, pb::io::ColumnNumber, std::string_view message) override {
    if (text.empty()) text = absl::StrCat("line ", line + 1, ": ", Quote(message));
  }
  std::string text;
};

// An Any is spelled with TensorFlow's name for its type. One that we lack is read as empty.
class TensorFlowTypes final : public pb::TextFormat::Finder {
 public:
  const pb::Descriptor* FindAnyType(const pb::Message&, const std::string&,
                                    const std::string& name) const override {
    const pb::Descriptor* ours = pb::DescriptorPool::generated_pool()->FindMessageTypeByName(
        absl::StrCat("tensorweir.compat.", absl::StripPrefix(name, "tensorflow.")));
    return ours != nullptr ? ours : pb::Empty::descriptor();
  }
};

}  // namespace

std::string_view SkipByteOrderMark(std::string_view text) {
  return absl::StripPrefix(text, "\xEF\xBB\xBF");
}

absl::Status ParseTextProto(std::string_view file, std::string_view text, bool skip_unknown,
                            pb::Message& message) {
  FirstError error;
  const TensorFlowTypes types;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetFinder(&types);
  parser.AllowUnknownField(skip_unknown);
  parser.SetRecursionLimit(100);
  if (parser.ParseFromString(SkipByteOrderMark(text), &message)) return absl::OkStatus();
  return Corrupt(file, "it is not the text of a ", message.GetDescriptor()->name(), ": ",
                 error.text);
}

}  // namespace tensorweir

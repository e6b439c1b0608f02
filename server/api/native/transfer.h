// Sends and receives files as streams of messages.
#pragma once

#include "server/api/native/wire.h"
#include "tensorweir/v1/models.pb.h"

namespace tensorweir {

// Puts the files of a stream in a new folder.
class FileReceiver {
 public:
  // A model must fit in memory. Examples need not, and may be many more files.
  enum class Kind : bool { kModel, kExamples };

  explicit FileReceiver(Kind kind) : kind_(kind) {}

  // Writes the chunks, and clears them.
  absl::Status Take(google::protobuf::RepeatedPtrField<v1::FileChunk>& chunks);
  // Returns null if no file has come.
  absl::StatusOr<std::shared_ptr<const TemporaryFolder>> Finish();

 private:
  absl::Status Begin(const std::string& name);

  const Kind kind_;
  std::shared_ptr<const TemporaryFolder> folder_;
  std::optional<OutputFile> file_;
  std::string name_;
  int64_t count_ = 0;
  int64_t bytes_ = 0;
};

// Passes each message that is left of a stream to `take`.
template <typename Message>
absl::Status ReadRest(Reader<Message> read, absl::FunctionRef<absl::Status(Message&)> take) {
  for (Message next;;) {
    ASSIGN_OR_RETURN(const bool more, read(next));
    if (!more) return absl::OkStatus();
    RETURN_IF_ERROR(take(next));
  }
}

absl::Status SendFile(const Files& files, const std::string& name, Writer<v1::FileChunk> write);

}  // namespace tensorweir

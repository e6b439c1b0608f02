#include "server/api/native/transfer.h"

namespace tensorweir {
namespace {

constexpr int64_t kMaxFiles = 10'000;
constexpr int64_t kChunkBytes = 1 << 20;

class Receiver {
 public:
  absl::Status Take(const v1::FileChunk& chunk) {
    if (!chunk.name().empty() && chunk.name() != name_) RETURN_IF_ERROR(Begin(chunk.name()));
    if (!file_) return InvalidArgument("the first of the `files` needs a name");
    bytes_ += std::ssize(chunk.data());
    if (bytes_ > HostMemoryLimit())
      return ResourceExhausted("a model's files may take ", HostMemoryLimit(),
                               " bytes, the server's memory");
    return file_->Append(chunk.data());
  }

  absl::StatusOr<std::shared_ptr<const TemporaryFolder>> Finish() {
    if (file_) RETURN_IF_ERROR(file_->Publish());
    return folder_;
  }

 private:
  absl::Status Begin(const std::string& name) {
    if (++count_ > kMaxFiles) return ResourceExhausted("a model may have ", kMaxFiles, " files");
    if (folder_ == nullptr) {
      ASSIGN_OR_RETURN(folder_, TemporaryFolder::Make());
    }
    if (file_) RETURN_IF_ERROR(file_->Publish());
    const Files files(folder_->path());
    if (!files.Check(name).ok() || name.starts_with('/') || files.IsFile(name))
      return InvalidArgument("the file ", Quote(name),
                             " came before, or its name is not a relative path");
    ASSIGN_OR_RETURN(OutputFile file, files.Create(name, /*tidies=*/false));
    file_.emplace(std::move(file));
    name_ = name;
    return absl::OkStatus();
  }

  std::shared_ptr<const TemporaryFolder> folder_;
  std::optional<OutputFile> file_;
  std::string name_;
  int64_t count_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const TemporaryFolder>> ReceiveFiles(const v1::LoadRequest& first,
                                                                    Reader<v1::LoadRequest> read) {
  Receiver receiver;
  v1::LoadRequest next;
  for (const v1::LoadRequest* message = &first;; message = &next) {
    for (const v1::FileChunk& chunk : message->files()) RETURN_IF_ERROR(receiver.Take(chunk));
    ASSIGN_OR_RETURN(const bool more, read(next));
    if (!more) return receiver.Finish();
  }
}

absl::Status SendFile(const Files& files, const std::string& name, Writer<v1::FileChunk> write) {
  ASSIGN_OR_RETURN(const InputFile file, files.Open(name));
  for (int64_t sent = 0; sent == 0 || sent < file.size(); sent += kChunkBytes) {
    v1::FileChunk chunk;
    if (sent == 0) chunk.set_name(name);
    ASSIGN_OR_RETURN(*chunk.mutable_data(),
                     file.Read(sent, std::min(kChunkBytes, file.size() - sent)));
    RETURN_IF_ERROR(write(chunk));
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
